"""An adjoint's two ways of running a program forwards: the first run, and a replay. `saves` says what they keep."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import nullcontext

from kcc.host import checkpoints, effects
from kcc.host.saves import Need, Plan, Save
from kcc.ir import host
from kcc.ir.builder import Builder, Var
from kcc.ir.host import TABLE, HostOp, HostRewriter
from kcc.ir.nodes import Block, LoopOp, Op, Value, const
from kcc.ir.rewrite import Values
from kcc.ir.types import I64, Type


class Sweep(HostRewriter):
    """Emits one scope of the program, given that scope's log. If `saves` is None, no arrays are saved."""

    def __init__(self, b: Builder, plan: Plan, log: Value, saves: Value | None, values: Mapping[Value, Value]) -> None:
        super().__init__(b)
        self.plan, self.log, self.saves = plan, log, saves
        self.values.update(values)

    def save(self, saves: Sequence[Save]) -> None:
        if self.saves:
            self.keep(self.saves, saves)

    def keep(self, table: Value, saves: Sequence[Save]) -> None:
        copies = iter(host.duplicate(self.b, [self.value(each.array) for each in saves if each.is_copy]))
        for key, array, is_copy in saves:
            host.put(self.b, table, key, next(copies) if is_copy else self.value(array))

    def start_checkpoints(self, op: LoopOp, kept: Value) -> checkpoints.Spacing | None:
        """A loop with `@checkpoints` takes only its first now, and the rest on the way back."""
        if not op.checkpoints:
            return checkpoints.Spacing(self.b, kept)
        host.put(self.b, kept, 0, checkpoints.take(self.b, self.state(op)))
        return None

    def state(self, op: LoopOp) -> list[Value]:
        return [self.value(root) for root in self.plan.loops[op].state]

    def new_table(self, owner: Value, key: Value | int, name: str) -> Value:
        host.put(self.b, owner, key, table := host.table(self.b, name))
        return table


class FirstRun(Sweep):
    def __init__(self, b: Builder, plan: Plan, log: Value, saves: Value | None, values: Mapping[Value, Value]) -> None:
        super().__init__(b, plan, log, saves, values)
        self._steps = b.var(const(I64, 0), "steps")
        self._loops: dict[LoopOp, tuple[Value, Var, Value, checkpoints.Spacing | None]] = {}

    def log_shapes(self, op: Op | None) -> None:
        for array in dict.fromkeys(self.plan.shaped[op]):
            for axis, extent in enumerate(host.shape_of(self.b, self.value(array))):
                host.put(self.b, self.log, self.plan.key(op, array, axis), extent)

    def block(self, block: Block, params: Values = ()) -> list[Value]:
        yields = super().block(block, params)
        if block in self.plan.blocks:
            self.save(self.plan.saves[block])
            for value in self.plan.logged_scalars(block):
                host.put(self.b, self.log, self.plan.key(value), self.value(value))
        return yields

    def visit(self, op: Op) -> None:
        plan, self.b.position = self.plan, op.position or self.b.position
        logged = [(need.is_after, Save(plan.key("log", need), need.array, True)) for need in plan.logged.get(op, ())]
        self.save(plan.saves.get(op, ()))
        self.keep(self.log, [save for is_after, save in logged if not is_after])
        if op in plan.shaped:
            self.log_shapes(op)
        super().visit(op)
        self.keep(self.log, [save for is_after, save in logged if is_after])

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op.body not in self.plan.blocks:
            return super().loop(op, args)
        b, key, spacing = self.b, self.plan.key, None
        if self.saves:
            spacing = self.start_checkpoints(op, self.new_table(self.saves, key(op, "kept"), "checkpoints"))
        trips, start = b.var(const(I64, 0), "trips"), self._steps.get()
        self._loops[op] = self.new_table(self.log, key(op, "logs"), "logs"), trips, start, spacing
        results = super().loop(op, args)
        host.put(b, self.log, key(op, "trips"), trips.get())
        host.put(b, self.log, key(op, "steps"), b.sub(self._steps.get(), start))
        if self.saves and spacing:
            host.put(b, self.saves, key(op, "stride"), spacing.stride.get())
        return results

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        if op not in self._loops:
            return super().iteration(op, args, params)
        b, (logs, trips, start, spacing), outer = self.b, self._loops[op], (self.log, self.saves)
        if spacing:
            spacing.before(trips.get(), b.sub(self._steps.get(), start), self.state(op))
        self.log, self.saves = self.new_table(logs, trips.get(), "log"), None
        yields = super().iteration(op, args, params)
        self.log, self.saves = outer
        trips.set(b.add(trips.get(), 1))
        if op in self.plan.loops:
            self._steps.set(b.add(self._steps.get(), 1))
        return yields


