"""Finds the uses of a name in every file, and renames them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby

from kcc.diagnostics import Position, error
from kcc.front.parse.keywords import RESERVED
from kcc.lsp.analysis import Analysis, is_shipped
from kcc.lsp.resolution import Definition
from kcc.lsp.workspace import Workspace


def references(workspace: Workspace, here: Analysis, definition: Definition) -> list[Position]:
    """The definition is among them."""
    found = [definition.at]
    for analysis in _seeing(workspace, here, definition):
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
    seeing, places = _seeing(workspace, here, definition), references(workspace, here, definition)
    for analysis in seeing:
        _check_all_are_found(analysis, definition)
    by_file = groupby(places, lambda at: at.source)
    renamed = workspace.edited({source.path: _replaced(source.text, list(own), name) for source, own in by_file})
    if definition.kind != "variable":  # the new name may take over a use in a file that has no edit
        others = workspace.mentioning(unicodedata.normalize("NFKC", name))
        seeing += (each for each in others if definition.at.source in each.files and each not in seeing)
    is_item = any(node.span == definition.node.span for node in here.files[definition.at.source].nodes)
    for before in seeing:
        after = renamed.analysis(before.source.path)
        rows = zip(before.names.occurrences, _bindings(before), _bindings(after), strict=False)
        for clash in (occurrence.at for occurrence, old, new in rows if old != new):
            raise error(f"`{name}` would clash with the name at {clash.source.name}:{clash.line}", None)
        own = (file for ring in before.file.rings for file in ring if not file.is_library)
        if is_item and any(name in file.items or name in file.modules for file in own):
            raise error(f"`{name}` is already defined", None)
    if not is_item and definition.kind != "variable":  # two parameters or members may now have one name
        old, new = (each.analysis(definition.at.source.path).diagnostics for each in (workspace, renamed))
        for message in {each.message for each in new} - {each.message for each in old} if len(new) > len(old) else ():
            raise error(f"after that, {message}", None)
    return places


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


def _bindings(analysis: Analysis) -> Iterator[tuple[str, int, int] | None]:
    """What each name but a member refers to, in terms that a rename leaves alone: a file, a line and a word."""
    for occurrence in analysis.names.occurrences:
        if at := occurrence.definition and occurrence.definition.at:
            yield at.source.path, at.line, len(re.findall(r"\w+", at.whole_line[: at.column - 1]))
        else:
            yield None
