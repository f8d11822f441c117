kernel k(x: f32[m + 2, c], w: f32[3, c, n], y: mut f32[m, n]) for i in 0..m, j in 0..n {
    var s = 0.0;
    for u in 0..3 {
        for p in 0..c { s += x[i + u, p] * w[u, p, j]; }
    }
    y[i, j] = s;
}
