"""The host's side of an interpreted launch: binds dimensions, and holds each view's cells as a flat list.

Cells are copied in at first use and out at the end, so an argument that overlaps a written one is read as it was.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kcc.ir.expr import Expr, evaluate, operation
from kcc.ir.interpret.state import InterpreterError, garbage
from kcc.ir.nodes import Buffer, View
from kcc.ir.program import Argument, DataType, Signature
from kcc.ir.types import BF16, BOOL, Number, Type

Array = NDArray[Any]


def dtype_name(type: Type) -> str:
    """NumPy's name for a scalar type."""
    if type in (BOOL, BF16):
        return "bool" if type is BOOL else "bfloat16"
    return {"f": "float", "i": "int", "u": "uint"}[type.name[0]] + str(type.bits)


class Launch:
    def __init__(
        self,
        signature: Signature,
        values: Mapping[str, Any],
        companions: Mapping[str, Mapping[str, Array]],
        indices: Mapping[str, Sequence[Array | None]],
    ) -> None:
        self._arguments = {argument.name: argument for argument in signature.arguments}
        self._given = {"value": values, **companions}
        self._indices = indices
        self._known: dict[Expr, Number] = {}
        self._cells: dict[View, list[Number]] = {}
        self._written: dict[View, Buffer] = {}
        if missing := [name for name in self._arguments if name not in values]:
            raise TypeError(f"kernel {signature.name} needs {', '.join(missing)}")
        if unknown := [
            name for given in (*self._given.values(), indices) for name in given if name not in self._arguments
        ]:
            raise TypeError(f"kernel {signature.name} has no argument {unknown[0]}")
        extents = [pair for argument in signature.arguments for pair in self._bind(argument)]
        for _, expr, extent in reversed(extents):
            if expr in signature.dimensions:
                self._known[expr] = extent
        for name, expr, extent in extents:
            if self.evaluate(expr) != extent:
                raise ValueError(f"{name} has an extent of {extent} where {self.evaluate(expr)} is needed")

    def _bind(self, argument: Argument) -> Iterator[tuple[str, Expr, int]]:
        """Answers the launch's questions about an argument, and gives each extent as declared and as found."""
        name, value = argument.name, self._given["value"][argument.name]
        if argument.shape is None:
            for number, scalar in enumerate(scalars(argument.type, value)):
                self._known[name] = self._known["part", name, number] = scalar
            return
        rank = len(argument.shape)
        if value.ndim < rank or value.shape[rank:] != argument.type.shape:
            raise ValueError(f"{name} has shape {value.shape}, but needs {rank} axes of {argument.spelling}")
        self._known["wanted", name] = argument.mut or name in self._given["grad"]
        for axis, index in zip(range(rank), self._indices.get(name, [None] * rank), strict=True):
            self._known["base", name, axis] = value.shape[axis]
            self._known["indexed", name, axis] = index is not None
            yield name, argument.shape[axis], value.shape[axis] if index is None else len(index)

    def evaluate(self, expr: Expr) -> Number:
        if isinstance(expr, int) or operation(expr):
            return evaluate(expr, lambda leaf: int(self._known[leaf]))
        return self._known[expr]

    def shape(self, buffer: Buffer) -> tuple[int, ...]:
        return tuple(int(self.evaluate(extent)) for extent in buffer.shape)

    def cells(self, buffer: Buffer, written: bool = False) -> list[Number]:
        """An absent array has no cells, whatever its shape, so that touching one is caught."""
        buffer = buffer.base or buffer
        view = buffer.view
        assert view is not None
        if view not in self._cells:
            self._cells[view] = self._read(buffer, view)
        if written and view.role != "scratch":
            if view.role == "index" or not (view.role.startswith("grad") or self._arguments[view.array].mut):
                raise InterpreterError(f"the program writes {buffer.name}, which is read-only")
            self._written[view] = buffer
        return self._cells[view]

    def _read(self, buffer: Buffer, view: View) -> list[Number]:
        shape = self.shape(buffer)
        if view.role == "scratch":
            if min(shape, default=0) < 0:
                raise InterpreterError(f"scratch {buffer.name} has shape {shape}")
            return garbage(buffer.element, prod(shape))
        array = self._array(view)
        if array is None:
            wanted = view.role != "index" and (view.role == "tangent" or self._known["wanted", view.array])
            return [0.0] * prod(shape) if wanted else []
        if array.shape != shape:
            raise ValueError(f"the {view.role} array of {view.array} has shape {array.shape}, not {shape}")
        if view.role != "index" and array.dtype.name != dtype_name(buffer.element):
            raise TypeError(f"the {view.role} array of {view.array} holds {array.dtype}, not {buffer.element}")
        cells: list[Number] = array.astype(dtype_name(buffer.element.computed)).ravel().tolist()
        return cells

    def _array(self, view: View) -> Array | None:
        if view.role == "index":
            index = self._indices[view.array][view.axis] if view.array in self._indices else None
            return None if index is None else np.asarray(index)
        array: Array | None = self._given[view.role].get(view.array)
        for name in view.field:
            array = None if array is None else array[name]
        return array

    def write_back(self) -> None:
        for view, buffer in self._written.items():
            if (array := self._array(view)) is not None:
                array[...] = np.array(self._cells[view], dtype_name(buffer.element.computed)).reshape(array.shape)


def scalars(type: DataType, value: Any) -> Iterator[Number]:
    """A by-value argument's scalars in memory order. A struct is a NumPy record, a mapping or a sequence."""
    if type.shape:
        if len(value) != type.shape[0]:
            raise ValueError(f"expected {type.shape[0]} items, got {value!r}")
        for item in value:
            yield from scalars(DataType(type.base, type.shape[1:]), item)
    elif isinstance(type.base, Type):
        yield type.base.coerce(np.asarray(value).item())
    else:
        for number, (name, member) in enumerate(type.base.fields):
            yield from scalars(member, value[number] if isinstance(value, Sequence) else value[name])
