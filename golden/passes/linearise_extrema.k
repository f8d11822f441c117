// With derivatives.
kernel k(x: f32[n], y: mut f32[]) for i in 0..n {
    atomic_max(y[], x[i]);
}
