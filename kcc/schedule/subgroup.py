"""Reductions over the lanes of a subgroup, built from shuffles, for any size that `kcc.target` allows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext

from kcc.ir.builder import TRUE, Builder
from kcc.ir.nodes import Value, const, input_value
from kcc.ir.rewrite import Values, assign, read
from kcc.ir.types import I32, U32
from kcc.target import LEAST_SUBGROUP, MOST_SUBGROUP

SIZE = input_value(I32, "subgroup", 0)
NO_CELL = -1


def choose(b: Builder, number: Value, choices: Values) -> Value:
    """`choices[number]`, as a tree of selects. A number past the end gives an arbitrary choice."""
    bit = 1
    while len(choices) > 1:
        is_odd = b.ne(b.and_(number, bit), 0)
        pairs = [choices[place : place + 2] for place in range(0, len(choices), 2)]
        choices, bit = [b.select(is_odd, pair[-1], pair[0]) for pair in pairs], 2 * bit
    return choices[0]


class Subgroup:
    def __init__(self, b: Builder, thread: Value, size: Value = SIZE) -> None:
        self._b, self._thread, self.size = b, thread, size

    @property
    def lane(self) -> Value:
        return self._b.and_(self._thread, self._b.sub(self.size, 1))

    def _across(self, value: Value, distance: int) -> Value:
        return self._b.group("shuffle", value, self._b.op("xor", self._thread, distance))

    def reduce(self, by: str, value: Value, nearest: int = 1, width: int = MOST_SUBGROUP) -> Value:
        """A butterfly all-reduce over the lanes that are multiples of `nearest` apart, in segments of `width`."""
        b, total, distance = self._b, self._b.var(value), nearest
        while distance < width:
            with b.only_if(b.lt(distance, self.size)) if distance >= LEAST_SUBGROUP else nullcontext():
                total.set(b.op(by, total.get(), self._across(total.get(), distance)))
            distance *= 2
        return total.get()

    def scan(self, by: str, value: Value) -> Value:
        """Each lane gets the total of itself and those before it."""
        b, distance = self._b, 1
        while distance < MOST_SUBGROUP:
            earlier = b.group("shuffle", value, b.sub(self._thread, distance))
            value, distance = b.select(b.le(distance, self.lane), b.op(by, earlier, value), value), 2 * distance
        return value

    def reduce_several(self, by: str, values: Values) -> Value:
        """Lane `k` gets the total of `values[k]`. At each step a lane hands over half of what it holds, so eight totals
        take nine shuffles and not forty. There must be a lane for each."""
        b, distance = self._b, 1
        while len(values) > 1:
            is_odd, halved = b.ne(b.and_(self._thread, distance), 0), []
            for pair in (values[place : place + 2] for place in range(0, len(values), 2)):
                kept, given = b.select(is_odd, pair[-1], pair[0]), b.select(is_odd, pair[0], pair[-1])
                halved.append(b.op(by, kept, self._across(given, distance)))
            values, distance = halved, 2 * distance
        return self.reduce(by, values[0], distance)

    def reduce_runs(self, by: str, cell: Value, values: Values, worthwhile: Value = TRUE) -> tuple[Value, list[Value]]:
        """The first lane of each run of equal cells gets the run's totals, and the others get no cell."""
        b, lane = self._b, self.lane
        leading, totals = b.var(cell), [b.var(value) for value in values]
        with b.only_if(worthwhile):
            has_next = b.and_(b.lt(b.add(lane, 1), self.size), b.ne(cell, NO_CELL))
            continues = b.var(b.and_(has_next, b.eq(cell, b.group("shuffle", cell, b.add(lane, 1)))))
            with b.when(b.group("any", continues.get())):
                follows = b.and_(b.ne(lane, 0), b.eq(cell, b.group("shuffle", cell, b.sub(lane, 1))))
                leading.set(b.select(follows, NO_CELL, cell))
                distance = b.var(const(I32, 1))
                with b.repeat() as step:
                    other, joins = b.add(lane, distance.get()), continues.get()
                    theirs = [b.op(by, own, b.group("shuffle", own, other)) for own in read(totals)]
                    assign(totals, [b.select(joins, new, old) for new, old in zip(theirs, read(totals), strict=True)])
                    continues.set(b.and_(joins, b.ne(b.group("shuffle", b.convert(joins, I32), other), 0)))
                    distance.set(b.mul(distance.get(), 2))
                    step.go = b.group("any", continues.get())
        return leading.get(), read(totals)

    def by_component(self, cells: Values, values: Values) -> Iterator[tuple[Value, Value, Value]]:
        """Moves each lane's terms to neighbouring lanes, so that their atomics coalesce into one sector.
        Yields, for each iteration, the cell, the term's position in its source lane, and its value."""
        b, count = self._b, len(values)
        if count == 1:
            yield cells[0], const(I32, 0), values[0]
            return
        for iteration in range(count):
            place = b.add(b.mul(self.size, iteration), self.lane)
            sender = b.convert(b.op("udiv", b.convert(place, U32), count), I32)
            component = b.sub(place, b.mul(sender, count))
            sent = {value: b.group("shuffle", value, sender) for value in dict.fromkeys((*cells, *values))}
            cell, value = (choose(b, component, [sent[x] for x in each]) for each in (cells, values))
            yield cell, component, value
