"""Guards against generated arguments that make a loop run forever or make threads race.

Arguments are tried in the interpreter first, which also measures coverage and finds the arrays that caused a fault.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

from kcc.ad.activity import find_active
from kcc.analysis.effects import block_effects
from kcc.analysis.liveness import Liveness
from kcc.gradcheck.coverage import Coverage, Distances
from kcc.ir.builder import TRUE, Builder, Var
from kcc.ir.host import HostRewriter
from kcc.ir.interpret import Interpreter, RaceError
from kcc.ir.interpret.launch import Array
from kcc.ir.nodes import LoopOp, Op, Site, const
from kcc.ir.ops import GROUP_COMBINES
from kcc.ir.program import Dispatch, Program
from kcc.ir.rewrite import Values
from kcc.ir.translation import Compiled, Translated
from kcc.ir.types import I32, Number
from kcc.schedule.tiles.memory import lower_in_memory

_MOST_TRIPS, _MOST_OPS, _MOST_DEVICE_TRIPS = 2_000, 1_000_000, 1 << 20
RACE = "its threads race"


@dataclass(frozen=True)
class Outcome:
    reached: frozenset[Op] = frozenset()
    """The pure ops that ran; none if the launch was not followed."""
    failure: str = ""
    culprit: Op | None = None
    distances: Distances = field(default_factory=dict)
    """As far as the launch was followed."""


class _Overrun(Exception):
    """The kernel is too much work for the interpreter, so it is left to the device."""


class Rehearsal:
    """A trial run. This base class does nothing, and serves programs, whose kernels check for races on the device."""

    def __init__(self) -> None:
        self.coverage, self.all_ops = Coverage(lambda _: False), 0

    def run(self, values: Mapping[str, Any], indices: Mapping[str, Sequence[Array | None]]) -> Outcome:
        return Outcome()

    def blame(self, culprit: Op) -> dict[str, bool]:
        """The arrays that decide an op, and whether each does so directly, not through other memory."""
        return {}


class Interpreted(Rehearsal):
    def __init__(self, kernel: Translated) -> None:
        super().__init__()
        self._too_many_cells, self._reached, self._ops = inf, set[Op](), 0
        plain = lower_in_memory(kernel.kernel)
        program = Program((Dispatch(plain),))
        arrays = [x for x in program.buffers() if x.view and x.view.array in kernel.differentiates]
        active = find_active(program, arrays, (x for x in arrays if x in block_effects(plain.body).writes))
        self.coverage = Coverage(lambda op: not op.blocks and not active.isdisjoint(op.results or op.args))
        self._body = self.coverage.measured(plain.body)
        program = Program((Dispatch(replace(plain, body=self._body)),))
        self._interpreter = Interpreter(
            program, kernel.signature, races=True, most_trips=_MOST_TRIPS, watch=self._watch, halts=True
        )

    def _watch(self, op: Op) -> Callable[[Number], Number]:
        def note(result: Number) -> Number:
            self._reached.add(op)
            self._ops += 1
            if self._ops > _MOST_OPS:
                raise _Overrun
            return result

        return self.coverage.watch(op) or note

    def run(self, values: Mapping[str, Any], indices: Mapping[str, Sequence[Array | None]]) -> Outcome:
        if (cells := sum(value.size for value in values.values())) >= self._too_many_cells:
            return Outcome()
        self._reached, self._ops, self.coverage.distances, failure = set(), 0, {}, ""
        try:
            self._interpreter.run({name: value.copy() for name, value in values.items()}, indices=indices)
        except _Overrun:
            self._too_many_cells = cells
            return Outcome(distances=self.coverage.distances)
        except RaceError:
            failure = RACE
        except (IndexError, TimeoutError, ValueError, TypeError) as fault:
            failure = str(fault)
        finally:
            self.all_ops += self._ops + cells
        return Outcome(frozenset(self._reached), failure, self._interpreter.culprit, self.coverage.distances)

    def blame(self, culprit: Op) -> dict[str, bool]:
        arrays = [(buffer, buffer.view.array) for buffer in self._body.buffers() if buffer.view]
        near, far = (Liveness(self._body, through_memory=deep).need([culprit]) for deep in (False, True))
        return {name: buffer in near for buffer, name in arrays if buffer in far}


def with_bounded_loops(kernel: Translated) -> Translated:
    """The kernel with a forward program that faults, in place of hanging, where the interpreter could not follow."""
    forward = kernel.programs["forward"].map_kernels(lambda each: _Bounded(_MOST_DEVICE_TRIPS).run(each))
    return replace(kernel, programs={**kernel.programs, "forward": forward})


def with_bounded_script(program: Compiled) -> Compiled:
    script, bounded = program.scripts["forward"], _Bounded(_MOST_TRIPS)
    bounded.block(script.body, script.body.params)
    return replace(
        program, scripts={**program.scripts, "forward": replace(script, body=bounded.b.finish(script.body.params))}
    )


class _Bounded(HostRewriter):
    def __init__(self, most: int) -> None:
        super().__init__(Builder())
        self._most, self._is_sound = most, self.b.var(TRUE)
        self._trips: dict[LoopOp, Var] = {}

    def loop(self, op: LoopOp, args: Values) -> Values:
        self._trips[op] = self.b.var(const(I32, 0))
        return super().loop(op, args)

    def iteration(self, op: LoopOp, args: Values, params: Values) -> Values:
        b = self.b
        go, *following = super().iteration(op, args, params)
        if op.counted:
            return [go, *following]
        trips = self._trips[op]
        trips.set(b.add(trips.get(), 1))
        in_time = b.lt(trips.get(), self._most)
        with b.when(b.not_(in_time)):
            b.report("fault", Site("assert", op.position, (f"a loop ran for {self._most} iterations",)))
        self._is_sound.set(b.and_(self._is_sound.get(), in_time))
        # A thread gives up its other loops at once, unless its group must run them together.
        is_together = any(inner.code == "barrier" or inner.code in GROUP_COMBINES for inner in op.body.walk())
        return [b.and_(go, in_time if is_together else self._is_sound.get()), *following]
