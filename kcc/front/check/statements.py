"""Checks statements, and notes for each how control can leave it."""

from __future__ import annotations

from dataclasses import replace

from kcc.diagnostics import CompileError, Position, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import (
    access,
    builtins,
    calls,
    closures,
    expressions,
    kernels,
    loops,
    names,
    programs,
    spelled_types,
)
from kcc.front.check.literals import as_value, coerce, make_tuple, settle_alone
from kcc.front.check.scope import BROKEN, Broken, Scope
from kcc.front.parse.quoting import quoted
from kcc.front.spelling import did_you_mean
from kcc.front.types import BOOLEAN, NOTHING, AnyType, Array, Bundle, FunctionType, Tuple, has_tiles

_YIELD = frozenset({"yield"})


def block(scope: Scope, source: s.Block) -> t.Block:
    scope = scope.nested()
    kept: list[t.Statement] = []
    ends = False
    for statement in source.statements:
        # In a generic, code after a certain exit may be meant for other type arguments, so it is not checked.
        if ends and scope.body.is_generic:
            break
        with scope.checker.recovering():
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
            return loops.counted(scope, statement)
        case s.Each():
            return loops.each(scope, statement)
        case s.While():
            return loops.repeat(scope, statement)
        case s.Launch():
            return kernels.anonymous(scope, statement)
        case s.Exit(keyword="yield"):
            return _yield(scope, statement)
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
    match statement:
        case s.Declaration(pattern=s.Tuple(items=parts), type=None, value=s.Tuple(items=values)):
            if scope.body.is_program and len(parts) == len(values):
                return _each_declared(scope, statement, parts, values)
        case s.Declaration(value=s.Name(text="_unset")) if scope.file.is_library:
            declared = _declaration(scope, replace(statement, value=None))
            assert isinstance(declared, t.Declare)
            return replace(declared, is_unset=True)
    name = statement.pattern.text if isinstance(statement.pattern, s.Name) and keyword == "var" else ""
    if name and statement.type and (array := programs.allocation(scope, name, statement.type)):
        return _array(scope, statement, array)
    if keyword == "let" and isinstance(statement.type, s.FunctionType) and statement.value:
        wanted = spelled_types.resolve(scope, statement.type)
        assert isinstance(wanted, FunctionType)
        value = closures.coerce(expressions.infer(scope, statement.value), wanted, "")
        return t.Declare(statement.at, pattern(scope, statement.pattern, wanted, "let"), value)
    type = spelled_types.value_type(scope, statement.type) if statement.type else None
    if keyword == "shared":
        if statement.value or not type or not isinstance(statement.pattern, s.Name):
            raise error(
                "`shared` takes a name and a type, and starts as zeros", statement.at, "write `shared tile: f32[16];`"
            )
        if has_tiles(type):
            raise error("a group holds a tile already, so it cannot be `shared`", statement.at, "declare it with `var`")
        scope.body.effects.setdefault("group", statement.at)
    if statement.value:
        value = expressions.infer(scope, statement.value)
        if type:
            value = coerce(value, type)
        elif keyword == "let" and isinstance(value.type, FunctionType):
            value = closures.resolved(value)
        elif keyword == "var" and scope.body.is_program and isinstance(value.type, Array | Bundle):
            keyword, value = "let", programs.own_copy(value)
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
    return t.Declare(statement.at, pattern(scope, statement.pattern, value.type, kind), value)


def _each_declared(scope: Scope, statement: s.Declaration, parts: list[s.Expr], values: list[s.Expr]) -> t.Statement:
    """One by one, since a tuple cannot hold a program's arrays. No value sees any of the new names."""
    scopes = [scope.nested() for _ in parts]
    rows = zip(scopes, parts, values, strict=True)
    declared = [_declaration(inner, replace(statement, pattern=part, value=value)) for inner, part, value in rows]
    for inner in scopes:
        scope.names.update(inner.names.maps[0])
    return t.Block(statement.at, declared)


