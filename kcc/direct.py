"""Building for one device and loading at once, as `kcc.compile` and `kcc run` do."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kcc.builds import build_package
from kcc.diagnostics import CompileError, MissingProgram, Source
from kcc.options import Options
from kcc.progress import quietly
from kcc_runtime import Device, Module, get_device, load_module
from kcc_runtime.device import TARGETS, choose_device, is_automatic


def source_of(path_or_source: str | os.PathLike[str]) -> Path | Source:
    """Text is source if it has a line break, a brace or a semicolon, unless a file has that name."""
    if isinstance(path_or_source, str) and re.search(r"[\n{;]", path_or_source) and not os.path.isfile(path_or_source):
        return Source("<source>", "<source>", re.sub(r"\r\n?", "\n", path_or_source.removeprefix("\ufeff")))
    return Path(path_or_source)


def spell(value: object) -> str:
    """A Python value as `-D` would take it."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(spell, value))}]"
    return re.sub("inf|nan", lambda word: word[0].upper(), repr(value)) if isinstance(value, float) else str(value)


def build_and_load(
    source: Path | Source, options: Options, device: str | Device, say: Callable[[str], None] = quietly
) -> Module:
    chosen = get_device(device)
    targets = set(TARGETS)
    while True:
        try:
            unit, package = build_package(
                source, replace(options, targets=(chosen.target,), features=chosen.features), say
            )
            break
        except (CompileError, MissingProgram):
            # What the best device's target cannot build, the next best may. Every kernel builds for the CPU.
            if not is_automatic(device) or chosen.target == "cpu":
                raise
            targets.remove(chosen.target)
            chosen = choose_device(device, targets, "this source")
    for warning in unit.warnings:
        warnings.warn(str(warning), stacklevel=3)
    return load_module(package, chosen)
