"""The one style: where each rule of the grammar has spaces, and where its lines may break."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

from lark import Tree

from kcc.fmt.comments import comments_before
from kcc.fmt.document import BREAK, MAY_BREAK, SPACE_OR_BREAK, Document, Group, IfBroken, Indent
from kcc.front.parse.tokens import OPENERS, Token

_BRACKETS = {**OPENERS, "<": ">"}
_WITH_LISTS = {
    **dict.fromkeys(("parameters", "group", "tuple_type", "function_type", "call", "module_call"), "("),
    **dict.fromkeys(("array", "index", "array_type"), "["),
    **dict.fromkeys(("struct_item", "bundle_item"), "{"),
    **dict.fromkeys(("generics", "instance", "shaped_type", "generic_type"), "<"),
}
_UNBROKEN = frozenset({"generics", "instance", "shaped_type", "generic_type", "array_type"})
_NO_SPACES = frozenset({"unary", "attribute"})
_NO_SPACE_BEFORE = frozenset({";", ":", ".", "..", "annotation", "generics", "parameters"})
_ASSIGNMENTS = ("assignment", "declaration", "const_item")
_SHORT_INDEX = 48
_ROUTINES = ("function_item", "kernel_item")
_LAMBDAS = ("function_value", "kernel_value")
_WITH_BLOCKS = frozenset({"if_statement", "for_statement", "while_statement", "kernel_statement", *_LAMBDAS})
_LEVELS = ("||", "&&", "== != < <= > >=", "|", "^", "&", "<< >>", "+ -", "* / % @", "**")
_PRECEDENCE = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}


@dataclass
class _List:
    rule: str
    opener: Token
    items: list[Part]
    commas: list[Token]
    closer: Token


Part: TypeAlias = "Token | Tree[Any] | _List"


def document_of(file: Tree[Any], end: Token) -> Document:
    items, parts = _without_stray_semicolons(file.children), list[Document]()
    for number, item in enumerate(items):
        stands_apart = number > 0 and (_kind(items[number - 1]) in _ROUTINES or _kind(item) in _ROUTINES)
        parts += (*comments_before(_first(item), BREAK, stands_apart or None, keeps_blanks=True), _document(item))
    return [parts, comments_before(end, BREAK, None, keeps_blanks=True)[0]]


def _kind(part: Part) -> str:
    """A token's text, or a rule's name. A name is not told from another."""
    if isinstance(part, Token):
        return "NAME" if part.type.endswith("NAME") else part.text
    return part.data if isinstance(part, Tree) else "list"


def _has_tokens(child: Any) -> bool:
    return isinstance(child, Token) or bool(child is not None and child.children)


def _parts(tree: Tree[Any]) -> list[Part]:
    """Its children, less those with no tokens, and with a bracketed list as one."""
    parts: list[Any] = list(filter(_has_tokens, tree.children))
    if opener := _WITH_LISTS.get(tree.data):
        kinds = list(map(_kind, parts))
        start, stop = kinds.index(opener), kinds.index(_BRACKETS[opener])
        inner = parts[start + 1 : stop]
        parts[start : stop + 1] = [_List(tree.data, parts[start], inner[::2], inner[1::2], parts[stop])]
    return parts


def _first(part: Part) -> Token:
    while isinstance(part, Tree):
        part = next(filter(_has_tokens, part.children))
    return part.opener if isinstance(part, _List) else part


def _last(part: Part) -> Token:
    while isinstance(part, Tree):
        part = _parts(part)[-1]
    return part.closer if isinstance(part, _List) else part


def _without_stray_semicolons(parts: Sequence[Part]) -> list[Part]:
    def holds_a_comment(token: Token) -> bool:
        return bool(token.comments or re.match(r"\s*;[;\s]*/[/*]", token.at.whole_line))

    return [part for part in parts if not isinstance(part, Token) or holds_a_comment(part)]


def _gap(following: Part, usual: Document) -> Document:
    """Inside a statement, so that a new line is indented."""
    token = _first(following)
    if token.comments and token.text in ("{", "else"):
        return comments_before(token, usual)
    return Indent(comments_before(token, usual)) if token.comments or not isinstance(usual, str) else usual


def _space(before: Part, after: Part) -> str:
    if _kind(after) in (".", "..") and isinstance(before, Tree) and (last := _last(before)).text[0].isdigit():
        return " " * (last.text.endswith(".") or _kind(after) == ".")  # or the dot would join the number
    if _kind(before) in (".", ".."):
        return " " * _first(after).text.startswith(".")
    is_suffix = isinstance(after, _List) and after.opener.text != "{"
    return "" if is_suffix or _kind(after) in _NO_SPACE_BEFORE else " "


def _row(parts: Sequence[Part], flat: bool = False, tight: bool = False) -> list[Document]:
    row = [_document(parts[0], flat)]
    for before, part in pairwise(parts):
        row += (_gap(part, "" if tight else _space(before, part)), _document(part, flat))
    return row


def _document(part: Part, flat: bool = False) -> Document:
    """With `flat`, only a comment breaks a line."""
    if isinstance(part, Token):
        return part.at.text
    if isinstance(part, _List):
        return Group(_list(part, flat or part.rule in _UNBROKEN or _is_short_index(part)))
    rule, parts = part.data, _parts(part)
    if rule == "binary":
        return _operators(part, flat)
    if rule == "conditional":
        return _conditional(parts, flat)
    if rule == "block":
        return _block(part, may_stay_on_line=True)
    if rule == "grid":
        return [_row(parts[:2]), _hanging(parts[2::2], parts[3::2], flat)]
    if rule in _ROUTINES:
        return _routine(parts)
    if rule in _WITH_BLOCKS:
        return Group(_row(parts))
    row = _row(parts, flat, tight=rule in _NO_SPACES)
    if rule in _ASSIGNMENTS and _kind(parts[-3]).endswith("="):
        row[-4] = Group(_gap(parts[-2], SPACE_OR_BREAK))  # it breaks only if the value's first piece does not fit
    return row


def _is_short_index(part: _List) -> bool:
    """It reads better whole, so a long line breaks somewhere else."""
    trees = (item for item in part.items if isinstance(item, Tree))
    tokens = (token for tree in trees for token in tree.scan_values(lambda child: isinstance(child, Token)))
    return part.rule == "index" and sum(len(token.text) for token in tokens if token.text != ",") <= _SHORT_INDEX


def _routine(parts: list[Part]) -> Document:
    """A head that is too long breaks in its parameters, before it does in its grid."""
    attributes: list[Document] = []
    if _kind(parts[0]) == "attributes":
        attributes, parts = [_document(parts[0]), comments_before(_first(parts[1]), BREAK)], parts[1:]
    *head, body = parts
    assert isinstance(body, Tree)
    row = [_document(head[0])]
    for before, part in pairwise(head):
        listed = _parts(part)[0] if isinstance(part, Tree) and part.data == "parameters" else None
        own = _list(listed, flat=False) if isinstance(listed, _List) else _document(part)
        row += (_gap(part, _space(before, part)), own)
    return [attributes, Group(row), _gap(body, " "), _block(body, may_stay_on_line=False)]


def _block(block: Tree[Any], may_stay_on_line: bool) -> Document:
    """Its statement's group decides whether one plain statement stays on the line."""
    statements, closer = _without_stray_semicolons(block.children[1:-1]), _last(block)
    is_plain = len(statements) == 1 and not _has_block(statements[0])
    line = SPACE_OR_BREAK if is_plain and may_stay_on_line else BREAK
    inner: list[Document] = []
    for statement in statements:
        inner += comments_before(_first(statement), line, None if inner else False, keeps_blanks=True)
        inner.append(Group(_document(statement)) if _kind(statement) == "block" else _document(statement))
    comments, last = comments_before(closer, line if statements else "", None if inner else False, keeps_blanks=True)
    return ["{", Indent([inner, comments]), last, "}"]


