// Kernels whose threads go different ways, or reach memory in each of the ways that SIMD code treats apart.
// The tests fill the arrays with small numbers, whose sums are exact in any order.

kernel strides(
    x: f32[n], v2: vec2[n], v3: vec3[n], v4: dvec4[n], m: mat3[n], y: mut f32[n], w2: mut vec2[n], w3: mut vec3[n],
    w4: mut dvec4[n], part: mut vec3[n],
) for i in 0..n {
    y[n - 1 - i] = x[i] + x[i - 1] + x[n - 1 - i] + x[0] + trace(m[i]);
    w2[i] = v2[i].yx;
    w3[i] += v3[i].zxy;
    w4[i] = v4[n - 1 - i] + v4[i];
    part[i].x = 1;
    part[i].y = part[i].x + v3[i - 2].y;
}

kernel masked(
    x: f32[n], at: i32[n], v: vec3[n], small: i8[n], flag: bool[n], y: mut f32[n], w: mut vec3[n], out: mut i16[n],
    first: mut i32[],
) for i in 0..n {
    if flag[i] {
        w[i] = v[i] * x[at[i] % n];
        if x[i] > 1 { return; }
        out[i] = i16(small[i]) * 300;
    } else if i + 3 < n {
        y[i] = x[i + 3];
    }
    if i == n / 2 { first[] = at[i]; }
}

kernel gathers(
    at: i32[n], v2: vec2[n], v3: vec3[n], v4: dvec4[n], bytes: vec<u8, 3>[n], flag: bool[n], y: mut vec3[n],
    z: mut dvec4[n], w: mut vec3[n, 2],
) for i in 0..n {
    let j = at[i] % n;
    y[i] = v3[j] + vec3(v2[j], 1) + vec3(bytes[j]);
    if flag[i] { z[i] = v4[(j + 1) % n]; }
    w[i, j % 2].y = 7;
    y[i] += w[i, j % 2];
}

kernel ragged(x: f32[n], count: i32[n], y: mut f32[n], steps: mut i32[n]) for i in 0..n {
    var sum = 0.0;
    var at = i;
    var turns = 0;
    for j in i..i + count[i] {
        if x[j % n] < -1 { continue; }
        for k in count[j % n]..-3 step -2 {
            if sum > 6 { break; }
            sum += f32(k) * x[at % n];
        }
        at += 2;
        turns += 1;
    }
    var rest = count[i] * 5;
    while rest > 1 { rest = rest % 2 == 0 ? rest / 2 : rest - 3; }
    y[i] = sum;
    steps[i] = at * 100 + turns * 10 + rest;
}

kernel local_arrays(x: f32[n], at: i32[n], y: mut f32[n]) for i in 0..n {
    var table: f32[40];
    var stack: f64[40];
    for k in 0..n % 7 + 30 {
        table[k] = x[k % n];
        if at[i] > k % 5 { stack[k] = f64(x[i]) + f64(k); }
    }
    stack[at[i]] += 1;
    y[i] = table[at[i] + 9] + f32(stack[at[i]] + stack[n % 40] + stack[(i * 7) % 40]);
}

kernel atomics(
    x: f32[n], at: i32[n], bins: mut f32[5], wide: mut f64[5], top: mut f32[5], low: mut i32[5], bits: mut u64[],
    bytes: mut u8[5], total: mut f32[], tickets: mut i32[], seen: mut i32[n],
) for i in 0..n {
    let bin = at[i] % 5;
    bins[bin] += x[i];
    if x[i] > 0 { wide[2] -= f64(x[i]); }
    atomic_max(top[bin], x[i]);
    atomic_min(low[1], at[i] * i);
    atomic_xor(bits[], u64(i) << 33);
    bytes[bin] += 7;
    total[] += x[i];
    seen[(atomic_add(tickets[], 1) + 9) % n] += 1;
}

kernel integers(a: i32[n], b: i32[n], x: f32[n], y: mut vec<i64, 8>[n], h: mut f16[n]) for i in 0..n {
    let big = i + 2147483640;
    y[i] = vec<i64, 8>(
        i64(big), i64(u32(i - 3)), i64(a[i] / b[i]), i64(a[i] % b[i]), i64(a[i] << b[i] * 5),
        i64(clz(b[i]) + popcount(a[i])), i64(x[i] * 1e19), i64(i32(round(x[i] * 2)) + i32(floor(x[i]))),
    );
    h[i] = f16(x[i] * 1000.1) + f16(max(x[i], NAN));
}

