"""Describes a name or an expression in Markdown."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

from kcc.diagnostics import Position
from kcc.front import syntax as s
from kcc.front.types import AnyType
from kcc.lsp import builtins
from kcc.lsp.analysis import Analysis
from kcc.lsp.resolution import Definition, Occurrence


def hover(analysis: Analysis, offset: int) -> tuple[str, Position] | None:
    """The text, and the span that it is about."""
    source = analysis.source
    match list(analysis.nodes_at(offset))[-1:]:
        case [s.Attribute(name=name, at=place)] if name in builtins.ATTRIBUTES:
            return builtins.ATTRIBUTES[name], place
    occurrence = analysis.occurrence_at(offset)
    if occurrence and offset < occurrence.at.stop and (text := _of_name(analysis, occurrence)):
        return text, occurrence.at
    around = (at for at in analysis.types if at.source == source and at.start <= offset < at.stop)
    if (at := min(around, key=lambda at: at.length, default=None)) and not source.text[offset].isspace():
        return _code(_listed(analysis.types[at])), at
    return None


def _of_name(analysis: Analysis, occurrence: Occurrence) -> str:
    if definition := analysis.definition(occurrence):
        return f"{_code(declaration(analysis, definition))}\n\n{documentation(definition)}".strip()
    if not occurrence.base and occurrence.name in builtins.FUNCTIONS:
        call, doc = builtins.FUNCTIONS[occurrence.name]
        return f"{_code(call)}\n\n{doc}"
    return ""


def declaration(analysis: Analysis, definition: Definition) -> str:
    """As it was written, without a body, and with what the checker worked out."""
    node, name = definition.node, definition.name
    if definition.kind == "dimension":
        return f"{name}: {_listed(analysis.types.get(definition.at, ())) or 'i32'}  // a dimension of {node.span.text}"
    match node:
        case s.Routine():
            return node.span.text[: node.body.span.start - node.span.start].rstrip()
        case s.Const() if not isinstance(node.value, s.Literal) and (values := analysis.values(node)):
            return f"{node.span.text}  // {', or as a float '.join(map(str, values))}"
        case s.Item() | s.Import():
            return textwrap.dedent(" " * (node.span.column - 1) + node.span.text)
        case s.Declaration(pattern=s.Name(), type=s.Expr() as spelled):
            return f"{node.keyword} {name}: {spelled.at.text}"
    keyword = f"{node.keyword} " if isinstance(node, s.Declaration) else ""
    types = _listed(analysis.types.get(definition.at, ()))
    return keyword + name + f": {types}" * bool(types)


def documentation(definition: Definition) -> str:
    """Its `///` comments, or else the comment that ends its line."""
    node = definition.node
    if definition.kind == "dimension":
        return ""
    if isinstance(node, s.Item) and node.doc:
        return node.doc
    end = node.span.end
    remark = re.match(r"[,\s]*//+(.*)", end.whole_line[end.column - 1 :])
    return remark[1].strip() if remark else ""


def _listed(types: Iterable[AnyType]) -> str:
    return " | ".join(dict.fromkeys(map(str, types)))


def _code(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", text)))
    return f"{fence}kcc\n{text}\n{fence}"
