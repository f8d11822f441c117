"""Finds the arrays that a loop fills afresh in each iteration, such as a tile in shared memory.

No iteration needs what an earlier one left in them, so they need no checkpoints. They have constant sizes, so this just
works out each thread's indices. It does not handle a store whose index or condition depends on data, unless both arms
of the condition store to the cell.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product, takewhile

from kcc.analysis.effects import block_effects, effects
from kcc.ir.builder import TRUE
from kcc.ir.nodes import Block, Buffer, Const, Kernel, LoopOp, MemoryOp, Op, Value, input_value
from kcc.ir.ops import OPS, apply
from kcc.ir.types import Number

_EFFORT = 100_000
"""How many stores and iterations may be followed for one array."""

Known = dict[Value, Number | None]


def temporaries(kernel: Kernel) -> dict[Op, list[Buffer]]:
    """For each loop, the arrays that it fills before it reads them, and that only such loops read."""
    found: dict[Op, list[Buffer]] = defaultdict(list)
    for buffer in block_effects(kernel.body).declares:
        readers = list(_readers(kernel.body, buffer, kernel))
        for loop in filter(None, readers) if all(readers) else ():
            found[loop].append(buffer)
    return dict(found)


def _readers(block: Block, buffer: Buffer, kernel: Kernel) -> Iterator[LoopOp | None]:
    """The outermost loops that fill the buffer first, and None if it is read anywhere else."""
    for op in block.ops:
        if isinstance(op, MemoryOp):
            if op.buffer is buffer and op.results:
                yield None
        elif any(buffer in block_effects(inner).reads for inner in op.blocks):
            if isinstance(op, LoopOp) and _fills(op, buffer, kernel):
                yield op
            else:
                for inner in op.blocks:
                    yield from _readers(inner, buffer, kernel)


def _fills(loop: LoopOp, buffer: Buffer, kernel: Kernel) -> bool:
    touched, is_shared = block_effects(loop.body), buffer.space == "shared"
    if buffer not in touched.writes or buffer in touched.declares or (is_shared and not touched.synchronises):
        return False
    first = list(takewhile(lambda op: buffer not in effects(op).reads, loop.body.ops))
    stores, axes = _Stores(buffer, first), kernel.group_shape if is_shared else ()
    inputs = [input_value(kernel.index, "thread", axis) for axis in range(len(axes))]
    threads = product(*map(range, axes))
    filled = set().union(*(stores.cells(first, dict(zip(inputs, thread, strict=True))) for thread in threads))
    return filled.issuperset(product(*map(range, buffer.constant_shape)))


class _Stores:
    def __init__(self, buffer: Buffer, ops: Sequence[Op]) -> None:
        self._writers = {op for op in Block((), tuple(ops), ()).walk() if buffer in effects(op).writes}
        self._effort = _EFFORT

    def cells(self, ops: Sequence[Op], known: Known) -> set[tuple[Number | None, ...]]:
        """The indices that one thread surely stores to."""
        found = set()
        for op in filter(self._writers.__contains__, ops):
            self._effort -= 1
            args = [_evaluate(arg, known) for arg in (op.indices if isinstance(op, MemoryOp) else op.args[:2])]
            if op.code == "store":
                found.add(tuple(args))
            elif op.code == "if":
                arms = op.blocks if args[0] is None else [op.blocks[not args[0]]]
                found |= set.intersection(*(self.cells(arm.ops, known) for arm in arms))
            elif isinstance(op, LoopOp) and op.counted and op.go is TRUE and None not in args:
                indices = range(int(args[0] or 0), int(args[1] or 0), op.step)
                for index in takewhile(lambda _: self._effort > 0, indices):
                    found |= self.cells(op.body.ops, known | {op.body.params[0]: index})
        return found


def _evaluate(value: Value, known: Known, depth: int = 40) -> Number | None:
    if isinstance(value, Const):
        return value.value
    if value not in known and depth and (op := value.op) and OPS[op.code].effect == "pure" and not value.type.is_float:
        args = [x for arg in op.args if (x := _evaluate(arg, known, depth - 1)) is not None]
        known[value] = apply(op.code, op.args[-1].type, value.type, *args) if len(args) == len(op.args) else None
    return known.get(value)
