"""Finds contractions: sums of products in which each factor ignores some axes of the grid, as in a matrix product.

    for b, i, j { for p { total += left(b, i, p) * right(b, p, j); } }

The axes that only the left factor has are the rows, those that only the right has are the columns, and the rest are the
batch. Each group may have several axes, and the sum several loops. A factor is any code without loops or effects, and a
branch around a term is a mask on the factor that it fits. So a convolution is a contraction too.

It does not handle a loop whose bounds differ between rows or columns, or a term that mixes rows with columns in any way
but by multiplying, as a distance does.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from kcc.analysis.accesses import Accesses
from kcc.analysis.counters import of_dimensions
from kcc.analysis.definitions import Definitions
from kcc.analysis.effects import block_effects, effects, reloaded_buffers
from kcc.analysis.precision import exact_in
from kcc.analysis.reductions import Reductions
from kcc.ir import expr
from kcc.ir.builder import TRUE
from kcc.ir.expr import Expr
from kcc.ir.nodes import Block, Const, Input, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, input_value, launch_expr
from kcc.ir.types import F32
from kcc.target import Precision

_SHORTEST = 8
_MOST_PRODUCTS, _MOST_TERMS, _LARGEST = 4, 24, 600
_ROUNDINGS = ("round_f16", "round_bf16")

Mask = tuple[Value, bool]
Counters = frozenset[Value]


@dataclass(frozen=True)
class Factor:
    """The product of some values where all the masks hold, and otherwise zero."""

    values: tuple[Value, ...] = ()
    masks: tuple[Mask, ...] = ()


@dataclass(frozen=True)
class Product:
    left: Factor
    right: Factor
    precision: Precision
    derivative: Value | None
    """The derivative factor of a `scale`, if any. Where it is zero the term is zero, even if the other is NaN."""


@dataclass(frozen=True)
class Share:
    """What one product adds to a sum: its total, times a factor that is the same for every term."""

    product: int
    weight: Factor
    is_negated: bool


@dataclass(frozen=True)
class Sum:
    shares: tuple[Share, ...]
    is_ordered: bool
    """Its one product must start from the loop's initial value, and take its terms in turn."""
    rounding: str | None
    """The op that the source applies after each term."""


@dataclass(frozen=True, eq=False)
class Contraction:
    kernel: Kernel
    nest: tuple[LoopOp, ...]
    batch: tuple[int, ...]
    sides: tuple[tuple[int, ...], tuple[int, ...]]
    """The grid axes of the rows, and those of the columns. The side with the smallest output stride is the columns."""
    products: tuple[Product, ...]
    sums: tuple[Sum, ...]
    """One for each result of the outermost loop."""
    checks: tuple[tuple[ReportOp, int], ...]
    """The nest's range checks, each with the side that decides it."""
    makes_nans: bool
    """Whether plain products may give NaN where the source has none, so that such a sum must be taken again."""
    dependence: Dependence

    def extent(self, side: int) -> Expr:
        return expr.product(self.kernel.grid[axis].length for axis in self.sides[side])

    def tiles(self, rows: int, columns: int) -> Expr:
        """How many tiles of this size cover the results."""
        sides = (expr.combine("/", expr.combine("+", self.extent(k), x - 1), x) for k, x in enumerate((rows, columns)))
        return expr.product((*sides, *(self.kernel.grid[axis].length for axis in self.batch)))

    @property
    def depth(self) -> Expr | None:
        """An upper bound on the number of terms in a sum, if one is known at launch."""
        lengths = [_longest(loop, self.kernel) for loop in self.nest]
        return None if None in lengths else expr.product(length for length in lengths if length is not None)

    def fits(self, value: Value, side: int) -> bool:
        """Whether the value can be recomputed without the other side's grid axes."""
        other = {input_value(self.kernel.index, "grid", axis) for axis in self.sides[1 - side]}
        return self.dependence.is_pure(value) and other.isdisjoint(self.dependence.counters(value))


