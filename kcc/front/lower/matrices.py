"""Expands the functions that mix the components of vectors and matrices into straight-line code.

Each takes its operands as lists of rows, where a vector is one column, and returns its result's scalars in order.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

from kcc.front.lower import inverses
from kcc.front.types import Numeric
from kcc.ir.builder import Builder
from kcc.ir.nodes import Value, const


class Rows(list[list[Value]]):
    is_matrix = True

    @property
    def flat(self) -> list[Value]:
        return [value for row in self for value in row]

    @property
    def columns(self) -> list[list[Value]]:
        return [list(column) for column in zip(*self, strict=True)]


def rows(values: Sequence[Value], type: Numeric) -> Rows:
    width = type.shape[1] if len(type.shape) == 2 else 1
    made = Rows(list(values[start : start + width]) for start in range(0, len(values), width))
    made.is_matrix = len(type.shape) == 2
    return made


def _dot(b: Builder, left: Sequence[Value], right: Sequence[Value]) -> Value:
    total = b.mul(left[0], right[0])
    for x, y in zip(left[1:], right[1:], strict=True):
        total = b.add(total, b.mul(x, y))
    return total


def _product(b: Builder, left: Rows, right: Rows) -> list[Value]:
    columns = right.columns
    return [_dot(b, row, column) for row in (left if left.is_matrix else [left.flat]) for column in columns]


def _normalize(b: Builder, v: Rows) -> list[Value]:
    vector = v.flat
    length = b.op("length", *vector)
    return [b.op("normalize", x, length, *vector) for x in vector]


def _cross(b: Builder, left: Rows, right: Rows) -> list[Value]:
    u, v = left.flat, right.flat
    pairs = [(1, 2), (2, 0), (0, 1)] if len(u) == 3 else [(0, 1)]
    return [b.sub(b.mul(u[i], v[j]), b.mul(u[j], v[i])) for i, j in pairs]


def _diagonal(m: Rows) -> list[Value]:
    return [m[k][k] for k in range(min(len(m), len(m[0])))]


def _diag(b: Builder, m: Rows) -> list[Value]:
    if m.is_matrix:
        return _diagonal(m)
    return [x if row == column else const(x.type, 0) for row, x in enumerate(m.flat) for column in range(len(m))]


FUNCTIONS: dict[str, Callable[..., list[Value]]] = {
    "@": _product,
    "dot": lambda b, u, v: [_dot(b, u.flat, v.flat)],
    "cross": _cross,
    "outer": lambda b, u, v: [b.mul(x, y) for x in u.flat for y in v.flat],
    "length": lambda b, v: [b.op("length", *v.flat)],
    "normalize": _normalize,
    "sum": lambda b, v: [reduce(b.add, v.flat)],
    "any": lambda b, v: [reduce(b.or_, v.flat)],
    "all": lambda b, v: [reduce(b.and_, v.flat)],
    "transpose": lambda b, m: Rows(m.columns).flat,
    "trace": lambda b, m: [reduce(b.add, _diagonal(m))],
    "determinant": lambda b, m: [inverses.determinant(b, m)],
    "inverse": inverses.inverse,
    "diag": _diag,
}
