const GRAVITY = -9.5;
const LIMITS = [INF, 2.0];

struct Body { alive: bool, pos: vec3, charge: f16, id: i32 }
struct Knobs { gain: f32, shift: ivec2, on: bool }
bundle Cloth { pos: vec3[n], vel: vec3[n], pinned: bool[n], dt: f32 }
bundle Scene { cloth: Cloth, wind: nograd f32[3] }

/// Adds a multiple of x to y.
kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] += a * x[i];
}

kernel product(a: f32[h, w], b: f32[h, w], out: mut f32[h, w]) for y in 0..h, x in 0..w {
    out[y, x] = a[y, x] * b[y, x];
}

kernel shift(x: f32[n], y: mut f32[n]) for i in 0..n {
    y[i] = x[i - 1];
}

kernel swap(a: mut f32[n], b: mut f32[n]) for i in 0..n {
    let kept = a[i];
    a[i] = b[i];
    b[i] = kept;
}

kernel lengths(v: vec3[n], out: mut f32[n]) for i in 0..n {
    out[i] = dot(v[i], v[i]);
}

kernel spread(x: f32[n], out: mut vec3[n]) for i in 0..n {
    out[i] = x[i] * vec3(1, 2, 3);
}

kernel differences(first: i32, x: f32[n + 1], out: mut f32[n]) for i in first..n {
    out[i] = x[i + 1] - x[i];
}

kernel copy<T: f32 | f16 | bf16 | i8>(source: T[n], target: mut T[n]) for i in 0..n {
    target[i] = source[i];
}

kernel values(a: u8, b: i64, c: f16, d: bool, v: vec2, k: Knobs, lambda: f32, out: mut f32[11]) {
    out[0] = f32(a);
    out[1] = f32(b);
    out[2] = f32(c);
    out[3] = f32(d);
    out[4] = v.x;
    out[5] = v.y;
    out[6] = k.gain;
    out[7] = f32(k.shift.x);
    out[8] = f32(k.shift.y);
    out[9] = f32(k.on);
    out[10] = lambda;
}

kernel charge(field: f32[n], bodies: mut Body[n]) for i in 0..n {
    bodies[i].pos.y = bodies[i].pos.x * f32(bodies[i].charge) * field[i];
    bodies[i].id += 1;
}

kernel advance(c: mut Cloth) for i in 0..c.n {
    if c.pinned[i] { return; }
    c.pos[i] += c.dt * c.vel[i];
}

kernel blow(s: mut Scene) for i in 0..s.cloth.n {
    s.cloth.vel[i] += vec3(s.wind[0], s.wind[1], s.wind[2]);
}

kernel gather(x: indexed f32[h, w], out: mut f32[h, w]) for r in 0..h, c in 0..w {
    out[r, c] = x[r, c] * x[r, c];
}

kernel deal(a: mut indexed f32[n], b: mut indexed f32[n]) for i in 0..n {
    a[i] = 1;
    b[i] = 2;
}

kernel look_up(x: f32[h, w], rows: i32[n], out: mut f32[n]) for i in 0..n {
    assert(rows[i] != 1, "row one is closed");
    out[i] = x[rows[i], 0];
}

kernel visit(counts: mut i32[a, b, c]) for i in 1..a, j in 0..b, k in 0..c {
    counts[i, j, k] += 100 * i + 10 * j + k;
}

kernel repeat(steps: i32, x: f32[n], out: mut f32[n]) for i in 0..n {
    var v = x[i];
    for _ in 0..steps { v = v - 0.01 * v * v; }
    out[i] = v;
}

kernel weigh(x: f32[n], w: nograd f32[n], loss: mut f32[]) for i in 0..n {
    loss[] += w[i] * x[i] * x[i];
}

kernel step(x: f32[n], out: mut f32[n]) for i in 0..n {
    out[i] = x[i] - 0.001 * x[i] * x[i];
}

@nograd
kernel opaque(x: f32[n], out: mut f32[n]) for i in 0..n {
    out[i] = 2 * x[i];
}

kernel tickets(counter: mut i32[], out: mut i32[n]) for i in 0..n {
    out[i] = atomic_add(counter[], 1);
}

kernel tilt(tickets: i32[n], x: mut f32[n]) for i in 0..n {
    x[i] -= 0.001 * f32(tickets[i] % 7) * x[i] * x[i];
}

kernel device(out: mut f32[]) {
    out[] = GRAVITY;
}
