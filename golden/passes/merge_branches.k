kernel k(c: bool, y: mut f32[2]) {
    if c { y[0] = 1; }
    if c { y[1] = 2; }
}
