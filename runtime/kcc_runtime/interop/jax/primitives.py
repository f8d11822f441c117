"""Two JAX primitives: a run of a call spec, and its linearisation.

The linearisation runs the tangent, and its transpose runs the adjoint, so a package needs only the mode that is used.
`jax.custom_vjp` has no forward mode, and mixes up rules whose residuals depend on what is being differentiated.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import compress
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from kcc_runtime.interop import derivatives
from kcc_runtime.interop.call_spec import CallSpec
from kcc_runtime.interop.jax.custom_call import array_type, custom_call, varying_alike

Numbers = tuple[Any, ...]


def apply(numbers: Numbers, spec: CallSpec, arrays: Sequence[Any]) -> Sequence[Any]:
    return list(_run.bind(*varying_alike([_whole(array) for array in arrays]), numbers=numbers, spec=spec))


def _whole(array: Any) -> Any:
    """Replicate the array, since a kernel needs all of it. XLA does that itself unless the array's type is sharded."""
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
    batching.primitive_batchers[primitive] = partial(_batched, primitive)
    return primitive


def _batched(
    primitive: Any, arrays: Sequence[Any], axes: Sequence[Any], *, numbers: Numbers, spec: CallSpec, **rest: Any
) -> Any:
    moved = {at: jnp.moveaxis(arrays[at], axis, 0) for at, axis in enumerate(axes) if axis is not None}
    keys = list(compress(spec.given, spec.kept) if rest else spec.given)
    if any(at in moved and key[0] == "part" for at, key in enumerate(keys)):  # a run has one value for each number

        def one(items: dict[int, Any]) -> Any:
            return primitive.bind(
                *(items.get(at, x) for at, x in enumerate(arrays)), numbers=numbers, spec=spec, **rest
            )

        results = jax.lax.map(one, moved)
    else:
        wider, longer = spec.batched(numbers, next(iter(moved.values())).shape[0])
        operands = [moved[at] if at in moved else array[None] for at, array in enumerate(arrays)]
        results = primitive.bind(*operands, numbers=tuple(longer), spec=wider, **rest)
    return results, [0] * len(results)


def _spread(items: Sequence[Any], mask: Sequence[bool]) -> list[Any]:
    """The inverse of `compress`, with None in the gaps."""
    remaining = iter(items)
    return [next(remaining) if present else None for present in mask]


def _run_types(*operands: Any, numbers: Numbers, spec: CallSpec) -> list[Any]:
    return [array_type(spec, numbers, place, spec.signature.dtypes[place], operands) for _, place in spec.wanted]


def _run_jvp(arrays: Sequence[Any], tangents: Sequence[Any], *, numbers: Numbers, spec: CallSpec) -> Any:
    perturbed = [not isinstance(each, ad.Zero) and each.dtype != jax.dtypes.float0 for each in tangents]
    for role, place in compress(spec.given, perturbed):
        if role == "part":
            advice = "declare it as an array such as f32[], or pass it through jax.lax.stop_gradient"
            argument = spec.signature.kernel.arguments[spec.signature.converters[place][0]]
            raise TypeError(spec.signature.complaint(argument, f"is passed by value, so it has no gradient: {advice}"))
    moving = tuple(each and spec.carries(key) for key, each in zip(spec.given, perturbed, strict=True))
    carried = [any(moving) and spec.carries(key) for key in spec.wanted]
    results = _run.bind(*arrays, numbers=numbers, spec=spec)
    operands = (*compress(arrays, spec.kept), *compress(tangents, moving))
    found = _linearised.bind(*operands, numbers=numbers, spec=spec, moving=moving) if any(carried) else []
    return results, [
        ad.Zero(jax.typeof(result).to_tangent_aval()) if tangent is None else tangent
        for result, tangent in zip(results, _spread(found, carried), strict=True)
    ]


def _push_forward(*operands: Any, numbers: Numbers, spec: CallSpec, moving: Sequence[bool]) -> list[Any]:
    """The operands are the arrays that derivatives read, and then the tangents of those that are `moving`."""
    arrays, tangents = _spread(operands, spec.kept), _spread(operands[-sum(moving) :], moving)
    found = derivatives.push_forward(spec, arrays, tangents, partial(apply, numbers))
    return [each for each in found if each is not None]


def _linearised_types(*operands: Any, numbers: Numbers, spec: CallSpec, moving: Sequence[bool]) -> list[Any]:
    return list(compress(_run_types(*operands, numbers=numbers, spec=spec), map(spec.carries, spec.wanted)))


def _linearised_jvp(operands: Sequence[Any], tangents: Sequence[Any], **parameters: Any) -> Any:
    places = [at for at, each in enumerate(tangents) if not isinstance(each, ad.Zero)]

    def of_perturbed(perturbed: dict[int, Any]) -> list[Any]:
        return _push_forward(*(perturbed.get(at, each) for at, each in enumerate(operands)), **parameters)

    return jax.jvp(of_perturbed, [{at: operands[at] for at in places}], [{at: tangents[at] for at in places}])


def _pull_back(
    seeds: Sequence[Any], *operands: Any, numbers: Numbers, spec: CallSpec, moving: Sequence[bool]
) -> list[Any]:
    kept = spec.kept
    asked = [each is not None and ad.is_undefined_primal(each) for each in _spread(operands[sum(kept) :], moving)]
    seeds = [None if isinstance(seed, ad.Zero) else seed for seed in seeds]
    seeds = _spread(seeds, [spec.carries(key) for key in spec.wanted])
    found = derivatives.pull_back(spec, _spread(operands, kept), asked, seeds, partial(apply, numbers))
    return [None] * sum(kept) + list(map(_unbroadcast, compress(found, moving), operands[sum(kept) :]))


def _unbroadcast(gradient: Any, primal: Any) -> Any:
    """Sums over the axes of a batch along which the array was shared."""
    if gradient is None or gradient.shape == primal.aval.shape:
        return gradient
    return gradient.sum([axis for axis, extent in enumerate(primal.aval.shape) if extent == 1], keepdims=True)


_run = _primitive("kcc_run", custom_call, _run_types)
_linearised = _primitive("kcc_linearised", _push_forward, _linearised_types)
ad.primitive_jvps[_run] = _run_jvp
ad.primitive_jvps[_linearised] = _linearised_jvp
ad.primitive_transposes[_linearised] = _pull_back
