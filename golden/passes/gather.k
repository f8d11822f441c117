kernel k(x: f32[n], y: mut f32[n + 1]) for i in 0..n {
    y[i] += x[i];
    y[i + 1] += x[i];
}
