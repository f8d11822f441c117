"""Quotes an expression for a message that is built into a package, such as the name of an array that was indexed.

The quotation depends on the tokens alone, so that white space and comments never change the code that is built.
"""

from __future__ import annotations

import re
from itertools import pairwise

from kcc.diagnostics import Position
from kcc.front.parse.parser import lexer
from kcc.front.syntax import shortened

_ENDS_OPERAND = re.compile(r'[\w)\]"]$|\d\.$')


def quoted(at: Position) -> str:
    if re.fullmatch(r"[\w.]+", at.text):
        return shortened(at.text)
    text, angles, after_operand, after_generic, is_tight = "", 0, False, False, True
    for token, following in pairwise(lexer().tokens(at.source, at.start, at.stop)):
        word = token.text
        if word == "," and following.text in (")", "]", ">", ">>"):
            continue
        opens_angle = word == "<" and (angles > 0 or after_generic)
        closes_angle = word in (">", ">>") and angles > 0
        is_suffix = word in (")", "]", ",", ";", ".", "..") or (word in ("(", "[") and after_operand)
        text += word if is_tight or is_suffix or opens_angle or closes_angle else f" {word}"
        angles += opens_angle - len(word) * closes_angle
        is_tight = word in ("(", "[", ".", "..", "!", "~") or opens_angle or (word == "-" and not after_operand)
        after_operand = closes_angle or bool(_ENDS_OPERAND.search(word))
        after_generic = token.type == "GENERIC_NAME" or word in ("vec", "mat")
        if shortened(text) != text:
            break
    return shortened(text)
