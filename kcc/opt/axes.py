"""Orders the grid's axes so that neighbouring points touch neighbouring cells. Every target's lanes follow the last.

Before `order_axes`:

    kernel k grid(x = 0 to w, y = 0 to h) {
      store u[grid.1, grid.0], 1.0
    }

After:

    kernel k grid(y = 0 to h, x = 0 to w) {
      store u[grid.0, grid.1], 1.0
    }

The source's order stays unless another is far better.

It does not handle a kernel whose results could show the order in which its points ran.
"""

from __future__ import annotations

import math
from dataclasses import replace

from kcc.analysis.accesses import FAR, Accesses
from kcc.ir.builder import Builder
from kcc.ir.nodes import Kernel, Value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter

_WORTHWHILE = 0.5
_SHARE_OF_REREAD = 0.25
"""Cells that many points read come from the cache, or from a transposed copy."""


def order_axes(kernel: Kernel) -> Kernel:
    if len(kernel.grid) < 2 or kernel.threads or _shows_order(kernel):
        return kernel
    accesses = Accesses(kernel)
    grid = accesses.grid
    # Ignore accesses that cost the same in any order, which would only dilute the comparison.
    in_memory = [access for access in accesses.in_memory if len(set(map(access.sectors, grid))) > 1]

    def sectors(index: Value) -> float:
        shares = (1 if all(map(access.moves_with, grid)) else _SHARE_OF_REREAD for access in in_memory)
        return sum(
            share * access.frequency * access.sectors(index) for share, access in zip(shares, in_memory, strict=True)
        )

    def distance(index: Value) -> float:
        strides = ((access.frequency, access.stride(index)) for access in in_memory)
        return sum(frequency * math.log1p(FAR if math.isnan(stride) else stride) for frequency, stride in strides)

    # An axis on which no address depends gains nothing from running across lanes.
    candidates = [index for index in grid if any(access.stride(index) for access in in_memory)]
    lane = min(reversed(candidates), key=sectors, default=grid[-1])
    if sectors(lane) >= _WORTHWHILE * sectors(grid[-1]):
        return kernel
    order = [*sorted((index for index in grid if index is not lane), key=distance, reverse=True), lane]
    renaming = Rewriter(Builder())
    renaming.values.update(zip(order, grid, strict=True))
    return replace(renaming.run(kernel), grid=tuple(kernel.grid[index.number] for index in order))


def _shows_order(kernel: Kernel) -> bool:
    used = set(kernel.body.uses())
    return any(
        op.code == "print" or (OPS[op.code].effect == "atomic" and op.result in used) for op in kernel.body.walk()
    )
