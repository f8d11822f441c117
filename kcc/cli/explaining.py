"""`kcc explain`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kcc.cli.flags import FILE, choice_flags, code_flags, make_options, source_flags
from kcc.options import TARGETS

if TYPE_CHECKING:
    from kcc.explain import Pass


@click.command()
@click.argument("file", type=FILE)
@click.option("-t", "--target", type=click.Choice(TARGETS), default="cuda", help="The default is cuda.")
@source_flags
@code_flags
@choice_flags
@click.option("--grad/--no-grad", default=True, help="Explain the adjoints too, which is the default.")
@click.option("--json", "as_json", is_flag=True, help="Print the remarks as a JSON list, for editors.")
def explain(file: Path, target: str, as_json: bool, **flags: Any) -> None:
    """Say how each kernel and adjoint runs, what is slow, and what would help."""
    from kcc.explain import explain

    passes = explain(file, make_options(file, **flags), target)
    click.echo(json.dumps(list(_records(passes)), indent=2) if as_json else "\n".join(_lines(passes)).strip())


def _records(passes: Sequence[Pass]) -> Iterator[dict[str, object]]:
    for each in passes:
        for when, remarks in each.cases.items():
            for remark in remarks:
                at = remark.position
                yield {
                    "kernel": each.kernel,
                    "program": each.program,
                    "dispatch": each.name,
                    "when": when or None,
                    "file": at and at.source.path,
                    "line": at and at.line,
                    "column": at and at.column,
                    "topic": remark.topic,
                    "message": remark.text,
                    "slow": bool(remark.remedy),
                    "hint": remark.remedy or None,
                }


def _lines(passes: Sequence[Pass]) -> Iterator[str]:
    for (kernel, program), group in groupby(passes, lambda each: (each.kernel, each.program)):
        steps = list(group)
        for number, each in enumerate(steps, 1):
            yield f"\n{kernel}, {program}" + f", pass {number} of {len(steps)} ({each.name})" * (len(steps) > 1)
            for when, remarks in each.cases.items():
                yield from [f"  {when}:"] * bool(when)
                for remark in remarks:
                    at, indent = remark.position, "    " if when else "  "
                    place = f"{at.source.path}:{at.line}: " if at else ""
                    yield f"{indent}{place}{'slow: ' * bool(remark.remedy)}{remark.text}"
                    yield from [f"{indent}  hint: {remark.remedy}"] * bool(remark.remedy)
