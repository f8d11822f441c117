"""Spreads a point's loops over a team of threads, who take their iterations in turn.

    for r in 0..rows {                          for r in 0..rows, t in threads(8) {
        for j in 0..n { s += x[r, j]; }             for j in t..n step 8 { s += x[r, j]; }
        y[r] = s;                                   s = group_sum(s); if t == 0 { y[r] = s; }
    }                                           }

A carried value that must keep its order stays a chain: each member prepares the terms of its own iterations, and then
all of them follow the chain, passing the terms round by shuffles. A loop that leaves early is not spread, nor one whose
iterations may meet in memory.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kcc.analysis.accesses import Accesses, trips
from kcc.analysis.effects import block_effects, effects
from kcc.analysis.liveness import Liveness
from kcc.analysis.ranges import Ranges
from kcc.analysis.reductions import Reductions, neutral, reduced_buffers
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.nodes import Axis, Block, Buffer, Const, Kernel, LoopOp, MemoryOp, Op, ReportOp, Value, const, input_value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.ir.types import I32
from kcc.opt.branches import speculate_branches
from kcc.opt.dead import prune_kernel
from kcc.opt.unroll import cost

_FEWEST_TRIPS = 16
_PREPARED_TOGETHER = 4
"""How many of its iterations a member prepares before the chain, so that their loads are in flight together."""
_LONGEST_CHAIN, _MOST_TERMS = 64, 6
_GROUP_FUNCTIONS = {"add": "group_sum", "min": "group_min", "max": "group_max"}


@dataclass(frozen=True)
class Chain:
    """A loop's body in three parts."""

    before: Block
    """What needs no carried value. It yields all that the other two use."""
    links: Block
    """From the ordered values and the terms, in that order, to the next ordered values."""
    after: Block
    """The rest, which has the loop's parameters and yields."""


@dataclass(frozen=True)
class SpreadLoop:
    any_order: Sequence[str | None]
    """For each carried value, the op that combines the members' parts; or None if it is ordered."""
    chain: Chain | None


def find_spread(kernel: Kernel, accesses: Accesses) -> dict[LoopOp, SpreadLoop]:
    """The outermost loops that can be spread, or none if a team could not run the rest of the kernel."""
    if kernel.threads or any(isinstance(op, ReportOp) and op.code == "print" for op in kernel.body.walk()):
        return {}
    finder = _Finder(kernel, accesses)
    loops = dict(finder.within(kernel.body))
    return loops if loops and finder.keeps_members_apart(loops) else {}


class _Finder:
    def __init__(self, kernel: Kernel, accesses: Accesses) -> None:
        self._kernel, self._accesses = kernel, accesses
        self._reductions, self._reduced = Reductions(kernel), reduced_buffers(kernel.body)
        ranges = Ranges(kernel)
        self._from_the_front = {
            op for op in ranges.walk(kernel.body) if op.code == "for" and ranges.not_negative(op.args[0])
        }

    def within(self, block: Block) -> Iterator[tuple[LoopOp, SpreadLoop]]:
        for op in block.ops:
            if isinstance(op, LoopOp) and (spread := self._spread(op)):
                yield op, spread
            else:
                for inner in op.blocks:
                    yield from self.within(inner)

    def _spread(self, loop: LoopOp) -> SpreadLoop | None:
        if not (loop.counted and loop.step == 1 and loop.go is TRUE and loop.args[0].type.bits >= 32):
            return None
        if trips(loop) < _FEWEST_TRIPS or not all(self._own_axes(loop, buffer) for buffer in self._changed(loop)):
            return None
        any_order = self._reductions.any_order(loop)
        if None not in any_order:
            return SpreadLoop(any_order, None)
        chain = _find_chain(loop, any_order, self._kernel)
        return SpreadLoop(any_order, chain) if chain else None

    def _changed(self, loop: LoopOp) -> list[Buffer]:
        inside = block_effects(loop.body)
        return [buffer for buffer in inside.writes if buffer not in inside.declares and buffer not in self._reduced]

    def _own_axes(self, loop: LoopOp, buffer: Buffer) -> set[int]:
        """The axes on which each of the loop's accesses to a buffer has the loop's index."""
        if buffer.space != "global" or (buffer.wraps and loop not in self._from_the_front):
            return set()
        ops = [access.op for access in self._accesses if access.buffer is buffer and loop in access.loops]
        return {axis for axis in range(len(buffer.shape)) if all(op.indices[axis] is loop.body.params[0] for op in ops)}

    def keeps_members_apart(self, loops: dict[LoopOp, SpreadLoop]) -> bool:
        """Whether each cell that is written belongs to one member: the first, or the one whose turn it is."""
        places: dict[Buffer, set[LoopOp | None]] = defaultdict(set)
        for access in self._accesses.in_memory:
            if access.buffer in block_effects(self._kernel.body).writes and access.buffer not in self._reduced:
                places[access.buffer].add(next((loop for loop in access.loops if loop in loops), None))
        for buffer, found in places.items():
            if inside := [loop for loop in found if loop]:
                agree = set.intersection(*(self._own_axes(loop, buffer) for loop in inside))
                starts = {loop.args[0] for loop in inside}
                # In an outer loop, a start that moves would pass a cell from one member to another.
                is_steady = all(start.op is None and not self._accesses.slopes(start) for start in starts)
                if None in found or not agree or len(starts) > 1 or not (is_steady or self._runs_once(inside)):
                    return False
        return True

    def _runs_once(self, loops: Sequence[LoopOp]) -> bool:
        inner = {op for outer in self._kernel.body.walk() if isinstance(outer, LoopOp) for op in outer.body.walk()}
        return inner.isdisjoint(loops)


