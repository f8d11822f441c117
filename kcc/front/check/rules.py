"""Checks `@adjoint` and `@tangent` rules against the function, kernel or program whose derivative they replace.

A rule may call its function, so it is checked only after whatever called that function is done.
"""

from __future__ import annotations

import re

from kcc.diagnostics import CompileError, error
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import builtins, functions, generics, names
from kcc.front.check.scope import Checker, Frame
from kcc.front.files import File
from kcc.front.spelling import did_you_mean
from kcc.front.types import NOTHING, AnyType, Array, Fixed, Reference, Tuple, ValueType, has_floats
from kcc.ir.types import I32, Type

MODES = ("adjoint", "tangent")


def mode_of(routine: s.Routine) -> str:
    return next((attribute.name for attribute in routine.attributes if attribute.name in MODES), "")


def register(checker: Checker, rule: s.Routine) -> None:
    """Record `rule` as the adjoint or tangent of each function that its attributes name."""
    scope = checker.scope_of(rule)
    for attribute in rule.attributes:
        with checker.recovering():
            mode, target = attribute.name, s.dotted(attribute.argument) if attribute.argument else None
            if isinstance(rule, s.Kernel) and mode != mode_of(rule):
                if mode in MODES:
                    raise error(f"a {rule.noun} is either an adjoint or a tangent", attribute.at, "write one for each")
                continue
            if mode not in MODES:
                hint = did_you_mean(mode, MODES) or "a function takes `@adjoint(f)` or `@tangent(f)`"
                raise error(f"`@{mode}` does not apply to a function", attribute.at, hint)
            if not target:
                raise error(f"`@{mode}` must name the function that it belongs to", attribute.at, f"write `@{mode}(f)`")
            function = scope.file.find(target.text, target.at, (type(rule),))
            if not isinstance(function, s.Routine):
                if isinstance(other := scope.file.find(target.text, target.at, (s.Routine,)), s.Routine):
                    needed = "a `fn`" if isinstance(other, s.Function) else "a kernel or a program"
                    raise error(f"a rule of `{target.text}` must be {needed}, as that is", attribute.at)
                if target.text in builtins.NAMES:
                    raise error(
                        f"`{target.text}` is built in, so it keeps its derivative",
                        target.at,
                        "wrap it in a `fn` of your own",
                    )
                raise names.unknown(scope, target.text, target.at, "function")
            if function is rule:
                raise error("a function cannot be its own rule", attribute.at)
            if "iterator" in (function.kind, rule.kind):
                raise error(
                    "an iterator has no rule, and cannot be one", attribute.at, "give one to a `fn` that it calls"
                )
            known = checker.rules.setdefault(function, {})
            earlier = known.get(mode)
            if (
                earlier
                and earlier is not rule
                and checker.file_of[earlier.at.source].is_library == scope.file.is_library
            ):
                raise error(f"`{function.name}` already has `@{mode}`: `{earlier.name}`", attribute.at)
            known.setdefault(mode, rule)


def _register_library_rules(checker: Checker, file: File, function: s.Routine) -> None:
    attribute = re.compile(rf"@\w+\({function.name}\)")
    for name, (start, stop) in file.unparsed.items():
        if attribute.match(file.source.text, start, stop) and isinstance(rule := file.item(name), s.Routine):
            register(checker, rule)


def attach_later(checker: Checker, frame: Frame, instance: t.Instance, index: Type) -> None:
    function = frame.routine
    assert isinstance(function, s.Routine)
    _register_library_rules(checker, checker.file_of[function.at.source], function)
    if function in checker.rules:
        instance.has_rule = True
        checker.awaiting_rules.append((frame, instance, index))


def attach_all(checker: Checker) -> None:
    while checker.awaiting_rules:
        frame, instance, index = checker.awaiting_rules.pop()
        assert isinstance(frame.routine, s.Routine)
        for mode, rule in checker.rules[frame.routine].items():
            checker.used.add(rule)
            with checker.recovering():
                if isinstance(rule, s.Function):
                    instance.rules[mode] = _check(checker, mode, rule, instance, index)
                else:
                    instance.rules[mode] = t.Rule(_check_launch(checker, mode, rule, frame, instance), ())


