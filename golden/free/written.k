kernel sums(start: i32[n + 1], column: i32[m], x: f32[_], scale: f32[n], y: mut f32[n]) for i in 0..n {
    var total = 0.0;
    for k in start[i]..start[i + 1] {
        let j = column[k];
        if j < 0 { continue; }
        if x[j] > 9 { break; }
        total += scale[i] * sin(scale[i] * sin(x[j]));
    }
    y[i] = total;
}
