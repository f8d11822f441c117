kernel k(a: f32, y: mut f32[n]) for i in 0..n {
    y[i] = a * y[i] + 1;
}
