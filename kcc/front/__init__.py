"""The front end: text, then a syntax tree (`parse`), a typed tree (`check`), and SSA (`lower`)."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from kcc.diagnostics import Position, Source, error
from kcc.front import syntax
from kcc.front.check import functions, rules
from kcc.front.check.items import check_files
from kcc.front.check.scope import Checker
from kcc.front.files import read_files
from kcc.front.lower import calls, interface, kernels, programs
from kcc.front.lower.emitter import Build
from kcc.ir.host import HostEntry
from kcc.ir.nodes import Function
from kcc.ir.program import Entry, Unit
from kcc.ir.types import I32
from kcc.options import Options
from kcc.stack import deep

__all__ = ["load", "load_functions"]


@deep
def load(source: Path | Source, options: Options) -> Unit:
    """Translates a file and its imports, or raises a `CompileError` with every error that could be found."""
    read = read_files(source, options.include)
    files, checker, entries = read.files, Checker(read.files, options), list[Entry | HostEntry]()
    build = Build(options, warnings=checker.warnings)
    for diagnostic in read.diagnostics:
        if diagnostic.severity == "error":
            checker.report(diagnostic)
    try:
        checked = check_files(checker)
        for kernel, instance in checked.kernels:
            with checker.recovering():
                if instance and (kernel.body is None or options.grad or options.forward or options.second):
                    entries.append(programs.lower(build, kernel, instance))
                else:
                    entries.append(kernels.lower(build, kernel))
        customised = _customised(checker, build) if options.widen else ()
    except RecursionError:
        at = Position(files[0].source, 1, 1)
        raise error("expressions, blocks and calls together nest too deeply", at, "split the longest chains") from None
    finally:
        checker.raise_errors()
    for record in checked.structs:
        interface.struct(build, record)
    for members in checked.bundles:
        interface.bundle(build, members)
    return Unit(
        tuple(entries),
        {name: interface.constant(build, value) for name, value in checked.constants.items()},
        {x.title.exported: build.structs[x] for x in (*checked.structs, *build.structs)},
        {x.title.exported: build.bundles[x] for x in (*checked.bundles, *build.bundles)},
        tuple(file.source.path for file in files[isinstance(source, Source) :]),
        tuple(dict.fromkeys([*read.diagnostics, *checker.warnings])),
        customised,
        tuple(
            (file.source.name, file.source.text, tuple(map(files.index, (*file.imports, *file.modules.values()))))
            for file in files
        ),
    )


def _customised(checker: Checker, build: Build) -> tuple[Function, ...]:
    own = {file.source for file in checker.files if not file.is_library}
    instances = (
        each for each in checker.instances.values() if each.has_rule and each.kind == "fn" and each.at.source in own
    )
    lowered = {key[0]: function for key, function in build.functions.items()}
    return tuple(lowered.get(each) or calls.function(build, each, wraps=True) for each in instances)


def load_functions(path: Path, include: Sequence[Path] = ()) -> Mapping[str, Function]:
    """The functions of one of kcc's own libraries, each translated when it is first asked for.

    Such code may use `mad`, and its local arrays neither wrap nor check their indices.
    """
    return _Library(path, Options(include=tuple(map(str, include)), checked=False))


class _Library(Mapping[str, Function]):
    def __init__(self, path: Path, options: Options) -> None:
        self._program = Checker(read_files(path, options.include, is_library=True).files, options)
        self._file, self._build, self._lock = self._program.files[0], Build(options), threading.Lock()

    def _find(self, name: str) -> syntax.Function | None:
        item = self._file.find(name, Position(self._file.source, 1, 1), (syntax.Function,))
        return item if isinstance(item, syntax.Function) and not item.generics else None

    def __getitem__(self, name: str) -> Function:
        with self._lock:
            if not (function := self._find(name)):
                raise KeyError(name)
            try:
                instance = functions.check_alone(self._program, function, I32)
                rules.attach_all(self._program)
            finally:
                self._program.raise_errors()
            return calls.function(self._build, instance, wraps=False)

    def __iter__(self) -> Iterator[str]:
        return filter(self._find, list(self._file.unparsed))

    def __len__(self) -> int:
        return sum(1 for _ in self)
