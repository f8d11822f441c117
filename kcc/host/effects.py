"""What a program's ops do to arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from kcc.ir import host
from kcc.ir.host import HostOp, Use
from kcc.ir.nodes import Block, Op, Value

READ, ADD = Use(reads=True), Use(writes=True)
FILL = Use(writes=True, overwrites=True, fills=True)
_USES = {"copy": (FILL, READ), "add_to": (ADD, READ), "clear": (FILL,), "cut": (ADD,)}


def uses(op: HostOp) -> list[tuple[Value, Use]]:
    """Each array that the op itself accesses, and how. Taking a view or an extent is not an access."""
    found: Iterable[Use] = op.detail.uses or _USES.get(op.code, ())
    if op.code in ("read", "duplicate", "put"):
        found = [READ] * len(op.arrays)
    pairs = zip(op.arrays, found, strict=False)
    return [(array, use) for array, use in pairs if not host.is_absent(array)]


def host_ops(*ops: Op) -> Iterator[HostOp]:
    """These, and those in their branches and loops. A rule counts as one op."""
    for op in ops:
        if isinstance(op, HostOp):
            yield op
        else:
            for block in op.blocks:
                yield from host_ops(*block.ops)


def written(*ops: Op) -> dict[Value, None]:
    """The root arrays that these ops write, in order."""
    return dict.fromkeys(host.root(array) for op in host_ops(*ops) for array, use in uses(op) if use.writes)


def is_order_dependent(block: Block) -> bool:
    return any(op.detail.order_dependent for op in host_ops(*block.ops))


def summary(block: Block) -> list[Use]:
    """What a block does with each of its parameters."""
    found = dict.fromkeys(block.params, Use(nograd=True))
    for array, use in (pair for op in host_ops(*block.ops) for pair in uses(op)):
        if old := found.get(root := host.root(array)):
            ways = {way: getattr(old, way) or getattr(use, way) for way in ("reads", "writes", "overwrites")}
            found[root] = replace(old, **ways, nograd=old.nograd and (use.nograd or host.is_detached(array)))
    return [replace(use, nograd=use.nograd and not use.writes) for use in found.values()]


def rule_block(op: HostOp, mode: str) -> Block:
    return op.blocks[1 + op.detail.modes.index(mode)]


def rule_parameters(op: HostOp, mode: str) -> tuple[tuple[Value | None, ...], ...]:
    """A rule's values, results and derivatives, with None for each that it does not use."""
    block, count = rule_block(op, mode), len(op.args)
    used = set(block.uses())
    params = [param if param in used else None for param in block.params]
    return tuple(tuple(params[start : start + count]) for start in (0, count, 2 * count))
