"""Group functions: shuffles inside each warp, and then one cell of shared memory for each warp.

Every thread combines the warps' totals in the same order, so all get the same bits. The last warp may be partial.
"""

from __future__ import annotations

from dataclasses import dataclass

from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Function, Term, blank, i32
from kcc.ir.ops import GROUP_COMBINES
from kcc.ir.types import Type

WARP = 32
MOST_WARP_TOTALS = 32 * 8
"""The most bytes of shared memory that group functions take."""


def shared_variable(f: Function, name: str, size: int, alignment: int = 16) -> Term:
    """With a size of 0, the dynamic shared memory that the launch gives."""
    storage = f"internal addrspace(3) global [{size} x i8] undef" if size else "external addrspace(3) global [0 x i8]"
    f.module.definitions[name] = f"@{name} = {storage}, align {alignment}"
    return Term("ptr addrspace(3)", 0, f"@{name}")


def barrier(f: Function) -> None:
    f.invoke("llvm.nvvm.barrier.cta.sync.aligned.all", i32(0))


def vote(f: Function, condition: Term) -> Term:
    return f.call(condition, "llvm.nvvm.vote.any.sync", i32(-1), condition)


def shuffle(f: Function, mode: str, value: Term, source: Term, members: Term | None = None) -> Term:
    """Shuffle a 32-bit value between lanes. With no `members`, the whole warp takes part."""
    word, bound = f.cast("bitcast", value, "i32"), i32(0 if mode == "up" else WARP - 1)
    moved = f.call(word, f"llvm.nvvm.shfl.sync.{mode}.i32", members or i32(-1), word, source, bound)
    return f.cast("bitcast", moved, value.element)


@dataclass(frozen=True)
class Group:
    arithmetic: Arithmetic
    size: int
    thread: Term

    def function(self, code: str, type: Type, value: Term) -> Term:
        f, by, warps = self.arithmetic.f, GROUP_COMBINES[code], -(-self.size // WARP)
        scans, is_whole = code == "group_scan", self.size % WARP == 0
        value = self._across_warp(by, type, value) if is_whole and not scans else self._scan_warp(by, type, value)
        if warps == 1 and (scans or is_whole):
            return value

        cells, warp = shared_variable(f, "warp_totals", 8 * warps), f.binary("lshr", self.thread, 5)
        last = f.call(warp, "llvm.umin", f.binary("or", self.thread, WARP - 1), i32(self.size - 1))
        own = f.offset(cells, value.element, warp)
        f.choose(f.compare("icmp eq", self.thread, last), lambda: f.store(value, own, type.size))
        barrier(f)
        totals = [f.load(value, f.offset(cells, value.element, number), type.size) for number in range(warps)]
        barrier(f)

        total = totals[0]
        for number in range(1, warps - scans):
            more = self.arithmetic.combine(by, type, total, totals[number])
            total = f.select(f.compare("icmp ugt", warp, number), more, total) if scans else more
        if not scans:
            return total
        return f.select(f.compare("icmp eq", warp, 0), value, self.arithmetic.combine(by, type, total, value))

    def _across_warp(self, by: str, type: Type, value: Term) -> Term:
        for distance in (16, 8, 4, 2, 1):
            value = self.arithmetic.combine(by, type, value, self._shuffle("bfly", type, value, distance))
        return value

    def _scan_warp(self, by: str, type: Type, value: Term) -> Term:
        """A lane only reads lower lanes, which exist in a partial warp too."""
        f = self.arithmetic.f
        lane = f.binary("and", self.thread, WARP - 1)
        for distance in (1, 2, 4, 8, 16):
            if distance < self.size:
                more = self.arithmetic.combine(by, type, self._shuffle("up", type, value, distance), value)
                value = f.select(f.compare("icmp uge", lane, distance), more, value)
        return value

    def _shuffle(self, mode: str, type: Type, value: Term, distance: int) -> Term:
        f, members = self.arithmetic.f, i32(-1)
        if rest := self.size % WARP:
            members = f.select(f.compare("icmp ult", self.thread, self.size - rest), members, i32((1 << rest) - 1))

        def move(word: Term) -> Term:
            return shuffle(f, mode, word, i32(distance), members)

        bits = f.cast("bitcast", value, f"i{type.bits}")
        moved = f.cast("zext", move(f.cast("trunc", bits, "i32")), bits.element)
        if type.bits == 64:
            high = f.cast("zext", move(f.cast("trunc", f.binary("lshr", bits, 32), "i32")), "i64")
            moved = f.binary("or", moved, f.binary("shl", high, 32))
        return f.cast("bitcast", moved, blank(type).element)
