"""What a piece of IR does to memory."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, Value, View
from kcc.ir.ops import OPS


@dataclass(frozen=True)
class Effects:
    """Buffers are dictionary keys so that their order is the program's. An atomic both reads and writes."""

    reads: dict[Buffer, None]
    writes: dict[Buffer, None]
    declares: dict[Buffer, None]
    synchronises: bool
    """It has a barrier or a group function, so the whole group runs it together."""
    has_loop: bool


_MOST_PATTERNS = 64
_KNOWN: WeakKeyDictionary[Block, Effects] = WeakKeyDictionary()


def block_effects(block: Block) -> Effects:
    if block not in _KNOWN:
        _KNOWN[block] = effects(*block.ops)
    return _KNOWN[block]


def effects(*ops: Op) -> Effects:
    reads: dict[Buffer, None] = {}
    writes: dict[Buffer, None] = {}
    declares: dict[Buffer, None] = {}
    synchronises = has_loop = False
    for op in ops:
        effect = OPS[op.code].effect
        if isinstance(op, MemoryOp):
            for table in {"read": [reads], "write": [writes], "atomic": [reads, writes], "declare": [declares]}[effect]:
                table[op.buffer] = None
        synchronises |= effect == "group"
        has_loop |= op.code in ("for", "loop")
        for inner in map(block_effects, op.blocks):
            reads |= inner.reads
            writes |= inner.writes
            declares |= inner.declares
            synchronises |= inner.synchronises
            has_loop |= inner.has_loop
    return Effects(reads, writes, declares, synchronises, has_loop)


def used_views(block: Block) -> dict[View, tuple[bool, bool, bool]]:
    """For each view of an argument: whether the block reads it, writes it, and changes it other than by adding."""
    used, found = set(block.uses()), dict[View, tuple[bool, bool, bool]]()
    for op in accesses(block):
        if (view := op.buffer.view) and view.role != "scratch":
            reads, writes, overwrites = found.get(view, (False, False, False))
            reads |= op.code == "load" or not used.isdisjoint(op.results)
            found[view] = reads, writes or op.code != "load", overwrites or op.code not in ("load", "atomic_add")
    return found


def accesses(block: Block) -> Iterator[MemoryOp]:
    return (op for op in block.walk() if isinstance(op, MemoryOp) and OPS[op.code].effect != "declare")


Pattern = tuple[Const | None, ...]
"""An access's constant indices."""


def pattern(indices: Sequence[Value]) -> Pattern:
    return tuple(index if isinstance(index, Const) else None for index in indices)


def distinct_cells(first: Sequence[Value | None], second: Sequence[Value | None]) -> bool:
    """Whether two accesses to one buffer surely touch different cells, by their constant indices."""
    return any(
        isinstance(x, Const) and isinstance(y, Const) and x.value != y.value and (x.value < 0) == (y.value < 0)
        for x, y in zip(first, second, strict=True)
    )


def reloaded_buffers(body: Block) -> set[Buffer]:
    """The global buffers in which a load may see what an earlier write left."""
    found: set[Buffer] = set()
    written: dict[Buffer, set[Pattern]] = defaultdict(set)

    def note(op: MemoryOp) -> None:
        if op.code != "load" and op.buffer.space == "global":
            patterns = written[op.buffer]
            patterns.add(pattern(op.indices) if len(patterns) < _MOST_PATTERNS else (None,) * len(op.indices))

    for op in body.walk():
        if isinstance(op, LoopOp):
            for inner in accesses(op.body):
                note(inner)
        elif isinstance(op, MemoryOp) and OPS[op.code].effect != "declare":
            if op.code == "load" and not all(distinct_cells(op.indices, each) for each in written.get(op.buffer, ())):
                found.add(op.buffer)
            note(op)
    return found
