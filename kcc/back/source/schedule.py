"""Decides which values are folded into the expression that uses them, and how long each of the others is needed.

Statements are numbered in the order they are printed. A folded op runs at the time of the statement that holds it, so
a variable can be given a new value as soon as the time of its old one's last use has come.
"""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable

from kcc.ir.nodes import Block, Buffer, Input, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS

_LARGEST_EXPRESSION = 12
"""The most ops folded into one expression. A longer one reads better in pieces."""


class Schedule:
    def __init__(self, body: Block) -> None:
        self.ops: dict[Block, list[Op]] = {}
        """Each block's ops, without those that only the dropped checks used."""
        self.uses: Counter[Value] = Counter()
        self.folded: set[Value] = set()
        self.start: dict[Op, int] = {}
        self.end: dict[Block, int] = {}
        self.last_use: dict[Value, int] = defaultdict(int)
        self._user: dict[Value, tuple[Block, Op | None]] = {}
        self._clock = itertools.count(1, 2)
        self._writes: dict[Hashable, list[int]] = defaultdict(list)
        self._depth: dict[Value, int] = {}
        self._prune(body)
        self._number(body, 0)
        self._measure(body, [])
        live = list(self.start)
        self.buffers: list[Buffer] = list(dict.fromkeys(op.buffer for op in live if isinstance(op, MemoryOp)))
        self.inputs = [value for value in reversed(self.uses) if isinstance(value, Input)]

    def is_written(self, buffer: Buffer) -> bool:
        return bool(self._writes[buffer.view or buffer])

    def _prune(self, block: Block) -> None:
        kept = []
        self._use(block.yields, block, None)
        for op in reversed(block.ops):
            for inner in reversed(op.blocks):
                self._prune(inner)
            idle = op.code == "if" and not op.results and not any(self.ops[arm] for arm in op.blocks)
            if not (idle or (_is_expression(op) and op.result not in self.uses)):
                kept.append(op)
                self._use(op.args, block, op)
        self.ops[block] = kept[::-1]

    def _use(self, values: tuple[Value, ...], block: Block, user: Op | None) -> None:
        self.uses.update(reversed(values))
        self._user.update(dict.fromkeys(values, (block, user)))

    def _number(self, block: Block, depth: int) -> None:
        self._depth.update(dict.fromkeys(block.params, depth))
        sizes: dict[Value, int] = {}
        for op in self.ops[block]:
            self.start[op] = next(self._clock)
            self._depth.update(dict.fromkeys(op.results, depth))
            if op.code == "barrier" or OPS[op.code].effect in ("write", "atomic"):
                self._writes[op.buffer.view or op.buffer if isinstance(op, MemoryOp) else None].append(self.start[op])
            for inner in op.blocks:
                self._number(inner, depth + isinstance(op, LoopOp))
            operands = sorted((arg for arg in op.args if arg in self.folded), key=sizes.__getitem__)
            while sum(sizes[operand] for operand in operands) >= _LARGEST_EXPRESSION + (not _is_expression(op)):
                self.folded.remove(operands.pop())
            if _is_expression(op) and self._may_fold(op.result, block):
                self.folded.add(op.result)
                sizes[op.result] = 1 + sum(sizes[operand] for operand in operands)
        self.end[block] = next(self._clock)

    def _may_fold(self, value: Value, block: Block) -> bool:
        """A value that the source named keeps its name, unless it goes straight into a variable, a cell or a test."""
        home, user = self._user[value]
        needs_name = bool(value.name and user and (_is_expression(user) or value in user.args[:-1]) and not user.blocks)
        return self.uses[value] == 1 and home is block and not needs_name

    def _measure(self, block: Block, loop_ends: list[int]) -> None:
        due: dict[Value, int] = {}

        def need(values: tuple[Value, ...], time: int) -> None:
            for value in values:
                due[value] = time
                # What a loop reads from outside is needed until the loop is over.
                depth = self._depth.get(value, len(loop_ends))
                self.last_use[value] = max(self.last_use[value], loop_ends[depth] if depth < len(loop_ends) else time)

        need(block.yields, self.end[block])
        for op in reversed(self.ops[block]):
            time = self.start[op]
            if op.results and op.result in self.folded:
                if isinstance(op, MemoryOp) and self._changes(op.buffer, time, due[op.result]):
                    self.folded.remove(op.result)
                else:
                    time = due[op.result]
            need(op.args, time)
            if isinstance(op, LoopOp):
                # Bounds are read after the carried variables get their first values.
                need(op.bounds, time + 1)
            for inner in op.blocks:
                self._measure(inner, [*loop_ends, self.end[inner]] if isinstance(op, LoopOp) else loop_ends)

    def _changes(self, buffer: Buffer, after: int, before: int) -> bool:
        """Whether a write, or a barrier, stands between two statements."""
        lists = (self._writes[buffer.view or buffer], self._writes[None] if self.is_written(buffer) else [])
        return any(bisect_right(times, after) != bisect_right(times, before - 2) for times in lists)


def _is_expression(op: Op) -> bool:
    return OPS[op.code].effect in ("pure", "read")
