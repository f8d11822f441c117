"""Lets a host stop a long launch. Loops decrement an operation budget, and poll the host when it runs out."""

from __future__ import annotations

from kcc.back.cpu.isa import ATTRIBUTES, Isa
from kcc.back.llvm.text import Function, Term, i32
from kcc.ir.expr import leaves
from kcc.ir.nodes import Block, Const, Input, LoopOp, Op, Value
from kcc.legalise.machine import Legalised

POLL = Term("ptr", 0, "%poll")
"""Points to the address of the function that asks the host whether to stop. Null if the host does not poll."""
STRIP = 1 << 14
"""The most iterations that a strip-mined light loop runs between two updates of the budget."""
LONGEST = 1 << 24
"""A trip count that exhausts the budget whatever the loop's body is."""

_LIGHT = 64
"""A loop with fewer operations in its body is light: updating the budget in every iteration would slow it."""
_BETWEEN_POLLS = 1 << 20
_BRIEF = 1 << 16
_KEEPS_SIZE = frozenset({"add", "sub", "neg", "min", "max", "convert", "udiv", "shr_within"})


def _trips(loop: LoopOp) -> float:
    start, stop = loop.args[:2] if loop.counted else (None, None)
    if isinstance(start, Const) and isinstance(stop, Const):
        return max(1, (stop.value - start.value) / loop.step)
    return float("inf")


def asks_to_stop(f: Function, isa: Isa, poll: Term) -> Term:
    """Emits a poll, and gives whether to stop. The call preserves all registers, so a loop around it need not spill."""

    def write(helper: Function) -> str:
        def ask() -> list[Term]:
            return [helper.emit(i32(0), f"call i32 {helper.load(POLL, POLL, 8).text}({POLL})")]

        (answer,) = helper.choose(
            helper.compare("icmp ne", helper.cast("ptrtoint", POLL, "i64"), 0), ask, lambda: [i32(0)]
        )
        # LLVM would clear the vectors' upper halves after it has restored them.
        own = "cold noinline memory(inaccessiblemem: readwrite)" + ' "target-features"="-vzeroupper"' * isa.is_x86
        return helper.define(f"internal preserve_allcc i32 @stops({POLL}) {own} {ATTRIBUTES}", answer)

    return f.compare(
        "icmp ne", f.emit(i32(0), f"call preserve_allcc i32 @{f.module.helper('stops', write)}({poll})"), 0
    )


def _sizes(legal: Legalised) -> set[Value]:
    """The values that are about as large as an array's extent, at most."""
    block = legal.block
    others = {
        block.read(field)
        for field in block.fields
        if any(not (isinstance(leaf, int) or leaf in legal.kernel.dimensions) for leaf in leaves(field.value))
    }
    used = set(legal.kernel.body.uses()) - others
    sizes: set[Value] = {x for x in used if isinstance(x, Input) or (isinstance(x, Const) and abs(x.value) < LONGEST)}
    for op in legal.kernel.body.walk():
        if op.code in _KEEPS_SIZE and sizes.issuperset(op.args):
            sizes.add(op.result)
        elif isinstance(op, LoopOp) and op.counted and sizes.issuperset(op.args[:2]):
            sizes.add(op.body.params[0])
    return sizes


class Countdown:
    def __init__(self, f: Function, legal: Legalised, isa: Isa) -> None:
        self._f, self._isa, self._left = f, isa, f.alloca(i32(_BETWEEN_POLLS), initial=True)
        self._operations: dict[Block, int] = {}
        self._sizes = _sizes(legal)

    def operations(self, block: Block) -> int:
        """An estimate of the block's operations, without the loops that update the budget themselves."""
        if block not in self._operations:
            self._operations[block] = 1 + sum(map(self._of, block.ops))
        return self._operations[block]

    def _of(self, op: Op) -> int:
        if isinstance(op, LoopOp):
            return int(_trips(op) * self.operations(op.body)) if self.is_brief(op) else 1
        return 1 + sum(map(self.operations, op.blocks))

    def is_brief(self, loop: LoopOp) -> bool:
        """Whether the loop's total work is constant and so small that the code around it can account for it."""
        return _trips(loop) * self.operations(loop.body) <= _BRIEF

    def counts_ahead(self, loop: LoopOp) -> bool:
        """Whether to charge the whole loop before it starts. A light loop bounded by array extents ends soon enough."""
        return self.is_light(loop) and self._sizes.issuperset(loop.args[:2])

    def is_light(self, loop: LoopOp) -> bool:
        """Whether the loop updates the budget once for many iterations, because its body is small."""
        is_wide = loop.counted and loop.args[0].type.bits >= 32
        return is_wide and not self.is_brief(loop) and self.operations(loop.body) < _LIGHT

    def spend(self, count: Term | int) -> None:
        f = self._f
        left = f.binary("sub", f.load(i32(0), self._left, 4), count)
        f.store(left, self._left, 4)
        f.choose(f.compare("icmp slt", left, 0), self._poll, expect=False)

    def _poll(self) -> None:
        self._f.store(i32(_BETWEEN_POLLS), self._left, 4)
        self._f.choose(asks_to_stop(self._f, self._isa, POLL), self._f.leave, expect=False)
