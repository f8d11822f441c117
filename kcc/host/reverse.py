"""Reverse mode for programs. The adjoint is a program too: a forward sweep fills two tables for a backward sweep.

The backward sweep changes neither the tables nor the primal's arrays, so it can run later, from a tape, and more than
once. It reverses a loop one segment at a time, last first: it replays the segment from its checkpoint into working
arrays, and then reverses the segment's iterations.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

from kcc.ad.schedule import Recurrence, reverse_steps
from kcc.ad.storage import FIRST_SLOT
from kcc.host import checkpoints, effects
from kcc.host.activity import is_active, refuse
from kcc.host.saves import Need, Plan
from kcc.host.sweeps import FirstRun, Later
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import TABLE, HostOp, HostRewriter, Use
from kcc.ir.nodes import Block, LoopOp, Value, const
from kcc.ir.rewrite import Values
from kcc.ir.types import I32, I64

Arrays = Mapping[Value, Value]


class Adjoint:
    """The adjoint of a block that `mark_active` has marked. `values` has the scalars that the block captures."""

    def __init__(self, block: Block, active: Collection[Value], values: Mapping[Value, Value]) -> None:
        self._block, self._active, self._values = block, active, values
        self._plan = Plan(block, active)

    def record(self, b: Builder, arrays: Values, tables: Value) -> None:
        """Runs the block on these arrays, and leaves in `tables` what `reverse` needs."""
        log, saves = host.table(b, "log"), host.table(b, "saves")
        host.put(b, tables, 0, log)
        host.put(b, tables, 1, saves)
        run = FirstRun(
            b, self._plan, log, saves, {**self._values, **dict(zip(self._block.params, arrays, strict=True))}
        )
        run.log_shapes(None)
        run.block(self._block, arrays)

    def reverse(self, b: Builder, arrays: Values, gradients: Arrays, tables: Value) -> None:
        """The backward sweep. It reads only the arrays that the block does not write. `gradients` are by parameter."""
        log, saves = host.get(b, tables, 0, TABLE, "log"), host.get(b, tables, 1, TABLE, "saves")
        values = {**self._values, **dict(zip(self._block.params, arrays, strict=True))}
        back = _Back(b, self._plan, log, saves, values)
        back.gradients, back.active = dict(gradients), set(self._active)
        for param in self._plan.shaped[None]:
            if (known := gradients.get(param)) is None or host.is_absent(known):
                element = host.derivative_type(param).element
                back.gradients[param] = host.zeros(b, element, back.logged_shape(None, param), f"d_{param.name}", True)
        back.reverse(self._block)

    def both(self, b: Builder, arrays: Values, gradients: Arrays) -> None:
        """Emits both sweeps. The forward sweep writes copies, so `arrays` are left unchanged."""
        changed, tables = effects.written(*self._block.ops), host.table(b, "kept")
        working = [
            host.private(b, array, host.shape_of(b, array), param in self._active) if param in changed else array
            for param, array in zip(self._block.params, arrays, strict=True)
        ]
        self.record(b, working, tables)
        self.reverse(b, arrays, gradients, tables)


class _Back(Later):
    gradients: dict[Value, Value]
    active: set[Value]

    def gradient(self, array: Value) -> Value:
        base = self.gradients.get(host.root(array))
        if base is None or host.is_detached(array):
            return host.absent(host.derivative_type(array))
        return host.rebuilt(self.b, array, base, self.value)

    def saved(self, need: Need) -> Value:
        assert self.saves is not None
        if need in self.plan.saved:
            return host.get(self.b, self.saves, self.plan.saved[need], need.array.type, need.array.name)
        return self.logged_array(need) if host.root(need.array) in self.plan.sliced[need.op] else self.value(need.array)

    def reverse(self, block: Block) -> None:
        self.enter(block)
        made = {
            op.result: op for op in block.ops if isinstance(op, HostOp) and op.code == "new" and op.detail.is_active
        }
        self.active.update(made)
        for op in reversed([op for op in block.ops if is_active([op])]):
            self.b.position = op.position or self.b.position
            for root in dict.fromkeys(
                host.root(x) for each in effects.host_ops(op) if each.detail.is_active for x in each.arrays
            ):
                if new := made.pop(root, None):
                    element, shape = host.derivative_type(root).element, list(map(self.value, new.args))
                    self.gradients[root] = host.zeros(self.b, element, shape, f"d_{root.name}", is_active=True)
            if isinstance(op, HostOp):
                self._host(op)
            elif isinstance(op, LoopOp):
                self._loop(op)
            else:
                with self.b.when(self.value(op.args[0])) as branch:
                    self.reverse(op.blocks[0])
                    branch.otherwise()
                    self.reverse(op.blocks[1])

    def _host(self, op: HostOp) -> None:
        b = self.b
        refuse(op, "adjoint")
        if op.code == "launch":
            self._launch(op)
        elif op.code == "rule":
            self._rule(op)
        elif op.code == "copy" and op.detail.uses[1].is_active:
            target, source = map(self.gradient, op.args)
            if host.root(op.args[0]) is host.root(op.args[1]):
                (moved,) = host.duplicate(b, [target])
                host.emit(b, "clear", [target])
                host.emit(b, "add_to", [source, moved])
            else:
                host.emit(b, "add_to", [source, target])
                host.emit(b, "clear", [target])
        else:
            host.emit(b, "clear", [self.gradient(op.args[0])])

    def _launch(self, op: HostOp) -> None:
        operands: list[tuple[Value, Use]] = []
        for array, use in effects.uses(op):
            assert use.view is not None
            if use.is_needed:
                operands.append((self.saved(Need(op, array)), Use(True, view=use.view, is_active=use.is_active)))
            if use.is_active:
                own = Use(use.writes, True, use.writes, view=replace(use.view, role="grad"), is_active=True)
                operands.append((self.gradient(array), own))
        detail = replace(op.detail, kind="adjoint", uses=tuple(use for _, use in operands), order_dependent=False)
        host.emit(self.b, "launch", [*(array for array, _ in operands), *map(self.value, op.scalars)], (), detail)

    def _rule(self, op: HostOp) -> None:
        b, block = self.b, effects.rule_block(op, "adjoint")
        changed, params, sums = effects.written(*block.ops), dict[Value, Value](), list[tuple[Value, Value]]()
        rows = zip(op.args, op.detail.uses, *effects.rule_parameters(op, "adjoint"), strict=True)
        for array, use, value, result, gradient in rows:
            shape = self.logged_shape(op, array)
            if value:
                before = self.saved(Need(op, array))
                params[value] = host.private(b, before, shape, host.has_floats(array)) if value in changed else before
            if result:
                params[result] = self.saved(Need(op, array, use.writes))
            if gradient and use.writes and use.is_active:
                params[gradient] = self.gradient(array)
            elif gradient:
                # The rule adds to a fresh array, since the real gradient may be absent, or alias another argument's.
                params[gradient] = host.zeros(
                    b, host.type_of(gradient).element, shape, gradient.name, host.has_floats(array)
                )
                sums += [(self.gradient(array), params[gradient])] * use.is_active
        inner = _InRule(b)
        inner.values.update({**self.values, **params})
        inner.block(replace(block, params=()))
        for pair in sums:
            host.emit(b, "add_to", pair)

    def _loop(self, op: LoopOp) -> None:
        b, key, plan = self.b, self.plan.key, self.plan.loops[op]
        assert self.saves is not None
        logs, trips = self.logged(TABLE, op, "logs", name="logs"), self.logged(I64, op, "trips", name="trips")
        kept = host.get(b, self.saves, key(op, "kept"), TABLE, "kept")
        inner = _Back(
            b, self.plan, self.log, None, {**self.values, **{x: self.saved(Need(op, x)) for x in plan.constant}}
        )
        inner.gradients, inner.active = self.gradients, self.active
        inner.in_all = self.in_all or self.logged(I64, op, "steps", name="steps")
        if op.checkpoints:
            binomial = _Binomial(inner, op, logs, kept)
            reverse_steps(b, binomial, b.sub(trips, 1), const(I32, op.checkpoints), op.checkpoints, None)
            return
        # A stride of 0 says that a replay has kept every iteration.
        stride = host.get(b, self.saves, key(op, "stride"), I64, "stride")
        length = b.select(b.eq(stride, 0), b.op("max", trips, 1), stride)
        with b.counted(b.op("floordiv", b.sub(trips, 1), length), -1, -1, "segment") as segment:
            first = b.mul(segment.index, length)
            stop, saves = b.op("min", b.add(first, length), trips), b.var(kept, "saves")
            with b.when(b.ne(stride, 0)):
                saves.set(host.table(b, "saves"))
                state = checkpoints.contents(b, host.get(b, kept, first, TABLE, "checkpoint"), plan.state)
                working = inner.working(op) | dict(zip(plan.state, host.duplicate(b, state), strict=True))
                with b.counted(first, stop, name="trip") as loop:
                    inner.replay(op, logs, loop.index, self.new_table(saves.get(), loop.index, "saves"), working)
            with b.counted(b.sub(stop, 1), b.sub(first, 1), -1, "trip") as loop:
                inner.reverse_trip(op, logs, loop.index, host.get(b, saves.get(), loop.index, TABLE, "saves"))

    def working(self, op: LoopOp) -> dict[Value, Value]:
        return {root: self.like_logged(op, root, root in self.active) for root in self.plan.loops[op].working}

    def reverse_trip(self, op: LoopOp, logs: Value, trip: Value, saves: Value) -> None:
        back = _Back(self.b, self.plan, host.get(self.b, logs, trip, TABLE, "log"), saves, self.values)
        back.gradients, back.active, back.in_all = dict(self.gradients), self.active, self.in_all
        back.reverse(op.body)


class _Binomial(Recurrence):
    """A loop with `@checkpoints`, on the schedule that a kernel's loops have."""

    def __init__(self, back: _Back, op: LoopOp, logs: Value, kept: Value) -> None:
        self._b, self._back, self._op, self._logs, self._kept = back.b, back, op, logs, kept
        self._working, self._slots = back.working(op), host.table(back.b, "slots")
        self._state = [self._working[root] for root in back.plan.loops[op].state]

    def save(self, slot: Value) -> None:
        b = self._b
        host.put(b, self._slots, slot, host.absent(TABLE))
        taken = host.get(b, self._kept, 0, TABLE) if slot is FIRST_SLOT else checkpoints.take(b, self._state)
        host.put(b, self._slots, slot, taken)

    def restore(self, slot: Value) -> None:
        saved = checkpoints.contents(self._b, host.get(self._b, self._slots, slot, TABLE, "checkpoint"), self._state)
        for pair in zip(self._state, saved, strict=True):
            host.emit(self._b, "copy", pair)

    def advance(self, first: Value, stop: Value, slot: Value) -> None:
        with self._b.counted(first, stop, name="trip") as loop:
            self._back.replay(self._op, self._logs, loop.index, None, self._working)

    def reverse(self, step: Value) -> None:
        self._back.replay(self._op, self._logs, step, saves := host.table(self._b, "saves"), self._working)
        self._back.reverse_trip(self._op, self._logs, step, saves)


class _InRule(HostRewriter):
    """Copies an `@adjoint`, with the adjoint of a launch in place of each `k.grad(...)`."""

    def host(self, op: HostOp, args: Values) -> Values:
        if (op.code, op.detail.name) != ("derivative", "adjoint"):
            return super().host(op, args)
        (block,), count = op.blocks, len(args) // 2
        gradients = dict(zip(block.params, args[count:], strict=True))
        Adjoint(block, list(filter(host.has_floats, block.params)), self.values).both(self.b, args[:count], gradients)
        return ()
