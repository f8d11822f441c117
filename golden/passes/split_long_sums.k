@reorder
kernel k(x: f32[n], y: mut f32[]) {
    var s = 0.0;
    for j in 0..n { s += x[j]; }
    y[] += s;
}
