"""Writes the math library's `fitted.k` files: its polynomials, its split constants and the digits of pi.

    python bench/fit.py

Each polynomial minimises the largest error that it adds to its function, by Lawson's reweighted least squares. Its
coefficients are rounded one at a time, lowest first, and the rest are fitted again to make up for each rounding.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

LIBRARY = Path(__file__).resolve().parent.parent / "kcc" / "mathlib"
NODES, ROUNDS = 160, 24
mp.mp.dps = 100


@dataclass(frozen=True)
class Format:
    name: str
    precision: int
    quarter_turn_bits: tuple[int, ...]
    """The widths of the leading parts of pi/2. Each must multiply exactly by the largest count of quarter turns."""
    turn_zeros: int
    """How many zeros pad the digits of 1/(2 pi), so that the smallest far angle's window starts inside them."""
    turn_words: int

    def round(self, x: mp.mpf) -> mp.mpf:
        with mp.workprec(self.precision):
            return +x

    def literal(self, x: mp.mpf) -> str:
        return str(np.float32(x) if self.name == "f32" else float(x))


FORMATS = (Format("f32", 24, (8, 10, 12), 22, 4), Format("f64", 53, (28, 28, 28), 51, 20))


@dataclass(frozen=True)
class Fit:
    """A polynomial for `target`, whose error counts `weight` times in the function's relative error."""

    name: str
    meaning: str
    interval: tuple[float, float]
    terms: dict[str, int]
    target: Callable[[mp.mpf], mp.mpf]
    weight: Callable[[mp.mpf], mp.mpf]


def odd(name: str, reach: float, f32: int, f64: int) -> Fit:
    function = getattr(mp, name)
    return Fit(
        name,
        f"{name}(x) = x + x^3 P(x^2)",
        (0, reach**2),
        {"f32": f32, "f64": f64},
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def scaled_erfc(y: mp.mpf) -> mp.mpf:
    return mp.erfc(y) * mp.exp(y * y) * (1 + 2 * y)


def stirling_rest(y: mp.mpf) -> mp.mpf:
    return mp.loggamma(y) - (y - 0.5) * mp.log(y) + y - mp.log(2 * mp.pi) / 2


FITS = (
    odd("sin", 0.79, 3, 6),
    Fit("cos", "cos(x) = 1 + x^2 P(x^2)", (0, 0.79**2), {"f32": 3, "f64": 7},
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, lambda z: z / mp.cos(mp.sqrt(z))),
    odd("tan", 0.79, 6, 14),
    odd("asin", 0.5, 5, 12),
    odd("atan", 1, 8, 20),
    odd("sinh", 1, 3, 7),
    odd("tanh", 0.625, 5, 11),
    Fit("exp", "exp(x) = 1 + x + x^2 P(x)", (-0.35, 0.35), {"f32": 5, "f64": 10},
        lambda x: (mp.expm1(x) - x) / x**2, lambda x: abs(x**2 / mp.expm1(x))),
    Fit("log", "log(1 + x) = x + x^2 P(x)", (-0.293, 0.4143), {"f32": 8, "f64": 20},
        lambda x: (mp.log1p(x) - x) / x**2, lambda x: abs(x**2 / mp.log1p(x))),
    Fit("atanh", "3 atanh(x) = 3 x + x^3 + x^5 P(x^2)", (0, 0.1716**2), {"f32": 3, "f64": 7},
        lambda z: (3 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 3 - z) / z**2, lambda z: z**2 / 3),
    Fit("erf", "erf(x) = x P(x^2)", (0, 1), {"f32": 7, "f64": 12},
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z), lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z))),
    *(Fit("erfc", "erf(1 + x) = 1 - exp(P(x))", (0, reach), terms,
          lambda x: mp.log(mp.erfc(1 + x)), lambda x: mp.erfc(1 + x))
      for reach, terms in ((3, {"f32": 7}), (5, {"f64": 18}))),
    *(Fit("erfcx", "erfc(y) exp(y^2) (1 + 2 y) = 1 + P(x), where x = (y - 3) / (y + 3)", (-1, reach), terms,
          lambda x: scaled_erfc(3 * (1 + x) / (1 - x)) - 1, lambda x: mp.mpf(1))
      for reach, terms in ((0.546, {"f32": 10}), (0.802, {"f64": 23}))),
    *(Fit(f"lgamma{root}", f"lgamma({root} + x) = x P(x)", (-0.5, 0.5), terms,
          lambda x, root=root: mp.loggamma(root + x) / x, lambda x, root=root: abs(x / mp.loggamma(root + x)))
      for root, terms in ((1, {"f32": 13, "f64": 28}), (2, {"f32": 8, "f64": 18}))),
    Fit("stirling", "lgamma(y) = (y - 1/2) log(y) - y + log(2 pi) / 2 + P(1 / y^2) / y", (0, 1 / 6.5**2),
        {"f32": 2, "f64": 7}, lambda z: stirling_rest(1 / mp.sqrt(z)) / mp.sqrt(z), mp.sqrt),
)  # fmt: skip


