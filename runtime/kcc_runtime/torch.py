"""Kernels as PyTorch operators.

Each kernel has an operator of its own, which `torch.compile` records. It checks the call, and decomposes into the
operator of one of the kernel's programs.
"""

from __future__ import annotations

import re
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from kcc_runtime.arrays.tensors import tensor_dtype
from kcc_runtime.errors import Error
from kcc_runtime.interop.call_spec import CallSpec, register
from kcc_runtime.interop.calls import Calls, Framework
from kcc_runtime.interop.operands import IndexedTensor, Operands, Placeholder, index_tensor
from kcc_runtime.kernel import Kernel
from kcc_runtime.launch.signature import Outline

try:
    import torch
except ImportError:
    raise Error("kcc_runtime.torch needs PyTorch: pip install torch, or install the [torch] extra") from None

from kcc_runtime.interop.torch import operators
from kcc_runtime.interop.torch.launching import blank

__all__ = ["function", "indexed"]

_MOST_OPERANDS = 60  # an operator has at most 64
_TYPES = {"number": "Scalar", "numbers": "Scalar[]", "array": "Tensor", "index": "Tensor", "dimension": "SymInt"}
_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_CASTABLE = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
_defining = threading.Lock()


def function(kernel: Kernel, *, bundles: bool = False, autocast: bool | torch.dtype = False) -> Function:
    """The kernel as a differentiable function of tensors, which runs where they are, on the current stream.

    It returns the new value of its one `mut` array, or a tuple of them in order, and changes no input. A `mut` argument
    that is left out starts as zeros. With `bundles`, the arrays of a `mut` bundle come back as one dict.

    Inside `torch.autocast`, `autocast=True` casts each float tensor to the region's dtype, and `autocast=dtype` to that
    one. Where the kernel does not take that, the tensor gets a dtype that it does.
    """
    return Function(kernel, bundles, autocast)


def indexed(tensor: torch.Tensor, *indices: Any) -> IndexedTensor:
    """An argument for an `indexed` parameter, with one list of indices, or None, for each first axis."""

    def convert(each: Any) -> Any:
        return torch.as_tensor(each, dtype=torch.int64 if isinstance(each, range) else None, device=tensor.device)

    return index_tensor(tensor, indices, convert)


