"""Works out the type of an expression, from the leaves up."""

from __future__ import annotations

from collections.abc import Sequence

from kcc import limits
from kcc.diagnostics import CompileError, Diagnostic, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import access, builtins, calls, closures, names, slices, spelled_types
from kcc.front.check.literals import agree, all_constant, as_value, coerce, loosest, make_tuple, value_type
from kcc.front.check.scope import Scope
from kcc.front.files import File
from kcc.front.types import BOOLEAN, LOOSE_FLOAT, LOOSE_INT, AnyType, Numeric
from kcc.ir.types import BOOL

_LITERAL_TYPES = {bool: BOOLEAN, int: Numeric(LOOSE_INT), float: Numeric(LOOSE_FLOAT)}
_ORDERINGS = ("<", "<=", ">", ">=")


def infer(scope: Scope, expr: s.Expr) -> t.Expr:
    body = scope.body
    body.size += 1
    if body.expression_depth >= limits.OPERATOR_CHAIN:
        raise error(f"an expression chains at most {limits.OPERATOR_CHAIN:,} operators", expr.at, "split it with `let`")
    body.expression_depth += 1
    try:
        typed = _infer(scope, expr)
        scope.checker.note_type(expr.at, typed.type)
        return typed
    finally:
        body.expression_depth -= 1


def infer_all(scope: Scope, exprs: Sequence[s.Expr]) -> list[t.Expr]:
    """Raises the errors of them all together."""
    results = []
    errors: list[Diagnostic] = []
    for expr in exprs:
        try:
            results.append(infer(scope, expr))
        except CompileError as failure:
            errors += failure.diagnostics
    if len(results) < len(exprs):
        raise CompileError(errors[: limits.ERRORS])
    return results


def condition(scope: Scope, expr: s.Expr) -> t.Expr:
    return coerce(infer(scope, expr), BOOLEAN)


def _infer(scope: Scope, expr: s.Expr) -> t.Expr:
    match expr:
        case s.Name():
            return _name(scope, expr)
        case s.Operation():
            return _operation(scope, expr)
        case s.Literal():
            return t.Literal(expr.at, _LITERAL_TYPES[type(expr.value)], expr.value, expr.is_bits, constant=True)
        case s.Index():
            is_slice = any(isinstance(index, s.Slice) for index in expr.indices)
            return slices.check(scope, expr) if is_slice else access.index(scope, expr)
        case s.Member():
            path = s.dotted(expr)
            aliases = path.text.split(".")[:-1] if path else []
            if path and aliases[0] not in scope.names and _is_module(scope.file, aliases):
                return _name(scope, path)
            return access.member(scope, expr)
        case s.Call():
            return calls.call(scope, expr)
        case s.Lambda():
            return closures.anonymous(scope, expr)
        case s.Conditional():
            return _choice(scope, expr)
        case s.Tuple():
            parts = [as_value(item) for item in infer_all(scope, expr.items)]
            whole = make_tuple(expr.at, parts)
            spelled_types.limited(value_type(whole), expr.at)
            return whole
        case s.Array():
            parts = agree(infer_all(scope, expr.items), "an array")
            array = spelled_types.fixed_array(loosest(parts), (len(parts),), expr.at)
            return t.Aggregate(expr.at, array, parts, constant=all_constant(parts))
    raise error("text can only be given to `assert` or `print`", expr.at)


def _is_module(file: File, aliases: Sequence[str]) -> bool:
    return not aliases or (aliases[0] in file.modules and _is_module(file.modules[aliases[0]], aliases[1:]))


def _name(scope: Scope, name: s.Name) -> t.Expr:
    match names.find(scope, name.text, name.at):
        case t.Variable() as variable:
            return t.Read(name.at, variable.type, variable)
        case t.Expr() as constant:
            return names.use_constant(constant, name.at)
        case s.Function() as function:
            return closures.named(scope, name, function)
        case File():
            raise error(f"`{name.text}` is a module, not a value", name.at, f"name one of its items: `{name.text}.x`")
        case None:
            kernel = scope.file.find(name.text, name.at, (s.Kernel,)) if scope.body.is_program else None
            if isinstance(kernel, s.Kernel):
                return closures.named(scope, name, kernel)
            if name.text in builtins.NAMES:
                return closures.named(scope, name, None)
            raise names.unknown(scope, name.text, name.at, "name")
    raise error(f"`{name.text}` is a type, not a value", name.at, f"call it: `{name.text}(...)`")


