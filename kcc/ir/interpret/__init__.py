"""The reference: runs a program on NumPy arrays, one thread at a time, with the op table's arithmetic.

It is as unkind as a device may be. Scratch and declared buffers start as garbage, threads run in the order asked for,
and whatever the IR forbids is an `InterpreterError`.
"""

from __future__ import annotations

import itertools
import math
import random
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeVar

from kcc.ir.interpret.counts import Counts
from kcc.ir.interpret.groups import run_group
from kcc.ir.interpret.launch import Array, Launch
from kcc.ir.interpret.state import InterpreterError, RaceError, State, garbage
from kcc.ir.interpret.thread import Code, Watcher
from kcc.ir.nodes import Buffer, Function, Input, Kernel, Op, Value
from kcc.ir.program import Clear, Copy, Dispatch, Program, Signature
from kcc.ir.types import Number

__all__ = ["Counts", "Interpreter", "InterpreterError", "Order", "RaceError", "call", "run"]

Order = Literal["forward", "reverse"] | int
"""The order of the grid's points, and of a group's threads between barriers. A number seeds a shuffle."""
T = TypeVar("T")


class Interpreter:
    """A program, translated once for any number of launches.

    With `races`, two threads that touch one cell in a way that the language forbids raise `RaceError`.
    A `loop` that runs more than `most_trips` times raises `TimeoutError`. With `halts`, a fault is raised at once.
    `watch(op)` is asked about each pure op, and may return a function that sees, and can change, each of its results.
    A scheduled kernel runs in subgroups of `subgroup_size`. `counts` adds up what a GPU would do for each launch.
    """

    def __init__(
        self,
        program: Program,
        signature: Signature,
        races: bool = False,
        most_trips: int = sys.maxsize,
        watch: Watcher | None = None,
        halts: bool = False,
        subgroup_size: int = 32,
        counts: Counts | None = None,
    ) -> None:
        self._program, self._signature, self._subgroup_size = program, signature, subgroup_size
        self._state = State(races, most_trips, halts, counts)
        self._code = {kernel: Code(kernel.body, self._state, watch) for kernel in program.kernels}

    @property
    def culprit(self) -> Op | None:
        """The op at which the last launch was stopped."""
        return self._state.culprit

    def run(
        self,
        arguments: Mapping[str, Any],
        *,
        grads: Mapping[str, Array] | None = None,
        tangents: Mapping[str, Array] | None = None,
        grad_tangents: Mapping[str, Array] | None = None,
        indices: Mapping[str, Sequence[Array | None]] | None = None,
        order: Order = "forward",
    ) -> list[str]:
        """Updates the arrays in place, and returns the printed lines. A fault is raised last, as an `IndexError`.

        Each mapping is by flattened name. An `indexed` argument is its base array, with its index arrays in `indices`.
        """
        companions = {"grad": grads or {}, "tangent": tangents or {}, "grad_tangent": grad_tangents or {}}
        launch = Launch(self._signature, arguments, companions, indices or {})
        state = self._state
        state.fault, state.culprit, state.printed = None, None, []
        for step in self._program.steps:
            match step:
                case Copy(source, target):
                    launch.cells(target)[:] = launch.cells(source)
                case Clear(target):
                    cells = launch.cells(target)
                    cells[:] = [target.element.coerce(0)] * len(cells)
                case Dispatch(kernel):
                    self._dispatch(kernel, launch, order)
        launch.write_back()
        if state.fault:
            raise IndexError(f"kernel {self._signature.name}: {state.fault}")
        return state.printed

    def _dispatch(self, kernel: Kernel, launch: Launch, order: Order) -> None:
        code, state = self._code[kernel], self._state
        registers = list(code.registers)
        axes: dict[str, list[tuple[int, int]]] = {"grid": [], "thread": [], "group_id": []}
        spans = [range(int(launch.evaluate(axis.start)), int(launch.evaluate(axis.stop))) for axis in kernel.grid]
        box = {
            "start": [span.start for span in spans],
            "count": list(map(len, spans)),
            "subgroup": [self._subgroup_size],
        }
        for item, slot in code.slots.items():
            if isinstance(item, Input) and item.kind == "launch":
                registers[slot] = item.type.coerce(launch.evaluate(item.key))
            elif isinstance(item, Input) and item.kind in box:
                registers[slot] = box[item.kind][item.number]
            elif isinstance(item, Input):
                axes[item.kind].append((slot, item.number))
            elif isinstance(item, Buffer) and item.space == "global":
                registers[slot : slot + 2] = launch.cells(item, item in code.written), launch.shape(item)
        shared = [
            (slot, item) for item, slot in code.slots.items() if isinstance(item, Buffer) and item.space == "shared"
        ]
        if kernel.group_points:
            spans = [range(-(-math.prod(box["count"]) // kernel.group_points))]
        members = list(itertools.product(*map(range, kernel.group_shape)))
        turns = _ordered(range(len(members)), order)
        state.start_dispatch((buffer.view or buffer for buffer in code.written), bool(kernel.group_points))
        for point in _ordered(itertools.product(*spans), order):
            state.start_group(buffer for _, buffer in shared)
            for slot, axis in axes["group_id" if kernel.group_points else "grid"]:
                registers[slot] = point[axis]
            for slot, buffer in shared:
                registers[slot] = garbage(buffer.element, buffer.cells)
            group = [list(registers) for _ in members] if len(members) > 1 else [registers]
            for slot, axis in axes["thread"]:
                for own, member in zip(group, members, strict=True):
                    own[slot] = member[axis]
            run_group(code, group, turns, self._subgroup_size, state)


def run(program: Program, signature: Signature, arguments: Mapping[str, Any], **options: Any) -> list[str]:
    """One launch; see `Interpreter.run`."""
    return Interpreter(program, signature).run(arguments, **options)


def call(function: Function, rows: Iterable[Sequence[Number]]) -> list[tuple[Number, ...]]:
    """A function's results for each row of arguments."""
    state = State()
    evaluate = Code(function.body, state, None).as_function()
    params: Sequence[Value] = function.body.params
    results = [evaluate([param.type.coerce(x) for param, x in zip(params, row, strict=True)]) for row in rows]
    if state.fault:
        raise IndexError(state.fault)
    return results


def _ordered(items: Iterable[T], order: Order) -> list[T]:
    listed = list(items)
    if order == "reverse":
        listed.reverse()
    elif order != "forward":
        random.Random(order).shuffle(listed)
    return listed
