"""Compares a user's `@adjoint` and `@tangent` with differences of their function, in the interpreter."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kcc.gradcheck.coverage import Coverage, Distances, is_users
from kcc.gradcheck.differences import judge
from kcc.gradcheck.samples import FLOAT_RANGES
from kcc.gradcheck.search import Search, Values
from kcc.ir.builder import Builder
from kcc.ir.interpret.launch import dtype_name
from kcc.ir.interpret.state import State
from kcc.ir.interpret.thread import Code
from kcc.ir.nodes import Block, CallOp, Function, Value
from kcc.ir.types import Number
from kcc.opt.inline import Inliner

_POINTS, _MOST_TRIPS, _MOST_RUNS = 12, 10_000, 3_000


@dataclass(frozen=True)
class Finding:
    checked: int
    wrong: str = ""
    doubt: str = ""


def customised(*blocks: Block) -> list[Function]:
    """The user's functions with rules that these call, at any depth."""
    seen: dict[Function, None] = {}
    pending = list(blocks)
    while pending:
        for callee in (op.callee for op in pending.pop().walk() if isinstance(op, CallOp) and op.callee not in seen):
            seen[callee] = None
            pending += (each.body for each in (callee, callee.adjoint, callee.tangent) if each)
    return [function for function in seen if function.has_rule and is_users(function.position)]


def check_rules(function: Function, seed: int, tolerance: float) -> Finding:
    return _Rules(function, np.random.default_rng(seed), tolerance).check()


class _Rules:
    def __init__(self, function: Function, random: np.random.Generator, tolerance: float) -> None:
        self._function, self._random, self._tolerance = function, random, tolerance
        self._coverage, self._runs = Coverage(lambda op: any(each.type.is_float for each in op.results)), 0
        self._params = {str(number): param for number, param in enumerate(function.body.params)}
        self._floats = [name for name, param in self._params.items() if param.type.is_float]
        self._outputs = [place for place, value in enumerate(function.body.yields) if value.type.is_float]
        self._code = {each: self._load(each.body) for each in (function, function.adjoint, function.tangent) if each}

    def _load(self, body: Block) -> Any:
        inliner, params = Inliner(Builder(), differentiable=True), [Value(each.type) for each in body.params]
        yields = inliner.block(body, params)
        measured = self._coverage.measured(inliner.b.finish(params, yields))
        return Code(measured, State(most_trips=_MOST_TRIPS), self._coverage.watch).as_function()

    def _call(self, function: Function, values: Values, *more: Number) -> Any:
        return np.array(self._code[function]([*(values[name].item() for name in self._params), *more]), float)

    def _results(self, values: Values) -> Any:
        try:
            return self._call(self._function, values)[self._outputs]
        except TimeoutError:
            return np.full(len(self._outputs), math.nan)

    def _claims(self, values: Values, weights: Any) -> Iterator[tuple[Function, Any]]:
        """What each rule says that the gradient of the weighted results is."""
        if rule := self._function.adjoint:
            yield rule, self._call(rule, values, *weights)
        if rule := self._function.tangent:
            yield rule, [self._call(rule, values, *unit) @ weights for unit in np.eye(len(self._floats))]

    def _run(self, _: None, values: Values) -> Distances | None:
        self._runs += 1
        self._coverage.distances = {}
        try:
            if not np.isfinite(self._results(values)).all():
                return None
            list(self._claims(values, np.ones(len(self._outputs))))
        except TimeoutError:
            return None
        return dict(self._coverage.distances)

    def _draw(self, number: int) -> Values:
        random, bounds = self._random, FLOAT_RANGES[number % len(FLOAT_RANGES)]
        return {
            name: np.array(random.uniform(*bounds) if x.type.is_float else random.integers(4), dtype_name(x.type))[()]
            for name, x in self._params.items()
        }

    def _points(self, search: Search[None]) -> Iterator[Values]:
        suitable = 0
        for values in map(self._draw, range(20 * _POINTS)):
            if suitable < _POINTS and (distances := self._run(None, values)) is not None:
                suitable += 1
                search.note(None, values, distances)
                yield values
        yield from (values for _, values in search.finds(lambda: self._runs < _MOST_RUNS))

    def check(self) -> Finding:
        search, checked = Search(self._coverage, [(name, ()) for name in self._params], self._run, self._random), 0
        for values in self._points(search) if self._outputs else ():
            centre = self._results(values)
            weights = self._random.uniform(0.5, 1.5, centre.size) * self._random.choice([-1, 1], centre.size)
            for rule, gradient in self._claims(values, weights):
                for name, claimed in zip(self._floats, gradient, strict=True):
                    scale = abs(values[name]) or 1

                    def moved(distance: float, name: str = name, values: Values = values, scale: float = scale) -> Any:
                        return self._results({**values, name: values[name] + distance * scale})

                    verdict = judge(moved, centre, weights, claimed * scale, self._tolerance)
                    if verdict.outcome == "differs":
                        size = weights[0] if centre.size == 1 else 1
                        return Finding(
                            checked, self._wrong(rule, values, name, [claimed / size, verdict.slope / scale / size])
                        )
                    checked += verdict.outcome == "agrees"
        name = self._function.name
        if not checked and self._outputs and self._floats:
            return Finding(0, doubt=f"no arguments were found on which to check the rules of `{name}`")
        missed = self._coverage.lines(search.missed)
        return Finding(checked, doubt=missed and f"no arguments of `{name}` reach {missed}")

    def _wrong(self, rule: Function, values: Values, name: str, slopes: Sequence[float]) -> str:
        at = f"{rule.position.source.name}:{rule.position.line}: " if rule.position else ""
        arguments = ", ".join(f"{param.name} = {values[key]:.6g}" for key, param in self._params.items())
        return (
            f"{at}the rule `{rule.name}` gives {slopes[0]:.9g} in {self._params[name].name}, but differences of "
            f"`{self._function.name}` give {slopes[1]:.9g}, at {arguments}"
        )
