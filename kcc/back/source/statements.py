"""Leaves SSA: the results of `if` and of loops become variables, and yields become assignments.

A value goes into an existing variable whenever that variable's old value is no longer needed, which is what turns a
chain of SSA values back into `speed -= ...`.
"""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from kcc.back.source.expressions import Expressions
from kcc.back.source.parameters import Parameters
from kcc.back.source.schedule import Schedule
from kcc.back.source.syntax import PRECEDENCE, Names, Text, assignment, string
from kcc.ir.builder import TRUE
from kcc.ir.nodes import Block, Const, Input, LoopOp, MemoryOp, Op, ReportOp, Value
from kcc.ir.types import F32, I32, Type

_NAMESAKES = 4
"""How many earlier variables of one name are tried for a new value."""

Moves = Sequence[tuple[str, Value]]


@dataclass
class _Nested:
    keyword: str
    head: str
    body: list[str | _Nested]
    otherwise: list[str | _Nested] = field(default_factory=list)
    opposite: str = ""
    """The condition under which an `if` does not run its body."""


Statements = list[str | _Nested]


@dataclass
class _Variable:
    hint: str
    type: Type
    free_at: int = 0
    """The time of the last use of what it holds."""
    let: tuple[Statements, int] | None = None
    """The block and line of its `let`, which becomes `var` on the first assignment. None if it is a `var`."""


def format_body(body: Block, schedule: Schedule, parameters: Parameters, names: Names) -> list[str]:
    return list(_lines(_Writer(schedule, parameters, names).block(body, []), "    "))


def _lines(statements: Statements, indent: str) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, str):
            yield indent + statement
        elif statement.keyword == "if" and statement.body == ["break;"] and not statement.otherwise:
            yield f"{indent}if {statement.head} {{ break; }}"
        else:
            yield f"{indent}{statement.keyword} {statement.head} {{"
            yield from _lines(statement.body, indent + "    ")
            while len(rest := statement.otherwise) == 1 and isinstance(rest[0], _Nested) and rest[0].keyword == "if":
                statement = rest[0]
                yield f"{indent}}} else if {statement.head} {{"
                yield from _lines(statement.body, indent + "    ")
            if rest:
                yield indent + "} else {"
                yield from _lines(rest, indent + "    ")
            yield indent + "}"


def _conditional(head: str, opposite: str, first: Statements, second: Statements) -> Statements:
    if second == ["break;"] or not first:
        head, opposite, first, second = opposite, head, second, first
    if first == ["break;"]:
        return [_Nested("if", head, first, [], opposite), *second]
    return [_Nested("if", head, first, second, opposite)] if first else []


def _while(body: Statements) -> _Nested:
    if body and isinstance(test := body[0], _Nested) and test.keyword == "if" and test.body == ["break;"]:
        return _Nested("while", test.opposite, body[1:])
    return _Nested("while", "true", body)


def _definition(keyword: str, name: str, value: Text) -> str:
    return f"{keyword} {name}{f': {value.loose}' * (value.loose not in (None, I32, F32))} = {value};"


