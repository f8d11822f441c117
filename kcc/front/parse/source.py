"""Reads source as people save it: UTF-8 or UTF-16, with or without a byte order mark, and with any line ends."""

from __future__ import annotations

import codecs
from pathlib import Path

from kcc import limits
from kcc.diagnostics import Position, Source, error

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_SAVE = "save the file as UTF-8"


def read_source(path: Path, name: str, wanted_at: Position | None = None) -> Source:
    try:
        with path.open("rb") as file:
            data = file.read(limits.SOURCE_BYTES + 1)
    except OSError as failure:
        raise error(f"cannot read '{path}': {failure.strerror}", wanted_at) from None
    return decode(data, str(path), name)


def decode(data: bytes, path: str, name: str) -> Source:
    _check_size(len(data), path)
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", "utf-8"))
    data = data[len(mark) :]
    if not mark and b"\0" in data[:64]:
        at = Position(Source(path, name, ""), 1, 1)
        raise error("this is not a text file, or it is UTF-16 with no byte order mark", at, _SAVE)
    try:
        return tidy(Source(path, name, data.decode(encoding)))
    except UnicodeDecodeError as failure:
        lines = _unify_lines(data[: failure.start].decode(encoding)).split("\n")
        shown = Source(path, name, _unify_lines(data.decode(encoding, "replace")))
        message = f"byte 0x{data[failure.start]:02x} is not valid {encoding.upper()}"
        raise error(message, Position(shown, len(lines), len(lines[-1]) + 1), _SAVE) from None


def tidy(source: Source) -> Source:
    """The same source with no byte order mark, with every line ended by a line feed, and all in valid Unicode."""
    _check_size(len(source.text), source.path)
    text = _unify_lines(source.text.lstrip("\ufeff").removesuffix("\x1a"))
    name, text = (each.encode(errors="replace").decode() for each in (source.name, text))
    return source if (name, text) == (source.name, source.text) else Source(source.path, name, text)


def _unify_lines(text: str) -> str:
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def _check_size(size: int, path: str) -> None:
    if size > limits.SOURCE_BYTES:
        message = f"the file is larger than the limit of {limits.SOURCE_BYTES >> 20} MiB"
        raise error(message, Position(Source(path, path, ""), 1, 1), "split it, and `import` the parts")
