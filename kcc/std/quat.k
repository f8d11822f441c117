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
        1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w), 2 * (x * y + z * w), 1 - 2 * (x * x + z * z),
        2 * (y * z - x * w), 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y),
    );
}

/// The rotation of the 3×3 rotation matrix `m`, with a `w` that is not negative.
fn quat_from_matrix<T: f32 | f64>(m: mat<T, 3, 3>) -> vec<T, 4> {
    // Each row is the quaternion times four of one component. That with the largest loses no digits.
    let (sums, gaps, t) = (m + transpose(m), m - transpose(m), trace(m));
    var q = vec<T, 4>(gaps[2, 1], gaps[0, 2], gaps[1, 0], 1 + t);
    var largest = t;
    @unroll for i in 0..3 {
        var row = vec<T, 4>(sums[i], gaps[(i + 2) % 3, (i + 1) % 3]);
        row[i] += 1 - t;
        if m[i, i] > largest { (q, largest) = (row, m[i, i]); }
    }
    return normalize(q.w < 0 ? -q : q);
}

/// The rotation by `angles.x` about x, then `angles.y` about y, then `angles.z` about z: roll, pitch and yaw, about
/// fixed axes.
fn quat_from_euler<T: f32 | f64>(angles: vec<T, 3>) -> vec<T, 4> {
    let (s, c) = (sin(0.5 * angles), cos(0.5 * angles));
    return vec<T, 4>(s * c.yzx * c.zxy + vec<T, 3>(-1, 1, -1) * c * s.yzx * s.zxy, c.x * c.y * c.z + s.x * s.y * s.z);
}

/// Such angles of the rotation `q`. The pitch is within ±π/2, and at either end only roll and yaw together are
/// determined.
fn quat_to_euler<T: f32 | f64>(q: vec<T, 4>) -> vec<T, 3> {
    // These turn by half the sum of roll and yaw, and by half their difference (Bernardes and Viollet, 2022).
    let (both, apart) = (vec<T, 2>(q.w - q.y, q.z + q.x), vec<T, 2>(q.w + q.y, q.z - q.x));
    let (mean, half) = (atan2(both.y, both.x), atan2(apart.y, apart.x));
    let angles = vec<T, 3>(mean - half, 2 * atan2(length(apart), length(both)) - PI / 2, mean + half);
    return angles - 2 * PI * round(angles / (2 * PI));
}

/// The rotation that is a share `t` of the shorter way from `a` to `b`, at constant speed. It is smooth where they
/// meet.
fn quat_slerp<T: f32 | f64>(a: vec<T, 4>, b: vec<T, 4>, t: T) -> vec<T, 4> {
    return quat_mul(a, quat_from_rotation_vector(t * quat_to_rotation_vector(quat_mul(vec<T, 4>(-a.xyz, a.w), b))));
}

/// The exponential of any quaternion. It is smooth at zero.
fn quat_exp<T: f32 | f64>(q: vec<T, 4>) -> vec<T, 4> {
    return exp(q.w) * quat_from_rotation_vector(2 * q.xyz);
}

/// The logarithm of any quaternion but zero. It is smooth at the identity. That of a negative real number turns about
/// x.
fn quat_log<T: f32 | f64>(q: vec<T, 4>) -> vec<T, 4> {
    if q.w > 0 { return vec<T, 4>(0.5 * quat_to_rotation_vector(q), log(length(q))); }
    let axis = all(q.xyz == 0) ? vec<T, 3>(1, 0, 0) : normalize(q.xyz);
    return vec<T, 4>(axis * atan2(length(q.xyz), q.w), log(length(q)));
}