kernel extremes(a: i32[n], b: i32[n], y: mut vec<u32, 6>[n]) for i in 0..n {
    let top = u32(a[i]) * 0x1fffffff;
    var turns = vec<u32, 3>(0);
    for j in 2147483630 + a[i]..2147483647 step 5 { turns.x += u32(j); }
    for j in i8(b[i] * 14)..i8(-128) step -100 { turns.y += u32(j) + 1; }
    for j in u8(n)..u8(255) step 200 { turns.z += u32(j); }
    y[i] = vec<u32, 6>(turns, top / u32(b[i]), u32(-1) % top, u32(u8(a[i]) / u8(b[i])));
}

kernel never(y: mut f32[n]) for i in 0..n, j in 3..1 {
    y[i] = 1;
}

kernel stencil(u: f32[h, w], out: mut f32[h, w]) for y in 1..h, x in -1..w - 2 {
    out[y, x] = u[y - 1, x] + u[y, x + 1] - 2 * u[y, x];
}

kernel short_axes(u: f32[h, w, 3], out: mut f32[h, w, 3], sums: mut f32[3]) for y in 0..h, x in 0..w, c in 0..3 {
    out[y, x, c] = u[y, x, 2 - c] + f32(c);
    sums[c] += u[y, x, c];
}

@wide
kernel wide(x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] = x[i] + x[i / 2] + f32(i);
}

kernel no_grid(x: f32[n], y: mut f32[n], total: mut f32[]) {
    var sum = 0.0;
    for i in 0..n {
        sum += x[i];
        y[i] = sum;
    }
    total[] += sum;
}

kernel partial_group(
    x: f32[h, w], y: mut f32[h, w], rank: mut i64[h, 37], total: mut f32[],
) for r in 0..h, t in threads(37) {
    var top = -INF;
    var sum = 0.0;
    for j in t..w step 37 {
        top = max(top, x[r, j]);
        sum += x[r, j];
    }
    let odd = t % 2 == 1;
    let shift = group_max(top) + group_sum(sum) + f32(group_min(u8(t + 3)));
    rank[r, t] = group_scan(i64(t + r) << 31) + (odd ? 1 : 0);
    for j in t..w step 37 { y[r, j] = x[r, j] - shift; }
    total[] += sum;
}

kernel tiles(a: f32[h, w], c: mut f32[h, 4, 16]) for r in 0..h, ty in threads(4), tx in threads(16) {
    shared tile: f32[4, 16];
    shared hits: i32[4];
    var history: f32[64];
    var p = f32(tx);
    var q = f32(ty);
    for k in 0..w % 5 + 1 {
        tile[ty, tx] = a[r, (k + tx) % w] + q;
        history[(k + tx) % 64] = p;
        if tx > k { atomic_add(hits[ty], 1); }
        barrier();
        let before = p;
        p = q + tile[3 - ty, 15 - tx] + tile[ty, k];
        q = before;
        if (r + k) % 2 == 0 { q += group_sum(f32(hits[ty])); }
        barrier();
    }
    c[r, ty, tx] = p + q + history[(tx + 1) % 64];
}

kernel small_group(x: f64[h, w], y: mut f64[h, 3]) for r in 0..h, t in threads(3) {
    y[r, t] = group_scan(x[r, t % w]) + group_min(x[r, t % w]);
}

kernel rows(x: f32[n, w], v: dvec3[n, w], small: i8[n, w], y: mut f32[n, w], z: mut i16[n, w]) for i in 0..n {
    var total = 0.0;
    for j in 0..w {
        total += x[i, j] + f32(v[i, j].z - v[i, j].x);
        if x[i, j] > -2 { y[i, j] += total; }
    }
    for j in w - 1..0 step -1 { z[i, j] = z[i, j - 1] + i16(small[i, j]); }
}

kernel elements(v: vec3[n], flag: bool[n], near: mut vec3[n]) for i in 0..n {
    var last = i;
    while last > 0 && !flag[last] { last -= 1; }
    near[last] += v[i];
    if flag[i] && i > 0 { near[i - 1] -= v[i].yzx; }
}

kernel regular(
    u: f32[h, w], at: i32[h, w], out: mut f32[h, w], top: mut f32[h], sums: mut f32[5, 2],
) for y in 0..h, x in 0..w {
    if x == 0 { return; }
    out[y, x] = u[y, (x - 2) % w] + u[y, min(x + 1, w - 1)];
    atomic_max(top[y], u[y, x]);
    sums[at[y, x] % 5, 1] += u[y, x];
    sums[at[y, x] % 5, 0] += 1;
}
