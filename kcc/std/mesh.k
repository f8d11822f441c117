// Searches of a mesh of triangles. Gradients reach the query, and through `build` and `refit` the vertices.

import "_tree.k";

/// Holds `n` triangles.
bundle Mesh<T: f32 | f64> {
    _order: i32[n],
    _corners: mat<T, 3, 4>[n],  // in that order, and padded for wide loads
    _children: ivec2[n],
    _boxes: nograd vec<T, 12>[n],
}

/// A point of a mesh. `weights` are its barycentric coordinates, and `normal` is its face's. If nothing was found,
/// `face` is -1, `distance` is the reach, and the rest is zero.
struct Hit<T> { face: i32, distance: T, point: vec<T, 3>, normal: vec<T, 3>, weights: vec<T, 3> }

fn _triangle<T>(vertices: vec<T, 3>[_], face: ivec3) -> mat<T, 3, 3> {
    return mat<T, 3, 3>(vertices[face.x], vertices[face.y], vertices[face.z]);
}

fn _leaf<T>(mesh: Mesh<T>, k: i32) -> mat<T, 3, 3> {
    return mesh._corners[k][.., ..3];
}

fn _bounds<T>(t: mat<T, 3, 3>) -> _Box<T> {
    return _Box<T>(any(isnan(t)) ? vec<T, 3>(NAN) : min(t[0], t[1], t[2]), max(t[0], t[1], t[2]));
}

// Twice the area long.
fn _area<T>(t: mat<T, 3, 3>) -> vec<T, 3> {
    return cross(t[1] - t[0], t[2] - t[0]);
}

/// Makes the mesh whose triangles have the corners that `faces` lists, anticlockwise as seen from outside.
program build<T>(vertices: vec<T, 3>[_], faces: ivec3[n], mesh: mut Mesh<T>) {
    _link(fn(i: i32) -> _Box<T> { return _bounds(_triangle(vertices, faces[i])); }, mesh._order, mesh._children);
    refit(vertices, faces, mesh);
}

/// Moves the vertices of a mesh that has been built. That is quicker than `build`, but searches slow down as they
/// stray.
program refit<T>(vertices: vec<T, 3>[_], faces: ivec3[n], mesh: mut Mesh<T>) {
    kernel for k in 0..n {
        var padded = mat<T, 3, 4>(0);
        padded[.., ..3] = _triangle(vertices, faces[mesh._order[k]]);
        mesh._corners[k] = padded;
    }
    _fit(fn(k: i32) -> _Box<T> { return _bounds(_leaf(mesh, k)); }, mesh._children, mesh._boxes);
}

/// Sets each vertex's normal to the mean of those of its faces, weighted by area. It is zero for a vertex with no face.
program normals<T>(vertices: vec<T, 3>[n], faces: ivec3[m], normals: mut vec<T, 3>[n]) {
    var sums: vec<T, 3>[n];
    kernel for i in 0..m {
        let area = _area(_triangle(vertices, faces[i]));
        for corner in 0..3 { sums[faces[i][corner]] += area; }
    }
    kernel for v in 0..n { normals[v] = normalize(sums[v]); }
}

// The weights of the point of a triangle that is closest to the origin. They are exactly zero on an edge or at a
// corner.
fn _closest_weights<T>(t: mat<T, 3, 3>) -> vec<T, 3> {
    let edges = mat<T, 3, 3>(t[1] - t[0], t[2] - t[1], t[0] - t[2]);
    let area = cross(edges[0], edges[1]);
    var (inside, weights, least) = (vec<T, 3>(0), vec<T, 3>(1, 0, 0), T(INF));
    @unroll for i in 0..3 {
        inside[(i + 2) % 3] = dot(area, cross(t[i], edges[i]));
        let (along, size) = (-dot(t[i], edges[i]), dot(edges[i], edges[i]));
        let s = along <= 0 ? 0 : along >= size ? 1 : along / size;
        let gap = t[i] + s * edges[i];
        if dot(gap, gap) < least {
            (least, weights) = (dot(gap, gap), vec<T, 3>(0));
            (weights[i], weights[(i + 1) % 3]) = (1 - s, s);
        }
    }
    // A sliver's normal is only rounding, but then any point of it is as close as its edges.
    let is_flat = dot(area, area) <= (16 * _epsilon(least)) ** 2 * dot(edges[0], edges[0]) * dot(edges[1], edges[1]);
    return all(inside > 0) && !is_flat ? inside / sum(inside) : weights;
}

