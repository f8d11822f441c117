// One of everything that format 2 added.

bundle Rows<T> { start: i32[rows + 1], value: T[count], scale: T = 2 }

kernel row_sums(a: Rows<f32>, y: mut f32[a.rows], shift: f32 = 0.5) for r in 0..a.rows {
    y[r] = shift;
    for k in a.start[r]..a.start[r + 1] { y[r] += a.scale * a.value[k]; }
}

kernel square(x: mut f32[n]) for i in 0..n {
    x[i] *= x[i];
}

/// Squares `steps` times, and sums.
program powers(steps: i32, x: mut f32[n], loss: mut f32[]) {
    assert(steps >= 0, "steps cannot be negative");
    for _ in 0..steps { square(x); }
    var copy = x;
    kernel for i in 0..n { loss[] += copy[i]; }
}

@nograd
program halve_below(limit: f32, x: mut f32[], count: mut i32[]) {
    while x[] > limit {
        kernel { (x[], count[]) = (x[] / 2, count[] + 1); }
    }
}

@nograd
program tail(x: f32[n], first: i32[], y: mut f32[]) {
    let rest = x[first[]..];
    let length = n - first[];
    kernel for i in 0..length { y[] += rest[i]; }
}

@nograd @reorder
kernel product(a: f16[m, l], b: f16[l, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..l { total += f32(a[i, p]) * f32(b[p, j]); }
    c[i, j] = total;
}

kernel twice(x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] = 2 * x[i];
}
