// With derivatives.
kernel k(x: f32[n], y: mut f32[]) {
    var best = INF;
    for j in 0..n { best = min(best, sin(x[j])); }
    y[] = best;
}
