"""Gives each contraction a kernel of its own, with its results along the grid and its terms in loops.

Before `split_contractions`:

    kernel k grid(i = 0 to m, j = 0 to n) {
      %0 = load g[grid.0, grid.1]
      for %p = 0 to $l {
        ...
        %3 = atomic_add a[grid.0, %p], %2
      }
    }

After:

    kernel k_a grid(i = 0 to m, p = 0 to l) reorder {
      %total = for %j = 0 to $n nounroll, %total.1 = -0.0 {
        %0 = load g[grid.0, %j]
        ...
      }
      %3 = atomic_add a[grid.0, grid.1], %total
    }

That is the shape of a matrix product's adjoint. The pass takes atomic adds whose cells ignore some indices, or slide
with them as in a convolution, and sums that lie inside other loops or beside each other. What is left of the kernel
saves any value that cannot be computed again. An operand that is costly, or that a matrix unit needs rounded, is packed
by an earlier dispatch. No scratch is larger than an array that the kernel uses.

A short loop of a contraction must not be unrolled before this pass has seen it.

Before `keep_loops_rolled`:

    %s = for %u = 0 to 3, %s.1 = 0.0 {
      ...
    }

After:

    %s = for %u = 0 to 3 nounroll, %s.1 = 0.0 {
      ...
    }

It does not handle a sum that `analysis/contractions` does not take for a contraction, such as one of distances.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace

from kcc.analysis.accesses import Accesses
from kcc.analysis.contractions import (
    Contraction,
    Dependence,
    Mask,
    find_contraction,
    is_plain_sum,
    is_short,
    may_contract,
)
from kcc.analysis.counters import Counter, grid_counters, loop_counter
from kcc.analysis.effects import accesses, block_effects
from kcc.analysis.precision import exact_in
from kcc.analysis.ranges import Ranges
from kcc.analysis.reductions import reduced_buffers
from kcc.analysis.windows import Window, find_windows
from kcc.ir.builder import Builder
from kcc.ir.nodes import (
    Axis,
    Block,
    Buffer,
    Input,
    Kernel,
    LoopOp,
    MemoryOp,
    Op,
    ReportOp,
    Value,
    const,
    input_value,
    launch_value,
    scratch_buffer,
)
from kcc.ir.remarks import Remark, spoken
from kcc.ir.rewrite import Rewriter, Values
from kcc.ir.types import BF16, F32, TYPES, Type
from kcc.opt.atomics import rounded
from kcc.opt.dead import prune_kernel
from kcc.opt.invariants import hoist_invariants
from kcc.opt.promotion import promote_cells
from kcc.opt.recompute import Recomputer
from kcc.opt.simplify import simplify_fully
from kcc.opt.unroll import cost, has_constant_bounds

_CHEAP_OPERAND = 12
"""The most arithmetic that is worth repeating for each tile that reads an operand."""
_MOST_SUMS, _LARGEST = 12, 3000


@dataclass(frozen=True)
class _Saved:
    """Scratch that has a value for each point of some counters."""

    buffer: Buffer
    counters: tuple[Counter, ...]

    def place(self, b: Builder, known: Mapping[Value, Value]) -> list[Value]:
        return [b.sub(known.get(x.value, x.value), launch_value(x.value.type, x.start)) for x in self.counters]


@dataclass(frozen=True)
class _Sum:
    """An atomic add, or a loop, with the counters that its results have and those that it sums over."""

    op: Op
    kept: tuple[Counter, ...]
    summed: tuple[Counter, ...]
    windows: tuple[Window, ...] = field(default=(), compare=False)


class _Unavailable(Exception):
    pass


def keep_loops_rolled(kernel: Kernel, prepare: Callable[[Kernel], Kernel]) -> Kernel:
    """Marks a contraction's loops `nounroll`. Unrolling a convolution's taps would hide that they are one sum."""
    if not (any(map(has_constant_bounds, kernel.body.walk())) and _suits_contractions(kernel)):
        return kernel
    loops = _contraction_loops(prepare(_rolled(kernel)))
    return _rolled(kernel, {loop.position for loop in loops}) if loops else kernel


def split_contractions(kernel: Kernel) -> list[Kernel]:
    if not _suits_contractions(kernel):
        return [kernel]
    whole = simplify_fully(promote_cells(kernel)) if _sums_in_memory(kernel) else kernel
    parts = _split(hoist_invariants(whole))
    if len(parts) < 2 and not any(map(find_contraction, parts)):
        return [kernel]
    return [hoist_invariants(simplify_fully(part)) for part in parts]


def _sums_in_memory(kernel: Kernel) -> bool:
    """Whether it adds to an array that it also uses in another way, as after setting a cell to zero."""
    added = {op.buffer for op in accesses(kernel.body) if op.code == "atomic_add"}
    return not added <= reduced_buffers(kernel.body).keys()


def _suits_contractions(kernel: Kernel) -> bool:
    """A quick test, which spares most kernels the search."""
    if not may_contract(kernel) or len(kernel.grid) + 2 * block_effects(kernel.body).has_loop < 3:
        return False
    ops = list(kernel.body.walk())
    lengths = [axis.length for axis in kernel.grid]
    lengths += [x.length for op in ops if isinstance(op, LoopOp) and (x := loop_counter(op, kernel))]
    is_long = sum(not is_short(length) for length in lengths) >= 2
    return is_long and len(ops) <= _LARGEST and sum(op.code == "load" for op in ops) >= 2


def _contraction_loops(kernel: Kernel) -> list[LoopOp]:
    """The loops that some contraction sums over, or has its results along."""
    splitter = _Splitter(kernel)
    sums = [each.op for each in (*splitter.adds(), *splitter.loops()) if splitter.extracted(each)]
    around = (op for each in sums for op in (*splitter.path(each), *Block((), (each,), ()).walk()))
    return [op for op in around if isinstance(op, LoopOp)]


def _split(kernel: Kernel) -> list[Kernel]:
    """Kernels that, run in order, do what this one does."""
    if not _suits_contractions(kernel):
        return [kernel]
    splitter = _Splitter(kernel)
    if parts := splitter.split(list(splitter.adds())):
        before, rest, after = parts
        return [*before, *split_contractions(rest), *after]
    fused = find_contraction(kernel)
    others = [each for each in splitter.loops() if not fused or each.op is not fused.nest[0]]
    if parts := splitter.split([each for each in others if splitter.is_bounded(each.kept)]):
        return [*parts[0], *split_contractions(parts[1])]
    return splitter.packed(fused) if fused else [kernel]


class _Splitter:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.dependence, self._accesses = kernel, Dependence(kernel), Accesses(kernel)
        self.definitions = self.dependence.definitions
        self.saved: dict[Value, _Saved] = {}
        """The values that the remaining kernel saves in scratch for the extracted sums."""
        self.packs: dict[Value, _Saved] = {}
        self._results: dict[Value, _Saved] = {}

    def path(self, op: Op) -> list[Op]:
        return [outer for outer, _ in self.definitions.around[op]]

    def counters(self, op: Op) -> tuple[Counter, ...] | None:
        """The grid and loop counters around an op, or None unless all their ranges are known at launch."""
        loops = [loop_counter(outer, self.kernel) for outer in self.path(op) if isinstance(outer, LoopOp)]
        return None if None in loops else (*grid_counters(self.kernel), *filter(None, loops))

    def is_bounded(self, counters: Sequence[Counter]) -> bool:
        """Whether scratch with these axes is no larger than some array."""
        return any(all(access.tells(x.value) for x in counters) for access in self._accesses.in_memory)

    def adds(self) -> Iterator[_Sum]:
        reduced, ranges = reduced_buffers(self.kernel.body), Ranges(self.kernel)
        for op in ranges.walk(self.kernel.body):
            is_add = isinstance(op, MemoryOp) and op.code == "atomic_add" and reduced.get(op.buffer) == "add"
            if isinstance(op, MemoryOp) and is_add and op.buffer.space == "global" and op.buffer.element.bits >= 32:
                counters = self.counters(op) or ()
                if windows := tuple(find_windows(op, counters, ranges, self.dependence, self.kernel)):
                    yield from self._sums_for(op, counters, windows)
                yield from self._sums_for(op, counters, ())

    def _sums_for(self, op: MemoryOp, counters: Sequence[Counter], windows: tuple[Window, ...]) -> Iterator[_Sum]:
        cells, access = {each.sliding: each.cells for each in windows}, self._accesses[op]
        plain = (index for index in op.indices if all(index is not each.value for each in cells.values()))
        own = frozenset[Value]().union(*map(self.dependence.counters, plain))
        kept = [x for x in counters if x.value in own or x in cells]
        kept.sort(key=lambda x: -_spacing(access.stride(x.value)))
        # Also try keeping one more axis: the gradient of a row's mean is a sum over the results of a product.
        for more in ((), *((x,) for x in counters if x not in kept)):
            if 1 < len(kept) + len(more) < len(counters):
                summed = tuple(x for x in counters if x not in (*kept, *more))
                yield _Sum(op, tuple(cells.get(x, x) for x in (*kept, *more)), summed, windows)

    def loops(self) -> Iterator[_Sum]:
        for op in self.kernel.body.walk():
            if isinstance(op, LoopOp) and is_plain_sum(op) and len(counters := self.counters(op) or ()) > 1:
                yield _Sum(op, counters, ())

    def split(self, sums: Sequence[_Sum]) -> tuple[list[Kernel], Kernel, list[Kernel]] | None:
        """Extracts the sums. Returns the kernels that run first, the remaining kernel, and those that run after it."""
        found: dict[_Sum, bool] = {}
        for each in sums if len({each.op for each in sums}) <= _MOST_SUMS else ():
            if all(other.op not in (each.op, *self.path(each.op)) for other in found) and (
                tried := self.extracted(each)
            ):
                extractor, contraction = tried
                found[each] = extractor.is_early
                self.saved |= extractor.saved
                for value, element in _operands_to_pack(contraction):
                    self._pack(extractor.origins.get(value), element, extractor.is_early)
        if not found:
            return None
        extractors = [_Extractor(self, each, is_early) for each, is_early in found.items()]
        kernels = [extractor.kernel() for extractor in extractors]
        self._results |= {value: saved for each in extractors for value, saved in each.results.items()}
        gone = {op for each in extractors for op in (each.sum.op, *each.checks)}
        rest = prune_kernel(_Remainder(gone, self.saved, self._results).run(self.kernel))
        before, after = ([x for x, each in zip(kernels, found, strict=True) if found[each] == k] for k in (True, False))
        return [*self._packing(), *before], rest, after

    def extracted(self, each: _Sum) -> tuple[_Extractor, Contraction] | None:
        for is_early in (True, False) if each.summed else (True,):
            extractor = _Extractor(self, each, is_early)
            try:
                contraction = find_contraction(extractor.kernel())
            except _Unavailable:
                continue
            return (extractor, contraction) if contraction else None
        return None

    def packed(self, contraction: Contraction) -> list[Kernel]:
        for value, element in _operands_to_pack(contraction):
            self._pack(value, element, True)
        if not self.packs:
            return [self.kernel]
        return [*self._packing(), prune_kernel(_Remainder((), {}, self.packs).run(self.kernel))]

    def _pack(self, value: Value | None, element: Type, is_early: bool) -> None:
        if value in self.saved:
            self.saved[value] = replace(self.saved[value], buffer=replace(self.saved[value].buffer, element=element))
        elif value and value not in self.packs and self.dependence.is_pure(value, is_early):
            op = self.definitions.ops[value]
            counters = [x for x in self.counters(op) or () if x.value in self.dependence.counters(value)]
            like = [each for each in self._accesses.in_memory if each.op in self.definitions.slice([value])]
            if len(counters) == len(self.dependence.counters(value)) and self.is_bounded(counters):
                counters.sort(key=lambda x: -max((_spacing(each.stride(x.value)) for each in like), default=0))
                self.packs[value] = _scratch(f"packed_{value.name or 'operand'}", element, counters)

    def _packing(self) -> Iterator[Kernel]:
        for value, saved in self.packs.items():
            b, known = Builder(simplify=True), _as_grid(saved.counters, self.kernel.index)
            result = Recomputer(b, self.definitions, self.kernel.index, known).of(value)
            b.store(saved.buffer, saved.place(b, known), rounded(b, saved.buffer, result))
            text = f"an earlier pass computes an operand of this product once, as `{saved.buffer.element}`"
            remarks = (Remark("load", self.definitions.ops[value].position, text),)
            name, grid = f"{self.kernel.name}_pack", _axes(saved.counters, self.kernel)
            yield replace(self.kernel, name=name, grid=grid, body=b.finish(), remarks=remarks)


def _spacing(stride: float) -> float:
    return stride if stride == stride else 1e30


def _scratch(name: str, element: Type, counters: Sequence[Counter]) -> _Saved:
    buffer = scratch_buffer(name, element, tuple(counter.length for counter in counters))
    return _Saved(replace(buffer, guarded=True), tuple(counters))


def _as_grid(counters: Sequence[Counter], index: Type) -> dict[Value, Value]:
    return {counter.value: input_value(index, "grid", axis) for axis, counter in enumerate(counters)}


def _name(counter: Counter, kernel: Kernel) -> str:
    return kernel.grid[counter.value.number].name if isinstance(counter.value, Input) else counter.value.name


def _axes(counters: Sequence[Counter], kernel: Kernel) -> tuple[Axis, ...]:
    return tuple(Axis(_name(counter, kernel) or "_", counter.start, counter.stop) for counter in counters)


def _operands_to_pack(contraction: Contraction) -> Iterator[tuple[Value, Type]]:
    definitions = contraction.dependence.definitions
    for product in contraction.products:
        for own, other in ((product.left, product.right), (product.right, product.left)):
            for value in (value for value in own.values if value in definitions.ops):
                ops, exact = definitions.slice([value]), exact_in(value, definitions)
                is_by_bf16 = len(other.values) == 1 and "bf16" in exact_in(other.values[0], definitions)
                is_alone = own.values == (product.derivative,) and value.type is F32
                if is_alone and is_by_bf16 and contraction.kernel.units != "none" and not exact:
                    yield value, BF16
                elif product.precision in exact and definitions.ops[value].code.startswith("round_"):
                    yield value, TYPES[product.precision]
                elif cost(Block((), tuple(op for op in ops if _is_arithmetic(op)), ())) > _CHEAP_OPERAND:
                    yield value, value.type


def _is_arithmetic(op: Op) -> bool:
    return not isinstance(op, MemoryOp) and any(result.type.is_float for result in op.results)


class _Extractor(Recomputer):
    """Builds the kernel for one sum. If `is_early`, that runs before the rest, and can use nothing that it saves."""

    def __init__(self, splitter: _Splitter, each: _Sum, is_early: bool) -> None:
        kernel = splitter.kernel
        super().__init__(Builder(simplify=True), splitter.definitions, kernel.index, _as_grid(each.kept, kernel.index))
        self._splitter, self.sum, self.is_early = splitter, each, is_early
        self.saved: dict[Value, _Saved] = {}
        self.results: dict[Value, _Saved] = {}
        self.origins: dict[Value, Value] = {}
        self.checks: list[ReportOp] = []

    def of(self, value: Value) -> Value:
        splitter, op = self._splitter, self._definitions.ops.get(value)
        if value not in self.values:
            if saved := splitter.packs.get(value) or self._saved(value, op):
                self.values[value] = self.b.load(saved.buffer, saved.place(self.b, self.values))
            elif not op and value in self._definitions.owners:
                raise _Unavailable
        self.origins.setdefault(found := super().of(value), value)
        return found

    def _saved(self, value: Value, op: Op | None) -> _Saved | None:
        """Where a value is to be found, if it cannot be computed here."""
        splitter = self._splitter
        if op is None or op is self.sum.op or splitter.dependence.is_pure(value, self.is_early):
            return None
        counters = splitter.counters(op)
        if counters and len(counters) < len(self.sum.kept + self.sum.summed):
            if self.is_early or not splitter.is_bounded(counters):
                raise _Unavailable
            made = splitter.saved.get(value) or _scratch(f"kept_{value.name or 'value'}", value.type, counters)
            return self.saved.setdefault(value, made)
        if isinstance(op, MemoryOp) or op.blocks:
            raise _Unavailable
        return None

    def visit(self, op: Op) -> None:
        if op.results and op.result in self._splitter.packs and not op.blocks:
            saved = self._splitter.packs[op.result]
            self.values[op.result] = self.b.load(saved.buffer, saved.place(self.b, self.values))
            return
        super().visit(op)
        self.origins.update((self.values[result], result) for result in op.results)

    def kernel(self) -> Kernel:
        op, kernel = self.sum.op, self._splitter.kernel
        self.b.position = op.position
        if isinstance(op, MemoryOp):
            self._add(op)
            text = f"the adds to {spoken(op.buffer)} are summed by a pass of their own, as a matrix product"
            kernel = replace(kernel, name=f"{kernel.name}_{op.buffer.name}", reorder=True)
        else:
            self._store(op)
            text = "an earlier pass takes this sum, as a matrix product"
            kernel = replace(kernel, name=f"{kernel.name}_{op.result.name or 'sum'}")
        remarks = (Remark("loop", op.position, text),)
        return prune_kernel(replace(kernel, grid=_axes(self.sum.kept, kernel), body=self.b.finish(), remarks=remarks))

    def _store(self, loop: Op) -> None:
        with self.under(self._splitter.dependence.masks(loop)):
            for result in loop.results:
                saved = self.results[result] = _scratch(result.name or "sum", result.type, self.sum.kept)
                self.b.store(saved.buffer, saved.place(self.b, self.values), self.of(result))

    def _add(self, op: MemoryOp) -> None:
        b, dependence, summed = self.b, self._splitter.dependence, {x.value for x in self.sum.summed}
        masks, summed = dependence.masks(op), summed | {each.sliding.value for each in self.sum.windows}
        outer: list[Mask] = [mask for mask in masks if summed.isdisjoint(dependence.counters(mask[0]))]
        with self.under(sorted(outer, key=lambda mask: not isinstance(mask[0], Input))):
            total = b.var(const(op.buffer.element, -0.0), "total")
            with self.scope(), ExitStack() as loops:
                for counter in self.sum.summed:
                    bounds = [launch_value(self._index, bound) for bound in (counter.start, counter.stop)]
                    loop = b.counted(bounds[0], bounds[1], 1, _name(counter, self._splitter.kernel), unroll=False)
                    self.values[counter.value] = loops.enter_context(loop).index
                for window in self.sum.windows:
                    loops.enter_context(self._solved(window))
                if not self.sum.windows:  # a window skips the points that reach no cell, so would miss their checks
                    self._repeat_checks(op)
                with self.under(mask for mask in masks if mask not in outer):
                    total.set(b.add(total.get(), self.of(op.operands[0])))
            self.access(op, [self.of(index) for index in op.indices], [total.get()])

    @contextmanager
    def _solved(self, window: Window) -> Iterator[None]:
        """Solves for the grid index that reaches this cell from this tap. The body runs only if it is in range."""
        b, form, sliding = self.b, window.index, window.sliding
        rest = b.add(launch_value(self._index, form.offset), form.constant)
        for counter in (each for each in form.factors if each != sliding):
            rest = b.add(rest, b.mul(self.values[counter.value], form.factors[counter]))
        point = b.mul(b.sub(self.values[window.cells.value], rest), form.factors[sliding])
        start, stop = (launch_value(self._index, bound) for bound in (sliding.start, sliding.stop))
        with b.when(b.and_(b.le(start, point), b.lt(point, stop))):
            self.values[sliding.value] = point
            yield

    def _repeat_checks(self, add: MemoryOp) -> None:
        """Copies the innermost loop's bounds checks, which would otherwise keep the original loop alive."""
        splitter = self._splitter
        loops = [outer for outer in splitter.path(add) if isinstance(outer, LoopOp)]
        for op in loops[-1].body.walk() if loops else ():
            if isinstance(op, ReportOp) and op.code == "check" and splitter.counters(op) == splitter.counters(add):
                with self.under(splitter.dependence.masks(op)):
                    self.check(op)
                self.checks.append(op)


class _Remainder(Rewriter):
    def __init__(self, gone: Collection[Op], saved: Mapping[Value, _Saved], loaded: Mapping[Value, _Saved]) -> None:
        super().__init__(Builder(simplify=True))
        self._gone, self._saved, self._loaded = gone, saved, loaded

    def visit(self, op: Op) -> None:
        b = self.b
        if op not in self._gone:
            super().visit(op)
        for result in op.results:
            if saved := self._loaded.get(result):
                self.values[result] = b.load(saved.buffer, saved.place(b, self.values))
            if saved := self._saved.get(result):
                b.store(saved.buffer, saved.place(b, self.values), rounded(b, saved.buffer, self.values[result]))


def _rolled(kernel: Kernel, keeps: Collection[object] | None = None) -> Kernel:
    """With the loops at these positions, or else all its loops, marked not to be unrolled."""

    class Marker(Rewriter):
        def loop(self, op: LoopOp, args: Values) -> Values:
            clone = op.with_blocks(op.blocks)
            clone.unroll = False if keeps is None or op.position in keeps else op.unroll
            return super().loop(clone, args)

    return Marker(Builder()).run(kernel)
