"""Runs a program's script, as one step of a plan.

A script takes its temporaries from its own pool, so a repeated call allocates nothing. The second call with the same
arrays and numbers is recorded, and later calls replay the recording. A script that waits for the device cannot be
recorded, so a capture stores it as host work, which runs at each replay.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from kcc_runtime.device import Device
from kcc_runtime.device.threads import current
from kcc_runtime.launch import arithmetic
from kcc_runtime.launch.dispatch import Operand
from kcc_runtime.launch.instructions import Callee, Interpreter, Registers, is_visiting, records_loops, zero
from kcc_runtime.launch.plan import observers
from kcc_runtime.launch.recording import HostWork, Recording
from kcc_runtime.launch.signature import Signature
from kcc_runtime.launch.source import Source, listed
from kcc_runtime.memory.pool import Pool
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package import manifest as records
from kcc_runtime.package.expression import Scope, evaluate

_MOST_RECORDINGS, _MOST_LAUNCHES = 8, 100_000


class Kept(dict[int, Any]):
    """The table that a program's `record` fills for its `reverse`."""

    is_late = False
    """Whether the table is filled only when a capture is replayed."""


@dataclass
class _Repeat:
    storages: list[weakref.ref[Any]]
    """The recording keeps its arrays' memory alive, so it is dropped when any of these storages is freed."""
    replay: Callable[[], None] | None = None


class Script:
    def __init__(self, signature: Signature, device: Device, kind: str, record: records.Script, callee: Callee) -> None:
        self._signature, self._device, self._takes_table = signature, device, kind in ("record", "reverse")
        self._body = Interpreter(signature.name, device, record.registers, callee).block(record.body)
        self._waits, self._fills_table = _waits(record.body, device), kind == "record"
        registers = list(enumerate(record.registers))
        self._start = [arithmetic.from_bits(x.type, x.bits) if x.bits else zero(x) for x in record.registers] + [0]
        for at in (at for at, x in registers if x.target):
            self._start[at] = record.registers[at].target == device.target
        self._views = [(at, x.view) for at, x in registers if x.view is not None]
        self._values = [(at, x.value, arithmetic.coercion(x.type)) for at, x in registers if x.value is not None]
        self._tables = [at for at, x in registers if x.kept]
        self._pool, self._repeats = Pool(device), dict[Hashable, _Repeat]()

    def write(self, source: Source, scope: Scope, operands: Sequence[Operand | None]) -> None:
        views = listed(operand.variable + operand.member if operand else "None" for operand in operands)
        numbers = listed(f"n{number}" for number in self._signature.numbers.values())
        run = source.name(partial(self._run, scope, object()))
        source.add(f"{run}(({views}), ({numbers}), {'kept' if self._takes_table else None})")

    def _run(
        self, scope: Scope, plan: object, views: Sequence[ArrayView | None], numbers: Sequence[Any], kept: Kept | None
    ) -> None:
        device = self._device
        run = partial(self._interpret, scope, views, numbers, kept)
        if current.graph:
            if is_late := self._waits or (kept is not None and kept.is_late):
                device.submit(HostWork(self._run, scope, plan, views, numbers, kept))
            else:
                run()
            if kept is not None and self._fills_table:
                kept.is_late = is_late
            return
        with device.lock:
            # Another library's stream is not in order with the work that last used the pool.
            if is_visiting(device):
                run()
                return
            key = (
                None
                if self._waits or self._takes_table or observers
                else (plan, repr(numbers), *(x and x.address for x in views))
            )
            try:
                self._repeat(run, key, views)
            except BaseException:
                self._pool.clear()
                self._repeats.clear()
                raise

    def _repeat(self, run: Callable[[], int], key: Hashable, views: Sequence[ArrayView | None]) -> None:
        if repeat := self._repeats.get(key):
            if not repeat.replay:
                with current.replaced((), recording := Recording(self._device, self._pool)):
                    run()
                repeat.replay = recording.replayer()
            repeat.replay()
            return
        outer, current.pool = current.pool, self._pool
        try:
            launches = run()
        finally:
            current.pool = outer
        self._pool.end_round()
        if key is not None and launches <= _MOST_LAUNCHES:
            for oldest in list(self._repeats)[: 1 - _MOST_RECORDINGS]:
                self._repeats.pop(oldest, None)
            forget = partial(_forget, weakref.ref(self), key)
            self._repeats[key] = _Repeat([weakref.ref(view.storage, forget) for view in views if view])

    def _interpret(
        self, scope: Scope, views: Sequence[ArrayView | None], numbers: Sequence[Any], kept: Kept | None
    ) -> int:
        registers: Registers = self._start[:]
        known = scope | dict(zip(self._signature.numbers, numbers, strict=True))
        for at, value, coerce in self._values:
            registers[at] = coerce(evaluate(value, known))
        for at, place in self._views:
            registers[at] = views[place]
        for at in self._tables:
            registers[at] = kept
        try:
            self._body(registers)
            return int(registers[-1])
        finally:
            registers.clear()  # a traceback would keep its arrays


def _forget(script: weakref.ref[Script], key: Hashable, _: object) -> None:
    if alive := script():
        alive._repeats.pop(key, None)


def _waits(body: Iterable[records.Instruction], device: Device) -> bool:
    for instruction in body:
        blocks = [instruction.blocks[not records_loops(device)]] if instruction.op == "either" else instruction.blocks
        if instruction.op in ("read", "print") or any(_waits(block, device) for block in blocks):
            return True
    return False
