"""The formatter. Its output depends only on a file's tokens, its comments, and where it has blank lines."""

from __future__ import annotations

from typing import Any

from lark import Tree

from kcc.diagnostics import CompileError, Position, Source, error
from kcc.fmt.document import render
from kcc.fmt.style import document_of
from kcc.front.parse.parser import Parse, lexer
from kcc.front.parse.tokens import Token
from kcc.stack import deep

_WIDTH = 120


@deep
def formatted(source: Source) -> str:
    """Raises a `CompileError` if the source has a syntax error."""
    tree, tokens = _parse(source)
    text = render(document_of(tree, tokens[-1]), _WIDTH).strip("\n")
    text += "\n" * bool(text)
    if text != source.text and not _means_the_same(Source(source.path, source.name, text), tree, tokens):
        hint = "put comparisons in parentheses, as in `(a < b) > (c)`"
        raise error("formatting would change how this file is read", Position(source, 1, 1), hint)
    return text


def _parse(source: Source) -> tuple[Tree[Any], list[Token]]:
    parse = Parse("file", lexer().tokens(source), concrete=True)
    tree = parse.run()
    if parse.errors:
        raise CompileError(parse.errors)
    return tree, parse.tokens


def _means_the_same(source: Source, tree: Tree[Any], tokens: list[Token]) -> bool:
    """Spaces can decide whether `<` opens a generic's arguments, so the result is read again."""

    def outline(tree: Tree[Any], tokens: list[Token]) -> tuple[list[str], ...]:
        return (
            [each.data for each in tree.iter_subtrees()],
            [token.text for token in tokens if token.text not in (",", ";")],
            [" ".join(comment.at.text.split()) for token in tokens for comment in token.comments],
        )

    try:
        return outline(*_parse(source)) == outline(tree, tokens)
    except CompileError:
        return False
