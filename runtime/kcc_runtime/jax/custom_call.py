"""A recipe as an XLA custom call, which launches on XLA's buffers and on its stream."""

from __future__ import annotations

import atexit
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from kcc_runtime.dtypes import DType
from kcc_runtime.frameworks import pure
from kcc_runtime.frameworks.build import Build, borrowed, on_stream
from kcc_runtime.frameworks.recipe import Key, Recipe
from kcc_runtime.jax import ffi
from kcc_runtime.transfer import read
from kcc_runtime.view import Shape

X64_ADVICE = "JAX has 64-bit arrays only after jax.config.update('jax_enable_x64', True)"
_TARGET = "kcc_run"
_traced = threading.Event()


def varying_alike(arrays: Sequence[Any]) -> list[Any]:
    """Under `shard_map`, this is what makes JAX sum the gradient of an array that all the devices share."""
    axes = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    every = frozenset().union(*axes)
    pairs = zip(arrays, axes, strict=True)
    return [array if own == every else jax.lax.pcast(array, tuple(every - own), to="varying") for array, own in pairs]


def custom_call(numbers: Sequence[Any], recipe: Recipe, *arrays: Any) -> list[Any]:
    """What the program writes is a result that aliases an operand, so XLA copies only what is still needed."""
    _traced.set()
    build, given = pure.find_build(recipe.kernel, recipe.build), dict(zip(recipe.given, arrays, strict=True))
    operands = {key: array for key, array in given.items() if key[0] == "part"}
    written = []
    for key, is_written in build.buffers(recipe):
        if key[0] == "index":
            operands[key] = given[key]
            continue
        dtype = available_dtype(build, key)
        operands[key] = given[key].astype(dtype) if key in given else jnp.zeros(build.shape(key[1], numbers), dtype)
        written += [key] * is_written
    keys = list(operands)
    operands = dict(zip(keys, varying_alike(list(operands.values())), strict=True))
    listed = [(key, array.dtype.name, array.shape) for key, array in operands.items()]
    call = jax.ffi.ffi_call(
        _TARGET,
        [jax.typeof(operands[key]) for key in written],
        input_output_aliases={keys.index(key): at for at, key in enumerate(written)},
        vmap_method="sequential",
    )
    text = json.dumps([recipe.kernel, recipe.build, recipe.kind, numbers, listed])
    results = dict(zip(written, call(*operands.values(), launch=text), strict=True))
    return [results[key].astype(build.dtype(("value", key[1]))) for key in recipe.wanted]


def available_dtype(build: Build, key: Key) -> DType:
    dtype = build.dtype(key)
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(build.signature.complaint(build.signature.arrays[key[1]], f"needs {dtype}. {X64_ADVICE}"))
    return dtype


class _Launch(NamedTuple):
    kernel: str
    build: Build
    kind: str
    numbers: list[Any]
    operands: list[tuple[Key, DType, Shape]]


@lru_cache(maxsize=4096)
def _parse(text: bytes) -> _Launch:
    kernel, number, kind, numbers, listed = json.loads(text)
    operands = [(tuple(key), jnp.dtype(dtype), tuple(shape)) for key, dtype, shape in listed]
    return _Launch(kernel, pure.find_build(kernel, number), kind, numbers, operands)


def _launch(target: str, call: ffi.Call) -> None:
    kernel, build, kind, numbers, operands = _parse(call.text)
    device, numbers = pure.find_device(kernel, target, call.device), list(numbers)
    views = {
        key: borrowed(device, address, dtype, shape)
        for (key, dtype, shape), address in zip(operands, call.operands, strict=True)
    }
    with on_stream(device, call.stream):
        for (role, place), view in views.items():
            if role == "part":
                numbers[place] = read(view)[()]
        build.launch(kind, build.bind(numbers), device, views)


@atexit.register
def _finish() -> None:
    """A call that XLA made after Python had ended would never return. Each device runs its programs in order."""
    if not _traced.is_set():
        return
    for platform in ("cpu", "cuda"):
        with suppress(RuntimeError):  # JAX does not have that platform
            for device in jax.local_devices(backend=platform):
                jnp.negative(jax.device_put(np.int32(0), device)).block_until_ready()


_handlers = {target: ffi.handler(partial(_launch, target), on_gpu=target == "cuda") for target in ("cpu", "cuda")}
jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(_handlers["cpu"]), platform="cpu")
jax.ffi.register_ffi_target(_TARGET, jax.ffi.pycapsule(_handlers["cuda"]), platform="CUDA")
