// With derivatives.
kernel k(x: f32[n], y: mut f32[n], a: f32) for i in 0..n {
    y[i] = a * x[i] * x[i];
}
