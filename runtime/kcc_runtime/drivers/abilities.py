"""What a driver may offer besides `Driver`. The runtime holds the device's lock around these calls too."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from kcc_runtime.drivers.interface import Memory


@runtime_checkable
class Graphs(Protocol):
    def record(self, work: Callable[[], object]) -> Callable[[], object]:
        """Call `work`, which only dispatches, copies and clears, without running that. The result runs it all."""


@runtime_checkable
class Conditionals(Protocol):
    def has_conditionals(self) -> bool: ...

    def conditional(self, flag: Memory, offset: int, work: Callable[[], object], repeats: bool) -> None:
        """Call inside `record`. Runs `work` if the `i32` flag is set, or with `repeats`, as a do-while loop on it."""


class Streams(Protocol):
    """For sharing memory with libraries that have streams of their own."""

    @property
    def alarm(self) -> bool:
        """Whether a `watch` since the last `wait` has found anything but zeros."""

    @property
    def is_visiting(self) -> bool: ...

    def hold(self, owner: object) -> object:
        """A token that keeps `owner` alive until the token has gone and the work before that has ended."""

    def signal(self, stream: int) -> None:
        """Make another library's stream wait for the work so far."""

    def expose(self, memory: Memory) -> None:
        """Other streams will use this memory, so freeing it must wait for them."""

    def watch(self, word: Memory) -> None:
        """Once the work so far has ended, look at the first four bytes of `word`, for `alarm`. It does not wait."""

    def visit(self, stream: int) -> AbstractContextManager[None]:
        """Inside it, all work goes to another library's stream, and is not ordered with the driver's own."""
