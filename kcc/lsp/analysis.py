"""What is known of one file as it stands in the editor: its diagnostics, its types, and what its names refer to."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from kcc.diagnostics import CompileError, Diagnostic, Position, Source
from kcc.front import syntax as s
from kcc.front import typed
from kcc.front.check.items import check_files, widest
from kcc.front.check.literals import settle
from kcc.front.check.scope import Checker
from kcc.front.files import STANDARD_LIBRARY, File, follow_imports
from kcc.front.parse.repair import parse_half_typed
from kcc.front.types import AnyType, Bundle, FunctionType, Record, is_loose
from kcc.ir.nodes import Const
from kcc.ir.types import F64, Number
from kcc.lsp.resolution import Definition, Occurrence, Resolution
from kcc.options import Options

_parse = lru_cache(maxsize=256)(parse_half_typed)


def is_shipped(source: Source) -> bool:
    """A file of kcc's own, which may use names that users' files cannot."""
    return Path(os.path.realpath(source.path)).is_relative_to(os.path.realpath(STANDARD_LIBRARY.parent))


class Analysis:
    """The imports are parsed at once. The checker runs when something first needs a type or a diagnostic."""

    def __init__(self, source: Source, options: Options, read: Callable[[Path, str, Position], Source]) -> None:
        self.source, self.tree, self.file, self._options = source, _parse(source), File(source, False), options
        self._found = follow_imports(self.file, options.include, read, _parse)
        self.file.is_library = is_shipped(source)
        self.files = {file.source: file for file in self._found.files}

    @cached_property
    def _checked(self) -> Checker:
        checker = Checker(self._found.files, self._options, types={})
        checker.own_files = checker.own_files or [self.file]
        with suppress(CompileError, RecursionError):
            check_files(checker)
        return checker

    @property
    def diagnostics(self) -> list[Diagnostic]:
        """What the checker finds in a file with a part missing is mostly the same mistake again, so it is left out."""
        if self.file.is_library or not self._found.is_whole:
            return self._found.diagnostics
        # An error with no place, such as a `-D` that is meant for another file, is not this file's.
        errors = (each for each in self._checked.diagnostics.values() if each.position)
        return list(dict.fromkeys([*self._found.diagnostics, *errors, *self._checked.warnings]))

    @property
    def flags(self) -> list[str]:
        """For a build of this file. A `-D` that is meant for the workspace's other files would be an error."""
        used = dict.fromkeys(self._checked.overrides.values())
        defines = (f"-D{name}={self._options.defines[name]}" for name in used)
        return [*(f"-I{folder}" for folder in self._options.include), *defines]

    @cached_property
    def names(self) -> Resolution:
        def is_function(at: Position) -> bool:
            return any(isinstance(type, FunctionType) for type in self.types.get(at, ()))

        return Resolution(self.file, self.files, is_function).resolve_file()

    @property
    def types(self) -> dict[Position, dict[AnyType, None]]:
        return self._checked.types or {}

    def occurrence_at(self, offset: int) -> Occurrence | None:
        """The name that a cursor is in, or just after."""
        before = bisect_right(self.names.occurrences, offset, key=lambda each: each.at.start)
        found = self.names.occurrences[before - 1] if before else None
        return found if found and offset <= found.at.stop else None

    def nodes_at(self, offset: int) -> Iterator[s.Node]:
        """The nodes that contain a character, outermost first."""
        nodes: Iterable[s.Node] = self.tree.nodes
        while node := next((each for each in nodes if each.span.start <= offset < each.span.stop), None):
            yield node
            nodes = node.children()

    def definition(self, occurrence: Occurrence) -> Definition | None:
        return next(iter(self.definitions(occurrence)), None)

    def definition_at(self, offset: int) -> Definition | None:
        occurrence = self.occurrence_at(offset)
        return self.definition(occurrence) if occurrence else None

    def definitions(self, occurrence: Occurrence) -> list[Definition]:
        """Several, where a generic takes a member of several structs."""
        if not occurrence.base:
            return [occurrence.definition] if occurrence.definition else []
        members = (self.members(type).get(occurrence.name) for type in self.types_of(occurrence.base))
        return list(dict.fromkeys(filter(None, members)))

    def members(self, type: AnyType) -> dict[str, Definition]:
        if not isinstance(type, Record | Bundle):
            return {}
        title = type.title if isinstance(type, Record) else type.contents.title
        template = self.files[title.at.source].item(title.name)
        found = self.names.names_of(template) if isinstance(template, s.Template) else {}
        return {name: each for name, each in found.items() if each.kind != "generic"}

    def types_of(self, at: Position) -> list[AnyType]:
        """Of an expression. In a statement that has an error, a variable or its member still has one."""
        if at in self.types:
            return list(self.types[at])
        last = self.occurrence_at(at.stop - 1)
        if not last or last.at.stop != at.stop:
            return []
        if last.base:
            return list(_member_types(self.types_of(last.base), last.name))
        return list(self.types.get(last.definition.at, ())) if last.definition else []

    def values(self, constant: s.Const) -> list[Number]:
        """The value of a scalar constant at the top of a file. `1 / 3` has another where a float is needed."""
        found: list[Number] = []
        with suppress(CompileError):
            if isinstance(meaning := self._checked.meanings.get(constant), typed.Expr):
                for settled in (widest(meaning), *([settle(meaning, F64)] if is_loose(meaning.type) else [])):
                    match settled:
                        case typed.Known(scalars=(Const(value=value),)) if value not in found:
                            found.append(value)
        return found

    def import_leading_to(self, source: Source) -> s.Import | None:
        for node, first in self.file.imported.items():
            reached = [first]
            for file in reached:
                reached += (each for each in file.imported.values() if each not in reached)
            if any(file.source == source for file in reached):
                return node
        return None


def _member_types(owners: list[AnyType], name: str) -> Iterator[AnyType]:
    for owner in owners:
        if isinstance(owner, Record) and name in owner.fields:
            yield owner.fields[name]
        elif isinstance(owner, Bundle) and name in owner.contents.members:
            yield owner.contents.members[name].type