def _find_chain(loop: LoopOp, any_order: Sequence[str | None], kernel: Kernel) -> Chain | None:
    body = speculate_branches(loop.body, block_effects(kernel.body).writes)
    if block_effects(body).declares:
        return None
    late: list[Op] = []
    late_values: set[Value] = set(loop.carried)
    for op in body.ops:
        own, before = effects(op), effects(*late)
        meets = own.writes.keys() & (before.reads | before.writes).keys() or own.reads.keys() & before.writes.keys()
        if meets or not late_values.isdisjoint(Block((), (op,), ()).uses()):
            late.append(op)
            late_values.update(op.results)
    after = Block(body.params, tuple(late), body.yields)
    early = tuple(op for op in body.ops if op not in late)
    made = [body.params[0], *(result for op in early for result in op.results)]
    ordered = [place for place, by in enumerate(any_order) if by is None]
    following = tuple(body.yields[1 + place] for place in ordered)
    needed = Liveness(after, through_memory=False).need(following)
    links = tuple(op for op in late if op in needed)
    terms = [value for value in made if value in needed]
    chain = Block((*(loop.carried[place] for place in ordered), *terms), links, following)
    if any(OPS[op.code].effect != "pure" for op in links) or cost(chain) > _LONGEST_CHAIN or len(terms) > _MOST_TERMS:
        return None
    used = set(after.uses())
    return Chain(Block(body.params[:1], early, tuple(value for value in made if value in used)), chain, after)


def spread_loops(kernel: Kernel, loops: dict[LoopOp, SpreadLoop], size: int) -> Kernel:
    """Chains need the team to lie within a subgroup."""
    spread = prune_kernel(_Spreader(kernel, loops, size).run(kernel))
    return replace(spread, threads=(Axis("member", 0, size),))


