"""Leaves only the ops that a runtime has, and frees each array and table after its last use.

The math functions are the kernels' own, so the host gets the same answers as a device.
"""

from __future__ import annotations

from collections.abc import Sequence

from kcc import mathlib
from kcc.host.liveness import keep_only, prune
from kcc.host.prepare import Tables
from kcc.ir import host
from kcc.ir.builder import Builder
from kcc.ir.host import HostOp
from kcc.ir.nodes import Block, Const, Op, Value
from kcc.ir.ops import OPS
from kcc.ir.rewrite import Values
from kcc.legalise.arithmetic import EXPANSIONS
from kcc_runtime.package.scripts import ARITHMETIC

_SAME = {"udiv": "floordiv", "urem": "mod", "shl_within": "shl", "shr_within": "shr", "truncate": "saturate"}


def plain(block: Block, keeps_launches: bool) -> Block:
    """The block without custom rules, derivative markers or dead code."""
    return prune(_Plain(differentiable=False).whole(block), keeps_launches)


class _Plain(Tables):
    def host(self, op: HostOp, args: Values) -> Values:
        if op.code == "rule":
            return self.block(op.blocks[0], args)
        if op.code in ("detached", "cut"):
            return args[: len(op.results)]
        if op.code in ("copy", "add_to", "clear") and host.is_absent(args[0]):
            return ()
        return super().host(op, args)


def finish(block: Block) -> Block:
    expanded = _Expanded(differentiable=False).whole(block)
    return _with_frees(keep_only(expanded, lambda op: not op.results and not op.detail.is_optional))


class _Expanded(Tables):
    def compute(self, op: Op, args: Values) -> Value:
        code, type = _SAME.get(op.code, op.code), op.result.type
        if code in ARITHMETIC:
            return self.b.compute(code, tuple(args), type)
        if code in ("detach", "straight_through", "kink", "slope"):
            return super().compute(op, args)
        b, params = Builder(), [Value(arg.type) for arg in args]
        if OPS[code].library or code == "fma":
            result = mathlib.expand(b, code, params)
        elif code == "mad":
            result = b.add(b.mul(*params[:2]), params[2])
        else:
            result = b.div(1, b.op("sqrt", *params)) if code == "rsqrt" else EXPANSIONS[code](b, type, *params)
        return self.block(b.finish(params, [result]), args)[0]


def _holds_memory(value: Value) -> bool:
    return value.type.kind in ("array", "table") and not isinstance(value, Const)


def _with_frees(block: Block) -> Block:
    """Frees each array and table after its last use. A yielded one is moved out of the block, so needs no `free`."""
    pending = {result for op in block.ops for result in op.results if _holds_memory(result)}.difference(block.yields)
    ops: list[Op] = []
    for op in reversed(block.ops):
        used = (*op.results, *op.args, *(value for inner in op.blocks for value in inner.uses()))
        if last := [value for value in dict.fromkeys(used) if value in pending]:
            pending.difference_update(last)
            ops.append(_free(last))
        ops.append(op.with_blocks(tuple(map(_with_frees, op.blocks))) if op.blocks else op)
    return Block(block.params, tuple(reversed(ops)), block.yields)


def _free(values: Sequence[Value]) -> Op:
    host.emit(b := Builder(), "free", values)
    return b.finish().ops[0]
