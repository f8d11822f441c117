"""Detects writes by other libraries, which the tape is not told about, by comparing checksums of shared memory."""

from __future__ import annotations

from collections.abc import Iterable

from kcc_runtime.launch import transfer
from kcc_runtime.memory.view import ArrayView, Layout
from kcc_runtime.package.dtypes import float_paths
from kcc_runtime.tape.saved import ViewTable


class Checksums:
    def __init__(self) -> None:
        self._known = ViewTable[tuple[ArrayView, list[ArrayView]]]()
        self.due: dict[tuple[int, Layout], ArrayView] = {}

    def watch(self, view: ArrayView) -> None:
        """Checksum `view` at the next `take`. Skipped in a capture, which records no other library's work."""
        device = view.layout.device
        if device and not device.capturing and view.layout.size and not self._known.get(view):
            self.due[view.key] = view

    def take(self) -> None:
        """Call it when a step has run, before another library can."""
        while self.due:
            view = self.due.popitem()[1]
            self._known.put(view, (view, _checksums(view)))

    def changed(self, views: Iterable[ArrayView], written: Iterable[ArrayView] = ()) -> list[ArrayView]:
        """Watched views that overlap `views` and have changed. Any that overlap `written` get a new checksum later."""
        self.take()
        changed = []
        for view, before in self._remove(views):
            self._known.put(view, (view, now := _checksums(view)))
            if any(transfer.read(old) != transfer.read(new) for old, new in zip(before, now, strict=True)):
                changed.append(view)
        for view, _ in self._remove(written):
            self.watch(view)
        return changed

    def _remove(self, views: Iterable[ArrayView]) -> list[tuple[ArrayView, list[ArrayView]]]:
        return [each for view in views for each in self._known.take_overlapping(view)]


def _checksums(view: ArrayView) -> list[ArrayView]:
    return [transfer.checksum(view.member(path)) for path in float_paths(view.layout.dtype)]
