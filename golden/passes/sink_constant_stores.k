kernel k(x: mut f32[n], y: mut f32[n]) for i in 0..n {
    let v = x[i];
    x[i] = 0;
    y[i] = sin(v);
}
