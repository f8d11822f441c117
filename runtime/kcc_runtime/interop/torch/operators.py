"""An operator for each of a kernel's programs. It takes a call spec, and its derivatives are more such operators."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import count
from operator import or_
from typing import Any, TypeVar

import torch
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction

from kcc_runtime.interop import derivatives
from kcc_runtime.interop.call_spec import CallSpec, from_text
from kcc_runtime.interop.torch.launching import blank, common_device, launch

_Entry = TypeVar("_Entry", bound=Callable[..., Any])

library = torch.library.Library("kcc", "FRAGMENT")
untraced: Callable[[_Entry], _Entry] = torch._disable_dynamo
"""Where `torch.compile` falls back to Python, it would otherwise go on to trace the runtime's own frames."""

_keys_of, _included_keys = torch._C._dispatch_keys, torch._C._dispatch_tls_local_include_set
_is_excluded, _AUTOGRAD = torch._C._dispatch_tls_is_dispatch_key_excluded, torch.DispatchKey.AutogradFunctionality
_PLAIN_KEYS = reduce(
    or_,
    (
        torch.DispatchKeySet(getattr(torch.DispatchKey, name)).raw_repr()
        for name in ("CPU", "CUDA", "AutogradCPU", "AutocastCPU", "AutocastCUDA", "ADInplaceOrView", "BackendSelect")
    ),
)

_operators: dict[tuple[str, str], tuple[Any, Any]] = {}
"""The operator and its autograd function, by kernel name and kind of program."""


def define_programs(name: str, known_as: str, shown_as: str) -> None:
    for kind in ("forward", "adjoint", "tangent", "second"):
        _operators[name, kind] = _define(f"{known_as}_{kind}", shown_as + ("" if kind == "forward" else f"_{kind}"))


def _define(name: str, shown_as: str) -> tuple[Any, Any]:
    # Saved graphs pass arguments by name, so these must stay.
    schema, node = "(str recipe, Scalar[] numbers, Tensor[] tensors) -> Tensor[]", type(shown_as, (_Recorded,), {})
    library.define(name + schema, tags=(torch.Tag.pt2_compliant_tag,))
    library.impl(name, _launch_checked, "CompositeExplicitAutograd")
    library.impl(name, _record, "Autograd")
    library.impl(name, _vectorized, "Batched")
    torch.library.register_fake(f"kcc::{name}", _pretend, lib=library)
    torch.library.register_vmap(f"kcc::{name}", _batched, lib=library)
    return getattr(torch.ops.kcc, name).default, node


def apply(numbers: Sequence[Any], spec: CallSpec, tensors: Sequence[Any]) -> Sequence[Any]:
    return list(_operators[spec.name, spec.kind][0](spec.text, numbers, tensors))


def apply_eagerly(numbers: Sequence[Any], spec: CallSpec, tensors: Sequence[Any]) -> Sequence[Any]:
    """`apply` for eager mode. Where possible it bypasses PyTorch's dispatcher, which would double the overhead."""
    if spec.kind == "second" or not _is_plain(tensors):
        return apply(numbers, spec, tensors)
    is_recorded = torch.is_grad_enabled() and torch._C._any_requires_grad(*tensors)
    if is_recorded or forward_ad._current_level >= 0 or torch.autograd.profiler._is_profiler_enabled:
        return _operators[spec.name, spec.kind][1].apply((launch, spec, numbers, False), *tensors)  # type: ignore[no-any-return]
    return launch(spec, numbers, tensors)


def _is_plain(tensors: Sequence[Any]) -> bool:
    keys = _included_keys().raw_repr()
    for tensor in tensors:
        keys |= _keys_of(tensor).raw_repr()
    return not (keys & ~_PLAIN_KEYS or _is_excluded(_AUTOGRAD) or torch.overrides.has_torch_function(tensors))


def is_transformed() -> bool:
    """Whether this is inside `torch.func`."""
    return bool(torch._C._are_functorch_transforms_active())


def has_tangent(tensor: torch.Tensor) -> bool:
    """Forward AD has only level 0. It is named here because Python cannot tell when a compiled graph has entered it."""
    return forward_ad.unpack_dual(tensor, level=0).tangent is not None


@untraced
def _launch_checked(text: str, numbers: list[Any], tensors: Sequence[Any]) -> list[Any]:
    """A compiled graph's numbers may have been symbolic until now."""
    spec = from_text(text)
    for at, place in spec.parts:
        numbers[place] = tensors[at].item()
    numbers[: len(spec.signature.numbers)] = spec.signature.checked(numbers)
    return launch(spec, numbers, tensors)


