kernel k(x: vec2[n], y: mut vec2[n]) for i in 0..n {
    y[i].y = x[i].y;
    y[i].x = x[i].x;
}
