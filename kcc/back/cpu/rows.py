"""Finds the accesses in a loop by which each lane walks along a row of its own, or stays on a few cells of one.

    for j in 0..n { total += x[i * n + j] }

Here `i * n` differs between lanes and never changes, while `j` is the same in all and takes small steps. An array that
the loop writes must have only one such row, and no other access.

It does not handle a walk that each lane starts from a counter of its own, nor one by a variable of a `while` loop.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass
from functools import cache

from kcc.analysis.linear import Linear, number, unknown
from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.ir.types import I32

_LONGEST_STEP, _WIDEST_SPREAD = 4, 16


@dataclass(frozen=True)
class Row:
    buffer: Buffer
    offsets: dict[MemoryOp, int]
    """How far each access lies past the lowest."""
    is_backwards: bool


def find_rows(loop: LoopOp, varies: Callable[[Value], bool], taken: Container[Op]) -> list[Row]:
    """`taken` are the accesses that an outer loop has already claimed."""
    sites: dict[Buffer, dict[MemoryOp, tuple[LoopOp, ...]]] = defaultdict(dict)
    for op, loops in _accesses(loop.body, (loop,)):
        if op.buffer.space == "global" and op not in taken:
            sites[op.buffer][op] = loops
    forms, changing, rows = cache(lambda value: _form(value, forms)), cache(_changing), []

    def step(op: MemoryOp, loops: tuple[LoopOp, ...]) -> int | None:
        """How far it moves in a turn of the innermost loop that moves it."""
        terms = {term: factor for term, factor in forms(op.args[0]).terms.items() if isinstance(term, Value)}
        own = [term for term in terms if varies(term)]
        if op.code not in ("load", "store") or not own or not changing(loop).isdisjoint(own):
            return None
        for inner in reversed(loops):
            if moving := [term for term in terms if term in changing(inner)]:
                return terms[moving[0]] * inner.step if inner.counted and moving == [inner.body.params[0]] else None
        return 0

    for buffer, found in sites.items():
        groups: dict[Hashable, list[MemoryOp]] = defaultdict(list)
        for op in found:
            groups[frozenset(forms(op.args[0]).terms.items())].append(op)
        for ops in groups.values() if len(groups) == 1 or all(op.code == "load" for op in found) else ():
            steps, constants = [step(op, found[op]) for op in ops], [forms(op.args[0]).constant for op in ops]
            short = [each for each in steps if each is not None and abs(each) <= _LONGEST_STEP]
            if len(short) == len(ops) and max(constants) - min(constants) < _WIDEST_SPREAD:
                offsets = {op: constant - min(constants) for op, constant in zip(ops, constants, strict=True)}
                rows.append(Row(buffer, offsets, min(short) < 0))
    return rows


def _accesses(block: Block, loops: tuple[LoopOp, ...]) -> Iterator[tuple[MemoryOp, tuple[LoopOp, ...]]]:
    for op in block.ops:
        if isinstance(op, MemoryOp):
            yield op, loops
        for inner in op.blocks:
            yield from _accesses(inner, (*loops, op) if isinstance(op, LoopOp) else loops)


def _form(value: Value, forms: Callable[[Value], Linear]) -> Linear:
    if isinstance(value, Const):
        return number(int(value.value))
    if (op := value.op) and value.type is I32 and op.code in ("add", "sub", "mul"):
        x, y = map(forms, op.args)
        return (x + y if op.code == "add" else x - y if op.code == "sub" else x.times(y)) or unknown(value)
    return unknown(value)


def _changing(loop: LoopOp) -> set[Value]:
    """Only arithmetic gives the same each turn in the lanes that are idle too."""
    found = set(loop.body.params)
    for op in loop.body.walk():
        found.update(param for block in op.blocks for param in block.params)
        if OPS[op.code].effect != "pure" or not found.isdisjoint(op.args):
            found.update(op.results)
    return found
