"""Gives a loop whose condition reads device memory a second form, which the device can run without the host.

    while residual[] > tolerance {        do {
        step(x, residual);                    kernel { flag[] = residual[] > tolerance; }
    }                                         if flag[] { step(x, residual); }
                                          } while flag[];

Each run of scalar ops that depend on such a read becomes a one-thread kernel, and their values pass through device
memory. The host computes the rest once, when it records the loop. So the pass does not handle a loop in which such a
value is a launch's argument, an extent or an index, or one that prints, asserts on such a value or uses a table.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence

from kcc.analysis.effects import used_views
from kcc.host.cells import deciders, from_cells, runs
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import HostOp, HostRewriter
from kcc.ir.nodes import Block, Buffer, Const, Kernel, LoopOp, Op, ReportOp, Value, View, const, launch_value
from kcc.ir.program import Argument, DataType, Entry, Parameter, Signature
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.ir.serial import serialise
from kcc.ir.types import BOOL, I32, I64, U64

TARGETS = ("cuda", "vulkan")
"""The targets with launch graphs. If a graph cannot branch, the host reads the flags and replays the parts between."""
_EFFECTS = frozenset({"launch", "copy", "add_to", "clear", "duplicate"})


class DeviceLoops:
    """For the scripts of one program, which share their kernels."""

    def __init__(self, name: str) -> None:
        self.name, self.entries = f"{name}_control", dict[Hashable, Entry]()

    def added_to(self, block: Block, targets: Sequence[str]) -> Block:
        if set(TARGETS).isdisjoint(targets) or not any(op.code == "read" for op in block.walk()):
            return block
        finder = _Finder(self, Counter(block.uses()))
        finder.block(block, block.params)
        return finder.b.finish(block.params)


def _suits(loop: LoopOp, unknown: set[Value]) -> bool:
    for op in loop.body.walk():
        is_unknown = not unknown.isdisjoint(op.args)
        if op.code in ("table", "put", "get", "print") or (isinstance(op, HostOp | ReportOp) and is_unknown):
            return False
        if op.code == "if" and is_unknown and any(x.code == "fault" for arm in op.blocks for x in arm.ops):
            return False
    indices = (op.args[0].type for op in (loop, *loop.body.walk()) if isinstance(op, LoopOp) and op.counted)
    return U64 not in indices and not unknown.isdisjoint(deciders(loop))


class _Finder(HostRewriter):
    def __init__(self, owner: DeviceLoops, uses: Counter[Value]) -> None:
        super().__init__(Builder())
        self._owner, self._uses = owner, uses

    def loop(self, op: LoopOp, args: Values) -> Values:
        if not _suits(op, unknown := from_cells([op])):
            return super().loop(op, args)
        b, plain = self.b, HostRewriter(self.b)
        results = [b.var(const(result.type, 0), result.name) for result in op.results]
        with b.when(host.emit(b, "loops_on_device", (), [BOOL])[0]) as branch:
            device = _OnDevice(self._owner, unknown, self._uses, self.values)
            for each in device.whole(op):
                b.append(each)
            cells = (device.cells.get(result) if self._uses[result] else None for result in op.results)
            assign(
                results,
                [_read(b, cell, x) if cell else const(x.type, 0) for cell, x in zip(cells, op.results, strict=True)],
            )
            branch.otherwise()
            plain.values.update(self.values)
            assign(results, plain.loop(op, args))
        return read(results)


def _read(b: Builder, cell: Value, like: Value) -> Value:
    return b.convert(host.emit(b, "read", [cell], [host.type_of(cell).element])[0], like.type)


class _OnDevice(HostRewriter):
    def __init__(
        self, owner: DeviceLoops, unknown: set[Value], uses: Counter[Value], values: dict[Value, Value]
    ) -> None:
        super().__init__(Builder())
        self.values.update(values)
        self.owner, self.unknown, self.uses = owner, unknown, uses
        self.cells: dict[Value, Value] = {}
        self._allocations, self._control = Builder(), _Control(self)

    def whole(self, loop: LoopOp) -> Sequence[Op]:
        self.visit(loop)
        self._flush()
        return self._allocations.finish().ops + self.b.finish().ops

    def cell(self, value: Value) -> Value:
        """The device cell that holds a scalar. A `bool` is stored as an `i32`, which a device can branch on."""
        if value not in self.cells:
            self.cells[value] = host.new(self._allocations, I32 if value.type is BOOL else value.type, (), value.name)
        return self.cells[value]

    def value(self, old: Value) -> Value:
        return const(old.type, 0) if old in self.unknown else super().value(old)

    def _flush(self) -> None:
        self._control.launch()
        self._control = _Control(self)

    def visit(self, op: Op) -> None:
        inside = [inner for block in op.blocks for inner in block.walk()]
        needs_host = any(isinstance(x, HostOp | ReportOp) and x.code != "read" for x in (op, *inside))
        if not needs_host and not self.unknown.isdisjoint(op.results):
            self._control.add(op)
            if not self.unknown.issuperset(op.results):
                _Without(self).visit(op)
        elif not op.blocks or not needs_host:
            if op.code in _EFFECTS:
                self._flush()
            super().visit(op)
        elif isinstance(op, LoopOp):
            self._loop(op)
        else:
            self._branch(op)

    def _apart(self, code: str, flag: Value, ops: Sequence[Op], moves: Sequence[tuple[Value, Value]]) -> None:
        self._flush()
        self.b.open()
        for op in ops:
            self.visit(op)
        self._control.move(moves)
        self._flush()
        if body := tuple(self.b.close().ops):
            host.emit(self.b, code, [self.cell(flag)], blocks=[Block((), body, ())])

    def _branch(self, op: Op) -> None:
        b, (condition,), moves = self.b, op.args, [list(zip(op.results, arm.yields, strict=True)) for arm in op.blocks]
        if condition not in self.unknown:
            self._flush()
            results = [b.var(const(result.type, 0)) for result in op.results]
            with b.when(self.value(condition)) as branch:
                for arm, pairs in zip(op.blocks, moves, strict=True):
                    assign(results, self.block(arm))
                    self._control.move(pairs)
                    self._flush()
                    if arm is op.blocks[0]:
                        branch.otherwise()
            self.values.update(zip(op.results, read(results), strict=True))
            return
        arms = [(condition, op.blocks[0], moves[0])]
        if op.blocks[1].ops:
            arms.append((self._control.derive(Builder.not_, condition), op.blocks[1], moves[1]))
        else:
            self._control.move(moves[1])
        for flag, arm, pairs in arms:
            self._apart("device_if", flag, arm.ops, pairs)

    def _loop(self, op: LoopOp) -> None:
        self._control.move(list(zip(op.carried, op.initial, strict=True)))
        moves = list(zip(op.carried, op.following, strict=True))
        self.cells.update((result, self.cell(param)) for result, param in zip(op.results, op.carried, strict=True))
        if self.unknown.isdisjoint(deciders(op)):
            self._flush()
            super().visit(op)
            return
        b, flag, ops = Builder(), op.go, list(op.body.ops)
        if op.counted:
            index, wide = op.body.params[0], [b.convert(value, I64) for value in (op.body.params[0], op.args[1])]
            following = b.add(wide[0], op.step)
            flag = b.and_(op.go, runs(b, op, [following, wide[1]]))
            moves.append((index, b.convert(following, index.type)))
            ops += self._noted(b.finish().ops, flag, moves[-1][1])
            self._control.move([(index, op.args[0])])
            first = self._control.derive(lambda b, *bounds: runs(b, op, bounds), *op.args[:2])
            self._flush()
            self.b.open()
        if flag in op.carried or flag not in self.unknown or flag.op not in ops:
            moves.append((flag := Value(BOOL, "go"), op.go))
            self.unknown.add(flag)
        self._apart("device_loop", flag, ops, moves)
        if op.counted:
            body = Block((), tuple(self.b.close().ops), ())
            host.emit(self.b, "device_if", [self.cell(first)], blocks=[body])

    def _noted(self, ops: Sequence[Op], *used: Value) -> Sequence[Op]:
        """Records ops added to the loop's body as depending on device memory."""
        self.uses.update((*used, *(arg for op in ops for arg in op.args)))
        self.unknown.update(op.result for op in ops)
        return ops

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        """Copies the body of an inner loop whose trip count the host knows."""
        yields = super().iteration(op, args, params)
        self._control.move(list(zip(op.carried, op.following, strict=True)))
        self._flush()
        return yields


