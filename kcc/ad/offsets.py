"""Follows how values depend on an offset, such as the maximum that a softmax subtracts.

A value is a `Shifted` one, `base + c * offset`, or a `Scaled` one, `base * exp(c * offset)`, or it does not depend on
the offset. Any other function of an offset, such as `max(offset, x)`, counts as one more offset. Where the terms
cancel, as in `top + log(total)`, the result is the same whatever the offsets are.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import isfinite, log

from kcc.ad.activity import Active
from kcc.ad.footprints import defined_in
from kcc.ad.rules import is_zero
from kcc.analysis.tiles import Shapes
from kcc.ir.fold import made_by
from kcc.ir.nodes import Block, Buffer, Const, Input, LoopOp, MemoryOp, Op, TileOp, Value
from kcc.ir.ops import OPS

Factors = frozenset[tuple[Value, int]]
"""A product of powers of values that the launch fixes."""
Form = Mapping[tuple[Value, Factors], Fraction]
"""A sum of offsets, each times some factors and a number."""

_LOG_OF_BASE = {"exp": Fraction(1), "exp2": Fraction(log(2)), "log": Fraction(1), "log2": Fraction(log(2))}


@dataclass(frozen=True)
class Shifted:
    form: Form
    is_bare: bool
    """Its base is zero."""


@dataclass(frozen=True)
class Scaled:
    form: Form


Kind = Shifted | Scaled | None


def offset(value: Value) -> Shifted:
    return Shifted({(value, frozenset()): Fraction(1)}, True)


def _sum(terms: Iterable[tuple[tuple[Value, Factors], Fraction]]) -> Form:
    total: dict[tuple[Value, Factors], Fraction] = {}
    for key, size in terms:
        total[key] = total.get(key, Fraction(0)) + size
    return {key: size for key, size in total.items() if size}


def _times(form: Form, number: Fraction | int) -> Form:
    return _sum((key, size * number) for key, size in form.items())


def cancels(form: Form) -> bool:
    """Whether the sum is zero when all its offsets are equal."""
    first = next(iter(form), None)
    return not first or not _sum(((first[0], factors), size) for (_, factors), size in form.items())


def _renamed(form: Form, old: Value | None, new: Value) -> Form:
    return _sum(((new if name is old else name, factors), size) for (name, factors), size in form.items())


def _form(kind: Kind) -> Form:
    return kind.form if kind else {}


class Offsets:
    """Classifies each value of a block as `Shifted`, `Scaled`, or independent of the offsets (None).

    Without `exact`, only derivatives matter, so `detach`, comparisons and inactive values count as independent. With
    `exact`, the caller will change the `Scaled` values themselves, so every use of them matters.
    """

    def __init__(
        self,
        active: Active,
        written: Collection[Buffer],
        exact: bool,
        shapes: Shapes | None,
        through_detach: bool = False,
    ) -> None:
        """`shapes` is for a kernel with tiles."""
        self._shapes = shapes
        self.active, self._written, self._exact, self._through_detach = active, written, exact, through_detach
        self.kinds: dict[Value, Kind] = {}
        self.given: dict[Op, Sequence[Kind]] = {}
        """For some ops, the kinds of their results, which the caller supplies."""
        self.escapes = False
        """Whether anything depends on an offset in some other way."""
        self.operands: dict[Op, Sequence[Kind]] = {}
        """For each op on shifted values, the kinds of its operands."""
        self.rescaled: dict[Op, dict[int, Form]] = {}
        """For each add: its unscaled operands, each with the scale of the sum that it is added to."""
        self._adopted: frozenset[Value] = frozenset()
        """Values that this branch makes the new offset, as in `if x > top { ...; top = x; }`."""

    def name(self, value: Value) -> Value | None:
        """The offset that this value is, if it is one."""
        kind = self.kinds.get(value)
        return next((name for name, _ in _form(kind) if kind == offset(name)), None)

    def block(self, block: Block) -> None:
        for op in block.ops:
            self.operands.pop(op, None)
            self.rescaled.pop(op, None)
            if op in self.given:
                kinds = self.given[op]
            elif isinstance(op, LoopOp):
                kinds = self._loop(op)
            elif op.code == "if":
                kinds = self._branch(op)
            elif not any(map(self.kinds.get, op.args)):
                kinds = [None] * len(op.results)
            elif op.code == "select":
                siblings = (x for x in block.ops if x.code == "select" and x.args[0] is op.args[0])
                kinds = [self._merge(op.result, op.args[1:], {x.result: x.args[1:] for x in siblings})]
            else:
                kinds = self._op(op)
            self.kinds.update(zip(op.results, kinds, strict=True))

    def _op(self, op: Op) -> Sequence[Kind]:
        kinds = [self.kinds.get(arg) for arg in op.args]
        is_scaled = any(isinstance(kind, Scaled) for kind in kinds)
        if isinstance(op, MemoryOp) or not op.results:
            self.escapes |= (isinstance(op, MemoryOp) and op.buffer in self.active) or (self._exact and is_scaled)
            return [None] * len(op.results)
        if op.code == "tile_broadcast" or (op.code == "detach" and self._through_detach and not is_scaled):
            return self.operands.setdefault(op, kinds)
        if op.code == "detach" or not any(x.type.is_float if self._exact else x in self.active for x in op.results):
            self.escapes |= self._exact and is_scaled
            return [None] * len(op.results)
        if not is_scaled:
            return self._of_shifted(op)
        self.escapes |= any(isinstance(kind, Shifted) for kind in kinds)
        return [self._of_scaled(op, [_form(kind) for kind in kinds]) for _ in op.results]

    def _of_shifted(self, op: Op) -> Sequence[Kind]:
        kinds = self.operands[op] = [offset(x) if x in self._adopted else self.kinds.get(x) for x in op.args]
        if op.code in ("exp", "exp2") and isinstance(kinds[0], Shifted):
            return [Scaled(_times(kinds[0].form, _LOG_OF_BASE[op.code]))]
        terms: list[Form | None] = [_form(kind) for kind in kinds]
        if op.code in ("mul", "div", "mad", "fma"):
            side = int(op.code != "div" and not kinds[0])
            product = self._multiplied(terms[side] or {}, op.args[1 - side], -1 if op.code == "div" else 1)
            product = None if kinds[1 - side] else product if kinds[side] else {}
            terms, kinds = [product, *terms[2:]], [kinds[side], *kinds[2:]]
        elif op.code in ("sub", "neg"):
            terms[-1] = _times(terms[-1] or {}, -1)
        if op.code not in ("add", "sub", "neg", "mul", "div", "mad", "fma") or None in terms:
            return [offset(x) if x.type.is_float else None for x in op.results]
        form = _sum(term for each in terms for term in (each or {}).items())
        # Offsets that cancel still round, so only derivatives may forget them.
        is_bare = all(isinstance(kind, Shifted) and kind.is_bare for kind in kinds)
        return [Shifted(form, is_bare) if form or self._exact else None]

    def _multiplied(self, form: Form, factor: Value, power: int) -> Form | None:
        if isinstance(factor, Const):
            return _times(form, Fraction(factor.value) ** power) if factor.value and isfinite(factor.value) else None
        if negated := made_by(factor, "neg"):
            return self._multiplied(_times(form, -1), negated[0], power)
        if not self._is_fixed(factor):
            return None

        def times(factors: Factors) -> Factors:
            powers = dict(factors)
            powers[factor] = powers.get(factor, 0) + power
            return frozenset(item for item in powers.items() if item[1])

        return {(name, times(factors)): size for (name, factors), size in form.items()}

    def _is_fixed(self, value: Value, depth: int = 6) -> bool:
        if not (op := value.op) or not depth:
            return isinstance(value, Const) or (isinstance(value, Input) and value.kind == "launch")
        is_input = isinstance(op, MemoryOp) and op.buffer.space == "global" and op.buffer not in self._written
        return (is_input or OPS[op.code].effect == "pure") and all(self._is_fixed(x, depth - 1) for x in op.args)

    def _of_scaled(self, op: Op, forms: Sequence[Form]) -> Kind:
        if op.code in ("mul", "div", "mad", "fma"):
            form = _sum([*forms[0].items(), *_times(forms[1], -1 if op.code == "div" else 1).items()])
            form = self._added(op, {0: form, 2: forms[2]}) if len(forms) > 2 else form
        elif op.code in ("add", "sub", "neg", "convert"):
            form = self._added(op, dict(enumerate(forms)))
        elif self._shapes and (op.code.startswith("round_") or isinstance(op, TileOp)):
            form = self._through_tiles(op, forms, self._shapes)
        elif op.code in ("log", "log2") and not self._exact:
            return Shifted(_times(forms[0], 1 / _LOG_OF_BASE[op.code]), False)
        else:
            is_uniform = all(name.op and name.op.code in ("group_min", "group_max") for name, _ in forms[0])
            self.escapes |= self._exact or op.code not in ("group_sum", "group_scan") or not is_uniform
            form = forms[0]
        return Scaled(form) if form else None

    def _through_tiles(self, op: Op, forms: Sequence[Form], shapes: Shapes) -> Form:
        """A scale passes through a sum if all its terms have the same. It changes only how an operand rounds."""
        if isinstance(op, TileOp):
            axes = {"tile_sum": op.sizes[2:], "tile_product": (1, 0)}.get(op.code, ())
            pairs = zip(axes, forms, strict=False)
            self.escapes |= any(forms[len(axes) :]) or any(shapes.of(x)[k] > 1 for k, form in pairs for x, _ in form)
        return _sum(item for form in forms for item in form.items())

    def _added(self, op: Op, forms: Mapping[int, Form]) -> Form:
        total = next(filter(None, forms.values()), {})
        for operand, form in forms.items():
            if form != total and not is_zero(op.args[operand]):
                self.escapes |= bool(form) or any(name not in self._adopted for name, _ in total)
                self.rescaled.setdefault(op, {})[operand] = total
        return total

    def _merge(self, result: Value, options: Sequence[Value], siblings: Mapping[Value, Sequence[Value]]) -> Kind:
        """The kind of a choice between two values. `siblings` are choices made with it; one may be its offset."""
        kinds = [self.kinds.get(option) for option in options]
        if not any(isinstance(kind, Scaled) for kind in kinds):
            return offset(result) if any(kinds) else None
        self.escapes |= any(isinstance(kind, Shifted) for kind in kinds)
        sides = [side for side, option in enumerate(options) if not is_zero(option)]
        candidates = [[_form(kinds[side]) for side in sides]]
        for sibling, old in siblings.items():
            if any(isinstance(self.kinds.get(x), Shifted) for x in old):
                candidates.append([_renamed(_form(kinds[k]), self.name(old[k]) or old[k], sibling) for k in sides])
        agreed = [forms[0] for forms in candidates if forms[0] == forms[-1]]
        self.escapes |= not agreed
        # Prefer the offset that is chosen here, which is the one that later code will use.
        return Scaled(next((x for x in agreed if x != candidates[0][0]), candidates[0][0]))

    def _branch(self, op: Op) -> Sequence[Kind]:
        siblings = dict(zip(op.results, zip(*(arm.yields for arm in op.blocks), strict=True), strict=True))
        outer = self._adopted
        for side, arm in enumerate(op.blocks):
            new = (x[side] for x in siblings.values() if self._exact and self.name(x[1 - side]))
            self._adopted = outer.union(x for x in new if not self.kinds.get(x) and x not in defined_in(arm))
            self.block(arm)
        self._adopted = outer
        return [self._merge(result, options, siblings) for result, options in siblings.items()]

    def _loop(self, op: LoopOp) -> Sequence[Kind]:
        kinds: list[Kind] = [self.kinds.get(first) for first in op.initial]
        escaped, inside = self.escapes, defined_in(op.body)
        for _ in range(3):
            kinds = [
                offset(x) if isinstance(kind, Shifted) else kind for x, kind in zip(op.carried, kinds, strict=True)
            ]
            entering = self.passed(kinds, op.initial, op.carried)
            self.escapes = escaped
            if self.keeps(op, entering):
                return self.passed(entering, op.carried, op.results)
            # A carried value that starts as a constant may take the kind of its next value.
            for place, (first, later) in enumerate(zip(op.initial, map(self.kinds.get, op.following), strict=True)):
                if isinstance(later, Shifted) or (is_zero(first) and inside.isdisjoint(x for x, _ in _form(later))):
                    kinds[place] = kinds[place] or later
        self.escapes = True
        return [None] * len(kinds)

    def keeps(self, op: LoopOp, kinds: Sequence[Kind]) -> bool:
        """Whether an iteration that starts with these kinds of values ends with them."""
        self.kinds.update(zip(op.carried, kinds, strict=True))
        self.block(op.body)
        expected = self.passed(kinds, op.carried, [self.name(x) or x for x in op.following])
        return all(
            not isinstance(self.kinds.get(x), Scaled) if isinstance(kind, Shifted) else self.kinds.get(x) == kind
            for x, kind in zip(op.following, expected, strict=True)
        )

    def passed(self, kinds: Sequence[Kind], sources: Sequence[Value], targets: Sequence[Value]) -> list[Kind]:
        """The kinds of a loop's values, when the offsets among them move from `sources` to `targets`."""
        trios = list(zip(kinds, sources, targets, strict=True))
        moves = {self.name(source) or source: target for kind, source, target in trios if isinstance(kind, Shifted)}

        def moved(form: Form) -> Form:
            return _sum(((moves.get(name, name), factors), size) for (name, factors), size in form.items())

        return [offset(x) if isinstance(kind, Shifted) else kind and Scaled(moved(kind.form)) for kind, _, x in trios]