def _has_block(part: Part) -> bool:
    return isinstance(part, Tree) and any(inner.data == "block" for inner in part.iter_subtrees())


def _list(part: _List, flat: bool) -> Document:
    """On one line if it fits, or else filling indented lines. Members, and items with comments, get a line each."""
    opener, items, closer = part.opener.text, part.items, part.closer
    is_members = opener == "{"
    is_parenthesis = part.rule in ("group", "tuple_type") and len(items) == 1
    has_lambda = any(_kind(item) in _LAMBDAS for item in items)
    hangs = flat or is_parenthesis or has_lambda or part.rule == "index"
    edge: Document = "" if hangs or not items else SPACE_OR_BREAK if is_members else MAY_BREAK
    comments, last = comments_before(closer, edge, None if is_members and items else False, is_members)
    ending: Document = IfBroken(",") if edge and not closer.comments else ""
    if items and len(part.commas) == len(items) and (part.commas[-1].comments or closer.comments):
        ending = [_gap(part.commas[-1], ""), ","]
    if not items:
        return [opener, Indent(comments), last, closer.text]
    if hangs:
        first = [_gap(items[0], ""), _document(items[0], flat), _hanging(part.commas, items[1:], flat)]
        return [opener, first, ending, Indent(comments), last, closer.text]
    inner = [comments_before(_first(items[0]), edge, keeps_blanks=is_members), _document(items[0])]
    comment_texts = (x.at.text for token in (*map(_first, items), closer) for x in token.comments)
    fills = not is_members and not any(text.startswith("//") for text in comment_texts)
    for comma, item in zip(part.commas, items[1:], strict=False):
        gap = comments_before(_first(item), SPACE_OR_BREAK, None if is_members else False, is_members)
        inner += (_gap(comma, ""), ",", Group([gap, _document(item)]) if fills else [gap, _document(item)])
    return [opener, Indent([inner, ending, comments]), last, closer.text]


