kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {
    var s = x[i];
    for _ in 0..2 { s *= x[i]; }
    y[i] = s;
}
