// Arithmetic on a GPU's arrays. It is built a second time with `real` as `f64`, which Metal lacks.

type real = f32;

@wide
kernel add(source: real[a, b, c, d], target: mut real[a, b, c, d]) for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    target[i, j, k, l] = target[i, j, k, l] + source[i, j, k, l];
}

/// Adds into a view whose elements share cells. `cells` is its span, in which `first` is its element 0.
@wide
kernel scatter(
    source: real[a, b, c, d], cells: mut real[n], first: i64, strides: vec<i64, 4>,
) for i in 0..a, j in 0..b, k in 0..c, l in 0..d {
    cells[first + i * strides.x + j * strides.y + k * strides.z + l * strides.w] += source[i, j, k, l];
}

/// Only the array that `kind` numbers is there. One kernel for all pairs of types keeps the package small.
bundle Cells {
    kind: i32,
    bools: bool[n],
    i8s: i8[n],
    i16s: i16[n],
    i32s: i32[n],
    i64s: i64[n],
    u8s: u8[n],
    u16s: u16[n],
    u32s: u32[n],
    u64s: u64[n],
    f16s: f16[n],
    bf16s: bf16[n],
    f32s: f32[n],
    f64s: real[n],
}

fn signed(cells: Cells, i: i64) -> i64 {
    if cells.kind == 0 { return cells.bools[i] ? 1 : 0; }
    if cells.kind == 1 { return i64(cells.i8s[i]); }
    if cells.kind == 2 { return i64(cells.i16s[i]); }
    if cells.kind == 3 { return i64(cells.i32s[i]); }
    if cells.kind == 4 { return cells.i64s[i]; }
    if cells.kind == 5 { return i64(cells.u8s[i]); }
    return cells.kind == 6 ? i64(cells.u16s[i]) : i64(cells.u32s[i]);
}

fn float(cells: Cells, i: i64) -> real {
    if cells.kind == 9 { return real(cells.f16s[i]); }
    if cells.kind == 10 { return real(cells.bf16s[i]); }
    return cells.kind == 11 ? real(cells.f32s[i]) : cells.f64s[i];
}

fn store<T>(cells: mut Cells, i: i64, x: T) {
    if cells.kind == 0 { cells.bools[i] = x != 0; }
    if cells.kind == 1 { cells.i8s[i] = i8(x); }
    if cells.kind == 2 { cells.i16s[i] = i16(x); }
    if cells.kind == 3 { cells.i32s[i] = i32(x); }
    if cells.kind == 4 { cells.i64s[i] = i64(x); }
    if cells.kind == 5 { cells.u8s[i] = u8(x); }
    if cells.kind == 6 { cells.u16s[i] = u16(x); }
    if cells.kind == 7 { cells.u32s[i] = u32(x); }
    if cells.kind == 8 { cells.u64s[i] = u64(x); }
    if cells.kind == 9 { cells.f16s[i] = f16(x); }
    if cells.kind == 10 { cells.bf16s[i] = bf16(x); }
    if cells.kind == 11 { cells.f32s[i] = f32(x); }
    if cells.kind == 12 { cells.f64s[i] = real(x); }
}

/// Unless `most` is 0, an integer stays between it and its complement.
@wide
kernel convert(source: Cells, target: mut Cells, most: i64) for i in 0..source.n {
    if source.kind > 8 {
        store(target, i, float(source, i));
    } else if source.kind == 8 {
        store(target, i, most == 0 ? source.u64s[i] : min(source.u64s[i], u64(most)));
    } else {
        let x = signed(source, i);
        store(target, i, most == 0 ? x : clamp(x, -most - 1, most));
    }
}

/// Each point takes every `parts`-th cell, so a few passes make a tree: its sums are accurate, and never vary.
@wide
kernel reduce<T: real | i64 | u64>(
    source: T[a, b, c], target: mut T[a, parts, c], operation: i32,
) for i in 0..a, j in 0..parts, k in 0..c {
    var found = source[i, j, k];
    for turn in 1..(b - j + parts - 1) / parts {
        let x = source[i, j + turn * parts, k];
        let wins = x != x || (operation == 1 ? x < found : x > found);
        found = operation == 0 ? found + x : wins ? x : found;
    }
    target[i, j, k] = found;
}
