"""The benchmark's kernels, small: the interpreter's values and central-difference gradients on every device.

Each comes in two sizes. The larger fills whole groups of a GPU, so that the paths for those run too.
"""

from functools import cache

import numpy as np
import pytest

import kcc
from case_files import ROOT, with_one_kernel
from kcc import pipeline
from kcc.direct import build_and_load
from kcc.ir import interpret
from kcc.options import Options

FILES = {
    "workloads.k": ("saxpy", "fit", "wave", "nbody", "rollout", "springs", "p2g"),
    "held_out.k": ("diffuse", "csr", "matmul", "layernorm"),
}
PATHS = {name: ROOT / "bench" / file for file, names in FILES.items() for name in names}


def arguments(name, large):
    random = np.random.default_rng(3)

    def floats(*shape):
        return random.random(shape, np.float32)

    def ints(low, high, count):
        return random.integers(low, high, count).astype(np.int32)

    def size(small, big):
        return big if large else small

    n = size(7, 4711)
    match name:
        case "saxpy":
            return {"a": 1.5, "x": floats(n), "y": floats(n), "out": floats(n)}
        case "fit":
            return {"w": floats(2), "x": floats(n), "y": floats(n), "loss": floats(1)}
        case "wave":
            return {key: floats(size(5, 37), size(6, 71)) for key in ("u", "prev", "c", "out")}
        case "nbody":
            return {"pos": floats(n := size(5, 1100), 3), "mass": floats(n), "acc": floats(n, 3)}
        case "rollout":
            return {"steps": size(37, 600), "start": floats(n := size(3, 150)), "k": 1 + floats(n), "out": floats(n)}
        case "springs":
            a = np.sort(ints(0, points := size(4, 900), n))
            b = (a + ints(1, points, n)) % points - points * ints(0, 2, n)
            return {"pos": floats(points, 3), "a": a, "b": b, "rest": floats(n), "force": floats(points, 3)}
        case "p2g":
            x = 1.6 + ints(0, 2, (n := size(3, 8300), 3)).astype(np.float32) + 0.8 * floats(n, 3)
            return {
                "x": x,
                "v": floats(n, 3),
                "affine": floats(n, 3, 3),
                "momentum": floats(5, 5, 5, 3),
                "mass": floats(5, 5, 5),
            }
        case "diffuse":
            return {"rate": 0.1} | {key: floats(size(3, 9), size(4, 13), size(5, 23)) for key in ("u", "out")}
        case "csr":
            start = np.concatenate([[0], np.cumsum(ints(0, 5, n))]).astype(np.int32)
            return {
                "start": start,
                "column": ints(0, 9, start[-1]),
                "entry": floats(start[-1]),
                "x": floats(9),
                "out": floats(n),
            }
        case "matmul":
            n, k, m = size((2, 3, 4), (1030, 131, 259))
            return {"left": floats(n, k), "right": floats(k, m), "out": floats(n, m)}
    rows, n = size((1, 5), (3, 700))
    return {"x": floats(rows, n), "gain": floats(n), "bias": floats(n), "out": floats(rows, n)}


def copied(args, dtype=np.float32):
    return {
        key: np.array(value, dtype if value.dtype.kind == "f" else None) if isinstance(value, np.ndarray) else value
        for key, value in args.items()
    }


@cache
def plain(path):
    return {each.signature.name: each for each in pipeline.translate(path, Options(optimise=False, widen=True)).kernels}


@cache
def plain_on_cpu(path):
    return build_and_load(path, Options(optimise=False, widen=True), "cpu")


@cache
def compiled(name, device):
    return kcc.compile(with_one_kernel(PATHS[name], name), grad=True, device=device)[name]


@cache
def expected(name, large):
    """The outputs, the seeds, and for each array a direction and the seeded outputs' slope along it."""
    kernel, args = plain(PATHS[name])[name], arguments(name, large)
    random = np.random.default_rng(4)
    outputs = [each.name for each in kernel.signature.arguments if each.mut]
    seeds = {key: random.random(args[key].shape, np.float32) for key in outputs}

    def after(key=None, step=0):
        moved = copied(args, float)
        if key:
            moved[key] += step
        if large:
            plain_on_cpu(PATHS[name])[name](**moved)
        else:
            interpret.run(kernel.programs["forward"], kernel.signature, moved)
        return {key: moved[key] for key in outputs}

    slopes = {}
    for key in kernel.differentiates:
        direction = random.standard_normal(args[key].shape)
        ahead, behind = after(key, 1e-6 * direction), after(key, -1e-6 * direction)
        slopes[key] = direction, sum(np.sum((ahead[out] - behind[out]) * seeds[out]) for out in outputs) / 2e-6
    return after(), seeds, slopes


@pytest.mark.parametrize("large", [False, True], ids=["small", "large"])
@pytest.mark.parametrize("name", PATHS)
@pytest.mark.sampled(3)
def test_values_and_gradients(name, large, device):
    kernel, args = compiled(name, device), arguments(name, large)
    outputs, seeds, slopes = expected(name, large)
    found = copied(args)
    kernel(**found)
    for key, value in outputs.items():
        np.testing.assert_allclose(found[key], value, rtol=1e-4, atol=2e-5 * np.abs(value).max(), err_msg=key)

    grads = {key: np.zeros_like(args[key]) for key in slopes} | copied(seeds)
    kernel.grad(**args, grads=grads)
    for key, (direction, slope) in slopes.items():
        tolerance = 1e-4 * np.linalg.norm(grads[key] * direction) + 1e-6 * (1 + abs(slope))
        assert np.sum(grads[key] * direction) == pytest.approx(slope, abs=tolerance), key

    for key in slopes.keys() - seeds.keys():
        alone = {key: np.zeros_like(args[key])} | copied(seeds)
        kernel.grad(**args, grads=alone)
        np.testing.assert_allclose(alone[key], grads[key], atol=1e-4 * np.abs(grads[key]).max(), err_msg=f"{key} alone")
