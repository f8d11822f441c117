"""Runs a case, with two derivatives, over the whole exponent range, and compares with mpmath.

A result is checked where it is an ordinary number, the function's value is finite, and rounding the arguments changes
both little. Vectors and matrices are compared by their largest entries.
"""

from functools import cache
from math import prod

import mpmath as mp
import numpy as np

import kcc
from ranges.cases import CASES

TYPES = {"f32": np.float32, "f64": np.float64}
_MARGIN = 2.0**6
"""Ordinary numbers are this far from overflow and from the subnormals."""


def _type(shape):
    return f"{['', 'vec', 'mat'][len(shape)]}<real, {', '.join(map(str, shape))}>" if shape else "real"


def _source(case):
    *statements, result = case.code.split(";")
    inputs = [(name, _type(shape)) for name, shape in zip("abc", case.shapes, strict=False)]
    parameters = "".join(f"{name}s: {type}[n], " for name, type in inputs)
    return f"""import "std/linalg.k"; import "std/quat.k"; type real = f32;
    fn root(x: real) -> real {{ return sqrt(x); }}
    kernel f({parameters} y: mut {_type(case.result)}[n]) for i in 0..n {{
        {"".join(f"let {name} = {name}s[i];" for name, _ in inputs)} {"".join(f"{each};" for each in statements)}
        y[i] = {result};
    }}"""


@cache
def _weigh(device, type):
    source = f"""kernel weigh(w: nograd {type}[k], y: {type}[n, k], loss: mut {type}[]) for i in 0..n, j in 0..k {{
        loss[] += w[j] * y[i, j];
    }}"""
    return kcc.compile(source, second=True, device=device).weigh


def _pattern(shape, phase):
    """A seed or a direction, with entries of about 1."""
    return np.round(np.cos(np.arange(prod(shape)) * 1.7 + phase) * 64).reshape(shape) / 64 if shape else np.array(1.0)


