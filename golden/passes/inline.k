// At -O0.
fn twice(a: f32) -> f32 {
    return a + a;
}

kernel k(y: mut f32[n]) for i in 0..n {
    y[i] = twice(y[i]);
}
