"""Kernels as JAX functions."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from kcc_runtime.errors import Error
from kcc_runtime.interop.call_spec import register
from kcc_runtime.interop.calls import Calls, Framework
from kcc_runtime.interop.operands import IndexedTensor, Operands, index_tensor
from kcc_runtime.kernel import Kernel
from kcc_runtime.launch.signature import Outline
from kcc_runtime.package.dtypes import checked_dtype

try:
    import jax
    import jax.numpy as jnp
except ImportError:
    raise Error("kcc_runtime.jax needs JAX: pip install jax, or install the [jax] extra") from None

from kcc_runtime.interop.jax import primitives
from kcc_runtime.interop.jax.custom_call import X64_ADVICE

__all__ = ["function", "indexed"]


def function(kernel: Kernel, *, bundles: bool = False) -> Function:
    """The kernel as a differentiable function of JAX arrays, which runs where XLA puts it, on XLA's stream.

    It returns the new value of its one `mut` array, or a tuple of them in order, and changes no input. A `mut` argument
    that is left out starts as zeros. With `bundles`, the arrays of a `mut` bundle come back as one dict.
    """
    return Function(kernel, bundles)


def indexed(array: jax.Array, *indices: Any) -> IndexedTensor:
    """An argument for an `indexed` parameter, with one list of indices, or None, for each first axis."""
    return index_tensor(array, indices, lambda each: jnp.asarray(each, np.int32 if isinstance(each, range) else None))


class Function:
    def __init__(self, kernel: Kernel, bundles: bool) -> None:
        register(kernel)
        self._kernel, self._bundles, self._layout = kernel, bundles, Operands(kernel, _as_array, _as_numbers)
        self._calls = Calls(kernel, self._layout, Framework(("dtype", "shape"), _outline, (jax.Array,)))
        self.__name__, self.__doc__ = kernel.name, kernel.__doc__
        self.__signature__ = self._layout.python_signature()

    def __repr__(self) -> str:
        return f"<kcc function {self.__name__}{self.__signature__} for jax>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Function, (self._kernel, self._bundles)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        operands = self._layout.flatten(arguments, keywords)
        try:
            spec, arrays, numbers = self._calls.run_of(operands)
        except TypeError as error:
            if jax.config.jax_enable_x64 or not re.search(r"needs (dtype [a-z]+|[^,]*[fiu])64", str(error)):
                raise
            raise TypeError(f"{error}. {X64_ADVICE}") from None
        # What XLA holds is checked by its type now, and by its value when the call runs.
        late = {place: each for place, each in enumerate(numbers) if isinstance(each, jax.Array)}
        numbers = [np.zeros((), each.dtype)[()] if place in late else each for place, each in enumerate(numbers)]
        numbers[: len(spec.signature.numbers)] = spec.signature.checked(numbers)
        spec = spec.derived("forward", (*spec.given, *(("part", place) for place in late)), spec.wanted)
        # JAX compares parameters, and 0.0 is not -0.0.
        frozen = tuple(each.hex() if isinstance(each, float) else each for each in numbers)
        new = primitives.apply(frozen, spec, [*arrays, *late.values()])
        return self._layout.results(operands, new, self._bundles)


def _as_array(value: Any) -> Any:
    return jnp.asarray(value) if isinstance(value, jax.Array | np.ndarray | np.generic) else None


def _as_numbers(value: Any) -> Any:
    return list(value) if isinstance(value, jax.Array | np.ndarray) and value.ndim else value


def _outline(dtype: Any, shape: Any) -> Outline:
    try:
        return Outline(checked_dtype(dtype), shape)
    except TypeError:
        raise TypeError(f"got an array of {dtype}, and kcc has no such arrays") from None
