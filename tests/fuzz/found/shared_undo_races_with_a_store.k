//! {"seed": 315, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_315(x: f64) -> f64 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_315(block: indexed f64[q, m], result: mut f64[n, 4]) for i in 0..n, t in threads(4) {
    var s0: f64 = block[0, 0];
    var s1: f64[3];
    for k in 0..3 { s1[k] = 0.5 + 0.3 * f64(k); }
    shared tile: f64[4];
    shared bins: f64[3];
    tile[-1 - t] = soft_315(0.5);
    barrier();
    { s1[0] *= 1 + 0.5 * 0.4 * soft_315(((f64(s0) > 0.107) ? tile[0] : s0)); }
    barrier();
    result[i, t] = (s1[0] - 0.5 * s1[-1] * s1[3 / 2]);
}
