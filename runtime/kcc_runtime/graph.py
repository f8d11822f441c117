"""Records the driver calls made by launches, copies and fills. A replay repeats them, with no other work."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from kcc_runtime.arrays.steps import Listener, tell_watchers, watchers
from kcc_runtime.device import Device, get_device
from kcc_runtime.device.threads import current
from kcc_runtime.errors import Error
from kcc_runtime.launch.recording import Recording
from kcc_runtime.memory.pool import Pool
from kcc_runtime.memory.view import ArrayView, Layout, Storage


class Graph(Recording):
    """What `capture` recorded. It keeps alive all the memory that it uses."""

    def __init__(self, device: Device) -> None:
        super().__init__(device, Pool(device))
        self._written: dict[Storage, dict[tuple[int, Layout], ArrayView]] = {}
        self._tapes: weakref.WeakSet[Listener] = weakref.WeakSet()
        self._replay: Callable[[], None] = lambda: None
        self._state = "is still being captured"

    def replay(self) -> None:
        """Run it all, on what the arrays hold now. It is asynchronous, like a launch."""
        if self._state:
            raise Error(f"the graph {self._state}, so it cannot be replayed")
        if current.recording:
            self._replay_while_recording()
            return
        self._tell_watchers()
        with self.device.lock:
            self._replay()

    def _finish(self) -> None:
        self.pool.clear()
        self._replay, self._state = self.replayer(), ""

    def _replay_while_recording(self) -> None:
        if current.tapes:
            raise Error("a tape cannot record a graph's replay: put the tape and its backward inside the capture")
        assert current.graph is not None
        for action, arguments in self.calls:
            self.device.submit(action, *arguments)
        for views in self._written.values():
            for view in views.values():
                current.graph.will_write(view)
        self._tell_watchers()

    def _tell_watchers(self) -> None:
        """The tapes that were recorded in the capture are not told: a replay renews what they saved."""
        informed = list(self._tapes)
        for storage, views in self._written.items():
            if storage.watchers and any(tape not in informed for tape in watchers(storage)):
                for view in views.values():
                    tell_watchers(view, informed)

    def will_write(self, view: ArrayView) -> None:
        self._written.setdefault(view.storage, {})[view.key] = view
        self._tapes.update(current.tapes)


@contextmanager
def capture(device: Device | str = "auto") -> Iterator[Graph]:
    """Record this thread's launches, copies, fills and `backward` on `device`, without running them.

    Views and by-value arguments are frozen; the contents of arrays are read at each `replay`.
    """
    if current.graph is not None:
        raise Error("a capture cannot begin inside another")
    if current.tapes:
        raise Error("a capture cannot begin inside a tape's block: put the tape inside the capture")
    graph = Graph(get_device(device))
    try:
        with current.replaced((), graph):
            yield graph
    except BaseException:
        graph._state = "was left unfinished by an exception"
        raise
    graph._finish()
