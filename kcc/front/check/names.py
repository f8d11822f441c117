"""Looks names up, and works out what each item means the first time that it is used, so items may come in any order."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from kcc import limits
from kcc.diagnostics import CompileError, Position, Source, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import builtins, expressions, parameters, spelled_types
from kcc.front.check.literals import as_value, coerce, settle, settle_alone, settle_widely
from kcc.front.check.scope import BROKEN, Broken, Checker, Meaning, Scope, already_reported
from kcc.front.files import File
from kcc.front.lower.constants import evaluate
from kcc.front.parse.parser import parse_fragment
from kcc.front.spelling import advice, did_you_mean
from kcc.front.types import (
    LOOSE_FLOAT,
    LOOSE_INT,
    NAMED_TYPES,
    AnyType,
    Bundle,
    FunctionType,
    Numeric,
    ValueType,
    is_integer,
    is_loose,
    scalar_of,
    with_scalar,
)
from kcc.ir.nodes import Const
from kcc.ir.types import Type

CONSTANTS = {"PI": math.pi, "INF": math.inf, "NAN": math.nan}
_IMPORT = 'add `import "file.k" as {};`'
_TYPES: tuple[type[s.Item], ...] = (s.Alias, s.Struct, s.Bundle)
# A variable or a constant never hides a function or a type, so `let length = length(v);` does no harm.
_ITEMS: dict[str, tuple[type[s.Item], ...]] = {
    "name": (s.Const, s.Function, *_TYPES),
    "function": (s.Function, *_TYPES),
    "launch": (s.Kernel, s.Function, *_TYPES),
    "type": _TYPES,
}


def find(scope: Scope, name: str, at: Position, use: str = "name") -> Meaning | None:
    """What a name means where it is used as a `name`, a `function`, a `launch` (or a function) or a `type`."""
    meaning = scope.names.get(name)
    if isinstance(meaning, t.Variable) and isinstance(meaning.type, FunctionType) and use != "type":
        return meaning
    if meaning is None or (use != "name" and isinstance(meaning, t.Variable | t.Expr)):
        if use == "name" and name in scope.file.modules:
            meaning = scope.file.modules[name]
        elif item := find_item(scope.file, name, at, use):
            meaning = meaning_of(scope.checker, item)
        elif name in CONSTANTS and use == "name":
            meaning = t.Literal(at, Numeric(LOOSE_FLOAT), CONSTANTS[name], constant=True)
        else:
            meaning = NAMED_TYPES.get(name)
    if isinstance(meaning, Broken):
        raise already_reported()
    return meaning


def find_item(file: File, name: str, at: Position, use: str) -> s.Item | None:
    """A library never hides a built-in, so `scan.sum` is reached only through its module."""
    item = file.find(name, at, _ITEMS[use])
    if item and name in builtins.NAMES:
        own = (each for ring in file.rings for each in ring if not each.is_library)
        return item if any(each.source == item.at.source for each in own) else None
    return item


def unknown(scope: Scope, name: str, at: Position, use: str) -> CompileError:
    if isinstance(kernel := scope.file.find(name, at, (s.Kernel,)), s.Kernel):
        hint = "launch it in a statement of its own" if scope.body.is_program else "move the shared code into a `fn`"
        return error(f"`{name}` is a {kernel.noun}, which only the host or a program can launch", at, hint)
    owner, _, member = name.rpartition(".")
    if owner and name.partition(".")[0] in scope.file.modules:
        return error(f"the module `{owner}` has no {use} `{member}`", at, did_you_mean(name, _known(scope, use)))
    if owner and name.partition(".")[0] in scope.names:
        hint = "`.grad` and `.jvp` of a kernel are for its callers' rules" * (member in ("grad", "jvp"))
        return error("there are no methods", at, hint or f"call a function by its name: `{member}(...)`")
    if owner:
        return error(f"unknown module `{owner}`", at, advice(owner, scope.file.modules) or _IMPORT.format(owner))
    if use != "name" and find(scope, name, at):
        return error(f"`{name}` is not a {use}", at, f"to index it, write `{name}[...]`" if use == "function" else "")
    for owner, meaning in scope.names.items() if use == "name" else ():
        contents = (
            meaning.type.contents if isinstance(meaning, t.Variable) and isinstance(meaning.type, Bundle) else None
        )
        if contents and (name in contents.members or name in contents.dimensions):
            return error(f"unknown name `{name}`", at, f"it belongs to a bundle: write `{owner}.{name}`")
    return error(f"unknown {use} `{name}`", at, advice(name, _known(scope, use)))


def _known(scope: Scope, use: str) -> Iterator[str]:
    yield from scope.file.visible_names()
    yield from (*scope.names, *CONSTANTS) if use == "name" else NAMED_TYPES
    yield from builtins.NAMES if use == "function" else ()


def meaning_of(checker: Checker, item: s.Item) -> Meaning:
    if isinstance(item, s.Routine) or (isinstance(item, s.Template) and item.generics):
        return item
    if item in checker.resolving:
        cycle = [each.name for each in checker.resolving][list(checker.resolving).index(item) :]
        raise error(
            f"`{item.name}` is defined in terms of itself",
            item.at,
            " needs ".join(f"`{name}`" for name in [*cycle, item.name]),
        )
    if len(checker.resolving) > limits.OPERATOR_CHAIN // 4:
        raise error("too many definitions wait on each other", item.at, "put each after the ones that it uses")
    if item not in checker.meanings:
        meaning: Meaning = BROKEN
        checker.resolving[item] = None
        frames, checker.frames = checker.frames, []
        try:
            with checker.recovering():
                meaning = _resolve(checker.scope_of(item), item)
        finally:
            checker.meanings[item], checker.frames = meaning, frames
            del checker.resolving[item]
    return checker.meanings[item]


def _resolve(scope: Scope, item: s.Item) -> Meaning:
    match item:
        case s.Const():
            return constant(scope, item, _override(scope, item, "expression"))
        case s.Alias():
            return spelled_types.resolve(scope, _override(scope, item, "type") or item.type)
    assert isinstance(item, s.Template)
    return declared_type(scope, item, ())


def declared_type(scope: Scope, item: s.Template, arguments: tuple[ValueType | int, ...]) -> AnyType:
    """A struct or a bundle. `scope` has its generics."""
    title = scope.checker.title(item, arguments)
    if isinstance(item, s.Struct):
        return spelled_types.struct(scope, item, title)
    return Bundle(parameters.launch_members(scope, item, title))


def _override(scope: Scope, item: s.Item, rule: str) -> s.Expr | None:
    if (name := scope.checker.overrides.get(item)) is None:
        return None
    return parse_fragment(Source(f"-D {name}", f"-D {name}", scope.checker.options.defines[name]), rule)


def constant(scope: Scope, item: s.Const, override: s.Expr | None = None) -> t.Expr:
    """A typed `const` is worked out now; an untyped one again for each type that a context needs."""
    value = as_value(expressions.infer(scope, item.value))
    if override:
        original, value = value, as_value(expressions.infer(scope, override))
        if (
            not item.type
            and is_loose(value.type)
            and isinstance(original.type, Numeric)
            and not is_loose(original.type)
        ):
            value = coerce(value, original.type)
        elif scalar_of(original.type) is LOOSE_FLOAT and scalar_of(value.type) is LOOSE_INT and not item.type:
            whole = value  # `-D RATE=1` must not turn a float into an integer
            value = t.Deferred(
                value.at, with_scalar(value.type, LOOSE_FLOAT), lambda to: settle(whole, to), constant=True
            )
    if item.type:
        value = coerce(value, spelled_types.value_type(scope, item.type))
    if not value.constant and not (value := settle_alone(value)).constant:  # a generic call is not known until then
        hint = "it may use literals, other constants, and functions of values that have no loops"
        raise error(f"the value of `{item.name}` is not a constant", value.at, hint)

    def worked_out(expr: t.Expr) -> t.Expr:
        return t.Known(item.at, expr.type, tuple(_evaluate(scope, expr)), constant=True)

    if not is_loose(value.type):
        return worked_out(settle_alone(value))
    return t.Deferred(item.at, value.type, cache(lambda element: worked_out(settle(value, element))), constant=True)


def use_constant(constant: t.Expr, at: Position) -> t.Expr:
    """The constant at one of its uses, which is where any trouble with its type is reported."""
    if not isinstance(constant, t.Deferred):
        return replace(constant, at=at)

    def finish(element: Type) -> t.Expr:
        try:
            return replace(constant.finish(element), at=at)
        except CompileError as failure:
            raise CompileError(replace(each, position=at) for each in failure.diagnostics) from None

    return replace(constant, at=at, finish=finish)


def _evaluate(scope: Scope, expr: t.Expr) -> list[Const]:
    return evaluate(expr, scope.checker.options, bool(scope.checker.diagnostics), scope.checker.warnings)


def numbers(scope: Scope, expr: t.Expr) -> list[int]:
    """The components of a constant integer or boolean expression."""
    return [int(scalar.value) for scalar in _evaluate(scope, settle_widely(expr))]


def whole_number(scope: Scope, expr: s.Expr, what: str) -> int:
    value = expressions.infer(scope, expr)
    if not value.constant and not (value := settle_alone(value)).constant:
        raise error(f"{what} must be a constant", expr.at, "use a number, a `const` or a generic size")
    if not is_integer(value.type):
        raise error(f"{what} must be an integer, not {value.type}", expr.at)
    return numbers(scope, value)[0]
