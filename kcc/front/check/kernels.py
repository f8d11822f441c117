"""Checks the attributes, generics and grid of a kernel or a program, once for each choice of its generics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from math import prod
from typing import TypeVar

from kcc import limits
from kcc.diagnostics import error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import builtins, functions, generics, loops, names, parameters, rules, spelled_types, statements
from kcc.front.check.bounds import launch_expression
from kcc.front.check.scope import Checker, Frame, Generics, Scope
from kcc.front.files import redefinition
from kcc.front.spelling import did_you_mean
from kcc.front.types import Numeric, Title
from kcc.ir.nodes import Axis
from kcc.ir.types import I32, I64, Type

ATTRIBUTES = ("fast", "nograd", "nowrap", "reorder", "tf32", "wide")
Bounds = TypeVar("Bounds")


def check(checker: Checker, kernel: s.Kernel) -> list[tuple[t.Kernel, t.Instance | None]]:
    """Check each variant of one of the package's kernels. A program, or a kernel with a rule, also gets an instance."""
    variants = []
    for chosen in _variants(checker.scope_of(kernel), kernel):
        frame, errors = Frame(kernel, chosen, None), len(checker.diagnostics)
        with checker.inside(frame), checker.recovering():
            variants.append((_variant(checker, frame), frame))
        if len(checker.diagnostics) > errors and kernel.grid is None:
            return []
    return [
        (each, functions.instantiate(checker, frame, functions.signature(checker, frame).types, each.index))
        if kernel.grid is None or kernel in checker.rules
        else (each, None)
        for each, frame in variants
    ]


def index_of(kernel: s.Kernel) -> Type:
    return I64 if any(attribute.name == "wide" for attribute in kernel.attributes) else I32


def _attributes(checker: Checker, attributes: Sequence[s.Attribute], noun: str = "kernel") -> frozenset[str]:
    for attribute in attributes:
        is_private = attribute.name == "_unchecked" and checker.file_of[attribute.at.source].is_library
        if not (attribute.name in ATTRIBUTES or is_private) or attribute.argument:
            with checker.recovering():
                hint = did_you_mean(attribute.name, (*ATTRIBUTES, *rules.MODES))
                hint = hint or f"a {noun} takes `@fast`, `@nograd`, `@nowrap`, `@reorder`, `@tf32` and `@wide`"
                raise error(f"`{s.written(attribute.at)}` does not apply to a {noun}", attribute.at, hint)
    return frozenset(attribute.name for attribute in attributes)


def _variants(scope: Scope, kernel: s.Kernel) -> list[Generics]:
    spelled_types.distinct(scope, kernel.generics)
    for generic in kernel.generics:
        if not generic.choices:
            message = f"a {kernel.noun} is built ahead of time, so `{generic.name}` must list its types"
            raise error(message, generic.at, f"write `{generic.name}: f32 | f64`")
        if generics.is_keyword(kernel, generic) and any(each.name == generic.name for each in kernel.parameters):
            raise error(f"a launch picks `{generic.name}` by name, so no parameter may have that name", generic.at)
    options = [generics.choices(scope, generic) for generic in kernel.generics]
    if prod(map(len, options)) > limits.KERNEL_VARIANTS:
        raise error(f"`{kernel.name}` would be built more than {limits.KERNEL_VARIANTS:,} times", kernel.at)
    return [dict(zip((each.name for each in kernel.generics), chosen, strict=True)) for chosen in product(*options)]


def _variant(checker: Checker, frame: Frame) -> t.Kernel:
    kernel = frame.routine
    assert isinstance(kernel, s.Kernel)
    if (key := (kernel, *frame.generics.values())) in checker.kernels:
        return checker.kernels[key]
    attributes, scope = _attributes(checker, kernel.attributes, kernel.noun), checker.scope_of(kernel, index_of(kernel))
    generics.define(scope, kernel, frame.generics)
    members = parameters.launch_members(scope, kernel, Title(kernel.name, kernel.name, kernel.at))
    inputs = {name: meaning for name, meaning in scope.names.items() if isinstance(meaning, t.Variable)}
    grid, threads, body = list[tuple[t.Variable, Axis]](), list[tuple[t.Variable, Axis]](), None
    if kernel.grid is not None:
        grid, threads, body = _body(scope, f"`{kernel.name}`", kernel.grid, kernel.body, partial(_launch_axis, scope))
    named = tuple((name, str(choice)) for name, choice in frame.generics.items())
    checker.kernels[key] = t.Kernel(
        kernel.name, kernel.at, kernel.doc, attributes, named, scope.body.index, members, inputs, grid, threads, body
    )
    return checker.kernels[key]


