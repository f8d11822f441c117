"""The `cuda` back end: PTX for `sm_75` and later, with no toolkit and no libdevice. Matrix units need later ones.

Each variant of each dispatch is a file of its own, so that the driver compiles only what is launched.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from kcc.back.cuda.kernel import AMPERE, INLINE_LIMIT, MACHINE, write_kernel
from kcc.back.interface import Job, Output, Part, Passing, Variant, listed
from kcc.back.llvm.toolchain import Compilation, Effort, Target
from kcc.diagnostics import error
from kcc.ir.nodes import Kernel, Value
from kcc.legalise.machine import Layout
from kcc.options import Options
from kcc.target import CUDA

__all__ = ["emit", "listing", "parts"]

_TARGETS = {
    level: Target("nvptx64-nvidia-cuda", processor, version, relocation="default")
    for level, processor, version in (
        ("plain", "sm_75", "+ptx64"),
        ("sm_80", "sm_80", "+ptx70"),
        ("sm_90a", "sm_90a", "+ptx81"),
    )
}
_LOCAL_LIMIT = 512 << 10
_SHORT = 1_500
"""The most lines of LLVM IR for which LLVM's optimiser still improves the addressing that `ptxas` ends up with."""
_HUGE, _LONG_POLYNOMIAL = 12_000, 64


def parts(layouts: Sequence[Layout], options: Options) -> list[Part]:
    return [Part(layout, options.features) for layout in layouts]


def emit(job: Job, part: Part) -> Output:
    files, variants = dict[str, bytes](), list[Variant]()
    passing: Passing = "inline" if job.block.size <= INLINE_LIMIT else "address"
    for scheduled in job.scheduled(CUDA, part.layout, device=part.features):
        level, entry = (
            scheduled.tiled.tiling.level.name if scheduled.tiled else "plain",
            f"{job.symbol}_{scheduled.name}",
        )
        legal = scheduled.legalise(MACHINE if level == "plain" else AMPERE)
        file, (text, shared) = f"cuda/{entry}.ptx", write_kernel(entry, legal, scheduled.schedule)
        effort = "most" if scheduled.tiled else _effort(legal.kernel, part.layout, text.count("\n"))
        files[file] = Compilation(text, _TARGETS[level], effort).assembly().encode()
        _check_local_memory(files[file], job.kernel)
        variants.append(scheduled.variant(file, entry, (), passing, shared))
    return Output(files, variants)


def _effort(kernel: Kernel, layout: Layout, lines: int) -> Effort:
    """LLVM's strength reduction takes cubic time over many strided addresses, or over a polynomial of high degree."""
    is_strided = layout == "strided"
    if lines > (_SHORT if is_strided else _HUGE) or _longest_polynomial(kernel) > _LONG_POLYNOMIAL:
        return "least"
    return "normal" if is_strided or lines > _SHORT else "most"


def _longest_polynomial(kernel: Kernel) -> int:
    """The longest chain of integer sums and products."""
    depths: dict[Value, int] = {}
    for op in kernel.body.walk():
        if op.code in ("add", "sub", "mul", "shl", "convert") and op.result.type.is_integer:
            depths[op.result] = 1 + max(depths.get(arg, 0) for arg in op.args)
    return max(depths.values(), default=0)


def _check_local_memory(ptx: bytes, kernel: Kernel) -> None:
    """Checks the PTX's frame size against the limit, since only LLVM knows which local arrays can share space."""
    frame = re.search(rb"__local_depot\d+\[(\d+)\]", ptx)
    if frame and int(frame[1]) > _LOCAL_LIMIT:
        raise error(
            f"`{kernel.name}` needs {int(frame[1]):,} bytes of local arrays in each thread, "
            f"and the cuda target has {_LOCAL_LIMIT:,}",
            kernel.position,
            "make them smaller, or pass them as arrays; each cell takes at least 4 bytes",
        )


def listing(jobs: Sequence[Job], options: Options) -> str:
    return listed(emit(job, part) for job in jobs for part in parts(job.layouts, options))
