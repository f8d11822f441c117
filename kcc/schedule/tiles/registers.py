"""Lowers tiles for a GPU: each thread holds some cells of each in registers, and products read shared memory.

for k in 0..n { c += load(a, k) @ load(b, k); }         fetch the first panels;
                                                        for k in 0..n { barrier; start fetching for k + 1;
                                                                        multiply k's; finish fetching; }
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from kcc.analysis.effects import effects
from kcc.analysis.tiles import SCALAR, Shape
from kcc.ir.builder import TRUE, Builder
from kcc.ir.idioms import digits, grid_indices
from kcc.ir.nodes import Axis, Block, Kernel, LoopOp, MemoryOp, Op, TileOp, Value, const, input_value
from kcc.ir.ops import TILE_COMBINES
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32, U32
from kcc.opt.dead import prune_block
from kcc.opt.unroll import cost
from kcc.schedule.tiles import exchange
from kcc.schedule.tiles.cells import ZERO, Cell
from kcc.schedule.tiles.facts import Facts
from kcc.schedule.tiles.group import Group, NoRoom, Registers
from kcc.schedule.tiles.layout import BLOCK, WARP, Layout, best_layout, for_units, registers
from kcc.schedule.tiles.lowering import Lowering, Variable
from kcc.schedule.tiles.panels import Fetch, Origin, Panel, loads_of, put
from kcc.schedule.tiles.plan import Tiling
from kcc.schedule.tiles.units import Staged, Unit, Wgmma, unit_for

_FEW_CELLS, _MOST_UNROLLED = 16, 400
"""Within these limits on a thread's cells and their total cost, an op is unrolled over the thread's registers."""


def lower_for_gpu(kernel: Kernel, tiling: Tiling, subgroup: int, grains: Mapping[Value, int]) -> Kernel:
    """Uses fewer stages if shared memory runs out. `grains` gives the contiguous axis of some operands."""
    facts = Facts(kernel)
    for stages in range(tiling.stages, 0, -1):
        try:
            return _Registers(facts, replace(tiling, stages=stages), subgroup, grains).kernel()
        except NoRoom:
            continue
    return _Registers(facts, replace(tiling, stages=0), subgroup, grains).kernel()


def _layout(facts: Facts, tiling: Tiling) -> Layout:
    ops = [op for op in facts.kernel.body.walk() if isinstance(op, TileOp)]
    products = [op for op in ops if op.code == "tile_product"]
    units = {unit.instruction for op in products if (unit := tiling.level.unit(op.precision))}
    is_chained = not all(facts.is_recomputable(x) for op in products for x in op.args[:2])
    if "wgmma" in units or (units and is_chained and min(op.sizes[0] for op in products) >= BLOCK * tiling.warps):
        return for_units(tiling.warps, tiling.warps)
    shapes = [(op.sizes[0], op.sizes[1]) for op in products or ops]
    return best_layout(shapes or [facts.shape(op) for op in facts.kernel.body.walk()], tiling.warps, bool(units))


@dataclass(frozen=True)
class _Operand:
    source: Value
    shape: Shape
    depth_axis: int
    side: int


class _Tile:
    def __init__(self, lowering: _Registers, like: Value) -> None:
        self._lowering, self._shape = lowering, lowering.shapes.of(like)
        rows = lowering.threads.cells(self._shape)
        self._rows = [[lowering.b.var(const(like.type, 0), like.name) for _ in row] for row in rows]

    def prepare(self, source: Value) -> Callable[[], None]:
        tile = self._lowering.tile(source, self._shape)
        return lambda: assign([x for row in self._rows for x in row], [x for row in tile for x in row])

    def bind(self, target: Value) -> None:
        self._lowering.tiles[target] = [read(row) for row in self._rows]


class _Accumulator:
    """A tile that a loop only adds products to. It stays in its unit's own form until the loop ends."""

    def __init__(self, lowering: _Registers, op: TileOp, loop: LoopOp, lags: bool) -> None:
        self._lowering, self._unit, self._loop, self.lags = lowering, lowering.unit(op), loop, lags
        self._addend = lowering.tile(loop.initial[loop.carried.index(op.args[2])], (op.sizes[0], op.sizes[1]))
        self.sums = [lowering.b.var(value) for value in self._unit.begin(self._addend)]

    def prepare(self, source: Value) -> Callable[[], None]:
        return lambda: None

    def bind(self, target: Value) -> None:
        if target in self._loop.results:
            self._lowering.unbound.append((target, lambda: self._unit.end(read(self.sums), self._addend, self.lags)))


