"""Room for a build. The passes follow a program's nesting, and its chains of values, on Python's own stack."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import ContextDecorator
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FRAMES = 50_000
_OBJECTS_BETWEEN_COLLECTIONS = 500_000


class _Room(ContextDecorator):
    """Both settings are the whole process's, so the first build to start changes them and the last puts them back."""

    def __init__(self) -> None:
        self._lock, self._builds = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            self._builds += 1
            if self._builds > 1:
                return
            self._frames, self._thresholds = sys.getrecursionlimit(), gc.get_threshold()
            sys.setrecursionlimit(max(self._frames, _FRAMES))
            # A build makes millions of small objects, and Python would spend half its time searching them for cycles.
            if 0 < self._thresholds[0] < _OBJECTS_BETWEEN_COLLECTIONS:
                gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS, *self._thresholds[1:])

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._builds -= 1
            if not self._builds:
                sys.setrecursionlimit(self._frames)
                gc.set_threshold(*self._thresholds)


_room = _Room()


def deep(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    return _room(function)