# The base class is there only so that `torch.library.opcheck` takes it, and finds the operator in `_opoverload`.
class Function(torch.library.CustomOpDef):  # type: ignore[misc]
    def __init__(self, kernel: Kernel, bundles: bool, autocast: bool | torch.dtype = False) -> None:
        self._kernel, self._bundles, self._autocast, self._name = kernel, bundles, autocast, register(kernel)
        if not isinstance(autocast, bool) and autocast not in _CASTABLE.values():
            raise TypeError(f"autocast is True, False, torch.float32, bfloat16 or float16, not {autocast!r}")
        self._layout = Operands(kernel, _as_tensor, _as_numbers)
        self._calls = Calls(kernel, self._layout, Framework(("dtype", "shape", "layout"), _outline, _SYMBOLIC))
        columns = zip(*(build.arguments for build in kernel._builds), strict=True)
        bases = [{each.type.base for each in column if each.shape is not None} for column in columns]
        self._dtypes = [[dtype for name, dtype in _CASTABLE.items() if name in each] for each in bases]
        with _defining:
            self._opoverload = self._define()
        self.__name__, self.__doc__ = kernel.name, kernel.__doc__
        self.__signature__ = self._layout.python_signature()

    def __repr__(self) -> str:
        return f"<kcc function {self.__name__}{self.__signature__} for torch>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._kernel, self._bundles, self._autocast)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        operands = self._layout.flatten(arguments, keywords)
        if self._autocast:
            for at, dtypes in enumerate(self._dtypes):
                operands[at] = self._cast(operands[at], dtypes)
        if torch.compiler.is_compiling():
            new = self._opoverload(*_pack(self._layout.placeholders, operands))
        else:
            new = (_eager if _frame_hook() is None else _eager_untraced)(self._calls, operands)
        return self._layout.results(operands, new, self._bundles)

    def operands(self, /, *arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        """A call's arguments as the registered operator takes them, with bundles and structs flattened."""
        return tuple(_pack(self._layout.placeholders, self._layout.flatten(arguments, keywords)))

    def _cast(self, tensor: Any, dtypes: Sequence[Any]) -> Any:
        if not dtypes or tensor is None or tensor.dtype not in (torch.float32, torch.bfloat16, torch.float16):
            return tensor
        if not torch.is_autocast_enabled(tensor.device.type):
            return tensor
        wanted = torch.get_autocast_dtype(tensor.device.type) if self._autocast is True else self._autocast
        return tensor.to(wanted if wanted in dtypes else dtypes[0])

    def _define(self) -> Any:
        placeholders, calls = self._layout.placeholders, self._calls
        name = "k" * (not self._name[0].isascii()) + re.sub(r"[^A-Za-z0-9_]", "_", self._name)
        if not hasattr(torch.ops.kcc, name):
            operators.define_programs(self._name, name, self._kernel.name)
            operators.library.define(
                f"{name}({_schema(placeholders)}) -> Tensor[]", tags=(torch.Tag.pt2_compliant_tag,)
            )
            for key in ("CompositeImplicitAutograd", "FuncTorchBatchedDecomposition"):
                operators.library.impl(name, lambda *packed: _decomposed(calls, _unpack(placeholders, packed)), key)
        return getattr(torch.ops.kcc, name).default


def _as_tensor(value: Any) -> Any:
    return value if isinstance(value, torch.Tensor) and not value.is_nested else None


def _as_numbers(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        if value.requires_grad or operators.is_transformed() or operators.has_tangent(value):
            raise TypeError("got a tensor that may need a derivative: pass a number, or declare an array such as f32[]")
        return value.tolist()
    return list(value) if isinstance(value, np.ndarray) and value.ndim else value


def _outline(dtype: torch.dtype, shape: Any, layout: torch.layout) -> Outline:
    if layout is not torch.strided:
        raise TypeError("needs a dense tensor, but got a sparse or nested one")
    return Outline(tensor_dtype(dtype), shape)


def _run_of(calls: Calls, operands: Sequence[Any]) -> tuple[list[Any], CallSpec, list[Any]]:
    spec, tensors, numbers = calls.run_of(operands)
    if not tensors:  # the operator finds its device from a tensor, so the first result starts on the default one
        spec = spec.derived("forward", spec.wanted[:1], spec.wanted)
        tensors = blank(spec, numbers, None, torch.zeros)[:1]
    return numbers, spec, tensors


def _eager(calls: Calls, operands: Sequence[Any]) -> Sequence[Any]:
    return operators.apply_eagerly(*_run_of(calls, operands))


_eager_untraced, _frame_hook = operators.untraced(_eager), torch._C._dynamo.eval_frame.get_eval_frame_callback


@operators.untraced
def _decomposed(calls: Calls, operands: Sequence[Any]) -> Sequence[Any]:
    numbers, spec, tensors = _run_of(calls, operands)
    for place in range(len(spec.signature.numbers)):
        # Pass a symbolic float as a tensor, or `torch.compile` would recompile for each of its values.
        if isinstance(numbers[place], torch.SymFloat):
            spec = spec.derived("forward", (*spec.given, ("part", place)), spec.wanted)
            tensors.append(torch.ones((), dtype=torch.float64, device="cpu") * numbers[place])
            numbers[place] = 0
    return operators.apply(numbers, spec, tensors)


def _schema(placeholders: Sequence[Placeholder]) -> str:
    if len(placeholders) > _MOST_OPERANDS:
        return "Tensor[] tensors, Scalar[] numbers, int[] counts"
    return ", ".join(
        f"{_TYPES[each.kind]}{'?' * each.optional} a{at}{'=None' * all(later.optional for later in placeholders[at:])}"
        for at, each in enumerate(placeholders)
    )


def _pack(placeholders: Sequence[Placeholder], operands: Sequence[Any]) -> Sequence[Any]:
    """Too many operands go in two lists, with how many items each has there."""
    if len(placeholders) <= _MOST_OPERANDS:
        return operands
    tensors: list[Any] = []
    numbers: list[Any] = []
    counts = []
    for at, placeholder in enumerate(placeholders):
        items = operands[at] if placeholder.kind == "numbers" else [] if operands[at] is None else [operands[at]]
        if _TYPES[placeholder.kind] == "Tensor":
            tensors += items
        else:
            numbers += items
        counts.append(len(items))
    return tensors, numbers, counts


def _unpack(placeholders: Sequence[Placeholder], packed: Sequence[Any]) -> list[Any]:
    if len(placeholders) <= _MOST_OPERANDS:
        return [*packed, *[None] * (len(placeholders) - len(packed))]
    tensors, numbers, operands = iter(packed[0]), iter(packed[1]), []
    for placeholder, count in zip(placeholders, packed[2], strict=True):
        items = [next(tensors if _TYPES[placeholder.kind] == "Tensor" else numbers) for _ in range(count)]
        operands.append(items if placeholder.kind == "numbers" else items[0] if items else None)
    return operands
