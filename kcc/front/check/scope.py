"""The checker's state: one `Checker` for a build, one `Body` for each function or kernel, one `Scope` for each block.

An error is raised as a `CompileError`, and caught and noted at the statement or item around it. Whatever that would
have defined is then `BROKEN`, and using it raises an error with no message, so one mistake is reported once.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeAlias

from kcc import limits
from kcc.diagnostics import CompileError, Diagnostic, Position, Source
from kcc.front import syntax, typed
from kcc.front.files import File
from kcc.front.types import NOTHING, AnyType, Title, ValueType
from kcc.ir.types import I32, TYPES, Type
from kcc.options import Options

if TYPE_CHECKING:
    from kcc.front.check.parameters import Declared


class Broken:
    """What a name means when its definition had an error."""


BROKEN = Broken()
Meaning: TypeAlias = typed.Variable | typed.Expr | AnyType | syntax.Template | File | Broken
Generics: TypeAlias = dict[str, ValueType | int]
TypesAt: TypeAlias = dict[Position, dict[AnyType, None]]
"""For an editor: the types of each expression and variable, of which a generic has several."""


def already_reported() -> CompileError:
    return CompileError([])


@dataclass(frozen=True)
class Frame:
    """A function or a kernel that is being checked, and the call that asked for it."""

    routine: syntax.Template
    generics: Generics
    called_at: Position | None

    def __str__(self) -> str:
        chosen = ", ".join(f"{name} = {choice}" for name, choice in self.generics.items())
        return f"`{self.routine.name}` with {chosen}" if chosen else f"`{self.routine.name}`"


class Checker:
    def __init__(self, files: list[File], options: Options, types: TypesAt | None = None) -> None:
        self.files, self.options, self.types = files, options, types
        self.file_of: dict[Source, File] = {file.source: file for file in files}
        self.diagnostics: dict[Hashable, Diagnostic] = {}
        self.warnings: list[Diagnostic] = []
        self.meanings: dict[syntax.Item, Meaning] = {}
        self.resolving: dict[syntax.Item, None] = {}
        self.signatures: dict[Hashable, Declared] = {}
        self.instances: dict[Hashable, typed.Instance] = {}
        self.frames: list[Frame] = []
        self.kernels: dict[Hashable, typed.Kernel] = {}
        self.generic_types: dict[Hashable, AnyType] = {}
        self.rules: dict[syntax.Routine, dict[str, syntax.Routine]] = {}
        self.awaiting_rules: list[tuple[Frame, typed.Instance, Type]] = []
        self.used: set[syntax.Routine] = set()
        self.own_files = [file for ring in files[0].rings for file in ring if not file.is_library]
        """The files whose items go into the package."""
        self.own_files.sort(key=files.index)
        self.overrides: dict[syntax.Item, str] = {}
        """The name under which `-D` replaces an item."""
        self._type_names = {name for file in self.own_files for name in file.items} | set(TYPES)

    def title(self, item: syntax.Template, arguments: tuple[ValueType | int, ...]) -> Title:
        if not arguments and self.file_of[item.at.source] in self.own_files:
            return Title(item.name, item.name, item.at)
        spelled = str(Title(item.name, "", item.at, arguments))
        exported = re.sub(r"\W+", "_", spelled).removesuffix("_" * bool(arguments))
        while exported in self._type_names:
            exported += "_"
        self._type_names.add(exported)
        return Title(item.name, exported, item.at, arguments)

    def note_type(self, at: Position, type: AnyType) -> None:
        if self.types is not None:
            self.types.setdefault(at, {})[type] = None

    def scope_of(self, item: syntax.Item, index: Type = I32) -> Scope:
        return Scope(self, self.file_of[item.at.source], Body(index), ChainMap())

    def report(self, diagnostic: Diagnostic) -> None:
        """Record an error, once for all instances of a generic. An error in a library points at the user's call."""
        key, at = (diagnostic.message, diagnostic.position), diagnostic.position
        if at and self._in_library(at):
            calls = (frame for frame in reversed(self.frames) if frame.called_at)
            if frame := next((each for each in calls if each.called_at and not self._in_library(each.called_at)), None):
                diagnostic = Diagnostic(f"cannot call {frame}", frame.called_at, diagnostic.message)
                key = ("", frame.called_at)
        elif self.frames and (frame := self.frames[-1]).generics:
            call = frame.called_at
            place = f", called at {call.source.path}:{call.line}" if call else ""
            diagnostic = replace(diagnostic, message=f"{diagnostic.message} (in {frame}{place})")
            key = ("", at)
        self.diagnostics.setdefault(key, diagnostic)

    def _in_library(self, at: Position) -> bool:
        return at.source in self.file_of and self.file_of[at.source].is_library

    @contextmanager
    def recovering(self) -> Iterator[None]:
        """Note any error, and go on after the block."""
        try:
            yield
        except CompileError as failure:
            for diagnostic in failure.diagnostics:
                self.report(diagnostic)
            if self.is_full:
                raise already_reported() from None

    @contextmanager
    def inside(self, frame: Frame) -> Iterator[None]:
        self.frames.append(frame)
        try:
            yield
        finally:
            self.frames.pop()

    @property
    def is_full(self) -> bool:
        return len(self.diagnostics) >= limits.ERRORS

    def raise_errors(self) -> None:
        """Raise all that was noted, in the order of the source."""
        order = {file.source: number for number, file in enumerate(self.files)}

        def place(diagnostic: Diagnostic) -> tuple[int, int, int]:
            at = diagnostic.position
            return (order.get(at.source, -1), at.line, at.column) if at else (-1, 0, 0)

        if self.diagnostics:
            raise CompileError(sorted(self.diagnostics.values(), key=place))


@dataclass
class Body:
    index: Type
    """The type of dimensions."""
    result: ValueType | Broken = NOTHING
    yields: ValueType | Broken | None = None
    is_kernel: bool = False
    is_program: bool = False
    attributes: frozenset[str] = frozenset()
    """The enclosing program's attributes, which its kernels with no names inherit."""
    rule: str = ""
    """`adjoint` or `tangent`, inside a kernel's or a program's rule."""
    is_generic: bool = False
    effects: dict[str, Position] = field(default_factory=dict)
    has_loops: bool = False
    size: int = 0
    call_depth: int = 0
    expression_depth: int = 0


@dataclass(frozen=True)
class Scope:
    checker: Checker
    file: File
    body: Body
    names: ChainMap[str, Meaning]
    in_loop: bool = False
    is_dead: bool = False
    """A constant condition rules this code out, so it may name components that do not exist."""
    mixes_integers: bool = False
    """The host evaluates this expression."""

    def nested(self, in_loop: bool = False, is_dead: bool = False) -> Scope:
        names = self.names.new_child()
        return Scope(self.checker, self.file, self.body, names, self.in_loop or in_loop, self.is_dead or is_dead)

    def enclosed(self) -> Scope:
        """For a function or a kernel with no name, which sees the names here."""
        outer = self.body
        body = Body(outer.index, attributes=outer.attributes - {"nograd"}, rule=outer.rule, is_generic=outer.is_generic)
        return Scope(self.checker, self.file, body, self.names.new_child(), is_dead=self.is_dead)

    def define(self, name: str, meaning: Meaning) -> None:
        if name != "_":
            self.names[name] = meaning
        if isinstance(meaning, typed.Variable):
            self.checker.note_type(meaning.at, meaning.type)
