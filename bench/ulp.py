"""Measures the math functions' largest errors, in units in the last place, and prints them as a Markdown table.

    python bench/ulp.py cpu cpu-baseline vulkan metal

`cpu-baseline` is the code for the oldest processors, which on x86 have no fused multiply-add. Away from a Mac,
`metal` is the tests' stand-in. The reference is the host's C library, in the next wider type.
"""

from __future__ import annotations

import argparse
import itertools
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]
import numpy as np

import kcc
from kcc import pipeline
from kcc.diagnostics import Source
from kcc.ir.arithmetic import log_gamma
from kcc.options import Options

Floats = Any  # an array of f32, f64 or long double
TYPES: dict[str, Any] = {"f32": np.float32, "f64": np.float64}
WIDER = {"f32": np.float64, "f64": np.longdouble}


def erf(x: Floats) -> Floats:
    if x.dtype.itemsize == 8:
        return np.vectorize(math.erf)(x)
    # NumPy has none. This series has no negative term, so nothing cancels.
    x = np.clip(x, -7, 7)
    series = np.ones_like(x)
    for n in range(160, 0, -1):
        series = 1 + series * (2 * x * x / (2 * n + 1))
    return x * series * np.exp(-x * x) / np.sqrt(np.arctan(x.dtype.type(1)))


def by_mpmath(function: Callable[[Any], Any], usual: Callable[[float], float]) -> Callable[[Floats], Floats]:
    """`usual` serves doubles, and the arguments whose results are zero, infinite or NaN."""

    def one(x: float) -> Floats:
        if not (rough := usual(x)) or not math.isfinite(rough) or abs(x) == math.inf or rough == 2:
            return np.longdouble(rough)
        with mp.workprec(80):
            return np.longdouble(mp.nstr(function(mp.mpf(x)), 22))

    return lambda x: np.vectorize(usual if x.itemsize == 8 else one, [x.dtype])(x.astype(float))


REFERENCES: dict[str, Callable[..., Floats]] = {
    "exp": np.exp, "exp2": np.exp2, "expm1": np.expm1, "log": np.log, "log2": np.log2, "log1p": np.log1p,
    "pow": np.power, "sin": np.sin, "cos": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos,
    "atan": np.arctan, "atan2": np.arctan2, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh, "erf": erf,
    "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh, "log10": np.log10, "cbrt": np.cbrt,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)), "softplus": lambda x: np.logaddexp(x, 0),
    "erfc": by_mpmath(mp.erfc, math.erfc), "lgamma": by_mpmath(lambda x: mp.loggamma(x).real, log_gamma),
    "%": np.remainder,
}  # fmt: skip
BINARY = ("pow", "atan2", "%")
FLUSHING = ("vulkan", "metal")
# Vulkan allows a division 2.5 ulp and a square root 4.5. These functions may double that error, on top of their own 4.
VULKAN_BOUNDS = {"tan": 9, "atan": 9, "atan2": 9, "tanh": 9, "asin": 13, "acos": 13}
VULKAN_BOUNDS |= dict.fromkeys(("asinh", "acosh", "atanh", "cbrt", "sigmoid", "erfc", "lgamma"), 9)


def special_values(type: str) -> Floats:
    info = np.finfo(TYPES[type])
    whole = 1 / info.eps
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 2, 2.5, 3, whole + 1]
    sizes += [2 * whole, info.max, np.inf]
    return np.array([*sizes, *np.negative(sizes), np.nan], TYPES[type])


