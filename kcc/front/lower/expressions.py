"""Lowers expressions. One that names memory gives a place, and is loaded only by whoever needs its value."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod

from kcc.diagnostics import error
from kcc.front import typed as t
from kcc.front.lower import allocations, arithmetic, arrays, calls, launch_rules, programs, storage, tiles
from kcc.front.lower.arrays import ArrayView, Binding, Closure
from kcc.front.lower.emitter import Emitter
from kcc.front.lower.storage import Cells, Memory, Place, Span
from kcc.front.parse.quoting import quoted
from kcc.front.types import Array, Fixed, Numeric, Record, Reference, Tuple, ValueType
from kcc.ir.nodes import Const, Value, const
from kcc.ir.ops import ATOMIC_COMBINES
from kcc.ir.types import I32


def type_of(expr: t.Expr | t.Variable) -> ValueType:
    assert not isinstance(expr.type, Reference), expr
    return expr.type


def numeric_of(expr: t.Expr) -> Numeric:
    assert isinstance(expr.type, Numeric), expr
    return expr.type


@dataclass
class Activation:
    """One lowering of a kernel's or a function's body, and what its variables stand for."""

    b: Emitter
    bindings: dict[t.Variable, Binding] = field(default_factory=dict)
    around: arrays.Environment | None = None
    """For a function with no name, where it was written."""
    rule: launch_rules.Region | None = None

    def look_up(self, variable: t.Variable) -> Binding:
        return (
            self.around.look_up(variable) if self.around and variable not in self.bindings else self.bindings[variable]
        )

    def companion(self, array: ArrayView, name: str) -> ArrayView:
        if self.rule:
            return self.rule.companion(array, name)
        assert self.around is not None
        return self.around.companion(array, name)

    def view(self, expr: t.Expr) -> ArrayView:
        view = self.binding(expr)
        assert isinstance(view, ArrayView), expr
        return view

    def scalars(self, expr: t.Expr) -> list[Value]:
        return storage.scalars(self.b, self.place(expr), type_of(expr))

    def scalar(self, expr: t.Expr) -> Value:
        (value,) = self.scalars(expr)
        return value

    def value(self, expr: t.Expr) -> Place:
        return storage.frozen(self.b, self.place(expr), type_of(expr))

    def place(self, expr: t.Expr) -> Place:
        place = self.binding(expr)
        assert isinstance(place, tuple), expr
        return place

    def binding(self, expr: t.Expr) -> Binding:
        """Leaves the builder's position at the expression, so that loading from the result is located there."""
        self.b.position = expr.at
        binding = self._lower(expr)
        self.b.position = expr.at
        return binding

    def _lower(self, expr: t.Expr) -> Binding:
        b = self.b
        match expr:
            case t.Read():
                return self.look_up(expr.variable)
            case t.Apply(name="barrier"):
                b.barrier()
                return ()
            case t.Apply():
                operands = [self.scalars(operand) for operand in expr.operands]
                b.position, result = expr.at, numeric_of(expr)
                values = arithmetic.apply(b, expr.name, result, [numeric_of(each) for each in expr.operands], operands)
                return (Cells(values, result.shape),)
            case t.OnTiles():
                return storage.place_of(tiles.lower(self, expr), type_of(expr))
            case t.Literal():
                return (Cells([b.literal(numeric_of(expr).element, expr.value)], ()),)
            case t.Index():
                return self._index(expr)
            case t.Known():
                return storage.place_of(expr.scalars, type_of(expr))
            case t.Field():
                assert isinstance(expr.base.type, Record | Tuple)
                return storage.part(self.place(expr.base), expr.base.type, expr.number)
            case t.Member():
                members = self.binding(expr.base)
                assert isinstance(members, dict)
                if isinstance(expr.type, Numeric) and not expr.type.shape and expr.type.element.is_integer:
                    # A bundle's dimensions have the index type of whoever made it.
                    return _converted(b, members[expr.name], expr.type)
                return members[expr.name]
            case t.Slice():
                return self._slice(expr)
            case t.Closure():
                return Closure(expr.instance, self, self.rule)
            case t.Derivative():
                function = self.binding(expr.function)
                assert isinstance(function, Closure)
                return replace(function, derivatives=(*function.derivatives, expr))
            case t.Invoke():
                return calls.invoke(self, expr)
            case t.Companion():
                return arrays.map_views(self.binding(expr.base), lambda view: self.companion(view, expr.name))
            case t.Detached():
                return arrays.detach(b, self.binding(expr.base))
            case t.Differentiate():
                launch_rules.differentiate(self, expr)
                return ()
            case t.Pullback():
                launch_rules.pull_back(self, expr)
                return ()
            case t.OnTarget():
                return programs.on_target(b, expr.target)
            case t.Unsqueezed():
                return programs.unsqueezed(b, self.view(expr.base))
            case t.Allocation() | t.Duplicate() | t.NewBundle():
                return allocations.lower(self, expr)
            case t.Swizzle():
                (store,) = self.place(expr.base)
                picked = [storage.at(b, store, [const(I32, number)]) for number in expr.components]
                return storage.place_of([storage.read(b, each, ())[0] for each in picked], type_of(expr))
            case t.Whole():
                return (
                    arrays.contents(b, self.view(expr.base))
                    if isinstance(expr.base.type, Array)
                    else self.place(expr.base)
                )
            case t.Aggregate():
                return self._aggregate(expr)
            case t.Conditional():
                return self._conditional(expr)
            case t.Atomic():
                (store,) = self.place(expr.target)
                operands = [self.scalars(operand) for operand in expr.operands]
                b.position = expr.at
                return storage.place_of(self.atomic(expr.name, store, numeric_of(expr), operands), type_of(expr))
        assert isinstance(expr, t.Call), expr
        return calls.call(self, expr)

    def _index(self, expr: t.Index) -> Binding:
        b, base = self.b, self.binding(expr.base)
        indices = [arrays.as_index(b, value) for index in expr.indices for value in self.scalars(index)]
        b.position = expr.at
        if isinstance(base, ArrayView):
            return arrays.index(b, base, indices)
        assert isinstance(base, tuple) and isinstance(expr.base.type, Numeric | Fixed)
        arrays.check(b, expr.label, indices, [const(I32, extent) for extent in expr.base.type.shape[: len(indices)]])
        return tuple([storage.at(b, store, indices) for store in base])

    def _slice(self, expr: t.Slice) -> Binding:
        b, base = self.b, self.binding(expr.base)
        if isinstance(base, ArrayView):
            if base.remaps:
                raise error(f"`{base.name}` is `indexed`, so it cannot be sliced", expr.at, "slice its indices instead")
            place, extents = arrays.contents(b, base), base.extents[len(base.indices) :]
        else:
            assert isinstance(base, tuple)
            shape = expr.base.type.shape if expr.cuts and isinstance(expr.base.type, Numeric | Fixed) else ()
            place, extents = base, tuple(const(I32, extent) for extent in shape)
        cuts: list[Value | Span] = []
        for cut in expr.cuts:
            if isinstance(cut, t.Span):
                bounds = [arrays.as_index(b, self.scalar(bound)) if bound else None for bound in (cut.start, cut.stop)]
                b.position = expr.at
                cuts.append(arrays.span(b, expr.label, bounds, cut.length, extents[len(cuts)]))
                continue
            for index in [arrays.as_index(b, value) for value in self.scalars(cut)]:
                b.position = expr.at
                arrays.check(b, expr.label, [index], [extents[len(cuts)]])
                cuts.append(index)
        place = tuple(storage.sliced(b, store, cuts) for store in place)
        lengths = (*(cut.length for cut in cuts if isinstance(cut, Span)), *extents[len(cuts) :])
        return ArrayView(quoted(expr.at), place, lengths) if isinstance(expr.type, Array) else place

    def _aggregate(self, expr: t.Aggregate) -> Place:
        if not isinstance(expr.type, Fixed):
            return tuple([store for part in expr.parts for store in self.value(part)])
        columns: list[list[Value]] = [[] for _ in expr.type.leaves]
        for part in expr.parts:
            for column, store, leaf in zip(columns, self.place(part), type_of(part).leaves, strict=True):
                column += storage.read(self.b, store, leaf.shape)
        return tuple(Cells(column, leaf.shape) for column, leaf in zip(columns, expr.type.leaves, strict=True))

    def _conditional(self, expr: t.Conditional) -> Place:
        b, type, condition = self.b, type_of(expr), self.scalar(expr.condition)
        if isinstance(condition, Const):
            return self.value(expr.then if condition.value else expr.otherwise)
        b.position = expr.at
        result = storage.variable(b, "", type)
        with b.when(condition) as branch:
            storage.copy(b, result, self.place(expr.then), type)
            branch.otherwise()
            storage.copy(b, result, self.place(expr.otherwise), type)
        return result

    def atomic(self, name: str, store: storage.Store, type: Numeric, operands: Sequence[list[Value]]) -> list[Value]:
        """Returns the old values."""
        operands = [storage.through(self.b, store, operand) for operand in operands]
        return storage.through(self.b, store, self._atomic(name, replace(store, is_detached=False), type, operands))

    def _atomic(self, name: str, store: storage.Store, type: Numeric, operands: Sequence[list[Value]]) -> list[Value]:
        """A `mut` parameter may turn out to be a thread's own, which needs nothing atomic."""
        b, size = self.b, prod(type.shape)
        if name == "atomic_sub":
            name, operands = "atomic_add", [[b.neg(value) for value in operands[0]]]
        operands = [arithmetic.spread(operand, size) for operand in operands]
        if is_shared(store):
            return storage.atomically(b, name, store, type.shape, *operands)
        old, new = storage.read(b, store, type.shape), operands[-1]
        if name in ATOMIC_COMBINES:
            new = arithmetic.apply(b, ATOMIC_COMBINES[name], type, [type, type], [old, new])
        elif name == "atomic_cas":
            rows = zip(old, *operands, strict=True)
            new = [b.select(b.eq(_bits(b, own), _bits(b, expected)), value, own) for own, expected, value in rows]
        storage.write(b, store, type.shape, new)
        return old


def is_shared(store: storage.Store) -> bool:
    """Whether other threads can reach it."""
    store = storage.underlying(store)
    return isinstance(store, Memory) and store.buffer.space != "local" and not store.buffer.is_scratch


def _converted(b: Emitter, integer: Binding, type: Numeric) -> Place:
    assert isinstance(integer, tuple)
    return storage.place_of([b.convert(storage.read(b, integer[0], ())[0], type.element)], type)


def _bits(b: Emitter, value: Value) -> Value:
    return b.bitcast(value, value.type.unsigned) if value.type.is_float else value