def _hanging(commas: Sequence[Part], items: Sequence[Part], flat: bool) -> list[Document]:
    """Further items, each on the same line if it fits. A function with no name need only start there."""
    parts: list[Document] = []
    for comma, item in zip(commas, items, strict=False):
        gap, own = _gap(item, " " if flat else SPACE_OR_BREAK), _document(item, flat)
        parts += (_gap(comma, ""), ",", [Group(gap), own] if _kind(item) in _LAMBDAS else Group([gap, own]))
    return parts


def _operators(tree: Tree[Any], flat: bool) -> Document:
    """A chain of one precedence fills lines, and each new line starts with its operator."""
    left: Any = tree
    level, terms = _PRECEDENCE[left.children[1].text], list[Document]()
    while left.data == "binary" and _PRECEDENCE[left.children[1].text] == level:
        left, symbol, right = left.children
        gap = comments_before(symbol, " " if flat else SPACE_OR_BREAK)
        terms.append(Group([gap, symbol.text, _gap(right, " "), _document(right, flat)]))
    return [_document(left, flat), Indent(terms[::-1])]


def _conditional(parts: list[Part], flat: bool) -> Document:
    """Broken, a single choice has a line for each arm, and a chain has a line for each condition."""
    line, is_chain = " " if flat else SPACE_OR_BREAK, _kind(parts[4]) == "conditional"
    first, arms = _document(parts[0], flat), list[Document]()
    while True:
        _, question, then, colon, otherwise = parts
        arms += (comments_before(_first(question), " " if is_chain else line), "?", _gap(then, " "))
        arms += (_document(then, flat), comments_before(_first(colon), line), ":", _gap(otherwise, " "))
        if not isinstance(otherwise, Tree) or otherwise.data != "conditional":
            return Group([first, Indent([arms, _document(otherwise, flat)])])
        parts = _parts(otherwise)
        arms.append(_document(parts[0], flat))
