kernel k(g: f32[m, n], b: f32[l, n], a: mut f32[m, l]) for i in 0..m, j in 0..n {
    for p in 0..l { a[i, p] += g[i, j] * b[p, j]; }
}