class Later(Sweep):
    """A sweep after the first run. It reads scalars from the log, and rebuilds each view where it is used."""

    in_all: Value | None = None
    """Inside a loop, how many steps the outermost one has."""

    def value(self, old: Value) -> Value:
        if old in self.values or not host.is_array(old) or host.root(old) is old:
            return super().value(old)
        return host.rebuilt(self.b, old, self.value(host.root(old)), self.value)

    def enter(self, block: Block) -> None:
        for value in self.plan.logged_scalars(block):
            self.values[value] = self.logged(value.type, value, name=value.name)

    def logged(self, type: Type, *key: object, name: str = "") -> Value:
        return host.get(self.b, self.log, self.plan.key(*key), type, name)

    def logged_array(self, need: Need) -> Value:
        return self.logged(need.array.type, "log", need, name=need.array.name)

    def logged_shape(self, op: Op | None, array: Value) -> list[Value]:
        return [self.logged(I64, op, array, axis) for axis in range(host.type_of(array).rank)]

    def like_logged(self, op: Op, array: Value, is_active: bool) -> Value:
        return host.new(self.b, host.type_of(array).element, self.logged_shape(op, array), array.name, is_active)

    def replay(self, op: LoopOp, logs: Value, trip: Value, saves: Value | None, values: Mapping[Value, Value]) -> None:
        """One iteration. `values` has the roots from around the loop."""
        replay = _Replay(
            self.b, self.plan, host.get(self.b, logs, trip, TABLE, "log"), saves, {**self.values, **values}
        )
        replay.in_all = self.in_all
        replay.again(op.body)


class _Replay(Later):
    def again(self, block: Block) -> None:
        self.enter(block)
        for op in block.ops:
            self.b.position = op.position or self.b.position
            self.save(self.plan.saves.get(op, ()))
            if op.code == "new" and op.result in self.plan.roots:
                self.visit(op)
            elif isinstance(op, HostOp) and op in self.plan.replayed:
                self._host(op)
            elif isinstance(op, LoopOp) and op.body in self.plan.blocks:
                self._loop(op)
            elif op.code == "if" and op.blocks[0] in self.plan.blocks:
                with self.b.when(self.value(op.args[0])) as branch:
                    self.again(op.blocks[0])
                    branch.otherwise()
                    self.again(op.blocks[1])
        self.save(self.plan.saves[block])

    def _host(self, op: HostOp) -> None:
        b, plan = self.b, self.plan
        if op.detail.order_dependent:
            for need in (need for need in plan.logged[op] if need.is_after):
                if host.root(need.array) not in plan.sliced[op]:
                    host.emit(b, "copy", [self.value(need.array), self.logged_array(need)])
        else:
            arrays = [self._operand(op, array, use) for array, use in effects.uses(op)]
            self.like(op, [*arrays, *map(self.value, op.scalars)], op.detail)

    def _operand(self, op: HostOp, array: Value, use: host.Use) -> Value:
        if host.root(array) not in self.plan.sliced[op]:
            return self.value(array)
        if not use.writes:
            return self.logged_array(Need(op, array)) if use.reads else host.absent(array.type)
        target = self.like_logged(op, array, use.is_active)
        if use.reads:
            host.emit(self.b, "copy", [target, self.logged_array(Need(op, array))])
        return target

    def _loop(self, op: LoopOp) -> None:
        b, key = self.b, self.plan.key
        logs, trips = self.logged(TABLE, op, "logs", name="logs"), self.logged(I64, op, "trips", name="trips")
        if not self.saves or op not in self.plan.loops:
            with b.counted(0, trips, name="trip") as loop:
                self.replay(op, logs, loop.index, None, {})
            return
        assert self.in_all is not None
        steps, kept = self.logged(I64, op, "steps"), self.new_table(self.saves, key(op, "kept"), "kept")
        with nullcontext() if op.checkpoints else b.when(checkpoints.keeps_every_step(b, steps, self.in_all)) as branch:
            if branch:
                with b.counted(0, trips, name="trip") as loop:
                    self.replay(op, logs, loop.index, self.new_table(kept, loop.index, "saves"), {})
                branch.otherwise()
            spacing = self.start_checkpoints(op, kept)
            with b.counted(0, trips, name="trip") as loop:
                if spacing:
                    spacing.before(loop.index, b.mul(loop.index, b.op("floordiv", steps, trips)), self.state(op))
                self.replay(op, logs, loop.index, None, {})
            if spacing:
                host.put(b, self.saves, key(op, "stride"), spacing.stride.get())
