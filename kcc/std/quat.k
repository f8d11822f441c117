// Quaternions, as vectors of four in x, y, z, w order. A rotation is a quaternion of length 1.

/// The rotation `b` and then `a`.
fn quat_mul<T: f32 | f64>(a: vec<T, 4>, b: vec<T, 4>) -> vec<T, 4> {
    return vec<T, 4>(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
}

/// `v` turned by the rotation `q`.
fn quat_rotate<T: f32 | f64>(q: vec<T, 4>, v: vec<T, 3>) -> vec<T, 3> {
    let twice = 2 * cross(q.xyz, v);
    return v + q.w * twice + cross(q.xyz, twice);
}

/// The inverse of any quaternion but zero.
fn quat_inverse<T: f32 | f64>(q: vec<T, 4>) -> vec<T, 4> {
    // Far from length 1, the square or its derivatives would not fit. The scale cancels, so it needs no derivative.
    var scale = T(1);
    if !(dot(q, q) > 1e-4 && dot(q, q) < 1e4) { scale = detach(1 / length(q)); }
    let near = q * scale;
    return vec<T, 4>(-near.xyz, near.w) * (1 / dot(near, near)) * scale;
}

/// The right-handed rotation by `angle` radians about `axis`, which may have any length.
fn quat_from_axis_angle<T: f32 | f64>(axis: vec<T, 3>, angle: T) -> vec<T, 4> {
    return vec<T, 4>(normalize(axis) * sin(0.5 * angle), cos(0.5 * angle));
}

/// The right-handed rotation about `w` by its length, in radians. It is smooth at zero.
fn quat_from_rotation_vector<T: f32 | f64>(w: vec<T, 3>) -> vec<T, 4> {
    let z = 0.25 * dot(w, w);
    if z > 0.01 { return quat_from_axis_angle(w, length(w)); }
    let sine = 1 - z / 6 * (1 - z / 20 * (1 - z / 42 * (1 - z / 72 * (1 - z / 110 * (1 - z / 156)))));
    let cosine = 1 - z / 2 * (1 - z / 12 * (1 - z / 30 * (1 - z / 56 * (1 - z / 90 * (1 - z / 132)))));
    return vec<T, 4>(w * (0.5 * sine), cosine);
}

/// The shortest rotation vector of the rotation `q`. It is smooth at the identity.
fn quat_to_rotation_vector<T: f32 | f64>(q: vec<T, 4>) -> vec<T, 3> {
    let (v, w) = q.w < 0 ? (-q.xyz, -q.w) : (q.xyz, q.w);
    if length(v) > 0.1 * w { return normalize(v) * (2 * atan2(length(v), w)); }
    let tangent = v / w;
    var series = T(0);
    @unroll for k in (T == f64 ? 10 : 5)..-1 step -1 { series = 1 / T(2 * k + 1) - dot(tangent, tangent) * series; }
    return tangent * (2 * series);
}

/// The matrix `m` of the rotation `q`, so that `m @ v` is `quat_rotate(q, v)`.
fn quat_to_matrix<T: f32 | f64>(q: vec<T, 4>) -> mat<T, 3, 3> {
    let (x, y, z, w) = (q.x, q.y, q.z, q.w);
    return mat<T, 3, 3>(
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w),
        2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w),
        2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    );
}
