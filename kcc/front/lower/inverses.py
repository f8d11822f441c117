"""Determinants and inverses.

Up to 4 rows they come from cofactors, which are quick, and exact for small whole numbers. Cofactors lose all accuracy
on a nearly singular matrix, and overflow long before its inverse does. So a run-time bound on their error chooses
between them and elimination.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce

from kcc.ir.builder import Builder
from kcc.ir.nodes import Function, Value, const
from kcc.ir.rewrite import assign, read
from kcc.ir.types import F32, F64, Type

Matrix = Sequence[Sequence[Value]]
Places = tuple[int, ...]

_BY_COFACTORS = 4
_TINY = {F32: 2.0**-100, F64: 2.0**-960}
"""A product below this counts as having lost that much to underflow."""
_MOST_LOSS = 32
"""Cofactors are used if their error bound is under this multiple of the error from rounding the matrix itself."""


def _transposed(m: Matrix) -> list[list[Value]]:
    return [list(column) for column in zip(*m, strict=True)]


def _flat(m: Matrix) -> list[Value]:
    return [x for row in m for x in row]


def _square(values: Sequence[Value]) -> list[list[Value]]:
    size = math.isqrt(len(values))
    return [list(values[start : start + size]) for start in range(0, len(values), size)]


def _without(places: Places, place: int) -> Places:
    return places[:place] + places[place + 1 :]


def _product(b: Builder, left: Matrix, right: Matrix) -> list[list[Value]]:
    return [[reduce(b.add, map(b.mul, row, column)) for column in _transposed(right)] for row in left]


def _largest(b: Builder, values: Sequence[Value]) -> Value:
    return reduce(lambda x, y: b.op("max", x, y), [b.op("abs", x) for x in values])


def _choose(b: Builder, is_safe: Value, plain: Sequence[Value], careful: Callable[[], Sequence[Value]]) -> list[Value]:
    results = [b.var(value) for value in plain]
    with b.when(b.not_(is_safe)):
        assign(results, careful())
    return read(results)


class _Cofactors:
    """Expansions along first rows, each of which is emitted once."""

    def __init__(self, b: Builder, m: Matrix) -> None:
        self._b, self._m, self._all = b, m, tuple(range(len(m)))
        self._minor, self._bound = cache(self._expand), cache(self._sum_of_sizes)

    def _expand(self, rows: Places, columns: Places) -> Value:
        b, m = self._b, self._m
        if len(rows) < 2:
            return m[rows[0]][columns[0]] if rows else const(m[0][0].type, 1)
        terms = [b.mul(m[rows[0]][at], self._minor(rows[1:], _without(columns, k))) for k, at in enumerate(columns)]
        total = terms[0]
        for k, term in enumerate(terms[1:]):
            total = b.add(total, term) if k % 2 else b.sub(total, term)
        return total

    def determinant(self) -> Value:
        return self._minor(self._all, self._all)

    def minor(self, row: int, column: int) -> Value:
        return self._minor(_without(self._all, row), _without(self._all, column))

    def _sum_of_sizes(self, rows: Places, columns: Places) -> Value:
        """Bounds a minor's rounding error. A 2x2 needs only one product, as the two are close whenever they cancel."""
        b, m = self._b, self._m
        total: Value = const(m[0][0].type, _TINY[m[0][0].type])
        if len(rows) == 2:
            return b.add(total, b.mul(*(b.op("abs", m[row][at]) for row, at in zip(rows, columns, strict=True))))
        for k, at in enumerate(columns):
            total = b.add(total, b.mul(b.op("abs", m[rows[0]][at]), self._bound(rows[1:], _without(columns, k))))
        return total

    def is_accurate(self) -> Value:
        b, top = self._b, self._m[0]
        unavoidable = reduce(b.add, (b.mul(b.op("abs", x), b.op("abs", self.minor(0, k))) for k, x in enumerate(top)))
        is_small = b.lt(b.mul(self._bound(self._all, self._all), 1 / _MOST_LOSS), unavoidable)
        return b.and_(is_small, b.lt(unavoidable, math.inf))


