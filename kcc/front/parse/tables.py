"""Gets the LALR parser from Lark. Working out its tables takes longer than most builds, so they are cached.

The cache is a pickle, so it is read only from a folder that nobody else can write, and it is replaced in one step.
"""

from __future__ import annotations

import hashlib
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import lark

from kcc.front.parse.rules import Rules
from kcc_runtime.folders import cache_folder

_PACKAGE = Path(__file__).parents[2]


@cache
def parser(concrete: bool = False) -> lark.Lark:
    """It builds the syntax tree, or with `concrete`, Lark's own tree of every token."""
    rules = None if concrete else Rules()
    shipped = _PACKAGE / "grammar" / "kcc.lark"
    grammar = (shipped if shipped.exists() else _PACKAGE.parent / "grammar" / "kcc.lark").read_text(encoding="utf-8")
    with suppress(OSError, RuntimeError):
        folder = _private_folder()
        key = hashlib.sha256(f"{grammar}{lark.__version__}{sys.version_info[:2]}".encode()).hexdigest()
        path = folder / f"parser-{key[:16]}.pickle"
        if path.exists():
            return _build(grammar, rules, path)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            built = _build(grammar, rules, Path(scratch, path.name))
            Path(scratch, path.name).replace(path)
            return built
    return _build(grammar, rules, None)


def _private_folder() -> Path:
    folder = cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o022):
        raise PermissionError(folder)
    return folder


def _build(grammar: str, rules: Rules | None, cached: Path | None) -> lark.Lark:
    return lark.Lark(
        grammar,
        parser="lalr",
        lexer="basic",
        start=["file", "expression", "type"],
        keep_all_tokens=True,
        transformer=rules,
        cache=str(cached) if cached else False,
    )
