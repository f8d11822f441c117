// Kernels that know nothing of language models. They take any sizes and any views.

/// The rows of `table` that `rows` names.
kernel gather<T: f32 | bf16 | i8>(
    table: T[_, width], rows: i32[n], out: mut f32[n, width],
) for i in 0..n, j in 0..width {
    out[i, j] = f32(table[rows[i], j]);
}

/// Adds each row of `values` to the row of `table` that `rows` names. Rows may repeat.
kernel scatter_add<T: f32 | bf16>(
    values: T[n, width], rows: i32[n], table: mut f32[_, width],
) for i in 0..n, j in 0..width {
    table[rows[i], j] += f32(values[i, j]);
}

/// `target[:, offset : offset + n] = source`. The device reads the offset, so each replay of a graph has its own.
@nowrap
kernel copy_at<T: f32 | bf16>(
    source: f32[planes, n, width], offset: i32[], target: mut T[planes, _, width],
) for p in 0..planes, i in 0..n, j in 0..width {
    target[p, offset[] + i, j] = T(source[p, i, j]);
}

kernel power<T: f32 | bf16>(base: T[n], exponent: f32[n], out: mut f32[n]) for i in 0..n {
    out[i] = f32(base[i]) ** exponent[i];
}

// `-D` chooses the types, since a build for every pair would take long.
type left = f32;
type right = f32;

/// `out = a @ transpose(b) * scale`, added to what `out` holds if `accumulate` is set. Sums are in `f32`.
@reorder
kernel matmul(
    a: left[m, k], b: right[n, k], scale: f32[n], accumulate: bool, out: mut f32[m, n],
) for i in 0..m, j in 0..n {
    var total = 0.0;
    for p in 0..k { total += f32(a[i, p]) * f32(b[j, p]); }
    out[i, j] = total * scale[j] + (accumulate ? out[i, j] : 0);
}
