"""Checks statements, and notes for each how control can leave it."""

from __future__ import annotations

from dataclasses import replace

from kcc.diagnostics import CompileError, Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, builtins, expressions, names, spelled_types
from kcc.front.check.literals import agree, as_value, coerce, make_tuple, settle_alone
from kcc.front.check.scope import BROKEN, Broken, Scope
from kcc.front.spelling import did_you_mean
from kcc.front.types import BOOLEAN, NOTHING, AnyType, Array, Bundle, Tuple, is_integer

_RETURN = frozenset({"return"})


def block(scope: Scope, source: s.Block) -> t.Block:
    scope = scope.nested()
    kept: list[t.Statement] = []
    ends = False
    for statement in source.statements:
        # After a sure exit in a generic comes the code for other choices of its generics.
        if ends and scope.body.is_generic:
            break
        with scope.program.recovering():
            checked = _statement(scope, statement)
            if checked and not ends:
                kept.append(checked)
                ends = checked.ends
                scope = scope.nested(is_dead=True) if ends else scope
    return t.Block(source.at, kept, exits=frozenset().union(*[each.exits for each in kept]), ends=ends)


def _statement(scope: Scope, statement: s.Node) -> t.Statement | None:
    match statement:
        case s.Declaration():
            try:
                return _declaration(scope, statement)
            except CompileError:
                _define_after_error(scope, statement)
                raise
        case s.Assignment():
            return _assignment(scope, statement)
        case s.If():
            return _if(scope, statement)
        case s.For():
            return _for(scope, statement)
        case s.While():
            return _while(scope, statement)
        case s.Exit():
            return _exit(scope, statement)
        case s.Block():
            return block(scope, statement)
        case s.Const():
            try:
                scope.define(statement.name, names.constant(scope, statement))
            except CompileError:
                scope.define(statement.name, BROKEN)
                raise
            return None
    assert isinstance(statement, s.Expr)
    return _evaluation(scope, statement)


def _declaration(scope: Scope, statement: s.Declaration) -> t.Statement:
    keyword, at = statement.keyword, statement.pattern.at
    type = spelled_types.value_type(scope, statement.type) if statement.type else None
    if keyword == "shared":
        if statement.value or not type or not isinstance(statement.pattern, s.Name):
            raise error(
                "`shared` takes a name and a type, and starts as zeros", statement.at, "write `shared tile: f32[16];`"
            )
        scope.body.effects.setdefault("group", statement.at)
    if statement.value:
        value = expressions.infer(scope, statement.value)
        if type:
            value = coerce(value, type)
        elif keyword != "let" or not _is_view(value):
            value = settle_alone(as_value(value))
    elif type and keyword != "let":
        value = t.Aggregate(at, type, [])
    else:
        text = s.written(at)
        raise error(
            f"`{text}` needs a value", at, f"write `{keyword} {text} = ...;`, or `var {text}: f32;` to start from zero"
        )
    kind: t.VariableKind = "let" if keyword == "let" else "var" if keyword == "var" else "shared"
    return t.Declare(statement.at, _pattern(scope, statement.pattern, value.type, kind), value)


def _is_view(value: t.Expr) -> bool:
    variable = t.root(value)
    return isinstance(value.type, Array | Bundle) and not (variable and variable.is_fixed_array)


def _pattern(scope: Scope, pattern: s.Expr, type: AnyType, kind: t.VariableKind) -> t.Pattern:
    if isinstance(pattern, s.Name):
        variable = t.Variable(pattern.text, type, kind, pattern.at)
        scope.define(pattern.text, variable)
        return variable
    assert isinstance(pattern, s.Tuple)
    if not isinstance(type, Tuple) or len(type.items) != len(pattern.items):
        raise error(f"cannot take {type} apart into {len(pattern.items)} names", pattern.at)
    return [_pattern(scope, part, item, kind) for part, item in zip(pattern.items, type.items, strict=True)]


