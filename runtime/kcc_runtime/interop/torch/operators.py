"""An operator for each of a kernel's programs. It takes a recipe, and its derivatives are more such operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import count
from typing import Any, TypeVar

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from kcc_runtime.arrays.tensors import tensor_view
from kcc_runtime.interop import derivatives
from kcc_runtime.interop.recipe import Recipe, from_text
from kcc_runtime.interop.run import find_device, find_run, on_stream
from kcc_runtime.package.dtypes import DType

_Entry = TypeVar("_Entry", bound=Callable[..., Any])

library = torch.library.Library("kcc", "FRAGMENT")
untraced: Callable[[_Entry], _Entry] = torch._disable_dynamo
"""Where `torch.compile` falls back to Python, it would otherwise go on to trace the runtime's own frames."""

_operators: dict[tuple[str, str], Any] = {}


def define_programs(name: str, known_as: str, shown_as: str) -> None:
    for kind in ("forward", "adjoint", "tangent", "second"):
        _operators[name, kind] = _define(f"{known_as}_{kind}", shown_as + ("" if kind == "forward" else f"_{kind}"))


def _define(name: str, shown_as: str) -> Any:
    schema = f"{name}(str recipe, Scalar[] numbers, Tensor[] tensors) -> Tensor[]"
    library.define(schema, tags=(torch.Tag.pt2_compliant_tag,))
    library.impl(name, untraced(_launch_text), "CompositeExplicitAutograd")
    library.impl(name, untraced(partial(_record, type(shown_as, (_Recorded,), {}))), "Autograd", with_keyset=True)
    library.impl(name, _vectorized, "Batched")
    torch.library.register_fake(f"kcc::{name}", _pretend, lib=library)
    torch.library.register_vmap(f"kcc::{name}", _batched, lib=library)
    return getattr(torch.ops.kcc, name).default


def apply(numbers: Sequence[Any], recipe: Recipe, tensors: Sequence[Any]) -> Sequence[Any]:
    results: Sequence[Any] = _operators[recipe.name, recipe.kind](recipe.text, numbers, tensors)
    return results


def is_transformed() -> bool:
    """Whether this is inside `torch.func`."""
    return bool(torch._C._are_functorch_transforms_active())


def has_tangent(tensor: torch.Tensor) -> bool:
    """There is one level. Python does not know of it when a compiled graph has entered it."""
    return forward_ad.unpack_dual(tensor, level=0).tangent is not None


@cache
def _their_dtype(dtype: DType | None) -> Any:
    return dtype and getattr(torch, dtype.name)


def blank(recipe: Recipe, numbers: Sequence[Any], device: Any, make: Callable[..., Any]) -> list[Any]:
    dtypes, places = recipe.signature.dtypes, [place for _, place in recipe.wanted]
    return [make(recipe.shape(place, numbers), dtype=_their_dtype(dtypes[place]), device=device) for place in places]


def _common_device(recipe: Recipe, tensors: Sequence[Any]) -> Any:
    first = tensors[0].device
    for at in range(1, len(tensors)):
        if tensors[at].device != first and (key := recipe.given[at])[0] != "part":
            arrays = recipe.signature.arrays
            name = "an index array" if key[0] == "index" else f"'{arrays[key[1]].name}'"
            raise ValueError(
                f"kernel '{recipe.signature.name}' needs all its tensors on one device, but {name} is on "
                f"{tensors[at].device} and '{arrays[recipe.given[0][1]].name}' on {first}"
            )
    return first


def _launch_text(text: str, numbers: list[Any], tensors: Sequence[Any]) -> list[Any]:
    return _launch(from_text(text), numbers, tensors)


def _launch(recipe: Recipe, numbers: list[Any], tensors: Sequence[Any]) -> list[Any]:
    signature, where = recipe.signature, _common_device(recipe, tensors)
    run, device, buffers = find_run(recipe, numbers), find_device(signature, where.type, where.index or 0), []
    if signature.numbers:  # a compiled graph's have not been checked
        numbers = list(numbers)
        for at, place in recipe.parts:
            numbers[place] = tensors[at].item()
        numbers = signature.checked(numbers)
    for (_, source, start, ours), shape in zip(run.buffers, run.shapes, strict=True):
        dtype = _their_dtype(ours)
        if start == "shared" and (dtype is None or tensors[source].dtype is dtype):  # type: ignore[index]
            buffers.append(tensors[source])  # type: ignore[index]
            continue
        tensor = (torch.zeros if start == "zeros" else torch.empty)(shape, dtype=dtype, device=where)
        buffers.append(tensor if source is None else tensor.copy_(tensors[source]))
    with on_stream(device, torch._C._cuda_getCurrentRawStream(where.index) if device.target == "cuda" else 0):
        run.launch(device, [tensor_view(tensor, device) for tensor in buffers], numbers)
    results = []
    for at, (_, place) in zip(run.results, recipe.wanted, strict=True):
        tensor, dtype = buffers[at], _their_dtype(signature.dtypes[place])
        results.append(tensor if tensor.dtype is dtype else tensor.to(dtype))
    return results


