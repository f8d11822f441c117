//! {"seed": 2004, "sizes": {"m": 1, "q": 1, "steps": 1, "many": 1, "n": 1}}
fn soft_2004(x: f32) -> f32 {
    return x * rsqrt(1 + x * x);
}

kernel fuzz_2004(row: mut f32[n, 4, 4], spread: mut f32[n]) for i in 0..n, t in threads(4) {
    shared mine: f32[4, 2];
    atomic_add(spread[i - 1], mine[t, 0]);
    mine[t, 0] += row[n - 1 - i, t, 0];
    atomic_min(row[n - 1 - i, t, 0], soft_2004(0.5));
}
