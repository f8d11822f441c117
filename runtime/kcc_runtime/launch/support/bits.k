// What a GPU's driver cannot do with a plain copy. `make support` packages these kernels.

import "numbers.k";

@wide
kernel copy<T: u8 | u16 | u32>(
    source: T[a, b, c, d], target: mut T[a, b, c, d],
) for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    target[i, j, k, l] = source[i, j, k, l];
}

fn scramble(bits: u32) -> u32 {
    let x = (bits ^ bits >> 16) * 0x9e3779b1;
    let y = (x ^ x >> 15) * 0x85ebca77;
    return y ^ y >> 16;
}

/// `scramble` is one to one, so a change to a single cell always changes the total.
@wide
kernel checksum<T: u8 | u16 | u32>(
    source: T[a, b, c, d], block: u32, total: mut u32[],
) for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    let place = scramble(u32(((i * b + j) * c + k) * d + l) + scramble(block));
    total[] += scramble(u32(source[i, j, k, l]) ^ place);
}

/// A source has at least one word. Its target has as many, or none.
bundle Run { source: u32[n], target: u32[m] }

fn take(run: Run, i: i32) -> u32 {
    return run.source[min(i, run.n - 1)];
}

fn put(run: mut Run, i: i32, word: u32) {
    if i < run.m { run.target[i] = word; }
}

/// The first is the longest. Every load comes before any branch, so that they are all in flight together.
kernel copy_runs(
    a: mut Run, b: mut Run, c: mut Run, d: mut Run, e: mut Run, f: mut Run, g: mut Run, h: mut Run,
) for i in 0..a.m {
    let words = [take(a, i), take(b, i), take(c, i), take(d, i), take(e, i), take(f, i), take(g, i), take(h, i)];
    put(a, i, words[0]);
    put(b, i, words[1]);
    put(c, i, words[2]);
    put(d, i, words[3]);
    put(e, i, words[4]);
    put(f, i, words[5]);
    put(g, i, words[6]);
    put(h, i, words[7]);
}