def _points(case, type, density):
    """Each argument at each scale, both together and apart, and more closely where functions bend."""
    random, info = np.random.default_rng(0), np.finfo(TYPES[type])
    count, points = density * (7 if any(case.shapes) else 40), []
    bends = np.linspace(-4, np.log2(info.maxexp) + 0.5, count // 2).round()
    exponents = np.concatenate([np.linspace(info.minexp + 8, info.maxexp - 8, count).round(), bends])
    for number, exponent in enumerate(np.repeat(exponents, len(case.shapes)) if case.scaled else [0] * 3):
        signs = [random.choice([-1, 1, 1], shape) for shape in case.shapes]
        drawn = case.draw(random) if case.draw else [sign * random.uniform(1, 2, np.shape(sign)) for sign in signs]
        own = [exponent, *(random.choice(exponents) if number % 2 else exponent for _ in drawn[1:])]
        scales = [2.0 ** own[place] if place in case.scaled else 1 for place in range(len(drawn))]
        points.append([np.asarray(each * scale, TYPES[type]) for each, scale in zip(drawn, scales, strict=True)])
    return points


def _truth(case, point, bits):
    """By central differences, at a precision where they are exact enough."""
    sizes = [max(map(abs, each.flat)) for each in point]
    steps = [mp.ldexp(size if any(case.shapes) else min(1, *sizes), -bits) for size in sizes]
    seed, directions = _pattern(case.result, 0.3), [_pattern(shape, 0.9) for shape in case.shapes]

    def at(*moves):
        moved = list(point)
        for place, move in moves:
            moved[place] = np.asarray(moved[place] + np.asarray(move, object) * steps[place])
        return np.ravel(np.array(case.reference(*(x if x.ndim else x[()] for x in moved)), object))

    def slope(place, move, *others):
        return (at((place, move), *others) - at((place, -move), *others)) / (2 * steps[place])

    def gradient(place, *others):
        units = np.eye(point[place].size).reshape(-1, *case.shapes[place])
        return np.array([slope(place, unit, *others) @ seed.ravel() for unit in units], object)

    truth = {("value",): at()}
    for place, direction in enumerate(directions):
        truth["tangent", place], truth["gradient", place] = slope(place, direction), gradient(place)
        for other in range(len(point)):
            change = gradient(other, (place, direction)) - gradient(other, (place, -direction))
            truth["second", place, other] = change / (2 * steps[place])
    return truth


@cache
def _expected(number, type, density):
    """The points, and for each a result's entries and their tolerance, wherever it is to be checked."""
    case, info, random = CASES[number], np.finfo(TYPES[type]), np.random.default_rng(1)
    points, exact = _points(case, type, density), np.vectorize(lambda x: mp.mpf(float(x)), [object])
    epsilon, least, most = (mp.mpf(float(each)) for each in (info.eps, info.tiny, info.max))
    bits, found = info.nmant + 20, []
    for point in points:
        found.append({})
        sizes = [float(np.log2(abs(each).max())) for each in point]
        if case.code.startswith(("exp", "sinh", "cosh", "pow")) and sizes[-1] > 30:
            continue
        spare = 0 if case.draw and len(sizes) == 1 else 4 * int(max(map(abs, sizes)))
        with mp.workprec(4 * bits + spare + (0 if any(case.shapes) else 2 * info.maxexp)):
            truth = _truth(case, [exact(each) for each in point], bits)
            if not all(isinstance(x, mp.mpf) and abs(x) < most for x in truth["value",]):
                continue
            if case.needs_ordinary_value and abs(truth["value",]).max() < least * _MARGIN:
                continue
            nudged = [np.asarray(exact(x) + exact(x) * random.choice([-1, 1], x.shape) * epsilon) for x in point]
            nearby = _truth(case, nudged, bits + 7)  # another step, so that a jump does not look like a slope
            if abs(truth["value",] - nearby["value",]).max() > 1e-3 * abs(truth["value",]).max():
                continue
            for key, numbers in truth.items():
                size, change = abs(numbers).max(), abs(numbers - nearby[key]).max()
                if least * _MARGIN < size < most / _MARGIN and change < 1e-3 * size:
                    found[-1][key] = numbers.astype(float), float(256 * epsilon * size + 32 * change + 2 * least)
    return points, found


def _computed(case, points, type, device):
    kernel = kcc.compile(_source(case), second=True, defines={"real": type}, device=device).f
    dtype, count = TYPES[type], len(points)
    inputs = [kcc.array(np.array(each), device=device, requires_grad=True) for each in zip(*points, strict=True)]
    y, loss = kcc.zeros((count, *case.result), dtype, device), kcc.zeros((), dtype, device)
    with kcc.Tape() as tape:
        kernel(*inputs, y)
        _weigh(device, type)(_pattern(case.result, 0.3).astype(dtype).ravel(), y.reshape(count, -1), loss)
    tape.backward(loss)
    computed = {("value",): y.numpy()}
    for place, (name, array) in enumerate(zip(("as", "bs", "cs"), inputs, strict=False)):
        direction = np.broadcast_to(_pattern(case.shapes[place], 0.9), array.shape).astype(dtype)
        kernel.jvp(*inputs, kcc.zeros_like(y), tangents={name: direction, "y": (tangent := kcc.zeros_like(y))})
        computed["tangent", place], computed["gradient", place] = tangent.numpy(), array.grad.numpy()
        products = tape.hvp(loss, {each: direction if each is array else 0 for each in inputs})
        computed |= {("second", place, other): products[each].numpy() for other, each in enumerate(inputs)}
    return computed


def sweep(number, type, device, density=1):
    """How many results were checked, and a line for each that is wrong."""
    points, expected = _expected(number, type, density)
    computed, misses = _computed(CASES[number], points, type, device), []
    # Where subnormals are flushed, so are the small entries of a small matrix, and the small terms of its sums.
    flushes, info = device.target in ("vulkan", "metal") and any(CASES[number].shapes), np.finfo(TYPES[type])
    floor = float(info.tiny / info.eps) if flushes else 0
    for row, (point, wanted) in enumerate(zip(points, expected, strict=True)):
        for key, (numbers, tolerance) in wanted.items():
            if min(abs(each).max() for each in (*point, numbers)) < floor:
                continue
            if CASES[number].has_unit_vectors and key != ("value",) and 1 / abs(point[0]).max() < floor:
                continue
            got = computed[key][row].ravel()
            if not (abs(got - numbers) <= tolerance).all():
                misses.append(f"{key} at {[f'{each.flat[0]:.3g}' for each in point]}: {got[:3]}, not {numbers[:3]}")
    return sum(map(len, expected)), misses
