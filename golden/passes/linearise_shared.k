// With derivatives.
kernel k(x: f32[8], y: mut f32[8]) for t in threads(8) {
    shared s: f32;
    atomic_max(s, x[t]);
    barrier();
    y[t] = s;
}
