"""Finds what each name in a file refers to, from its syntax alone.

The checker knows this too, but only for code that it reaches: not after an error, nor in a generic's unused arms. A
rename must miss nothing. Members do need types, so they are left for `Analysis` to finish.
"""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Literal

from kcc.diagnostics import CompileError, Position, Source
from kcc.front import syntax as s
from kcc.front.check.names import find_item
from kcc.front.files import File
from kcc.front.parse.parser import lexer

Kind = Literal[
    "variable", "parameter", "dimension", "generic", "member", "constant", "type", "struct", "function", "module"
]
_KINDS: dict[type[s.Node], Kind] = {s.Const: "constant", s.Alias: "type", s.Struct: "struct", s.Bundle: "struct"}
_VARIABLES = ("variable", "parameter", "dimension", "member")


@dataclass(frozen=True)
class Definition:
    at: Position
    """Of its name."""
    name: str = field(compare=False)
    kind: Kind = field(compare=False)
    node: s.Node = field(compare=False)
    """What declares it. For a dimension, that is the first parameter that names it."""


@dataclass(frozen=True)
class Occurrence:
    at: Position
    name: str
    definition: Definition | None = None
    base: Position | None = None
    """For a member, the expression whose type has it."""
    module: File | None = None
    """For a module's item, that module."""


def definition_of(item: s.Item) -> Definition:
    return Definition(item.at, item.name, _KINDS.get(type(item), "function"), item)


def module_definition(file: File, alias: str) -> Definition:
    node = next(node for node in file.imported if node.alias and node.alias.text == alias)
    assert node.alias
    return Definition(node.alias.at, alias, "module", node)


