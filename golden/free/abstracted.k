fn row(start: i32[_], column: i32[_], r: i32) yields i32 {
    for k in start[r]..start[r + 1] { yield column[k]; }
}

fn twice(f: fn(f32) -> f32, x: f32) -> f32 {
    return f(f(x));
}

kernel sums(start: i32[n + 1], column: i32[m], x: f32[_], scale: f32[n], y: mut f32[n]) for i in 0..n {
    var total = 0.0;
    for j in row(start, column, i) {
        if j < 0 { continue; }
        if x[j] > 9 { break; }
        total += twice(fn(t: f32) -> f32 { return scale[i] * sin(t); }, x[j]);
    }
    y[i] = total;
}
