kernel k(y: mut f32[n]) for i in 0..n {
    y[i] += 1;
}
