"""The tape as its user sees it."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from kcc_runtime.arrays import Array, root_of
from kcc_runtime.arrays.dlpack import borrow
from kcc_runtime.arrays.indexed import Indexed
from kcc_runtime.arrays.steps import Opaque, announce
from kcc_runtime.device.threads import current
from kcc_runtime.errors import Error
from kcc_runtime.launch import transfer
from kcc_runtime.launch.values import describe
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package.dtypes import float_paths, gradient_dtype
from kcc_runtime.tape import hessian, sweep
from kcc_runtime.tape.entry import Custom
from kcc_runtime.tape.recorder import Recorder


class Tape:
    """Records this thread's launches, copies and fills inside `with tape:`, and differentiates through them.

    Any array may be overwritten or reused: the tape saves what that would destroy. Given `memory` in bytes, it keeps
    checkpoints and recomputes, to stay under that.
    """

    def __init__(self, memory: int | None = None) -> None:
        if memory is not None:
            memory = int(memory) if isinstance(memory, float) else operator.index(memory)
            if memory < 0:
                raise ValueError(f"memory is a number of bytes, and cannot be {memory}")
        self.memory = memory
        self._recorder = Recorder(memory)
        self._open = False

    def __enter__(self) -> Self:
        if self._open:
            raise Error("this tape is recording already")
        self._open = True
        current.enter((*current.tapes, self._recorder), current.graph)
        return self

    def __exit__(self, *exception: object) -> None:
        self._open = False
        current.enter(tuple(tape for tape in current.tapes if tape is not self._recorder), current.graph)
        self._recorder.close()

    def __len__(self) -> int:
        return len(self._recorder.history.entries)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<kcc tape of {len(self)} steps, with {self.saved_bytes} bytes saved>"

    @property
    def saved_bytes(self) -> int:
        """The size of the copies that it holds now."""
        return self._recorder.history.saved_values.stored

    @contextmanager
    def pause(self) -> Iterator[None]:
        """Leave launches out: what they write is constant to differentiation. What they destroy is still saved."""
        recorder = self._recorder
        before, recorder.pause = recorder.pause, recorder.pause or object()
        try:
            yield
        finally:
            recorder.pause = before

    def record(self, backward_fn: Callable[[], object], reads: Iterable[Array], writes: Iterable[Array]) -> None:
        """Add a hand-written step. Do its work first, under `pause`, and then call this.

        `backward_fn()` finds the arrays as they are now. It reads the `.grad` of `writes`, and adds into that of
        `reads`; for an array in both, it turns the gradient of the new contents into that of the old.
        """
        if not self._open:
            raise Error("tape.record belongs inside the tape's block")
        if not callable(backward_fn):
            raise TypeError(f"backward_fn must be a function of no arguments, not {describe(backward_fn)}")
        self._recorder.note(Custom(backward_fn, _arrays(reads, "reads"), _arrays(writes, "writes")))
        self._recorder.ran()

    def retain(self, array: Array) -> None:
        """Have `backward` add to `array.grad` the gradient for what it holds now, not for what it held at first.

        If the tape has not yet written the array, that is what it holds in the end. This sets `requires_grad`.
        """
        self._recorder.retain(_float_array(array, "what is retained"))

    def backward(self, loss: Array | None = None, grads: Mapping[Array, Any] | None = None) -> None:
        """Add to the `.grad` of each `requires_grad` array the gradient for what it held when the tape began.

        It starts from `loss`, which has one element, or from `grads`: the gradients of arrays' final contents.
        """
        if loss is None and not grads:
            raise TypeError("backward needs a loss, or grads={array: gradient}")
        recorder = self._recorder
        with recorder.lock:
            seeds = self._seeds(loss, grads or {})
            roots = [*recorder.roots, *(root_of(array) for array, _ in seeds)]
            targets = {root._view: root._grad._view for root in roots if root._grad is not None}
            pairs, retained = [(array._view, seed) for array, seed in seeds], recorder.retained_at()
            lent = [root._view for root in recorder.lent]
            sources = [view for view in targets if view not in lent]
            flows = recorder.flows([*((0, view) for view in sources), *retained])
            with current.replaced((), current.graph):
                gradients, reached = sweep.backward(recorder.history, flows, sources, pairs, retained, lent)
            reached = list(dict.fromkeys([*reached, *(root_of(array)._view for array in recorder.retained)]))
            reached = [view for view in reached if view in targets]
            refusal = "another tape's backward: use tape.hvp for second derivatives"
            read = [*targets, *(view for pair in pairs for view in pair)]
            announce(Opaque(read, [targets[view] for view in reached], refusal))
            for view in reached:
                gradients.add_to(targets[view], view)

    def hvp(self, loss: Array, vectors: Mapping[Array, Any]) -> dict[Array, Array]:
        """The Hessian of `loss` times `vectors`, for what the arrays held when the tape began. It changes nothing.

        The kernels must have been built with `--second`.
        """
        if not isinstance(vectors, Mapping):
            raise TypeError(f"hvp needs a mapping from Arrays to directions, not {describe(vectors)}")
        recorder, loss = self._recorder, _float_array(loss, "the loss")
        directions = [
            (_float_array(array, "a key of hvp")._view, _derivative(array, v)) for array, v in vectors.items()
        ]
        with recorder.lock, current.replaced((), current.graph):
            seeds = [(array._view, seed) for array, seed in self._seeds(loss, {})]
            products = hessian.hessian_products(recorder.history, seeds, directions)
        read = [view for pair in (*seeds, *directions) for view in pair]
        announce(Opaque(read, products, "another tape's hvp, which has no derivative"))
        return dict(zip(vectors, map(Array, products), strict=True))

    def zero(self) -> None:
        """Clear the `.grad` of every array that the tape has met."""
        for root in list(self._recorder.roots):
            if root._grad is not None:
                root._grad.fill(0)

    def reset(self) -> None:
        """Forget all that was recorded. Without this, entering the tape again adds to it."""
        if self._open:
            raise Error("a tape cannot be reset inside its block")
        self._recorder = Recorder(self.memory)

    def _seeds(self, loss: Array | None, grads: Mapping[Array, Any]) -> list[tuple[Array, ArrayView]]:
        if not isinstance(grads, Mapping):
            raise TypeError(f"grads must be a mapping from Arrays to their gradients, not {describe(grads)}")
        seeds = [(_float_array(array, "a key of grads"), _derivative(array, seed)) for array, seed in grads.items()]
        if loss is not None:
            if _float_array(loss, "the loss").size != 1 or loss.dtype.names:
                raise ValueError(f"the loss must be one number, but has shape {loss.shape}: use grads={{array: seed}}")
            seeds.append((loss, _derivative(loss, 1)))
        storages = [array._view.storage for array, _ in seeds]
        if not any(storage.shared or storage in self._recorder.storages for storage in storages):
            warnings.warn("the tape has not met what it starts from: compute that inside the block", stacklevel=3)
        return seeds


def _float_array(array: object, what: str) -> Array:
    if isinstance(array, np.ndarray):
        raise Error(f"{what} is a NumPy array, through which no gradient can pass: use a kcc Array")
    if not isinstance(array, Array) or not float_paths(array.dtype):
        raise TypeError(f"{what} must be an Array of floats, but is {describe(array)}")
    return array


def _derivative(array: Array, given: Any) -> ArrayView:
    """A seed or a direction for `array`."""
    dtype = gradient_dtype(array.dtype)
    if isinstance(given, Array):
        view = given._view
    elif hasattr(given, "__dlpack__") and not isinstance(given, np.ndarray):
        view = borrow(given)
    elif given is None:
        raise TypeError("a derivative is a number or an array, not None")
    else:
        data = np.asarray(given, dtype)
        if data.ndim:
            array.device.refuse_capture("a NumPy array")
        view = transfer.constant(array.device, data)
    if view.layout.dtype != dtype:
        raise TypeError(f"a derivative of an array of {array.dtype} has dtype {dtype}, not {view.layout.dtype}")
    if view.layout.shape not in (array.shape, ()):
        raise ValueError(f"a derivative of an array of shape {array.shape} cannot have shape {view.layout.shape}")
    return view.broadcast(array.shape)


def _arrays(given: Iterable[Array], name: str) -> list[Array]:
    listed: list[Any] = [given] if isinstance(given, Array | Indexed) else list(given)
    for each in listed:
        if not isinstance(each, Array):
            raise TypeError(f"{name} must be a list of Arrays, but has {describe(each)}")
    return listed
