//! {"seed": 688, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_688(x: f32) -> f32 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_688(frames: mat<f32, 2, 2>[m], y: mut f32[n, 4]) for i in 0..n, t in threads(4) {
    shared tile: f32[4];
    shared bins: f32[3];
    var s3: f32[2];
    s3[1] = determinant(frames[0]);
    atomic_add(bins[0], 0.25 * soft_688(s3[1 % 2]));
    barrier();
    {
        var k6 = 0;
        while k6 < 2 && (k6 % 13 != 12 || true) {
            k6 += 1;
            tile[t] = soft_688(bins[0]);
            barrier();
            { y[-1 - i, t] += 0.3 * tile[0]; }
            barrier();
        }
    }
    barrier();
}