class Dependence:
    """The indices of the grid and of loops that each value depends on."""

    def __init__(self, kernel: Kernel) -> None:
        self.definitions = Definitions(kernel.body)
        self._written, self._reloaded = block_effects(kernel.body).writes, reloaded_buffers(kernel.body)
        self._counters: dict[Value, Counters] = {}
        self._pure: dict[tuple[Value, bool], bool] = {}

    def counters(self, value: Value) -> Counters:
        if value not in self._counters:
            if op := self.definitions.ops.get(value):
                found = frozenset[Value]().union(*map(self.counters, self.definitions.inputs(op)))
            elif loop := self.definitions.owners.get(value):
                found = frozenset(loop.blocks[0].params[:1])
            else:
                found = frozenset([value] if isinstance(value, Input) and value.kind == "grid" else ())
            self._counters[value] = found
        return self._counters[value]

    def is_pure(self, value: Value, early: bool = False) -> bool:
        """Whether the indices alone suffice to recompute a value: at any time or, if `early`, before the kernel."""
        if (value, early) not in self._pure:
            if op := self.definitions.ops.get(value):
                touched = effects(op)
                changing = (self._reloaded if early else self._written.keys()) & touched.reads.keys()
                is_plain = not (touched.writes or touched.has_loop or touched.synchronises or changing)
                found = is_plain and all(buffer.space == "global" for buffer in touched.reads)
                found = found and all(self.is_pure(x, early) for x in self.definitions.inputs(op))
            else:
                loop = self.definitions.owners.get(value)
                found = not isinstance(loop, LoopOp) or value not in loop.carried
            self._pure[value, early] = found
        return self._pure[value, early]

    def masks(self, op: Op) -> list[Mask]:
        return [(outer.args[0], holds) for outer, holds in self.definitions.around[op] if outer.code == "if"]


def is_short(length: object) -> bool:
    """Whether a length is a constant so small that unrolling is better than tiling."""
    return isinstance(length, int) and length < _SHORTEST


def outermost_loops(block: Block) -> Iterator[LoopOp]:
    for op in block.ops:
        yield from [op] if isinstance(op, LoopOp) else (loop for arm in op.blocks for loop in outermost_loops(arm))


def may_contract(kernel: Kernel) -> bool:
    return not (kernel.threads or kernel.has_tiles or kernel.is_corner_case) and bool(kernel.grid)


def find_contraction(kernel: Kernel) -> Contraction | None:
    """The first outermost loop that is a contraction. The rest of the kernel is its epilogue."""
    loops = list(outermost_loops(kernel.body)) if may_contract(kernel) and len(kernel.grid) > 1 else []
    loops = [loop for loop in loops if is_plain_sum(loop)]
    if not loops or any(op.code in ("accumulate", "print") for op in kernel.body.walk()):
        return None
    dependence = Dependence(kernel)
    for loop in loops:
        try:
            return _Reader(kernel, loop, dependence).contraction()
        except _NotAContraction:
            continue
    return None


def is_plain_sum(loop: LoopOp) -> bool:
    """A quick test, which every contraction's outermost loop passes."""
    ops, touched = list(loop.body.walk()), effects(loop)
    is_quiet = not (touched.writes or touched.declares) and all(op.code != "fault" for op in ops)
    return is_quiet and 0 < len(loop.results) <= _MOST_PRODUCTS and len(ops) <= _LARGEST


def _longest(loop: LoopOp, kernel: Kernel) -> Expr | None:
    def hull(bound: Value, by: str) -> Expr | None:
        found = launch_expr(bound) if isinstance(bound, Const | Input) else of_dimensions(bound, kernel)
        return hull(bound.op.args[1], by) if found is None and bound.op and bound.op.code == by else found

    start, stop = hull(loop.args[0], "max"), hull(loop.args[1], "min")
    return None if start is None or stop is None else expr.combine("-", stop, start)


class _NotAContraction(Exception):
    pass


def _require(holds: object) -> None:
    if not holds:
        raise _NotAContraction


@dataclass(frozen=True)
class _Term:
    nest: tuple[LoopOp, ...]
    values: tuple[Value, ...] = ()
    masks: tuple[Mask, ...] = ()
    is_negated: bool = False
    derivative: Value | None = None

    def times(self, other: _Term) -> _Term:
        nest, derivative = max(self.nest, other.nest, key=len), self.derivative or other.derivative
        is_negated = self.is_negated != other.is_negated
        return _Term(nest, self.values + other.values, self.masks + other.masks, is_negated, derivative)


