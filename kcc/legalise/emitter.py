"""A builder that emits only the ops that one machine has, and expands any other op into those."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

from kcc import layout, mathlib
from kcc.analysis.effects import accesses
from kcc.ir.builder import FALSE, Builder, Loop, Operand
from kcc.ir.nodes import Block, Buffer, Function, Kernel, MemoryOp, Op, Site, Value, View, const, input_value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import I32, U32, Type
from kcc.layout import ArgumentBlock
from kcc.legalise import groups, reports
from kcc.legalise.arithmetic import EXPANSIONS, narrowing
from kcc.legalise.cells import is_extremum, swap_until_done
from kcc.legalise.machine import PRIMITIVES, Machine, SiteTable
from kcc.opt.memory import updated
from kcc.opt.simplify import simplify_function
from kcc.target import LEAST_SUBGROUP, MOST_SUBGROUP


class LegalBuilder(Builder):
    def __init__(
        self, kernel: Kernel, block: ArgumentBlock, sites: SiteTable, machine: Machine, optimise: bool
    ) -> None:
        super().__init__(optimise)
        self._kernel, self._block, self._sites, self._machine = kernel, block, sites, machine
        self._status = Buffer("status", U32, (layout.STATUS_SIZE // 4,), "global", View("status", "scratch"))
        self._shared: dict[Type, Buffer] = {}
        self._packed: dict[Value, Value] = {}
        """The bits of values that were just rounded, so that a store need not round them again."""
        self._as_integers = {
            op.buffer: replace(op.buffer, element=op.buffer.element.unsigned)
            for op in accesses(kernel.body)
            if op.buffer.element.is_float and self._needs_swap(op)
        }

    def finish(self, params: Sequence[Value] = (), yields: Sequence[Value] = ()) -> Block:
        preamble = Builder()
        preamble.access("bind", self._status, (), self._block.read(layout.STATUS))
        for buffer in self._shared.values():
            preamble.declare(buffer)
        return Block((), preamble.finish().ops + super().finish().ops, ())

    def keeps(self, code: str, args: Values = (), *results: Type) -> bool:
        return self._machine.keeps(Op(code, tuple(args), tuple(map(Value, results))), self._kernel)

    # Arithmetic

    def compute(self, code: str, args: tuple[Value, ...], type: Type) -> Value:
        if code == "pack_bf16" and args[0] in self._packed:
            return self._packed[args[0]]
        if code == "round_bf16":
            rounded = self.op("unpack_bf16", bits := self.op("pack_bf16", *args))
            self._packed[rounded] = bits
            return rounded
        if expansion := narrowing(code, args[0].type, type):
            return expansion(self, type, *args)
        if code in PRIMITIVES or self.keeps(code, args, type):
            return super().compute(code, args, type)
        return EXPANSIONS[code](self, type, *args) if code in EXPANSIONS else mathlib.expand(self, code, args)

    def call(self, callee: Function, args: Sequence[Value]) -> tuple[Value, ...]:
        def inline() -> tuple[Value, ...]:
            position = self.position
            results = Rewriter(self).block(_simplified(callee), args)
            self.position = position
            return tuple(results)

        return self.reuse((callee, tuple(args)), inline)

    # Memory

    def _needs_swap(self, op: MemoryOp) -> bool:
        if op.code == "accumulate" and not self._machine.keeps(op, self._kernel):
            return self._needs_swap(Builder().access("atomic_add", op.buffer, op.indices, *op.operands))
        if op.code == "atomic_cas":
            return op.buffer.element.is_float
        return OPS[op.code].effect == "atomic" and not self._machine.keeps(op, self._kernel)

    def access(self, code: str, buffer: Buffer, indices: Sequence[Operand], *operands: Operand) -> MemoryOp:
        return super().access(code, self._as_integers.get(buffer, buffer), indices, *operands)

    def touch(self, code: str, buffer: Buffer, offset: Value, operands: Values) -> Values:
        """Emits one of the kernel's loads, stores or atomics. An atomic that the machine lacks becomes a CAS loop."""
        storage = self._as_integers.get(buffer, buffer)
        probe = Builder().access(code, buffer, [offset], *operands)
        if code in ("load", "store", "atomic_cas") or (storage is buffer and not self._needs_swap(probe)):
            results = self.access(
                code, storage, [offset], *(self.bitcast(x, storage.element) for x in operands)
            ).results
            return [self.bitcast(result, buffer.element) for result in results]

        def change(old: Value) -> Value:
            return self.bitcast(updated(self, code, self.bitcast(old, buffer.element), operands), storage.element)

        return [self.bitcast(swap_until_done(self, storage, offset, change, is_extremum(code)), buffer.element)]

    def accumulate(self, op: MemoryOp, offset: Value, value: Value) -> None:
        if self._machine.keeps(op, self._kernel) and op.buffer not in self._as_integers:
            self.access("accumulate", op.buffer, [offset], value)
            return
        with self.when(self.ne(value, 0)):
            self.touch("atomic_add", op.buffer, offset, [value])

    # Groups

    def thread(self) -> Value:
        return self.convert(input_value(U32, "local_id", 0), I32)

    def _exchange(self, element: Type) -> Buffer:
        """Shared memory with a cell for each thread. Each use must end with a barrier, to free it for the next."""
        return self._shared.setdefault(element, Buffer("exchange", element, (self._kernel.group_size,), "shared"))

    @property
    def _has_subgroups(self) -> bool:
        is_whole = self._kernel.group_size % MOST_SUBGROUP == 0
        return is_whole and self.keeps("shuffle", [const(I32, 0)] * 2, I32)

    @property
    def subgroup_size(self) -> Value:
        size = self._machine.subgroup_size if self._has_subgroups else LEAST_SUBGROUP
        return const(I32, size) if size else input_value(I32, "subgroup", 0)

    def group(self, code: str, value: Value, *source: Value) -> Value:
        if code == "shuffle" and self._has_subgroups and value.type.bits == 64:
            return groups.shuffle_in_halves(self, value, *source)
        if self.keeps(code, [value, *source], value.type):
            return super().group(code, value, *source)
        if code == "any":
            return groups.any_through_shared_memory(self, value, self._exchange(I32), self.thread())
        cells = self._exchange(value.type)
        if code == "shuffle":
            return groups.shuffle_through_shared_memory(self, value, source[0], cells, self.thread())
        if self._has_subgroups:
            return groups.through_subgroups(self, code, value, cells, self.thread(), self.subgroup_size)
        return groups.through_shared_memory(self, code, value, cells, self.thread())

    # Reports

    def report(self, code: str, site: Site, values: Sequence[Value] = ()) -> None:
        number = self._sites.number(site, tuple(value.type for value in values))
        if code == "fault" and self.keeps(code, values):
            super().report(code, site, values)
        else:
            write = reports.write_fault if code == "fault" else reports.write_line
            write(self, self._status, number, self._block.read(layout.TAG), values)

    # Loops

    @contextmanager
    def counted(
        self, start: Operand, stop: Operand, step: int = 1, name: str = "", unroll: bool | None = None
    ) -> Iterator[Loop]:
        first, last = self.bounds(start, stop)
        if self.keeps("for", [first, last]):
            with super().counted(first, last, step, name, unroll) as loop:
                yield loop
            return
        index = self.var(first, name)
        with self.when(self.lt(first, last) if step > 0 else self.lt(last, first)), self.repeat(unroll) as outer:
            loop = Loop(index.get())
            yield loop
            index.set(self.add(loop.index, step))
            if abs(step) == 1:
                more = self.lt(index.get(), last) if step > 0 else self.lt(last, index.get())
            else:  # the next index may have wrapped, but the distance left cannot
                left = self.sub(last, loop.index) if step > 0 else self.sub(loop.index, last)
                more = self.lt(min(abs(step), first.type.unsigned.highest), self.convert(left, first.type.unsigned))
            outer.go = self.and_(more, loop.go)

    @contextmanager
    def repeat(self, unroll: bool | None = None) -> Iterator[Loop]:
        position = self.position
        cut_short = self.var(FALSE)
        with super().repeat(unroll) as loop:
            yield loop
            if self._machine.watches_loops:
                cut_short.set(loop.go)
        if self._machine.watches_loops:
            with self.when(cut_short.get()):
                self.report("fault", Site("loop_limit", position))


@cache
def _simplified(function: Function) -> Block:
    return simplify_function(function.body)
