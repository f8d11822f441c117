"""Two JAX primitives: a run of a recipe, and its linearisation.

The linearisation runs the tangent, and its transpose runs the adjoint, so a package needs only the mode that is used.
`jax.custom_vjp` has no forward mode, and mixes up rules whose residuals depend on what is being differentiated.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from kcc_runtime.frameworks import derivatives, pure
from kcc_runtime.frameworks.recipe import Key, Recipe
from kcc_runtime.jax.custom_call import available_dtype, custom_call, varying_alike


def apply(numbers: str, recipe: Recipe, arrays: Sequence[Any]) -> Sequence[Any]:
    """The numbers are JSON, which JAX can hash, and in which 0.0 is not -0.0."""
    return list(_run.bind(*varying_alike([_whole(array) for array in arrays]), numbers=numbers, recipe=recipe))


def _whole(array: Any) -> Any:
    """A kernel sees all of an array. XLA gathers one by itself, unless its type says that it is sharded."""
    sharding = jax.typeof(array).sharding
    return jax.reshard(array, jax.NamedSharding(sharding.mesh, jax.P())) if any(sharding.spec) else array


def _primitive(name: str, body: Callable[..., Any], types: Callable[..., Any]) -> Any:
    primitive = Primitive(name)
    primitive.multiple_results = True

    @lru_cache(maxsize=1024)
    def compiled(**parameters: Any) -> Any:
        return jax.jit(partial(body, **parameters))

    primitive.def_impl(lambda *arrays, **parameters: compiled(**parameters)(*arrays))
    primitive.def_abstract_eval(types)
    mlir.register_lowering(primitive, mlir.lower_fun(body))
    batching.primitive_batchers[primitive] = partial(_each_item, primitive)
    return primitive


def _each_item(primitive: Any, arrays: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> Any:
    def one(items: dict[int, Any]) -> Any:
        return primitive.bind(*(items.get(at, array) for at, array in enumerate(arrays)), **parameters)

    batched = {at: jnp.moveaxis(arrays[at], axis, 0) for at, axis in enumerate(axes) if axis is not None}
    results = jax.lax.map(one, batched)
    return results, [0] * len(results)


def _types(keys: Sequence[Key], operands: Sequence[Any], numbers: str, recipe: Recipe) -> list[Any]:
    """Results vary over a mesh as the operands do."""
    build, parsed = pure.find_build(recipe.kernel, recipe.build), json.loads(numbers)
    like = operands[0] if operands else jax.core.ShapedArray((), bool)
    whole = like.sharding.update(spec=jax.P())
    return [
        like.update(build.shape(place, parsed), available_dtype(build, ("value", place)), False, sharding=whole)
        for _, place in keys
    ]


def _spread(items: Sequence[Any], mask: Sequence[bool]) -> list[Any]:
    """The inverse of `compress`, with None in the gaps."""
    remaining = iter(items)
    return [next(remaining) if present else None for present in mask]


def _call(*arrays: Any, numbers: str, recipe: Recipe) -> list[Any]:
    return custom_call(json.loads(numbers), recipe, *arrays)


def _run_types(*operands: Any, numbers: str, recipe: Recipe) -> list[Any]:
    return _types(recipe.wanted, operands, numbers, recipe)


def _run_jvp(arrays: Sequence[Any], tangents: Sequence[Any], *, numbers: str, recipe: Recipe) -> Any:
    build = pure.find_build(recipe.kernel, recipe.build)
    perturbed = [not isinstance(each, ad.Zero) and each.dtype != jax.dtypes.float0 for each in tangents]
    for role, place in compress(recipe.given, perturbed):
        if role == "part":
            advice = "declare it as an array such as f32[], or pass it through jax.lax.stop_gradient"
            text = f"is passed by value, so it has no gradient: {advice}"
            raise TypeError(build.signature.complaint(build.parts[place][0], text))
    moving = tuple(each and derivatives.carries(recipe, key) for key, each in zip(recipe.given, perturbed, strict=True))
    carried = [any(moving) and derivatives.carries(recipe, key) for key in recipe.wanted]
    results = _run.bind(*arrays, numbers=numbers, recipe=recipe)
    operands = (*compress(arrays, derivatives.kept(recipe)), *compress(tangents, moving))
    found = _linearised.bind(*operands, numbers=numbers, recipe=recipe, moving=moving) if any(carried) else []
    return results, [
        ad.Zero(jax.typeof(result).to_tangent_aval()) if tangent is None else tangent
        for result, tangent in zip(results, _spread(found, carried), strict=True)
    ]


def _push_forward(*operands: Any, numbers: str, recipe: Recipe, moving: Sequence[bool]) -> list[Any]:
    """The operands are the arrays that derivatives read, and then the tangents of those that are `moving`."""
    arrays, tangents = _spread(operands, derivatives.kept(recipe)), _spread(operands[-sum(moving) :], moving)
    found = derivatives.push_forward(recipe, arrays, tangents, partial(apply, numbers))
    return [each for each in found if each is not None]


def _linearised_types(*operands: Any, numbers: str, recipe: Recipe, moving: Sequence[bool]) -> list[Any]:
    return _types([key for key in recipe.wanted if derivatives.carries(recipe, key)], operands, numbers, recipe)


def _linearised_jvp(operands: Sequence[Any], tangents: Sequence[Any], **parameters: Any) -> Any:
    places = [at for at, each in enumerate(tangents) if not isinstance(each, ad.Zero)]

    def of_perturbed(perturbed: dict[int, Any]) -> list[Any]:
        return _push_forward(*(perturbed.get(at, each) for at, each in enumerate(operands)), **parameters)

    return jax.jvp(of_perturbed, [{at: operands[at] for at in places}], [{at: tangents[at] for at in places}])


def _pull_back(seeds: Sequence[Any], *operands: Any, numbers: str, recipe: Recipe, moving: Sequence[bool]) -> list[Any]:
    kept = derivatives.kept(recipe)
    asked = [each is not None and ad.is_undefined_primal(each) for each in _spread(operands[sum(kept) :], moving)]
    seeds = [None if isinstance(seed, ad.Zero) else seed for seed in seeds]
    seeds = _spread(seeds, [derivatives.carries(recipe, key) for key in recipe.wanted])
    found = derivatives.pull_back(recipe, _spread(operands, kept), asked, seeds, partial(apply, numbers))
    return [None] * sum(kept) + list(compress(found, moving))


_run = _primitive("kcc_run", _call, _run_types)
_linearised = _primitive("kcc_linearised", _push_forward, _linearised_types)
ad.primitive_jvps[_run] = _run_jvp
ad.primitive_jvps[_linearised] = _linearised_jvp
ad.primitive_transposes[_linearised] = _pull_back
