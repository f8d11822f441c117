"""Finds and parses a file's imports, and says what each name means in each file.

A file sees its own items, then those of the files that it imports, nearest first. So a helper in a library never
clashes with a user's own name. In kcc's libraries, a name that starts with `_` is hidden from users.

A file that is imported `as` a name is a module: its items are reached only through that name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path

from kcc.diagnostics import CompileError, Diagnostic, Position, Source, error
from kcc.front import syntax
from kcc.front.parse.parser import parse_file
from kcc.front.parse.source import read_source, tidy
from kcc.front.spelling import did_you_mean

STANDARD_LIBRARY = Path(__file__).parents[1] / "std"

# In kcc's own libraries, only an item starts with a word at the start of a line.
_ITEM_START = re.compile(
    r"^(?:///.*\n)*(?:@.*\n)*(?:@.*?)?(import|const|type|struct|bundle|fn|kernel|program) +(\w*)", re.MULTILINE
)

_FIRST_STANDARD_NAMES = frozenset(
    {"svd", "polar", "eigh", "solve", "cholesky", "uniform", "normal"}
    | {"quat_mul", "quat_rotate", "quat_inverse", "quat_from_axis_angle", "quat_to_matrix"}
)
"""Any other name of `std/` yields to a user's item, however far away, so that adding one changes no program."""


@dataclass(eq=False)
class File:
    source: Source
    is_library: bool
    """It ships with kcc. An item is then parsed and checked only when it is used, and a bare `-D` does not reach it."""
    nodes: list[syntax.Node] = field(default_factory=list)
    """Its imports and items, in order. A library has only its imports here."""
    imported: dict[syntax.Import, File] = field(default_factory=dict)
    imports: list[File] = field(default_factory=list)
    modules: dict[str, File] = field(default_factory=dict)
    items: dict[str, syntax.Item] = field(default_factory=dict)
    unparsed: dict[str, tuple[int, int]] = field(default_factory=dict)

    def item(self, name: str) -> syntax.Item | None:
        if name not in self.items and name in self.unparsed:
            (parsed,) = _parse_part(self.source, *self.unparsed[name])
            assert isinstance(parsed, syntax.Item)
            self.items[name] = parsed
        return self.items.get(name)

    @cached_property
    def rings(self) -> list[list[File]]:
        """This file, then its imports, then theirs."""
        rings, seen = [[self]], {self}
        while ring := [new for new in dict.fromkeys(f for file in rings[-1] for f in file.imports) if new not in seen]:
            rings.append(ring)
            seen.update(ring)
        return rings

    def find(self, name: str, at: Position, kinds: tuple[type[syntax.Item], ...]) -> syntax.Item | None:
        alias, dot, rest = name.partition(".")
        if dot:
            module = self.modules.get(alias)
            is_hidden = module and module.is_library and rest.startswith("_") and not self.is_library
            return module.find(rest, at, kinds) if module and not is_hidden else None
        rings = self.rings
        if name not in _FIRST_STANDARD_NAMES and not self.is_library:
            rings = [*([file for file in ring if not file.is_library] for ring in rings), *rings]
        for ring in rings:
            found = [(file, item) for file in ring if (item := file.item(name)) and isinstance(item, kinds)]
            own = [pair for pair in found if not pair[0].is_library]
            found = own if own or (name.startswith("_") and not self.is_library) else found
            if len(found) > 1:
                places = " and ".join(file.source.name for file, _ in found[:2])
                raise error(f"`{name}` is defined in both {places}", at, "rename one of them")
            if found:
                return found[0][1]
        return None

    def visible_names(self, in_modules: bool = True) -> Iterator[str]:
        files = (file for ring in self.rings for file in ring)
        yield from (name for file in files for name in (*file.items, *file.unparsed) if name[0] != "_")
        for alias, module in self.modules.items() if in_modules else ():
            yield from (f"{alias}.{name}" for name in module.visible_names(in_modules=False))


@dataclass
class Files:
    """A main file and all that it imports, directly or not."""

    files: list[File]
    diagnostics: list[Diagnostic] = field(default_factory=list)
    is_whole: bool = True
    """All were found and parsed, so they can be checked."""


def read_files(main: Path | Source, include: Sequence[str], is_library: bool = False) -> Files:
    source = tidy(main) if isinstance(main, Source) else read_source(main, _file_name(main))
    found = follow_imports(File(source, is_library), include)
    if not found.is_whole:
        raise CompileError(found.diagnostics)
    return found


