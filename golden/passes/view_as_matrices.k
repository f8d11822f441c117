kernel k(x: f32[n, m], y: mut f32[n * m]) for i in 0..n, j in 0..m {
    y[i * m + j] = x[i, j];
}