fn _seen_from<T>(t: mat<T, 3, 3>, point: vec<T, 3>) -> mat<T, 3, 3> {
    return mat<T, 3, 3>(t[0] - point, t[1] - point, t[2] - point);
}

// In units of the triangle's own size, so that products of four lengths stay in range.
fn _weights<T>(t: mat<T, 3, 3>, point: vec<T, 3>) -> vec<T, 3> {
    let size = abs(t[1] - t[0]) + abs(t[2] - t[0]);
    return _closest_weights(_seen_from(t, point) * detach(1 / max(sum(size), 1e-30)));
}

// The leaf of the closest triangle, or -1.
fn _closest_leaf<T>(mesh: nograd Mesh<T>, point: nograd vec<T, 3>, reach: nograd T) -> i32 {
    var (least, found) = (reach < 0 ? -1 : reach * reach, -1);
    let distance = fn(box: _Box<T>) -> T {
        let gap = max(box.lower - point, point - box.upper, 0);
        return dot(gap, gap);
    };
    if any(isnan(point)) { return -1; }
    for k in _nearest(mesh._children, mesh._boxes, distance, least) {
        let gap = _weights(_leaf(mesh, k), point) @ _seen_from(_leaf(mesh, k), point);
        if dot(gap, gap) <= least { (least, found) = (dot(gap, gap), k); }
    }
    return found;
}

fn _hit<T>(mesh: Mesh<T>, k: i32, distance: T, weights: vec<T, 3>) -> Hit<T> {
    return Hit<T>(mesh._order[k], distance, weights @ _leaf(mesh, k), normalize(_area(_leaf(mesh, k))), weights);
}

fn _miss<T>(reach: T) -> Hit<T> {
    return Hit<T>(-1, reach, vec<T, 3>(0), vec<T, 3>(0), vec<T, 3>(0));
}

/// The point of the mesh that is closest to `point`, if one is within `reach`.
fn closest<T>(mesh: Mesh<T>, point: vec<T, 3>, reach: T = INF) -> Hit<T> {
    let k = _closest_leaf(mesh, point, reach);
    if k < 0 { return _miss(reach); }
    let weights = _weights(_leaf(mesh, k), point);
    return _hit(mesh, k, length(weights @ _seen_from(_leaf(mesh, k), point)), weights);
}

// The normal that tells outside from inside at an edge or a corner: the sum of those of the faces that meet there, each
// weighted by its angle (Bærentzen and Aanæs, 2005). Faces meet where their corners are equal.
fn _pseudonormal<T>(mesh: nograd Mesh<T>, a: nograd vec<T, 3>, b: nograd vec<T, 3>) -> vec<T, 3> {
    var total = vec<T, 3>(0);
    let holds = fn(box: _Box<T>) -> bool { return all((box.lower <= min(a, b)) & (box.upper >= max(a, b))); };
    for k in _filter(mesh._children, mesh._boxes, holds) {
        let t = _leaf(mesh, k);
        let turned = all(t[1] == a) ? mat<T, 3, 3>(t[1], t[2], t[0])
            : all(t[2] == a) ? mat<T, 3, 3>(t[2], t[0], t[1])
            : t;
        if all(turned[0] == a) && (all(a == b) || all(turned[1] == b) || all(turned[2] == b)) {
            let angle = all(a == b) ? atan2(length(_area(turned)), dot(turned[1] - a, turned[2] - a)) : 1;
            total += angle * normalize(_area(turned));
        }
    }
    return total;
}

