// More families for forms.py. The first of each is written with care, and the others as a newcomer would write them.

// ---- work along each row ----

/// rows=32768|2048 n=1024
kernel softmax(x: f32[rows, n], out: mut f32[rows, n]) for r in 0..rows, t in threads(256) {
    var top = -INF;
    for j in t..n step 256 { top = max(top, x[r, j]); }
    top = detach(group_max(top));
    var total = 0.0;
    for j in t..n step 256 { total += exp(x[r, j] - top); }
    total = group_sum(total);
    for j in t..n step 256 { out[r, j] = exp(x[r, j] - top) / total; }
}

/// rows=32768|2048 n=1024
kernel softmax_plain(x: f32[rows, n], out: mut f32[rows, n]) for r in 0..rows {
    var top = -INF;
    for j in 0..n { top = max(top, x[r, j]); }
    var total = 0.0;
    for j in 0..n { total += exp(x[r, j] - top); }
    for j in 0..n { out[r, j] = exp(x[r, j] - top) / total; }
}

/// rows=32768|2048 n=1024
kernel softmax_online(x: f32[rows, n], out: mut f32[rows, n]) for r in 0..rows {
    var top = -1e30;
    var total = 0.0;
    for j in 0..n {
        let higher = max(top, x[r, j]);
        total = total * exp(top - higher) + exp(x[r, j] - higher);
        top = higher;
    }
    for j in 0..n { out[r, j] = exp(x[r, j] - top) / total; }
}

/// columns=32768|2048 n=1024
kernel softmax_columns(x: f32[n, columns], out: mut f32[n, columns]) for c in 0..columns {
    var top = x[0, c];
    for j in 1..n {
        if x[j, c] > top { top = x[j, c]; }
    }
    var total = 0.0;
    for j in 0..n { total += exp(x[j, c] - top); }
    for j in 0..n { out[j, c] = exp(x[j, c] - top) / total; }
}

/// rows=32768|2048 n=1024 x:random
kernel softmax_in_place(x: mut f32[rows, n]) for r in 0..rows {
    var total = 0.0;
    for j in 0..n {
        x[r, j] = exp(x[r, j]);
        total += x[r, j];
    }
    for j in 0..n { x[r, j] /= total; }
}

/// rows=32768|2048 n=1024
kernel softmax_cumulative(x: f32[rows, n], out: mut f32[rows, n]) for r in 0..rows {
    var total = 0.0;
    for j in 0..n { total += exp(x[r, j]); }
    var below = 0.0;
    for j in 0..n {
        below += exp(x[r, j]);
        out[r, j] = below / total;
    }
}

// ---- a matrix times a vector ----

/// rows=8192|2048 n=8192|2048
kernel matvec(a: f32[rows, n], x: f32[n], out: mut f32[rows]) for r in 0..rows, t in threads(256) {
    var total = 0.0;
    for j in t..n step 256 { total += a[r, j] * x[j]; }
    total = group_sum(total);
    if t == 0 { out[r] = total; }
}

/// rows=65536|4096 n=1024
kernel matvec_plain(a: f32[rows, n], x: f32[n], out: mut f32[rows]) for r in 0..rows {
    for j in 0..n { out[r] += a[r, j] * x[j]; }
}

/// rows=8192|2048 n=8192|2048
@reorder
kernel matvec_transposed(a: f32[n, rows], x: f32[n], out: mut f32[rows]) for r in 0..rows {
    var total = 0.0;
    for j in 0..n { total += a[j, r] * x[j]; }
    out[r] = total;
}

/// rows=256|64 n=262144|65536
@reorder
kernel matvec_short(a: f32[rows, n], x: f32[n], out: mut f32[rows]) for r in 0..rows {
    var total = 0.0;
    for j in 0..n { total += a[r, j] * x[j]; }
    out[r] = total;
}

/// rows=8192|2048 n=8192|2048
kernel matvec_cells(a: f32[rows, n], x: f32[n], out: mut f32[rows]) for j in 0..n, r in 0..rows {
    if x[j] != 0 { out[r] += a[r, j] * x[j]; }
}

// ---- sums by a key ----

const CHUNK = 16384;

/// n=16777216|2097152 bin=256
kernel histogram(
    bin: i32[n], weight: f32[n], out: mut f32[256],
) for g in 0..(n + CHUNK - 1) / CHUNK, t in threads(256) {
    shared sums: f32[256];
    barrier();
    for i in g * CHUNK + t..min(n, (g + 1) * CHUNK) step 256 { sums[bin[i]] += weight[i]; }
    barrier();
    out[t] += sums[t];
}

