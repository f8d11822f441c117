"""Differentiates a run by making one or two other runs.

Second derivatives are symmetric, so the one `second` program serves both forward and reverse mode.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from kcc_runtime.errors import Error
from kcc_runtime.interop.call_spec import CallSpec
from kcc_runtime.launch.signature import Key

Apply = Callable[[CallSpec, list[Any]], Sequence[Any]]
"""Runs a call spec on tensors, with the numbers of the run that is being differentiated."""

Places = Mapping[Key, int]

_ROLES = {"adjoint": ("grad",), "tangent": ("tangent",), "second": ("grad", "tangent", "grad_tangent")}
_TRANSPOSES = {
    "forward": {"value": "adjoint"},
    "adjoint": {"grad": "tangent", "value": "second"},
    "tangent": {"tangent": "adjoint", "value": "second"},
    "second": {"tangent": "second", "grad_tangent": "tangent"},
}
"""For each kind of run, and each role of its tensors, the program that computes those tensors' gradients."""


class _Route(NamedTuple):
    spec: CallSpec
    sources: Sequence[int]
    """Indices into the original run's tensors followed by its seeds or tangents."""
    targets: Sequence[int]


def pull_back(
    spec: CallSpec, tensors: Sequence[Any], asked: Sequence[bool], seeds: Sequence[Any], apply: Apply
) -> list[Any]:
    """The gradients of the tensors that are `asked`, from those of the results. None is zero, or a tensor not kept."""
    routes = _backward(spec, tuple(asked), *[seed is not None for seed in seeds])
    return _follow(routes, (*tensors, *seeds), len(spec.given), apply)


def push_forward(spec: CallSpec, tensors: Sequence[Any], tangents: Sequence[Any], apply: Apply) -> list[Any]:
    """The tangents of the results, from those of the tensors."""
    routes = _forward(spec, *[tangent is not None for tangent in tangents])
    return _follow(routes, (*tensors, *tangents), len(spec.wanted), apply)


def is_linear(spec: CallSpec, key: Key) -> bool:
    """Whether this tensor's gradient can be computed: in a `second` run, only if it is not a third derivative."""
    return key[0] in _TRANSPOSES[spec.kind]


def no_third(spec: CallSpec) -> Error:
    return Error(f"kernel '{spec.signature.name}' has no third derivatives, and its second ones need reverse mode once")


def _follow(routes: Sequence[_Route], tensors: Sequence[Any], count: int, apply: Apply) -> list[Any]:
    found = [None] * count
    for spec, sources, targets in routes:
        for target, result in zip(targets, apply(spec, [tensors[source] for source in sources]), strict=True):
            found[target] = result
    return found


def _carried(spec: CallSpec, keys: Sequence[Key], present: Sequence[bool], first: int = 0) -> Places:
    return {key: first + at for at, key in enumerate(keys) if present[at] and spec.carries(key)}


@cache
def _backward(spec: CallSpec, asked: Sequence[bool], *seeded: bool) -> list[_Route]:
    seeds, targets = _carried(spec, spec.wanted, seeded, len(spec.given)), _carried(spec, spec.given, asked)
    if seeds and not all(is_linear(spec, key) for key in targets):
        raise no_third(spec)
    seed_role, routes = "grad" if spec.kind in ("forward", "tangent") else "tangent", []
    for role, kind in _TRANSPOSES[spec.kind].items():
        if seeds and (chosen := {key: at for key, at in targets.items() if key[0] == role}):
            # The seeds take the place of whatever a second derivative was linear in.
            dropped = ("tangent", "grad_tangent") * (spec.kind == "second")
            routes.append(_route(spec, kind, {(seed_role, key[1]): at for key, at in seeds.items()}, chosen, dropped))
    return routes


@cache
def _forward(spec: CallSpec, *moving: bool) -> list[_Route]:
    tangents = _carried(spec, spec.given, moving, len(spec.given))
    targets = _carried(spec, spec.wanted, [True] * len(spec.wanted))
    if not (tangents and targets):
        return []
    if spec.kind not in ("forward", "adjoint"):
        raise no_third(spec)
    added: Places = {("tangent" if role == "value" else "grad_tangent", x): at for (role, x), at in tangents.items()}
    return [_route(spec, "tangent" if spec.kind == "forward" else "second", added, targets)]


def _route(spec: CallSpec, kind: str, added: Places, targets: Places, dropped: Sequence[str] = ()) -> _Route:
    """The derived run gets every saved value, since its own derivatives may need more of them than it does."""
    signature, roles = spec.signature, {"value", "index", "part", *_ROLES[kind]}.difference(dropped)
    signature.refuse_second_run("a framework's derivative")
    if spec.kind != "forward":
        signature.program("second")
    given = {key: at for at, key in enumerate(spec.given) if spec.kept[at] and key[0] in roles} | dict(added)
    wanted = [(_ROLES[kind][-1], place) for _, place in targets]
    for _, place in (*wanted, *(key for key in given if key[0] in _ROLES[kind])):
        if (argument := signature.arrays[place]).name not in signature.program(kind).differentiates:
            raise Error(signature.complaint(argument, "has no derivative in this package: name it in --wrt"))
    return _Route(spec.derived(kind, list(given), wanted), list(given.values()), list(targets.values()))
