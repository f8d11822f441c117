"""Sends the gradient of a running minimum or maximum to the iterations that won or tied.

Before `revisit_winners`:

    %best = for %j = 0 to $n, %best.1 = inf {
      ...
      %best.2 = min %best.1, %1
    }

After:

    %first, %best, %stop, %best.1 = for %j = 0 to $n, ...
      ...
    }
    %8 = max %first, 0
    %9 = min %stop, $n
    %10 = for %11 = %8 to %9, %12 = inf {
      ...
    }
    %best.7 = straight_through %best.1, %10

The first loop is a search, which is not differentiated. It notes the last outright win and the last tie. The second
loop runs only between those, usually for one iteration, and supplies the derivative.

This applies to any carried value that is only kept or replaced, by `min`, `max`, `select` or `if`, in inner loops too.
Ties split the gradient as in the original loop, since the second loop differentiates the same ops.

It does not handle a loop with barriers, or candidates that depend on memory or active variables that the loop changes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from kcc.ad import remarks
from kcc.ad.activity import Active, Carrier, dependents, flows
from kcc.ad.forward import Forward
from kcc.ad.slices import Slicer, carried_liveness, detached, rewritten
from kcc.analysis.effects import block_effects
from kcc.analysis.liveness import Liveness
from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Kernel, LoopOp, Value, const
from kcc.ir.rewrite import Rewriter, Values, assign, read
from kcc.ir.types import I64

_CHOOSERS = frozenset({"min", "max", "select", "if", "for", "loop"})


@dataclass(frozen=True)
class _Choice:
    """Carried values that are replaced together."""

    places: Sequence[int]
    chain: Active
    """The active values in the body that may hold one of these carried values."""
    live: Liveness
    may_tie: bool


def revisit_winners(kernel: Kernel, active: Active) -> Kernel:
    """Rewrites the outermost such loops, or returns the kernel itself."""
    found = dict(_outermost(kernel.body, active))
    if not found:
        return kernel
    notes = (remarks.winner(op, [op.carried[k] for x in choices for k in x.places]) for op, choices in found.items())
    # The second loop compares what it computes with what the search did, so both must round alike.
    return replace(_Searching(found).run(kernel), reorder=False, remarks=(*kernel.remarks, *notes))


def _outermost(block: Block, active: Active) -> Iterator[tuple[LoopOp, list[_Choice]]]:
    for op in block.ops:
        if isinstance(op, LoopOp) and (choices := _choices(op, active)):
            yield op, choices
        else:
            for inner in op.blocks:
                yield from _outermost(inner, active)


def _choices(loop: LoopOp, active: Active) -> list[_Choice]:
    places = [place for place, param in enumerate(loop.carried) if param in active]
    if not places or block_effects(loop.body).synchronises:
        return []
    computed = {
        target for op in loop.body.walk() if op.code not in _CHOOSERS for _, target in flows(op) if target in active
    }
    reach = dict(zip(places, dependents(loop.body, (loop.carried[k] for k in places), active).values(), strict=True))
    feeds = {place: {other for other in places if loop.following[other] in reach[place]} - {place} for place in places}
    entangled = {place for place in places if feeds[place]}.union(*feeds.values())
    chosen = [place for place in places if place not in entangled and reach[place].isdisjoint(computed)]
    chosen = [k for k in chosen if not rewritten(loop, carried_liveness(loop).need([loop.carried[k]]))]
    if not chosen:
        return []
    together: dict[Value, list[int]] = defaultdict(list)
    trial = _Shares(frozenset().union(*(reach[place] for place in chosen)), Builder(simplify=True))
    for place, share in trial.step(loop, loop.body.params, chosen)[1].items():
        together[share].append(place)
    return [_choice(loop, group, reach) for group in together.values()]


def _choice(loop: LoopOp, places: list[int], reach: Mapping[int, set[Carrier]]) -> _Choice:
    chain = frozenset().union(*(reach[place] for place in places))
    may_tie = any(op.code in ("min", "max") and op.result in chain for op in loop.body.walk())
    return _Choice(places, chain, carried_liveness(loop).need(loop.carried[place] for place in places), may_tie)


class _Shares(Forward):
    def __init__(self, chain: Active, builder: Builder) -> None:
        super().__init__(chain, {}, builder)

    def step(self, loop: LoopOp, params: Values, places: Sequence[int]) -> tuple[Values, dict[int, Value]]:
        """An iteration's yields, and the share of its gradient that each chosen value passes to the one before it.

        That is 0 after an outright win, 1 after a loss, and in between after a tie.
        """
        self._tangents.update((loop.carried[place], const(loop.carried[place].type, 1)) for place in places)
        yields = self.block(loop.body, params)
        return yields, {place: self._tangent(loop.following[place]) for place in places}


class _Revisit(Slicer, _Shares):
    pass


class _Winners:
    """The span of iterations that share a choice's gradient, and the state in which the first of them starts."""

    def __init__(self, b: Builder, op: LoopOp, args: Values, choice: _Choice) -> None:
        self._b, self._op, self._args, self.choice = b, op, args, choice
        self._initial = args[2 * op.counted :]
        start = args[0] if op.counted else const(I64, 0)
        self._first, self._stop = b.var(start, "first"), b.var(start, "stop")
        needed = (place for place, param in enumerate(op.carried) if param in choice.live)
        self._state = {place: b.var(self._initial[place], op.carried[place].name) for place in needed}

    def note(self, index: Value, state: Values, share: Value) -> None:
        b, wins = self._b, self._b.eq(share, 0)
        for variable, value in ((self._first, index), *((x, state[place]) for place, x in self._state.items())):
            variable.set(b.select(wins, value, variable.get()))
        self._stop.set(b.select(b.eq(share, 1), self._stop.get(), b.add(index, -1 if self._op.step < 0 else 1)))

    @contextmanager
    def _each(self) -> Iterator[Value]:
        b, op, first, stop = self._b, self._op, self._first.get(), self._stop.get()
        if op.counted:  # this clamp changes nothing, but gives the range analysis the original loop's bounds
            later, earlier = ("max", "min") if op.step > 0 else ("min", "max")
            first, stop = b.op(later, first, self._args[0]), b.op(earlier, stop, self._args[1])
        if self.choice.may_tie:
            with b.counted(first, stop, op.step or 1) as loop:
                yield loop.index
        else:
            with b.when(b.lt(stop, first) if op.step < 0 else b.lt(first, stop)):
                yield first

    def revisit(self, source: Rewriter, finals: Values) -> dict[int, Value]:
        """The chosen results, with their derivatives."""
        b, op, choice = self._b, self._op, self.choice
        body = _Revisit(choice.chain, b)
        body.continuing(source, choice.live)
        totals = {place: b.var(self._initial[place]) for place in choice.places}
        others = {place: x for place, x in self._state.items() if place not in totals}
        b.position = op.position
        with self._each() as index:
            now = {place: variable.get() for place, variable in self._state.items()}
            # No later iteration wins outright, so from then on each value is the final one.
            now |= {k: b.select(b.eq(index, self._first.get()), now[k], finals[k]) for k in totals if choice.may_tie}
            params = detached(body, (now.get(place) or const(x.type, 0) for place, x in enumerate(op.carried)))
            (_, *following), shares = body.step(op, [*[index][: op.counted], *params], choice.places)
            for place, total in totals.items():
                total.set(b.add(b.op("slope", total.get(), shares[place]), b.op("slope", following[place], 1)))
            assign(list(others.values()), [following[place] for place in others])
        return {place: b.op("straight_through", finals[place], total.get()) for place, total in totals.items()}