/// n=16777216|2097152 bins=256
kernel histogram_guarded(x: nograd f32[n], weight: f32[n], out: mut f32[bins]) for i in 0..n {
    if x[i] < 0.03125 { return; }
    let bin = i32(x[i] * f32(bins));
    if bin < bins { out[bin] += weight[i]; }
}

/// n=16777216|2097152 bins=256 bin=256 bin:skewed
kernel histogram_skewed(bin: i32[n], weight: f32[n], out: mut f32[bins]) for i in 0..n {
    out[bin[i]] += weight[i];
}

/// n=16777216|2097152 bins=100 bin=100
kernel histogram_double(bin: i32[n], weight: f64[n], out: mut f64[bins]) for i in 0..n {
    out[bin[i]] += weight[i];
}

/// n=16777216|2097152 bins=1000 bin=1000
kernel histogram_counts(bin: i32[n], out: mut i32[bins]) for i in 0..n {
    out[bin[i]] += 1;
}

/// n=16777216|2097152 segments=262144|32768 segment=262144|32768 segment:sorted
kernel histogram_segments(segment: i32[n], weight: f16[n], out: mut f16[segments]) for i in 0..n {
    out[segment[i]] += weight[i];
}

// ---- a filter with weights to learn ----

/// batch=256|16 n=65536
kernel filter(taps: f32[9], x: f32[batch, n], out: mut f32[batch, n]) for b in 0..batch, i in 0..n - 8 {
    var total = 0.0;
    @unroll for a in 0..9 { total += taps[a] * x[b, i + a]; }
    out[b, i] = total;
}

/// batch=256|16 n=65536 k=9
kernel filter_padded(taps: f32[k], x: f32[batch, n], out: mut f32[batch, n]) for b in 0..batch, i in 0..n {
    var total = 0.0;
    for a in 0..k {
        let j = i + a - k / 2;
        if j < 0 || j >= n { continue; }
        total += taps[a] * x[b, j];
    }
    out[b, i] = total;
}

/// batch=256|16 n=65536 k=9
kernel filter_scattered(taps: f32[k], x: f32[batch, n], out: mut f32[batch, n + k]) for b in 0..batch, i in 0..n {
    for a in 0..k { out[b, i + a] += taps[a] * x[b, i]; }
}

/// channels=256|16 n=65536 k=9
kernel filter_channels(
    taps: f32[channels, k], x: f32[n, channels], out: mut f32[n, channels],
) for c in 0..channels, i in 0..n - k + 1 {
    var total = 0.0;
    for a in 0..k { total += taps[c, a] * x[i + a, c]; }
    out[i, c] = total;
}

// ---- small dense layers ----

/// n=1048576|32768
kernel dense(w: f32[16, 16], bias: f32[16], x: f32[n, 16], out: mut f32[n, 16]) for i in 0..n, o in 0..16 {
    var total = bias[o];
    @unroll for c in 0..16 { total += x[i, c] * w[c, o]; }
    out[i, o] = tanh(total / 16);
}

/// n=1048576|32768 inputs=16 outputs=16
kernel dense_rows(
    w: f32[outputs, inputs], bias: f32[outputs], x: f32[n, inputs], out: mut f32[n, outputs],
) for i in 0..n {
    for o in 0..outputs {
        var total = bias[o];
        for c in 0..inputs { total += w[o, c] * x[i, c]; }
        out[i, o] = tanh(total / f32(inputs));
    }
}

/// n=1048576|32768
kernel dense_hidden(w1: f32[8, 16], w2: f32[16, 8], x: f32[n, 16], out: mut f32[n, 16]) for i in 0..n {
    var hidden: f32[8];
    for h in 0..8 {
        for c in 0..16 { hidden[h] += w1[h, c] * x[i, c]; }
        hidden[h] = tanh(hidden[h] / 16);
    }
    for o in 0..16 {
        var total = 0.0;
        for h in 0..8 { total += w2[o, h] * hidden[h]; }
        out[i, o] = total;
    }
}

// ---- the nearest of many points ----

fn squared(d: vec3) -> f32 {
    return dot(d, d);
}

/// n=131072|4096 m=4096|1024
kernel nearest(query: vec3[n], site: vec3[m], out: mut f32[n]) for i in 0..n {
    var best = INF;
    var winner = 0;
    for j in 0..m {
        let d = detach(squared(query[i] - site[j]));
        winner = d < best ? j : winner;
        best = min(best, d);
    }
    out[i] = squared(query[i] - site[winner]);
}