/// The distance from `point` to a closed mesh, which is negative inside it. Where the mesh is farther than `reach`, on
/// either side, it is `reach`.
fn signed_distance<T>(mesh: Mesh<T>, point: vec<T, 3>, reach: T = INF) -> T {
    let k = _closest_leaf(mesh, point, reach);
    if k < 0 { return any(isnan(point)) ? T(NAN) : reach; }
    let (t, w) = (_leaf(mesh, k), _weights(_leaf(mesh, k), point));
    var normal = _area(t);
    if !all(w > 0) {
        normal = _pseudonormal(mesh, w.x > 0 ? t[0] : w.y > 0 ? t[1] : t[2], w.z > 0 ? t[2] : w.y > 0 ? t[1] : t[0]);
    }
    // Over a face, and on the mesh itself, the length of the gap would have a kink where the distance has none.
    let gap = -(w @ _seen_from(t, point));
    if all(w > 0) { return dot(point - t[0], normalize(normal)); }
    if all(gap == 0) { return dot(gap, normalize(normal)); }
    return dot(gap, normal) < 0 ? -length(gap) : length(gap);
}

// Shears space so that a ray from the origin runs along z at unit speed (Woop, Benthin and Wald, 2013).
fn _along<T>(direction: vec<T, 3>) -> mat<T, 3, 3> {
    let size = abs(direction);
    let z = size.x >= max(size.y, size.z) ? vec<T, 3>(1, 0, 0)
        : size.y >= size.z ? vec<T, 3>(0, 1, 0)
        : vec<T, 3>(0, 0, 1);
    let speed = z / dot(z, direction);
    return mat<T, 3, 3>(z.zxy - dot(z.zxy, direction) * speed, z.yzx - dot(z.yzx, direction) * speed, speed);
}

// Whether the ray's line crosses a triangle, where, and with which weights. Two triangles compare the same two products
// for their common edge, so no ray slips between them.
fn _crossing<T>(t: mat<T, 3, 3>, origin: vec<T, 3>, along: mat<T, 3, 3>) -> (bool, T, vec<T, 3>) {
    let p = transpose(mat<T, 3, 3>(along @ (t[0] - origin), along @ (t[1] - origin), along @ (t[2] - origin)));
    let (left, right) = (p[0].yzx * p[1].zxy, p[1].yzx * p[0].zxy);
    let weights = (left - right) / sum(left - right);
    return (all(left >= right) != all(left <= right), dot(weights, p[2]), weights);
}

/// The first point `origin + t * direction` of the mesh, from either side, with `t` from 0 to `reach`. Its `distance`
/// is `t`.
fn cast<T>(mesh: Mesh<T>, origin: vec<T, 3>, direction: vec<T, 3>, reach: T = INF) -> Hit<T> {
    let k = _first_leaf(mesh, origin, direction, reach);
    if k < 0 { return _miss(reach); }
    let (_, t, weights) = _crossing(_leaf(mesh, k), origin, _along(direction));
    return _hit(mesh, k, t, weights);
}

fn _first_leaf<T>(mesh: nograd Mesh<T>, origin: nograd vec<T, 3>, direction: nograd vec<T, 3>, reach: nograd T) -> i32 {
    var (least, found) = (reach, -1);
    let (slopes, along) = (1 / direction, _along(direction));
    let entry = fn(box: _Box<T>) -> T { return _entry(box, origin, slopes); };
    for k in _nearest(mesh._children, mesh._boxes, entry, least) {
        let (crosses, t, _) = _crossing(_leaf(mesh, k), origin, along);
        if crosses && t >= 0 && t <= least { (least, found) = (t, k); }
    }
    return found;
}
