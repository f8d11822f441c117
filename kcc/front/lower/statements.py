"""Lowers statements, turning `break`, `continue` and `return` into structure.

Where one arm of an `if` always exits, the rest of the block moves into the other arm. Any other exit clears a flag,
which guards the rest of the block and decides whether a loop goes on. An exit that is last anyway needs neither.

A loop over an iterator is the iterator's body, with the loop's in place of each `yield`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from kcc.front import typed as t
from kcc.front.lower import arithmetic, calls, expressions, groups, launches, printing, programs, storage
from kcc.front.lower.arrays import ArrayView, Binding, Closure
from kcc.front.lower.emitter import Emitter
from kcc.front.lower.storage import Place
from kcc.front.types import NOTHING, Tuple, ValueType
from kcc.ir import idioms
from kcc.ir.builder import FALSE, TRUE, Var
from kcc.ir.nodes import Const, Site, Value, const

_NONE: t.Exits = frozenset()
_NESTED_GUARDS, _NESTED_ARMS, _SHALLOW = 8, 16, 64
"""Past this many exits in a block or arms in an `if`, or this depth, guards follow each other in place of nesting."""


class Consumer(NamedTuple):
    """The loop that an iterator feeds."""

    iteration: Callable[[t.Expr, Place], Value]
    """Lowers its body for one item, and says whether it goes on."""
    may_end: bool


def lower_body(
    activation: expressions.Activation, body: t.Block, result: ValueType, consumer: Consumer | None = None
) -> Place:
    """Lowers a kernel's or a function's body where the builder stands, and returns its result."""
    lowering = _Statements(activation, consumer)
    before, last = body.statements[:-1], body.statements[-1] if body.statements else None
    if isinstance(last, t.Exit) and last.value and not any(each.exits for each in before):
        lowering.block(before, _NONE)
        return activation.value(last.value)
    lowering.result = storage.variable(activation.b, "result", result) if result != NOTHING else ()
    lowering.block(body.statements, t.LEAVING)
    return lowering.result


def require(b: Emitter, condition: Value, message: str) -> None:
    """Faults unless the condition holds. `halting` later makes that end the thread."""
    with b.when(condition) as branch:
        branch.otherwise()
        b.report("fault", Site("assert", b.position, (message,)))


class _Statements:
    """`tail` holds the exits that lead to the same place as running off the end of the statement does."""

    def __init__(self, activation: expressions.Activation, consumer: Consumer | None) -> None:
        self.a, self.b, self.consumer = activation, activation.b, consumer
        self.result: Place = ()
        self.depths = dict.fromkeys(t.LEAVING, self.b.depth)
        self.flags: dict[str, Var] = {}

    def flag(self, keyword: str) -> Var:
        """True until that exit is taken."""
        if keyword not in self.flags:
            self.flags[keyword] = self.b.outer_var(TRUE, f"no_{keyword}", self.depths[keyword])
        return self.flags[keyword]

    def exits(self, statement: t.Statement) -> t.Exits:
        return statement.exits if self.consumer and self.consumer.may_end else statement.exits - {"yield"}

    def running(self, exits: Iterable[str]) -> list[Value]:
        return [self.flag(keyword).get() for keyword in sorted(exits)]

    def block(self, statements: Sequence[t.Statement], tail: t.Exits) -> None:
        b = self.b
        # No variable can carry a program's array out of a guard.
        room = len(statements) if b.is_host else _NESTED_GUARDS if b.depth < _SHALLOW else 0
        with ExitStack() as nested, ExitStack() as flat:
            taken, first = _NONE, 0
            for number, statement in enumerate(statements):
                is_last = number == len(statements) - 1
                if is_last or not (exits := self.exits(statement)):
                    self.statement(statement, tail if is_last else _NONE)
                elif room:
                    room -= 1
                    if not self.divert(statement, tail, nested):
                        self.statement(statement, _NONE)
                        nested.enter_context(b.when(idioms.all_of(b, self.running(exits))))
                else:
                    self.statement(statement, _NONE)
                    if taken:
                        self.close_keeping(flat, statements[first:number])
                    taken, first = taken | exits, number
                    flat.enter_context(b.when(idioms.all_of(b, self.running(taken))))

    def divert(self, statement: t.Statement, tail: t.Exits, nested: ExitStack) -> bool:
        """If one arm always exits and the other never does, lower both, and leave the second open."""
        if not isinstance(statement, t.If) or len(statement.arms) > 1:
            return False
        b, (test, then), otherwise = self.b, statement.arms[0], statement.otherwise
        leaving, staying = (then, otherwise) if then.ends else (otherwise, then)
        if not leaving.ends or self.exits(staying):
            return False
        condition = self.a.scalar(test)
        b.position = statement.at
        match leaving.statements:
            case [t.Exit(keyword=keyword, value=None)] if keyword in tail:
                nested.enter_context(b.when(b.not_(condition) if leaving is then else condition))
            case _:
                branch = nested.enter_context(b.when(condition if leaving is then else b.not_(condition)))
                self.block(leaving.statements, tail)
                branch.otherwise()
        self.block(staying.statements, _NONE)
        return True

    def close_keeping(self, guard: ExitStack, statements: Sequence[t.Statement]) -> None:
        """Closes a guard, and keeps the names that these statements declared under it usable."""
        b, bindings = self.b, self.a.bindings
        declared = [each for one in statements if isinstance(one, t.Declare) for each in _variables(one.pattern)]
        inside = b.let_out()
        carriers: dict[Value, Var] = {}

        def carry(value: Value) -> Value:
            if value.op in inside and value not in carriers:
                carriers[value] = b.outer_var(const(value.type, 0), value.name, b.depth - 1)
                carriers[value].set(value)
            return value

        for variable in declared:
            _map_values(bindings[variable], carry)
        guard.close()
        for variable in declared:
            bindings[variable] = _map_values(
                bindings[variable], lambda old: carriers[old].get() if old in carriers else old
            )

    def statement(self, statement: t.Statement, tail: t.Exits) -> None:
        a, b = self.a, self.b
        b.position = statement.at
        match statement:
            case t.Declare():
                is_zero = isinstance(statement.value, t.Aggregate) and not statement.value.parts
                b.zeroes = not statement.is_unset
                self.declare(statement.pattern, statement.value, None if is_zero else a.binding(statement.value))
                b.zeroes = True
            case t.Assign(symbol=""):
                is_direct = isinstance(statement.target, t.Read)
                self.assign(statement.target, a.place(statement.value) if is_direct else a.value(statement.value))
            case t.Assign():
                self.update(statement)
            case t.Evaluate():
                a.binding(statement.value)
            case t.If():
                self.branch(statement, tail)
            case t.For():
                self.counted(statement)
            case t.While():
                self.repeat(statement)
            case t.Each():
                self.each(statement)
            case t.Yield():
                assert self.consumer is not None
                go = self.consumer.iteration(statement.value, a.value(statement.value))
                if self.consumer.may_end and "yield" not in tail:
                    self.flag("yield").set(go)
            case t.Copy():
                programs.copy(a, statement)
            case t.Fill():
                programs.fill(a, statement)
            case t.Launch():
                launches.anonymous(a, statement)
            case t.Dispatch():
                launches.named(a, statement)
            case t.Exit():
                if statement.value:
                    storage.copy(b, self.result, a.place(statement.value), expressions.type_of(statement.value))
                if statement.keyword not in tail:
                    self.flag(statement.keyword).set(FALSE)
            case t.Block():
                self.block(statement.statements, tail)
            case t.Assert():
                condition = a.scalar(statement.condition)
                b.position = statement.at
                if condition is not TRUE:
                    require(b, condition, statement.message)
            case t.Print():
                printing.emit(a, statement)

    def declare(self, pattern: t.Pattern, value: t.Expr, source: Binding | None) -> None:
        if isinstance(pattern, list):
            assert isinstance(value.type, Tuple) and not isinstance(source, ArrayView | Closure | dict)
            for number, (inner, type) in enumerate(zip(pattern, value.type.items, strict=True)):
                self.declare(inner, t.Expr(value.at, type), source and storage.part(source, value.type, number))
            return
        b, name, is_indexed = self.b, pattern.name, pattern.indexed_at_run_time
        if isinstance(source, ArrayView | Closure | dict):
            binding: Binding = source
        elif pattern.kind == "shared":
            binding = groups.shared(b, name, expressions.type_of(pattern))
        elif pattern.kind == "let" and source:
            binding = storage.frozen(b, source, expressions.type_of(pattern), name, is_indexed)
        else:
            binding = storage.variable(b, name, expressions.type_of(pattern), source, is_indexed)
        self.a.bindings[pattern] = binding

    def assign(self, target: t.Expr, source: Place) -> None:
        if isinstance(target, t.Aggregate) and isinstance(target.type, Tuple):
            for number, part in enumerate(target.parts):
                self.assign(part, storage.part(source, target.type, number))
        else:
            storage.copy(self.b, self.a.place(target), source, expressions.type_of(target))

    def update(self, statement: t.Assign) -> None:
        a, b, type = self.a, self.b, expressions.numeric_of(statement.target)
        values = a.scalars(statement.value)
        (store,) = a.place(statement.target)
        b.position = statement.at
        if statement.symbol in "+-" and (expressions.is_shared(store) or store.is_detached):
            a.atomic("atomic_add" if statement.symbol == "+" else "atomic_sub", store, type, [values])
            return
        types, old = [type, expressions.numeric_of(statement.value)], storage.read(b, store, type.shape)
        storage.write(b, store, type.shape, arithmetic.apply(b, statement.symbol, type, types, [old, values]))

    def branch(self, statement: t.If, tail: t.Exits) -> None:
        b = self.b
        if len(statement.arms) > _NESTED_ARMS:
            pending = b.var(TRUE, "pending")
            for test, body in statement.arms:
                with b.when(pending.get()), b.when(self.a.scalar(test)):
                    pending.set(FALSE)
                    self.block(body.statements, tail)
            with b.when(pending.get()):
                self.block(statement.otherwise.statements, tail)
            return
        with ExitStack() as arms:
            for test, body in statement.arms:
                branch = arms.enter_context(b.when(self.a.scalar(test)))
                self.block(body.statements, tail)
                branch.otherwise()
            self.block(statement.otherwise.statements, tail)

    def iteration(self, body: t.Block) -> Value:
        """Lowers a loop's body, and returns whether the loop may go on."""
        outer_flags = {keyword: self.flags.pop(keyword) for keyword in ("break", "continue") if keyword in self.flags}
        outer_depths, self.depths = self.depths, self.depths | dict.fromkeys(("break", "continue"), self.b.depth)
        for keyword in sorted(self.exits(body) & t.LEAVING):  # reset here, so that the flag is not loop-carried
            self.flag(keyword).set(TRUE)
        self.block(body.statements, frozenset({"continue"}))
        go = idioms.all_of(self.b, self.running(self.exits(body) - {"continue"}))
        self.flags = {keyword: flag for keyword, flag in self.flags.items() if keyword in t.LEAVING} | outer_flags
        self.depths = outer_depths
        return go

    def each(self, statement: t.Each) -> None:
        def iteration(item: t.Expr, place: Place) -> Value:
            self.declare(statement.pattern, item, place)
            return self.iteration(statement.body)

        source, consumer = statement.source, Consumer(iteration, bool(self.exits(statement.body) - {"continue"}))
        if isinstance(source, t.Invoke):
            calls.invoke(self.a, source, consumer)
        else:
            assert isinstance(source, t.Call)
            calls.call(self.a, source, consumer)

    def counted(self, statement: t.For) -> None:
        a, b, name, type = self.a, self.b, statement.index.name, expressions.type_of(statement.index)
        start, stop = a.scalar(statement.start), a.scalar(statement.stop)
        step = statement.step if isinstance(statement.step, int) else a.scalar(statement.step)
        b.position = statement.at
        if isinstance(step, Const) and step.value:
            step = int(step.value)
        if isinstance(step, int):
            # Any step this long leaves the range at once, and the IR's must fit the index.
            step = max(-start.type.unsigned.highest, min(step, start.type.unsigned.highest))
            before = b.size
            with b.counted(start, stop, step, name, statement.unroll) as loop:
                a.bindings[statement.index] = storage.place_of([loop.index], type)
                loop.go, loop.checkpoints = self.iteration(statement.body), statement.checkpoints
            if statement.unroll and isinstance(start, Const) and isinstance(stop, Const):
                b.position = statement.at
                b.grow(max(0, int(stop.value - start.value) // step - 1) * (b.size - before))
            return
        with b.counted(0, _trips(b, start, stop, step), 1, "trip", statement.unroll) as loop:
            index = b.add(start, b.mul(b.convert(loop.index, start.type), step))
            a.bindings[statement.index] = storage.frozen(b, storage.place_of([index], type), type, name)
            loop.go, loop.checkpoints = self.iteration(statement.body), statement.checkpoints

    def repeat(self, statement: t.While) -> None:
        b = self.b
        with b.repeat() as loop:
            condition, loop.checkpoints = self.a.scalar(statement.condition), statement.checkpoints
            b.position = statement.at
            if condition is TRUE:
                loop.go = self.iteration(statement.body)
                return
            go = b.var(condition, "go")
            with b.when(condition):
                if (may_go := self.iteration(statement.body)) is not TRUE:
                    go.set(may_go)
            loop.go = go.get()


def _trips(b: Emitter, start: Value, stop: Value, step: Value) -> Value:
    """How often a loop with a run-time step runs, in unsigned arithmetic so that no range overflows."""
    unsigned, falls = start.type.unsigned, b.lt(step, 0)
    low, high = b.select(falls, stop, start), b.select(falls, start, stop)
    span, stride = b.convert(b.sub(high, low), unsigned), b.convert(b.select(falls, b.neg(step), step), unsigned)
    return b.select(b.and_(b.lt(low, high), b.ne(step, 0)), b.add(b.op("floordiv", b.sub(span, 1), stride), 1), 0)


def _variables(pattern: t.Pattern) -> Iterator[t.Variable]:
    if isinstance(pattern, list):
        for inner in pattern:
            yield from _variables(inner)
    else:
        yield pattern


def _map_values(binding: Binding, change: Callable[[Value], Value]) -> Binding:
    if isinstance(binding, Closure | dict):
        return binding
    place = binding.place if isinstance(binding, ArrayView) else binding
    place = tuple(storage.map_values(store, change) for store in place)
    if not isinstance(binding, ArrayView):
        return place
    return replace(
        binding, place=place, extents=tuple(map(change, binding.extents)), indices=tuple(map(change, binding.indices))
    )