class _Spreader(Rewriter):
    def __init__(self, kernel: Kernel, loops: dict[LoopOp, SpreadLoop], size: int) -> None:
        super().__init__(Builder(simplify=True))
        self._loops, self._size, self._inside = loops, size, False
        self._written, self._used = block_effects(kernel.body).writes, set(kernel.body.uses())
        self._member = input_value(kernel.index, "thread", 0)

    @property
    def _is_first(self) -> Value:
        return self.b.eq(self._member, 0)

    def _passed(self, code: str, value: Value, *member: Value) -> Value:
        """Through a group function that takes only numbers of 32 or 64 bits."""
        b = self.b
        wide = value if value.type.bits >= 32 else b.convert(value, I32)
        return b.convert(b.group(code, wide, *member), value.type)

    def access(self, op: MemoryOp, indices: Values, operands: Values) -> Values:
        """Outside the loops, the first member alone touches what is written, and tells the others what it found."""
        b = self.b
        if self._inside or op.buffer.space == "local" or op.buffer not in self._written:
            return super().access(op, indices, operands)
        if op.code == "accumulate":
            return super().access(op, indices, [b.select(self._is_first, operands[0], 0)])
        found = [b.var(const(result.type, 0)) for result in op.results]
        with b.when(self._is_first):
            assign(found, super().access(op, indices, operands))
        if self._used.isdisjoint(op.results):
            return read(found)
        value = found[0].get()
        bits = b.bitcast(value, value.type.unsigned) if value.type.is_float else value
        total = self._passed("group_sum", bits)
        return [b.bitcast(total, value.type) if value.type.is_float else total]

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op not in self._loops:
            return super().loop(op, args)
        b, spread, (start, stop, *initial) = self.b, self._loops[op], args
        state = [
            b.var(b.select(self._is_first, value, neutral(by, value.type)) if by == "add" else value, param.name)
            for value, by, param in zip(initial, spread.any_order, op.carried, strict=True)
        ]
        self._inside = True
        if spread.chain:
            self._chained(spread, spread.chain, start, stop, state)
        else:
            self._in_turn(op, start, stop, state)
        self._inside = False
        pairs = zip(read(state), spread.any_order, strict=True)
        return [self._passed(_GROUP_FUNCTIONS[by], value) if by else value for value, by in pairs]

    def _length(self, start: Value, stop: Value) -> Value:
        b = self.b
        return b.select(b.lt(start, stop), b.convert(b.sub(stop, start), start.type.unsigned), 0)

    def _in_turn(self, op: LoopOp, start: Value, stop: Value, state: Sequence[Var]) -> None:
        b = self.b
        is_safe = isinstance(start, Const) and start.value < start.type.highest - self._size
        skipped = b.convert(self._member, start.type if is_safe else start.type.unsigned)
        if not is_safe:  # the first turn's index might wrap
            skipped = b.op("min", skipped, self._length(start, stop))
        first = b.add(b.convert(skipped, start.type), start)
        with b.counted(first, stop, self._size, op.body.params[0].name) as turn:
            index = turn.index if is_safe else b.op("assume", turn.index, start, stop)
            assign(state, self.block(op.body, [index, *read(state)])[1:])

    def _chained(self, spread: SpreadLoop, chain: Chain, start: Value, stop: Value, state: Sequence[Var]) -> None:
        b, length = self.b, self._length(start, stop)
        whole = b.and_(length, ~(_PREPARED_TOGETHER * self._size - 1))
        with b.counted(const(length.type, 0), whole, _PREPARED_TOGETHER * self._size) as rounds:
            firsts = [b.add(rounds.index, number * self._size) for number in range(_PREPARED_TOGETHER)]
            prepared = [self.block(chain.before, [self._index(first, start, stop)]) for first in firsts]
            for first, values in zip(firsts, prepared, strict=True):
                self._follow(spread, chain, self._index(first, start, stop), values, state, None)
        with b.counted(whole, length, self._size) as rest:
            left, index = b.sub(length, rest.index), self._index(rest.index, start, None)
            results = [b.var(const(value.type, 0)) for value in chain.before.yields]
            with b.when(b.lt(b.convert(self._member, left.type), left)):
                assign(results, self.block(chain.before, [index]))
            self._follow(spread, chain, index, read(results), state, left)

    def _index(self, first: Value, start: Value, stop: Value | None) -> Value:
        b = self.b
        index = b.add(b.add(b.convert(first, start.type), b.convert(self._member, start.type)), start)
        return b.op("assume", index, start, stop) if stop else index

    def _follow(
        self, spread: SpreadLoop, chain: Chain, index: Value, prepared: Values, state: Sequence[Var], left: Value | None
    ) -> None:
        """One iteration for each member, or for the first `left` of them."""
        b, known = self.b, dict(zip(chain.before.yields, prepared, strict=True))
        ordered = [variable for variable, by in zip(state, spread.any_order, strict=True) if by is None]
        terms = [known[term] for term in chain.links.params[len(ordered) :]]
        own = dict(zip(ordered, read(ordered), strict=True))
        for member in range(self._size):
            is_own = b.eq(self._member, member)
            own = {variable: b.select(is_own, variable.get(), value) for variable, value in own.items()}
            passed = [self._passed("shuffle", term, const(I32, member)) for term in terms]
            following = self.block(chain.links, [*read(ordered), *passed])
            runs = b.lt(member, left) if left else TRUE
            assign(ordered, [b.select(runs, new, old) for new, old in zip(following, read(ordered), strict=True)])
        self.values.update(known)
        with b.only_if(b.lt(b.convert(self._member, left.type), left) if left else TRUE):
            _, *following = self.block(
                chain.after, [index, *(own.get(variable) or variable.get() for variable in state)]
            )
            for variable, value in zip(state, following, strict=True):
                if variable not in own:
                    variable.set(value)
