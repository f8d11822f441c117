"""Cuts a contraction's long sums into parts, where their order is free and it has too few tiles to fill a device.

Before `split_k`:

    kernel k grid(i = 0 to m, j = 0 to n) reorder {
      %s = for %p = 0 to $l, %s.1 = 0.0 {
        ...
      }
      store c[grid.0, grid.1], %s
    }

After:

    kernel k grid(part = 0 to ...
      %s = for %p = %2 to %6, %s.1 = -0.0 {
        ...
      }
      store partial[%10, grid.1, grid.2], %s
    }
    kernel k_join ...
      %total = for %part = 0 to ...
        %0 = load partial[%part, grid.0, grid.1]
      }
      store c[grid.0, grid.1], %s
    }

The launch works out the number of parts. If that is 1, the first kernel does it all, and the second has no points.

It does not handle a sum that must keep its order, or one whose length the launch cannot work out.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from kcc.analysis.contractions import Contraction, find_contraction
from kcc.analysis.counters import loop_counter
from kcc.ir import expr
from kcc.ir.builder import Builder
from kcc.ir.expr import Expr
from kcc.ir.idioms import flatten
from kcc.ir.nodes import Axis, Buffer, Input, Kernel, LoopOp, Value, const, input_value, launch_value, scratch_buffer
from kcc.ir.rewrite import Rewriter, Values
from kcc.opt.dead import prune_kernel
from kcc.opt.parts import cut, only_adds_sums
from kcc.opt.recompute import Recomputer

_TILE, _ENOUGH_TILES = 128, 256
_SHORTEST_PART, _SHORTEST_ON_UNITS = 256, 1024
"""A shorter part takes less time than writing and reading its sums does."""
_ALIGNMENT = 64


def split_k(kernel: Kernel) -> list[Kernel]:
    found = find_contraction(kernel) if kernel.reorder else None
    counters = [loop_counter(loop, kernel) for loop in found.nest[:2]] if found else [None]
    if not found or None in counters or (wanted := _parts(found)) == 1:
        return [kernel]
    if not all(found.dependence.is_pure(condition, True) for condition, _ in found.dependence.masks(found.nest[0])):
        return [kernel]
    parts: list[Expr] = []
    for counter in filter(None, counters):
        parts.append(_between(1, expr.combine("/", wanted, expr.product(parts)), counter.length))
    if only_adds_sums(kernel):
        return [_cut_nest(kernel, parts)]
    lengths = [axis.length for axis in kernel.grid]
    is_cut = expr.combine("min", expr.combine("-", expr.product(parts), 1), 1)
    shape = (expr.combine("*", expr.product(parts), is_cut), *lengths)
    partials = [replace(scratch_buffer("partial", x.type, shape), guarded=True) for x in found.nest[0].results]
    return [_first(found, parts, partials), _second(found, expr.product(parts), is_cut, partials)]


def _between(least: Expr, value: Expr, most: Expr) -> Expr:
    return expr.combine("max", expr.combine("min", value, most), least)


def _parts(found: Contraction) -> Expr:
    is_plain = all(each.precision == "full" for each in found.products)
    shortest, halves = (_SHORTEST_PART, 2) if is_plain else (_SHORTEST_ON_UNITS, 1)
    if found.depth is None or (isinstance(found.depth, int) and found.depth < 2 * shortest):
        return 1
    wanted = expr.combine("/", _ENOUGH_TILES * halves, found.tiles(_TILE // halves, _TILE))
    return _between(1, wanted, expr.combine("/", found.depth, shortest))


def _cut_nest(kernel: Kernel, parts: Sequence[Expr]) -> Kernel:
    """The first axes of the result are the parts of each loop, outermost first."""
    for depth in reversed(range(len(parts))):
        found = find_contraction(kernel)
        counter = loop_counter(found.nest[depth], kernel) if found else None
        assert found and counter
        multiple = _ALIGNMENT if depth == len(found.nest) - 1 else 1
        kernel = cut(kernel, {found.nest[depth]: counter}, parts[depth], multiple)
    return kernel


class _Given(Rewriter):
    """Adds totals to a loop's initial values, in place of running it."""

    def __init__(self, b: Builder, found: Contraction, totals: Callable[[], Values]) -> None:
        super().__init__(b)
        self._found, self._totals = found, totals

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op is not self._found.nest[0]:
            return super().loop(op, args)
        results = [self.b.add(*pair) for pair in zip(self._totals(), args[2:], strict=True)]
        pairs = zip(results, self._found.sums, strict=True)
        return [self.b.op(each.rounding, result) if each.rounding else result for result, each in pairs]


def _cell(b: Builder, kernel: Kernel, skipped: int) -> list[Value]:
    axes = list(enumerate(kernel.grid))[skipped:]
    return [b.sub(input_value(kernel.index, "grid", k), launch_value(kernel.index, axis.start)) for k, axis in axes]


def _first(found: Contraction, parts: Sequence[Expr], partials: Sequence[Buffer]) -> Kernel:
    kernel, b = _cut_nest(found.kernel, parts), Builder(simplify=True)
    again = find_contraction(kernel)
    assert again
    loop, dependence = again.nest[0], again.dependence
    totals = [b.var(const(result.type, -0.0), result.name) for result in loop.results]
    summer = Recomputer(b, dependence.definitions, kernel.index, {})
    with summer.under(dependence.masks(loop)):
        for value in (value for value in dependence.definitions.inputs(loop) if value not in loop.initial):
            summer.of(value)
        bounds = [summer.of(bound) for bound in loop.args[:2]]
        for total, result in zip(totals, summer.loop(loop, [*bounds, *(x.get() for x in totals)]), strict=True):
            total.set(result)
    b.position = loop.position
    with b.when(b.eq(launch_value(kernel.index, expr.product(parts)), 1)) as whole:
        _Given(b, again, lambda: [total.get() for total in totals]).block(kernel.body)
        whole.otherwise()
        numbers = [input_value(kernel.index, "grid", axis) for axis in range(len(parts))]
        part = flatten(b, numbers, [launch_value(kernel.index, count) for count in parts], kernel.index)
        with summer.under(mask for mask in dependence.masks(loop) if isinstance(mask[0], Input)):
            part = b.op("assume", part, 0, launch_value(kernel.index, partials[0].shape[0]))
            for partial, total in zip(partials, totals, strict=True):
                b.store(partial, [part, *_cell(b, kernel, len(parts))], total.get())
    return prune_kernel(replace(kernel, body=b.finish()))


def _second(found: Contraction, parts: Expr, is_cut: Expr, partials: Sequence[Buffer]) -> Kernel:
    kernel, b = found.kernel, Builder(simplify=True)

    def totals() -> Values:
        sums = [b.var(const(partial.element, -0.0), "total") for partial in partials]
        with b.counted(0, launch_value(kernel.index, parts), 1, "part") as loop:
            for total, partial in zip(sums, partials, strict=True):
                total.set(b.add(total.get(), b.load(partial, [loop.index, *_cell(b, kernel, 0)])))
        return [total.get() for total in sums]

    _Given(b, found, totals).block(kernel.body)
    first, *others = kernel.grid
    stop = expr.combine("min", first.stop, expr.combine("+", first.start, expr.combine("*", first.length, is_cut)))
    grid = (Axis(first.name, first.start, stop), *others)
    return prune_kernel(replace(kernel, name=f"{kernel.name}_join", grid=grid, body=b.finish(), remarks=()))
