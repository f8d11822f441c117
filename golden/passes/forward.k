// With derivatives.
kernel k(x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] = sin(x[i]);
}