def _define_after_error(scope: Scope, statement: s.Declaration) -> None:
    """With a declared type the name is still good, and its uses are worth checking."""
    try:
        if statement.type:
            kind: t.VariableKind = "let" if statement.keyword == "let" and statement.value else "var"
            _pattern(scope, statement.pattern, spelled_types.value_type(scope, statement.type), kind)
            return
    except CompileError:
        pass
    for name in s.names_in(statement.pattern):
        scope.define(name, BROKEN)


def _assignment(scope: Scope, statement: s.Assignment) -> t.Statement:
    target = statement.target
    if isinstance(target, s.Name) and not statement.symbol and not names.find(scope, target.text, target.at):
        hint = (
            did_you_mean(target.text, scope.names) or f"declare it: `let {target.text} = ...;`, or `var` if it changes"
        )
        scope.define(target.text, BROKEN)
        raise error(f"unknown name `{target.text}`", target.at, hint)
    place, value = expressions.infer_all(scope, [target, statement.value])
    place = _target(place)
    if not statement.symbol:
        return t.Assign(statement.at, place, "", coerce(value, place.type))
    combined = builtins.apply(scope, statement.symbol, statement.at, [place, value])
    assert isinstance(combined, t.Apply)
    if combined.type != place.type:
        raise error(f"`{statement.symbol}=` cannot put {combined.type} into {place.type}", statement.at)
    return t.Assign(statement.at, place, statement.symbol, combined.operands[1])


def _target(place: t.Expr) -> t.Expr:
    if isinstance(place, t.Aggregate) and isinstance(place.type, Tuple):
        return make_tuple(place.at, [_target(part) for part in place.parts])
    place = as_value(place)
    access.require_writable(place)
    return place


def _evaluation(scope: Scope, expr: s.Expr) -> t.Statement | None:
    match expr:
        case s.Call(callee=s.Name(text="assert" | "print" as name)) if not names.find(scope, name, expr.at, "function"):
            return _assert(scope, expr) if name == "assert" else _print(scope, expr)
    value = settle_alone(expressions.infer(scope, expr))
    if not isinstance(value, t.Call | t.Atomic) and value.type != NOTHING:
        is_comparison = isinstance(expr, s.Operation) and expr.symbol == "=="
        raise error(
            "this value is never used",
            expr.at,
            "to assign, write `=`" if is_comparison else "assign it, or `return` it",
        )
    return t.Evaluate(expr.at, value)


def _assert(scope: Scope, call: s.Call) -> t.Statement:
    match call.arguments:
        case [condition]:
            message = s.written(condition.at)
        case [condition, s.String(text=text)]:
            message = text
        case _:
            raise error("`assert` takes a condition and a message", call.at, 'write `assert(m > 0, "why")`')
    scope.body.effects.setdefault("assert", call.at)
    return t.Assert(call.at, expressions.condition(scope, condition), message)


def _print(scope: Scope, call: s.Call) -> t.Statement | None:
    values = iter(expressions.infer_all(scope, [each for each in call.arguments if not isinstance(each, s.String)]))
    items = [
        each.text if isinstance(each, s.String) else settle_alone(as_value(next(values))) for each in call.arguments
    ]
    if not scope.program.options.debug:
        return None
    scope.body.effects.setdefault("print", call.at)
    return t.Print(call.at, items)


def _condition(scope: Scope, expr: s.Expr) -> tuple[t.Expr, bool | None]:
    """The condition, and its value if that is a constant. After an error the blocks under it are still checked."""
    with scope.program.recovering():
        condition = expressions.condition(scope, expr)
        return condition, bool(names.numbers(scope, condition)[0]) if condition.constant else None
    return t.Expr(expr.at, BOOLEAN), None


def _ruled_out(scope: Scope, body: s.Block) -> None:
    if not scope.body.is_generic:
        block(replace(scope.nested(is_dead=True), body=replace(scope.body, effects={})), body)


