"""The grid, the tree and the mesh, against brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import kcc
from language.programs import close, f32, i32, same, zeros
from std.drawing import check_derivatives, differentiable, floats, generators, seeded, wrapped

counts = st.sampled_from([0, 1, 2, 3, 8, 9, 64, 65, 600])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def cloud(random, n, dimensions=3):
    """Its coordinates are multiples of 1/8, so that distances are exact, and many are ties."""
    points = random.integers(-40, 40, (n, dimensions)) / 8
    kind = random.choice(["spread", "spread", "clump", "one", "line", "wild"])
    points = {"clump": points // 4 / 8, "one": 0 * points + 3, "line": points * np.eye(dimensions)[0]}.get(kind, points)
    if kind == "wild":
        wild = random.random(points.shape) < 0.1
        points[wild] = random.choice([1e30, -3e38, 2.0**31, np.inf, np.nan], wild.sum())
    return points.astype(np.float32)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("dimensions", [3, 2])
@seeded
@given(random=generators, n=counts)
def test_neighbours(device, dimensions, random, n):
    points, period = cloud(random, n, dimensions), random.choice([0, 0, 1, 2.5, 8], dimensions) * random.integers(2)
    centres = np.concatenate([points[:10], cloud(random, 10, dimensions)])
    cell, radius = random.choice([0.3, 1, 1, 50]), random.choice([0, 0.5, 1, 1, 1.25, 3, 1e9, -1])
    found, sums = zeros(len(centres), n, dtype=np.int32), np.zeros_like(centres)
    wrapped("geometry", device, "near", defines={"N": dimensions}).near(
        points, centres, cell, period, radius, found, sums
    )
    ours, theirs = (np.where(period > 0, each % f32(period), each) for each in (points, centres))
    offsets = ours - theirs[:, None]
    offsets = np.where(period > 0, offsets - f32(period) * np.round(offsets / f32(period)), offsets)
    same(found, (np.sum(offsets**2, -1) <= radius**2) & (radius >= 0))


def test_a_grid_needs_a_cell():
    with pytest.raises(IndexError, match=r"<source>:\d+.*`cell` must be positive"):
        m = wrapped("geometry", "cpu", "near", defines={"N": 3})
        m.near(zeros(1, 3), zeros(1, 3), 0, [0] * 3, 1, zeros(1, 1, dtype=np.int32), zeros(1, 3))


@seeded
@given(generators, counts)
def test_boxes(device, random, n):
    def boxes():
        lower = cloud(random, n)
        return np.array([lower, lower + random.integers(0, 12, (n, 3)) / 8], np.float32)

    old, reach = boxes(), random.choice([0.5, 1, np.inf])
    lower, upper = now = boxes() if random.random() < 0.3 else old
    a = f32(random.integers(-40, 40, (12, 3)) / 8)
    b = a + random.choice(f32([0, 0, 1, -2, 4, -8]), (12, 3))
    found, nearest = zeros(2, 12, n, dtype=np.int32), zeros(12)
    wrapped("geometry", device, "boxes").boxes(old, now, np.array([a, b]), reach, found, nearest)
    a, b, is_box = a[:, None], b[:, None], ~np.isnan(now).any((0, 2))
    same(found[0], np.all((lower <= np.maximum(a, b)) & (upper >= np.minimum(a, b)), -1))
    ends = np.sort([(lower - a) / (b - a), (upper - a) / (b - a)], 0)
    enters = np.where(a == b, np.where((lower <= a) & (a <= upper), 0, np.inf), ends[0]).max(-1, initial=0)
    leaves = np.where(a == b, np.inf, ends[1]).min(-1, initial=reach)
    is_plain = np.all(np.abs(lower) < 1e9, -1)
    same(found[1][:, is_plain], ((enters <= leaves) & np.isfinite(enters))[:, is_plain])
    gaps = np.linalg.norm(np.maximum(np.maximum(lower - a, a - upper), 0).astype(float), axis=-1)
    close(nearest, gaps[:, is_box].min(1, initial=np.inf))


def test_a_tree_must_be_built():
    with pytest.raises(IndexError, match="must be built"):
        wrapped("geometry", "cpu", "unbuilt").unbuilt(i32(0))


def blob(random, n):
    """A closed mesh with dents and spikes, which every ray from the origin crosses once."""
    points = np.concatenate([np.eye(3), -np.eye(3), random.normal(size=(n, 3))])
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    faces = ConvexHull(points).simplices
    faces = np.where(np.linalg.det(points[faces])[:, None] < 0, faces[:, ::-1], faces)
    return f32(points * random.uniform(0.4, 1.5, (len(points), 1))), i32(faces)


def search(device, vertices, faces, points, directions, reach=np.inf):
    m = len(points)
    results = zeros(m, 2, dtype=np.int32), zeros(m, 3), zeros(m, 6, 3), np.zeros_like(vertices)
    wrapped("geometry", device, "surface").surface(vertices, faces, f32(points), f32(directions), reach, *results)
    return results


def crossings(corners, origins, directions):
    """The distance along each ray to each triangle."""
    a, b, c = corners.astype(float).transpose(1, 0, 2)
    system = np.stack(np.broadcast_arrays(b - a, c - a, -directions[:, None]), -1)
    system[np.abs(np.linalg.det(system)) < 1e-14] = np.nan
    u, v, t = np.moveaxis(np.linalg.solve(system, (origins[:, None] - a)[..., None])[..., 0], -1, 0)
    return np.where((u >= 0) & (v >= 0) & (u + v <= 1) & (t >= 0), t, np.inf)


def gaps(corners, points):
    """The distance from each point to each triangle."""
    starts = corners.astype(float) - points[:, None, None]
    edges = np.roll(starts, -1, 2) - starts
    along = np.nan_to_num(-np.sum(starts * edges, -1) / np.sum(edges**2, -1)).clip(0, 1)
    normals = np.cross(edges[:, :, 0], edges[:, :, 1])
    is_over = np.all(np.sum(np.cross(starts, edges) * normals[:, :, None], -1) > 1e-12, -1)
    heights = np.abs(np.sum(starts[:, :, 0] * normals, -1)) / np.linalg.norm(normals, axis=-1)
    return np.where(is_over, heights, np.linalg.norm(starts + along[..., None] * edges, axis=-1).min(-1))


@seeded
@given(generators, st.sampled_from([0, 5, 60]), st.sampled_from([1, 1, 1e-6, 1e9]))
def test_a_closed_mesh(device, random, n, scale):
    (vertices, faces), (points, directions) = blob(random, n), floats(random, (2, 40, 3)) * f32(0.7)
    degenerate = random.integers(0, len(vertices), (4, 2))[:, [0, 0, 0]], faces[:4][:, [0, 1, 1]]
    faces = i32(np.concatenate([faces, *degenerate]))
    found, distances, places, _ = search(device, vertices * f32(scale), faces, points * scale, directions * scale)
    corners = vertices[faces]
    nearest, first = gaps(corners, points).min(1), crossings(corners, points, directions).min(1)
    is_inside = crossings(corners, 0 * points, points).min(1) > 1
    close(distances / [scale, 1, scale], np.stack([nearest, first, np.where(is_inside, -nearest, nearest)], 1), 2e-4)
    close(np.linalg.norm(places[:, 0] / scale - points, axis=1), nearest)
    close(np.einsum("mk,mkx->mx", places[:, 1], corners[found[:, 0]]), places[:, 0] / scale)
    hits = np.isfinite(first)
    same(found[:, 1] >= 0, hits)
    close(places[hits, 3] / scale, (points + first[:, None] * directions)[hits], 2e-4)


def test_no_ray_slips_through_an_edge_or_a_corner(device):
    random = np.random.default_rng(0)
    vertices, faces = blob(random, 200)
    aims = np.concatenate([vertices, *(np.sum(vertices[faces[:, :2]] * [[s], [1 - s]], 1) for s in (0.5, 0.3))])
    close(search(device, vertices, faces, 0 * aims, aims)[1][:, 1], 1, 1e-3)


def test_reach_normals_and_meshes_with_no_area(device):
    vertices, down = f32([[0, 0, 0], [1, 0, 0], [0, 1, 0], [2, 0, 0]]), [[0, 0, -1]] * 3
    points = [[0.25, 0.25, 1], [0.25, 0.25, 3], [np.nan, 0, 0]]
    found, distances, places, normals = search(device, vertices, i32([[0, 1, 2]]), points, down, 2)
    same(found, [[0, 0], [-1, -1], [-1, -1]])
    same(distances, [[1, 1, 1], [2, 2, 2], [2, 2, np.nan]])
    close(places[0], [[0.25, 0.25, 0], [0.5, 0.25, 0.25], [0, 0, 1]] * 2)
    close(normals, [[0, 0, 1]] * 3 + [[0, 0, 0]])
    found, distances, _, _ = search(device, vertices, i32([[0, 1, 3]]), [[1.5, 0, 1]], down[:1])
    assert (found.tolist(), distances[0, 0]) == ([[0, -1]], 1)
    same(search(device, vertices, zeros(0, 3, dtype=np.int32), points, down)[0], -1)


def test_derivatives():
    m, random = differentiable("geometry", "near", "overlaps", "smooth"), np.random.default_rng(0)
    points, centres, sizes = random.uniform(0, 2, (3, 30, 3))
    others = {"cell": 0.7, "period": [0, 2, 1.7], "radius": 0.7, "found": zeros(30, 30, dtype=np.int32)}
    check_derivatives(m.near, {"points": points, "centres": centres}, {"sums": points}, others)
    check_derivatives(m.overlaps, {"lower": points, "size": sizes}, {"volume": np.zeros(30)})
    vertices, faces = blob(random, 10)
    inputs = {"vertices": vertices, "points": points - 1, "directions": centres - 1}
    check_derivatives(m.smooth, inputs, {"out": np.zeros((30, 5, 3)), "normals": vertices}, {"faces": faces})


def test_wide_code_may_use_the_library():
    source = """import "std/bvh.k" as bvh; import "std/grid.k" as grid; import "std/mesh.k" as mesh;
    import "std/sample.k" as sample; import "std/sort.k" as sort;
    @wide program p(points: vec3[n], faces: ivec3[m], x: f32[_], y: mut f32[]) {
        var g = grid.Grid<f32, 3>(n = n, cell = 1);
        var tree = bvh.Tree<f32>(n = n);
        var shape = mesh.Mesh<f32>(n = m);
        grid.build(points, g);
        bvh.build(points, points, tree);
        mesh.build(points, faces, shape);
        kernel {
            for _ in grid.near(g, vec3(0), 2) { y[] += 1; }
            for _ in bvh.in_box(tree, vec3(0), vec3(2)) { y[] += 10; }
            y[] += 100 * mesh.closest(shape, vec3(2, 0, 0)).distance;
            y[] += sample.linear(x, 0.5) + f32(sort.lower_bound(x, 1));
        }
    }"""
    kcc.compile(source, device="cpu", optimise=False).p(f32(np.eye(3)), i32([[0, 1, 2]]), f32([0, 1]), y := zeros())
    close(y, 134.5)
