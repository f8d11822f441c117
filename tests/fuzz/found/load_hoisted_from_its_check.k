//! {"seed": 4515, "sizes": {"m": 1, "q": 1, "steps": 0, "many": 3, "n": 1}}
fn soft_4515(x: f64) -> f64 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_4515(steps: i32, many: i32, w: f64[m], count: i32[n], y: mut f64[n, 3]) for i in 0..n, t in threads(3) {
    shared peaks: f64[3];
    shared mine: f64[3, 2];
    var s1: f64[9];
    s1[1] = 0.5;
    var s2: f64 = 0.5;
    for k4 in 0..many {
        for k5 in 0..steps step 2 {
            s2 *= 1 + 0.00179 * 0.4 * soft_4515(s1[0]);
            s1[0] *= 1 + 0.025 * 0.4 * soft_4515(w[i % m - 3 * count[i]]);
        }
        atomic_max(peaks[0], soft_4515(s2));
        barrier();
        {
            y[n - 1 - i, t] += 0.3 * peaks[0];
            barrier();
            let g8 = mine[k4 % 3 + count[i], 0] + mine[0, 1];
            barrier();
        }
        barrier();
    }
}
