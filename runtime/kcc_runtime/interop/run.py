"""Launches a call spec on memory that a framework owns. No tape hears of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache, lru_cache
from math import gcd
from typing import Any, Literal, NamedTuple, cast

import numpy as np

from kcc_runtime.device import Device, choose_device
from kcc_runtime.device.threads import current
from kcc_runtime.drivers.abilities import Streams
from kcc_runtime.errors import Error
from kcc_runtime.interop.call_spec import CallSpec
from kcc_runtime.launch import numeric
from kcc_runtime.launch.launcher import Launcher
from kcc_runtime.launch.signature import Key, Outline, Signature
from kcc_runtime.memory.view import WIDEST_LOAD, ArrayView
from kcc_runtime.package import manifest as records
from kcc_runtime.package.dtypes import DType, scalar_dtype


class Buffer(NamedTuple):
    """A tensor that a run needs."""

    key: Key
    source: int | None
    """Which of the given tensors it starts as."""
    start: Literal["shared", "copy", "zeros", "garbage"]
    dtype: DType | None
    """None where any integers will do."""


@cache
def buffers_of(spec: CallSpec) -> tuple[str, list[Buffer]]:
    """The kind of program to run, and its buffers. `pullback` replaces `adjoint` if no gradient is updated in place."""
    signature, kind = spec.signature, spec.kind
    is_new = all(key not in spec.given and key[1] not in signature.written for key in spec.wanted)
    if kind == "adjoint" and is_new and "pullback" in signature.programs:
        kind = "pullback"
    views, buffers = signature.operands[kind], []
    taken = [key for key in views if key in spec.given or key[0] == "value"]
    # A second derivative is computed only beside the first.
    beside = [("grad", place) for role, place in spec.wanted if role == "grad_tangent"]
    for key in dict.fromkeys((*taken, *beside, *spec.wanted)):
        view, source = views.get(key), spec.given.index(key) if key in spec.given else None
        dtype = None if key[0] == "index" else scalar_dtype(view.element) if view else signature.dtypes[key[1]]
        if view and view.fresh:
            buffers.append(Buffer(key, None, "garbage", dtype))
        elif source is None:
            buffers.append(Buffer(key, None, "zeros", dtype))
        else:
            buffers.append(
                Buffer(key, source, "copy" if key in spec.wanted or (view and view.writes) else "shared", dtype)
            )
    return kind, buffers


def find_run(spec: CallSpec, numbers: Sequence[Any]) -> Run:
    signature = spec.signature
    facts = [numbers[signature.numbers[fact]] for fact in signature.facts] if signature.facts else ()
    return _known_run(spec, tuple(numbers[len(signature.numbers) :]), *facts)


class Run:
    """A call spec at sizes that have passed the checks."""

    def __init__(self, spec: CallSpec, sizes: Sequence[int], *facts: int) -> None:
        self.spec, signature, numbers = spec, spec.signature, [0] * len(spec.signature.numbers) + list(sizes)
        arrays = [Outline(dtype, spec.item_shape(place, numbers)) for place, dtype in enumerate(signature.dtypes)]
        self._binding = signature.bind(arrays, numbers[spec.lengths], dict(zip(signature.facts, facts, strict=True)))
        self._batch = numbers[spec.lengths.stop :]
        self._kind, self.buffers = buffers_of(spec)
        self._keys = tuple(buffer.key for buffer in self.buffers)
        self._indices = [at for at, key in enumerate(self._keys) if key[0] == "index"]
        self.shapes = [() if role == "index" else spec.shape(place, numbers) for role, place in self._keys]
        self.results = [self._keys.index(key) for key in spec.wanted]
        steps = signature.programs[self._kind].steps
        self._reports = any(
            isinstance(x, records.Script) or (isinstance(x, records.Dispatch) and x.sites) for x in steps
        )

    def launch(self, device: Device, views: list[ArrayView], numbers: Sequence[Any]) -> None:
        """Call this under `on_stream`. It raises the kernel's fault, or on a GPU the fault of an earlier launch."""
        signature = self.spec.signature
        program, numbers = _program(signature, device, self._kind), numbers[: len(signature.numbers)]
        for at in self._indices:
            views[at] = numeric.converted(views[at], signature.index_dtype, saturates=True)
        if not self._batch:
            program.plan_for(self._binding, self._keys, views, numbers).run(*views, *numbers)
        elif all(self._batch):
            self._launch_each(program, views, numbers)
        if device.target == "cpu":
            device.status.report()
        elif cast(Streams, device.driver).alarm:
            device.synchronize()
        elif self._reports:  # no framework will ever synchronise for us
            cast(Streams, device.driver).watch(device.status.memory)

    def _launch_each(self, program: Launcher, views: Sequence[ArrayView], numbers: Sequence[Any]) -> None:
        """One plan serves every item, if it is made for the worst alignment that any has."""
        rank, items = len(self._batch), []
        strides = [view.broadcast((*self._batch, *view.layout.shape[rank:])).layout.strides[:rank] for view in views]
        table = np.indices(self._batch).reshape(rank, -1).T @ np.transpose(strides) + [view.address for view in views]
        for view, steps in zip(views, strides, strict=True):
            worst, layout = gcd(WIDEST_LOAD, view.address, *steps), view.layout
            items.append(view.restrided(layout.shape[rank:], layout.strides[rank:], worst - view.address))
        run, arguments = program.plan_for(self._binding, self._keys, items, numbers).run, (*items, *numbers)
        for addresses in table.tolist():
            for item, address in zip(items, addresses, strict=False):
                item.address = address
            run(*arguments)


_known_run = lru_cache(maxsize=4096)(Run)
_program = cache(Launcher)


@cache
def find_device(signature: Signature, target: str, number: int) -> Device:
    """A function runs where its tensors are, whichever device its module was loaded on."""
    if target not in ("cpu", "cuda"):
        raise ValueError(f"kernel '{signature.name}' takes tensors on cpu or cuda, but got them on {target}")
    if target not in (targets := signature.package.manifest.targets):
        raise Error(
            f"kernel '{signature.name}' got tensors on {target}, but has code only for {', '.join(targets)}: "
            f"move them, or build it with -t {target}, or device='{target}'"
        )
    return choose_device(f"{target}:{number}", targets, signature.package.name)


def on_stream(device: Device, stream: int) -> AbstractContextManager[object]:
    if current.graph:
        device.refuse_capture("a call on a framework's tensors")
    return _visit(device, stream) if stream else device.lock


@contextmanager
def _visit(device: Device, stream: int) -> Iterator[None]:
    with device.lock, cast(Streams, device.driver).visit(stream):
        yield