def coefficients(fit: Fit, format: Format) -> tuple[list[mp.mpf], mp.mpf]:
    """The rounded coefficients, lowest first, and the largest weighted error that they leave."""
    terms = fit.terms[format.name]
    low, high = map(mp.mpf, fit.interval)
    nodes = [low + (high - low) * (1 - mp.cospi((k + mp.mpf(0.5)) / NODES)) / 2 for k in range(NODES)]
    powers = [[x**power for x in nodes] for power in range(2 * terms)]
    targets, weights = [fit.target(x) for x in nodes], [fit.weight(x) for x in nodes]

    def misses(polynomial: list[mp.mpf]) -> list[mp.mpf]:
        return [y - mp.fdot(polynomial, row) for y, row in zip(targets, zip(*powers, strict=True), strict=True)]

    def errors(polynomial: list[mp.mpf]) -> list[mp.mpf]:
        return [abs(miss) * weight for miss, weight in zip(misses(polynomial), weights, strict=True)]

    def completed(fixed: list[mp.mpf], emphasis: list[mp.mpf]) -> list[mp.mpf]:
        moments = [mp.fdot(emphasis, power) for power in powers]
        wanted = [miss * share for miss, share in zip(misses(fixed), emphasis, strict=True)]
        free = range(len(fixed), terms)
        gram = mp.matrix([[moments[i + j] for j in free] for i in free])
        return [*fixed, *mp.lu_solve(gram, [mp.fdot(wanted, powers[i]) for i in free])]

    emphasis = [weight**2 for weight in weights]
    for _ in range(ROUNDS):
        left = errors(completed([], emphasis))
        worst = max(left)
        emphasis = [share * error / worst for share, error in zip(emphasis, left, strict=True)]
    rounded: list[mp.mpf] = []
    for power in range(terms):
        rounded.append(format.round(completed(rounded, emphasis)[power]))
    return rounded, max(errors(rounded))


def polynomial(fit: Fit, format: Format) -> Iterator[str]:
    rounded, error = coefficients(fit, format)
    top, *rest = map(format.literal, reversed(rounded))
    yield f"\n// {fit.meaning}, within {float(error):.1e}."
    yield f"fn {fit.name}_polynomial(x: {format.name}) -> {format.name} {{"
    yield f"    var p: {format.name} = {top};"
    yield from (f"    p = mad(p, x, {coefficient});" for coefficient in rest)
    yield "    return p;\n}"


def parts(name: str, value: mp.mpf, widths: tuple[int, ...], format: Format) -> Iterator[str]:
    """Leading parts that are cut short, not rounded, so that all are positive and subtracting them keeps -0."""
    for number, width in enumerate((*widths, 0), 1):
        fraction, exponent = mp.frexp(value)
        part = mp.ldexp(mp.floor(mp.ldexp(fraction, width)), exponent - width) if width else format.round(value)
        yield f"const {name}_{number} = {format.literal(part)};"
        value -= part


def turn_digits(format: Format) -> Iterator[str]:
    bits = 64 * format.turn_words
    with mp.workprec(bits + 64):
        digits = int(mp.ldexp(1 / (2 * mp.pi), bits - format.turn_zeros))
    yield f"\n// 64 binary digits of 1 / (2 pi), counting from {format.turn_zeros} zeros put before them."
    yield "fn turn_digits(index: u32) -> u64 {\n    var digits: u64 = 0;"
    for index in range(format.turn_words):
        word = digits >> bits - 64 * (index + 1) & (1 << 64) - 1
        yield f"    digits = select(index == {index}, {word:#018x}, digits);"
    yield "    return digits;\n}"


def source(format: Format) -> Iterator[str]:
    half = format.precision // 2
    yield "// Written by bench/fit.py. The numbered parts of a constant add up to it.\n"
    yield from parts("QUARTER_TURN", mp.pi / 2, format.quarter_turn_bits, format)
    yield from parts("RIGHT_ANGLE", mp.pi / 2, (format.precision,), format)
    yield from parts("LN2", mp.ln2, (half,), format)
    yield from parts("LOG10_OF_2", mp.log10(2), (half,), format)
    yield from parts("TWO_THIRDS_LOG2E", 2 / (3 * mp.ln2), (half,), format)
    yield from turn_digits(format)
    for fit in FITS:
        if format.name in fit.terms:
            yield from polynomial(fit, format)


if __name__ == "__main__":
    for each in FORMATS:
        (LIBRARY / each.name / "fitted.k").write_text("\n".join(source(each)) + "\n")