def _if(scope: Scope, statement: s.If) -> t.Statement:
    arms: list[tuple[t.Expr, t.Block]] = []
    otherwise: t.Block | None = None
    for spelled, body in statement.arms:
        if otherwise and scope.body.is_generic:
            break
        condition, known = _condition(scope.nested(is_dead=True) if otherwise else scope, spelled)
        if otherwise or known is False:
            _ruled_out(scope, body)
        elif known:
            otherwise = block(scope, body)
        else:
            arms.append((condition, block(scope, body)))
    if otherwise and statement.otherwise:
        _ruled_out(scope, statement.otherwise)
    otherwise = otherwise or (block(scope, statement.otherwise) if statement.otherwise else t.Block(statement.at, []))
    if not arms:
        return otherwise
    blocks = [*(body for _, body in arms), otherwise]
    exits = frozenset().union(*(each.exits for each in blocks))
    return t.If(statement.at, arms, otherwise, exits=exits, ends=all(each.ends for each in blocks))


def _for(scope: Scope, statement: s.For) -> t.Statement | None:
    name, inner = statement.range.name, scope.nested(in_loop=True)
    scope.body.has_loops, bounds = True, None
    with scope.program.recovering():
        bounds = _range(scope, statement.range)
    for attribute in statement.attributes:
        if attribute.name not in ("unroll", "nounroll") or attribute.argument:
            with scope.program.recovering():
                raise error(
                    f"`{s.written(attribute.at)}` does not apply to a loop",
                    attribute.at,
                    "a loop takes `@unroll` or `@nounroll`",
                )
    asked = {attribute.name for attribute in statement.attributes}
    if asked >= {"unroll", "nounroll"}:
        with scope.program.recovering():
            raise error("this loop has both `@unroll` and `@nounroll`", statement.attributes[-1].at, "drop one")
    index = t.Variable(name.text, bounds[0].type if bounds else BOOLEAN, "index", name.at)
    inner.define(name.text, index if bounds else BROKEN)
    body = block(inner, statement.body)
    if not bounds:
        return None
    return t.For(statement.at, index, *bounds, "unroll" in asked if asked else None, body, exits=body.exits & _RETURN)


def not_a_range(range: s.Range) -> CompileError:
    start, hint = range.start, "write `0..n`, and index the array in the body"
    if isinstance(start, s.Call) and start.callee.text == "range" and 1 <= len(start.arguments) <= 3:
        first, stop, *step = ["0"] * (len(start.arguments) == 1) + [s.written(each.at) for each in start.arguments]
        hint = f"write `{first}..{stop}{''.join(f' step {each}' for each in step)}`"
    elif isinstance(start, s.Call) and start.callee.text in ("threads", "thread"):
        hint = "`threads` belongs in the kernel's head: `for r in 0..rows, t in threads(64)`"
    return error("expected a range such as `0..n`", start.at, hint)


def _range(scope: Scope, range: s.Range) -> tuple[t.Expr, t.Expr, t.Expr | int]:
    if not range.stop:
        raise not_a_range(range)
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


def _while(scope: Scope, statement: s.While) -> t.Statement:
    scope.body.has_loops = True
    condition, known = _condition(scope, statement.condition)
    body = block(scope.nested(in_loop=True), statement.body)
    return t.While(
        statement.at, condition, body, exits=body.exits & _RETURN, ends=bool(known) and "break" not in body.exits
    )


def _exit(scope: Scope, statement: s.Exit) -> t.Statement:
    keyword, value = statement.keyword, None
    if keyword != "return" and not scope.in_loop:
        raise error(
            f"`{keyword}` is outside a loop",
            statement.at,
            "to end this thread, write `return;`" if scope.body.is_kernel else "",
        )
    if keyword == "return":
        with scope.program.recovering():
            value = _returned(scope, statement.value, statement.at)
    return t.Exit(statement.at, keyword, value, exits=frozenset({keyword}), ends=True)


def _returned(scope: Scope, spelled: s.Expr | None, at: Position) -> t.Expr | None:
    result, value = scope.body.result, expressions.infer(scope, spelled) if spelled else None
    if isinstance(result, Broken):
        return None
    if result != NOTHING:
        if not value:
            raise error(f"this `return` needs a value of type {result}", at)
        return coerce(value, result, " as the result")
    if value and scope.body.is_kernel:
        raise error("a kernel returns nothing", value.at, "write the result into a `mut` array")
    if value:
        raise error("this function returns nothing", value.at, f"declare its result: `-> {settle_alone(value).type}`")
    return None
