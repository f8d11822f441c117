"""The file in which `kcc tune` saves its choices. Each line has a target, a pass, a colon, and that pass's schedule."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from kcc.diagnostics import Position, Source, error
from kcc.target import GPUS

_LINE = re.compile(r"(\w+)\s+(\S[^:]*?)\s*:\s*(\S.*?)\s*")
_HEADING = "// Schedules that `kcc tune` chose. Delete a line to let the compiler choose again.\n"


class Choice(NamedTuple):
    target: str
    dispatch: str
    schedule: str


def beside(source: Path) -> Path:
    return source.with_suffix(".tune")


def file_for(source: object, given: str | PathLike[str] | None) -> Path | None:
    """The one that was given, or else the one beside the source, if there is one."""
    if given is None and isinstance(source, Path) and source.name and beside(source).is_file():
        return beside(source)
    return None if given is None else Path(given)


def read_choices(path: Path | None) -> tuple[Choice, ...]:
    try:
        return tuple(_parsed(Source(path.name, str(path), path.read_text("utf-8-sig")))) if path else ()
    except (OSError, UnicodeDecodeError) as failure:
        raise error(f"cannot read {path}: {getattr(failure, 'strerror', None) or failure}", None) from None


def _parsed(source: Source) -> Iterator[Choice]:
    for number, line in enumerate(source.text.split("\n"), 1):
        if text := line.partition("//")[0].strip():
            if not (match := _LINE.fullmatch(text)) or match[1] not in GPUS:
                hint = f"a line is one of {', '.join(GPUS)}, then a pass, a colon and a schedule"
                raise error("this is not a choice that `kcc tune` wrote", Position(source, number, 1, len(line)), hint)
            yield Choice(match[1], match[2], " ".join(match[3].split()))


def format_choices(choices: Iterable[Choice]) -> str:
    """If a pass has several choices for one target, the last wins."""
    latest = {(each.target, each.dispatch): each.schedule for each in choices}
    return _HEADING + "".join(f"{target} {name}: {schedule}\n" for (target, name), schedule in sorted(latest.items()))
