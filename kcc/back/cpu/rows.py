"""Finds the accesses in a loop by which each lane walks along a row of its own, or stays on a few cells of one.

    for j in 0..n { total += x[i * n + j] }

Here `i * n` differs between lanes and never changes, while `j` is the same in all and takes small steps. An array that
the loop writes must have only one such row, and no other access.

It does not handle a walk by a counter that differs between lanes, as along a sparse row.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator
from dataclasses import dataclass
from functools import cache

from kcc.analysis.chains import Recursion, trampoline
from kcc.analysis.linear import Linear, number, unknown
from kcc.ir.fold import made_by, split_constant
from kcc.ir.nodes import Block, Buffer, Const, LoopOp, MemoryOp, Op, Value, const
from kcc.ir.ops import OPS
from kcc.ir.types import I32

_LONGEST_STEP, _WIDEST_SPREAD = 4, 16


@dataclass(frozen=True)
class Row:
    buffer: Buffer
    offsets: dict[MemoryOp, int]
    """How far each access lies past the lowest."""
    is_backwards: bool
    is_rigid: bool
    """Whether the differences between the lanes' indices are provably constant, and not just likely to be."""


def find_rows(loop: LoopOp, varies: Callable[[Value], bool], taken: Container[Op]) -> list[Row]:
    """`taken` are the accesses that an outer loop has already claimed."""
    sites: dict[Buffer, dict[MemoryOp, tuple[LoopOp, ...]]] = defaultdict(dict)
    for op, loops in _accesses(loop.body, (loop,)):
        if op.buffer.space == "global" and op not in taken:
            sites[op.buffer][op] = loops
    forms, exact, changing, rows = _linear_forms(True), _linear_forms(False), cache(_changing), []

    def step(op: MemoryOp, loops: tuple[LoopOp, ...]) -> int | None:
        """The index's step per iteration of the innermost loop that changes it, or None if it cannot be in a row."""
        terms = {term: factor for term, factor in forms(op.args[0]).terms.items() if isinstance(term, Value)}
        own = [term for term in terms if varies(term)]
        if op.code not in ("load", "store") or not own or not changing(loop).isdisjoint(own):
            return None
        for inner in reversed(loops):
            if moving := [term for term in terms if term in changing(inner)]:
                return (
                    terms[moving[0]] * increment if not moving[1:] and (increment := _step(inner, moving[0])) else None
                )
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
                is_rigid = all(exact(op.args[0]) == forms(op.args[0]) for op in ops)
                rows.append(Row(buffer, offsets, min(short) < 0, is_rigid))
    return rows


def _accesses(block: Block, loops: tuple[LoopOp, ...]) -> Iterator[tuple[MemoryOp, tuple[LoopOp, ...]]]:
    for op in block.ops:
        if isinstance(op, MemoryOp):
            yield op, loops
        for inner in op.blocks:
            yield from _accesses(inner, (*loops, op) if isinstance(op, LoopOp) else loops)


def _linear_forms(speculative: bool) -> Callable[[Value], Linear]:
    """If `speculative`, an index is taken not to be negative, and so not to wrap."""
    equal: dict[Hashable, Value] = {}  # each guarded access works out its own offset

    known: dict[Value, Linear] = {}

    def form(value: Value) -> Recursion[Linear]:
        if value not in known:
            known[value] = yield read(value)
        return known[value]

    def read(value: Value) -> Recursion[Linear]:
        if isinstance(value, Const):
            return number(int(value.value))
        choice = made_by(value, "select") if speculative else ()
        if choice and made_by(choice[0], "lt") == (choice[2], const(I32, 0)):
            return (yield form(choice[2]))
        if not (op := value.op) or value.type is not I32 or op.code not in ("add", "sub", "mul"):
            return unknown(value)
        x, y = (yield form(op.args[0])), (yield form(op.args[1]))
        if op.code != "mul":
            found = x + y if op.code == "add" else x - y
        else:
            key = tuple((frozenset(factor.terms.items()), factor.constant) for factor in (x, y))
            found = x.times(y) or unknown(equal.setdefault(key, value))
        return unknown(value) if found.is_unwieldy else found

    return lambda value: trampoline(form(value))


def _step(loop: LoopOp, counter: Value) -> int:
    """The constant that each iteration adds to a counter, or 0. It looks inside the `if` around a `while`'s body."""
    if loop.counted and counter is loop.body.params[0]:
        return loop.step
    following = dict(zip(loop.carried, loop.following, strict=True)).get(counter, counter)
    if (op := following.op) and op.code == "if":
        following = op.blocks[0].yields[op.results.index(following)]
    root, step = split_constant(following)
    return step if root is counter else 0


def _changing(loop: LoopOp) -> set[Value]:
    """The values that may change between iterations. Even a fixed load counts, since its idle lanes may change."""
    found = set(loop.body.params)
    for op in loop.body.walk():
        found.update(param for block in op.blocks for param in block.params)
        if OPS[op.code].effect != "pure" or not found.isdisjoint(op.args):
            found.update(op.results)
    return found
