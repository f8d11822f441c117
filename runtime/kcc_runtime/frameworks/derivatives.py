"""The derivative of a run is another run, or two. Second derivatives are symmetric, so one program serves each mode."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from kcc_runtime.errors import Error
from kcc_runtime.frameworks.pure import find_build
from kcc_runtime.frameworks.recipe import Key, Recipe

Apply = Callable[[Recipe, list[Any]], Sequence[Any]]
"""Runs a recipe on tensors, with the numbers of the run that is being differentiated."""

Tensors = Mapping[Key, Any]

_LINEAR_IN = {"adjoint": "grad", "tangent": "tangent"}
_ROLES = {"adjoint": ("grad",), "tangent": ("tangent",), "second": ("grad", "tangent", "grad_tangent")}
_TRANSPOSED = {"adjoint": "tangent", "tangent": "adjoint"}


@lru_cache(maxsize=4096)
def kept(recipe: Recipe) -> tuple[bool, ...]:
    """Which of its tensors its derivatives may need."""
    uses = find_build(recipe.kernel, recipe.build).uses
    needed = {key for kind, keys in uses.items() if kind != "forward" for key in keys}
    return tuple(key in needed or key[0] != "value" for key in recipe.given)


def pull_back(
    recipe: Recipe, tensors: Sequence[Any], asked: Sequence[bool], seeds: Sequence[Any], apply: Apply
) -> list[Any]:
    """The gradients of the tensors that are `asked`, from those of the results. None is zero, or a tensor not kept."""
    given = _present(recipe, tensors)
    incoming = _carried(recipe, zip(recipe.wanted, seeds, strict=True))
    targets = _carried(recipe, ((key, wish or None) for key, wish in zip(recipe.given, asked, strict=True)))
    if not incoming or not targets:
        return [None] * len(recipe.given)
    values = [key for key in targets if key[0] == "value"]
    if recipe.kind == "forward":
        found = _run(recipe, "adjoint", {**given, **_as("grad", incoming)}, "grad", values, apply)
    else:
        _require_second(recipe, recipe.kind != "second")
        other = _TRANSPOSED[recipe.kind]
        role, seeded = _LINEAR_IN[other], _as(_LINEAR_IN[other], incoming)
        linear = [key for key in targets if key[0] != "value"]
        found = _run(recipe, other, {**given, **seeded}, role, linear, apply)
        found |= _run(recipe, "second", {**given, **seeded}, "grad_tangent", values, apply)
    return [found.get(key) for key in recipe.given]


def push_forward(recipe: Recipe, tensors: Sequence[Any], tangents: Sequence[Any], apply: Apply) -> list[Any]:
    """The tangents of the results, from those of the tensors."""
    given = _present(recipe, tensors)
    moving = _carried(recipe, zip(recipe.given, tangents, strict=True))
    targets = list(_carried(recipe, ((key, True) for key in recipe.wanted))) if moving else []
    given |= {("tangent" if role == "value" else "grad_tangent", place): each for (role, place), each in moving.items()}
    if recipe.kind == "forward":
        found = _run(recipe, "tangent", given, "tangent", targets, apply)
    else:
        _require_second(recipe, recipe.kind == "adjoint")
        found = _run(recipe, "second", given, "grad_tangent", targets, apply)
    return [found.get(key) for key in recipe.wanted]


def _present(recipe: Recipe, tensors: Sequence[Any]) -> dict[Key, Any]:
    return {key: tensor for key, tensor in zip(recipe.given, tensors, strict=True) if tensor is not None}


def carries(recipe: Recipe, key: Key) -> bool:
    """Whether the tensor has derivatives."""
    arrays = find_build(recipe.kernel, recipe.build).signature.arrays
    return key[0] not in ("index", "part") and arrays[key[1]].carries_gradient


def _carried(recipe: Recipe, pairs: Iterable[tuple[Key, Any]]) -> dict[Key, Any]:
    """Those that are not zero, of arrays that have derivatives."""
    return {key: each for key, each in pairs if each is not None and carries(recipe, key)}


def _as(role: str, tensors: Tensors) -> dict[Key, Any]:
    return {(role, place): tensor for (_, place), tensor in tensors.items()}


def _require_second(recipe: Recipe, possible: bool) -> None:
    overload = find_build(recipe.kernel, recipe.build).overload
    if not possible:
        raise Error(
            f"kernel '{overload.signature.name}' has no third derivatives, and its second ones need reverse mode once"
        )
    if reason := overload.absence("second"):
        raise Error(reason)


def _run(recipe: Recipe, kind: str, given: Tensors, role: str, targets: Sequence[Key], apply: Apply) -> dict[Key, Any]:
    """For each target, what the program leaves in that array's `role`."""
    if not targets:
        return {}
    build = find_build(recipe.kernel, recipe.build)
    if reason := build.overload.absence(kind):
        raise Error(reason)
    wanted = tuple((role, place) for _, place in targets)
    differentiates = build.overload.description["programs"][kind]["differentiates"]
    for key in (*wanted, *(key for key in given if key[0] not in ("value", "index", "part"))):
        if (argument := build.signature.arrays[key[1]]).name not in differentiates:
            raise Error(build.signature.complaint(argument, "has no derivative in this package: name it in --wrt"))
    # It gets every value that was kept, since its own derivatives may need more than it does.
    taken = {key: each for key, each in given.items() if key[0] in ("value", "index", "part", *_ROLES[kind])}
    results = apply(recipe._replace(kind=kind, given=tuple(taken), wanted=wanted), list(taken.values()))
    return dict(zip(targets, results, strict=True))