def follow_imports(
    main: File,
    include: Sequence[str],
    read: Callable[[Path, str, Position], Source] = read_source,
    parse: Callable[[Source], syntax.Tree] = parse_file,
) -> Files:
    """Goes on after any error. An editor gives its own `read` and `parse`, for text that is unsaved or half typed."""
    found, by_path = Files([main]), {os.path.realpath(main.source.path): main}
    for file in found.files:
        tree = _outline(file) if file.is_library else parse(file.source)
        file.nodes = tree.nodes
        found.diagnostics += (*tree.diagnostics, *_declare(file, tree.nodes))
        found.is_whole &= tree.is_whole
        for node in (node for node in tree.nodes if isinstance(node, syntax.Import)):
            try:
                path, name = _locate(node, file.source, include)
                if (key := os.path.realpath(path)) not in by_path:
                    is_standard = path.is_relative_to(STANDARD_LIBRARY)
                    by_path[key] = File(read(path, name, node.at), file.is_library or is_standard)
                    found.files.append(by_path[key])
            except CompileError as failure:
                found.diagnostics += failure.diagnostics
                found.is_whole = False
                continue
            file.imported[node] = by_path[key]
            if node.alias:
                file.modules.setdefault(node.alias.text, by_path[key])
            else:
                file.imports.append(by_path[key])
    return found


def sources_under(folder: Path) -> Iterator[Path]:
    """Its `.k` files at any depth, but none in a hidden folder or a virtual environment."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(x for x in folders if x[0] != "." and not os.path.exists(Path(parent, x, "pyvenv.cfg")))
        yield from (Path(parent, name) for name in sorted(names) if name.endswith(".k") and name[0] != ".")


def _declare(file: File, nodes: Sequence[syntax.Node]) -> Iterator[Diagnostic]:
    places: dict[str, Position] = {}
    for node in nodes:
        if isinstance(node, syntax.Item):
            name, at = node.name, node.at
            file.items.setdefault(name, node)
        elif isinstance(node, syntax.Import) and node.alias:
            name, at = node.alias.text, node.alias.at
        else:
            continue
        if (earlier := places.setdefault(name, at)) is not at:
            yield redefinition(name, at, earlier)


def _file_name(path: Path) -> str:
    """The file's name, decoded as UTF-8 whatever the locale."""
    return os.fsencode(path.name).decode(errors="replace")


def redefinition(name: str, at: Position, earlier: Position) -> Diagnostic:
    place = f"line {earlier.line}" if earlier.source is at.source else f"{earlier.source.name}:{earlier.line}"
    return Diagnostic(f"`{name}` is already defined, at {place}", at, "give each its own name")


@lru_cache(maxsize=2048)
def _parse_part(source: Source, start: int, stop: int) -> list[syntax.Node]:
    tree = parse_file(source, start, stop)
    if errors := [each for each in tree.diagnostics if each.severity == "error"]:
        raise CompileError(errors)
    return tree.nodes


def _outline(file: File) -> syntax.Tree:
    """Note where a library's items are, and parse only its imports."""
    text, imports = file.source.text, []
    starts = list(_ITEM_START.finditer(text))
    for match, stop in zip(starts, [*(match.start() for match in starts[1:]), len(text)], strict=False):
        if match[1] == "import":
            imports += _parse_part(file.source, match.start(), stop)
        else:
            file.unparsed[match[2]] = (match.start(), stop)
    return syntax.Tree(imports, [], [])


def _locate(node: syntax.Import, importer: Source, include: Sequence[str]) -> tuple[Path, str]:
    """An import's path, and its name, which is the same wherever the build runs."""
    if node.path.startswith("std/"):
        candidates = [(STANDARD_LIBRARY / node.path.removeprefix("std/"), node.path)]
    else:
        beside = (Path(importer.path).parent / node.path, os.path.join(os.path.dirname(importer.name), node.path))
        candidates = [beside, *((Path(folder, node.path), node.path) for folder in include)]
    for path, name in candidates:
        if os.path.isfile(path):
            return path, path.name if os.path.isabs(name) else Path(os.path.normpath(name)).as_posix()
    nearby = [f"std/{path.name}" for path in STANDARD_LIBRARY.glob("[!_]*.k")]
    if os.path.isdir(folder := candidates[0][0].parent):
        nearby += (os.path.join(os.path.dirname(node.path), path.name) for path in folder.glob("*.k"))
    hint = did_you_mean(node.path, nearby) or "a path is relative to this file, or to a folder given with -I"
    raise error(f"cannot find {node.path!r}", node.at, hint)
