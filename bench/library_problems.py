"""The inputs of `library.py`. Each function gives NumPy arrays and numbers by name, and smaller ones for a CPU."""

import numpy as np
import scipy.sparse


def _uniform(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)


def keys(small):
    return {"x": _uniform(1 << (20 if small else 24))}


def rows(small):
    return {"x": _uniform(1 << (8 if small else 14), 1024, 2)}


def volume(small):
    return {"x": _uniform(1, *[64 if small else 256] * 3, 2)}


def cloud(small):
    """About 30 neighbours for each point."""
    n = 1 << (17 if small else 21)
    return {"points": _uniform(n, 3), "radius": float(np.cbrt(180 / np.pi / n))}


def boxes(small):
    """Each meets about eight."""
    n = 1 << (16 if small else 20)
    lower = _uniform(n, 3)
    return {"lower": lower, "upper": lower + (1 + _uniform(n, 3, seed=1)) * np.float32(np.cbrt(8 / n))}


def surface(small):
    """A bumpy torus, with points all around it, and a camera's rays."""
    side, pixels = (128, 256) if small else (512, 1024)
    i, j = np.indices((side, side)).reshape(2, -1)
    u, v = 2 * np.pi / side * np.array([i, j])
    tube = 0.3 + 0.04 * np.sin(9 * u) * np.sin(7 * v)
    ring = 0.7 + tube * np.cos(v)
    a, b, c, d = ((i + di) % side * side + (j + dj) % side for di, dj in ((0, 0), (1, 0), (1, 1), (0, 1)))
    y, x = np.indices((pixels, pixels)).reshape(2, -1) / pixels - 0.5
    directions = np.stack([x, y + 0.6, -0.8 + 0.75 * y], 1)
    return {
        "vertices": np.float32([ring * np.cos(u), ring * np.sin(u), tube * np.sin(v)]).T.copy(),
        "faces": np.int32([a, b, c, a, c, d]).T.reshape(-1, 3).copy(),
        "points": _uniform(pixels**2 // 4, 3) * np.float32([1.1, 1.1, 0.5]),
        "origins": np.tile(np.float32([0, -1.5, 2]), (pixels**2, 1)),
        "directions": np.float32(directions / np.linalg.norm(directions, axis=1, keepdims=True)),
    }


def diffusion(small):
    """An implicit step of heat on a square, with a capacity that varies."""
    side = 256 if small else 1024
    line = scipy.sparse.diags_array([-1.0, 2, -1], offsets=[-1, 0, 1], shape=(side, side))
    a = scipy.sparse.csr_array(
        scipy.sparse.kronsum(line, line) + scipy.sparse.diags_array(0.004 + 0.003 * _uniform(side**2))
    )
    matrix = {"start": np.int32(a.indptr), "column": np.int32(a.indices), "value": np.float32(a.data)}
    return matrix | {"b": _uniform(side**2, seed=1), "tolerance": 1e-5}
