"""Writes constant C arrays, each after those that it points to."""

from __future__ import annotations

import struct
import textwrap
from collections.abc import Iterable

from kcc.export.spelling import string
from kcc.export.types import Types
from kcc_runtime.package.manifest import Site


def row(*members: object) -> str:
    return "{" + ", ".join(str(int(each) if isinstance(each, bool) else each) for each in members) + "}"


class Data:
    def __init__(self, types: Types) -> None:
        self._types, self._names = types, dict[tuple[str, str], str]()

    def array(self, type: str, items: Iterable[object]) -> str:
        """Its name, or `NULL` if it is empty. Equal arrays are one."""
        texts = list(map(str, items))
        is_nested = any(text.startswith(("{", '"')) for text in texts)
        body = "".join(f"\n    {text}," for text in texts) + "\n" if is_nested else ", ".join(texts)
        return self._named(type, body) if texts else "NULL"

    def words(self, contents: bytes) -> str:
        padded = contents + bytes(8 - len(contents) % 8)
        text = [f"{word:#x}" for (word,) in struct.iter_unpack("<Q", padded)]
        lines = (",".join(text[start : start + 6]) for start in range(0, len(text), 6))
        return self._named("uint64_t", "\n" + textwrap.indent(",\n".join(lines), "    ") + "\n")

    def _named(self, type: str, body: str) -> str:
        return self._names.setdefault((type, body), f"table{len(self._names)}")

    def site(self, site: Site) -> str:
        at = site.position
        texts = [text.replace("`", "'") if site.kind == "extent" else text for text in site.text]
        return row(
            f"SITE_{site.kind.upper()}", site.warns, len(texts), len(site.values),
            string(f"{at.file}:{at.line}:{at.column}: " if at else ""),
            self.array("char *const", map(string, texts)),
            self.array("int", (self._types.of(x).number for x in site.values)),
        )  # fmt: skip

    def __str__(self) -> str:
        return "".join(f"static const {type} {name}[] = {{{body}}};\n" for (type, body), name in self._names.items())
