"""What the calling thread is in the middle of. Tapes and captures belong to the thread that entered them."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kcc_runtime.arrays import Array
    from kcc_runtime.arrays.steps import Listener
    from kcc_runtime.launch.recording import Recording
    from kcc_runtime.memory.pool import Pool


class _Context(threading.local):
    tapes: tuple[Listener, ...] = ()
    graph: Recording | None = None
    pool: Pool | None = None
    """The pool for the running program's temporaries."""
    gradients: dict[Array, Array] | None = None
    """Stand in for `.grad` while a hand-written step of a tape runs."""
    recording = False
    """Whether there is a tape or a graph. It is stored so that a fast path tests one flag."""

    def enter(self, tapes: tuple[Listener, ...], graph: Recording | None) -> None:
        self.tapes, self.graph, self.recording = tapes, graph, bool(tapes) or graph is not None

    @contextmanager
    def replaced(self, tapes: tuple[Listener, ...], graph: Recording | None) -> Iterator[None]:
        before = self.tapes, self.graph
        self.enter(tapes, graph)
        try:
            yield
        finally:
            self.enter(*before)


current = _Context()
