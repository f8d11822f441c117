"""The server's state: the open documents, their positions in the protocol's terms, and their diagnostics."""

from __future__ import annotations

import asyncio
import os
from bisect import bisect_right
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls import uris
from pygls.lsp.server import LanguageServer

from kcc import __version__
from kcc.diagnostics import CompileError, Diagnostic, Position, Source
from kcc.front.parse.source import read_source
from kcc.lsp.analysis import Analysis
from kcc.lsp.saved import Saved
from kcc.lsp.workspace import Workspace
from kcc.options import Options

_PAUSE = 0.03
"""Seconds without a keystroke before a file is checked."""
_SEVERITIES = {"error": lsp.DiagnosticSeverity.Error, "warning": lsp.DiagnosticSeverity.Warning}


def path_of(uri: str) -> str:
    """A document that has no file yet goes by its URI."""
    path = uris.to_fs_path(uri)
    return os.path.realpath(path) if path else uri


class Server(LanguageServer):
    def __init__(self, options: Options, target: str) -> None:
        super().__init__("kcc", __version__, lsp.TextDocumentSyncKind.Full)
        self.files, self.target = Workspace(options, self._folders), target
        self.saved: dict[str, Saved] = {}
        self._uris: dict[str, str] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._tasks: dict[tuple[str, str], asyncio.Task[None]] = {}

    def _folders(self) -> list[Path]:
        paths = (uris.to_fs_path(uri) for uri in [*self.workspace.folders, self.workspace.root_uri] if uri)
        return [Path(path) for path in dict.fromkeys(paths) if path]

    def analysis(self, document: lsp.TextDocumentIdentifier) -> Analysis:
        return self.files.analysis(path_of(document.uri))

    def offset(self, source: Source, position: lsp.Position) -> int:
        if position.line >= len(source.lines):
            return len(source.text)
        stops = range(len(source.lines[position.line]) + 1)
        after = bisect_right(stops, position.character, key=lambda stop: self._character(source, position.line, stop))
        return source.offset(position.line + 1, max(after, 1))

    def range(self, at: Position) -> lsp.Range:
        ends = ((each.line - 1, each.column - 1) for each in (at, at.end))
        return lsp.Range(*(lsp.Position(line, self._character(at.source, line, stop)) for line, stop in ends))

    def _character(self, source: Source, line: int, stop: int) -> int:
        """The editor's count of a line's first characters. It includes a byte order mark, if the editor sent one."""
        has_mark = not line and self.files.open.get(source.path, "").startswith("\ufeff")
        text = "\ufeff" * has_mark + source.lines[line][:stop]
        return len(text) if text.isascii() else int(self.workspace.position_codec.client_num_units(text))

    def location(self, at: Position) -> lsp.Location:
        return lsp.Location(self._uris.get(at.source.path) or Path(at.source.path).as_uri(), self.range(at))

    def changed(self, uri: str) -> None:
        path = path_of(uri)
        self._uris[path], self.files.open[path] = uri, self.workspace.get_text_document(uri).source
        self._published.pop(path, None)
        self._restart(("check", ""), self._check_all(first=path))

    def build(self, uri: str) -> None:
        if os.path.isfile(path := path_of(uri)):
            self._restart(("build", path), self._build(path))

    def build_importers(self, uri: str) -> None:
        """The file itself, and each open one that imports it."""
        for path in self.files.open:
            if any(source.path == path_of(uri) for source in self.files.analysis(path).files):
                self.build(self._uris[path])

    def closed(self, uri: str) -> None:
        path = path_of(uri)
        for each in (self.files.open, self.saved, self._uris, self._published):
            each.pop(path, None)
        if task := self._tasks.pop(("build", path), None):
            task.cancel()
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
        self._restart(("check", ""), self._check_all(first=path))

    def _restart(self, key: tuple[str, str], work: Coroutine[Any, Any, None]) -> None:
        if key in self._tasks:
            self._tasks[key].cancel()
        self._tasks[key] = asyncio.create_task(work)

    async def _check_all(self, first: str) -> None:
        """Any open file may import the one that changed. Requests are answered between files."""
        for path in sorted(self.files.open, key=lambda path: path != first):
            await asyncio.sleep(_PAUSE)
            self._publish(path)

    async def _build(self, path: str) -> None:
        """Only what passes the checker is built, so a saved error is never one that an edit is seen to mend."""
        analysis = self.files.analysis(path)
        if analysis.file.is_library or any(each.severity == "error" for each in analysis.diagnostics):
            return
        if any(read_source(Path(source.path), source.name) != source for source in analysis.files):
            return  # one of its files has changes that are not saved
        saved = Saved(analysis.source, analysis.flags)
        await saved.check(self.files)
        self.saved[path] = saved
        self._publish(path)
        await saved.explain(self.target)

    def _publish(self, path: str) -> None:
        try:
            analysis = self.files.analysis(path)
        except CompileError as failure:  # it is too large
            found = [lsp.Diagnostic(lsp.Range(*[lsp.Position(0, 0)] * 2), x.message) for x in failure.diagnostics]
        else:
            saved = self.saved[path].diagnostics_in(analysis.source) if path in self.saved else ()
            found = [self._diagnostic(analysis, each) for each in dict.fromkeys([*analysis.diagnostics, *saved])]
        if found != self._published.get(path):
            self._published[path], uri = found, self._uris[path]
            version = self.workspace.get_text_document(uri).version
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, version))

    def _diagnostic(self, analysis: Analysis, diagnostic: Diagnostic) -> lsp.Diagnostic:
        """One in another file is shown at the import that leads there."""
        at, message, related = diagnostic.position, diagnostic.message, None
        if at and at.source != analysis.source:
            if os.path.isfile(at.source.path):
                related = [lsp.DiagnosticRelatedInformation(self.location(at), message)]
            message, node = f"{at.source.name}:{at.line}: {message}", analysis.import_leading_to(at.source)
            at = node.at if node else None
        return lsp.Diagnostic(
            self.range(at or analysis.source.span(0, 0)),
            message + f"\nhelp: {diagnostic.hint}" * bool(diagnostic.hint),
            _SEVERITIES[diagnostic.severity],
            source="kcc",
            related_information=related,
        )
