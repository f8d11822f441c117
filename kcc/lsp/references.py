"""Finds the uses of a name in every file, and renames them."""

from __future__ import annotations

import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby

from kcc.diagnostics import Diagnostic, Position, error
from kcc.front.parse.keywords import RESERVED
from kcc.lsp.analysis import Analysis, is_shipped
from kcc.lsp.resolution import Definition
from kcc.lsp.workspace import Workspace


def references(workspace: Workspace, here: Analysis, definition: Definition) -> list[Position]:
    """The definition is among them."""
    return _places(_seeing(workspace, here, definition), definition)


def _places(seeing: Sequence[Analysis], definition: Definition) -> list[Position]:
    found = [definition.at]
    for analysis in seeing:
        named = (each for each in analysis.names.occurrences if each.name == definition.name)
        found += (each.at for each in named if definition in analysis.definitions(each))
    return sorted(set(found), key=lambda at: (at.source.path, at.start))


def _seeing(workspace: Workspace, here: Analysis, definition: Definition) -> list[Analysis]:
    """The files that could use it. Besides an item's, a parameter's name is used by callers that name arguments."""
    if definition.kind == "variable":
        return [here]
    home = definition.at.source
    imported = (x.path for x, file in here.files.items() if not file.is_library and definition.name in x.text)
    near = [here, *map(workspace.analysis, [home.path, *imported])]
    return [each for each in dict.fromkeys([*near, *workspace.mentioning(definition.name)]) if home in each.files]


def check_renamable(definition: Definition | None) -> Definition:
    if not definition:
        raise error("there is no name of yours here to rename", None)
    if is_shipped(definition.at.source):
        raise error(f"`{definition.name}` belongs to the standard library", None)
    return definition


def rename(workspace: Workspace, here: Analysis, definition: Definition, name: str) -> list[Position]:
    """The places to change. Raises a `CompileError` if the program would then mean something else."""
    if not name.isidentifier() or name == "_":
        raise error(f"`{name}` is not a name", None)
    if name == definition.name:
        return []
    if name in RESERVED:
        raise error(f"`{name}` is a reserved word", None)
    seeing = _seeing(workspace, here, definition)
    places = _places(seeing, definition)
    for analysis in seeing:
        _check_all_are_found(analysis, definition)
    edits = {source: list(own) for source, own in groupby(places, lambda at: at.source)}
    renamed = workspace.edited({source.path: _replaced(source.text, own, name) for source, own in edits.items()})
    if definition.kind != "variable":  # the new name may take over a use in a file that has no edit
        others = workspace.mentioning(unicodedata.normalize("NFKC", name))
        seeing += (each for each in others if definition.at.source in each.files and each not in seeing)
    shifts = {source: list(accumulate((len(name) - x.length for x in own), initial=0)) for source, own in edits.items()}

    def moved(at: Position) -> int:
        earlier = bisect_left(edits.get(at.source, ()), at.start, key=lambda place: place.start)
        return at.start + (shifts[at.source][earlier] if earlier else 0)

    for before in seeing:
        after = renamed.analysis(before.source.path)
        _check_no_new_errors(before.tree.diagnostics, after.tree.diagnostics)
        old, new = _bindings(before, moved), _bindings(after, lambda at: at.start)
        for clash in (each.at for each, x, y in zip(before.names.occurrences, old, new, strict=False) if x != y):
            raise error(f"`{name}` would clash with the name at {clash.source.name}:{clash.line}", None)
    # Only the checker sees a use through a generic or a function value. It checks a file's plain imports with it.
    imported = {file.source for each in seeing for ring in each.file.rings[1:] for file in ring}
    for before in [each for each in seeing if each.source not in imported] or [here]:
        if found := renamed.analysis(before.source.path).diagnostics:
            _check_no_new_errors(before.diagnostics, found)
    return places


def _check_no_new_errors(old: Sequence[Diagnostic], new: Sequence[Diagnostic]) -> None:
    if len(new) > len(old):
        known = {each.message for each in old}
        raise error(f"after that, {next((x for x in new if x.message not in known), new[-1]).message}", None)


def _check_all_are_found(analysis: Analysis, definition: Definition) -> None:
    if not analysis.tree.is_whole:
        raise error(f"mend the syntax errors in {analysis.source.name} first", None)
    is_member = definition.kind in ("member", "dimension")
    for each in analysis.names.occurrences if is_member else ():
        if each.base and each.name == definition.name:
            found = analysis.definitions(each)
            if not analysis.types_of(each.base) or (definition in found and len(found) > 1):
                raise error(f"cannot tell whose member is meant at {analysis.source.name}:{each.at.line}", None)


def _replaced(text: str, places: Sequence[Position], name: str) -> str:
    for at in reversed(places):
        text = text[: at.start] + name + text[at.stop :]
    return text


def _bindings(analysis: Analysis, offset: Callable[[Position], int]) -> Iterator[tuple[str, int] | None]:
    """The file and the offset of what each name refers to. A member gives None."""
    for each in analysis.names.occurrences:
        yield (each.definition.at.source.path, offset(each.definition.at)) if each.definition else None
