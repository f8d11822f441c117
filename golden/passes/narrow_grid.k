kernel k(count: i32, y: mut f32[n]) for i in 0..n {
    if i < count { y[i] = 1; }
}
