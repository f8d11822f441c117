"""Reverse mode: a forward sweep recomputes each block's primal values, and a backward sweep propagates their adjoints.

Before `reverse`:

    %0 = load x[grid.0]
    %1 = sin %0
    store y[grid.0], %1

After:

    %0 = load x[grid.0]
    %1 = load d_y[grid.0]
    store d_y[grid.0], 0.0
    %2 = cos %0
    %3 = scale %1, %2
    if $wanted(x):bool {
      %4 = atomic_add d_x[grid.0], %3
    }

There is no tape. A nested block's values are recomputed when the backward sweep reaches it. The adjoint is plain IR.

It does not handle atomics other than `atomic_add` on active buffers: `order`, `extrema` and `shared_extrema` rewrite or
reject them first.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kcc.ad import rules, tiles
from kcc.ad.activity import Active
from kcc.ad.loops import LoopReversal
from kcc.ad.needs import Needs, differentiated_slice
from kcc.ad.replay import Replay, Undo
from kcc.ad.reports import Reports
from kcc.ad.trips import counter_types
from kcc.analysis.effects import block_effects, effects, reloaded_buffers
from kcc.ir import expr, idioms
from kcc.ir.builder import Builder, Var
from kcc.ir.nodes import Block, Buffer, CallOp, Kernel, LoopOp, MemoryOp, Op, ReportOp, TileOp, Value, launch_value
from kcc.ir.ops import OPS
from kcc.ir.program import Copy, Dispatch, Step
from kcc.ir.remarks import Remark
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import BOOL

_MOST_HELD = 64
"""With more loads from shared memory than this, the backward sweep repeats them, as their values would spill."""


def adjoint_steps(
    kernel: Kernel, active: Active, gradients: Mapping[Buffer, Buffer], optimise: bool, reports: Reports | None
) -> list[Step]:
    """`gradients` has the gradient of each active global buffer."""
    kernel = differentiated_slice(kernel, active)
    reloaded = reloaded_buffers(kernel.body)
    copies = {
        buffer: rules.scratch(f"{buffer.name}_now", buffer)
        for buffer in kernel.body.buffers()
        if buffer.space == "global" and buffer in reloaded
    }
    sweep = _Reverse(kernel, active, gradients, copies, optimise, reports)
    sweep.block(kernel.body, (), (), frozenset())
    # A loop that was rewritten for this sweep has already been described.
    told = {(remark.topic, remark.position) for remark in kernel.remarks}
    remarks = (*kernel.remarks, *(x for x in dict.fromkeys(sweep.remarks[::-1]) if (x.topic, x.position) not in told))
    adjoint = replace(kernel, name=f"{kernel.name}_adjoint", body=sweep.b.finish(), remarks=remarks)
    return [*(Copy(*pair) for pair in copies.items()), *sweep.replay.storages.setup(), Dispatch(adjoint)]


def _repeatable_loads(block: Block) -> list[Op]:
    """In a block that the whole group runs, the loads from shared arrays that the rest of the block does not write."""
    found: list[Op] = []
    written: set[Buffer] = set()
    for op in reversed(block.ops) if block_effects(block).synchronises else ():
        if isinstance(op, MemoryOp) and op.code == "load" and op.buffer.space == "shared" and op.buffer not in written:
            found.append(op)
        written.update(effects(op).writes)
    return found


@dataclass
class _Swept:
    """What the forward sweep leaves for reversing one op."""

    op: Op
    kept: frozenset[Buffer]
    """The buffers that are still to be read after this op is reversed."""
    undos: Sequence[Undo] = ()
    loop: LoopReversal | None = None


class _Reverse:
    def __init__(
        self,
        kernel: Kernel,
        active: Active,
        gradients: Mapping[Buffer, Buffer],
        copies: Mapping[Buffer, Buffer],
        optimise: bool,
        reports: Reports | None,
    ) -> None:
        self.b = Builder(optimise)
        self._kernel, self._active, self._reports = kernel, active, reports
        self._needs = Needs(kernel, active, copies, reports is not None)
        self.replay = Replay(self.b, kernel, copies, self._needs)
        self.remarks: list[Remark] = []
        self._counters = counter_types(kernel)
        self._gradient_buffers = dict(gradients)
        self._gradients: dict[Value, Var] = {}
        scanned = (op.result.type for op in kernel.body.walk() if op.code == "group_scan" and op.result in active)
        self._mirrors = {
            type: self.b.declare(Buffer("mirror", type, (kernel.group_size,), "shared"))
            for type in dict.fromkeys(scanned)
        }

    def block(
        self,
        block: Block,
        params: Values,
        seeds: Sequence[tuple[Value, Value]],
        kept: frozenset[Buffer],
        known: Mapping[Value, Value] | None = None,
    ) -> None:
        """Backpropagates `seeds`, the gradients of some of the block's yields. The `kept` buffers end unchanged.

        `known` has values of the block that need not be computed.
        """
        replay = self.replay
        live = self._needs.of_block(block, frozenset(known)) if known else self._needs.of_block(block)
        replay.values.update(zip(block.params, params, strict=True))
        for value in (*block.params, *(result for op in block.ops for result in op.results)):
            if value in self._active:
                self._gradients[value] = self.b.var(rules.zero(value.type), value.name and f"d_{value.name}")
        with replay.storages.scope(), replay.deferring(), replay.running(live):
            swept = []
            for op in block.ops:
                swept.append(_Swept(op, kept))
                if read_again := [item for item in self._needs.of_reversing(op) if isinstance(item, Buffer)]:
                    kept = kept.union(read_again)
                self._sweep_forwards(swept[-1], kept)
                replay.values.update(known or {})
            if len(loads := _repeatable_loads(block)) > _MOST_HELD:
                self.b.barrier()  # or the compiler would see that these are the same loads, and hold their values
                for load in loads:
                    replay.defer(load)
            for value, seed in seeds:
                self._add(value, seed)
            for each in reversed(swept):
                self.b.position = each.op.position or self.b.position
                for undo in reversed(each.undos):
                    undo.revert()
                if self._needs.is_reversed(each.op):
                    replay.catch_up(each.op)
                    self._sweep_backwards(each)

    def _sweep_forwards(self, swept: _Swept, to_undo: frozenset[Buffer]) -> None:
        replay, op = self.replay, swept.op
        if OPS[op.code].effect == "pure":
            replay.defer(op)
            return
        if op in replay.live:
            replay.catch_up(op)
        if isinstance(op, ReportOp):
            self.b.report(op.code, op.site, self._values(op.args))
            return
        if isinstance(op, MemoryOp) and op.code == "declare" and op.buffer in self._active:
            self._gradient_buffers[op.buffer] = self._declare_gradient(op.buffer)
        if isinstance(op, LoopOp) and self._needs.is_reversed(op):
            swept.loop = LoopReversal(replay, op, self._counters[op])
            to_undo = to_undo.difference(self._needs.iteration_boxes(op))
        swept.undos = replay.prepare_undos([op], to_undo)
        replay.visit(op)

    def _declare_gradient(self, buffer: Buffer) -> Buffer:
        b = self.b
        gradient = b.declare(rules.companion(buffer, "d", None))
        if buffer.space == "local":
            with idioms.each_cell(b, buffer.constant_shape) as indices:
                b.store(gradient, indices, 0)
        else:
            with idioms.own_share(b, gradient, self._thread(), self._kernel.group_size) as (_, indices):
                b.store(gradient, indices, 0)
            b.barrier()
        return gradient

    def _thread(self) -> Value:
        return idioms.thread_number(self.b, self._kernel.group_shape, self._kernel.index)

    def _values(self, old: Values) -> list[Value]:
        return [self.replay.value(value) for value in old]

    def _gradient(self, value: Value) -> Value:
        return self._gradients[value].get() if value in self._active else rules.zero(value.type)

    def _add(self, value: Value, term: Value | None) -> None:
        if term and value in self._active and not rules.is_zero(term):
            total = self._gradients[value]
            total.set(rules.plus(self.b, total.get(), self.b.convert(term, value.type)))
            if self._reports:
                self._reports.not_finite(self.b, total.get())

    def _sweep_backwards(self, swept: _Swept) -> None:
        op = swept.op
        if isinstance(op, LoopOp) and swept.loop:
            self._loop(op, swept.loop, swept.kept)
        elif op.code == "if":
            self._branch(op, swept.kept)
        elif isinstance(op, MemoryOp):
            self._access(op)
        elif op.code == "barrier":
            self.b.barrier()
        elif isinstance(op, CallOp):
            seeds = [self._gradient(result) for result in rules.floats(op.results)]
            terms = rules.call_rule(self.b, op, "adjoint", self._values(op.args), seeds)
            for arg, term in zip(rules.floats(op.args), terms, strict=True):
                self._add(arg, term)
        elif rules.is_zero(gradient := self._gradient(op.result)):
            return
        elif isinstance(op, TileOp):
            for operand in (operand for operand, arg in enumerate(op.args) if arg in self._active):
                self._add(op.args[operand], tiles.pulled_back(self.b, op, operand, gradient, self.replay.value))
        elif OPS[op.code].effect == "group":
            self._add(op.args[0], self._group(op, gradient))
        else:
            result, *args = self._values((op.result, *op.args))
            self.b.position = op.position or self.b.position
            if self._reports and (kink := OPS[op.code].kink):
                self._reports.convention(self.b, kink.words, kink.holds(self.b, result, *args), gradient)
            for operand, doubled in rules.active_operands(op, self._active):
                seed = self.b.add(gradient, gradient) if doubled else gradient
                self._add(op.args[operand], rules.partial(self.b, op.code, operand, seed, result, args))

    def _access(self, op: MemoryOp) -> None:
        b, gradients, indices = self.b, self._gradient_buffers[op.buffer], self._values(op.indices)
        if op.code in ("store", "atomic_add"):
            self._add(op.operands[0], b.load(gradients, indices))
            if op.code == "store":
                b.store(gradients, indices, 0)
        elif op.code == "load" and not rules.is_zero(term := self._gradient(op.result)):
            if gradients.space == "local":
                b.store(gradients, indices, b.add(b.load(gradients, indices), term))
            elif gradients.view and gradients.view.role == "grad" and op.buffer not in self._written:
                with b.when(launch_value(BOOL, expr.has_gradient(gradients.view.array))):
                    b.atomic("atomic_add", gradients, indices, term)
            else:
                b.atomic("atomic_add", gradients, indices, term)

    @property
    def _written(self) -> Mapping[Buffer, None]:
        return block_effects(self._kernel.body).writes

    def _group(self, op: Op, gradient: Value) -> Value:
        b = self.b
        if op.code == "group_scan":
            return self._mirrored(b.group("group_scan", self._mirrored(gradient)))
        total = b.group("group_sum", gradient)
        if op.code == "group_sum":
            return total
        extreme, own = self._values((op.result, op.args[0]))
        if self._reports:
            ties = b.group("group_sum", b.convert(b.eq(own, extreme), own.type))
            self._reports.convention(b, "a tie", b.lt(1, ties), total)
        return b.select(b.eq(own, extreme), rules.share_of_extreme(b, own, extreme, total), 0)

    def _mirrored(self, value: Value) -> Value:
        """The value that the thread at the other end of the group has."""
        b, cells = self.b, self._mirrors[value.type]
        b.store(cells, [self._thread()], value)
        b.barrier()
        other = b.load(cells, [b.sub(cells.cells - 1, self._thread())])
        b.barrier()
        return other

    def _branch(self, op: Op, kept: frozenset[Buffer]) -> None:
        seeds = [self._gradient(result) if result in self._active else None for result in op.results]
        with self.b.when(self.replay.value(op.args[0])) as branch:
            for arm in op.blocks:
                if arm is op.blocks[1]:
                    branch.otherwise()
                self.block(arm, (), [(x, seed) for x, seed in zip(arm.yields, seeds, strict=True) if seed], kept)

    def _loop(self, op: LoopOp, reversal: LoopReversal, kept: frozenset[Buffer]) -> None:
        places = [place for place, param in enumerate(op.carried) if param in self._active]
        carried = [
            self.b.var(self._gradient(op.results[k]), op.carried[k].name and f"d_{op.carried[k].name}") for k in places
        ]
        kept = kept.union(item for item in self._needs.of_reversing(op) if isinstance(item, Buffer))
        if refilled := self._needs.temporaries.get(op, ()):
            kept = kept.difference(refilled)
        if any(buffer.space == "shared" for buffer in refilled):
            self.b.barrier()  # another thread may still be reading a tile

        def backward(params: Values, known: Mapping[Value, Value]) -> None:
            seeds = list(zip((op.following[place] for place in places), read(carried), strict=True))
            self.block(op.body, params, seeds, kept, known)
            if not self._needs.runs_forwards(op):  # a sum's gradient is the same in every iteration
                assign(carried, [self._gradient(op.carried[place]) for place in places])

        reversal.run(self._values(op.args), backward)
        self.remarks.append(reversal.remark())
        for place, variable in zip(places, carried, strict=True):
            self._add(op.initial[place], variable.get())
