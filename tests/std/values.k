import "std/linalg.k";
import "std/sample.k" as sample;
import "std/transform.k";
type real = f32;
type Vec = vec<real, 3>;
type Quat = vec<real, 4>;
type Mat = mat<real, 3, 3>;
type Six = vec<real, 6>;

kernel rotations(angles: Vec[n], q: Quat[n], t: real[n], out: mut Quat[n, 5], back: mut Vec[n]) for i in 0..n {
    let turn = quat_from_euler(angles[i]);
    let between = quat_slerp(turn, normalize(q[i]), t[i]);
    out[i] = [turn, quat_from_matrix(quat_to_matrix(turn)), between, quat_exp(q[i]), quat_log(q[i])];
    back[i] = quat_to_euler(turn);
}

kernel rigid(a: Six[n], b: Six[n], matrices: mut mat<real, 4, 4>[n, 4], out: mut Six[n, 6]) for i in 0..n {
    let (x, y) = (transform_exp(a[i]), transform_exp(b[i]));
    matrices[i] = [
        transform_to_matrix(x), transform_to_matrix(transform_mul(transform_inverse(x), y)),
        transform_to_matrix(transform_slerp(Transform<real>(), x, 0.25)),
        transform_to_matrix(transform_from_matrix(transform_to_matrix(x))),
    ];
    out[i] = [
        transform_log(x), transform_motion(x, b[i]), transform_force(x, b[i]), spatial_cross_motion(a[i], b[i]),
        spatial_cross_force(a[i], b[i]), spatial_inertia(2, a[i][3..], diag(Vec(1, 2, 3))) @ b[i],
    ];
}

kernel factors(a: mat<real, 4, 3>[n], q: mut mat<real, 4, 3>[n], r: mut Mat[n]) for i in 0..n {
    (q[i], r[i]) = qr(a[i]);
}

kernel maps(a: Mat[n], rate: real[], out: mut Mat[n, 2], total: mut real[n]) for i in 0..n {
    let f = fn(x: real) -> real { return exp(rate[] * x); };
    out[i] = [symmetric_map(f, a[i]), singular_map(f, a[i])];
    total[i] = singular_sum(f, a[i]);
}

kernel between(x: real[_, _, _], v: vec<real, 2>[_], at: Vec[n], border: i32, out: mut real[n, 8]) for i in 0..n {
    let p = at[i];
    out[i] = [
        sample.linear(x[0, 0], p.x, border), sample.linear2(x[0], p.xy, border), sample.linear3(x, p, border),
        sample.cubic(x[0, 0], p.x, border), sample.cubic2(x[0], p.xy, border), sample.cubic3(x, p, border),
        sample.linear(v, p.x).y, sample.cubic(v, p.x).y,
    ];
}

kernel noise(seed: u64, period: i32, at: Vec[n], out: mut real[n, 3], flows: mut Vec[n]) for i in 0..n {
    let p = at[i];
    let flow = fn(q: vec<real, 2>) -> vec<real, 2> { return sample.curl(seed, q); };
    out[i] = [sample.perlin(seed, p, period), sample.perlin(seed, p.xy), trace(jacobian(flow)(p.xy))];
    flows[i] = sample.curl(seed, p, period);
}

kernel points(seed: i32, out: mut vec3[5, n]) for i in 0..n {
    out[.., i] = [
        vec3(sample.on_circle(seed, i), 0), vec3(sample.in_disc(seed, i), 0), sample.on_sphere(seed, i),
        sample.in_ball(seed, i), sample.in_triangle(seed, i),
    ];
}
