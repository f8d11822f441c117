"""Messages for syntax errors. Many are Python, C or Rust, and those get a hint that says what to write instead."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from kcc.diagnostics import Diagnostic
from kcc.front.parse.division import swallowed_divisors
from kcc.front.parse.keywords import ITEMS, QUALIFIERS, RESERVED, STATEMENTS
from kcc.front.parse.tokens import CLOSERS, END, OPENERS, STRAY, Token, just_after
from kcc.front.spelling import FOREIGN_TYPES, did_you_mean

_FUNCTION = "write `fn name(x: f32) -> f32 { ... }`, or `kernel name(x: mut f32[n]) for i in 0..n { ... }`"
_INSTEAD = {
    "and": "write `&&`",
    "or": "write `||`",
    "not": "write `!`",
    "xor": "write `^`",
    "as": "convert with the type's name, as in `f32(i)`",
    "elif": "write `else if`",
    "do": "write `while condition { ... }`",
    "loop": "write `while true { ... }`",
    "switch": "write a chain of `if` and `else if`",
    "match": "write a chain of `if` and `else if`",
    "auto": "write `let`, or `var` for a variable that changes",
    "class": "write `struct Name { member: f32 }`",
    "from": 'write `import "file.k";`',
    "typedef": "write `type name = f32;`",
    "__shared__": "write `shared tile: f32[16, 16];`",
    **dict.fromkeys(("def", "func", "function", "void", "__global__", "__device__"), _FUNCTION),
}
_DIRECTIVES = {
    "include": 'write `import "file.k";`',
    "define": "write `const NAME = 1;`",
    "pragma": "write `@unroll for ...`",
}


def explain(
    before: Sequence[Token], after: Sequence[Token], expected: set[str], names: set[str]
) -> tuple[Diagnostic, bool]:
    """The message for a refused token, and whether all that is wrong is a missing `;`.

    `before` is the statement so far, and `after` starts with the refused token. `names` are the file's.
    """
    token = after[0]
    if token.type == STRAY:
        return _stray(token), False
    ends_line = bool(before) and (token.at.line > before[-1].at.line or token.text == "}" or token.type == END)
    for comment, following in swallowed_divisors([*before, token], names):
        assert comment.position
        assigns = comment.position.whole_line.startswith("//=", comment.position.column - 1)
        return comment, ";" in expected and following is token and not assigns
    if foreign := _foreign_syntax(before, after, expected):
        return foreign, False
    if ";" in expected and before and (ends_line or (token.text in STATEMENTS and token.text not in ("if", "else"))):
        return Diagnostic("expected `;`", just_after(before[-1]), "end each statement with `;`"), True
    found = "the end of the file" if token.type == END else f"`{token.text[:40]}`"
    message = f"expected {_wanted(before, expected)}, found {found}"
    return Diagnostic(message, token.at, _hint(before, token, expected)), False


def _stray(token: Token) -> Diagnostic:
    if token.text == "#":
        directive = re.match(r"#(\w*)", token.at.whole_line[token.at.column - 1 :])
        hint = _DIRECTIVES.get(directive[1] if directive else "", "start a comment with `//`")
        return Diagnostic("`#` does not start a comment or a directive", token.at, hint)
    if token.text[0] == '"':
        return Diagnostic("this string is never closed", token.at, 'end it with `"` on the same line')
    odd = next(char for char in token.text if not f"a{char}".isidentifier() or char == token.text[-1])
    shown = (
        f"`{odd}`" if odd.isascii() and odd.isprintable() else f"U+{ord(odd):04X} {unicodedata.name(odd, '')}".strip()
    )
    hint = "" if odd.isascii() else "retype it in plain ASCII"
    return Diagnostic(f"unexpected character {shown}", token.at, 'put text in `"` quotes' if odd == "'" else hint)


def _foreign_syntax(before: Sequence[Token], after: Sequence[Token], expected: set[str]) -> Diagnostic | None:
    token, words = after[0], [each.text for each in before]
    last = before[-1] if before else token
    touches = bool(before) and just_after(last).column == token.at.column and last.at.line == token.at.line
    if last.type in ("INTEGER", "FLOAT") and token.type == "NAME" and touches:
        if re.fullmatch(r"[fFuUlLhd]+|[iuf]\d+", token.text):
            hint = f"write `{last.text}`: a literal takes the type that its context needs"
            return Diagnostic(f"a number has no suffix such as `{token.text}`", token.at, hint)
        return Diagnostic("a name cannot follow a number", token.at, f"to multiply, write `{last.text} * {token.text}`")
    if (touches and token.text == last.text == "+") or (words[-2:] == ["-", "-"] and token.text in (";", ")", "]")):
        return Diagnostic(f"there is no `{last.text * 2}`", last.at, f"write `{last.text}= 1`")
    if [each.text for each in after[:2]] == ["+", "+"]:
        return Diagnostic("there is no `++`", token.at, "write `+= 1`")
    for word in (token, last, *before[:1]):
        if word.type == "NAME" and word.text in _INSTEAD and (word is token or "=" not in words or word.text == "not"):
            return Diagnostic(f"`{word.text}` is not part of this language", word.at, _INSTEAD[word.text])
    if words == ["let"] and token.text == "mut":
        return Diagnostic("there is no `let mut`", token.at, "write `var`")
    if words[:2] == ["for", "("] and "in" not in words:
        return Diagnostic("a `for` loop takes a range", before[1].at, "write `for i in 0..n { ... }`")
    if token.text in QUALIFIERS and "NAME" in expected and after[1].type == "NAME":
        hint = f"write `{after[1].text}: {token.text} f32[n]`"
        return Diagnostic(f"`{token.text}` goes before the type, not the name", token.at, hint)
    if token.text in RESERVED and "NAME" in expected and after[1].text in (":", "=", "(", "in", ";") and words:
        return Diagnostic(f"`{token.text}` is a reserved word", token.at, "choose another name")
    if before and last.text in FOREIGN_TYPES and token.type == "NAME" and words[-2:-1] != [":"]:
        spelled = f"{token.text}: {FOREIGN_TYPES[last.text]}"
        hint = f"write `var {spelled} = ...;`" if len(words) == 1 and "=" in expected else f"write `{spelled}`"
        return Diagnostic("a type goes after the name", last.at, hint)
    if last.text in FOREIGN_TYPES and token.text == "*" and after[1].type == "NAME" and ":" in expected:
        hint = f"pass an array: `{after[1].text}: mut {FOREIGN_TYPES[last.text]}[n]`"
        return Diagnostic("there are no pointers", token.at, hint)
    if token.type == "STRING" and last.text == '""' and touches:
        return Diagnostic("there are no docstrings", last.at, "write `///` comments before the kernel")
    if words[-3:-2] == ["("] and words[-1] == ")" and words[-2] in FOREIGN_TYPES and "{" not in expected:
        return Diagnostic("this is not how to convert", before[-2].at, f"write `{FOREIGN_TYPES[words[-2]]}(...)`")
    return None


def _unclosed(before: Sequence[Token]) -> Token | None:
    opened: list[Token] = []
    for token in before:
        opened = [*opened, token] if token.text in OPENERS else opened[: -1 if token.text in CLOSERS else None]
    return opened[-1] if opened else None


def _wanted(before: Sequence[Token], expected: set[str]) -> str:
    if "kernel" in expected:
        return (
            "`kernel`, `program`, `fn`, `const`, `type`, `struct`, `bundle` or `import`"
            if "const" in expected
            else "`kernel`, `program` or `fn`"
        )
    if "let" in expected:
        return "a statement"
    if "true" in expected:
        return "an expression"
    if "vec" in expected:
        return "a type"
    if "NAME" in expected and "+" not in expected:
        return "a name"
    if before and before[0].text == "import" and not expected:
        return "a path in quotes"
    likely = [text for text in (":", ",", ")", "]", "=", ";", "{", "}", "in", "for") if text in expected]
    likely = [text for text in likely if text != "=" or not ({"+=", ";"} <= expected or "," in expected)]
    return " or ".join(f"`{text}`" for text in likely or sorted(expected)[:4]) or "nothing more"


def _hint(before: Sequence[Token], token: Token, expected: set[str]) -> str:
    first, opener = before[0] if before else token, _unclosed(before)
    if "kernel" in expected and token.text in ("let", "var"):
        return "outside a function or a kernel, write `const`"
    if (
        first.type == "NAME"
        and len(before) <= 1
        and (guess := did_you_mean(first.text, (*ITEMS, "program", *STATEMENTS)))
    ):
        return guess
    if len(before) > 1 and before[-2].text == ":" and (guess := did_you_mean(before[-1].text, QUALIFIERS)):
        return guess
    if first.text == "import":
        return 'write `import "file.k";`'
    if token.text == ":" and opener and opener.text == "[":
        return "write a slice as `a[2..5]`, or `a[.., c]` for a whole axis"
    if token.text == ":" and "{" in expected and "->" in expected:
        return "write the result's type after `->`, and the body in `{ }`"
    if token.text == "=" and first.text in ("if", "else", "while"):
        return "to compare, write `==`"
    if token.text == "=" and before and before[-1].text == "..":
        return "a range leaves out its end; write `a..b + 1`"
    if token.text == "if" and before and "let" not in expected:
        return "to choose a value, write `condition ? a : b`"
    if token.text == "{" and before and before[-1].type == "NAME" and "=" in [each.text for each in before]:
        return f"build a struct as `{before[-1].text}(a, b)`"
    if token.text == "{" and "true" in expected and before and before[-1].text == "=":
        return "write an array as `[1, 2, 3]`"
    if token.text == "[" and before and before[-1].text == "]":
        return "give all the extents in one pair of brackets, as in `f32[4, 4]`"
    if token.text == "," and first.text == "return" and not opener:
        return "put several results in parentheses: `return (a, b);`"
    if token.text == "for" and first.text == "program":
        return "a program has no grid: put `kernel for ...` in its body"
    if token.text == "," and first.text == "for":
        return "only a kernel's grid has several axes; nest one `for` in another"
    if token.text in ITEMS and "let" in expected:
        return f"move this `{token.text}` out to the top level"
    if "{" in expected and not opener and first.text in ("if", "else", "for", "while", "fn", "kernel"):
        return "a body always stands in `{ }`"
    if opener and (token.text in (";", "{", *CLOSERS) or token.type == END):
        return f"the `{opener.text}` at line {opener.at.line}, column {opener.at.column} is still open"
    return "separate members with `,`" if {",", "}"} <= expected else ""
