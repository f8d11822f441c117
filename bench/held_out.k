// Four more workloads, which have no hand-tuned version. inputs.py makes their arguments.

/// A seven-point stencil.
kernel diffuse(rate: f32, u: f32[d, h, w], out: mut f32[d, h, w]) for z in 1..d - 1, y in 1..h - 1, x in 1..w - 1 {
    let around = u[z - 1, y, x] + u[z + 1, y, x] + u[z, y - 1, x] + u[z, y + 1, x] + u[z, y, x - 1] + u[z, y, x + 1];
    out[z, y, x] = u[z, y, x] + rate * (around - 6 * u[z, y, x]);
}

/// A sparse matrix in compressed rows, times a vector.
kernel csr(start: i32[n + 1], column: i32[m], entry: f32[m], x: f32[k], out: mut f32[n]) for row in 0..n {
    var total = 0.0;
    for j in start[row]..start[row + 1] { total += entry[j] * x[column[j]]; }
    out[row] = total;
}

/// The matrix product as a textbook writes it.
kernel matmul(left: f32[n, k], right: f32[k, m], out: mut f32[n, m]) for i in 0..n, j in 0..m {
    var total = 0.0;
    for p in 0..k { total += left[i, p] * right[p, j]; }
    out[i, j] = total;
}

/// One group of threads normalises each row.
kernel layernorm(
    x: f32[rows, n], gain: f32[n], bias: f32[n], out: mut f32[rows, n],
) for r in 0..rows, t in threads(256) {
    var total = 0.0;
    for j in t..n step 256 { total += x[r, j]; }
    let mean = group_sum(total) / f32(n);
    var spread = 0.0;
    for j in t..n step 256 { spread += (x[r, j] - mean) ** 2; }
    let scale = rsqrt(group_sum(spread) / f32(n) + 1e-5);
    for j in t..n step 256 { out[r, j] = (x[r, j] - mean) * scale * gain[j] + bias[j]; }
}