/// n=131072|4096 m=4096|1024
kernel nearest_minimum(query: vec3[n], site: vec3[m], out: mut f32[n]) for i in 0..n {
    var best = INF;
    for j in 0..m { best = min(best, squared(query[i] - site[j])); }
    out[i] = best;
}

/// n=23170|2048
kernel nearest_other(point: vec3[n], out: mut f32[n]) for i in 0..n {
    var best = 1e30;
    for j in 0..n {
        if j == i { continue; }
        let d = squared(point[i] - point[j]);
        if d < best { best = d; }
    }
    out[i] = sqrt(best);
}

/// n=131072|4096 m=4096|1024 out:infinite
kernel nearest_by_row(query: vec3[n], site: vec3[m], out: mut f32[n]) for i in 0..n, j in 0..m {
    atomic_min(out[i], squared(query[i] - site[j]));
}

/// n=131072|4096 m=4096|1024 out:infinite
kernel nearest_by_column(query: vec3[n], site: vec3[m], out: mut f32[m]) for i in 0..n, j in 0..m {
    atomic_min(out[j], squared(query[i] - site[j]));
}

// ---- lists of neighbours ----

struct Particle { pos: vec3, mass: f32 }

fn bump(d: vec3) -> f32 {
    return exp(-dot(d, d));
}

/// n=1048576|32768 k=32 list=1048576|32768 list:near
kernel density(list: i32[k, n], pos: vec3[n], mass: f32[n], out: mut f32[n]) for i in 0..n {
    var total = 0.0;
    for s in 0..k { total += mass[list[s, i]] * bump(pos[list[s, i]] - pos[i]); }
    out[i] = total;
}

/// n=1048576|32768 k=32 list=1048576|32768 list:near
kernel density_structs(list: i32[n, k], particles: Particle[n], out: mut f32[n]) for i in 0..n {
    var s = 0;
    while s < k && list[i, s] >= 0 {
        let other = particles[list[i, s]];
        out[i] += other.mass * bump(other.pos - particles[i].pos);
        s += 1;
    }
}

/// n=1048576|32768 pairs=33554432|1048576 own=1048576|32768 own:sorted other=1048576|32768 other:near
kernel density_pairs(
    own: i32[pairs], other: i32[pairs], pos: vec3[n], mass: f32[n], out: mut f32[n],
) for p in 0..pairs {
    if own[p] == other[p] { return; }
    out[own[p]] += mass[other[p]] * bump(pos[other[p]] - pos[own[p]]);
}

// All the particles of a cell walk one list.
/// n=1048576|32768 cells=4096|128 k=32 list=1048576|32768 list:near
kernel density_cells(
    list: i32[cells, k], pos: vec3[n], mass: f32[n], out: mut f32[n],
) for c in 0..cells, p in 0..n / cells {
    let i = c * (n / cells) + p;
    var total = 0.0;
    for s in 0..k {
        let j = list[c, s];
        if j < 0 { break; }
        total += mass[j] * bump(pos[j] - pos[i]);
    }
    out[i] = total;
}

// ---- a stencil in three dimensions ----

fn relaxed(u: f32[_, _, _], z: i32, y: i32, x: i32) -> f32 {
    let around = u[z - 1, y, x] + u[z + 1, y, x] + u[z, y - 1, x] + u[z, y + 1, x] + u[z, y, x - 1] + u[z, y, x + 1];
    return 0.4 * u[z, y, x] + 0.1 * around;
}

/// n=324|121
kernel heat(u: f32[n, n, n], out: mut f32[n, n, n]) for z in 1..n - 1, y in 1..n - 1, x in 1..n - 1 {
    out[z, y, x] = relaxed(u, z, y, x);
}

/// n=324|121
kernel heat_reversed(u: f32[n, n, n], out: mut f32[n, n, n]) for x in 1..n - 1, y in 1..n - 1, z in 1..n - 1 {
    out[z, y, x] = relaxed(u, z, y, x);
}

/// n=324|121
kernel heat_lines(u: f32[n, n, n], out: mut f32[n, n, n]) for z in 1..n - 1, y in 1..n - 1 {
    for x in 1..n - 1 { out[z, y, x] = relaxed(u, z, y, x); }
}

/// n=324|121 cells=34012224|1771561
kernel heat_flat(n: i32, u: f32[cells], out: mut f32[cells]) for i in 0..cells {
    let (z, y, x) = (i / (n * n), i / n % n, i % n);
    if min(z, y, x) == 0 || max(z, y, x) == n - 1 { return; }
    out[i] = 0.4 * u[i] + 0.1 * (u[i - n * n] + u[i + n * n] + u[i - n] + u[i + n] + u[i - 1] + u[i + 1]);
}
