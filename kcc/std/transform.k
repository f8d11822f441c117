// Rigid transforms, and spatial vectors of six. A motion is an angular velocity and then the linear one at the origin.
// A force is a torque about the origin and then the linear force.

import "quat.k";

/// Turns by the quaternion `rotation`, and then moves by `position`. `Transform<f32>()` is the identity.
struct Transform<T: f32 | f64> { position: vec<T, 3> = vec<T, 3>(0), rotation: vec<T, 4> = vec<T, 4>(0, 0, 0, 1) }

/// Where `a` takes the point `p`.
fn transform_point<T>(a: Transform<T>, p: vec<T, 3>) -> vec<T, 3> {
    return a.position + quat_rotate(a.rotation, p);
}

/// Where `a` takes the direction `v`.
fn transform_vector<T>(a: Transform<T>, v: vec<T, 3>) -> vec<T, 3> {
    return quat_rotate(a.rotation, v);
}

/// The transform `b` and then `a`.
fn transform_mul<T>(a: Transform<T>, b: Transform<T>) -> Transform<T> {
    return Transform<T>(transform_point(a, b.position), quat_mul(a.rotation, b.rotation));
}

/// The transform that undoes `a`.
fn transform_inverse<T>(a: Transform<T>) -> Transform<T> {
    let back = vec<T, 4>(-a.rotation.xyz, a.rotation.w);
    return Transform<T>(-quat_rotate(back, a.position), back);
}

/// The 4×4 matrix of `a`, for points with a last component of 1.
fn transform_to_matrix<T>(a: Transform<T>) -> mat<T, 4, 4> {
    var m = identity<T, 4>();
    (m[..3, ..3], m[..3, 3]) = (quat_to_matrix(a.rotation), a.position);
    return m;
}

/// The transform of such a matrix.
fn transform_from_matrix<T: f32 | f64>(m: mat<T, 4, 4>) -> Transform<T> {
    return Transform<T>(m[..3, 3], quat_from_matrix(m[..3, ..3]));
}

// (1 - cos a) / a² and (a - sin a) / a³, where `z` is a².
fn _screw<T>(z: T) -> (T, T) {
    if z > 1 { return ((1 - cos(sqrt(z))) / z, (1 - sin(sqrt(z)) / sqrt(z)) / z); }
    var (even, odd) = (T(1), T(1));
    @unroll for k in 10..1 step -1 {
        (even, odd) = (1 - even * z / T(2 * k * (2 * k - 1)), 1 - odd * z / T(2 * k * (2 * k + 1)));
    }
    return (even / 2, odd / 6);
}

/// Where a constant `motion` leads in unit time. It is smooth at zero.
fn transform_exp<T: f32 | f64>(motion: vec<T, 6>) -> Transform<T> {
    let (w, v) = (motion[..3], motion[3..]);
    let (a, b) = _screw(dot(w, w));
    return Transform<T>(v + a * cross(w, v) + b * cross(w, cross(w, v)), quat_from_rotation_vector(w));
}

/// The shortest motion that leads to `a`. It is smooth at the identity.
fn transform_log<T>(a: Transform<T>) -> vec<T, 6> {
    let (w, p) = (quat_to_rotation_vector(a.rotation), a.position);
    let (even, odd) = _screw(dot(w, w) / 4);
    let share = (even - odd) / (4 - dot(w, w) * odd);
    return vec<T, 6>(w, p - cross(w, p) / 2 + share * cross(w, cross(w, p)));
}

/// The transform that is a share `t` of the way from `a` to `b`, along a screw.
fn transform_slerp<T>(a: Transform<T>, b: Transform<T>, t: T) -> Transform<T> {
    return transform_mul(a, transform_exp(t * transform_log(transform_mul(transform_inverse(a), b))));
}

/// A motion in the frame that `a` places, as seen from outside.
fn transform_motion<T>(a: Transform<T>, motion: vec<T, 6>) -> vec<T, 6> {
    let w = quat_rotate(a.rotation, motion[..3]);
    return vec<T, 6>(w, quat_rotate(a.rotation, motion[3..]) + cross(a.position, w));
}

/// A force in the frame that `a` places, as seen from outside.
fn transform_force<T>(a: Transform<T>, force: vec<T, 6>) -> vec<T, 6> {
    let f = quat_rotate(a.rotation, force[3..]);
    return vec<T, 6>(quat_rotate(a.rotation, force[..3]) + cross(a.position, f), f);
}

/// How fast `motion` changes when it is carried along at `velocity`.
fn spatial_cross_motion<T: f32 | f64>(velocity: vec<T, 6>, motion: vec<T, 6>) -> vec<T, 6> {
    let w = velocity[..3];
    return vec<T, 6>(cross(w, motion[..3]), cross(w, motion[3..]) + cross(velocity[3..], motion[..3]));
}

/// How fast `force`, or a momentum, changes when it is carried along at `velocity`.
fn spatial_cross_force<T: f32 | f64>(velocity: vec<T, 6>, force: vec<T, 6>) -> vec<T, 6> {
    let w = velocity[..3];
    return vec<T, 6>(cross(w, force[..3]) + cross(velocity[3..], force[3..]), cross(w, force[3..]));
}

/// The matrix that takes a body's motion to its momentum, given its `inertia` about its `centre` of mass.
fn spatial_inertia<T: f32 | f64>(mass: T, centre: vec<T, 3>, inertia: mat<T, 3, 3>) -> mat<T, 6, 6> {
    let c = mat<T, 3, 3>(0, -centre.z, centre.y, centre.z, 0, -centre.x, -centre.y, centre.x, 0);
    var m = identity<T, 6>() * mass;
    (m[..3, ..3], m[..3, 3..], m[3.., ..3]) = (inertia - mass * c @ c, mass * c, -mass * c);
    return m;
}
