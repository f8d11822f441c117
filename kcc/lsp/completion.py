"""What could be typed at a cursor. The editor filters the list by what has been typed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from kcc.diagnostics import CompileError
from kcc.front import syntax as s
from kcc.front.check.names import CONSTANTS
from kcc.front.check.programs import COMPANIONS, DERIVATIVES
from kcc.front.files import STANDARD_LIBRARY, File
from kcc.front.parse.keywords import CONTEXTUAL, ITEMS, RESERVED
from kcc.front.types import NAMED_TYPES, AnyType, Array, Bundle, Numeric
from kcc.lsp import builtins
from kcc.lsp.analysis import Analysis
from kcc.lsp.hover import declaration, documentation
from kcc.lsp.resolution import Definition, definition_of, module_definition
from kcc.options import Options


@dataclass(frozen=True)
class Candidate:
    text: str
    kind: str
    detail: str = ""
    doc: str = ""


def completions(
    analysis: Analysis, offset: int, options: Options, is_triggered: bool = False
) -> tuple[list[Candidate], int]:
    """The nearest come first. With the offset at which the text that they replace starts."""
    at = analysis.source.span(offset, offset)
    line = at.whole_line[: at.column - 1]
    if path := re.search(r'\bimport\s+"([^"]*)$', line):
        return list(_imports(analysis, options)), offset - len(path[1])
    word = "".join(takewhile(lambda letter: f"a{letter}".isidentifier(), reversed(line)))[::-1]
    start, before = offset - len(word), line.removesuffix(word)
    in_comment = any(x.at.start < offset < x.at.stop + x.at.text.startswith("//") for x in analysis.tree.comments)
    if in_comment or word[:1].isdigit() or re.sub(r"/\*.*?\*/|\\.", "", line).count('"') % 2:
        return [], start
    if re.search(r"(^|[;{}]|@\w+(\(.*\))?)\s*@$", before):
        return [Candidate(name, "keyword", doc=doc) for name, doc in builtins.ATTRIBUTES.items()], start
    follows_dot = re.search(r"(?<!\.)\.$", before)
    if is_triggered and not follows_dot:  # a character such as the `/` of `a / b` asked, and not the user
        return [], start
    if re.search(r"@(adjoint|tangent)\(\s*$", before):
        return [each for each in _items(analysis, analysis.file) if each.kind in ("function", "module")], start
    found = _members(analysis, start) if follows_dot else _names(analysis, start)
    distinct: dict[str, Candidate] = {}
    for candidate in found:
        distinct.setdefault(candidate.text, candidate)
    return list(distinct.values()), start


def _imports(analysis: Analysis, options: Options) -> Iterator[Candidate]:
    own = Path(analysis.source.path)
    for folder in (own.parent, *map(Path, options.include)):
        yield from (Candidate(path.name, "file") for path in sorted(folder.glob("*.k")) if path != own)
    yield from (Candidate(f"std/{path.name}", "file") for path in sorted(STANDARD_LIBRARY.glob("[!_]*.k")))


def _candidate(analysis: Analysis, definition: Definition) -> Candidate:
    detail = " ".join(declaration(analysis, definition).split())
    return Candidate(definition.name, definition.kind, detail, documentation(definition))


def _members(analysis: Analysis, start: int) -> Iterator[Candidate]:
    """If nothing follows the dot yet, the parser has made up a name, or has taken the next line's first."""
    member = next((each for each in analysis.names.occurrences if each.at.start >= start), None)
    if member and member.module:
        yield from _items(analysis, member.module)
    rules = {each.name for item in analysis.nodes_at(start - 1) for each in getattr(item, "attributes", ())}
    owner = analysis.definition_at(member.base.stop - 1) if member and member.base else None
    if owner and isinstance(owner.node, s.Kernel):
        yield from (Candidate(name, "function") for name, mode in DERIVATIVES.items() if mode in rules)
    for type in analysis.types_of(member.base) if member and member.base else ():
        for each in analysis.members(type).values():
            if each.name[0] != "_" or not analysis.files[each.at.source].is_library:
                yield _candidate(analysis, each)
        yield from _components(type)
        if isinstance(type, Array | Bundle):
            yield from (Candidate(name, "member") for name, modes in COMPANIONS.items() if rules.intersection(modes))


def _components(type: AnyType) -> Iterator[Candidate]:
    if isinstance(type, Numeric) and len(type.shape) == 1:
        yield from (Candidate(letter, "member", str(type.element)) for letter in "xyzw"[: type.shape[0]])


def _items(analysis: Analysis, file: File) -> Iterator[Candidate]:
    yield from (_candidate(analysis, module_definition(file, alias)) for alias in file.modules if file is analysis.file)
    for name in dict.fromkeys([*(file.items if file is analysis.file else ()), *file.visible_names(in_modules=False)]):
        with suppress(CompileError):  # it is defined twice
            if name.isidentifier() and (item := file.find(name, file.source.span(0, 0), (s.Item,))):
                yield _candidate(analysis, definition_of(item))


def _names(analysis: Analysis, start: int) -> Iterator[Candidate]:
    code = analysis.source.text[:start].rstrip()
    if not any(node.span.start < start and _holds(node, len(code)) for node in analysis.tree.nodes):
        yield from (Candidate(word, "keyword") for word in (*ITEMS, "program"))
        return
    for definition, visible in reversed(analysis.names.locals):
        if start in visible and definition.at.start != start and definition.name.isidentifier():
            yield _candidate(analysis, definition)
    yield from _items(analysis, analysis.file)
    yield from (Candidate(name, "function", call, doc) for name, (call, doc) in builtins.FUNCTIONS.items())
    yield from (Candidate(name, "constant") for name in CONSTANTS)
    yield from (Candidate(name, "type") for name in (*NAMED_TYPES, "tile"))
    yield from (Candidate(word, "keyword") for word in sorted({*RESERVED, *CONTEXTUAL}))


def _holds(item: s.Node, offset: int) -> bool:
    """An item that is not closed yet also holds what comes after it."""
    return offset < item.span.stop or (offset == item.span.stop and not item.span.text.endswith(("}", ";")))
