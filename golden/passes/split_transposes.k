kernel k(a: f32[m, l], b: f32[n, l], y: mut f32[m, n]) for i in 0..m, j in 0..n {
    var s = 0.0;
    for p in 0..l { s += abs(a[i, p] - b[j, p]); }
    y[i, j] = s;
}
