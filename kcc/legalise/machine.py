"""What legalising needs to know of a target, and what it hands to the target's emitter.

A legalised kernel has:

- only the ops in `PRIMITIVES`, those that its machine keeps, and those that its tiles were lowered to;
- no `launch` or `thread` input. A GPU's has `field`, `group_id`, `local_id` and `subgroup`; a CPU's has `field`,
  `grid`, and in a kernel with `threads`, `local_id`;
- only buffers with one axis, neither guarded nor wrapping, of integers, `f32` or `f64`. An index is an `i32` or `i64`
  count of elements, and may be negative in a global buffer. Shared and local elements have 32 or 64 bits;
- a `bind` for each global buffer in the outermost block. An address may be 0 if it is never used;
- `convert` only between numbers, `shuffle` only of 32 bits, `popcount` and `clz` only on `u32`, atomics only on 32 or
  64 bits, and `atomic_cas` only on integers.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from kcc.ir.nodes import Kernel, LoopOp, MemoryOp, Op, ReportOp, Site
from kcc.ir.types import Type
from kcc.layout import ArgumentBlock

PRIMITIVES = frozenset(
    {"add", "sub", "mul", "neg", "min", "max", "select", "eq", "ne", "lt", "le"}
    | {"div", "mad", "sqrt", "rsqrt", "abs", "isnan", "floor", "ceil", "round", "trunc"}
    | {"and", "or", "xor", "not", "popcount", "clz", "udiv", "urem", "shl_within", "shr_within"}
    | {"convert", "truncate", "bitcast"}
    | {"bind", "declare", "load", "store", "atomic_cas", "barrier", "if", "loop"}
)

Layout = Literal["dense", "strided"]
"""`dense` code may assume that every array is C-contiguous, with fewer than 2^31 scalars, at a multiple of
`layout.dense_alignment`."""


@dataclass(frozen=True)
class Machine:
    name: str
    is_gpu: bool
    """A GPU runs scheduled kernels, in hardware groups. A CPU's emitter walks the grid itself."""
    keeps: Callable[[Op, Kernel], bool]
    """Whether the emitter takes this op as it is. It is asked about `for`, `fault`, `accumulate`, group functions,
    subgroup ops, atomics (on a legalised buffer), and pure ops that are not primitive. The rest are expanded."""
    lacks: Callable[[Op], str | None] = lambda op: None
    """What the target has not got that this op needs, in words for an error, such as "f64"."""
    watches_loops: bool = False
    """Report a loop that the device ended early."""
    subgroup_size: int = 0
    """The subgroup size, if the machine keeps subgroup ops. 0 if only the device knows it."""


class SiteTable:
    """Numbers a dispatch's sites, the same for every target. A number stands for a site and its values' types."""

    def __init__(self, kernel: Kernel) -> None:
        ops = list(kernel.body.walk())
        reported = [(op.site, tuple(arg.type for arg in op.args)) for op in ops if isinstance(op, ReportOp)]
        # A loop that only legalising makes is reported at the kernel.
        loops = [*(op.position for op in ops if isinstance(op, LoopOp)), kernel.position]
        self._in_general = Site("loop_limit", kernel.position)
        keys = [*reported, *((Site("loop_limit", position), ()) for position in loops)]
        self.numbers = {key: number for number, key in enumerate(dict.fromkeys(keys), 1)}

    def number(self, site: Site, types: tuple[Type, ...]) -> int:
        """Counts from 1, since 0 in the status record says that nothing was reported."""
        if site.kind == "loop_limit" and (site, types) not in self.numbers:
            site = self._in_general
        return self.numbers[site, types]


@dataclass(frozen=True)
class WideLoad:
    """The place of a load of 32 bits in a wider one, which is aligned to its own size."""

    first: MemoryOp
    """The earliest of the loads that share it. They are all in one block."""
    words: int
    """2 or 4."""
    word: int


@dataclass(frozen=True)
class Legalised:
    kernel: Kernel
    block: ArgumentBlock
    sites: SiteTable
    group_size: int
    """Threads in a hardware group; on a CPU, in the kernel's own group, or 1."""
    group_points: int
    """How many points of the grid one group runs."""
    wide_loads: Mapping[Op, WideLoad] = field(default_factory=dict)
    """The loads that an emitter may merge into vector loads."""
