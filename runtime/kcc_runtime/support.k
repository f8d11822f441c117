// What a GPU's driver cannot do with a plain copy. `python runtime/build_support.py` packages these kernels.

type real = f32;

@wide
kernel copy<T: u8 | u16 | u32>(source: T[a, b, c, d], target: mut T[a, b, c, d])
for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    target[i, j, k, l] = source[i, j, k, l];
}

fn scramble(bits: u32) -> u32 {
    let x = (bits ^ bits >> 16) * 0x9e3779b1;
    let y = (x ^ x >> 15) * 0x85ebca77;
    return y ^ y >> 16;
}

/// `scramble` is one to one, so a change to a single cell always changes the total.
@wide
kernel checksum<T: u8 | u16 | u32>(source: T[a, b, c, d], block: u32, total: mut u32[])
for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    let place = scramble(u32(((i * b + j) * c + k) * d + l) + scramble(block));
    total[] += scramble(u32(source[i, j, k, l]) ^ place);
}

/// A source has at least one word. Its target has as many, or none.
bundle Run { source: u32[n], target: u32[m] }

fn take(run: Run, i: i32) -> u32 { return run.source[min(i, run.n - 1)]; }
fn put(run: mut Run, i: i32, word: u32) { if i < run.m { run.target[i] = word; } }

/// The first is the longest. Every load comes before any branch, so that they are all in flight together.
kernel copy_runs(a: mut Run, b: mut Run, c: mut Run, d: mut Run, e: mut Run, f: mut Run, g: mut Run, h: mut Run)
for i in 0..a.m {
    let words = [take(a, i), take(b, i), take(c, i), take(d, i), take(e, i), take(f, i), take(g, i), take(h, i)];
    put(a, i, words[0]); put(b, i, words[1]); put(c, i, words[2]); put(d, i, words[3]);
    put(e, i, words[4]); put(f, i, words[5]); put(g, i, words[6]); put(h, i, words[7]);
}

@wide
kernel add(source: real[a, b, c, d], target: mut real[a, b, c, d]) for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    target[i, j, k, l] = target[i, j, k, l] + source[i, j, k, l];
}

/// Adds into a view whose elements share cells. `cells` is its span, in which `first` is its element 0.
@wide
kernel scatter(source: real[a, b, c, d], cells: mut real[n], first: i64, strides: vec<i64, 4>)
for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    cells[first + i * strides.x + j * strides.y + k * strides.z + l * strides.w] += source[i, j, k, l];
}

/// An index that does not fit stays out of range.
@wide
kernel narrow(source: i64[a], target: mut i32[a]) for i in 0..a {
    target[i] = i32(clamp(source[i], -2147483648, 2147483647));
}

@wide
kernel widen(source: i32[a], target: mut i64[a]) for i in 0..a {
    target[i] = i64(source[i]);
}
