"""Kernels as PyTorch operators.

Each kernel has an operator of its own, which `torch.compile` records. That checks the call and comes down to
`kcc::run`, the one operator that launches, whose derivatives are more calls of itself.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import numpy as np

from kcc_runtime.dtypes import DType
from kcc_runtime.errors import Error
from kcc_runtime.frameworks import derivatives, pure
from kcc_runtime.frameworks.build import on_stream
from kcc_runtime.frameworks.operands import IndexedTensor, Operands, Slot, index_tensor
from kcc_runtime.frameworks.recipe import Recipe, from_text, to_text
from kcc_runtime.kernel import Kernel
from kcc_runtime.tensors import tensor_dtype, tensor_view

try:
    import torch
    from torch._functorch.utils import enable_single_level_autograd_function
    from torch.autograd import forward_ad
    from torch.autograd.function import _SingleLevelFunction
except ImportError:
    raise Error("kcc_runtime.torch needs PyTorch: pip install torch, or install the [torch] extra") from None

__all__ = ["function", "indexed"]

_Entry = TypeVar("_Entry", bound=Callable[..., Any])

_MOST_OPERANDS = 60  # an operator has at most 64
_TYPES = {"number": "Scalar", "numbers": "Scalar[]", "array": "Tensor", "index": "Tensor", "dimension": "SymInt"}
_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_library = torch.library.Library("kcc", "FRAGMENT")
_defining = threading.Lock()
_untraced: Callable[[_Entry], _Entry] = torch._disable_dynamo
"""Where `torch.compile` falls back to Python, it would otherwise go on to trace the runtime's own frames."""


def function(kernel: Kernel, *, bundles: bool = False) -> Function:
    """The kernel as a differentiable function of tensors, which runs where they are, on the current stream.

    It returns the new value of its one `mut` array, or a tuple of them in order, and changes no input. A `mut` argument
    that is left out starts as zeros. With `bundles`, the arrays of a `mut` bundle come back as one dict.
    """
    return Function(kernel, bundles)


def indexed(tensor: torch.Tensor, *indices: Any) -> IndexedTensor:
    """An argument for an `indexed` parameter, with one list of indices, or None, for each first axis."""

    def convert(each: Any) -> Any:
        return torch.as_tensor(each, dtype=torch.int64 if isinstance(each, range) else None, device=tensor.device)

    return index_tensor(tensor, indices, convert)