class _Registers(Lowering):
    def __init__(self, facts: Facts, tiling: Tiling, subgroup: int, grains: Mapping[Value, int]) -> None:
        super().__init__(facts)
        self._tiling, self._grains = tiling, grains
        thread = self.b.convert(input_value(facts.kernel.index, "thread", 0), I32)
        self.threads = Group(self.b, thread, _layout(facts, tiling), tiling.level, tiling.moves_words, subgroup)
        self.tiles: dict[Value, Registers] = {}
        self.unbound: list[tuple[Value, Callable[[], Registers]]] = []
        """The results of a loop that must wait until its panels are free."""
        self._staged: dict[Panel, Value] = {}
        self._accumulators: dict[Op, _Accumulator] = {}

    def kernel(self) -> Kernel:
        kernel, b, group = self.facts.kernel, self.b, self.threads
        b.position = kernel.position
        if not kernel.group_points:
            self._locate(kernel)
        self.block(kernel.body)
        body, shared = b.finish(), replace(group.shared, shape=(group.peak + -group.peak % 4,))
        for op in body.walk():
            if isinstance(op, MemoryOp) and op.buffer is group.shared:
                op.buffer = shared  # its size is known only now, and nobody else holds these ops yet
        (outermost := Builder()).declare(shared)
        body = Block((), outermost.finish().ops + body.ops, ())
        body = prune_block(body, keeping=(op for op in body.walk() if op.code == "barrier"))
        threads = (Axis("thread", 0, WARP * self._tiling.warps),)
        return replace(kernel, threads=threads, body=body, group_points=kernel.group_points or 1, has_tiles=False)

    def _locate(self, kernel: Kernel) -> None:
        b, counts = self.b, [input_value(U32, "count", axis) for axis in range(len(kernel.grid))]
        self.values.update(grid_indices(b, kernel, enumerate(digits(b, input_value(U32, "group_id", 0), counts))))

    # Tiles in registers

    def held(self, value: Value, cell: Cell) -> Value | None:
        return self.tiles[value][cell.register[0]][cell.register[1]] if cell.register and value in self.tiles else None

    def _keep(self, value: Value, tile: Registers) -> None:
        rows, columns = (len(self.threads.places(axis, extent)) for axis, extent in enumerate(self.shapes.of(value)))
        if self.shapes.of(value) == SCALAR:
            self.values[value] = tile[0][0]
        else:
            self.tiles[value] = [row[:columns] for row in tile[:rows]]

    def tile(self, value: Value, shape: Shape) -> Registers:
        return [[self.cells.of(value, cell) for cell in row] for row in self.threads.cells(shape)]

    def barrier(self) -> None:
        if self._tiling.moves_words:
            self.b.tile("order_arguments")
        self.b.barrier()

    def tile_variable(self, like: Value) -> Variable:
        return _Tile(self, like)

    def wait(self, op: Op) -> None:
        """Runs a load now if its result is needed in registers, so that it is loaded only once."""
        if effects(op).reads and any(self._is_needed_in_registers(result) for result in op.results):
            self.each_cell(op)

    def _is_needed_in_registers(self, value: Value) -> bool:
        facts = self.facts

        def needs(op: Op) -> bool:
            if op.code == "tile_product":
                return op.args[2] is value
            if facts.is_lazy(op):
                is_held = not all(map(facts.is_recomputable, op.results))
                return op.code != "tile_transpose" and (is_held or any(map(self._is_needed_in_registers, op.results)))
            return isinstance(op, TileOp | LoopOp) or not (facts.shapes.control(op) != SCALAR or self._is_inside(op))

        return any(map(needs, facts.users[value]))

    def _is_inside(self, op: Op) -> bool:
        return any(self.shapes.control(outer) != SCALAR for outer, _ in self.facts.definitions.around[op])

    def each_cell(self, op: Op) -> None:
        b, facts, group, shape = self.b, self.facts, self.threads, self.facts.shape(op)
        count, is_used = registers(group.layout, shape), any(facts.users[result] for result in op.results)
        only_reads = bool(effects(op).reads) and not effects(op).writes and is_used
        if count > _FEW_CELLS or count * cost(Block((), (op,), ())) > _MOST_UNROLLED or (is_used and not only_reads):
            given = {x: self.tile(x, shape) for x in facts.definitions.inputs(op) if not facts.is_recomputable(x)}
            for value, tile in exchange.run_in_memory_order(group, self.cells, op, given).items():
                self._keep(value, tile)
        elif only_reads:
            found = [[self.cells.run(op, [cell])[0] for cell in row] for row in group.cells(shape)]
            for number, result in enumerate(op.results):
                self._keep(result, [[each[number] for each in row] for row in found])
        else:
            for row, has_row in zip(group.cells(shape), group.owns(0, shape[0]), strict=True):
                for cell, has_column in zip(row, group.owns(1, shape[1]), strict=True):
                    with b.only_if(b.and_(has_row, has_column)):
                        self.cells.run(op, [cell])

    def local(self, op: MemoryOp) -> None:
        b, shape = self.b, self.shapes.of(op.buffer)
        cells = self.threads.cells(shape)
        if op.code == "declare":
            extents = (*op.buffer.shape, len(cells), len(cells[0]))
            self.buffers[op.buffer] = b.declare(replace(op.buffer, shape=extents))
            return

        def access(cell: Cell) -> Values:
            indices, operands = ([self.cells.of(x, cell) for x in some] for some in (op.indices, op.operands))
            return b.access(op.code, self.buffers[op.buffer], [*indices, *(cell.register or ())], *operands).results

        found = [[access(cell) for cell in row] for row in cells]
        for result in op.results:
            self._keep(result, [[each[0] for each in row] for row in found])

    def reduce(self, op: TileOp) -> None:
        shape, by, fast = (op.sizes[0], op.sizes[1]), TILE_COMBINES[op.code], self.facts.kernel.fast
        self._keep(
            op.result, exchange.reduced(self.threads, self.tile(op.args[0], shape), shape, op.sizes[2], by, fast)
        )

    def transpose(self, op: TileOp) -> None:
        if not self.facts.is_only_multiplied(op.result):
            shape = self.shapes.of(op.args[0])
            self._keep(op.result, exchange.transposed(self.threads, self.tile(op.args[0], shape), shape))

    # Products

    def _operands(self, op: TileOp) -> Iterator[_Operand]:
        rows, columns, depth = op.sizes
        for side, (source, shape) in enumerate(zip(op.args[:2], ((rows, depth), (depth, columns)), strict=True)):
            depth_axis = 1 - side
            while (made := self.facts.definitions.ops.get(source)) and made.code == "tile_transpose":
                source, shape, depth_axis = made.args[0], (shape[1], shape[0]), 1 - depth_axis
            yield _Operand(source, shape, depth_axis, side)

    def unit(self, op: TileOp) -> Unit:
        """No matrix unit takes an `i8` operand from registers: a thread has too few adjacent cells to fill a word."""
        is_fetched = all(self.facts.is_recomputable(each.source) for each in self._operands(op))
        return unit_for(self.threads, op, is_fetched or op.precision != "i8")

    def _grain(self, source: Value) -> int:
        """The axis along which a tile's cells are neighbours in memory, or in a thread's registers."""
        if source in self._grains or not self.facts.is_recomputable(source):
            return self._grains.get(source, 1)
        loads = (masked.load for op in loads_of(self.cells, source) if (masked := self.facts.masked_load(op)))
        return int(all(self.shapes.of(load.indices[-1])[1] > 1 for load in loads if load.indices))

    def _panel(self, unit: Unit, operand: _Operand, depth: int = 0) -> Panel:
        axis, shape = operand.depth_axis, operand.shape
        depth = depth or shape[axis] + -shape[axis] % unit.depth
        outer = self.threads.layout[operand.side].padded(shape[1 - axis])
        filled = outer if shape[1 - axis] % BLOCK else shape[1 - axis]
        extents, filling = ((x, depth) if axis else (depth, x) for x in (outer, filled))
        inner = unit.inner(axis, self._grain(operand.source))
        return Panel(operand.source, shape, extents, filling, inner, unit.precision, unit.is_swizzled)

    def _fill(self, panels: Mapping[Panel, tuple[Value, Origin]]) -> None:
        b, group, copies = self.b, self.threads, False
        held = {x: self.tile(x.source, x.shape) for x in panels if not self.facts.is_recomputable(x.source)}
        if panels:
            b.barrier()
        for panel, (start, origin) in panels.items():
            if panel in held:
                put(group, panel, start, origin, held[panel])
            else:
                (fetch := Fetch(group, self.cells, panel, self._grain(panel.source), origin)).now(start)
                copies |= fetch.is_async
        if copies:
            b.tile("commit_copies")
        if panels:
            self._publish(panels, 0 if copies else None)

    def _publish(self, panels: Sequence[Panel] | Mapping[Panel, object], pending: int | None) -> None:
        """Makes the panels visible to the group, after waiting for all but the last `pending` batches of copies."""
        if pending is not None:
            self.b.tile("wait_copies", sizes=[pending])
        if any(panel.is_swizzled for panel in panels):
            self.b.tile("fence_copies")
        self.b.barrier()

    def _stays_in_registers(self, unit: Unit, left: _Operand) -> bool:
        is_held = not self.facts.is_recomputable(left.source) and self._panel(unit, left) not in self._staged
        fits = left.depth_axis == 1 and left.shape[1] % BLOCK == 0 and self.threads.layout[1].warps == 1
        return is_held and fits and unit.takes_registers and unit.precision in ("f16", "bf16")

    def product(self, op: TileOp) -> None:
        b, group, unit, accumulator = self.b, self.threads, self.unit(op), self._accumulators.get(op)
        addend = [] if accumulator else self.tile(op.args[2], (op.sizes[0], op.sizes[1]))
        sums = accumulator.sums if accumulator else [b.var(value) for value in unit.begin(addend)]
        left, right = self._operands(op)
        in_registers = self._stays_in_registers(unit, left)
        whole = op.sizes[2] + -op.sizes[2] % unit.depth
        depth = self._depth(unit, [left, right], whole) if not self._tiling.stages else whole
        in_registers &= depth == whole
        with group.scope(), self._slices(whole, depth) as first:
            panels = {each: self._panel(unit, each, depth) for each in (left, right)[in_registers:]}
            new = {
                panel: (panel.take(group), (ZERO, first) if each.depth_axis else (first, ZERO))
                for each, panel in panels.items()
                if panel not in self._staged
            }
            self._fill(new)
            starts = self._staged | {panel: start for panel, (start, _) in new.items()}
            staged = {each: Staged(panel, starts[panel], each.depth_axis) for each, panel in panels.items()}
            lefts = staged.get(left) or self.tile(left.source, left.shape)
            assign(sums, unit.multiply(read(sums), lefts, staged[right], depth, bool(accumulator and accumulator.lags)))
        if not accumulator:
            self._keep(op.result, unit.end(read(sums), addend, False))

    def _depth(self, unit: Unit, operands: Sequence[_Operand], depth: int) -> int:
        """The most terms whose panels fit."""
        while depth > unit.depth and sum(self._panel(unit, x, depth).words + 256 for x in operands) > self.threads.room:
            depth = 1 << (depth - 1).bit_length() >> 1
        return depth

    @contextmanager
    def _slices(self, whole: int, depth: int) -> Iterator[Value]:
        with nullcontext() if depth == whole else self.b.counted(0, whole, depth, "slice") as loop:
            yield loop.index if loop else ZERO

    # Loops

    def together(self, op: LoopOp) -> None:
        facts, staged, tiles = self.facts, dict(self._staged), dict(self.tiles)
        for value in facts.definitions.inputs(op):
            is_waiting = self.shapes.of(value) != SCALAR and value.type.is_float and value not in self.tiles
            if is_waiting and value not in op.initial and not facts.is_only_multiplied(value):
                self.tiles[value] = self.tile(value, self.shapes.of(value))
        with self.threads.scope():
            if self._tiling.stages:
                self._stage_invariants(op)
            ring = self._ring(op)
            state = self._state(op, ring)
            self._pipeline(op, state, ring) if ring else self._plainly(op, state)
        self._staged, unbound, self.unbound = staged, self.unbound, []
        self.tiles = tiles | {result: self.tiles[result] for result in op.results if result in self.tiles}
        self.tiles.update((target, end()) for target, end in unbound)

    def _plainly(self, op: LoopOp, state: Sequence[Variable]) -> None:
        with self.looping(op, state):
            self.iterate(op)

    def _panels(self, ops: Iterable[Op]) -> list[Panel]:
        products = (op for op in ops if isinstance(op, TileOp) and op.code == "tile_product")
        found = (self._panel(self.unit(op), each) for op in products for each in self._operands(op))
        return [panel for panel in dict.fromkeys(found) if panel not in self._staged]

    def _stage_invariants(self, loop: LoopOp) -> None:
        panels = [x for x in self._panels(loop.body.walk()) if not self.facts.definitions.is_inside(x.source, loop)]
        self._staged |= {panel: panel.take(self.threads) for panel in panels}
        self._fill({panel: (self._staged[panel], (ZERO, ZERO)) for panel in panels})

    def _ring(self, loop: LoopOp) -> list[Panel]:
        """The panels that are fetched some iterations before they are used."""
        if self._tiling.stages < 1 + self._tiling.level.copies_async or not loop.counted or loop.go is not TRUE:
            return []
        return [panel for panel in self._panels(loop.body.ops) if self.facts.is_known_ahead(panel.source, loop)]

    def _state(self, loop: LoopOp, ring: Sequence[Panel]) -> list[Variable]:
        users, definitions, sums = self.facts.users, self.facts.definitions, dict[Value, TileOp]()
        for param, following in zip(loop.carried, loop.following, strict=True):
            op = definitions.ops.get(following)
            is_own = isinstance(op, TileOp) and op in loop.body.ops and op.args[2:] == (param,)
            if isinstance(op, TileOp) and is_own and users[param] == [op] and users[following] == [loop]:
                sums[param] = op
        others = [op for op in loop.body.walk() if not self.facts.is_lazy(op) and op not in sums.values()]
        others = [op for op in others if not self._is_inside(op)]
        is_steady = bool(ring) and not others and self._panels(loop.body.ops) == list(ring)
        lags = is_steady and self._tiling.stages > 3 and all(isinstance(self.unit(op), Wgmma) for op in sums.values())
        self._accumulators |= {op: _Accumulator(self, op, loop, lags) for op in sums.values()}
        return [self._accumulators[sums[x]] if x in sums else self.variable(x) for x in loop.carried]

    def _pipeline(self, loop: LoopOp, state: Sequence[Variable], ring: Sequence[Panel]) -> None:
        b, group, stages, index = self.b, self.threads, self._tiling.stages, loop.body.params[0]
        distance = max(stages - 1, 1) - any(isinstance(each, _Accumulator) and each.lags for each in state)
        starts, (first, stop) = {panel: panel.take(group, stages) for panel in ring}, map(self.value, loop.args[:2])

        def fetches(now: Value) -> dict[Panel, Fetch]:
            cells = self.cells.now({index: now})
            return {panel: Fetch(group, cells, panel, self._grain(panel.source)) for panel in ring}

        def place(panel: Panel, stage: Value) -> Value:
            return b.add(b.mul(stage, panel.words), starts[panel])

        def exists(now: Value, skipped: Value) -> Value:
            """Whether the loop has an iteration `skipped` iterations after `now`, which must itself be one."""
            left = b.convert(b.sub(stop, now) if loop.step > 0 else b.sub(now, stop), now.type.unsigned)
            return b.lt(b.mul(b.convert(skipped, left.type), abs(loop.step)), left)

        copies = any(fetch.is_async for fetch in fetches(first).values())
        b.barrier()
        with b.counted(0, distance, name="stage") as early:
            with b.when(b.and_(b.lt(first, stop) if loop.step > 0 else b.lt(stop, first), exists(first, early.index))):
                for panel, fetch in fetches(b.add(first, b.convert(b.mul(early.index, loop.step), first.type))).items():
                    fetch.now(place(panel, early.index))
            if copies:
                b.tile("commit_copies")
        stage, later = b.var(ZERO, "stage"), b.var(const(I32, distance % stages), "later")
        with self.looping(loop, state) as iteration:
            self._publish(ring, distance - 1 if copies else None)
            # Past the end, loads fetch this iteration's panels again, which costs less than a branch would.
            is_needed = exists(iteration.index, const(I32, distance))
            ahead = fetches(b.select(is_needed, b.add(iteration.index, distance * loop.step), iteration.index))
            finishers = [fetch.ahead(place(panel, later.get()), is_needed) for panel, fetch in ahead.items()]
            if copies:
                b.tile("commit_copies")
            self._staged |= {panel: place(panel, stage.get()) for panel in ring}
            self.iterate(loop)
            if stages == 1:
                b.barrier()
            for finish in finishers:
                finish()
            for each in (stage, later):
                each.set(b.select(b.eq(each.get(), stages - 1), 0, b.add(each.get(), 1)))
