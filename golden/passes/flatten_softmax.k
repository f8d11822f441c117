// With derivatives.
kernel k(x: f32[n], y: mut f32[]) {
    var (m, s) = (-1e30, 0.0);
    for j in 0..n {
        let m2 = max(m, x[j]);
        s = s * exp(m - m2) + exp(x[j] - m2);
        m = m2;
    }
    y[] = m + log(s);
}
