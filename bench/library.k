// What `library.py` times. Each is written as a user of the library would.

import "std/bvh.k" as bvh;
import "std/fft.k" as fft;
import "std/grid.k" as grid;
import "std/mesh.k" as mesh;
import "std/scan.k" as scan;
import "std/sort.k" as sort;
import "std/sparse.k" as sparse;

program sorted(keys: f32[n], out: mut f32[n], places: mut i32[n]) {
    out = keys;
    kernel for i in 0..n { places[i] = i; }
    sort.pairs(out, places);
}

program prefix_sum(x: f32[n], y: mut f32[n]) {
    scan.prefix_sum(x, y);
}

program rows(x: vec2[b, n], y: mut vec2[b, n]) {
    fft.fft(x, y);
}

program volume(x: vec2[b, d, h, w], y: mut vec2[b, d, h, w]) {
    fft.fft3(x, y);
}

program build_grid(points: vec3[_], g: mut grid.Grid<f32, 3>) {
    grid.build(points, g);
}

kernel density(g: grid.Grid<f32, 3>, points: vec3[g.n], radius: f32, out: mut f32[g.n]) for k in 0..g.n {
    var total = 0.0;
    for (_, offset) in grid.near(g, points[g.order[k]], radius) {
        total += (radius * radius - dot(offset, offset)) ** 3;
    }
    out[g.order[k]] = total;
}

program build_tree(lower: vec3[n], upper: vec3[n], tree: mut bvh.Tree<f32>) {
    bvh.build(lower, upper, tree);
}

kernel overlaps(tree: bvh.Tree<f32>, lower: vec3[m], upper: vec3[m], out: mut i32[m]) for i in 0..m {
    var total = 0;
    for j in bvh.in_box(tree, lower[i], upper[i]) { total += j & 255; }
    out[i] = total;
}

program build_mesh(vertices: vec3[_], faces: ivec3[_], shape: mut mesh.Mesh<f32>) {
    mesh.build(vertices, faces, shape);
}

kernel closest(shape: mesh.Mesh<f32>, points: vec3[m], out: mut f32[m]) for i in 0..m {
    out[i] = mesh.closest(shape, points[i]).distance;
}

kernel rays(shape: mesh.Mesh<f32>, origins: vec3[m], directions: vec3[m], out: mut f32[m]) for i in 0..m {
    out[i] = mesh.cast(shape, origins[i], directions[i], 9).distance;
}

program solve(a: sparse.Csr<f32>, b: f32[n], x: mut f32[n], tolerance: f32) {
    x = 0;
    sparse.solve_symmetric(a, b, x, tolerance);
}