def _choice(scope: Scope, expr: s.Conditional) -> t.Expr:
    test = condition(scope, expr.condition)
    if not test.constant:
        return _conditional(expr, test, *agree(infer_all(scope, [expr.then, expr.otherwise]), "`?:`"))
    # As with `if`, an arm that a constant rules out may be meant for other types or sizes.
    holds = names.numbers(scope, test)[0]
    taken = as_value(infer(scope, expr.then if holds else expr.otherwise))
    try:
        other = infer(scope.nested(is_dead=True), expr.otherwise if holds else expr.then)
        return _conditional(expr, test, *agree([taken, other] if holds else [other, taken], "`?:`"))
    except CompileError as failure:
        if failure.diagnostics and not scope.body.is_generic:
            raise
        return taken


def _conditional(expr: s.Expr, test: t.Expr, then: t.Expr, otherwise: t.Expr) -> t.Expr:
    constant = test.constant and then.constant and otherwise.constant
    return t.Conditional(expr.at, loosest([then, otherwise]), test, then, otherwise, constant=constant)


def _operation(scope: Scope, expr: s.Operation) -> t.Expr:
    symbol, first = expr.symbol, expr.operands[0]
    if symbol == "-" and len(expr.operands) == 1 and isinstance(first, s.Literal) and type(first.value) is not bool:
        return infer(scope, s.Literal(expr.at, -first.value))
    if symbol in ("==", "!=") and all(_is_type(scope, operand) for operand in expr.operands):
        same = len({spelled_types.resolve(scope, s.dotted(each) or each) for each in expr.operands}) == 1
        return t.Literal(expr.at, BOOLEAN, same == (symbol == "=="), constant=True)
    if symbol in _ORDERINGS and isinstance(first, s.Operation) and first.symbol in _ORDERINGS:
        middle, last = s.written(first.operands[1].at), s.written(expr.operands[1].at)
        raise error("comparisons do not chain", expr.at, f"write `{s.written(first.at)} && {middle} {symbol} {last}`")
    operands = infer_all(scope, expr.operands)
    if symbol not in ("&&", "||"):
        return builtins.apply(scope, "negate" if symbol == "-" and len(operands) == 1 else symbol, expr.at, operands)
    for operand in operands:
        if isinstance(operand.type, Numeric) and operand.type.element is BOOL and operand.type.shape:
            raise error(
                f"`{symbol}` takes a bool, not {operand.type}", operand.at, f"for each component, use `{symbol[0]}`"
            )
    left, right = (coerce(operand, BOOLEAN) for operand in operands)
    if _is_cheap(right, 4):
        return builtins.apply(scope, symbol[0], expr.at, [left, right])
    known = t.Literal(expr.at, BOOLEAN, symbol == "||", constant=True)
    return _conditional(expr, left, *((right, known) if symbol == "&&" else (known, right)))


def _is_type(scope: Scope, expr: s.Expr) -> bool:
    name = s.dotted(expr)
    return name is not None and isinstance(names.find(scope, name.text, expr.at), AnyType)


def _is_cheap(expr: t.Expr, depth: int) -> bool:
    """Whether nobody could tell that this was evaluated needlessly, so that `&&` need not branch."""
    if expr.constant or isinstance(expr, t.Read):
        return not isinstance(expr, t.Read) or expr.variable.kind not in ("shared", "reference")
    if isinstance(expr, t.Apply) and depth and expr.name in (*_ORDERINGS, "==", "!=", "+", "-", "&", "|", "!"):
        return all(_is_cheap(operand, depth - 1) for operand in expr.operands)
    return isinstance(expr, t.Member) and isinstance(expr.base, t.Read)
