kernel k(x: f32[n, m], y: mut f32[n]) for p in 0..n * m {
    y[p / m] += x[p / m, p % m];
}