# The base class is there only so that `torch.library.opcheck` takes it, and finds the operator in `_opoverload`.
class Function(torch.library.CustomOpDef):  # type: ignore[misc]
    def __init__(self, kernel: Kernel, bundles: bool) -> None:
        self._kernel, self._bundles, self._name = kernel, bundles, pure.register(kernel)
        self._layout = Operands(kernel, _as_tensor, _as_numbers)
        with _defining:
            self._opoverload = _define(self._name, self._layout)
        self.__name__, self.__doc__ = kernel.name, kernel.__doc__
        self.__signature__ = self._layout.python_signature()

    def __repr__(self) -> str:
        return f"<kcc function {self.__name__}{self.__signature__} for torch>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._kernel, self._bundles)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        operands = self._layout.flatten(arguments, keywords)
        if torch.compiler.is_compiling():
            new = self._opoverload(*_pack(self._layout.slots, operands))
        else:
            new = _forward(self._name, self._layout, operands)
        return self._layout.results(operands, new, self._bundles)

    def operands(self, /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """A call's arguments as the registered operator takes them, with bundles and structs flattened."""
        return tuple(_pack(self._layout.slots, self._layout.flatten(arguments, keywords)))


def _as_tensor(value: Any) -> Any:
    return value if isinstance(value, torch.Tensor) else None


def _as_numbers(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        if value.requires_grad or _is_transformed() or _has_tangent(value):
            raise TypeError("got a tensor that may need a derivative: pass a number, or declare an array such as f32[]")
        return value.tolist()
    return list(value) if isinstance(value, np.ndarray) and value.ndim else value


def _define(name: str, layout: Operands) -> Any:
    slots, known_as = layout.slots, "k" * (not name[0].isascii()) + re.sub(r"[^A-Za-z0-9_]", "_", name)
    if not hasattr(torch.ops.kcc, known_as):
        _library.define(f"{known_as}({_schema(slots)}) -> Tensor[]", tags=(torch.Tag.pt2_compliant_tag,))
        for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
            _library.impl(known_as, lambda *packed: _forward(name, layout, _unpack(slots, packed)), key)
    return getattr(torch.ops.kcc, known_as).default


def _schema(slots: Sequence[Slot]) -> str:
    if len(slots) > _MOST_OPERANDS:
        return "Tensor[] tensors, Scalar[] numbers, int[] counts"
    return ", ".join(
        f"{_TYPES[slot.kind]}{'?' * slot.optional} a{at}{'=None' * all(later.optional for later in slots[at:])}"
        for at, slot in enumerate(slots)
    )


def _pack(slots: Sequence[Slot], operands: Sequence[Any]) -> Sequence[Any]:
    """Too many operands go in two lists, with how many items each has there."""
    if len(slots) <= _MOST_OPERANDS:
        return operands
    tensors: list[Any] = []
    numbers: list[Any] = []
    counts = []
    for at, slot in enumerate(slots):
        items = operands[at] if slot.kind == "numbers" else [] if operands[at] is None else [operands[at]]
        if _TYPES[slot.kind] == "Tensor":
            tensors += items
        else:
            numbers += items
        counts.append(len(items))
    return tensors, numbers, counts


def _unpack(slots: Sequence[Slot], packed: Sequence[Any]) -> list[Any]:
    if len(slots) <= _MOST_OPERANDS:
        return [*packed, *[None] * (len(slots) - len(packed))]
    tensors, numbers, operands = iter(packed[0]), iter(packed[1]), []
    for slot, count in zip(slots, packed[2], strict=True):
        items = [next(tensors if _TYPES[slot.kind] == "Tensor" else numbers) for _ in range(count)]
        operands.append(items if slot.kind == "numbers" else items[0] if items else None)
    return operands


@_untraced
def _forward(name: str, layout: Operands, operands: Sequence[Any]) -> Sequence[Any]:
    recipe, tensors, numbers = pure.forward(name, layout, operands, _outline)
    if not any(isinstance(number, _SYMBOLIC) for number in numbers):
        numbers = pure.find_build(name, recipe.build).plain(numbers)
    if not tensors:  # the operator finds its device from a tensor, so the first result starts on the default one
        recipe, tensors = recipe._replace(given=recipe.wanted[:1]), _blank(recipe, numbers, None, torch.zeros)[:1]
    return _apply(numbers, recipe, tensors)


def _outline(tensor: torch.Tensor) -> pure.Outline:
    if tensor.layout is not torch.strided or tensor.is_nested:
        raise TypeError("needs a dense tensor, but got a sparse or nested one")
    return pure.Outline(tensor_dtype(tensor.dtype), tensor.shape)


@cache
def _their_dtype(dtype: DType) -> torch.dtype:
    return getattr(torch, dtype.name)


def _is_transformed() -> bool:
    """Whether this is inside `torch.func`."""
    return bool(torch._C._are_functorch_transforms_active())


def _apply(numbers: Sequence[Any], recipe: Recipe, tensors: Sequence[Any]) -> Sequence[Any]:
    return list(_run(to_text(recipe), numbers, tensors))


def _blank(recipe: Recipe, numbers: Sequence[Any], device: Any, make: Callable[..., Any]) -> list[Any]:
    build = pure.find_build(recipe.kernel, recipe.build)
    return [
        make(build.shape(place, numbers), dtype=_their_dtype(build.dtype(("value", place))), device=device)
        for _, place in recipe.wanted
    ]


def _common_device(recipe: Recipe, tensors: Sequence[Any]) -> Any:
    first, *others = (tensor.device for tensor in tensors)
    for (role, place), device in zip(recipe.given[1:], others, strict=True):
        if device != first:
            signature = pure.find_build(recipe.kernel, recipe.build).signature
            name = "an index array" if role == "index" else f"'{signature.arrays[place].name}'"
            raise ValueError(
                f"kernel '{signature.name}' needs all its tensors on one device, but {name} is on {device} and "
                f"'{signature.arrays[recipe.given[0][1]].name}' on {first}"
            )
    return first


@_untraced
def _launch(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    recipe = from_text(text)
    build, where = pure.find_build(recipe.kernel, recipe.build), _common_device(recipe, tensors)
    device = pure.find_device(recipe.kernel, where.type, where.index or 0)
    binding, given = build.bind(numbers), dict(zip(recipe.given, tensors, strict=True))
    buffers, views = {}, {}
    for key, is_written in build.buffers(recipe):
        tensor = given.get(key)
        dtype = given[key].dtype if key[0] == "index" else _their_dtype(build.dtype(key))
        if tensor is None:
            tensor = torch.zeros(build.shape(key[1], numbers), dtype=dtype, device=where)
        elif tensor.dtype is not dtype:
            tensor = tensor.to(dtype, memory_format=torch.contiguous_format)
        elif is_written:
            tensor = tensor.clone(memory_format=torch.contiguous_format)
        buffers[key], views[key] = tensor, tensor_view(tensor, device)
    with on_stream(device, torch._C._cuda_getCurrentRawStream(where.index) if device.target == "cuda" else 0):
        build.launch(recipe.kind, binding, device, views)
    results = [(buffers[key], _their_dtype(build.dtype(("value", key[1])))) for key in recipe.wanted]
    return [tensor if tensor.dtype is dtype else tensor.to(dtype) for tensor, dtype in results]


def _pretend(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    recipe = from_text(text)
    return _blank(recipe, numbers, _common_device(recipe, tensors), torch.empty)


@_untraced
def _record(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    if (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)) or any(map(_has_tangent, tensors)):
        with enable_single_level_autograd_function():
            return list(_Recorded.apply(text, numbers, *tensors))
    return _below_autograd(text, numbers, *tensors)


def _has_tangent(tensor: torch.Tensor) -> bool:
    """There is one level. Python does not know of it when a compiled graph has entered it."""
    return forward_ad.unpack_dual(tensor, level=0).tangent is not None


def _below_autograd(text: str, numbers: Sequence[Any], *tensors: Any) -> tuple[Any, ...]:
    with torch._C._AutoDispatchBelowAutograd():
        return tuple(_run(text, numbers, tensors))


def _remember(context: Any, inputs: Sequence[Any], output: Sequence[Any]) -> None:
    text, context.numbers, *tensors = inputs
    context.recipe = recipe = from_text(text)
    kept = [tensor if keep else None for tensor, keep in zip(tensors, derivatives.kept(recipe), strict=True)]
    context.save_for_backward(*kept)
    context.save_for_forward(*kept)
    context.set_materialize_grads(False)
    context.mark_non_differentiable(*(each for each in output if not each.is_floating_point()))
    context.device = output[0].device


class _Recorded(_SingleLevelFunction):  # type: ignore[misc]
    """It records for one level of `torch.func`, as PyTorch's own operators do. The dispatcher goes through the rest."""

    @staticmethod
    def forward(context: Any, *inputs: Any) -> tuple[Any, ...]:
        with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
            output = _below_autograd(*inputs)
        _remember(context, inputs, output)
        return output

    @staticmethod
    @_untraced
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        asked, apply = context.needs_input_grad[2:], partial(_apply, context.numbers)
        return None, None, *derivatives.pull_back(context.recipe, context.saved_tensors, asked, seeds, apply)

    @staticmethod
    @_untraced
    def jvp(context: Any, _text: None, _numbers: None, *tangents: Any) -> tuple[Any, ...]:
        apply = partial(_apply, context.numbers)
        with forward_ad._set_fwd_grad_enabled(True):  # or an outer `jvp` would take the tangents for constants
            saved = [
                each if each is None else forward_ad.unpack_dual(each, level=0)[0] for each in context.saved_tensors
            ]
            found = derivatives.push_forward(context.recipe, saved, tangents, apply)
        for at, tangent in enumerate(found):
            if tangent is None:  # PyTorch needs one for each float
                alone = context.recipe._replace(wanted=context.recipe.wanted[at : at + 1])
                (zeros,) = _blank(alone, context.numbers, context.device, torch.zeros)
                found[at] = zeros if zeros.is_floating_point() else None
        return tuple(found)


@_untraced
def _each_item(info: Any, axes: Sequence[Any], text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Any:
    recipe = from_text(text)

    def one(at: int) -> Sequence[Any]:
        pairs = zip(tensors, axes[2], strict=True)
        return _apply(numbers, recipe, [each if axis is None else each.select(axis, at) for each, axis in pairs])

    if info.batch_size:
        results = [torch.stack(column) for column in zip(*map(one, range(info.batch_size)), strict=True)]
    else:
        results = [each[None][:0] for each in _blank(recipe, numbers, tensors[0].device, torch.empty)]
    return results, [0] * len(results)


_library.define("run(str recipe, Scalar[] numbers, Tensor[] tensors) -> Tensor[]", tags=(torch.Tag.pt2_compliant_tag,))
_library.impl("run", _launch, "CompositeExplicitAutograd")
_library.impl("run", _record, "Autograd")
torch.library.register_fake("kcc::run", _pretend, lib=_library)
torch.library.register_vmap("kcc::run", _each_item, lib=_library)
_run = torch.ops.kcc.run.default
