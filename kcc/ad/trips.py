"""Numbers a loop's iterations from 0."""

from __future__ import annotations

from kcc.analysis.ranges import Ranges
from kcc.ir import expr
from kcc.ir.builder import FALSE, Builder
from kcc.ir.expr import Expr
from kcc.ir.nodes import Kernel, LoopOp, Value, const, launch_expr
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Values
from kcc.ir.types import I32, I64, Type


def counter_types(kernel: Kernel) -> dict[LoopOp, Type]:
    """For each loop, `i32` if that can hold its trip count, and otherwise `i64`."""
    ranges, found = Ranges(kernel), {}
    for op in ranges.walk(kernel.body):
        if isinstance(op, LoopOp):
            found[op] = I64
            if op.counted and op.args[0].type is I32:
                low, high = map(ranges.exact, _ascending(op, op.args))
                found[op] = I32 if ranges.proves(low - high + I32.highest) else I64
    return found


def _ascending(op: LoopOp, args: Values) -> Values:
    return args[:2] if op.step > 0 else args[1::-1]


def trip_count(b: Builder, op: LoopOp, args: Values, type: Type) -> Value:
    """The trip count of a counted loop whose `go` is a constant."""
    low, high = _ascending(op, args)
    distance = b.convert(b.convert(b.sub(high, low), low.type.unsigned), type)
    trips = b.add(b.op("floordiv", b.sub(distance, 1), abs(op.step)), 1)
    return b.select(b.lt(low, high), const(type, 1) if op.go is FALSE else trips, 0)


def ends_with_a_test(op: LoopOp) -> bool:
    """Whether the last iteration only finds that `go` is false, as in a `while` loop, and so need not be reversed."""
    guarded = [x for x in op.body.ops if x.code == "if" and x.args[0] is op.go and not x.blocks[1].ops]
    if op.counted or any(x.code != "load" and OPS[x.code].effect != "pure" for x in op.body.ops if x not in guarded):
        return False
    skipped = {result: value for x in guarded for result, value in zip(x.results, x.blocks[1].yields, strict=True)}
    return bool(guarded) and all(skipped.get(x, x) is param for x, param in zip(op.following, op.carried, strict=True))


def most_trips(op: LoopOp) -> Expr | None:
    """A bound on the trip count, if the launch knows one."""
    low, high = map(launch_expr, _ascending(op, op.args)) if op.counted else (None, None)
    return None if low is None or high is None else divide_up(expr.combine("-", high, low), abs(op.step))


def divide_up(total: Expr, size: int) -> Expr:
    return expr.combine("/", expr.combine("+", total, size - 1), size)


def index_at(b: Builder, op: LoopOp, args: Values, trip: Value) -> list[Value]:
    """The index in this iteration, if the loop has one."""
    return [named(b.add(args[0], b.mul(b.convert(trip, args[0].type), op.step)), op)] if op.counted else []


def named(index: Value, op: LoopOp) -> Value:
    if index.op and not index.name:
        index.name = op.body.params[0].name
    return index