def _array(scope: Scope, statement: s.Declaration, array: t.Expr) -> t.Statement:
    """A program's array is not one thread's own, so it counts as a view."""
    value = expressions.infer(scope, statement.value) if statement.value else None
    variable = pattern(scope, statement.pattern, array.type, "let" if scope.body.is_program else "var")
    declaration = t.Declare(statement.at, variable, array)
    if not value:
        return declaration
    if not scope.body.is_program:
        raise error("an array that is sized by a dimension starts as zeros", value.at, "fill it in a loop")
    assert isinstance(variable, t.Variable)
    target = t.Read(statement.pattern.at, array.type, variable)
    return t.Block(statement.at, [declaration, programs.assign(scope, statement.at, target, value)])


def _is_view(value: t.Expr) -> bool:
    variable = t.root(value)
    return isinstance(value.type, Array | Bundle) and not (variable and variable.is_fixed_array)


def pattern(scope: Scope, spelled: s.Expr, type: AnyType, kind: t.VariableKind) -> t.Pattern:
    if isinstance(spelled, s.Name):
        variable = t.Variable(spelled.text, type, kind, spelled.at)
        scope.define(spelled.text, variable)
        return variable
    assert isinstance(spelled, s.Tuple)
    if not isinstance(type, Tuple) or len(type.items) != len(spelled.items):
        raise error(f"cannot take {type} apart into {len(spelled.items)} names", spelled.at)
    return [pattern(scope, part, item, kind) for part, item in zip(spelled.items, type.items, strict=True)]


def _define_after_error(scope: Scope, statement: s.Declaration) -> None:
    """With a declared type the name is still good, and its uses are worth checking."""
    try:
        if statement.type:
            kind: t.VariableKind = "let" if statement.keyword == "let" and statement.value else "var"
            pattern(scope, statement.pattern, spelled_types.value_type(scope, statement.type), kind)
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
    parts = expressions.infer_all(scope, target.items) if scope.body.is_program and isinstance(target, s.Tuple) else []
    if any(isinstance(part.type, Array | Bundle) for part in parts) and (copies := _in_turn(statement)):
        return block(scope, copies)
    place, value = expressions.infer_all(scope, [target, statement.value])
    if not scope.body.is_program:
        return _assigned(scope, statement, _target(place), value)
    if isinstance(place.type, Array | Bundle):
        if statement.symbol:
            hint = "write a kernel: `kernel for i in 0..n { ... }`"
            raise error(f"`{statement.symbol}=` does not work on a whole array", statement.at, hint)
        return programs.assign(scope, statement.at, place, value)
    assigned = _assigned(scope, statement, _target(place), value)
    is_on_device = any(map(t.in_memory, place.parts if isinstance(place, t.Aggregate) else [place]))
    return programs.on_device(scope, assigned) if is_on_device else assigned


def _in_turn(statement: s.Assignment) -> s.Block | None:
    """`(a, b) = (b, a)` as copies through new variables, which is how a program does it to arrays."""
    targets, values, at = statement.target, statement.value, statement.at
    if not isinstance(targets, s.Tuple) or not isinstance(values, s.Tuple) or len(targets.items) != len(values.items):
        return None
    held = [s.Name(value.at, f"#{number}") for number, value in enumerate(values.items)]
    saves = [s.Declaration(at, "var", name, None, value) for name, value in zip(held, values.items, strict=True)]
    stores = [s.Assignment(at, x, statement.symbol, name) for x, name in zip(targets.items, held, strict=True)]
    return s.Block(at, [*saves, *stores], at)


def _assigned(scope: Scope, statement: s.Assignment, place: t.Expr, value: t.Expr) -> t.Assign:
    if not statement.symbol:
        return t.Assign(statement.at, place, "", coerce(value, place.type))
    combined = builtins.apply(scope, statement.symbol, statement.at, [place, value])
    if isinstance(combined, t.OnTiles):
        return t.Assign(statement.at, place, "", coerce(combined, place.type))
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
    value = calls.call(scope, expr, "statement") if isinstance(expr, s.Call) else expressions.infer(scope, expr)
    value = settle_alone(value)
    if not isinstance(value, t.Call | t.Invoke | t.Atomic) and value.type != NOTHING:
        is_comparison = isinstance(expr, s.Operation) and expr.symbol == "=="
        raise error(
            "this value is never used",
            expr.at,
            "to assign, write `=`" if is_comparison else "assign it, or `return` it",
        )
    return t.Evaluate(expr.at, value)


