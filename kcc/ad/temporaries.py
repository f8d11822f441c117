"""Finds the arrays that a loop refills in each iteration, such as a tile in shared memory or a work array.

No iteration reads what an earlier one left, so they need no checkpoints. For a local or shared array, the analysis
evaluates each thread's store indices and checks that they cover it. For a global array, each load must follow a store
to the same cell, or a loop that stores its whole row.

It does not handle a store under a data-dependent condition, unless the array is local or shared and both arms store.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, product, takewhile

from kcc.ad.footprints import Box
from kcc.analysis.effects import accesses, block_effects, effects
from kcc.ir.builder import TRUE
from kcc.ir.expr import Expr
from kcc.ir.nodes import Block, Buffer, Const, Kernel, LoopOp, MemoryOp, Op, Value, input_value, launch_expr
from kcc.ir.ops import OPS, apply
from kcc.ir.types import Number

_EFFORT = 100_000
"""How many stores and iterations may be followed for one array."""

Known = dict[Value, Number | None]


def temporaries(kernel: Kernel) -> dict[Op, list[Buffer]]:
    """For each loop, the arrays that it fills before it reads them, and that only such loops read."""
    found: dict[Op, list[Buffer]] = defaultdict(list)
    touched = block_effects(kernel.body)
    for buffer in filter(touched.reads.__contains__, touched.writes):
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
    if buffer.space == "global":
        return _loads_follow_stores(loop.body, buffer)
    first = list(takewhile(lambda op: buffer not in effects(op).reads, loop.body.ops))
    stores, axes = _Stores(buffer, first), kernel.group_shape if is_shared else ()
    inputs = [input_value(kernel.index, "thread", axis) for axis in range(len(axes))]
    threads = product(*map(range, axes))
    filled = set().union(*(stores.cells(first, dict(zip(inputs, thread, strict=True))) for thread in threads))
    return filled.issuperset(product(*map(range, buffer.constant_shape)))


def _loads_follow_stores(body: Block, buffer: Buffer) -> bool:
    stored: list[Box] = []
    for op in body.ops:
        loads = (x for x in accesses(Block((), (op,), ())) if x.buffer is buffer and x.results)
        for load in loads:
            if not any(all(x in (None, index) for x, index in zip(box, load.indices, strict=True)) for box in stored):
                return False
        stored += _boxes(op, buffer, {})
    return True


def _boxes(op: Op, buffer: Buffer, sweeps: Mapping[Value, Expr]) -> Iterator[Box]:
    """The boxes that an op surely stores to. `sweeps` maps each enclosing loop's index, from 0, to its stop."""
    if isinstance(op, MemoryOp) and op.code == "store" and op.buffer is buffer:
        whole = [sweeps.get(index) == extent for index, extent in zip(op.indices, buffer.shape, strict=True)]
        if Counter(compress(op.indices, whole)) == Counter(sweeps.keys()):
            yield tuple(None if is_whole else index for index, is_whole in zip(op.indices, whole, strict=True))
    elif isinstance(op, LoopOp) and op.counted and op.step == 1 and op.go is TRUE:
        start, stop = map(launch_expr, op.args[:2])
        for inner in op.body.ops if start == 0 else ():
            yield from () if stop is None else _boxes(inner, buffer, {**sweeps, op.body.params[0]: stop})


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
