"""Describes each access to memory once: how its address moves with each counter, and how often it runs.

A counter is an index of the grid, of `threads`, or of a loop. A stride is an estimate, which reads `(x + 1) % w` as
`x + 1`. So it serves to choose between ways of running a kernel, and never to show that one of them is right.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kcc.analysis.chains import leaves
from kcc.ir.nodes import Block, Buffer, Const, Input, Kernel, LoopOp, MemoryOp, Op, Value, input_value
from kcc.ir.ops import OPS

FAR = 4096.0
"""Stands for a stride that only the launch knows, such as the length of a row."""
UNKNOWN = math.nan
"""The stride of an address that is loaded or hashed."""
GUESSED_TRIPS = 64
_RARE = 1e-9
_LANES = 32

_DATA = "data"
Slopes = Mapping[Hashable, float]
"""How far a value moves with each counter that it depends on. It has the key `_DATA` if it depends on a load."""
_Path = tuple[tuple[Op, bool], ...]
_FOLLOWS_AN_OPERAND = frozenset({"convert", "min", "max", "clamp", "mod"})


@dataclass(frozen=True, eq=False)
class Access:
    op: MemoryOp
    around: tuple[Op, ...]
    """The loops and branches that it is in, outermost first."""
    holds: tuple[bool, ...]
    """For each of those that is a branch, whether this is in its first arm."""
    frequency: float
    """A guess at how often it runs for each point."""
    slopes: tuple[Slopes, ...]
    """The slopes of each index."""

    @property
    def buffer(self) -> Buffer:
        return self.op.buffer

    @cached_property
    def loops(self) -> list[LoopOp]:
        return [op for op in self.around if isinstance(op, LoopOp)]

    @property
    def is_rare(self) -> bool:
        return self.frequency < math.sqrt(_RARE)

    def moves_with(self, counter: Hashable) -> bool:
        return any(counter in slopes for slopes in self.slopes)

    def tells(self, counter: Hashable) -> bool:
        """Whether different values of the counter access different cells."""
        return any(abs(slopes.get(counter, 0)) >= 1 for slopes in self.slopes)

    def stride(self, counter: Hashable) -> float:
        """How many cells the address moves when the counter moves by one."""
        total, step = 0.0, 1.0
        for slopes, extent in zip(reversed(self.slopes), reversed(self.buffer.shape), strict=True):
            total += abs(slopes.get(counter, 0)) * step
            step *= extent if isinstance(extent, int) else FAR
        return total

    def sectors(self, counter: Hashable, sector_bytes: int = 32) -> float:
        """Memory sectors fetched per lane, when neighbouring lanes take consecutive values of the counter."""
        stride, element = self.stride(counter), self.buffer.shape[len(self.buffer.shape) - self.buffer.packed :]
        # The accesses to an element's other components find their sectors in the cache.
        components = math.prod(extent for extent in element if isinstance(extent, int))
        share = stride / components * self.buffer.element.size / sector_bytes
        return 1 if math.isnan(stride) else min(1, max(share, 1 / _LANES))


class Accesses:
    def __init__(self, kernel: Kernel) -> None:
        self.grid = [input_value(kernel.index, "grid", axis) for axis in range(len(kernel.grid))]
        self._slopes: dict[Value, Slopes] = {}
        self._held: dict[Buffer, Slopes] = {}
        """What has been stored in each local array."""
        self._found: dict[Op, Access] = {}
        self._visit(kernel.body, (), 1)

    def __iter__(self) -> Iterator[Access]:
        return iter(self._found.values())

    def __getitem__(self, op: Op) -> Access:
        return self._found[op]

    @property
    def in_memory(self) -> list[Access]:
        return [access for access in self if access.buffer.space == "global"]

    def slopes(self, value: Value) -> Slopes:
        if isinstance(value, Input) and value.kind in ("grid", "thread"):
            return {value: 1}
        return self._slopes.get(value, {})

    def depends_on_data(self, value: Value) -> bool:
        return _DATA in self.slopes(value)

    def _visit(self, block: Block, around: _Path, frequency: float) -> None:
        for op in block.ops:
            if isinstance(op, LoopOp):
                self._visit_loop(op, around, frequency)
            elif op.blocks:
                self._visit_branch(op, around, frequency)
            elif isinstance(op, MemoryOp):
                self._visit_access(op, around, frequency)
            elif op.results:
                self._slopes[op.result] = self._of_result(op)

    def _visit_access(self, op: MemoryOp, around: _Path, frequency: float) -> None:
        if OPS[op.code].effect == "declare":
            return
        self._found[op] = Access(
            op,
            tuple(each for each, _ in around),
            tuple(holds for _, holds in around),
            frequency,
            tuple(map(self.slopes, op.indices)),
        )
        held = self._held.get(op.buffer, {})
        if op.buffer.space == "local" and op.operands:
            self._held[op.buffer] = _unknown(held, *map(self.slopes, op.operands))
        for result in op.results:
            self._slopes[result] = _unknown({_DATA: 0}, held, *map(self.slopes, op.indices))

    def _visit_branch(self, op: Op, around: _Path, frequency: float) -> None:
        condition = self.slopes(op.args[0])
        shares = (_RARE, 1) if all(map(_is_rare, leaves(op.args[0], "or"))) else (0.5, 0.5) if condition else (1, 1)
        for arm, share in zip(op.blocks, shares, strict=True):
            self._visit(arm, (*around, (op, arm is op.blocks[0])), frequency * share)
        for result, *yielded in zip(op.results, *(arm.yields for arm in op.blocks), strict=True):
            self._slopes[result] = _either(condition, *map(self.slopes, yielded))

    def _visit_loop(self, op: LoopOp, around: _Path, frequency: float) -> None:
        if op.counted:
            self._slopes[op.body.params[0]] = {**self.slopes(op.args[0]), counter_of(op): op.step}
        for param, first in zip(op.carried, op.initial, strict=True):
            self._slopes[param] = {**self.slopes(first), counter_of(op): 1 if param.type.is_integer else UNKNOWN}
        self._visit(op.body, (*around, (op, True)), frequency * trips(op))
        deciders = [self.slopes(value) for value in (op.go, *op.bounds)]
        for result, following in zip(op.results, op.following, strict=True):
            self._slopes[result] = _unknown(self.slopes(following), *deciders)
            self._slopes[result] = {key: UNKNOWN for key in self._slopes[result] if key is not counter_of(op)}

    def _of_result(self, op: Op) -> Slopes:
        operands = [self.slopes(arg) for arg in op.args]
        if not any(operands) or op.code == "assume":
            return operands[0]
        if not op.result.type.is_integer:
            return _unknown(*operands)
        if op.code in ("add", "sub", "neg"):
            signs = {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}[op.code]
            return _sum([_scaled(slopes, sign) for slopes, sign in zip(operands, signs, strict=True)])
        if op.code == "mul":
            return _sum([_scaled(operands[side], _size(op.args[1 - side])) for side in (0, 1)])
        if op.code in ("floordiv", "shl", "shr") and not operands[1]:
            size = _size(op.args[1])
            factor = size if op.code == "floordiv" else 2 ** min(abs(size), 12)
            return _scaled(operands[0], factor if op.code == "shl" else 1 / (factor or 1))
        if op.code == "select":
            return _either(*operands)
        return _either({}, *operands) if op.code in _FOLLOWS_AN_OPERAND else _unknown(*operands)


def counter_of(loop: LoopOp) -> Hashable:
    return loop.body.params[0] if loop.counted else loop.body


def trips(loop: LoopOp) -> int:
    """Exact if the bounds are constant, and otherwise a guess."""
    start, stop = (*loop.args, None, None)[:2]
    if loop.counted and isinstance(start, Const) and isinstance(stop, Const):
        return len(range(int(start.value), int(stop.value), loop.step)[: 1 << 30])
    return GUESSED_TRIPS


def _is_rare(condition: Value) -> bool:
    """A test for NaN, or for the one point or thread with some index."""
    op = condition.op
    if op and op.code == "eq":
        kinds = sorted(
            arg.kind if isinstance(arg, Input) else "launch" for arg in op.args if isinstance(arg, Const | Input)
        )
        return kinds in (["grid", "launch"], ["launch", "thread"])
    return bool(op and op.code == "isnan")


def _size(factor: Value) -> float:
    return factor.value if isinstance(factor, Const) else FAR


def _bounded(slope: float) -> float:
    """A slope too large for 64 bits has wrapped, so it is unknown."""
    return slope if abs(slope) < 1 << 64 else UNKNOWN


def _scaled(slopes: Slopes, factor: float) -> Slopes:
    return {key: _bounded(slope * factor) for key, slope in slopes.items()}


def _sum(terms: Sequence[Slopes]) -> Slopes:
    return {key: _bounded(sum(term.get(key, 0) for term in terms)) for each in terms for key in each}


def _unknown(*operands: Slopes) -> Slopes:
    return {key: UNKNOWN for slopes in operands for key in slopes}


def _either(condition: Slopes, *choices: Slopes) -> Slopes:
    """The slopes of a choice between values. A condition on counters alone seldom differs between neighbours."""
    found = dict(_unknown(condition) if _DATA in condition else _scaled(dict.fromkeys(condition, 1), 1 / FAR))
    for slopes in choices:
        for key, slope in slopes.items():
            if math.isnan(slope) or abs(slope) > abs(found.get(key, 0)) or key not in found:
                found[key] = slope
    return found
