"""Runs a group of threads on one core, by cutting its code at barriers and group functions.

Each piece between two cuts is a loop over the group's threads, a vector at a time. Values that are live across a cut
are spilled to the workspace. Every thread reaches a cut, so the branches and loops around one are plain scalar
control flow, outside the loops over threads.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from kcc.back.cpu.effects import WORKSPACE
from kcc.back.cpu.isa import Isa
from kcc.back.cpu.masks import Mask, across, neutral
from kcc.back.cpu.private import PrivateEmitter
from kcc.back.cpu.strides import Stride
from kcc.back.llvm.text import Function, Term, Terms, blank, i32
from kcc.ir.nodes import Block, Buffer, LoopOp, MemoryOp, Op, Value, input_value
from kcc.ir.ops import GROUP_COMBINES, OPS
from kcc.ir.types import BOOL, U32
from kcc.legalise.machine import Legalised

_LOCAL_ID = input_value(U32, "local_id", 0)


@dataclass(frozen=True)
class _Saved:
    """The spill slot of a value or a local array: an entry of `size` bytes for each vector of threads."""

    offset: int
    size: int
    like: Term | None = None
    stride: Stride | None = None


def _mentions(block: Block) -> Iterator[Value | Buffer]:
    yield from block.uses()
    yield from (op.buffer for op in block.walk() if isinstance(op, MemoryOp))


class GroupEmitter(PrivateEmitter):
    def __init__(self, f: Function, legal: Legalised, isa: Isa, lanes: int, quick: bool) -> None:
        super().__init__(f, legal, isa, lanes, _LOCAL_ID, quick)
        self._vectors = -(-legal.group_size // lanes)
        self._mentions = Counter(_mentions(legal.kernel.body))
        self._saved: dict[Value | Buffer, _Saved] = {}
        self._cuts: set[Op] = set()
        for op in reversed(list(legal.kernel.body.walk())):
            if OPS[op.code].effect == "group" or any(inner in self._cuts for arm in op.blocks for inner in arm.ops):
                self._cuts.add(op)

    def together(self, block: Block) -> None:
        """A block that the whole group runs."""
        for is_cut, ops in groupby(block.ops, self._cuts.__contains__):
            if not is_cut:
                self._piece(Block((), tuple(ops), ()))
                continue
            for op in ops:
                if isinstance(op, LoopOp):
                    self._loop_together(op)
                elif op.code == "if":
                    self._branch_together(op)
                elif op.code in GROUP_COMBINES:
                    self._group_function(op)

    # Pieces

    def _each_vector(
        self, needs: Sequence[Value | Buffer], body: Callable[..., Terms | None], initial: Terms = ()
    ) -> list[Term]:
        """Run `body(vector's number, *carried)` for all the threads, after reloading the spilled `needs`."""
        f, size = self.f, self.legal.group_size

        def iteration(number: Term, *carried: Term) -> Terms | None:
            self.define(_LOCAL_ID, f.binary("mul", number, self.lanes), Stride(1, aligned=True, unwrapped=True))
            for item in needs:
                if saved := self._saved.get(item):
                    if isinstance(item, Buffer):
                        self.bases[item] = self._entry(saved, number)
                    else:
                        self.define(item, self._restore(saved, number), saved.stride)
            mask = Mask(f, self.lanes)
            if size % self.lanes:
                mask = mask.restricted(f.compare("icmp ult", self.vector(_LOCAL_ID), size))
            with self.under(mask):
                return body(number, *carried)

        return f.count(i32(0), i32(self._vectors), 1, iteration, initial)

    def _piece(self, piece: Block) -> None:
        inside = Counter(_mentions(piece))
        outliving = {item for item in inside if self._mentions[item] > inside[item]}
        declared = (op.buffer for op in piece.ops if isinstance(op, MemoryOp) and op.code == "declare")
        for buffer in declared:
            if buffer.space == "local" and buffer in outliving:
                self._saved[buffer] = self._reserve(self.size(buffer) + -self.size(buffer) % 16)

        def body(number: Term) -> None:
            self.sequence([op for op in piece.ops if not (op.code == "declare" and self._is_saved(op))])
            for value in (result for op in piece.ops for result in op.results):
                if self.varies(value) and self._mentions[value] > inside[value]:
                    self._reserve_value(value, self.values[value], self.stride(value))
                    self._save(value, self.values[value], number)

        self._each_vector(list(inside), body)

    def _is_saved(self, op: Op) -> bool:
        return isinstance(op, MemoryOp) and op.buffer in self._saved

    def _reserve(self, size: int, like: Term | None = None, stride: Stride | None = None) -> _Saved:
        return _Saved(self.allocate(size * self._vectors, fresh=True), size, like, stride)

    def _reserve_value(self, value: Value, like: Term | None = None, stride: Stride | None = None) -> None:
        like = like or blank(value.type, self.lanes)
        self._saved[value] = self._reserve(
            (4 if value.type is BOOL else value.type.size) * (like.lanes or 1), like, stride
        )

    def _entry(self, saved: _Saved, number: Term) -> Term:
        return self.f.offset(self.f.offset(WORKSPACE, "i8", saved.offset), f"[{saved.size} x i8]", number)

    def _save(self, value: Value, term: Term, number: Term) -> None:
        term = self.f.cast("sext", term, "i32") if value.type is BOOL else term
        self.f.store(term, self._entry(self._saved[value], number), 1)

    def _restore(self, saved: _Saved, number: Term) -> Term:
        assert saved.like
        if saved.like.element != "i1":
            return self.f.load(saved.like, self._entry(saved, number), 1)
        return self.f.compare(
            "icmp slt", self.f.load(saved.like._replace(element="i32"), self._entry(saved, number), 1), 0
        )

    # Control flow around cuts

    def _agreed(self, value: Value) -> Term:
        """The scalar for a value that all threads share. If it was spilled as a vector, this is thread 0's copy."""
        if saved := self._saved.get(value):
            return self.f.extract(self._restore(saved, i32(0)), i32(0))
        return self.value(value)

    def _hand_over(self, values: Sequence[Value], receivers: Sequence[Value]) -> list[Term]:
        """Store values in the spill slots of the divergent `receivers`, and return the values for the uniform ones."""
        pairs = list(zip(values, receivers, strict=True))
        moves = [(value, receiver) for value, receiver in pairs if self.varies(receiver)]

        def body(number: Term) -> None:
            for value, receiver in moves:
                self._save(receiver, self.vector(value), number)

        if moves:
            self._each_vector([value for value, _ in moves], body)
        return [self.value(value) for value, receiver in pairs if not self.varies(receiver)]

    def _take_over(self, receivers: Sequence[Value], terms: Terms) -> None:
        for receiver, term in zip((value for value in receivers if not self.varies(value)), terms, strict=True):
            self.define(receiver, term)

    def _branch_together(self, op: Op) -> None:
        def arm(block: Block) -> Terms:
            self.together(block)
            return self._hand_over(block.yields, op.results)

        for result in filter(self.varies, op.results):
            self._reserve_value(result)
        first, second = op.blocks
        self._take_over(op.results, self.f.choose(self._agreed(op.args[0]), lambda: arm(first), lambda: arm(second)))

    def _loop_together(self, op: LoopOp) -> None:
        for param, result in zip(op.carried, op.results, strict=True):
            if self.varies(param):
                self._reserve_value(param)
                self._saved[result] = self._saved[param]

        def iteration(index: Term | None, carried: Terms) -> Terms:
            if index:
                self.define(op.body.params[0], index)
            self._take_over(op.carried, carried)
            self.together(op.body)
            return self._agreed(op.go), *self._hand_over(op.following, op.carried)

        bounds = [self._agreed(bound) for bound in op.bounds]
        results = iter(self.iterate(op, bounds, self._hand_over(op.initial, op.carried), iteration))
        for param, result in zip(op.carried, op.results, strict=True):
            if not self.varies(param):
                self.define(result, next(results))

    def _group_function(self, op: Op) -> None:
        f, lanes, (value,), code = self.f, self.lanes, op.args, GROUP_COMBINES[op.code]
        nothing = neutral(code, value.type, blank(value.type, lanes))

        def combined(total: Term, term: Term) -> Term:
            return self.arithmetic.combine(code, value.type, total, term)

        def reduce(_: Term, total: Term) -> Terms:
            return [combined(total, self.mask.padded(code, value.type, self.vector(value)))]

        def scan(number: Term, before: Term) -> Terms:
            sums, distance = self.vector(value), 1
            while distance < lanes:
                sums = combined(f.shuffle(nothing, sums, range(lanes - distance, 2 * lanes - distance)), sums)
                distance *= 2
            sums = combined(before, sums)
            self._save(op.result, sums, number)
            return [f.shuffle(sums, sums, [lanes - 1] * lanes)]

        if op.code == "group_scan":
            self._reserve_value(op.result)
            self._each_vector([value], scan, [nothing])
        else:
            (total,) = self._each_vector([value], reduce, [nothing])
            self.define(op.result, across(self.arithmetic, code, value.type, total))