class _Searching(_Shares):
    def __init__(self, choices: Mapping[LoopOp, list[_Choice]]) -> None:
        chains = (choice.chain for each in choices.values() for choice in each)
        super().__init__(frozenset().union(*chains), Builder(simplify=True))
        self._choices = choices

    def loop(self, op: LoopOp, args: Values) -> Values:
        if op not in self._choices:
            return super().loop(op, args)
        b, spans = self.b, [_Winners(self.b, op, args, choice) for choice in self._choices[op]]
        state = [b.var(value, param.name) for value, param in zip(args[2 * op.counted :], op.carried, strict=True)]
        trips = b.var(const(I64, 0), "trips")
        name = op.body.params[0].name if op.counted else ""
        with b.counted(args[0], args[1], op.step, name, op.unroll) if op.counted else b.repeat() as loop:
            loop.checkpoints = op.checkpoints
            index, before = loop.index if op.counted else trips.get(), read(state)
            places = [place for span in spans for place in span.choice.places]
            (loop.go, *following), shares = self.step(op, [*[index][: op.counted], *before], places)
            for span in spans:
                span.note(index, before, shares[span.choice.places[0]])
            assign([*state, trips], [*following, b.add(trips.get(), 1)])
        finals = read(state)
        revisited = {place: value for span in spans for place, value in span.revisit(self, finals).items()}
        return [revisited.get(place, final) for place, final in enumerate(finals)]