def quarter_turns(random: np.random.Generator, type: str, count: int) -> Floats:
    """Angles that nearly cancel in the reduction. The last are the closest that each type has."""
    turns = np.concatenate([np.arange(count // 2), np.exp2(random.uniform(10, 30, count - count // 2 - 2)).round()])
    closest = 16367173 * 2.0**72 if type == "f32" else 6381956970095103 * 2.0**797
    return np.append(turns * 2 * np.arctan(np.longdouble(1)), [closest, -closest])


def arguments(name: str, type: str, count: int, seed: int) -> tuple[Floats, Floats]:
    """Every pair of special values, and then eight equal shares of arguments that are hard in different ways."""
    random, real, share = np.random.default_rng(seed), TYPES[type], count // 8
    info = np.finfo(real)

    def any_bits() -> Floats:
        return np.frombuffer(random.bytes(share * info.bits // 8), real)

    def within(low: float, high: float) -> Floats:
        return random.uniform(low, high, share)

    def sizes(low: float, high: float) -> Floats:
        return np.exp2(within(low, high)) * random.choice([-1, 1], share)

    exponents = within(info.minexp - info.nmant - 2, info.maxexp + 1)
    near_one = (1 + sizes(-info.nmant, -1)).astype(real)
    x = [any_bits(), within(-1, 1), within(-4, 4), sizes(-8, 8), sizes(-30, 30), near_one]
    y = [any_bits(), within(-1, 1), within(-4, 4), sizes(-8, 8), sizes(-8, 8), sizes(-2, 2)]
    if name in ("sin", "cos", "tan"):
        x += [quarter_turns(random, type, share), sizes(10, 26)]
    elif name == "pow":
        x += [within(0.5, 2).astype(real), abs(any_bits())]
        y[3] = within(-16, 16).round()
        y[5:] = [exponents / np.log2(base) for base in x[5:]]
    elif name in BINARY:
        divisors = sizes(-8, 8).astype(real)
        x += [divisors * sizes(0, 30).round(), sizes(info.minexp - 30, info.minexp + 30)]
        y += [divisors, sizes(info.minexp - 30, info.minexp + 30)]
    elif name in ("erfc", "lgamma"):
        x += [within(0, 28), within(-30, 10)]
    else:
        x += [exponents * (1 if name == "exp2" else math.log(2)), -near_one]
    pairs = np.array(list(itertools.product(special_values(type), repeat=2))).T
    first = np.concatenate([pairs[0], *x], dtype=real)
    # Adding to a signalling NaN makes it quiet; C's `pow` treats the two kinds differently.
    return first + real(-0.0), np.concatenate([pairs[1], *y], dtype=real) + real(-0.0) if name in BINARY else first


@dataclass(frozen=True)
class Cases:
    x: Floats
    y: Floats
    exact: Floats
    least_size: Floats = 0
    """A smaller result's error is measured in the ulp of this."""

    def errors(self, got: Floats, flushes: bool = False) -> Floats:
        """In ulp, and infinite for a wrong NaN, infinity or sign of zero.

        Where subnormals may be flushed, those arguments don't count, and zero is right for such a result.
        """
        info = np.finfo(got.dtype)
        with np.errstate(all="ignore"):
            nearest = self.exact.astype(got.dtype)
            # Overflow counts as one step past the largest number.
            beyond = np.ldexp(self.exact.dtype.type(1), info.maxexp) if self.exact.itemsize > got.itemsize else info.max
            size = np.clip(np.maximum(abs(self.exact), self.least_size), info.tiny, info.max)
            miss = np.clip(got.astype(self.exact.dtype), -beyond, beyond) - np.clip(self.exact, -beyond, beyond)
            errors = np.ldexp(abs(miss), info.nmant + 1 - np.frexp(size)[1]).astype(np.float64)
        same = (got == nearest) & (np.signbit(got) == np.signbit(nearest)) | np.isnan(got) & np.isnan(nearest)
        pole = np.isinf(self.exact) | (self.exact == 0) | np.isnan(errors)
        errors[pole] = np.where(same[pole], 0, np.inf)
        if flushes:
            errors[(got == 0) & (abs(self.exact) < info.tiny) & (self.exact != 0)] = 0
            for operand in (self.x, self.y):
                errors[(abs(operand) < info.tiny) & (operand != 0)] = 0
        return errors


@cache
def cases(name: str, type: str, count: int, seed: int = 0) -> Cases:
    with np.errstate(all="ignore"):
        x, y = arguments(name, type, count, seed)
        # A remainder is exact but for one addition, so its own type gives the one right answer.
        operands = [value.astype(x.dtype if name == "%" else WIDER[type]) for value in (x, y)[: 1 + (name in BINARY)]]
        # Between its poles, lgamma is the small difference of two larger terms.
        least_size = np.where(x < 0, 32, 0) if name == "lgamma" else 0
        return Cases(x, y, REFERENCES[name](*operands).astype(WIDER[type]), least_size)


def source(type: str) -> str:
    """One kernel, in which each function has a row of its own."""
    lines = []
    for row, name in enumerate(REFERENCES):
        x, y = f"x[{row}, i]", f"y[{row}, i]"
        value = f"{x} % {y}" if name == "%" else f"{name}({x}, {y})" if name in BINARY else f"{name}({x})"
        lines.append(f"    out[{row}, i] = {value};\n")
    rows = f"{type}[{len(REFERENCES)}, n]"
    return f"kernel functions(x: {rows}, y: {rows}, out: mut {rows}) for i in 0..n {{\n{''.join(lines)}}}\n"


def compile_for(device: str | kcc.Device, text: str) -> kcc.Module:
    if device != "cpu-baseline":
        return kcc.compile(text, device=device)
    features = kcc.get_device("cpu").features & {"x86-64-v2", "arm64"}
    built = pipeline.build(Source("<ulp>", "<ulp>", text), Options(targets=("cpu",), features=features))
    return kcc.load_module(built.package, "cpu")


def evaluate(module: kcc.Module, rows: list[Cases]) -> Floats:
    x, y = np.stack([row.x for row in rows]), np.stack([row.y for row in rows])
    out = np.empty_like(x)
    module.functions(x, y, out)
    return out


def column(device: str, type: str, count: int) -> list[str]:
    """A starred error leaves out subnormals, which the device flushed."""
    module = compile_for(device, source(type))
    rows = [cases(name, type, count) for name in REFERENCES]
    cells = []
    for row, got in zip(rows, evaluate(module, rows), strict=True):
        strict, lenient = row.errors(got).max(), row.errors(got, flushes=True).max()
        flushed = module.device.target in FLUSHING and strict > max(lenient, 4)
        worst = lenient if flushed else strict
        cells.append(f"{worst:.1f}{'*' * bool(flushed)}" if worst < np.inf else "wrong special value")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("devices", nargs="+")
    parser.add_argument("--count", type=int, default=200_000, help="arguments for each function and type")
    options = parser.parse_args()
    if "metal" in options.devices and sys.platform != "darwin":
        sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
        import_module("metal_double").install()
    columns = {
        f"{device} {type}": column(device, type, options.count)
        for type in TYPES
        for device in options.devices
        if type == "f32" or not device.startswith("metal")
    }
    print("| Function |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for name, *cells in zip(REFERENCES, *columns.values(), strict=True):
        print(f"| `{name}` |", " | ".join(cells), "|")
    if any("*" in cell for cells in columns.values() for cell in cells):
        print("\n\\* Subnormal arguments and results are flushed to zero, and are left out.")


if __name__ == "__main__":
    main()