class _Writer:
    def __init__(self, schedule: Schedule, parameters: Parameters, names: Names) -> None:
        self.schedule, self.names = schedule, names
        self.spell = Expressions(schedule, parameters)
        self.homes = self.spell.homes
        self.variables: dict[str, _Variable] = {}
        self.by_hint: dict[str, list[str]] = defaultdict(list)

    def block(self, block: Block, moves: Moves, go: Value = TRUE) -> Statements:
        """The block's ops, then assignments of what it yields, then a `break` unless `go` holds."""
        self.names.open()
        out: Statements = []
        ops = [op for op in self.schedule.ops[block] if not (op.results and op.result in self.schedule.folded)]
        wishes = {value: name for name, value in reversed(moves)}
        ends_in_exit = bool(ops) and ops[-1].code == "if" and go in ops[-1].results
        ends_in_exit = ends_in_exit and self.schedule.folded.isdisjoint(wishes)
        for op, following in zip_longest(ops[: len(ops) - ends_in_exit], ops[1:]):
            if (text := self.as_choice(op)) is None:
                self.op(op, wishes, out)
            elif (
                following
                and following.code == "if"
                and following.args == op.results
                and self.schedule.uses[op.result] == 1
            ):
                self.spell.tests[op.result] = text
            else:
                self.define(op.result, text, self.schedule.end[op.blocks[1]], wishes, out)
        if ends_in_exit:
            self.exit_from_arms(ops[-1], moves, go, out)
        else:
            self.finish(moves, go, out)
        for name in self.names.close():
            if variable := self.variables.pop(name, None):
                self.by_hint[variable.hint].pop()
        return out

    def finish(self, moves: Moves, go: Value, out: Statements) -> None:
        moves = [(name, value) for name, value in moves if self.homes.get(value) != name]
        if isinstance(go, Const):
            self.assign(moves, out)
            out += ["break;"] * (not go.value)
            return
        stay, leave = str(self.spell.value(go)), str(self.spell.opposite(go))
        if not {name for name, _ in moves}.isdisjoint(self.spell.reads(go)):
            name = self.names.claim("go")
            out.append(f"let {name} = {stay};")
            stay, leave = name, f"!{name}"
        self.assign(moves, out)
        out += _conditional(stay, leave, [], ["break;"])

    def assign(self, moves: Moves, out: Statements) -> None:
        """Assignments that take effect at once, ordered so that none spoils what a later one reads."""
        pending = {
            name: (self.spell.value(value), set(self.spell.reads(value)) - {name})
            for name, value in moves
            if self.homes.get(value) != name
        }
        readers = Counter(read for _, reads in pending.values() for read in reads)
        while pending:
            if name := next((name for name in pending if not readers[name]), None):
                text, reads = pending.pop(name)
                out.append(assignment(name, text))
            else:
                name, (text, reads) = next(item for item in pending.items() if item[1][1])
                spare = self.names.claim(f"next_{name}")
                out.append(_definition("let", spare, text))
                pending[name] = Text(spare), set()
            readers.subtract(reads)

    def vacant(
        self, value: Value, time: int, choices: Iterable[str | None], taken: Container[str | None] = ()
    ) -> str | None:
        """The first variable that can take the value at this time: one of the choices, or one with its name."""
        for name in (*choices, *(reversed(self.by_hint[value.name][-_NAMESAKES:]) if value.name else ())):
            variable = self.variables.get(name or "")
            if not variable or variable.type is not value.type or variable.free_at > time or name in taken:
                continue
            if variable.let and variable.hint == value.name:
                block, line = variable.let
                block[line], variable.let = "var" + str(block[line]).removeprefix("let"), None
            if not variable.let:
                return name
        return None

    def claim(self, value: Value, hint: str = "") -> str:
        name = self.names.claim(value.name or hint)
        self.variables[name] = _Variable(value.name, value.type)
        self.by_hint[value.name].append(name)
        return name

    def define(self, value: Value, text: Text, time: int, wishes: Mapping[Value, str], out: Statements) -> None:
        if name := self.vacant(value, time, [wishes.get(value)]):
            out.append(assignment(name, text))
        else:
            name = self.claim(value, _cell_hint(text) if value.op and value.op.code == "load" else "")
            self.variables[name].let = out, len(out)
            out.append(_definition("let", name, text))
        self.settle([value], [name])

    def as_choice(self, op: Op) -> Text | None:
        """An `if` whose arms are only expressions, as `?:`, `&&` or `||`. An update of a variable stays an `if`."""
        if op.code != "if" or len(op.results) != 1:
            return None
        is_short = all(
            each.results and each.result in self.schedule.folded for arm in op.blocks for each in self.schedule.ops[arm]
        )
        pair = [arm.yields[0] for arm in op.blocks]
        is_update = any(value.name and value.name == op.result.name and value in self.homes for value in pair)
        return self.spell.choose(op.args[0], *pair) if is_short and not is_update else None

    def new_variable(self, value: Value, first: Value | None, out: Statements) -> str:
        name = self.claim(value)
        out.append(_definition("var", name, self.spell.value(first)) if first else f"var {name}: {value.type};")
        return name

    def settle(self, values: Sequence[Value], names: Iterable[str]) -> None:
        for value, name in zip(values, names, strict=True):
            self.homes[value] = name
            self.variables[name].free_at = self.schedule.last_use[value]

    def op(self, op: Op, wishes: Mapping[Value, str], out: Statements) -> None:
        if isinstance(op, LoopOp):
            self.loop(op, wishes, out)
        elif op.code == "if":
            self.branch(op, wishes, out)
        elif op.results and op.result in self.schedule.uses:
            self.define(op.result, self.spell.compute(op), self.schedule.start[op], wishes, out)
        elif isinstance(op, MemoryOp):
            out.append(self.memory(op))
        elif isinstance(op, ReportOp):
            out.append(self.report(op))
        else:
            out.append(f"let _ = {self.spell.compute(op)};" if op.results else "barrier();")

    def memory(self, op: MemoryOp) -> str:
        buffer = op.buffer
        if op.code == "declare":
            self.homes[buffer] = name = self.names.claim(buffer.name)
            shape = f"[{', '.join(str(max(extent, 1)) for extent in buffer.constant_shape)}]" * bool(buffer.shape)
            return f"{'shared' if buffer.space == 'shared' else 'var'} {name}: {buffer.element}{shape};"
        if op.code == "store":
            return assignment(self.spell.cell(op), self.spell.narrowed(op.operands[0], buffer.element))
        if op.code not in ("atomic_add", "accumulate") or buffer.space == "shared":
            return f"{self.spell.access(op)};"
        negated = self.spell.folded_operands(op.operands[0], "neg")
        amount = self.spell.narrowed((negated or op.operands)[0], buffer.element)
        return f"{self.spell.cell(op)} {'-=' if negated else '+='} {amount};"

    def report(self, op: ReportOp) -> str:
        if op.code == "fault":
            return f"assert(false, {string(' '.join(op.site.text) or op.site.kind)});"
        values = [str(self.spell.value(arg).anchored()) for arg in op.args]
        pieces = []
        for number, text in enumerate(op.site.text):
            # `print` puts a space between its arguments.
            text = text.removeprefix(" " * (number > 0)).removesuffix(" " * (number < len(values)))
            pieces += [string(text)] * bool(text) + values[number : number + 1]
        return f"print({', '.join(pieces)});"

    def branch(self, op: Op, wishes: Mapping[Value, str], out: Statements) -> None:
        heads = str(self.spell.value(op.args[0])), str(self.spell.opposite(op.args[0]))
        end = self.schedule.end[op.blocks[1]]
        targets: dict[str, int | None] = {}  # each result's variable, and the arm whose value it starts with
        for result, *pair in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
            if name := self.vacant(result, end, [wishes.get(result), *map(self.homes.get, pair)], targets):
                targets[name] = None
                continue
            early = [arm for arm in (1, 0) if isinstance(pair[arm], Const | Input) or pair[arm] in self.homes]
            targets[self.new_variable(result, pair[early[0]] if early else None, out)] = early[0] if early else None
        arms = []
        for number, arm in enumerate(op.blocks):
            for name in (name for name, preset in targets.items() if preset is not None):
                self.variables[name].free_at = sys.maxsize if targets[name] == number else 0
            arms.append(
                self.block(arm, [move for move in zip(targets, arm.yields, strict=True) if targets[move[0]] != number])
            )
        self.settle(op.results, targets)
        out += _conditional(*heads, *arms)

    def exit_from_arms(self, op: Op, moves: Moves, go: Value, out: Statements) -> None:
        """An `if` that ends a loop's body and decides whether it goes on: each arm finishes the iteration itself."""
        heads = str(self.spell.value(op.args[0])), str(self.spell.opposite(op.args[0]))
        arms = []
        for arm in op.blocks:
            known = dict(zip(op.results, arm.yields, strict=True))
            arms.append(self.block(arm, [(name, known.get(value, value)) for name, value in moves], known[go]))
        out += _conditional(*heads, *arms)

    def loop(self, op: LoopOp, wishes: Mapping[Value, str], out: Statements) -> None:
        targets: dict[str, Value | None] = {}  # each carried variable, and its initial value if not yet assigned
        for param, first, result in zip(op.carried, op.initial, op.results, strict=True):
            if name := self.vacant(
                param, self.schedule.start[op], [self.homes.get(first), wishes.get(result)], targets
            ):
                targets[name] = first
            else:
                targets[self.new_variable(param, first, out)] = None
        self.assign([(name, first) for name, first in targets.items() if first], out)
        self.settle(op.carried, targets)
        self.names.open()
        head = self.span(op) if op.counted else ""
        body = self.block(op.body, list(zip(targets, op.following, strict=True)), op.go)
        self.names.close()
        self.settle(op.results, targets)
        out.append(_Nested("for", head, body) if op.counted else _while(body))

    def span(self, op: LoopOp) -> str:
        index, bounds = op.body.params[0], op.args[:2]
        texts = [self.spell.value(bound) for bound in bounds] if index.type is I32 else self.spell.operands(bounds)
        self.homes[index] = self.names.claim(index.name.strip("_") or "k") if index in self.schedule.uses else "_"
        span = "..".join(text.at_least(PRECEDENCE["+"]) for text in texts)
        return f"{self.homes[index]} in {span}" + f" step {op.step}" * (op.step != 1)


def _cell_hint(text: Text) -> str:
    """`x_i` for `x[i]`."""
    plain = text.text.translate(str.maketrans("", "", "[],. "))
    return text.text if plain.isidentifier() and len(plain) < 16 else text.text.partition("[")[0].rpartition("(")[2]
