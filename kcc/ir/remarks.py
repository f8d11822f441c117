"""What a pass decided about some source, in words for `kcc explain`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from kcc.diagnostics import Position

if TYPE_CHECKING:
    from kcc.ir.nodes import Buffer

Topic = Literal["lanes", "loop", "load", "add", "checkpoint", "recompute"]


@dataclass(frozen=True)
class Remark:
    topic: Topic
    position: Position | None
    text: str
    """A plain sentence for a user, with no full stop."""
    remedy: str = ""
    """The edit that would help. Only a remark about something slow has one."""


def spoken(buffer: Buffer) -> str:
    """An array as a user knows it."""
    view = buffer.view
    if view and view.role in ("grad", "tangent"):
        return f"the {'gradient' if view.role == 'grad' else 'tangent'} of `{view.array}`"
    return f"`{buffer.name}`"
