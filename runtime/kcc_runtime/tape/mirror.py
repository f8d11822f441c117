"""Private buffers laid out like the user's arrays, so that views which share cells there share them here too.

Views whose byte ranges overlap form a cluster, and each cluster gets one buffer when it is first used.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.launch import transfer
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package.dtypes import gradient_dtype

_ALIGNMENT = 16
_SLAB_SIZE = 1 << 24


@dataclass(slots=True, eq=False)
class _Slab:
    """Zeros for several small clusters, at the cost of one clear."""

    device: Device | None
    size: int = 0
    buffer: ArrayView | None = None


@dataclass(slots=True, eq=False)
class Cluster:
    low: int
    high: int
    device: Device | None
    scale: int = 1
    """2 if the cluster holds gradients of half floats, which are `f32` and so twice as wide."""
    buffer: ArrayView | None = None
    place: tuple[_Slab, int] | None = None
    """The slab, and the offset in it, that its buffer will come from."""
    views: dict[ArrayView, ArrayView] = field(default_factory=dict)
    """Maps each of the user's views to its counterpart in `buffer`."""

    @property
    def size(self) -> int:
        return (self.high - self.low + self.low % _ALIGNMENT) * self.scale

    def release(self) -> None:
        self.buffer = None
        self.views.clear()

    def allocated(self) -> ArrayView:
        if self.buffer is None:
            (slab, offset), self.place = self.place or (_Slab(self.device, self.size), 0), None
            slab.buffer = slab.buffer or transfer.zeros(self.device, np.dtype(np.uint8), (slab.size,))
            self.buffer = slab.buffer.restrided((self.size,), (1,), offset)
        return self.buffer


class Mirror:
    def __init__(self, views: Iterable[ArrayView], gradients: bool) -> None:
        self._gradients = gradients
        self.clusters: list[Cluster] = []
        for view in sorted({view for view in views if view.layout.size}, key=attrgetter("low")):
            if not self.clusters or view.low >= self.clusters[-1].high:
                self.clusters.append(Cluster(view.low, view.high, view.layout.device))
            last = self.clusters[-1]
            last.high, last.device = max(last.high, view.high), last.device or view.layout.device
            if gradients and gradient_dtype(view.layout.dtype) != view.layout.dtype:
                last.scale = 2
        self._starts = [cluster.low for cluster in self.clusters]

    def share_slabs(self, order: Iterable[Cluster | None]) -> None:
        """Let small clusters that are first used one after another share a buffer, which lives until the last goes."""
        slab = None
        for cluster in order:
            if cluster is not None:
                if slab is None or slab.device is not cluster.device or slab.size + cluster.size > _SLAB_SIZE:
                    slab = _Slab(cluster.device)
                cluster.place = slab, slab.size
                slab.size += cluster.size + -cluster.size % 256

    def cluster(self, view: ArrayView) -> Cluster | None:
        """The cluster that contains `view`, or None if `view` is empty."""
        return (
            self.clusters[bisect_right(self._starts, view.address + view.layout.low) - 1] if view.layout.size else None
        )

    def of(self, view: ArrayView) -> ArrayView:
        """The view that corresponds to `view`, which for a gradient is an array of scalars. It starts as zeros."""
        layout, cluster = view.layout, self.cluster(view)
        if cluster and (known := cluster.views.get(view)):
            return known
        dtype = gradient_dtype(layout.dtype) if self._gradients else layout.dtype
        if cluster is None:
            return transfer.zeros(layout.device, dtype, layout.shape)
        shift = view.low - layout.first - cluster.low + cluster.low % _ALIGNMENT
        strides = layout.strides if cluster.scale == 1 else tuple(2 * stride for stride in layout.strides)
        cluster.views[view] = found = cluster.allocated().restrided(layout.shape, strides, shift * cluster.scale, dtype)
        return found