def _pretend(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    recipe = from_text(text)
    return blank(recipe, numbers, _common_device(recipe, tensors), torch.empty)


@cache
def _is_plain(keys: int) -> bool:
    """Whether the dispatcher has nothing left to do but launch."""
    below = torch.DispatchKeySet.from_raw_repr(keys) & torch._C._after_autograd_keyset
    return below.highestPriorityTypeId() in (torch.DispatchKey.CPU, torch.DispatchKey.CUDA)


def _record(node: Any, keys: Any, text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    recipe = from_text(text)
    is_guarded = recipe.kind == "second" and torch.is_grad_enabled() and not is_transformed()
    if is_guarded:
        pairs = zip(recipe.given, tensors, strict=True)
        tensors = [
            x if derivatives.is_linear(recipe, key) or not x.requires_grad else _NoThird.apply(recipe, x)
            for key, x in pairs
        ]
    if _is_plain(keys.raw_repr()):
        return list(node.apply((_launch, recipe, numbers, is_guarded), *tensors))
    if (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)) or any(map(has_tangent, tensors)):
        with enable_single_level_autograd_function():
            return list(node.apply((_for_outer_levels, recipe, numbers, is_guarded), *tensors))
    return _below_autograd(recipe, numbers, tensors)


def _below_autograd(recipe: Recipe, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    with torch._C._AutoDispatchBelowAutograd():
        return apply(numbers, recipe, tensors)


def _for_outer_levels(recipe: Recipe, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
        return _below_autograd(recipe, numbers, tensors)


class _Recorded(_SingleLevelFunction):  # type: ignore[misc]
    """It records for one level of `torch.func`, as PyTorch's own operators do. The dispatcher goes through the rest."""

    @staticmethod
    def forward(context: Any, call: Any, *tensors: Any) -> tuple[Any, ...]:
        run, recipe, numbers, _ = context.call = call
        results = run(recipe, numbers, tensors)
        kept = [tensor if keep else None for tensor, keep in zip(tensors, recipe.kept, strict=True)]
        context.save_for_backward(*kept)
        context.save_for_forward(*kept)
        context.set_materialize_grads(False)
        context.device = tensors[0].device
        return tuple(results)

    @staticmethod
    @untraced
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        (_, recipe, numbers, is_guarded), asked = context.call, context.needs_input_grad[1:]
        if is_guarded:
            asked = [wish and derivatives.is_linear(recipe, key) for key, wish in zip(recipe.given, asked, strict=True)]
        return None, *derivatives.pull_back(recipe, context.saved_tensors, asked, seeds, partial(apply, numbers))

    @staticmethod
    @untraced
    def jvp(context: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        _, recipe, numbers, _ = context.call
        with forward_ad._set_fwd_grad_enabled(True):  # or an outer `jvp` would take the tangents for constants
            saved = [x if x is None else forward_ad.unpack_dual(x, level=0)[0] for x in context.saved_tensors]
            found = derivatives.push_forward(recipe, saved, tangents, partial(apply, numbers))
        for at, key in enumerate(recipe.wanted):
            if found[at] is None:  # PyTorch needs one for each float
                (zeros,) = blank(recipe.derived(recipe.kind, (), [key]), numbers, context.device, torch.zeros)
                found[at] = zeros if zeros.is_floating_point() else None
        return tuple(found)


class _NoThird(torch.autograd.Function):  # type: ignore[misc]
    """Autograd comes here only if it needs a third derivative, which a node cannot tell from `needs_input_grad`."""

    @staticmethod
    def forward(context: Any, recipe: Recipe, tensor: Any) -> Any:
        context.recipe = recipe
        return tensor.view_as(tensor)

    @staticmethod
    def backward(context: Any, *_: Any) -> Any:
        raise derivatives.no_third(context.recipe)

    jvp = backward


@untraced
def _batched(info: Any, axes: Sequence[Any], text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Any:
    recipe, numbers = from_text(text).batched(numbers, info.batch_size)
    pairs = zip(tensors, axes[2], strict=True)
    results = apply(numbers, recipe, [each[None] if axis is None else each.movedim(axis, 0) for each, axis in pairs])
    return results, [0] * len(results)


def _vectorized(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    """For the older `vmap` behind `vectorize=True`. A tensor that lacks a level comes out of it with no items."""
    for level in count(1):
        opened = [torch._remove_batch_dim(each, level, 0, 0) for each in tensors]
        if size := max(map(len, opened)):
            break
    recipe, numbers = from_text(text).batched(numbers, size)
    results = apply(numbers, recipe, [new if len(new) else old[None] for old, new in zip(tensors, opened, strict=True)])
    return [torch._add_batch_dim(each, 0, level) for each in results]


_define("run", "run")  # the first release's graphs call it
