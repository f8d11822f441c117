"""Turns a body into closures over a thread's registers, a list with a slot for each value and two for each buffer.

An op that waits for its group, or holds one that does, is a generator, which yields the group op. Any other closure
returns None, so straight code pays nothing for groups.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from kcc.ir.interpret.state import InterpreterError, State, Touch, garbage, place
from kcc.ir.interpret.words import word_access
from kcc.ir.nodes import Block, Buffer, CallOp, Const, Function, LoopOp, MemoryOp, Op, ReportOp, Value
from kcc.ir.ops import OPS, WORD_OPS, apply
from kcc.ir.types import F64, Number, Type

Registers = list[Any]
Step = Callable[[Registers], Iterator[Op] | None]
Watcher = Callable[[Op], Callable[[Number], Number] | None]
Callee = Callable[[Sequence[Number]], tuple[Number, ...]]


class Code:
    def __init__(
        self, body: Block, state: State, watch: Watcher | None, callees: dict[Function, Callee] | None = None
    ) -> None:
        self.registers: Registers = []
        """What a thread starts with: the constants, and the shapes of the buffers that are not global."""
        self.slots: dict[Value | Buffer, int] = {}
        self.written: set[Buffer] = set()
        self._body, self._state, self._watch = body, state, watch
        self._callees = {} if callees is None else callees
        self._waits = 0
        self._run = self._block(body)

    def start(self, registers: Registers) -> Iterator[Op]:
        yield from self._run(registers) or ()

    def as_function(self) -> Callee:
        params, results = self._slots(self._body.params), self._slots(self._body.yields)
        registers, run = self.registers, self._run

        def function(arguments: Sequence[Number]) -> tuple[Number, ...]:
            for slot, argument in zip(params, arguments, strict=True):
                registers[slot] = argument
            run(registers)
            return tuple([registers[slot] for slot in results])

        return function

    def _slot(self, item: Value | Buffer) -> int:
        if item not in self.slots:
            self.slots[item] = len(self.registers)
            if isinstance(item, Buffer):
                self.registers += (None, item.shape)
            else:
                self.registers.append(item.value if isinstance(item, Const) else None)
        return self.slots[item]

    def _slots(self, values: Iterable[Value]) -> list[int]:
        return [self._slot(value) for value in values]

    def _move(self, targets: Sequence[Value], sources: Sequence[Value]) -> Step:
        pairs = list(zip(self._slots(targets), self._slots(sources), strict=True))

        def in_turn(r: Registers) -> None:
            for target, source in pairs:
                r[target] = r[source]

        def at_once(r: Registers) -> None:
            for target, value in [(target, r[source]) for target, source in pairs]:
                r[target] = value

        return in_turn if set(targets).isdisjoint(sources) else at_once

    def _block(self, block: Block, results: Sequence[Value] = ()) -> Step:
        before = self._waits
        steps = [self._op(op) for op in block.ops]
        if counts := self._state.counts:
            steps.insert(0, lambda _: counts.enter(block, self._state.thread))
        if results:
            steps.append(self._move(results, block.yields))

        def straight(r: Registers) -> None:
            for step in steps:
                step(r)

        def waiting(r: Registers) -> Iterator[Op]:
            for step in steps:
                yield from step(r) or ()

        return straight if self._waits == before else waiting

    def _op(self, op: Op) -> Step:
        if isinstance(op, MemoryOp) and op.code in WORD_OPS:
            self.written.update([op.buffer] * (OPS[op.code].effect == "write"))
            return word_access(op, self._state, self._slot(op.buffer), self._slots(op.args), self._slots(op.results))
        if isinstance(op, MemoryOp):
            return self._declare(op) if op.code == "declare" else self._access(op)
        if isinstance(op, LoopOp):
            return self._loop(op)
        if isinstance(op, CallOp):
            return self._call(op)
        args = self._slots(op.args)
        if isinstance(op, ReportOp):
            return self._report(op, args)
        if op.code == "if":
            condition, (first, second) = args[0], (self._block(arm, op.results) for arm in op.blocks)
            return lambda r: first(r) if r[condition] else second(r)
        if OPS[op.code].effect == "group":
            self._slots(op.results)
            self._waits += 1
            return lambda _: iter((op,))
        return self._pure(op, args)

    def _pure(self, op: Op, args: Sequence[int]) -> Step:
        target = self._slot(op.result)
        if op.code == "assume":
            return _assume(op, args, target)
        step, change = _compute(op, args, target), self._watch and self._watch(op)
        if not change:
            return step

        def watched(r: Registers) -> None:
            step(r)
            r[target] = change(r[target])

        return watched

    def _loop(self, op: LoopOp) -> Step:
        before = self._waits
        # `go` may be a carried value, so it is moved along with them.
        decision = Value(op.go.type)
        body = self._block(op.body, [decision, *op.carried])
        enter, leave = self._move(op.carried, op.initial), self._move(op.results, op.carried)
        if counts := self._state.counts:
            move_out = leave

            def leave(r: Registers) -> None:
                counts.leave(self._state.thread)
                move_out(r)

        go, index = self._slot(decision), self._slot(op.body.params[0] if op.counted else decision)
        bounds = self._slots(op.bounds)

        def indices(r: Registers) -> Iterable[int]:
            state = self._state
            numbers = range(r[bounds[0]], r[bounds[1]], op.step) if bounds else state.trips(op)
            return state.counts.iterate(numbers, state.thread) if state.counts else numbers

        def straight(r: Registers) -> None:
            enter(r)
            for number in indices(r):
                r[index] = number
                body(r)
                if not r[go]:
                    break
            leave(r)

        def waiting(r: Registers) -> Iterator[Op]:
            enter(r)
            for number in indices(r):
                r[index] = number
                yield from body(r) or ()
                if not r[go]:
                    break
            leave(r)

        return straight if self._waits == before else waiting

    def _call(self, op: CallOp) -> Step:
        if op.callee not in self._callees:
            self._callees[op.callee] = Code(op.callee.body, self._state, self._watch, self._callees).as_function()
        callee, args, results = self._callees[op.callee], self._slots(op.args), self._slots(op.results)

        def call(r: Registers) -> None:
            for slot, value in zip(results, callee([r[arg] for arg in args]), strict=True):
                r[slot] = value

        return call

    def _report(self, op: ReportOp, args: Sequence[int]) -> Step:
        state, wraps = self._state, op.site.wraps
        axes = list(zip(args[: len(args) // 2], args[len(args) // 2 :], strict=False))

        def report(r: Registers) -> None:
            state.report(op, [r[arg] for arg in args])

        def check(r: Registers) -> None:
            for index, extent in axes:
                if not -r[extent] * wraps <= r[index] < r[extent]:
                    report(r)

        return check if op.code == "check" else report

    def _declare(self, op: MemoryOp) -> Step:
        buffer, slot = op.buffer, self._slot(op.buffer)
        cells = garbage(buffer.element, buffer.cells)

        def declare(r: Registers) -> None:
            r[slot] = cells.copy()

        # A group's shared cells are made once, before its threads start.
        return declare if buffer.space == "local" else lambda _: None

    def _access(self, op: MemoryOp) -> Step:
        code = "atomic_add" if op.code == "accumulate" else op.code
        kind: Touch = "read" if code == "load" else "write" if code == "store" else "atomic"
        element, type = op.buffer.element, op.buffer.element.computed
        memory, operands = self._slot(op.buffer), self._slots(op.operands)
        result = self._slot(op.result if op.results else Value(type))
        locate, zero, narrow = self._locator(op, kind), type.coerce(0), element is not type
        if kind != "read":
            self.written.add(op.buffer)

        def load(r: Registers) -> None:
            cell = locate(r)
            r[result] = zero if cell is None else r[memory][cell]

        def store(r: Registers) -> None:
            if (cell := locate(r)) is not None:
                r[memory][cell] = element.coerce(r[operands[0]]) if narrow else r[operands[0]]

        def atomic(r: Registers) -> None:
            cell = locate(r)
            r[result] = old = zero if cell is None else r[memory][cell]
            if cell is not None:
                new = apply(code, type, type, old, *[r[operand] for operand in operands])
                r[memory][cell] = element.coerce(new) if narrow else new

        def accumulate(r: Registers) -> None:
            if r[operands[0]] != 0:  # adding zero touches nothing, so the array may be absent
                atomic(r)

        return {"load": load, "store": store, "accumulate": accumulate}.get(op.code, atomic)

    def _locator(self, op: MemoryOp, kind: Touch) -> Callable[[Registers], int | None]:
        """Finds the number of the cell that an access touches, if it touches one."""
        buffer, state = op.buffer, self._state
        memory, axes = self._slot(buffer), list(enumerate(self._slots(op.indices)))
        watched = state.races and buffer.space != "local"
        counts = state.counts if buffer.space == "global" else None

        def locate(r: Registers) -> int | None:
            cell, shape = 0, r[memory + 1]
            for axis, slot in axes:
                index, extent = r[slot], shape[axis]
                if not 0 <= index < extent:
                    if buffer.wraps and -extent <= index < 0:
                        index += extent
                    elif buffer.guarded:
                        return None
                    else:
                        indices = [r[slot] for _, slot in axes]
                        raise InterpreterError(
                            f"{op.code} of unguarded {buffer.name}{indices}, of shape {shape}{place(op)}"
                        )
                cell = cell * extent + index
            if not r[memory]:
                raise InterpreterError(f"{op.code} of {buffer.name}, which is absent{place(op)}")
            if watched:
                state.touch(op, buffer, cell, kind)
            if counts:
                counts.touch(op, cell, state.thread)
            return cell

        return locate


def _assume(op: Op, args: Sequence[int], target: int) -> Step:
    def assume(r: Registers) -> None:
        value, low, high = (r[arg] for arg in args)
        if not low <= value < high:
            raise InterpreterError(f"{value} was assumed to be in {low}..{high}{place(op)}")
        r[target] = value

    return assume


def _compute(op: Op, args: Sequence[int], target: int) -> Step:
    """The closure for a pure op: `apply`, with the look-ups done once."""
    evaluate, source, type = OPS[op.code].evaluate, op.args[-1].type, op.result.type
    assert evaluate is not None
    coerce, first, last = _coercion(type), args[0], args[-1]

    def unary(r: Registers) -> None:
        r[target] = coerce(evaluate(source, type, r[first]))

    def binary(r: Registers) -> None:
        r[target] = coerce(evaluate(source, type, r[first], r[last]))

    def ternary(r: Registers) -> None:
        r[target] = coerce(evaluate(source, type, r[first], r[args[1]], r[last]))

    def longer(r: Registers) -> None:
        r[target] = coerce(evaluate(source, type, *[r[arg] for arg in args]))

    return (unary, binary, ternary, longer)[min(len(args), 4) - 1]


def _coercion(type: Type) -> Callable[[Number], Number]:
    """`type.coerce`, but quicker where it has nothing to do."""
    if type.is_integer:
        lowest, highest = type.lowest, type.highest
        return lambda number: int(number) if lowest <= number <= highest else type.coerce(number)
    return float if type is F64 else type.coerce if type.is_float else bool
