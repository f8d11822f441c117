"""Activity analysis: finds the values and buffers on a path from a differentiated input to a differentiated output."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from kcc.ir.nodes import Block, Buffer, LoopOp, MemoryOp, Op, Value
from kcc.ir.ops import OPS
from kcc.ir.program import Copy, Program

Carrier = Value | Buffer
Active = frozenset[Carrier]


def find_active(program: Program, inputs: Iterable[Buffer], outputs: Iterable[Buffer]) -> Active:
    edges: list[tuple[Carrier, Carrier]] = [
        (step.source, step.target) for step in program.steps if isinstance(step, Copy)
    ]
    edges += (flow for kernel in program.kernels for op in kernel.body.walk() for flow in flows(op))
    onwards: dict[Carrier, list[Carrier]] = defaultdict(list)
    backwards: dict[Carrier, list[Carrier]] = defaultdict(list)
    for source, target in edges:
        if _is_float(source) and _is_float(target):
            onwards[source].append(target)
            backwards[target].append(source)
    return frozenset(_reached(inputs, onwards) & _reached(outputs, backwards))


def dependents(block: Block, starts: Iterable[Value], active: Active) -> dict[Value, set[Carrier]]:
    """Maps each start to itself and the active values and buffers that depend on it differentiably in the block."""
    onwards: dict[Carrier, list[Carrier]] = defaultdict(list)
    for source, target in (flow for op in block.walk() for flow in flows(op)):
        if target in active:
            onwards[source].append(target)
    return {start: _reached([start], onwards) for start in starts}


def active_uses(loop: LoopOp, active: Active) -> Counter[Carrier]:
    """How many uses of each value in a loop's body pass its derivative on. A comparison does not."""
    uses: Counter[Carrier] = Counter(
        x for x, param in zip(loop.following, loop.carried, strict=True) if param in active
    )
    for op in loop.body.walk():
        exits = op.results if isinstance(op, LoopOp) else ()
        uses.update(source for source, target in flows(op) if target in active and target not in exits)
    return uses


def _is_float(carrier: Carrier) -> bool:
    return (carrier.element if isinstance(carrier, Buffer) else carrier.type).is_float


def _reached(starts: Iterable[Carrier], edges: Mapping[Carrier, list[Carrier]]) -> set[Carrier]:
    found: set[Carrier] = set()
    pending: list[Carrier] = [start for start in starts if _is_float(start)]
    while pending:
        if (carrier := pending.pop()) not in found:
            found.add(carrier)
            pending += edges.get(carrier, ())
    return found


def flows(op: Op) -> Iterator[tuple[Carrier, Carrier]]:
    """The pairs between which an op passes a derivative, if both are floats."""
    info = OPS[op.code]
    if info.effect == "pure":
        yield from ((arg, op.result) for operand, arg in enumerate(op.args) if info.partial(operand))
    elif isinstance(op, MemoryOp):
        yield from ((operand, op.buffer) for operand in op.operands)
        yield from ((op.buffer, result) for result in op.results)
    elif isinstance(op, LoopOp):
        for first, param, following, result in zip(op.initial, op.carried, op.following, op.results, strict=True):
            yield from ((first, param), (following, param), (param, result))
    elif op.code == "if":
        for arm in op.blocks:
            yield from zip(arm.yields, op.results, strict=True)
    else:
        yield from ((arg, result) for arg in op.args for result in op.results)
