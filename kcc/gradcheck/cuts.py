"""Finds the arguments whose gradient the user has cut. Differences see through a cut, so they may rightly disagree."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable

from kcc.gradcheck.coverage import is_users
from kcc.ir import host
from kcc.ir.nodes import Block, CallOp, LoopOp, MemoryOp
from kcc.ir.translation import Compiled


def has_cut(program: Compiled) -> bool:
    """Whether anything that may be differentiated is cut, anywhere in it."""
    entry = program.entry
    pairs = zip(entry.body.params, entry.buffers, strict=True)
    constants = {
        x for x, y in pairs if y.view and y.view.array not in program.differentiates and not program.uses[y.view].writes
    }
    for op in entry.body.walk():
        if op.code == "detach" and is_users(op.position):
            return True
        if isinstance(op, host.HostOp):
            cut = (
                op.arrays
                if op.code in ("cut", "detached")
                else [x for x, use in zip(op.arrays, op.detail.uses, strict=False) if use.nograd]
            )
            if any(host.has_floats(array) and host.root(array) not in constants for array in cut):
                return True
            callee = op.detail.callee
            if callee and cut_arguments(callee.kernel.body, {each.name for each in callee.signature.arguments}):
                return True
    return False


def cut_arguments(body: Block, differentiated: Collection[str]) -> set[str]:
    """The arrays that may reach the user's `detach` or an array with no gradient."""
    sources: dict[Hashable, list[Hashable]] = defaultdict(list)
    pending: list[Hashable] = []
    blocks, seen = [body], {body}
    while blocks:
        for op in blocks.pop().walk():
            feeds: list[Hashable] = [*op.args, *(value for block in op.blocks for value in block.yields)]
            fed: list[Hashable] = [value for value in op.results if value.type.is_float]
            if isinstance(op, MemoryOp):
                memory = op.buffer.view.array if op.buffer.view else op.buffer
                sources[memory] += op.operands
                feeds = [memory]
                if fed and op.code == "load" and op.buffer.view and memory not in differentiated:
                    pending.append(memory)
            elif isinstance(op, LoopOp):
                fed += op.carried
            elif isinstance(op, CallOp) and not op.callee.has_rule:
                for param, arg in zip(op.callee.body.params, op.args, strict=True):
                    sources[param].append(arg)
                blocks += {op.callee.body} - seen
                seen.add(op.callee.body)
            elif op.code == "detach" and is_users(op.position):
                pending += op.args
            sources[op] += feeds
            for value in fed:
                sources[value].append(op)
    reached = set()
    while pending:
        if (item := pending.pop()) not in reached:
            reached.add(item)
            pending += sources[item]
    return {name for name in differentiated if name in reached}
