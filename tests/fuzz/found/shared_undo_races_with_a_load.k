//! {"seed": 80, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_80(x: f64) -> f64 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_80(w: f64[m], flags: bool[n], result: mut f64[n, 33]) for i in 0..n, t in threads(33) {
    var s0: f64 = w[0];
    shared tile: f64[33];
    shared bins: f64[3];
    var s1: f64 = 0.5;
    let g2 = group_min(f64(s0));
    s1 -= 0.5 * soft_80((flags[0] ? bins[0] : g2));
    result[i, t] = s1;
}
