"""A package from its source. If nothing has changed it comes from the cache, and only the front end is even loaded."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from kcc import front
from kcc.diagnostics import Source
from kcc.driver import tools
from kcc.driver.cache import Cache, key_of
from kcc.ir.program import Unit
from kcc.options import Options
from kcc.progress import quietly


def build_package(source: Path | Source, options: Options, say: Callable[[str], None] = quietly) -> tuple[Unit, bytes]:
    unit, cache = front.load(source, options), Cache(options.cache)
    key = _key(unit, options) if options.cache else ""
    if (package := cache.get(key)) is None:
        from kcc import pipeline

        package = pipeline.build_unit(unit, options, say).package
        cache.put(key, package)
        cache.trim()
    return unit, package


def _key(unit: Unit, options: Options) -> str:
    used = [tools.tool_identity(target) for target in options.targets]
    return key_of(tools.compiler_identity(), used, asdict(options.deciding()), unit.texts)
