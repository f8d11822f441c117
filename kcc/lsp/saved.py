"""What `kcc check --grad` and `kcc explain` say of a file as it was last saved.

They may take seconds, so each runs as a process of its own, which the next save can stop.
"""

from __future__ import annotations

import asyncio
import json
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

from kcc.diagnostics import Diagnostic, Position, Source
from kcc.lsp.workspace import Workspace


@dataclass
class Saved:
    """Each finding follows its line through later edits, until that line itself is changed."""

    source: Source
    flags: list[str]
    diagnostics: list[Diagnostic] = field(default_factory=list)
    remarks: list[dict[str, Any]] = field(default_factory=list)

    async def check(self, workspace: Workspace) -> None:
        for each in await _run("check", "--grad", *self.flags, self.source.path):
            source = self.source if self._is_here(each) else workspace.read(each["file"])
            at = each["line"] and Position(source, each["line"], each["column"], each["length"])
            self.diagnostics.append(Diagnostic(each["message"], at, each["hint"] or "", each["severity"]))

    async def explain(self, target: str) -> None:
        grad = "--no-grad" if any(each.severity == "error" for each in self.diagnostics) else "--grad"
        found = await _run("explain", grad, "-t", target, *self.flags, self.source.path)
        self.remarks = list(filter(self._is_here, found))

    def _is_here(self, record: dict[str, Any]) -> bool:
        return bool(record["file"]) and os.path.realpath(record["file"]) == self.source.path

    def diagnostics_in(self, current: Source) -> Iterator[Diagnostic]:
        lines = _moved_lines(self.source, current)
        for each in self.diagnostics:
            if not (at := each.position) or at.source != self.source:
                yield each
            elif lines.get(at.end.line, -1) - lines.get(at.line, 0) == at.end.line - at.line and at.line in lines:
                yield replace(each, position=replace(at, source=current, line=lines[at.line]))

    def remarks_on(self, current: Source, line: int) -> str:
        """As a Markdown list."""
        lines = _moved_lines(self.source, current)
        return "\n".join(dict.fromkeys(_item(each) for each in self.remarks if lines.get(each["line"]) == line))


def _item(remark: dict[str, Any]) -> str:
    case = "".join(f", {when}" for when in filter(None, [remark["when"]]))
    text = f"**slow:** {remark['message']}. Hint: {remark['hint']}" if remark["slow"] else remark["message"]
    return f"- `{remark['kernel']}`, {remark['program']}{case}: {text}"


@lru_cache(maxsize=16)
def _moved_lines(old: Source, new: Source) -> dict[int, int]:
    blocks = SequenceMatcher(None, old.lines, new.lines).get_matching_blocks()
    return {block.a + k: block.b + k for block in blocks for k in range(1, block.size + 1)}


async def _run(command: str, *words: str) -> Sequence[dict[str, Any]]:
    # With -P, nothing is imported from the folder that is being edited.
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "kcc", command, "--json", *words),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
    )
    try:
        output, _ = await process.communicate()
    except asyncio.CancelledError:
        process.kill()
        await process.wait()
        raise
    records: list[dict[str, Any]] = json.loads(output or "[]")
    return records
