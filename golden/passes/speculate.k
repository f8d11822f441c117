// With derivatives.
kernel k(x: f32[n], w: nograd f32[m], y: mut f32[n]) for i in 0..n {
    var s = 0.0;
    for j in 0..m { s += (x[i] - w[j]) * (x[i] - w[j]) * w[j]; }
    y[i] = s;
}
