// Matrix products as plain loops, and attention with tiles.

kernel product(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += a[i, p] * b[p, j]; }
    c[i, j] = total;
}

@reorder
kernel half_product(a: bf16[m, k], b: bf16[k, n], c: mut bf16[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += f32(a[i, p]) * f32(b[p, j]); }
    c[i, j] = bf16(total);
}

const D = 64;        // a head's size
const QUERIES = 64;  // in a tile
const KEYS = 64;
const SCALE: f32 = 1 / sqrt(f32(D));
const LOG2_E: f32 = 1 / log(2.0);

/// Causal attention for the queries from `first` on. It gives their results, and the logarithms of their divisors.
fn attend(q: bf16[n, D], k: bf16[n, D], v: bf16[n, D], first: i32) -> (tile<f32, QUERIES, D>, tile<f32, QUERIES, 1>) {
    let query = load<QUERIES, D>(q, first, 0);
    var top = tile<f32, QUERIES, 1>(-1e30);
    var total: tile<f32, QUERIES, 1>;
    var mix: tile<f32, QUERIES, D>;
    for start in 0..min(first + QUERIES, n) step KEYS {
        let is_seen = start + column_index<KEYS>() <= first + row_index<QUERIES>();
        let scores = select(is_seen, query @ transpose(load<KEYS, D>(k, start, 0)) * (SCALE * LOG2_E), -INF);
        let new_top = max(top, row_max(scores));
        let (shares, kept) = (exp2(scores - new_top), exp2(top - new_top));
        total = total * kept + row_sum(shares);
        mix = mix * kept + bf16(shares) @ load<KEYS, D>(v, start, 0);
        top = new_top;
    }
    return (mix / total, top + log2(total));
}

/// The last queries have the most keys, so they start first.
@fast
kernel attention(
    q: bf16[heads, n, D], k: bf16[heads, n, D], v: bf16[heads, n, D], o: mut bf16[heads, n, D],
) for turn in 0..(n + QUERIES - 1) / QUERIES, h in 0..heads {
    let first = ((n - 1) / QUERIES - turn) * QUERIES;
    store(o[h], first, 0, bf16(attend(q[h], k[h], v[h], first)[0]));
}

/// The same, keeping what its own adjoint needs.
@fast
kernel ruled_attention(
    q: bf16[heads, n, D], k: bf16[heads, n, D], v: bf16[heads, n, D], o: mut bf16[heads, n, D],
    logs: mut nograd f32[heads, n],
) for turn in 0..(n + QUERIES - 1) / QUERIES, h in 0..heads {
    let first = ((n - 1) / QUERIES - turn) * QUERIES;
    let (result, divisors) = attend(q[h], k[h], v[h], first);
    store(o[h], first, 0, bf16(result));
    store(logs[h], first, divisors);
}

/// A group takes some keys, and keeps their gradients while it visits every query that sees them.
@adjoint(ruled_attention) @fast
program attention_back(
    q: bf16[heads, n, D], k: bf16[heads, n, D], v: bf16[heads, n, D], o: mut bf16[heads, n, D],
    logs: mut nograd f32[heads, n],
) {
    var seeds: bf16[heads, n, D];
    var means: f32[heads, n];
    kernel for h in 0..heads, block in 0..(n + QUERIES - 1) / QUERIES {
        let first = block * QUERIES;
        let seed = load<QUERIES, D>(o.grad[h], first, 0);
        store(means[h], first, row_sum(seed * f32(load<QUERIES, D>(o.result[h], first, 0))));
        store(seeds[h], first, 0, bf16(seed));
        store(o.grad[h], first, 0, tile<f32, QUERIES, D>(0));
    }
    kernel for block in 0..(n + KEYS - 1) / KEYS, h in 0..heads {
        let start = block * KEYS;
        let (key, value) = (load<KEYS, D>(k[h], start, 0), load<KEYS, D>(v[h], start, 0));
        var d_key: tile<f32, KEYS, D>;
        var d_value: tile<f32, KEYS, D>;
        for first in start / QUERIES * QUERIES..n step QUERIES {
            let (query, seed) = (load<QUERIES, D>(q[h], first, 0), load<QUERIES, D>(seeds[h], first, 0));
            let is_seen = start + row_index<KEYS>() <= first + column_index<QUERIES>();
            let scores = key @ transpose(query) * (SCALE * LOG2_E) - load<1, QUERIES>(logs.result[h], first);
            let shares = select(is_seen, exp2(scores), 0);
            let d_scores = bf16(shares * (value @ transpose(seed) - load<1, QUERIES>(means[h], first)) * SCALE);
            d_value += bf16(shares) @ seed;
            d_key += d_scores @ query;
            accumulate(q.grad[h], first, 0, transpose(d_scores) @ key);
        }
        accumulate(k.grad[h], start, 0, d_key);
        accumulate(v.grad[h], start, 0, d_value);
    }
}
