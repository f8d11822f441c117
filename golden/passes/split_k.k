@reorder
kernel k(a: f32[m, l], b: f32[l, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var s = 0.0;
    for p in 0..l { s += a[i, p] * b[p, j]; }
    c[i, j] = s;
}