def _assert(scope: Scope, call: s.Call) -> t.Statement:
    match call.arguments:
        case [test]:
            message = quoted(test.at)
        case [test, s.String(text=text)]:
            message = text
        case _:
            raise error("`assert` takes a condition and a message", call.at, 'write `assert(m > 0, "why")`')
    scope.body.effects.setdefault("assert", call.at)
    return t.Assert(call.at, expressions.condition(scope, test), message)


def _print(scope: Scope, call: s.Call) -> t.Statement | None:
    values = iter(expressions.infer_all(scope, [each for each in call.arguments if not isinstance(each, s.String)]))
    items = [
        each.text if isinstance(each, s.String) else settle_alone(as_value(next(values))) for each in call.arguments
    ]
    if any(isinstance(item, t.Expr) and has_tiles(item.type) for item in items):
        raise error("a tile cannot be printed", call.at, "print its `sum`, or store it")
    if not scope.checker.options.debug:
        return None
    scope.body.effects.setdefault("print", call.at)
    return t.Print(call.at, items)


def condition(scope: Scope, expr: s.Expr) -> tuple[t.Expr, bool | None]:
    """The condition, and its value if that is a constant. After an error the blocks under it are still checked."""
    with scope.checker.recovering():
        test = expressions.condition(scope, expr)
        return test, bool(names.numbers(scope, test)[0]) if test.constant else None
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
        test, known = condition(scope.nested(is_dead=True) if otherwise else scope, spelled)
        if otherwise or known is False:
            _ruled_out(scope, body)
        elif known:
            otherwise = block(scope, body)
        else:
            arms.append((test, block(scope, body)))
    if otherwise and statement.otherwise:
        _ruled_out(scope, statement.otherwise)
    otherwise = otherwise or (block(scope, statement.otherwise) if statement.otherwise else t.Block(statement.at, []))
    if not arms:
        return otherwise
    blocks = [*(body for _, body in arms), otherwise]
    exits = frozenset().union(*(each.exits for each in blocks))
    return t.If(statement.at, arms, otherwise, exits=exits, ends=all(each.ends for each in blocks))


def _exit(scope: Scope, statement: s.Exit) -> t.Statement:
    keyword, value = statement.keyword, None
    if keyword != "return" and not scope.in_loop:
        raise error(
            f"`{keyword}` is outside a loop",
            statement.at,
            "to end this thread, write `return;`" if scope.body.is_kernel else "",
        )
    if keyword == "return":
        with scope.checker.recovering():
            value = _returned(scope, statement.value, statement.at)
    return t.Exit(statement.at, keyword, value, exits=frozenset({keyword}), ends=True)


def _yield(scope: Scope, statement: s.Exit) -> t.Statement | None:
    assert statement.value is not None
    type, value = scope.body.yields, expressions.infer(scope, statement.value)
    if type is None:
        raise error("`yield` is outside an iterator", statement.at, "declare it as in `fn items() yields i32`")
    return None if isinstance(type, Broken) else t.Yield(statement.at, coerce(value, type, " to yield"), exits=_YIELD)


def _returned(scope: Scope, spelled: s.Expr | None, at: Position) -> t.Expr | None:
    result, value = scope.body.result, expressions.infer(scope, spelled) if spelled else None
    if isinstance(result, Broken):
        return None
    if result != NOTHING:
        if not value:
            raise error(f"this `return` needs a value of type {result}", at)
        return coerce(value, result, " as the result")
    if value and (scope.body.is_kernel or scope.body.is_program):
        noun = "kernel" if scope.body.is_kernel else "program"
        raise error(f"a {noun} returns nothing", value.at, "write the result into a `mut` array")
    if value and scope.body.yields:
        raise error("an iterator returns nothing", value.at, "write `yield`")
    if value:
        raise error("this function returns nothing", value.at, f"declare its result: `-> {settle_alone(value).type}`")
    return None
