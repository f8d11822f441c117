"""Checks a kernel's attributes, generics and grid, once for each choice of its generics."""

from __future__ import annotations

from itertools import product
from math import prod

from kcc import limits
from kcc.diagnostics import error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import builtins, generics, names, parameters, spelled_types, statements
from kcc.front.check.bounds import launch_expression
from kcc.front.check.scope import Frame, Generics, Program, Scope
from kcc.front.files import redefinition
from kcc.front.spelling import did_you_mean
from kcc.front.types import Numeric
from kcc.ir.nodes import Axis
from kcc.ir.types import I32, I64

_ATTRIBUTES = ("fast", "nograd", "nowrap", "reorder", "wide")


def check(program: Program, kernel: s.Kernel) -> list[t.Kernel]:
    for attribute in kernel.attributes:
        if attribute.name not in _ATTRIBUTES or attribute.argument:
            with program.recovering():
                hint = (
                    did_you_mean(attribute.name, _ATTRIBUTES)
                    or "a kernel takes `@fast`, `@nograd`, `@nowrap`, `@reorder` and `@wide`"
                )
                raise error(f"`{s.written(attribute.at)}` does not apply to a kernel", attribute.at, hint)
    variants = []
    for chosen in _variants(program.scope_of(kernel), kernel):
        with program.inside(Frame(kernel, chosen, None)), program.recovering():
            variants.append(_variant(program, kernel, chosen))
    return variants


def _variants(scope: Scope, kernel: s.Kernel) -> list[Generics]:
    spelled_types.distinct(scope, kernel.generics)
    spelled = set().union(*(s.names_in(parameter.type) for parameter in kernel.parameters))
    for generic in kernel.generics:
        if not generic.choices:
            hint = f"write `{generic.name}: f32 | f64`"
            raise error(f"a kernel is built ahead of time, so `{generic.name}` must list its types", generic.at, hint)
        if generic.name not in spelled and len(generic.choices) > 1:
            hint = f"use it in a parameter, or write `type {generic.name} = ...;` and choose with -D"
            raise error(f"no parameter mentions `{generic.name}`, so a launch could not pick it", generic.at, hint)
    options = [generics.choices(scope, generic) for generic in kernel.generics]
    if prod(map(len, options)) > limits.KERNEL_VARIANTS:
        raise error(f"`{kernel.name}` would be built more than {limits.KERNEL_VARIANTS:,} times", kernel.at)
    return [dict(zip((each.name for each in kernel.generics), chosen, strict=True)) for chosen in product(*options)]


def _variant(program: Program, kernel: s.Kernel, chosen: Generics) -> t.Kernel:
    attributes = frozenset(attribute.name for attribute in kernel.attributes)
    scope = program.scope_of(kernel, I64 if "wide" in attributes else I32)
    scope.body.is_kernel = True
    generics.define(scope, kernel, chosen)
    members = parameters.launch_members(scope, kernel, kernel.parameters)
    inputs = {name: meaning for name, meaning in scope.names.items() if isinstance(meaning, t.Variable)}
    indices = []
    for axis in kernel.grid:
        if isinstance(earlier := scope.names.get(axis.name.text), t.Variable) and earlier.kind == "index":
            program.report(redefinition(axis.name.text, axis.name.at, earlier.at))
        indices.append(t.Variable(axis.name.text, Numeric(scope.body.index), "index", axis.name.at))
        if axis.name.text not in inputs:
            scope.define(axis.name.text, indices[-1])
    grid: list[tuple[t.Variable, Axis]] = []
    threads: list[tuple[t.Variable, Axis]] = []
    for index, axis in zip(indices, kernel.grid, strict=True):
        with program.recovering():
            if isinstance(call := axis.start, s.Call) and call.callee.text == "threads" and not axis.stop:
                threads.append((index, _thread_axis(scope, axis, call, [each for _, each in threads])))
            else:
                grid.append((index, _grid_axis(scope, axis, len(grid), bool(threads))))
    for index in indices:
        scope.define(index.name, index)
    body = statements.block(scope, kernel.body)
    if "group" in scope.body.effects and all(axis.stop for axis in kernel.grid):
        hint = f"end the grid of `{kernel.name}` with an axis such as `t in threads(64)`"
        raise error("only a kernel with `threads` has a group", scope.body.effects["group"], hint)
    named = tuple((name, str(choice)) for name, choice in chosen.items())
    return t.Kernel(
        kernel.name, kernel.at, kernel.doc, attributes, named, scope.body.index, members, inputs, grid, threads, body
    )


def _thread_axis(scope: Scope, axis: s.Range, call: s.Call, earlier: list[Axis]) -> Axis:
    builtins.count_arguments(
        "threads", 1, len(call.arguments), call.at, "give each axis its own: `y in threads(8), x in threads(8)`"
    )
    size = names.whole_number(scope, call.arguments[0], "the number of threads")
    total = size * prod(each.stop for each in earlier if isinstance(each.stop, int))
    if not 1 <= total <= limits.GROUP_THREADS:
        raise error(f"a group has from 1 to {limits.GROUP_THREADS:,} threads, not {total:,}", call.at)
    return Axis(axis.name.text, 0, size)


def _grid_axis(scope: Scope, axis: s.Range, number: int, follows_threads: bool) -> Axis:
    if not axis.stop:
        raise statements.not_a_range(axis)
    if axis.step:
        raise error("a grid axis has no step", axis.step.at, "count the points, and scale the index in the body")
    if follows_threads:
        raise error("`threads` axes must come last", axis.at, "move this axis before them")
    if number >= limits.GRID_AXES:
        raise error(
            f"a grid has at most {limits.GRID_AXES} axes, besides `threads`",
            axis.at,
            "loop over the others in the body",
        )
    bounds = [launch_expression(scope, bound, "a grid bound") for bound in (axis.start, axis.stop)]
    index = scope.body.index
    if any(isinstance(bound, int) and not index.lowest <= bound <= index.highest for bound in bounds):
        raise error(
            f"this bound does not fit in {index}", axis.at, "put `@wide` before the kernel" if index is I32 else ""
        )
    return Axis(axis.name.text, *bounds)
