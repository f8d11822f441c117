// Each of these is a contraction, and so is each product in its adjoint.

kernel plain(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += a[i, p] * b[p, j]; }
    c[i, j] = total;
}

kernel turned(a: f32[k, m], b: f32[n, k], bias: f32[n], c: mut f32[m, n]) for j in 0..n, i in 0..m {
    var total = bias[j];
    var p = 0;
    while p < k {
        total += b[j, p] * a[p, i];
        p += 1;
    }
    c[i, j] = tanh(total / 8);
}

kernel in_memory(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    c[i, j] = 0;
    for p in 0..k { c[i, j] += a[i, p] * b[p, j]; }
}

kernel on_the_grid(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, p in 0..k, j in 0..n {
    c[i, j] += a[i, p] * b[p, j];
}

fn inner(x: f32[k], y: f32[k]) -> f32 {
    var total = 0.0;
    for p in 0..k { total += x[p] * y[p]; }
    return total;
}

kernel by_rows(a: f32[m, k], b: f32[n, k], c: mut f32[m, n]) for i in 0..m {
    for j in 0..n { c[i, j] = inner(a[i], b[j]); }
}

kernel flat(m: i32, n: i32, k: i32, a: f32[m * k], b: f32[k * n], c: mut f32[m * n]) for t in 0..m * n {
    let (i, j) = (t / n, t % n);
    var total = 0.0;
    for p in 0..k { total += a[i * k + p] * b[p * n + j]; }
    c[t] = total;
}

@reorder
kernel batched(a: f64[two, m, k], b: f64[two, k, n], c: mut f64[two, m, n]) for s in 0..two, i in 0..m, j in 0..n {
    var total: f64 = 0;
    for p in 0..k { total -= 0.5 * a[s, i, p] * b[s, p, j]; }
    c[s, i, j] += total;
}

kernel activated(a: f32[m, k], mean: f32[m], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k {
        let x = a[i, p] - mean[i];
        total += x * sigmoid(x) * max(b[p, j], 0);
    }
    c[i, j] = total;
}

kernel causal(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    if j > i + 3 { return; }
    var total = 0.0;
    for p in 0..k {
        if p <= i { total += a[i, p] * b[p, j]; }
    }
    c[i, j] = total;
}

kernel loss(
    a: f32[m, k], b: f32[k, n], y: f32[m, n], out: mut f32[], best: mut nograd f32[m],
) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += a[i, p] * b[p, j]; }
    out[] += (total - y[i, j]) ** 2;
    atomic_max(best[i], total);
}

kernel padded(
    x: f32[two, few, h, w], f: f32[m, few, 3, 3], y: mut f32[two, m, h, w],
) for s in 0..two, o in 0..m, i in 0..h, j in 0..w {
    var total = 0.0;
    for c in 0..few {
        for u in 0..3 {
            if i + u - 1 < 0 || i + u - 1 >= h { continue; }
            for v in 0..3 {
                if j + v - 1 >= 0 && j + v - 1 < w { total += x[s, c, i + u - 1, j + v - 1] * f[o, c, u, v]; }
            }
        }
    }
    y[s, o, i, j] = total;
}

kernel strided(
    x: f32[2 * h + 1, 2 * w + 1, few], f: f32[3, 3, few, n], y: mut f32[h, w, n],
) for i in 0..h, j in 0..w, o in 0..n {
    var total = 0.0;
    @unroll for u in 0..3 {
        @unroll for v in 0..3 {
            for c in 0..few { total += x[2 * i + u, 2 * j + v, c] * f[u, v, c, o]; }
        }
    }
    y[i, j, o] = total;
}

kernel gathered(table: f32[m, k], rows: i32[m], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += table[rows[i], p] * b[p, j]; }
    c[i, j] = total;
}

@reorder
kernel layer(a: bf16[m, k], b: bf16[n, k], bias: f32[n], c: mut bf16[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += f32(a[i, p]) * f32(b[j, p]); }
    c[i, j] = bf16(softplus(total + bias[j]));
}

@reorder
kernel halves(a: f16[k, m], b: f16[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += f32(a[p, i]) * f32(b[p, j]); }
    c[i, j] = total;
}

@reorder
kernel gated(x: f32[m, k], gate: i8[n, k], up: bf16[n, k], scale: f32[n], y: mut f32[m, n]) for i in 0..m, j in 0..n {
    var (g, u) = (0.0, 0.0);
    for p in 0..k {
        g += f32(bf16(x[i, p])) * f32(gate[j, p]);
        u += f32(bf16(x[i, p])) * f32(up[j, p]);
    }
    y[i, j] = sigmoid(g * scale[j] / 400) * u;
}

kernel bytes(a: i8[m, k], b: i8[k, n], c: mut i32[m, n]) for i in 0..m, j in 0..n {
    var total = 0;
    for p in 0..k { total += i32(a[i, p]) * i32(b[p, j]); }
    c[i, j] = total;
}

@tf32 @wide
kernel shortened(a: f32[m, k], b: f32[k, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += a[i, p] * b[p, j]; }
    c[i, j] = total;
}
