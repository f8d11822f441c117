struct Spring { stiffness: f32, rest: vec2, turns: i32 }
bundle Cloth { pos: vec3[n], vel: vec3[n], pinned: bool[n], dt: f32 }

/// Adds a multiple of x to y.
kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] += a * x[i];
}

kernel square<T: f32 | f16 | bf16 | i32>(x: T[n], y: mut T[n]) for i in 0..n {
    y[i] = x[i] * x[i];
}

kernel bins(x: f32[n], bin: i32[n], sums: mut f32[m], counts: mut i32[m]) for i in 0..n {
    sums[bin[i]] += x[i] * x[i];
    counts[bin[i]] += 1;
}

kernel ramp(count: i32, y: mut f32[count + 1]) for i in 0..count + 1 {
    y[i] = f32(i);
}

kernel advance(gravity: vec3, c: mut Cloth) for i in 0..c.n {
    if c.pinned[i] { return; }
    c.vel[i] += c.dt * gravity;
    c.pos[i] += c.dt * c.vel[i];
}

kernel pull(s: Spring, x: vec2[n], weight: nograd f32[n], y: mut vec2[n]) for i in 0..n {
    y[i] = s.stiffness * f32(s.turns) * weight[i] * (x[i] - s.rest);
}

kernel pick(x: indexed f32[r, c], y: mut indexed f32[r, c]) for i in 0..r, j in 0..c {
    y[i, j] += x[i, j] * x[i, j];
}

/// Its adjoint needs scratch memory.
kernel power(times: i32, x: f32[n], y: mut f32[n]) for i in 0..n {
    for _ in 0..times { y[i] = sin(y[i]) * x[i]; }
}

kernel layer(x: f32[b, n], w: f32[m, n], y: mut f32[b, m]) for r in 0..b, o in 0..m {
    var sum: f32 = 0;
    for k in 0..n { sum += x[r, k] * w[o, k]; }
    y[r, o] = tanh(sum);
}
