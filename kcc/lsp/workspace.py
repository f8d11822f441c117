"""The files that an editor works on. Text that is open wins over what is on disk."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from kcc.diagnostics import CompileError, Position, Source
from kcc.front import syntax
from kcc.front.files import sources_under
from kcc.front.parse.source import read_source, tidy
from kcc.lsp.analysis import Analysis
from kcc.options import Options


class Workspace:
    """Every path here is a real path, so that one file is one `Source`, however it was imported."""

    def __init__(self, options: Options, folders: Callable[[], list[Path]] = list) -> None:
        self.options, self._folders = options, folders
        self.open: dict[str, str] = {}
        self._analyses: dict[str, Analysis] = {}

    def read(self, path: str | Path, name: str = "", wanted_at: Position | None = None) -> Source:
        real = str(path) if str(path) in self.open else os.path.realpath(path)
        if real in self.open:
            return tidy(Source(real, os.path.basename(real), self.open[real]))
        return read_source(Path(real), os.path.basename(real), wanted_at)

    def analysis(self, path: str) -> Analysis:
        """The last one is kept for as long as none of its files changes."""
        if not (path in self._analyses and self._is_current(self._analyses[path])):
            self._analyses[path] = Analysis(self.read(path), self.options, self.read)
        return self._analyses[path]

    def _is_current(self, analysis: Analysis) -> bool:
        files = analysis.files.values()
        if any(isinstance(x, syntax.Import) and x not in file.imported for file in files for x in file.nodes):
            return False  # a missing file may have been made since
        try:
            return all(self.read(source.path) == source for source in analysis.files)
        except CompileError:
            return False

    def mentioning(self, word: str) -> Iterator[Analysis]:
        """Each file that has this text, of those that are open or in the editor's folders."""
        folders = self._folders() or [Path(path).parent for path in self.open if os.path.isabs(path)]
        found = (os.path.realpath(path) for folder in folders for path in sources_under(folder))
        for path in dict.fromkeys([*self.open, *found]):
            with suppress(CompileError):  # it is not text
                text = self.read(path).text
                if word.lower() in text.lower() or not text.isascii():  # a name may have several spellings in Unicode
                    yield self.analysis(path)

    def edited(self, texts: Mapping[str, str]) -> Workspace:
        """A copy in which some files have other text."""
        copy = Workspace(self.options)
        copy.open = self.open | dict(texts)
        return copy
