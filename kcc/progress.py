"""Says what a build is doing, on one line of a terminal, which is cleared at the end."""

from __future__ import annotations

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TICK = 0.5


def quietly(stage: str) -> None:
    """Progress that nobody is watching."""


class _Line:
    def __init__(self, after: float) -> None:
        self._after, self._started, self._stage = after, time.monotonic(), "reading"
        self._width, self._is_shown = min(shutil.get_terminal_size().columns, 80) - 1, False
        self.ended = threading.Event()

    def say(self, stage: str) -> None:
        self._stage = stage
        self._show()

    def _show(self) -> None:
        if (seconds := time.monotonic() - self._started) >= self._after:
            self._is_shown = True
            self.write(f"[{seconds:.0f} s] {self._stage}")

    def tick(self) -> None:
        while not self.ended.wait(_TICK):
            self._show()

    def write(self, text: str) -> None:
        if self._is_shown:
            print(f"\r{text[: self._width]:{self._width}}\r", end="", file=sys.stderr, flush=True)


@contextmanager
def progress(after: float = 0) -> Iterator[Callable[[str], None]]:
    """It keeps quiet for the first `after` seconds."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield quietly
        return
    line = _Line(after)
    clock = threading.Thread(target=line.tick, daemon=True)
    clock.start()
    try:
        yield line.say
    finally:
        line.ended.set()
        clock.join()
        line.write("")
