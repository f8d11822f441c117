"""Checks every item of a program, used or not, and gathers those that its package will describe."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field, replace

from kcc.diagnostics import CompileError, Diagnostic, Position
from kcc.front import syntax as s
from kcc.front import typed as t
from kcc.front.check import functions, kernels, names, rules
from kcc.front.check.literals import settle, settle_widely
from kcc.front.check.scope import Checker
from kcc.front.files import redefinition
from kcc.front.spelling import did_you_mean
from kcc.front.types import LOOSE_FLOAT, Bundle, Members, Record, scalar_of
from kcc.ir.types import F64, I32, I64, TYPES, Type


@dataclass
class Checked:
    kernels: list[tuple[t.Kernel, t.Instance | None]] = field(default_factory=list)
    constants: dict[str, t.Expr] = field(default_factory=dict)
    structs: list[Record] = field(default_factory=list)
    bundles: list[Members] = field(default_factory=list)


def check_files(checker: Checker) -> Checked:
    checked = Checked()
    items = [item for file in checker.own_files for item in file.items.values()]
    with suppress(CompileError):  # there are too many errors to go on
        _apply_defines(checker, items)
        _check_exported_names(checker, items)
        for file in (file for file in checker.files if not file.is_library):
            for routine in (item for item in file.items.values() if isinstance(item, s.Routine)):
                rules.register(checker, routine)
        for item in sorted(items, key=lambda item: isinstance(item, s.Kernel)):
            with checker.recovering():
                _check_item(checker, item, checked)
        rules.attach_all(checker)
        # A function that nobody calls is checked for the dimensions that this program's kernels have.
        index = I64 if checked.kernels and all(kernel.index is I64 for kernel, _ in checked.kernels) else I32
        for function in (item for item in items if isinstance(item, s.Routine) and not _is_entry(item)):
            if function not in checker.used:
                with checker.recovering():
                    (_check_names if function.generics else functions.check_alone)(checker, function, index)
                rules.attach_all(checker)
    checker.raise_errors()
    return checked


def _is_entry(item: s.Item) -> bool:
    """A host cannot pass a function, so what takes one is only for programs to call."""
    return isinstance(item, s.Kernel) and not item.takes_functions and not rules.mode_of(item)


def _check_item(checker: Checker, item: s.Item, checked: Checked) -> None:
    if isinstance(item, s.Kernel) and _is_entry(item):
        checked.kernels += kernels.check(checker, item)
        return
    match names.meaning_of(checker, item):
        case t.Expr() as value:
            checked.constants.setdefault(item.name, widest(value))
        case Record() as record if isinstance(item, s.Struct):
            checked.structs.append(record)
        case Bundle(contents=contents) if isinstance(item, s.Bundle):
            checked.bundles.append(contents)


def widest(constant: t.Expr) -> t.Expr:
    """A constant with no declared type, at full precision."""
    return settle(constant, F64) if scalar_of(constant.type) is LOOSE_FLOAT else settle_widely(constant)


def _check_names(checker: Checker, function: s.Routine, index: Type) -> None:
    """Reports only the unknown names in an uncalled generic function, since those are errors for any types."""
    trial = Checker(checker.files, checker.options, checker.types)
    trial.overrides = checker.overrides
    with suppress(CompileError), trial.recovering():
        functions.check_alone(trial, function, index)
    for diagnostic in trial.diagnostics.values():
        if diagnostic.message.startswith("unknown "):
            checker.report(replace(diagnostic, message=diagnostic.message.partition(" (in ")[0]))


def _apply_defines(checker: Checker, items: list[s.Item]) -> None:
    kinds = (s.Const, s.Alias)
    for name in checker.options.defines:
        found: list[s.Item] = [item for item in items if isinstance(item, kinds) and item.name == name]
        for file in checker.own_files if "." in name else ():
            found += filter(None, [file.find(name, Position(file.source, 1, 1), kinds)])
        checker.overrides.update(dict.fromkeys(found, name))
        if not found:
            known = [item.name for item in items if isinstance(item, kinds)]
            known += (each for file in checker.own_files for each in file.visible_names() if "." in each)
            hint = next((f"write `-D {each}`" for each in known if each.endswith(f".{name}")), "")
            hint = hint or did_you_mean(name, known) or f"declare it with a default, as in `const {name} = 1;`"
            checker.report(Diagnostic(f"-D {name}: there is no `const` or `type` of that name", None, hint))


def _check_exported_names(checker: Checker, items: list[s.Item]) -> None:
    """A package lists kernels, structs and bundles by name, whichever file they are in."""
    seen: dict[tuple[bool, str], s.Item] = {}
    for item in items:
        if isinstance(item, s.Struct) and item.name in TYPES:
            checker.report(
                Diagnostic(f"a struct cannot take the name of the scalar `{item.name}`", item.at, "rename it")
            )
        if isinstance(item, s.Struct | s.Bundle) or _is_entry(item):
            earlier = seen.setdefault((isinstance(item, s.Kernel), item.name), item)
            if earlier is not item:
                checker.report(redefinition(item.name, earlier.at, item.at))
