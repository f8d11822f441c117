kernel k(a: f32[n, n], c: mut f32[n, n]) {
    let t = load<16, 16>(a, 0, 0);
    store(c, 0, 0, t + t @ t);
}