def _raise_largest(b: Builder, lines: list[list[Value]], sizes: list[Value], first: int) -> list[Value]:
    """Swaps the line with the largest size into place `first`, and returns whether each swap took place."""
    swaps, best = [], sizes[0]
    for number, size in enumerate(sizes[1:], first + 1):
        swaps.append(larger := b.lt(best, size))
        best, pairs = b.select(larger, size, best), list(zip(lines[first], lines[number], strict=True))
        lines[first] = [b.select(larger, y, x) for x, y in pairs]
        lines[number] = [b.select(larger, x, y) for x, y in pairs]
    return swaps


def _determinant_by_elimination(b: Builder, m: Matrix) -> Value:
    """Full pivoting puts zero pivots last, and the final 2x2 needs no pivot, so derivatives hold to second order."""
    pivots = []
    while len(m) > 2:
        columns = _transposed(m)
        swaps = _raise_largest(b, columns, [_largest(b, column) for column in columns], 0)
        lines = _transposed(columns)
        swaps += _raise_largest(b, lines, [b.op("abs", row[0]) for row in lines], 0)
        pivot, *top = lines[0]
        divisor = b.select(b.eq(pivot, 0), 1, pivot)
        factors = [b.div(row[0], divisor) for row in lines[1:]]
        m = [
            [b.sub(x, b.mul(factor, y)) for x, y in zip(row[1:], top, strict=True)]
            for row, factor in zip(lines[1:], factors, strict=True)
        ]
        pivots.append(b.select(reduce(b.ne, swaps), b.neg(pivot), pivot))
    # Multiply the largest pivot into the last 2x2, so that rows of very different sizes do not underflow.
    scaled = [[b.mul(pivots[0], x) for x in m[0]], m[1]]
    largest = _largest(b, _flat(m))
    is_tiny = b.lt(b.mul(largest, largest), _TINY[largest.type])
    last = b.select(is_tiny, _Cofactors(b, scaled).determinant(), b.mul(pivots[0], _Cofactors(b, m).determinant()))
    return reduce(b.mul, pivots[1:], last)


def _inverse_by_elimination(b: Builder, m: Matrix) -> list[Value]:
    """Gauss-Jordan on the matrix beside the identity, dropping each column once it is done."""
    size = range(len(m))
    lines = [[*m[row], *(const(m[0][0].type, row == column) for column in size)] for row in size]
    for k in size:
        _raise_largest(b, lines, [b.op("abs", line[0]) for line in lines[k:]], k)
        top = [b.div(x, lines[k][0]) for x in lines[k][1:]]
        lines = [
            top if row == k else [b.sub(x, b.mul(line[0], y)) for x, y in zip(line[1:], top, strict=True)]
            for row, line in enumerate(lines)
        ]
    return _flat(lines)


def _small_determinant(b: Builder, m: Matrix) -> Value:
    """Its derivatives are the expansion's, which are polynomials."""
    cofactors = _Cofactors(b, m)
    plain = cofactors.determinant()
    (value,) = _choose(b, cofactors.is_accurate(), [plain], lambda: [_determinant_by_elimination(b, m)])
    return b.op("straight_through", value, plain)


def _gradient_of_determinant(b: Builder, m: Matrix) -> list[Value]:
    """The cofactors of a 4x4 matrix. Near singularity their expansions are inaccurate, so elimination is used."""
    cofactors, places = _Cofactors(b, m), [(row, column) for row in range(len(m)) for column in range(len(m))]

    def careful() -> list[Value]:
        minors = (
            [[x for k, x in enumerate(line) if k != column] for j, line in enumerate(m) if j != row]
            for row, column in places
        )
        return [_determinant_by_elimination(b, minor) for minor in minors]

    plain = [cofactors.minor(*place) for place in places]
    chosen = _choose(b, cofactors.is_accurate(), plain, careful)
    minors = [b.op("straight_through", *pair) for pair in zip(chosen, plain, strict=True)]
    return [b.neg(minor) if sum(place) % 2 else minor for place, minor in zip(places, minors, strict=True)]


