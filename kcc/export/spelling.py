"""Escapes a user's names and text as C identifiers, strings and comments."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

_KEYWORDS = """
alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield compl
concept const const_cast consteval constexpr constinit continue decltype default delete do double dynamic_cast else enum
explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq nullptr
operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof static
static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof
typeof_unqual union unsigned using virtual void volatile while xor xor_eq
"""
_MACROS = """
cdecl complex daylight environ errno far hyper i386 imaginary interface linux math_errhandling near noreturn pascal
small stderr stdin stdout sys_errlist sys_nerr timezone tzname unix
"""
_RESERVED = frozenset([*_KEYWORDS.split(), *_MACROS.split()])


def _ascii(name: str) -> str:
    """A letter from another script becomes its number."""
    spelled = (x if x.isascii() else f"_u{ord(x):04x}_" for x in name)
    return re.sub(r"[\W_]+", "_", "".join(spelled)).strip("_")


def _unique(name: str, taken: set[str]) -> str:
    found, count = name, 1
    while found in taken:
        found = f"{name.rstrip('_')}_{(count := count + 1)}"
    taken.add(found)
    return found


class Names:
    """Hands out unique C identifiers. Those at file scope all start with the prefix."""

    def __init__(self, prefix: str, taken: Iterable[str]) -> None:
        self.prefix, self._taken = prefix, {*taken, *_RESERVED}

    def public(self, name: str) -> str:
        return _unique(f"{self.prefix}_{_ascii(name) or 'x'}", self._taken)

    def constant(self, name: str) -> str:
        return _unique(f"{self.prefix}_{_ascii(name) or 'x'}".upper(), self._taken)

    def local(self, name: str, taken: set[str]) -> str:
        """For a parameter or a member, which must not be named like a keyword, a type, a table or a system's macro."""
        name = re.sub(r"^(?![A-Za-z])", "x", _ascii(name))
        is_macro = name == "I" or re.match(r"[A-Z][A-Z_]", name) is not None
        is_type = name.endswith("_t") or name.startswith(f"{self.prefix}_")
        is_table = re.fullmatch(r"table\d+", name) is not None
        return _unique(name + "_" * (name in _RESERVED or is_macro or is_type or is_table), taken)


def string(text: str) -> str:
    """A question mark could start a trigraph."""
    data = text.encode(errors="replace")
    return '"' + "".join(chr(x) if 32 <= x < 127 and x not in b'"\\?' else f"\\{x:03o}" for x in data) + '"'


def comment(*paragraphs: str) -> str:
    text = "\n".join(paragraphs).strip()
    text = "".join(x if x.isprintable() or x == "\n" else " " for x in text)
    text = re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", " ", text)
    lines = [part for line in text.split("\n") for part in textwrap.wrap(line, 116) or [""]]
    if len(lines) == 1:
        return f"/** {lines[0]} */"
    return "\n".join(["/**", *(f" * {line}".rstrip() for line in lines), " */"])


def integer(number: int) -> str:
    """A C literal for the number, clamped to the range of `int64_t`."""
    if abs(number) < 1 << 31:
        return str(number)
    return "INT64_MIN" if number <= -1 << 63 else f"INT64_C({min(number, (1 << 63) - 1)})"