def host_body(scope: Scope, kernel: s.Kernel, declared: parameters.Declared, variables: list[t.Variable]) -> t.Block:
    """The host code that runs when a program calls this kernel or program."""
    checker, body, frames = scope.checker, scope.body, scope.checker.frames
    for parameter, type in zip(declared.parameters, declared.types, strict=True):
        with checker.recovering():
            parameters.check_launchable(kernel, parameter, type)
    body.is_program, body.rule = True, rules.mode_of(kernel) or body.rule
    body.attributes |= _attributes(checker, [x for x in kernel.attributes if x.name not in rules.MODES], kernel.noun)
    if kernel.grid is None:
        block = statements.block(scope, kernel.body)
        if "group" in body.effects:
            raise error("a program has no group", body.effects["group"], "move this into a kernel with `threads`")
        return block
    if frames[-1].routine is kernel and not kernel.takes_functions and not body.rule:
        return t.Block(kernel.at, [t.Dispatch(kernel.at, _variant(checker, frames[-1]), variables)])
    return t.Block(kernel.at, [anonymous(scope, s.Launch(kernel.at, [], kernel.grid, kernel.body))])


def anonymous(scope: Scope, launch: s.Launch) -> t.Statement:
    if not scope.body.is_program:
        raise error("only a program can launch a kernel", launch.at, "write a `for` loop, or make this a `program`")
    inner, host = scope.enclosed(), replace(scope, mixes_integers=True)
    attributes = scope.body.attributes - {"nograd"} | _attributes(scope.checker, launch.attributes)
    inner.body.index = I64 if "wide" in attributes else inner.body.index

    def bounds(axis: s.Range) -> tuple[t.Expr, t.Expr]:
        assert axis.stop is not None
        return functions.integer(host, axis.start, "a grid bound"), functions.integer(host, axis.stop, "a grid bound")

    grid, threads, body = _body(inner, "the kernel", launch.grid, launch.body, bounds)
    return t.Launch(launch.at, attributes, inner.body.index, [(x, *ends) for x, ends in grid], threads, body)


def _body(
    scope: Scope, name: str, axes: Sequence[s.Range], body: s.Block, bounds: Callable[[s.Range], Bounds]
) -> tuple[list[tuple[t.Variable, Bounds]], list[tuple[t.Variable, Axis]], t.Block]:
    scope.body.is_kernel, indices = True, list[t.Variable]()
    for axis in axes:
        if earlier := next((each for each in indices if each.name == axis.name.text != "_"), None):
            scope.checker.report(redefinition(axis.name.text, axis.name.at, earlier.at))
        indices.append(t.Variable(axis.name.text, Numeric(scope.body.index), "index", axis.name.at))
        if not isinstance(scope.names.get(axis.name.text), t.Variable):
            scope.define(axis.name.text, indices[-1])
    grid: list[tuple[t.Variable, Bounds]] = []
    threads: list[tuple[t.Variable, Axis]] = []
    for index, axis in zip(indices, axes, strict=True):
        with scope.checker.recovering():
            if isinstance(call := axis.start, s.Call) and call.name == "threads" and not axis.stop:
                threads.append((index, _thread_axis(scope, axis, call, [each for _, each in threads])))
            else:
                _check_grid_axis(axis, len(grid), bool(threads))
                grid.append((index, bounds(axis)))
    for index in indices:
        scope.define(index.name, index)
    block = statements.block(scope, body)
    if "group" in scope.body.effects and all(axis.stop for axis in axes):
        hint = f"end the grid of {name} with an axis such as `t in threads(64)`"
        raise error("only a kernel with `threads` has a group", scope.body.effects["group"], hint)
    if "tile" in scope.body.effects and not all(axis.stop for axis in axes):
        hint = "a group runs each point of such a kernel, and the compiler chooses its size"
        raise error("a kernel with tiles has no `threads`", scope.body.effects["tile"], hint)
    return grid, threads, block


def _thread_axis(scope: Scope, axis: s.Range, call: s.Call, earlier: list[Axis]) -> Axis:
    builtins.count_arguments(
        "threads", 1, len(call.arguments), call.at, "give each axis its own: `y in threads(8), x in threads(8)`"
    )
    size = names.whole_number(scope, call.arguments[0], "the number of threads")
    total = size * prod(each.stop for each in earlier if isinstance(each.stop, int))
    if not 1 <= total <= limits.GROUP_THREADS:
        raise error(f"a group has from 1 to {limits.GROUP_THREADS:,} threads, not {total:,}", call.at)
    return Axis(axis.name.text, 0, size)


def _check_grid_axis(axis: s.Range, number: int, follows_threads: bool) -> None:
    if not axis.stop:
        raise loops.not_a_range(axis.start)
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


def _launch_axis(scope: Scope, axis: s.Range) -> Axis:
    assert axis.stop is not None
    bounds = [launch_expression(scope, bound, "a grid bound") for bound in (axis.start, axis.stop)]
    index = scope.body.index
    if any(isinstance(bound, int) and not index.lowest <= bound <= index.highest for bound in bounds):
        raise error(
            f"this bound does not fit in {index}", axis.at, "put `@wide` before the kernel" if index is I32 else ""
        )
    return Axis(axis.name.text, *bounds)
