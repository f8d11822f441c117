"""A printed kernel's parameters and grid: an array for each view, and a scalar for whatever else the launch supplies.

A launch expression is printed in place where the language can say it briefly. Any other becomes a parameter.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from math import prod

from kcc.back.source.schedule import Schedule
from kcc.back.source.syntax import ATOM, PRECEDENCE, UNARY, Names, Text, apply, binary, identifier
from kcc.ir.expr import Expr, leaves, operation
from kcc.ir.nodes import Buffer, Input, Kernel, View
from kcc.ir.program import Argument, DataType, Signature
from kcc.ir.types import BOOL, F32, F64, I32, Type

_LONGEST_IN_PLACE = 40
_PREFIXES = {"grad": "d_", "tangent": "t_", "grad_tangent": "td_"}
_ROLES = ("value", "index", "tangent", "grad", "grad_tangent", "scratch")
_SHORT_PREFIXES = {("vec", F32): "", ("vec", F64): "d", ("vec", I32): "i", ("mat", F32): "", ("mat", F64): "d"}


def view_name(buffer: Buffer) -> str:
    view = buffer.view
    assert view is not None
    name = _PREFIXES.get(view.role, "") + "_".join([view.array, *view.field])
    return identifier(f"{name}_index{view.axis}" if view.role == "index" else name)


def describe(expr: Expr) -> str:
    """A launch expression, for a comment."""
    return str(_spell(expr, {}))


def _spell(expr: Expr, names: dict[Expr, str]) -> Text:
    if parts := operation(expr):
        symbol, left, right = parts[0], _spell(parts[1], names), _spell(parts[2], names)
        return binary(left, symbol, right) if symbol in PRECEDENCE else apply(symbol, left, right)
    if isinstance(expr, int):
        return Text(str(expr), UNARY if expr < 0 else ATOM)
    return Text(names.get(expr) or _leaf_name(expr))


def _leaf_name(leaf: Expr) -> str:
    match leaf:
        case ("wanted", argument):
            return identifier(f"want_d_{argument}")
        case ("indexed", argument, axis):
            return identifier(f"has_{argument}_index{axis}")
        case (kind, argument, number):
            return identifier(f"{argument}_{kind}{number}")
    return identifier(str(leaf))


def _scalars(name: str, type: DataType) -> Iterator[tuple[str, Type]]:
    """A name and a type for each scalar of a by-value argument, in memory order."""
    is_vector = len(type.shape) == 1 and prod(type.shape) <= 4 and isinstance(type.base, Type)
    for cell in itertools.product(*map(range, type.shape)):
        path = "_".join([name, *("xyzw"[index] if is_vector else str(index) for index in cell)])
        if isinstance(type.base, Type):
            yield path, type.base.computed
        else:
            for member, member_type in type.base.fields:
                yield from _scalars(f"{path}_{member}", member_type)


class Parameters:
    def __init__(self, kernel: Kernel, signature: Signature, schedule: Schedule, names: Names) -> None:
        self.meanings: dict[str, Buffer | Expr] = {}
        self.notes: list[str] = []
        self.inputs: dict[Input, Text] = {}
        self.arrays: dict[View, tuple[str, int]] = {}
        """Each view's name, and how many of its last axes are a vector's or a matrix's."""
        self._index, self._names, self._dimensions = kernel.index, names, set(signature.dimensions)
        self._arguments = {argument.name: argument for argument in signature.arguments}
        self._spellings: dict[Expr, str] = {}
        self._computed: dict[tuple[Expr, Type], Text] = {}
        self._scalars: list[str] = []
        self._parts = {a.name: list(_scalars(a.name, a.type)) for a in signature.arguments if a.shape is None}

        axes = {"grid": [names.claim(axis.name) for axis in kernel.grid]}
        axes["thread"] = [names.claim(axis.name) for axis in kernel.threads]
        views = self._name_arrays(schedule)
        spans = [f"{self._bound(axis.start)}..{self._bound(axis.stop)}" for axis in kernel.grid]
        spans += [f"threads({axis.stop})" for axis in kernel.threads]
        ranges = [f"{name} in {span}" for name, span in zip(axes["grid"] + axes["thread"], spans, strict=True)]
        self.grid = f" for {', '.join(ranges)}" if ranges else ""
        for value in schedule.inputs:
            is_launch = value.kind == "launch"
            self.inputs[value] = (
                self._launch(value.key, value.type) if is_launch else Text(axes[value.kind][value.number])
            )
        arrays = [self._declare(view, buffer, schedule.is_written(buffer)) for view, buffer in views.items()]
        self.declarations = self._scalars + arrays

    def _name_arrays(self, schedule: Schedule) -> dict[View, Buffer]:
        places = {name: place for place, name in enumerate(self._arguments)}
        views = {buffer.view: buffer for buffer in schedule.buffers if buffer.view}
        order = sorted(views, key=lambda view: (_ROLES.index(view.role), places.get(view.array, 0), view.axis))
        for view in order:
            buffer, name = views[view], self._names.claim(view_name(views[view]))
            self.meanings[name] = buffer
            self.arrays[view] = name, _element_axes(buffer, self._arguments.get(view.array))
        for extent in (extent for view in order for extent in views[view].shape):
            is_dimension = extent in self._dimensions or (isinstance(extent, tuple) and extent[0] == "base")
            if is_dimension and extent not in self._spellings:
                self._spellings[extent] = self._names.claim(_leaf_name(extent))
        return {view: views[view] for view in order}

    def _declare(self, view: View, buffer: Buffer, written: bool) -> str:
        name, inner = self.arrays[view]
        outer, sizes = buffer.shape[: len(buffer.shape) - inner], buffer.shape[len(buffer.shape) - inner :]
        element = str(buffer.element)
        if inner:
            kind = "vec" if inner == 1 else "mat"
            prefix = _SHORT_PREFIXES.get((kind, buffer.element))
            is_short = prefix is not None and len(set(sizes)) == 1 and sizes[0] in (2, 3, 4)
            element = f"{prefix}{kind}{sizes[0]}" if is_short else f"{kind}<{element}, {', '.join(map(str, sizes))}>"
        extents = []
        for extent in outer:
            known = self._is_sayable(extent, self._index) and all(leaf in self._spellings for leaf in leaves(extent))
            extents.append(str(_spell(extent, self._spellings)) if known else "_")
        return f"{name}: {'mut ' * written}{element}[{', '.join(extents)}]"

    def _bound(self, expr: Expr) -> Text:
        return self._launch(expr, self._index)

    def _launch(self, expr: Expr, type: Type) -> Text:
        if not self._is_sayable(expr, type) or (operation(expr) and len(describe(expr)) > _LONGEST_IN_PLACE):
            if (expr, type) not in self._computed:
                name = self._add_scalar(expr, "size" if operation(expr) else f"{_leaf_name(expr)}_{type}", type)
                self.notes.append(f"The host passes {name} = {describe(expr)}.")
                self._computed[expr, type] = Text(name)
            return self._computed[expr, type]
        for leaf in leaves(expr):
            if leaf not in self._spellings:
                self._spellings[leaf] = self._add_scalar(leaf, *self._leaf(leaf))
        return _spell(expr, self._spellings)

    def _add_scalar(self, expr: Expr, hint: str, type: Type) -> str:
        name = self._names.claim(hint)
        self.meanings[name] = expr
        self._scalars.append(f"{name}: {type}")
        return name

    def _is_sayable(self, expr: Expr, type: Type) -> bool:
        if parts := operation(expr):
            return parts[0] != "digits" and type.is_integer and all(self._is_sayable(part, type) for part in parts[1:])
        return type.lowest <= expr <= type.highest if isinstance(expr, int) else self._leaf(expr)[1] is type

    def _leaf(self, leaf: Expr) -> tuple[str, Type]:
        """The parameter name and type for a leaf of a launch expression."""
        match leaf:
            case ("part", str(argument), int(number)):
                return self._parts[argument][number]
            case str() if leaf in self._parts:
                return self._parts[leaf][0]
            case ("wanted" | "indexed", *_):
                return _leaf_name(leaf), BOOL
        return _leaf_name(leaf), self._index


def _element_axes(buffer: Buffer, argument: Argument | None) -> int:
    if not argument or not buffer.view or buffer.view.field or buffer.view.role in ("index", "scratch"):
        return 0
    return len(argument.type.shape) if "[" not in argument.spelling else 0
