"""Makes a tree of a file that is half typed, for editors.

At each syntax error it inserts the fewest tokens that let the parser go on, found by a breadth-first search. So
`let d = length(p.` still declares `d`, and still has a member of `p` for a completion to look at. If no insertion
helps, the token is dropped.
"""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from kcc.diagnostics import CompileError, Source
from kcc.front import syntax
from kcc.front.parse.parser import Parse, lexer, parse_file
from kcc.front.parse.tokens import END, Token, just_after

MISSING = "<missing>"
"""The text of an inserted name."""
_INSERTIONS = ((";",), (")",), ("]",), (MISSING,), ("{", "}"), (":",), ("in",), ("=",), (">",), (",",), ("(",))
_MOST_TRIED = 500


def parse_half_typed(source: Source) -> syntax.Tree:
    """Parses with repairs. The tree's diagnostics are those of the ordinary parse, whatever was inserted."""
    tree = parse_file(source)
    if tree.is_whole:
        return tree
    try:
        tokens = lexer().tokens(source)
    except CompileError as failure:  # such as a comment that is not closed yet
        at = failure.diagnostics[0].position
        tokens = lexer().tokens(source, 0, at.start if at else 0)
    return replace(tree, nodes=_Repair("file", tokens).run() or [])


def _terminal(text: str) -> str:
    return lexer().fixed.get(text, "NAME")


class _Repair(Parse):
    def recover(self, index: int) -> int:
        token = self.tokens[index]
        closes = bool(self.braces) and (token.type == END or self.starts_item(index))
        texts = self._shortest(_terminal("}") if closes else token.type)
        if texts is None and token.type != END:
            del self.tokens[index]
            return index
        if texts is None:
            return self.skip(index) if self.first < index else len(self.tokens)
        at = replace(just_after(self.tokens[index - 1]) if index else token.at, length=0)
        self.tokens[index:index] = [Token(_terminal(text), text, at) for text in (*texts, *["}"] * closes)]
        return index

    def skip(self, index: int) -> int:
        """Skips no further than the end-of-file token, where any open brackets must still be closed."""
        return self.resume(min(super().skip(index), len(self.tokens) - 1))

    def _shortest(self, wanted: str) -> tuple[str, ...] | None:
        """The tokens after which this terminal can come."""
        start = tuple(self.state.state_stack)
        paths, pending = {start: tuple[str, ...]()}, deque([start])
        while pending and len(paths) < _MOST_TRIED:
            if self.after(before := pending.popleft(), wanted):
                return paths[before]
            for texts in _INSERTIONS:
                stack: tuple[int, ...] | None = before
                for text in texts:
                    stack = stack and self.after(stack, _terminal(text))
                if stack and stack not in paths:
                    paths[stack] = paths[before] + texts
                    pending.append(stack)
        return None
