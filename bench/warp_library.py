"""The problems of `library.py` in Warp, with its defaults. Each function yields `(work, result)` for each row."""

import numpy as np
import warp as wp
import warp.optim.linear
import warp.sparse

wp.config.log_level = wp.LOG_WARNING
wp.set_module_options({"enable_backward": False})


@wp.kernel
def density(grid: wp.uint64, points: wp.array(dtype=wp.vec3), radius: float, out: wp.array(dtype=float)):
    i = wp.hash_grid_point_id(grid, wp.tid())
    centre = points[i]
    total = float(0.0)
    for j in wp.hash_grid_query(grid, centre, radius):
        rest = radius * radius - wp.length_sq(points[j] - centre)
        if rest >= 0.0:
            total += rest * rest * rest
    out[i] = total


@wp.kernel
def overlaps(tree: wp.uint64, lower: wp.array(dtype=wp.vec3), upper: wp.array(dtype=wp.vec3), out: wp.array(dtype=int)):
    i = wp.tid()
    query = wp.bvh_query_aabb(tree, lower[i], upper[i])
    j = int(0)
    total = int(0)
    while wp.bvh_query_next(query, j):
        total += j & 255
    out[i] = total


@wp.kernel
def closest(mesh: wp.uint64, points: wp.array(dtype=wp.vec3), out: wp.array(dtype=float)):
    i = wp.tid()
    found = wp.mesh_query_point_no_sign(mesh, points[i], 1.0e6)
    out[i] = wp.length(wp.mesh_eval_position(mesh, found.face, found.u, found.v) - points[i])


@wp.kernel
def rays(
    mesh: wp.uint64, origins: wp.array(dtype=wp.vec3), directions: wp.array(dtype=wp.vec3), out: wp.array(dtype=float)
):
    i = wp.tid()
    found = wp.mesh_query_ray(mesh, origins[i], directions[i], 9.0)
    out[i] = wp.where(found.result, found.t, 9.0)


def _vectors(*arrays):
    return [wp.array(each, wp.vec3) for each in arrays]


def _launch(kernel, out, *arguments):
    return lambda: wp.launch(kernel, len(out), [*arguments, out]), out.numpy


def _captured(work):
    """On a GPU, so that Python's time is left out, as it is from a program's."""
    if wp.get_device().is_cpu:
        return work
    work()
    with wp.ScopedCapture() as capture:
        work()
    return lambda: wp.capture_launch(capture.graph)


def cloud(points, radius):
    (on_device,), grid = _vectors(points), wp.HashGrid(*[1 << int(2 / radius).bit_length()] * 3)
    yield _captured(lambda: grid.build(on_device, radius)), None
    yield _launch(density, wp.zeros(len(points), float), grid.id, on_device, radius)


def boxes(lower, upper):
    ends = _vectors(lower, upper)
    tree = wp.Bvh(*ends)
    yield _captured(tree.rebuild), None
    yield _launch(overlaps, wp.zeros(len(lower), int), tree.id, *ends)


def surface(vertices, faces, points, origins, directions):
    mesh = wp.Mesh(*_vectors(vertices), wp.array(faces.ravel()))
    yield _launch(closest, wp.zeros(len(points), float), mesh.id, *_vectors(points))
    yield _launch(rays, wp.zeros(len(origins), float), mesh.id, *_vectors(origins, directions))


def diffusion(start, column, value, b, tolerance):
    rows = np.repeat(np.arange(len(b), dtype=np.int32), np.diff(start))
    a = warp.sparse.bsr_from_triplets(len(b), len(b), *map(wp.array, (rows, column, value)))
    b, x, jacobi = wp.array(b), wp.zeros(len(b), float), warp.optim.linear.preconditioner(a, "diag")

    def solve():
        x.zero_()
        warp.optim.linear.cg(a, b, x, tolerance, 0.0, M=jacobi, check_every=10 * wp.get_device().is_cpu)

    yield _captured(solve), x.numpy
