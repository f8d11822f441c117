kernel wave(u: f32[n], prev: f32[n], out: mut f32[n]) for i in 0..n {
    out[i] = 2 * u[i] - prev[i] + 0.1 * (u[i - 1] + u[(i + 1) % n] - 2 * sin(u[i]));
}

/// A string that is let go.
program simulate(steps: i32, u: mut f32[n], loss: mut f32[]) {
    var prev: f32[n];
    var next: f32[n];
    prev = u;
    for _ in 0..steps {
        wave(u, prev, next);
        prev = u;
        u = next;
    }
    kernel for i in 0..n { loss[] += u[i] * u[i]; }
}

// Square roots, for as long as they move.
program heron(c: f32[n], x: mut f32[n], count: mut i32[]) {
    var change: f32[];
    x = c;
    change = 1;
    while change[] > 1e-4 {
        change = 0;
        kernel for i in 0..n {
            let next = (x[i] + c[i] / x[i]) / 2;
            change[] += abs(next - x[i]);
            x[i] = next;
        }
        count[] += 1;
    }
}

// The sum of squares of the positive cells, through a list whose length and order only the device knows.
program positives(x: f32[n], total: mut f32[]) {
    var count: i32[];
    var places: i32[n];
    kernel for i in 0..n {
        if x[i] > 0 { places[atomic_add(count[], 1)] = i; }
    }
    let found = count[];
    var kept: f32[found];
    kernel for k in 0..found { kept[k] = x[places[k]]; }
    kernel for k in 0..found { total[] += kept[k] ** 2; }
}
