"""What a pass decided about some source, in words for `kcc explain`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from kcc.diagnostics import Position

Topic = Literal["lanes", "loop", "load", "add", "checkpoint", "recompute"]


@dataclass(frozen=True)
class Remark:
    topic: Topic
    position: Position | None
    text: str
    """A plain sentence for a user, with no full stop."""
    remedy: str = ""
    """The edit that would help. Only a remark about something slow has one."""
