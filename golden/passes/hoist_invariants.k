kernel k(a: f32, y: mut f32[n]) {
    for j in 0..n { y[j] = sin(a); }
}