class _Without(HostRewriter):
    """Copies the part of a scalar branch or loop that the host can compute. Values from the device become zero."""

    def __init__(self, outer: _OnDevice) -> None:
        super().__init__(outer.b)
        self.values, self._unknown = outer.values, outer.unknown

    def value(self, old: Value) -> Value:
        return const(old.type, 0) if old in self._unknown else super().value(old)

    def host(self, op: HostOp, args: Values) -> Values:
        return [const(op.result.type, 0)]


class _Control(Rewriter):
    """A kernel of one thread, which takes scalar ops until something else must run."""

    def __init__(self, outer: _OnDevice) -> None:
        super().__init__(Builder())
        self._outer, self._used = outer, Counter[Value]()
        self._defined: list[Value] = []
        self._stored: dict[Value, Value] = {}
        self._buffers: dict[Value, Buffer] = {}
        self._scalars: dict[Value, str] = {}

    def _buffer(self, array: Value) -> Buffer:
        name = f"cell{len(self._buffers)}"
        return self._buffers.setdefault(array, Buffer(name, host.type_of(array).element, (), "global", View(name)))

    def value(self, old: Value) -> Value:
        outer = self._outer
        if old in self.values or isinstance(old, Const):
            return super().value(old)
        if old in outer.unknown:
            cell = outer.cell(old)
            return self.b.convert(self._stored.get(cell) or self.b.load(self._buffer(cell), ()), old.type)
        known = outer.value(old)
        return (
            known
            if isinstance(known, Const)
            else launch_value(old.type, self._scalars.setdefault(known, f"value{len(self._scalars)}"))
        )

    def visit(self, op: Op) -> None:
        if op.code == "read":
            self.b.position = op.position
            self.values[op.result] = self.b.load(self._buffer(self._outer.value(op.args[0])), ())
        else:
            super().visit(op)

    def add(self, op: Op) -> None:
        self.visit(op)
        self._used.update((*op.args, *(value for block in op.blocks for value in block.uses())))
        self._defined += (result for result in op.results if result in self._outer.unknown)

    def derive(self, make: Callable[..., Value], *operands: Value) -> Value:
        """A new flag."""
        flag = Value(BOOL, "flag")
        self._stored[self._outer.cell(flag)] = self.b.convert(make(self.b, *map(self.value, operands)), I32)
        return flag

    def move(self, pairs: Sequence[tuple[Value, Value]]) -> None:
        moved = [(target, self.value(source)) for target, source in pairs if target in self._outer.unknown]
        for target, value in moved:
            cell = self._outer.cell(target)
            self._stored[cell] = self.b.convert(value, host.type_of(cell).element)

    def launch(self) -> None:
        outer = self._outer
        self.move([(value, value) for value in self._defined if self._used[value] < outer.uses[value]])
        for cell, value in self._stored.items():
            self.b.store(self._buffer(cell), (), value)
        if not self._stored:
            return
        kernel = Kernel(outer.owner.name, (), (), I32, self.b.finish(), position=outer.b.position)
        ways = used_views(kernel.body)
        uses = [host.Use(*ways[buffer.view], view=buffer.view) for buffer in self._buffers.values() if buffer.view]
        arguments = [
            Argument(buffer.name, DataType(buffer.element), buffer.element.name, (), use.writes)
            for buffer, use in zip(self._buffers.values(), uses, strict=True)
        ]
        arguments += (Argument(name, DataType(value.type), value.type.name) for value, name in self._scalars.items())
        signature = Signature(kernel.name, tuple(Parameter(each.name) for each in arguments), tuple(arguments), ())
        entry = Entry(signature, kernel, targets=TARGETS)
        entry = outer.owner.entries.setdefault(serialise(entry)[0], entry)
        host.emit(
            outer.b,
            "launch",
            [*self._buffers, *self._scalars],
            (),
            host.Detail(kernel.name, callee=entry, uses=tuple(uses)),
        )
