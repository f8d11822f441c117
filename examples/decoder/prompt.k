// What many tokens at once need besides `matmul`.

import "shape.k";

kernel rms_norm(x: f32[n, HIDDEN], gain: f32[HIDDEN], y: mut cached[n, HIDDEN]) for i in 0..n, t in threads(128) {
    var squares = 0.0;
    for j in t..HIDDEN step 128 { squares += x[i, j] ** 2; }
    let scale = inverse_rms(group_sum(squares), HIDDEN);
    for j in t..HIDDEN step 128 { y[i, j] = cached(x[i, j] * scale * gain[j]); }
}

/// `y = silu(x @ transpose(gate)) * (x @ transpose(up))`, where `w` is `gate` above `up`.
@fast @reorder
kernel gate(
    x: cached[n, HIDDEN], w: weight[2 * INNER, HIDDEN], scales: f32[2 * INNER], y: mut cached[n, INNER],
) for i in 0..n, j in 0..INNER {
    var (gate, up) = (0.0, 0.0);
    for p in 0..HIDDEN {
        gate += f32(x[i, p]) * f32(w[j, p]);
        up += f32(x[i, p]) * f32(w[INNER + j, p]);
    }
    y[i, j] = cached(gated(gate * scales[j], up * scales[INNER + j]));
}

/// The queries and keys of tokens from `position` on, after their norms and RoPE.
@nowrap
kernel rotate(
    heads: f32[n, ALL_HEADS, HEAD], gains: f32[2, HEAD], turns: vec2[_, HEAD / 2], position: i32[],
    out: mut f32[VALUES, n, HEAD],
) for i in 0..n, h in 0..VALUES, d in threads(HEAD) {
    out[h, i, d] = turned(heads[i, h], gains[h < KEYS ? 0 : 1], turns[position[] + i], d) * head_scale(heads[i, h, d]);
}

const TILE = 64;  // of queries, and of keys

/// Causal attention for the tokens from `position` on, whose keys and values are already in the cache. Scores never
/// reach memory: a group takes the keys a tile at a time, and rescales its sums as the highest score grows.
@fast
kernel attend_prompt(
    queries: f32[HEADS, n, HEAD], position: i32[], keys: cached[KV_HEADS, _, HEAD], values: cached[KV_HEADS, _, HEAD],
    out: mut cached[HEADS, n, HEAD],
) for turn in 0..(n + TILE - 1) / TILE, h in 0..HEADS {
    // The last queries have the most keys, so they start first.
    let first = ((n - 1) / TILE - turn) * TILE;
    let query = cached(load<TILE, HEAD>(queries[h], first, 0) * SCORE_SCALE);
    var (top, total, mix) = (tile<f32, TILE, 1>(MASKED), tile<f32, TILE, 1>(0), tile<f32, TILE, HEAD>(0));
    for start in 0..position[] + min(first + TILE, n) step TILE {
        let is_seen = start + column_index<TILE>() <= position[] + first + row_index<TILE>();
        let scores = select(is_seen, query @ transpose(load<TILE, HEAD>(keys[h / SIBLINGS], start, 0)), MASKED);
        let new_top = max(top, row_max(scores));
        let (shares, kept) = (exp2(scores - new_top), exp2(top - new_top));
        total = total * kept + row_sum(shares);
        mix = mix * kept + cached(shares) @ load<TILE, HEAD>(values[h / SIBLINGS], start, 0);
        top = new_top;
    }
    store(out[h], first, 0, cached(mix / total));
}
