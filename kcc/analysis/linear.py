"""Linear forms with integer coefficients, over unknowns of any kind."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

_MAX_TERMS = 12
_LARGEST = 1 << 128
"""A coefficient past this has wrapped, and would only grow."""


@dataclass(frozen=True, slots=True)
class Linear:
    terms: Mapping[Hashable, int]
    constant: int = 0

    def __add__(self, other: Linear | int) -> Linear:
        if isinstance(other, int):
            return Linear(self.terms, self.constant + other)
        terms = dict(self.terms)
        for unknown, coefficient in other.terms.items():
            if total := terms.get(unknown, 0) + coefficient:
                terms[unknown] = total
            else:
                del terms[unknown]
        return Linear(terms, self.constant + other.constant)

    def __mul__(self, factor: int) -> Linear:
        terms = {unknown: coefficient * factor for unknown, coefficient in self.terms.items()} if factor else {}
        return Linear(terms, self.constant * factor)

    def __neg__(self) -> Linear:
        return self * -1

    def __sub__(self, other: Linear | int) -> Linear:
        return self + -other

    @property
    def is_unwieldy(self) -> bool:
        return len(self.terms) > _MAX_TERMS or any(abs(x) > _LARGEST for x in self.terms.values())

    def times(self, other: Linear) -> Linear | None:
        """The product, if it is linear."""
        if not other.terms:
            return self * other.constant
        return None if self.terms else other * self.constant


def number(constant: int) -> Linear:
    return Linear({}, constant)


def unknown(name: Hashable) -> Linear:
    return Linear({name: 1})
