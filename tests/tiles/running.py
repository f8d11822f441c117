"""Runs contractions and kernels with tiles: on a device, or tiling by tiling in the interpreter."""

import re
from functools import cache
from pathlib import Path

import ml_dtypes  # noqa: F401  (it names `bfloat16` for NumPy)
import numpy as np

import kcc
from kcc import pipeline
from kcc.analysis.contractions import find_contraction
from kcc.ir.expr import evaluate
from kcc.ir.interpret.launch import dtype_name
from kcc.ir.verify import verify
from kcc.options import Options
from kcc.schedule.tiles.choose import apply_tiling, for_contraction, for_tiles, portable
from kcc.target import CUDA, METAL, VULKAN
from kcc.tune import Subject
from schedule.interpreted import run

FOLDER = Path(__file__).parent
ALIGNED = {"m": 80, "n": 48, "k": 160, "two": 2, "few": 8, "h": 4, "w": 8}
RAGGED = {"m": 67, "n": 37, "k": 75, "two": 2, "few": 3, "h": 5, "w": 7}


CONTRACTIONS, TILES = FOLDER / "contractions.k", FOLDER / "tiles.k"


def names_in(path):
    return re.findall(r"\bkernel (\w+)", path.read_text())


def _subject(path, name, **options):
    """Of a generic kernel, the build for `bf16`."""
    generics = {"T": "bf16"} if f"kernel {name}<" in path.read_text() else None
    return Subject(path, name, Options(**{"grad": True, "pullbacks": False} | options), generics)


@cache
def translated(path, name):
    subject = _subject(path, name)
    (kernel,) = pipeline.translate_unit(subject.unit(), subject.options).kernels
    return kernel


def built(path, name, **options):
    subject = _subject(path, name, **options)
    return pipeline.build_unit(subject.unit(), subject.options)


@cache
def loaded(path, name, device, **options):
    """A module of just that kernel."""
    package = built(path, name, targets=(device.target,), features=device.features, **options).package
    return kcc.load_module(package, device)


def plainly(path, name, arguments, gradients=None):
    return launched(loaded(path, name, kcc.get_device("cpu"), optimise=False), name, arguments, gradients)


def tolerance(signature):
    """Halves are rounded to 8 bits, and `@tf32` to 11."""
    has_halves = any(each.type.base.name in ("f16", "bf16") for each in signature.arguments)
    return 1e-2 if has_halves else 2e-3 if signature.name == "shortened" else 1e-4


def inputs(signature, sizes, seed=0):
    """Random arguments, and a gradient for each that has one."""
    random, arguments, gradients = np.random.default_rng(seed), {}, {}
    for each in signature.arguments:
        if each.shape is None:
            arguments[each.name] = sizes[each.name]
            continue
        shape, element = tuple(evaluate(extent, sizes.get) for extent in each.shape), each.type.base
        values = random.normal(size=shape) if element.is_float else random.integers(-100, 100, shape)
        values = values % sizes["m"] if element.name == "i32" else values
        arguments[each.name] = np.asarray(values).astype(dtype_name(element))
        if element.is_float and not each.nograd:
            gradients[each.name] = np.asarray(random.normal(size=shape), dtype_name(element.computed))
    return arguments, gradients


def launched(module, name, arguments, gradients=None):
    """Every array after a kernel, or its adjoint, with `d` before the name of a gradient."""
    arrays = {
        key: kcc.array(x, device=module.device) if isinstance(x, np.ndarray) else x for key, x in arguments.items()
    }
    grads = {key: kcc.array(x, device=module.device) for key, x in (gradients or {}).items()}
    kernel = getattr(module, name)
    kernel(**arrays) if gradients is None else kernel.grad(**arrays, grads=grads)
    found = {key: x.numpy() for key, x in arrays.items() if isinstance(x, kcc.Array)}
    return found | {f"d{key}": x.numpy() for key, x in grads.items()}


def assert_close(found, expected, tolerance, context=""):
    """Each array is judged by its largest cell."""
    for name, wanted in expected.items():
        wanted, own = np.asarray(wanted, np.float64), np.asarray(found[name], np.float64)
        limit = tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
        np.testing.assert_allclose(own, wanted, rtol=0, atol=limit, err_msg=f"{name} {context}")


def tilings(kernel):
    """Each distinct one that any GPU may get."""
    found, schedules = find_contraction(kernel), {}
    for target in (CUDA, VULKAN, METAL):
        if kernel.has_tiles:
            own = [*for_tiles(kernel, target, None), portable(kernel, target)]
        else:
            own = for_contraction(found, target, True, None) if found else []
        schedules |= {(each.tiling, target.least_subgroup): each for each in own}
    return list(schedules.values())


def lowered(schedule):
    kernel = apply_tiling(schedule)
    verify(kernel)
    return kernel


def every_tiling(program, signature, arguments, gradients=None, keeps=lambda schedule: True):
    """What the interpreter gives, with each tiling taking a turn."""
    usable = {kernel: list(filter(keeps, tilings(kernel))) for kernel in program.kernels}
    for turn in range(max(map(len, usable.values()))):
        chosen = {kernel: each[turn % len(each)] for kernel, each in usable.items() if each}
        tiled = program.map_kernels(lambda x, chosen=chosen: lowered(chosen[x]) if x in chosen else x)
        width = max(32 if each.features else each.target.least_subgroup for each in chosen.values())
        words = ", ".join(f"{each.target.name} {each.tiling}" for each in chosen.values())
        yield run(tiled, signature, arguments, gradients, races=True, subgroup_size=width), words
