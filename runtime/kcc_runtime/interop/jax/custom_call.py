"""A call spec as an XLA custom call, which launches on XLA's buffers and on its stream."""

from __future__ import annotations

import atexit
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.export import _export

from kcc_runtime.interop.call_spec import CallSpec, from_text
from kcc_runtime.interop.jax import ffi
from kcc_runtime.interop.run import buffers_of, find_device, find_run, on_stream
from kcc_runtime.launch.transfer import read
from kcc_runtime.memory.view import UNOWNED, c_strides, view_of
from kcc_runtime.package.dtypes import DType

X64_ADVICE = "JAX has 64-bit arrays only after jax.config.update('jax_enable_x64', True)"
_TARGET = "kcc_run"
_traced = threading.Event()


def varying_alike(arrays: Sequence[Any]) -> list[Any]:
    """Make the arrays vary over the same `shard_map` axes, so that JAX sums the gradients of replicated ones."""
    axes = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    every = frozenset().union(*axes)
    pairs = zip(arrays, axes, strict=True)
    return [array if own == every else jax.lax.pcast(array, tuple(every - own), to="varying") for array, own in pairs]


def array_type(spec: CallSpec, numbers: Sequence[Any], place: int, dtype: DType, operands: Sequence[Any]) -> Any:
    """The JAX type of a result: unsharded, and varying over the same mesh axes as `operands`, which are types too."""
    if jax.dtypes.canonicalize_dtype(dtype) != dtype:
        raise TypeError(spec.signature.complaint(spec.signature.arrays[place], f"needs {dtype}. {X64_ADVICE}"))
    like = operands[0] if operands else jax.core.ShapedArray((), bool)
    return like.update(spec.shape(place, numbers), dtype, False, sharding=like.sharding.update(spec=jax.P()))


def custom_call(*arrays: Any, numbers: Sequence[Any], spec: CallSpec) -> list[Any]:
    """What the program updates is a result that aliases an operand, so XLA copies only what is still needed."""
    _traced.set()
    late = {place: arrays[at] for at, place in spec.parts}
    late |= {place: jnp.asarray(each) for place, each in enumerate(numbers) if jax.export.is_symbolic_dim(each)}
    operands, results, aliases, places = list(late.values()), dict[Any, Any](), {}, []
    for key, source, start, dtype in buffers_of(spec)[1]:
        array = None if source is None else arrays[source].astype(dtype or arrays[source].dtype)
        if dtype is not None and start != "shared":
            results[key] = type = array_type(spec, numbers, key[1], dtype, list(map(jax.typeof, arrays)))
            if start != "garbage":
                array = jnp.zeros(type.shape, dtype) if array is None else jnp.broadcast_to(array, type.shape)
                aliases[len(operands)] = len(results) - 1
        places.append(-len(results) if array is None else len(operands))
        operands += [] if array is None else [array]
    known = [0 if place in late else each for place, each in enumerate(numbers)]
    text = json.dumps([spec.text, known, list(late), places, [each.dtype.name for each in operands]])
    call = jax.ffi.ffi_call(_TARGET, list(results.values()), input_output_aliases=aliases)
    with jax.named_scope(repr(spec)):
        found = dict(zip(results, call(*varying_alike(operands), launch=text), strict=True))
    return [found[key].astype(spec.signature.dtypes[key[1]]) for key in spec.wanted]


@lru_cache(maxsize=4096)
def _parse(text: bytes) -> tuple[CallSpec, list[Any], list[int], list[int], list[DType]]:
    """A place `p` is result `~p` if negative, else operand `p`. The first operands hold the `late` numbers."""
    spec, numbers, late, places, dtypes = json.loads(text)
    numbers = [float.fromhex(each) if isinstance(each, str) else each for each in numbers]
    return from_text(spec), numbers, late, places, list(map(jnp.dtype, dtypes))


def _launch(target: str, call: ffi.Call) -> None:
    spec, numbers, late, places, dtypes = _parse(call.text)
    device, numbers = find_device(spec.signature, target, call.device), list(numbers)

    def view(place: int, dtype: Any = None) -> Any:
        (address, shape), dtype = (call.results[~place], dtype) if place < 0 else (call.operands[place], dtypes[place])
        return view_of(UNOWNED, device, address, dtype, shape, c_strides(shape, dtype))

    with on_stream(device, call.stream):
        for at, place in enumerate(late):
            numbers[place] = read(view(at)).item()
        run = find_run(spec, numbers)
        views = [view(place, buffer.dtype) for place, buffer in zip(places, run.buffers, strict=True)]
        run.launch(device, views, spec.signature.checked(numbers))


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
# `jax.export` refuses a custom call unless it is on this list, or each user turns the check off.
_export._CUSTOM_CALL_TARGETS_GUARANTEED_STABLE.add(_TARGET)