class _Reader:
    """Writes what a loop adds to each of its sums as a polynomial, and sorts each term's factors into sides."""

    def __init__(self, kernel: Kernel, loop: LoopOp, dependence: Dependence) -> None:
        self._kernel, self._loop, self._dependence = kernel, loop, dependence
        self._definitions = dependence.definitions
        self._grid = [input_value(kernel.index, "grid", axis) for axis in range(len(kernel.grid))]
        self._is_free = False
        self._rounding: str | None = None
        self._sets = self._two_sets()

    def _axes(self, value: Value) -> Counters:
        return self._dependence.counters(value).intersection(self._grid)

    def _is_summed(self, value: Value) -> bool:
        return not self._dependence.counters(value) <= set(self._grid)

    def _two_sets(self) -> Sequence[Counters]:
        """The axes of the two operands. Whatever else the loop loads must fit one of them."""
        loads = [op.result for op in self._loop.body.walk() if op.code == "load"]
        found = list(dict.fromkeys(self._axes(value) for value in loads if self._is_summed(value)))
        widest = [axes for axes in found if not any(axes < other for other in found)]
        _require(len(widest) == 2)
        accesses = Accesses(self._kernel)
        written = [access for access in accesses.in_memory if access.op.code != "load"]
        own = [index for index in self._grid if (index in widest[0]) != (index in widest[1])]

        def distance(index: Input) -> tuple[bool, float]:
            strides = (each.stride(index) for each in written if each.moves_with(index))
            return is_short(self._kernel.grid[index.number].length), min(strides, default=math.inf)

        return widest[:: 1 if min(reversed(own), key=distance) in widest[1] else -1]

    def contraction(self) -> Contraction:
        loop, kernel, free = self._loop, self._kernel, Reductions(self._kernel).any_order(self._loop)
        products: dict[tuple[Factor, Factor], Product] = {}
        sums, nests, makes_nans = [], set[tuple[LoopOp, ...]](), False
        for place, (first, param) in enumerate(zip(loop.initial, loop.carried, strict=True)):
            self._is_free, self._rounding = kernel.reorder or free[place] == "add", None
            terms = self._added(loop.following[place], param, (loop,))
            _require(self._is_free or (len(terms) == 1 and len(terms[0].values) == 2 and not terms[0].is_negated))
            _require(self._is_free or self._dependence.is_pure(first, early=True))
            _require(0 < len(terms) <= _MOST_TERMS and param.type.bits >= 32)
            shares = []
            for term in terms:
                left, right, weight = self._sorted(term)
                _require(self._is_free or (left.values and right.values and (left, right) not in products))
                products.setdefault(
                    (left, right), Product(left, right, self._precision(left, right, term), term.derivative)
                )
                shares.append(Share(list(products).index((left, right)), weight, term.is_negated))
                makes_nans |= param.type.is_float and bool(term.derivative or term.masks or weight.values)
                nests.add(term.nest)
            sums.append(Sum(tuple(shares), not self._is_free, self._rounding))
        _require(len(nests) == 1 and len(products) <= _MOST_PRODUCTS and len({x.type for x in loop.results}) == 1)
        _require(any(left.values and right.values for left, right in products))
        rows, columns = (tuple(x.number for x in self._grid if x in a - b) for a, b in (self._sets, self._sets[::-1]))
        batch = tuple(axis for axis in range(len(self._grid)) if axis not in rows + columns)
        found = Contraction(
            kernel, nests.pop(), batch, (rows, columns), (*products.values(),), (*sums,), (), makes_nans,
            self._dependence,
        )  # fmt: skip
        self._require_regular(found)
        return replace(found, checks=tuple(self._checks(found)))

    def _require_regular(self, found: Contraction) -> None:
        _require(len(found.nest) == 1 + sum(isinstance(op, LoopOp) for op in self._loop.body.walk()))
        for loop in found.nest:
            _require(loop.counted and loop.step == 1 and loop.go is TRUE and loop.args[0].type is self._kernel.index)
            _require(all(found.fits(x, 0) and found.fits(x, 1) and not self._is_summed(x) for x in loop.args[:2]))
        _require(len(found.nest) == 1 or found.depth is not None)
        _require(not any(map(is_short, (found.extent(0), found.extent(1), found.depth))))

    def _checks(self, found: Contraction) -> Iterator[tuple[ReportOp, int]]:
        for op in self._loop.body.walk():
            if isinstance(op, ReportOp):
                values = [*op.args, *(condition for condition, _ in self._dependence.masks(op))]
                sides = [side for side in (0, 1) if all(found.fits(value, side) for value in values)]
                _require(sides)
                yield op, sides[0]

    # The polynomial

    def _holds(self, value: Value, total: Value) -> bool:
        """Whether the value depends on the running total."""
        ops = self._definitions.slice([value])
        return value is total or any(total in self._definitions.inputs(op) for op in ops)

    def _added(self, value: Value, total: Value, nest: tuple[LoopOp, ...]) -> list[_Term]:
        """The terms by which a value exceeds the running total."""
        if value is total:
            return []
        op = self._definitions.ops.get(value)
        if op is None:
            raise _NotAContraction
        if isinstance(op, LoopOp):
            place = op.results.index(value)
            inner = self._added(op.following[place], op.carried[place], (*nest, op))
            return self._added(op.initial[place], total, nest) + inner
        if op.code in ("if", "select"):
            return [x for mask, choice in _choices(op, value) for x in _masked(self._added(choice, total, nest), mask)]
        if op.code in _ROUNDINGS and self._kernel.reorder:
            self._rounding = op.code
            return self._added(op.args[0], total, nest)
        if op.code == "mad":
            return self._added(op.args[2], total, nest) + self._multiplied(op, nest)
        _require(op.code in ("add", "sub"))
        before, term = op.args[:: 1 if op.code == "sub" or self._holds(op.args[0], total) else -1]
        # Tiling fuses this add with its product. An ordered sum allows that only if it goes straight to memory.
        _require(self._is_free or all(isinstance(x, MemoryOp) for x in self._users(self._loop.results)))
        terms = self._expanded(term, nest)
        return self._added(before, total, nest) + (_negated(terms) if op.code == "sub" else terms)

    def _users(self, values: Iterable[Value]) -> list[Op]:
        wanted = set(values)
        return [op for op in self._kernel.body.walk() if not wanted.isdisjoint(op.args)]

    def _multiplied(self, op: Op, nest: tuple[LoopOp, ...]) -> list[_Term]:
        first, second = (self._expanded(arg, nest) for arg in op.args[:2])
        _require(len(first) * len(second) <= _MOST_TERMS)
        if op.code == "scale":
            first = [replace(term, derivative=term.derivative or next(iter(term.values), None)) for term in first]
        return [x.times(y) for x in first for y in second]

    def _expanded(self, value: Value, nest: tuple[LoopOp, ...]) -> list[_Term]:
        """A value as a sum of terms, each of whose values fits a side or is the same for every term of the sum."""
        op = self._definitions.ops.get(value)
        if isinstance(value, Const) and not value.value:
            return []
        if isinstance(op, LoopOp) and self._is_free and self._definitions.is_inside(value, self._loop):
            place = op.results.index(value)
            inner = self._added(op.following[place], op.carried[place], (*nest, op))
            return self._expanded(op.initial[place], nest) + inner
        if op is None or not self._is_summed(value):
            return [_Term(nest, (value,))]
        is_mixed = not (self._dependence.is_pure(value) and any(self._axes(value) <= axes for axes in self._sets))
        if op.code in ("if", "select"):
            choices = _choices(op, value)
            if is_mixed or any(isinstance(choice, Const) and not choice.value for _, choice in choices):
                return [x for mask, choice in choices for x in _masked(self._expanded(choice, nest), mask)]
        if op.code in ("mul", "scale") and (is_mixed or (self._is_free and not all(map(self._is_summed, op.args)))):
            return self._multiplied(op, nest)
        if not is_mixed:
            return [_Term(nest, (value,))]
        _require(self._is_free)
        if op.code == "mad":
            return self._multiplied(op, nest) + self._expanded(op.args[2], nest)
        _require(op.code in ("add", "sub", "neg") or (op.code in _ROUNDINGS and self._kernel.units != "none"))
        *first, last = (self._expanded(arg, nest) for arg in op.args)
        return [term for terms in first for term in terms] + (_negated(last) if op.code in ("sub", "neg") else last)

    def _sorted(self, term: _Term) -> tuple[Factor, Factor, Factor]:
        """Sorts a term's values and masks into a left factor, a right factor and a weight."""

        def place(value: Value) -> int:
            # A weight is read once, in the epilogue, so the point may overwrite it afterwards.
            _require(self._dependence.is_pure(value, early=not self._is_summed(value)))
            if not self._is_summed(value):
                return 2
            sides = [side for side in (0, 1) if self._axes(value) <= self._sets[side]]
            _require(sides)
            return sides[0]

        masks = [part for mask in term.masks for part in _conjuncts(mask)]
        left, right, weight = (
            Factor(tuple(x for x in term.values if place(x) == k), tuple(x for x in masks if place(x[0]) == k))
            for k in range(3)
        )
        return left, right, weight

    def _precision(self, left: Factor, right: Factor, term: _Term) -> Precision:
        exact = [exact_in(x.values[0], self._definitions) if len(x.values) == 1 else set() for x in (left, right)]
        if "i8" in exact[0] & exact[1]:
            return "i8"
        if self._kernel.units == "none" or term.values[0].type is not F32:
            return "full"
        if common := exact[0] & exact[1]:
            return min(common)
        # A derivative may be far too small for `f16`.
        is_mixed_precision = term.derivative is not None and any("f16" in each for each in exact)
        return "tf32" if self._kernel.units == "tf32" or is_mixed_precision else "full"


def _choices(op: Op, result: Value) -> list[tuple[Mask, Value]]:
    options = [arm.yields[op.results.index(result)] for arm in op.blocks] or op.args[1:]
    return [((op.args[0], holds), option) for holds, option in zip((True, False), options, strict=True)]


def _masked(terms: Iterable[_Term], mask: Mask) -> list[_Term]:
    return [replace(term, masks=(mask, *term.masks)) for term in terms]


def _negated(terms: Iterable[_Term]) -> list[_Term]:
    return [replace(term, is_negated=not term.is_negated) for term in terms]


def _conjuncts(mask: Mask) -> list[Mask]:
    (condition, holds), op = mask, mask[0].op
    if op and op.code in ("not", "and" if holds else "or"):
        return [part for arg in op.args for part in _conjuncts((arg, holds != (op.code == "not")))]
    return [(condition, holds)]
