// With derivatives.
kernel k(t: mut f32[n], y: mut f32[n]) for i in 0..n {
    y[i] = atomic_add(t[i], 1);
}
