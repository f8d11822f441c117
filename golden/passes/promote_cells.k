kernel k(x: f32[m], y: mut f32[n]) for i in 0..n {
    for j in 0..m { y[i] += x[j]; }
}