def _inverse(b: Builder, m: Matrix) -> list[Value]:
    size, type = range(len(m)), m[0][0].type
    if len(m) > _BY_COFACTORS:
        return _inverse_by_elimination(b, m)
    if len(m) == 1:
        return [b.div(1, m[0][0])]
    cofactors, largest = _Cofactors(b, m), _largest(b, _flat(m))
    whole = cofactors.determinant()
    signed = (whole, b.neg(whole))
    plain = [b.div(cofactors.minor(column, row), signed[(row + column) % 2]) for row in size for column in size]
    fits = b.lt(largest, _TINY[type] ** (-1 / len(m)))
    fits = b.and_(fits, b.lt(b.mul(b.op("max", largest, 1), _TINY[type]), b.op("abs", whole)))
    is_safe = fits if len(m) == 2 else b.and_(fits, cofactors.is_accurate())
    return _choose(b, is_safe, plain, lambda: _inverse_by_elimination(b, m))


def _function(name: str, type: Type, counts: Sequence[int], body: Callable[..., Sequence[Value]]) -> Function:
    """`body` takes a builder, and a list of values for each count. Its ops take the position of the call."""
    b, groups = Builder(), [[Value(type) for _ in range(count)] for count in counts]
    return Function(name, b.finish(_flat(groups), body(b, *groups)))


@cache
def _inverse_function(type: Type, size: int) -> Function:
    """`inverse`, with derivative rules that use only the inverse, and so avoid the overflow of cofactors."""

    def sandwich(b: Builder, outer: Matrix, inner: Sequence[Value]) -> list[Value]:
        return [b.neg(x) for x in _flat(_product(b, _product(b, outer, _square(inner)), outer))]

    cells = size * size
    made = _function("inverse", type, [cells], lambda b, m: _inverse(b, _square(m)))
    made.tangent = _function(
        "inverse_tangent", type, [cells, cells], lambda b, m, dm: sandwich(b, _square(b.call(made, m)), dm)
    )
    made.adjoint = _function(
        "inverse_adjoint", type, [cells, cells], lambda b, m, g: sandwich(b, _transposed(_square(b.call(made, m))), g)
    )
    return made


@cache
def _determinant_function(type: Type) -> Function:
    def tangent(b: Builder, m: list[Value], dm: list[Value]) -> list[Value]:
        return [reduce(b.add, map(b.mul, _gradient_of_determinant(b, _square(m)), dm))]

    def adjoint(b: Builder, m: list[Value], g: list[Value]) -> list[Value]:
        return [b.mul(g[0], x) for x in _gradient_of_determinant(b, _square(m))]

    cells = _BY_COFACTORS**2
    made = _function("determinant", type, [cells], lambda b, m: [_small_determinant(b, _square(m))])
    made.tangent = _function("determinant_tangent", type, [cells, cells], tangent)
    made.adjoint = _function("determinant_adjoint", type, [cells, 1], adjoint)
    return made


def determinant(b: Builder, m: Matrix) -> Value:
    type = m[0][0].type
    if len(m) <= 2 or not type.is_float:
        return _Cofactors(b, m).determinant()
    if len(m) == _BY_COFACTORS:
        return b.call(_determinant_function(type), _flat(m))[0]
    return _small_determinant(b, m) if len(m) < _BY_COFACTORS else _determinant_by_elimination(b, m)


def inverse(b: Builder, m: Matrix) -> list[Value]:
    return list(b.call(_inverse_function(m[0][0].type, len(m)), _flat(m)))
