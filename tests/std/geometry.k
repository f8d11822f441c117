import "std/bvh.k" as bvh;
import "std/grid.k" as grid;
import "std/mesh.k" as mesh;
type real = f32;
const N = 3;
type Point = vec<real, N>;
type Vec = vec<real, 3>;

program near(
    points: Point[n], centres: Point[m], cell: real, period: Point, radius: real, found: mut i32[m, n],
    sums: mut Point[m],
) {
    var g = grid.Grid<real, N>(n = n, cell = cell, period = period);
    grid.build(points, g);
    kernel for i in 0..m {
        for (j, offset) in grid.near(g, centres[i], radius) {
            found[i, j] += 1;
            sums[i] += offset * (radius * radius - dot(offset, offset));
        }
    }
}

program boxes(
    old: Vec[2, n], now: Vec[2, n], queries: Vec[2, m], reach: real, found: mut i32[2, m, n], nearest: mut real[m],
) {
    var tree = bvh.Tree<real>(n = n);
    bvh.build(old[0], old[1], tree);
    bvh.refit(now[0], now[1], tree);
    kernel for i in 0..m {
        let (a, b) = (queries[0, i], queries[1, i]);
        for j in bvh.in_box(tree, min(a, b), max(a, b)) { found[0, i, j] += 1; }
        for j in bvh.on_ray(tree, a, b - a, reach) { found[1, i, j] += 1; }
        let distance = fn(lower: Vec, upper: Vec) -> real { return length(max(lower - a, a - upper, 0)); };
        var least = real(INF);
        for j in bvh.search(tree, distance, least) { least = distance(now[0, j], now[1, j]); }
        nearest[i] = least;
    }
}

program overlaps(lower: Vec[n], size: Vec[n], volume: mut real[n]) {
    var upper = lower;
    kernel for i in 0..n { upper[i] += size[i]; }
    var tree = bvh.Tree<real>(n = n);
    bvh.build(lower, upper, tree);
    kernel for i in 0..n {
        for j in bvh.in_box(tree, lower[i], upper[i]) {
            let common = min(upper[i], upper[j]) - max(lower[i], lower[j]);
            if j != i { volume[i] += common.x * common.y * common.z; }
        }
    }
}

program smooth(
    vertices: Vec[v], faces: ivec3[n], points: Vec[m], directions: Vec[m], out: mut Vec[m, 5], normals: mut Vec[v],
) {
    var shape = mesh.Mesh<real>(n = n);
    mesh.build(vertices, faces, shape);
    mesh.normals(vertices, faces, normals);
    kernel for i in 0..m {
        let (a, b) = (mesh.closest(shape, points[i]), mesh.cast(shape, points[i], directions[i], 9));
        let distances = Vec(a.distance, b.distance, mesh.signed_distance(shape, points[i]));
        out[i] = [distances, a.point, b.point, b.weights, b.normal];
    }
}

program unbuilt(found: mut i32[]) {
    var tree = bvh.Tree<real>(n = 5);
    kernel {
        for j in bvh.in_box(tree, Vec(-1), Vec(1)) { found[] += 1; }
    }
}

program surface(
    vertices: Vec[v], faces: ivec3[n], points: Vec[m], directions: Vec[m], reach: real, found: mut i32[m, 2],
    distances: mut real[m, 3], places: mut Vec[m, 6], normals: mut Vec[v],
) {
    var shape = mesh.Mesh<real>(n = n);
    mesh.build(vertices, faces, shape);
    mesh.normals(vertices, faces, normals);
    kernel for i in 0..m {
        let (a, b) = (mesh.closest(shape, points[i], reach), mesh.cast(shape, points[i], directions[i], reach));
        found[i] = [a.face, b.face];
        distances[i] = [a.distance, b.distance, mesh.signed_distance(shape, points[i], reach)];
        places[i] = [a.point, a.weights, a.normal, b.point, b.weights, b.normal];
    }
}
