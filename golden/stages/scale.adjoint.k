// A gradient times a derivative. A zero gradient gives zero, even where the derivative is infinite or NaN.
fn scale<T>(g: T, d: T) -> T {
    return g == 0 ? 0 : g * d;
}

// The adjoint program of scale.
// Given the arguments as they were before the launch, it updates the gradient d_x of each array x.
kernel scale_adjoint(want_d_x: bool, a: f32, x: f32[n], d_x: mut f32[n], d_y: mut f32[n]) for i in 0..n {
    let d_y_i = d_y[i];
    if want_d_x {
        d_x[i] += 2.0 * scale(d_y_i, a * x[i]);
    }
    d_y[i] = 0.0;
}
