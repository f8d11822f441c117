kernel k(y: mut f32[n]) {
    var j = 0;
    while j < n {
        y[j] = 1;
        j += 1;
    }
}
