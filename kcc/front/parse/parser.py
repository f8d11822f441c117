"""Feeds tokens to the LALR parser, and recovers from syntax errors so that one run reports them all.

A missing `;` is put in. After any other error the parser goes back to where the statement or item began, and the rest
of it is skipped.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

from lark.exceptions import UnexpectedToken

from kcc import limits
from kcc.diagnostics import CompileError, Diagnostic, Source
from kcc.front import syntax
from kcc.front.parse import division, hints, keywords, tables
from kcc.front.parse.tokens import END, Lexer, Token, just_after

_ITEM_WORDS = frozenset({"import", "type", "struct", "bundle", "fn", "kernel"})
_STATEMENT_WORDS = frozenset({"let", "var", "shared", "if", "for", "while", "return", "break", "continue"})


def parse_file(source: Source, start: int = 0, stop: int | None = None) -> syntax.Tree:
    """A file, or the items between two offsets. After a syntax error the tree has no nodes, unless it `is_whole`."""
    try:
        tokens = lexer().tokens(source, start, stop)
    except CompileError as failure:
        return syntax.Tree([], [], list(failure.diagnostics), is_whole=False)
    parse = Parse("file", tokens)
    nodes, comments = parse.run(), [comment for token in tokens for comment in token.comments]
    if nodes is None or parse.has_skipped:
        return syntax.Tree([], comments, parse.errors, is_whole=False)
    return syntax.Tree(nodes, comments, parse.errors or parse.warnings())


def parse_fragment(source: Source, rule: str) -> syntax.Expr:
    """A lone `expression` or `type`."""
    parse = Parse(rule, lexer().tokens(source))
    fragment: syntax.Expr = parse.run()
    if parse.errors:
        raise CompileError(parse.errors)
    return fragment


@cache
def lexer() -> Lexer:
    return Lexer(tables.parser().terminals)


class Parse:
    """One run of the parser. It edits `tokens`, which end up with the terminals that they were read as."""

    def __init__(self, rule: str, tokens: list[Token], concrete: bool = False) -> None:
        parser = tables.parser(concrete=True) if concrete else tables.parser()
        self.state: Any = parser.parse_interactive(start=rule).parser_state
        self.tokens = tokens
        self.names = {token.text for token in tokens if token.type.endswith("NAME")}
        self.errors: list[Diagnostic] = []
        self.braces: list[Token] = []
        self.outer: list[tuple[int, Any]] = []
        """The mark at each of those braces."""
        self.has_skipped = self.in_iterator = False
        self.mark(0)

    def mark(self, index: int) -> None:
        """Note that a statement or an item starts here."""
        self.first, self.saved = index, (self.state.state_stack[:], self.state.value_stack[:])

    def run(self) -> Any:
        """What the start rule built, or None if the parser never got to the end."""
        index = 0
        while index < len(self.tokens) and len(self.errors) < limits.ERRORS:
            token = self.tokens[index]
            if token.text in keywords.AMBIGUOUS:
                token.type = keywords.terminal(self.tokens[index : index + 4], self.accepts, self.in_iterator)
                self.in_iterator |= token.type == "YIELDS"
            try:
                result = self.state.feed_token(token, token.type == END)
            except UnexpectedToken:
                index = index if self.split_angle_bracket(index) else self.recover(index)
                continue
            except CompileError as failure:
                self.errors += failure.diagnostics
                index = self.skip(index)
                continue
            if token.type == END:
                return result
            index += 1
            if token.text in ("{", "}", ";"):
                self.punctuate(token, index)
        return None

    def warnings(self) -> list[Diagnostic]:
        return list(islice(division.warnings(self.tokens, self.names), limits.ERRORS))

    def punctuate(self, token: Token, following: int) -> None:
        if token.text == "{":
            self.braces.append(token)
            self.outer.append((self.first, self.saved))
        elif token.text == "}":
            self.braces.pop()
            self.first, self.saved = self.outer.pop()
            self.in_iterator &= bool(self.braces)
            if self.accepts(lexer().fixed["("]) and not self.accepts(lexer().fixed["let"]):
                return  # a function with no name has ended, and its statement goes on
        self.mark(following)

    def accepts(self, kind: str) -> bool:
        return self.after(self.state.state_stack, kind) is not None

    def after(self, before: Sequence[int], kind: str) -> tuple[int, ...] | None:
        """The stack of states once this terminal is read, with any reductions. None if it cannot come next."""
        states, stack = self.state.parse_conf.states, list(before)
        while move := states[stack[-1]].get(kind):
            if isinstance(move[1], int):
                return *stack, move[1]
            del stack[len(stack) - len(move[1].expansion) :]
            stack.append(states[stack[-1]][move[1].origin.name][1])
            if kind == END and stack[-1] == self.state.parse_conf.end_state:
                return tuple(stack)
        return None

    def split_angle_bracket(self, index: int) -> bool:
        """Reads `>>` or `>=` as two tokens if a `>` is wanted, as in `bitcast<vec<u32, 2>>(v)`."""
        token, fixed = self.tokens[index], lexer().fixed
        if token.text not in (">>", ">=") or not self.accepts(fixed[">"]):
            return False
        first = Token(fixed[">"], ">", replace(token.at, length=1), token.comments)
        self.tokens[index : index + 1] = [first, Token(fixed[token.text[1]], token.text[1], just_after(first))]
        return True

    def recover(self, index: int) -> int:
        """Report the token that was refused, and return the index of the one to go on with."""
        token, fixed = self.tokens[index], lexer().fixed
        if self.braces and index == self.first and (token.type == END or self.starts_item(index)):
            self.errors.append(Diagnostic("this `{` is never closed", self.braces[-1].at, "add the missing `}`"))
            self.has_skipped = True
            self.tokens[index:index] = [Token(fixed["}"], "}", token.at) for _ in self.braces]
            return index if self.accepts(fixed["}"]) else len(self.tokens)
        expected = {text for text, kind in [*fixed.items(), ("NAME", "NAME")] if self.accepts(kind)}
        before, after = self.tokens[self.first : index], self.tokens[index : index + 3]
        diagnostic, lacks_semicolon = hints.explain(before, after, expected, self.names)
        if not self.errors or self.errors[-1].position != diagnostic.position:
            self.errors.append(diagnostic)
        if lacks_semicolon:
            self.tokens.insert(index, Token(fixed[";"], ";", just_after(before[-1])))
            return index
        return self.skip(index)

    def starts_item(self, index: int) -> bool:
        token = self.tokens[index]
        is_program = token.text == "program" and self.tokens[index + 1].type.endswith("NAME")
        return (token.text in _ITEM_WORDS or is_program) and token.at.column == 1

    def skip(self, index: int) -> int:
        """Go back to the start of the statement or item, and return the index just past its end."""
        self.state.state_stack[:], self.state.value_stack[:] = self.saved
        self.has_skipped = True
        failed, depth, parentheses = index, 0, 0
        if self.tokens[index].text == "#":
            line, last = self.tokens[index].at.line, len(self.tokens) - 1
            del self.tokens[index : bisect_right(self.tokens, line, index, last, key=lambda each: each.at.line)]
            return self.first
        in_members = (
            bool(self.braces) and not self.accepts(lexer().fixed["let"]) and not self.accepts(lexer().fixed["fn"])
        )
        for index in range(self.first, len(self.tokens) - 1):
            token = self.tokens[index]
            starts_line = index > self.first and token.at.line > self.tokens[index - 1].at.line
            if index >= failed and index > self.first and self.starts_item(index):
                return self.resume(index)
            if index > failed and starts_line and not depth and self.braces and token.text in _STATEMENT_WORDS:
                return self.resume(index)
            depth += (token.text == "{") - (token.text == "}")
            parentheses += (token.text == "(") - (token.text == ")")
            if depth < 0:
                return self.resume(index if self.braces and index > self.first else index + 1)
            in_c_loop = parentheses > 0 and self.tokens[self.first].text == "for"
            ends = token.text == "}" or (token.text == ";" and not in_c_loop and not in_members)
            if index >= failed and not depth and ends and self.tokens[index + 1].text not in ("else", "elif"):
                return self.resume(index + 1)
        return len(self.tokens)

    def resume(self, index: int) -> int:
        self.first = index
        return index
