"""Checks loops over ranges and over iterators, `while` loops, and their attributes."""

from __future__ import annotations

from collections.abc import Sequence

from kcc import limits
from kcc.diagnostics import CompileError, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import calls, expressions, names, statements
from kcc.front.check.literals import agree, as_value, settle_alone
from kcc.front.check.scope import BROKEN, Scope
from kcc.front.types import BOOLEAN, is_integer

ATTRIBUTES = {"unroll": "`@unroll`", "nounroll": "`@nounroll`", "checkpoints": "`@checkpoints(k)`"}


def counted(scope: Scope, statement: s.For) -> t.Statement | None:
    name, inner = statement.range.name, scope.nested(in_loop=True)
    scope.body.has_loops, bounds = True, None
    with scope.checker.recovering():
        bounds = _range(scope, statement.range)
    unroll, checkpoints = _attributes(scope, statement.attributes, list(ATTRIBUTES))
    index = t.Variable(name.text, bounds[0].type if bounds else BOOLEAN, "index", name.at)
    inner.define(name.text, index if bounds else BROKEN)
    body = statements.block(inner, statement.body)
    return bounds and t.For(statement.at, index, *bounds, unroll, body, checkpoints, exits=body.exits & t.LEAVING)


def each(scope: Scope, statement: s.Each) -> t.Statement | None:
    inner, source, head = scope.nested(in_loop=True), statement.source, None
    scope.body.has_loops = True
    for name in s.names_in(statement.pattern):
        inner.define(name, BROKEN)
    with scope.checker.recovering():
        for attribute in statement.attributes:
            hint = "put it before the loop inside the iterator"
            raise error(f"`{s.written(attribute.at)}` does not apply to a loop over an iterator", attribute.at, hint)
        is_foreign = isinstance(source, s.Call) and source.name in ("range", "threads", "thread")
        if not isinstance(source, s.Call) or (is_foreign and not names.find(scope, source.name, source.at, "function")):
            raise not_a_range(source)
        if calls.kind_of(call := calls.call(scope, source, "loop")) != "iterator":
            hint = "an iterator is a `fn` with `yields` in place of `->`"
            raise error("expected a range such as `0..n`, or an iterator", source.at, hint)
        head = statements.pattern(inner, statement.pattern, call.type, "let"), call
    body = statements.block(inner, statement.body)
    return head and t.Each(statement.at, *head, body, exits=body.exits & t.LEAVING)


def repeat(scope: Scope, statement: s.While) -> t.Statement:
    scope.body.has_loops = True
    _, checkpoints = _attributes(scope, statement.attributes, ["checkpoints"])
    condition, known = statements.condition(scope, statement.condition)
    body = statements.block(scope.nested(in_loop=True), statement.body)
    ends = bool(known) and "break" not in body.exits
    return t.While(statement.at, condition, body, checkpoints, exits=body.exits & t.LEAVING, ends=ends)


def _attributes(scope: Scope, attributes: Sequence[s.Attribute], known: Sequence[str]) -> tuple[bool | None, int]:
    """Whether to unroll the loop, and how many checkpoints it may have."""
    asked, checkpoints = {attribute.name for attribute in attributes}, 0
    for attribute in attributes:
        with scope.checker.recovering():
            if attribute.name not in known or bool(attribute.argument) != (attribute.name == "checkpoints"):
                hint = f"this loop takes {', '.join(ATTRIBUTES[name] for name in known)}"
                raise error(f"`{s.written(attribute.at)}` does not apply to a loop", attribute.at, hint)
            if attribute.name != "unroll" and "unroll" in asked:
                raise error(f"this loop has both `@unroll` and `@{attribute.name}`", attributes[-1].at, "drop one")
            if attribute.argument:
                checkpoints = names.whole_number(scope, attribute.argument, "the number of checkpoints")
                if not 1 <= checkpoints <= limits.CHECKPOINTS:
                    raise error(f"a loop has from 1 to {limits.CHECKPOINTS:,} checkpoints", attribute.argument.at)
    return "unroll" in asked if asked & {"unroll", "nounroll"} else None, checkpoints


def not_a_range(start: s.Expr) -> CompileError:
    hint = "write `0..n`, and index the array in the body"
    if isinstance(start, s.Call) and start.name == "range" and 1 <= len(start.arguments) <= 3:
        first, stop, *step = ["0"] * (len(start.arguments) == 1) + [s.written(each.at) for each in start.arguments]
        hint = f"write `{first}..{stop}{''.join(f' step {each}' for each in step)}`"
    elif isinstance(start, s.Call) and start.name in ("threads", "thread"):
        hint = "`threads` belongs in the kernel's head: `for r in 0..rows, t in threads(64)`"
    return error("expected a range such as `0..n`", start.at, hint)


def _range(scope: Scope, range: s.Range) -> tuple[t.Expr, t.Expr, t.Expr | int]:
    assert range.stop is not None
    parts = expressions.infer_all(scope, [range.start, range.stop, *filter(None, [range.step])])
    for part in parts:
        if not is_integer(as_value(part).type):
            raise error(
                f"a range is made of integers, not {part.type}", part.at, "count in integers, and convert in the body"
            )
    step = 1
    if parts[2:] and parts[2].constant and not (step := names.numbers(scope, parts.pop())[0]):
        raise error("a step cannot be 0", range.step.at if range.step else range.at)
    parts = [settle_alone(part) for part in agree(parts, "a range")]
    return parts[0], parts[1], parts[2] if parts[2:] else step
