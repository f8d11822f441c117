"""The call that a cursor is in, and which of its parameters is being typed."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from kcc.diagnostics import CompileError
from kcc.front import syntax as s
from kcc.front.check.programs import DERIVATIVES
from kcc.front.parse.parser import lexer
from kcc.front.parse.tokens import CLOSERS, OPENERS, Token
from kcc.front.types import NAMED_TYPES
from kcc.lsp import builtins
from kcc.lsp.analysis import Analysis
from kcc.lsp.hover import documentation
from kcc.lsp.resolution import Definition, signature_of


@dataclass(frozen=True)
class Signature:
    label: str
    parameters: list[str]
    doc: str
    active: int


@dataclass
class _Bracket:
    opener: str
    callee: Token | None
    commas: int = 0
    argument: list[Token] = field(default_factory=list)
    """The tokens since the last comma."""


def signature(analysis: Analysis, offset: int) -> Signature | None:
    for bracket in reversed(_open_brackets(analysis, offset)):
        if bracket.opener == "{":
            break
        if bracket.opener == "(" and bracket.callee and (found := _of_callee(analysis, bracket.callee)):
            start, parameters, end, doc = found
            names, words = [each.partition(":")[0] for each in parameters], [each.text for each in bracket.argument]
            active = names.index(words[0]) if words[1:2] == ["="] and words[0] in names else bracket.commas
            return Signature(f"{start}({', '.join(parameters)}){end}", parameters, doc, active)
    return None


def _open_brackets(analysis: Analysis, offset: int) -> list[_Bracket]:
    """From the tokens, since the tree ends a call that is half typed at its last token, short of the cursor."""
    start = max((node.span.start for node in analysis.tree.nodes if node.span.start <= offset), default=0)
    stack, name = [_Bracket("", None)], None
    with suppress(CompileError):  # the cursor is in a comment
        for token in lexer().tokens(analysis.source, start, offset)[:-1]:
            is_generic = name and (
                name.type == "GENERIC_NAME" or name.text in ("vec", "mat") or stack[-1].opener == "<"
            )
            stack[-1].argument.append(token)
            if token.text in OPENERS or (token.text == "<" and is_generic):
                stack.append(_Bracket(token.text, name))
            elif token.text in (">", ">>") and stack[-1].opener == "<":
                name = stack[-min(len(token.text), len(stack) - 1)].callee
                del stack[max(1, len(stack) - len(token.text)) :]
                continue
            elif token.text in CLOSERS and stack[1:]:
                stack.pop()
            elif token.text == ",":
                stack[-1].commas, stack[-1].argument = stack[-1].commas + 1, []
            name = token if token.type.endswith("NAME") or token.text in ("vec", "mat") else None
    return stack[1:]


def _of_callee(analysis: Analysis, callee: Token) -> tuple[str, list[str], str, str] | None:
    """What stands before its parameters, each of those, what follows them, and its doc."""
    occurrence = analysis.occurrence_at(callee.at.start)
    if occurrence and occurrence.base and callee.text in DERIVATIVES:
        occurrence = analysis.occurrence_at(occurrence.base.stop - 1)
    definition = _aliased(analysis, occurrence.definition if occurrence else None)
    if definition and (head := signature_of(definition)) and definition.at != callee.at:
        generics = [each.span.text for each in head.generics] if isinstance(head, s.Template) else []
        start = callee.text + f"<{', '.join(generics)}>" * bool(generics)
        end = ""
        if isinstance(head, s.Routine | s.FunctionType) and head.result:
            end = f" {'yields' if head.kind == 'iterator' else '->'} {head.result.at.text}"
        return start, [" ".join(each.span.text.split()) for each in head.parameters], end, documentation(definition)
    return None if definition else _of_built_in(callee.text)


def _of_built_in(name: str) -> tuple[str, list[str], str, str] | None:
    if name in builtins.FUNCTIONS:
        call, doc = builtins.FUNCTIONS[name]
        start, _, listed = call.removesuffix(")").partition("(")
        return start, listed.split(", ") if listed else [], "", doc
    if name == "vec":
        return "vec<T, N>", ["components"], "", builtins.CONSTRUCTORS[1]
    if name == "mat":
        return "mat<T, R, C>", ["rows"], "", builtins.CONSTRUCTORS[2]
    if not (type := NAMED_TYPES.get(name)):
        return None
    match type.shape:
        case (length,):
            parameters = [f"{letter}: {type.element}" for letter in "xyzw"[:length]]
        case (rows, _):
            parameters = [f"row{number}" for number in range(rows)]
        case _:
            parameters = ["x"]
    return name, parameters, "", builtins.CONSTRUCTORS[len(type.shape)]


def _aliased(analysis: Analysis, definition: Definition | None) -> Definition | None:
    """What `let g = f;` or `type C = Body;` stands for, if that is written in this file."""
    match definition.node if definition else None:
        case s.Declaration(value=s.Name() as other) | s.Alias(type=s.Name() | s.Instance() as other):
            found = analysis.occurrence_at(other.at.start + len(other.text) - 1)
            if other.at.source == analysis.source and found and found.definition:
                return found.definition
    return definition