class Resolution:
    def __init__(self, file: File, files: Mapping[Source, File], is_function: Callable[[Position], bool]) -> None:
        """`is_function` says whether the variable that is declared at a place holds a function."""
        self._file, self._files, self._is_function = file, files, is_function
        self._names = ChainMap[str, Definition]()
        self._visible = Position(file.source, 1, 1, len(file.source.text))
        self.occurrences: list[Occurrence] = []
        self.locals: list[tuple[Definition, range]] = []
        """With the offsets at which each can be used."""

    def resolve_file(self) -> Resolution:
        for node in self._file.nodes:
            if isinstance(node, s.Item):
                self._note(definition_of(node))
                self._item(node)
            elif isinstance(node, s.Import) and node.alias:
                self._note(Definition(node.alias.at, node.alias.text, "module", node))
        self.occurrences.sort(key=lambda each: each.at.start)
        return self

    def names_of(self, template: s.Template | s.FunctionType) -> dict[str, Definition]:
        """Its generics, its parameters or members, and its dimensions."""
        inner = Resolution(self._files[template.at.source], self._files, self._is_function)
        inner._head(template)
        return dict(inner._names)

    @contextmanager
    def _scope(self, node: s.Node) -> Iterator[None]:
        outer = self._names, self._visible
        self._names, self._visible = self._names.new_child(), node.span
        yield
        self._names, self._visible = outer

    def _note(self, definition: Definition) -> None:
        self.occurrences.append(Occurrence(definition.at, definition.name, definition))

    def _define(self, definition: Definition, since: int | None = None) -> None:
        if definition.name != "_":
            self._note(definition)
            self._names[definition.name] = definition
            stop = self._visible.stop + (not self._visible.text.endswith("}"))
            self.locals.append((definition, range(self._visible.start if since is None else since, stop)))

    def _declare(self, pattern: s.Node, declaration: s.Node, since: int) -> None:
        if isinstance(pattern, s.Name):
            self._define(Definition(_words(pattern)[0][1], pattern.text, "variable", declaration), since)
        for part in pattern.children():
            self._declare(part, declaration, since)

    def _item(self, item: s.Item) -> None:
        match item:
            case s.Const():
                self._type(item.type)
                self._walk(item.value)
            case s.Alias():
                self._type(item.type)
            case s.Template():
                self._template(item)

    def _template(self, template: s.Template) -> None:
        for attribute in template.attributes if isinstance(template, s.Routine) else ():
            if attribute.argument and (target := s.dotted(attribute.argument)):
                self._path(target, "launch")
        with self._scope(template):
            self._head(template)
            if isinstance(template, s.Routine):
                self._type(template.result)
                self._launch(template.grid or [] if isinstance(template, s.Kernel) else [], template.body)

    def _head(self, head: s.Template | s.FunctionType) -> None:
        for generic in head.generics if isinstance(head, s.Template) else ():
            self._walk(*generic.choices)
            self._define(Definition(generic.at, generic.name, "generic", generic))
        for parameter in head.parameters:
            self._walk(parameter.default)
        is_struct = isinstance(head, s.Struct)
        for parameter in head.parameters if is_struct else ():  # its extents see constants, and not its members
            self._type(parameter.type)
        for parameter in head.parameters:
            kind: Kind = "member" if isinstance(head, s.Struct | s.Bundle) else "parameter"
            self._define(Definition(parameter.at, parameter.name, kind, parameter))
        for parameter in () if is_struct else head.parameters:
            self._type(parameter.type, dimensions_of=parameter)

    def _type(self, spelled: s.Expr | None, dimensions_of: s.Parameter | None = None) -> None:
        match spelled:
            case s.Name() | s.Instance():
                self._path(spelled, "type")
            case s.Index():
                self._type(spelled.base)
                for extent in spelled.indices:
                    self._extent(extent, dimensions_of)
            case s.Tuple():
                for item in spelled.items:
                    self._type(item)
            case _:
                self._walk(spelled)

    def _extent(self, extent: s.Expr, parameter: s.Parameter | None) -> None:
        """In a parameter, a name that is not yet a value is a new dimension."""
        if parameter and isinstance(extent, s.Operation):
            for operand in extent.operands:
                self._extent(operand, parameter)
            return
        if parameter and isinstance(extent, s.Name):
            found = self._find(extent.text, extent.at, "name")
            if not found or found.kind in ("function", "type", "struct"):
                self._define(Definition(_words(extent)[0][1], extent.text, "dimension", parameter))
                return
        self._walk(extent)

    def _launch(self, grid: Sequence[s.Range], body: s.Block) -> None:
        for axis in grid:
            self._walk(axis.start, axis.stop, axis.step)
        for axis in grid:
            self._declare(axis.name, axis, body.span.start)
        self._walk(body)

    def _walk(self, *nodes: s.Node | None) -> None:
        for node in filter(None, nodes):
            match node:
                case s.Name() | s.Instance():
                    self._path(node, "name")
                case s.Member() if (path := s.dotted(node)) and self._is_module(path.text.partition(".")[0]):
                    self._path(path, "name")
                case s.Member():
                    self._walk(node.base)
                    self.occurrences.append(Occurrence(node.name.at, node.name.text, base=node.base.at))
                case s.Call():
                    self._call(node)
                case s.Lambda():
                    self._template(node.routine)
                case s.FunctionType():
                    with self._scope(node):
                        self._head(node)
                        self._type(node.result)
                case s.Const():
                    self._item(node)
                    self._define(definition_of(node), node.span.stop)
                case s.Declaration():
                    self._type(node.type)
                    self._walk(node.value)
                    end = node.span.end  # one that is half typed goes on to the end of its line
                    rest = 0 if node.span.text.endswith(";") else len(end.whole_line) - end.column + 2
                    self._declare(node.pattern, node, end.start + rest)
                case s.Each():
                    self._walk(*node.attributes, node.source)
                    with self._scope(node):
                        self._declare(node.pattern, node, node.body.span.start)
                        self._walk(node.body)
                case s.For() | s.Launch():
                    self._walk(*node.attributes)
                    with self._scope(node):
                        self._launch([node.range] if isinstance(node, s.For) else node.grid, node.body)
                case s.Block():
                    with self._scope(node):
                        self._walk(*node.statements)
                case _:
                    self._walk(*node.children())

    def _call(self, call: s.Call) -> None:
        callee = None
        if isinstance(call.callee, s.Name | s.Instance):
            callee = self._path(call.callee, "launch")
        else:
            self._walk(call.callee)
        for argument in call.arguments:
            if isinstance(argument, s.Named):
                name, taken = argument.name, callee and signature_of(callee)
                found = self.names_of(taken).get(name.text) if taken else None
                self.occurrences.append(Occurrence(name.at, name.text, found, base=None if taken else call.at))
            self._walk(argument.value if isinstance(argument, s.Named) else argument)

    def _is_module(self, name: str) -> bool:
        return name in self._file.modules and name not in self._names

    def _path(self, path: s.Name | s.Instance, use: str) -> Definition | None:
        """A name that may have dots. Returns the last item or variable that it names."""
        words, module, last = _words(path), None, None
        for number, (name, at) in enumerate(words):
            is_last, file = number == len(words) - 1, module or self._file
            if number and not module:
                self.occurrences.append(Occurrence(at, name, base=words[0][1].through(words[number - 1][1])))
                continue
            if not is_last and name in file.modules:
                last, inner = module_definition(file, name), file.modules[name]
            elif module:
                prefix = ".".join(word for word, _ in words[: number + 1])
                last, inner = self._find(prefix, at, use if is_last else "name"), None
            else:
                last, inner = self._find(name, at, use if is_last else "name"), None
            self.occurrences.append(Occurrence(at, name, last, module=module))
            module = inner
        if isinstance(path, s.Instance):
            self._walk(*path.arguments)
        return last

    def _find(self, name: str, at: Position, use: str) -> Definition | None:
        """As in the checker, a variable hides no type, and no function unless it holds one."""
        if local := self._names.get(name):
            is_value = local.kind in (*_VARIABLES, "constant")
            if use == "name" or not is_value or (use == "launch" and self._holds_function(local)):
                return local
        if use == "name" and name in self._file.modules:
            return module_definition(self._file, name)
        with suppress(CompileError):  # it is defined twice
            for each in (use, "launch") if use == "name" else (use,):
                if item := find_item(self._file, name, at, each):
                    return definition_of(item)
        return None

    def _holds_function(self, local: Definition) -> bool:
        return bool(signature_of(local)) or (local.kind == "variable" and self._is_function(local.at))


def signature_of(definition: Definition) -> s.Template | s.FunctionType | None:
    """What lists the parameters of a function, a constructor, or a variable that holds a function."""
    match definition.node:
        case s.Template() as found:
            return found
        case s.Parameter(type=s.FunctionType() as spelled) | s.Declaration(type=s.FunctionType() as spelled):
            return spelled
        case s.Declaration(value=s.Lambda(routine=routine)):
            return routine
    return None


def _words(path: s.Name | s.Instance) -> list[tuple[str, Position]]:
    """Each name between the dots, and where it stands. One that is yet to be typed stands at the end."""
    at, names = path.at, path.text.split(".")
    if at.text == path.text and len(names) == 1:
        return [(path.text, at)]
    tokens = lexer().tokens(at.source, at.start, at.stop)
    places = [token.at for token in tokens if token.type.endswith("NAME") or token.text in ("vec", "mat")]
    return list(zip(names, [*places, *[at.end] * len(names)], strict=False))