def _pretend(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    spec = from_text(text)
    return blank(spec, numbers, common_device(spec, tensors), torch.empty)


@untraced
def _record(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    spec = from_text(text)
    is_guarded = spec.kind == "second" and torch.is_grad_enabled() and not is_transformed()
    if is_guarded:
        pairs = zip(spec.given, tensors, strict=True)
        tensors = [
            x if derivatives.is_linear(spec, key) or not x.requires_grad else _NoThird.apply(spec, x)
            for key, x in pairs
        ]
    if (torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)) or any(map(has_tangent, tensors)):
        with enable_single_level_autograd_function():
            _, node = _operators[spec.name, spec.kind]
            return list(node.apply((_for_outer_levels, spec, numbers, is_guarded), *tensors))
    return _below_autograd(spec, numbers, tensors)


def _below_autograd(spec: CallSpec, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    with torch._C._AutoDispatchBelowAutograd():
        return apply(numbers, spec, tensors)


def _for_outer_levels(spec: CallSpec, numbers: Sequence[Any], tensors: Sequence[Any]) -> Sequence[Any]:
    with torch.enable_grad(), forward_ad._set_fwd_grad_enabled(True):
        return _below_autograd(spec, numbers, tensors)


class _Recorded(_SingleLevelFunction):  # type: ignore[misc]
    """Records for one `torch.func` level, as PyTorch's own operators do. The dispatcher handles the outer levels."""

    @staticmethod
    def forward(context: Any, call: Any, *tensors: Any) -> tuple[Any, ...]:
        run, spec, numbers, _ = context.call = call
        results = run(spec, numbers, tensors)
        kept = tensors if all(spec.kept) else [x if keep else None for x, keep in zip(tensors, spec.kept, strict=True)]
        context.save_for_backward(*kept)
        context.saved_for_forward, context.materialize_grads, context.device = tuple(kept), False, tensors[0].device
        return tuple(results)

    @staticmethod
    @untraced
    def backward(context: Any, *seeds: Any) -> tuple[Any, ...]:
        (run, spec, numbers, is_guarded), asked = context.call, context.needs_input_grad[1:]
        if is_guarded:
            asked = [wish and derivatives.is_linear(spec, key) for key, wish in zip(spec.given, asked, strict=True)]
        again = partial(apply_eagerly if run is launch else apply, numbers)
        return None, *derivatives.pull_back(spec, context.saved_tensors, asked, seeds, again)

    @staticmethod
    @untraced
    def jvp(context: Any, _: None, *tangents: Any) -> tuple[Any, ...]:
        _, spec, numbers, _ = context.call
        with forward_ad._set_fwd_grad_enabled(True):  # or an outer `jvp` would take the tangents for constants
            saved = [x if x is None else forward_ad.unpack_dual(x, level=0)[0] for x in context.saved_tensors]
            found = derivatives.push_forward(spec, saved, tangents, partial(apply, numbers))
        for at, key in enumerate(spec.wanted):
            if found[at] is None:  # PyTorch needs one for each float
                (zeros,) = blank(spec.derived(spec.kind, (), [key]), numbers, context.device, torch.zeros)
                found[at] = zeros if zeros.is_floating_point() else None
        return tuple(found)


class _NoThird(torch.autograd.Function):  # type: ignore[misc]
    """An identity that raises if autograd needs a third derivative, which `needs_input_grad` alone cannot tell."""

    @staticmethod
    def forward(context: Any, spec: CallSpec, tensor: Any) -> Any:
        context.spec = spec
        return tensor.view_as(tensor)

    @staticmethod
    def backward(context: Any, *_: Any) -> Any:
        raise derivatives.no_third(context.spec)

    jvp = backward


@untraced
def _batched(info: Any, axes: Sequence[Any], text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> Any:
    spec, numbers = from_text(text).batched(numbers, info.batch_size)
    pairs = zip(tensors, axes[2], strict=True)
    results = apply(numbers, spec, [x[None] if axis is None else x.movedim(axis, 0) for x, axis in pairs])
    return results, [0] * len(results)


def _vectorized(text: str, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    """For the legacy `vmap` behind `vectorize=True`. A tensor not batched at a level unwraps there to length zero."""
    for level in count(1):
        opened = [torch._remove_batch_dim(each, level, 0, 0) for each in tensors]
        if size := max(map(len, opened)):
            break
    spec, numbers = from_text(text).batched(numbers, size)
    results = apply(numbers, spec, [new if len(new) else old[None] for old, new in zip(tensors, opened, strict=True)])
    return [torch._add_batch_dim(each, 0, level) for each in results]


_define("run", "run")  # older saved graphs call this operator
