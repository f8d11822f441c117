//! {"seed": 103, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_103(x: f32) -> f32 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_103(w: f32[m], y: mut f32[n, 2]) for i in 0..n, t in threads(2) {
    shared peaks: f32[3];
    atomic_max(peaks[0], soft_103(w[t % m]));
    barrier();
    { y[i, t] += 0.3 * peaks[0]; }
    barrier();
}