def _check_launch(checker: Checker, mode: str, rule: s.Routine, original: Frame, instance: t.Instance) -> t.Instance:
    wanted, types = functions.signature(checker, original).taken, [each.type for each in instance.parameters]
    spelled = zip(wanted, original.routine.parameters, strict=True)
    listed = ", ".join(f"{each.name}: {'mut ' * each.is_mut}{s.written(own.type.at)}" for each, own in spelled)
    message = f"`{rule.name}` does not fit as the {mode} of `{instance.name}`"
    mismatch = error(message, rule.at, f"it must repeat the parameters: `({listed})`")
    if len(rule.parameters) != len(wanted):
        raise mismatch
    try:
        found = original.generics | generics.infer(rule, {}, types)
        frame = Frame(rule, generics.complete(checker.scope_of(rule), rule, found, types, rule.at), None)
    except CompileError:
        raise mismatch from None
    if functions.signature(checker, frame).taken != wanted:
        raise mismatch
    return functions.instantiate(checker, frame, types, I32)


def _values(instance: t.Instance, rule: s.Function) -> list[ValueType]:
    """The types of a function's parameters, which must all be plain values, as its body must be pure."""
    types = []
    for parameter in instance.parameters:
        if isinstance(parameter.type, Reference) or parameter.kind == "reference":
            message = f"`{instance.name}` has a derivative rule, so `{parameter.name}` must be a plain value"
            raise error(message, parameter.at, f"pass it the elements that it needs, or remove `{rule.name}`")
        types.append(parameter.type)
    for effect, words in (
        ("assert", "`assert`"),
        ("group", "`shared`, barriers or group functions"),
        ("tile", "tiles"),
    ):
        if effect in instance.effects:
            raise error(
                f"a derivative rule and its function cannot use {words}",
                instance.effects[effect],
                "move this to the caller",
            )
    return types


def _spellings(types: list[ValueType]) -> list[list[ValueType]]:
    """The two lists of derivative types that a rule may use: without the types that have no floats, and with them."""
    return [[type for type in types if has_floats(type)], types]


def _check(checker: Checker, mode: str, rule: s.Function, instance: t.Instance, index: Type) -> t.Rule:
    arguments = _values(instance, rule)
    results: list[ValueType] = list(instance.result.items) if isinstance(instance.result, Tuple) else [instance.result]
    taken, returned = (results, arguments) if mode == "adjoint" else (arguments, results)
    lists = [arguments + extra for extra in [*_spellings(taken), *([[instance.result]] if mode == "adjoint" else [])]]
    derivatives = _spellings(returned)[0]
    if not derivatives or lists[0] == arguments:
        raise error(f"`{instance.name}` has no derivative to replace: it must take and return floats", rule.at)
    wanted = derivatives[0] if len(derivatives) == 1 else Tuple(tuple(derivatives))
    then = "the result's gradient" if mode == "adjoint" else "their tangents"
    mismatch = error(
        f"`{rule.name}` does not fit as the {mode} of `{instance.name}`",
        rule.at,
        f"it must take the arguments and then {then}: `({', '.join(map(str, lists[0]))}) -> {wanted}`",
    )
    types = next((each for each in lists if len(each) == len(rule.parameters)), None)
    if types is None:
        raise mismatch
    try:
        chosen = generics.complete(checker.scope_of(rule), rule, generics.infer(rule, {}, types), types, rule.at)
    except CompileError:
        raise mismatch from None
    frame = Frame(rule, chosen, None)
    if not all(map(_takes, functions.signature(checker, frame).types, types)):
        raise mismatch
    checked = functions.instantiate(checker, frame, types, index)
    _values(checked, rule)
    if checked.result == wanted:
        return t.Rule(checked, (True,))
    items = checked.result.items if isinstance(checked.result, Tuple) and checked.result != NOTHING else ()
    used = tuple(map(has_floats, returned))
    if len(items) != len(returned) or [item for item, keep in zip(items, used, strict=True) if keep] != derivatives:
        raise mismatch
    return t.Rule(checked, used)


def _takes(declared: AnyType, type: ValueType) -> bool:
    if isinstance(declared, Array) and isinstance(type, Fixed) and len(declared.shape) == len(type.shape):
        sizes = zip(declared.shape, type.shape, strict=True)
        return declared.element == type.element and all(own in (None, given) for own, given in sizes)
    return declared == type
