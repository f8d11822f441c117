// One token's matrix-vector products, each fused with what comes before and after it.
//
// A layer's matrix is read in a few microseconds, so all of its loads must be in flight at once. A group takes a few
// rows, and each thread one pack of every row.

import "shape.k";
import "sums.k";

const ROWS = 8;       // for each group, where the matrix is tall
const WIDE_ROWS = 4;  // and where it is wide

fn threads_for(width: i32) -> i32 {
    return min((width / PACK + 31) / 32 * 32, 512);
}

const HIDDEN_THREADS = threads_for(HIDDEN);
const HEADS_THREADS = threads_for(HEADS * HEAD);
const INNER_THREADS = threads_for(INNER);

fn row_scale(scales: f32[rows], row: i32) -> f32 {
    if weight == i8 { return scales[clamp(row, 0, rows - 1)]; }
    return 1;
}

/// Adds column `j` of N rows, times `x`, to `sums` from `at` on.
fn add_column<N, M>(w: weight_pack[rows, _], first: i32, j: i32, x: pack, at: i32, sums: mut vec<f32, M>) {
    @unroll for r in 0..N { sums[at + r] += dot(pack(w[clamp(first + r, 0, rows - 1), j]), x); }
}

/// `y = w @ rms_norm(x)`. The norm's divisor is common to all terms, so it is summed beside them and applied last.
kernel normed_product(
    w: weight_pack[rows, HIDDEN / PACK], scales: f32[rows], gain: pack[HIDDEN / PACK], x: pack[HIDDEN / PACK],
    y: mut f32[rows],
) for group in 0..(rows + ROWS - 1) / ROWS, t in threads(HIDDEN_THREADS) {
    let row = group * ROWS + t % ROWS;
    let scale = row_scale(scales, row);
    shared totals: partial_sums[ROWS + 1];
    var sums: vec<f32, ROWS + 1>;
    for round in 0..(HIDDEN / PACK + HIDDEN_THREADS - 1) / HIDDEN_THREADS {
        let j = round * HIDDEN_THREADS + t;
        if j < HIDDEN / PACK {
            add_column<ROWS>(w, group * ROWS, j, x[j] * gain[j], 0, sums);
            sums[ROWS] += dot(x[j], x[j]);
        }
    }
    add_up<HIDDEN_THREADS>(sums, t, totals);
    if t < ROWS && row < rows { y[row] = sum(totals[t]) * scale * inverse_rms(sum(totals[ROWS]), HIDDEN); }
}

/// `y = silu(gate @ rms_norm(x)) * (up @ rms_norm(x))`, where `w` is `gate` above `up`.
kernel gated_product(
    w: weight_pack[2 * INNER, HIDDEN / PACK], scales: f32[2 * INNER], gain: pack[HIDDEN / PACK], x: pack[HIDDEN / PACK],
    y: mut f32[INNER],
) for group in 0..INNER / (ROWS / 2), t in threads(HIDDEN_THREADS) {
    const PAIRS = ROWS / 2;
    let row = group * PAIRS + t % PAIRS;
    let scale = vec2(row_scale(scales, row), row_scale(scales, INNER + row));
    shared totals: partial_sums[ROWS + 1];
    var sums: vec<f32, ROWS + 1>;
    for round in 0..(HIDDEN / PACK + HIDDEN_THREADS - 1) / HIDDEN_THREADS {
        let j = round * HIDDEN_THREADS + t;
        if j < HIDDEN / PACK {
            add_column<PAIRS>(w, group * PAIRS, j, x[j] * gain[j], 0, sums);
            add_column<PAIRS>(w, INNER + group * PAIRS, j, x[j] * gain[j], PAIRS, sums);
            sums[ROWS] += dot(x[j], x[j]);
        }
    }
    add_up<HIDDEN_THREADS>(sums, t, totals);
    if t < PAIRS {
        let both = vec2(sum(totals[t]), sum(totals[PAIRS + t])) * scale * inverse_rms(sum(totals[ROWS]), HIDDEN);
        y[row] = gated(both.x, both.y);
    }
}

fn add_product<THREADS, PACKS>(
    w: weight_pack[HIDDEN, PACKS], scales: f32[HIDDEN], x: pack[PACKS], y: mut f32[HIDDEN], group: i32, t: i32,
) {
    let row = group * WIDE_ROWS + t % WIDE_ROWS;
    let scale = row_scale(scales, row);
    shared totals: partial_sums[WIDE_ROWS];
    var sums: vec<f32, WIDE_ROWS>;
    for round in 0..(PACKS + THREADS - 1) / THREADS {
        let j = round * THREADS + t;
        if j < PACKS { add_column<WIDE_ROWS>(w, group * WIDE_ROWS, j, x[j], 0, sums); }
    }
    add_up<THREADS>(sums, t, totals);
    if t < WIDE_ROWS { y[row] += sum(totals[t]) * scale; }
}

/// `y += w @ x`, after attention.
kernel add_heads_product(
    w: weight_pack[HIDDEN, HEADS * HEAD_PACKS], scales: f32[HIDDEN], x: pack[HEADS * HEAD_PACKS], y: mut f32[HIDDEN],
) for group in 0..HIDDEN / WIDE_ROWS, t in threads(HEADS_THREADS) {
    add_product<HEADS_THREADS>(w, scales, x, y, group, t);
}

/// `y += w @ x`, after the gate.
kernel add_inner_product(
    w: weight_pack[HIDDEN, INNER / PACK], scales: f32[HIDDEN], x: pack[INNER / PACK], y: mut f32[HIDDEN],
) for group in 0..HIDDEN / WIDE_ROWS, t in threads(INNER_THREADS) {
    add_product<INNER_THREADS>(w, scales, x, y, group, t);
}
