"""The instructions of NVIDIA's matrix units, and those that feed them."""

from __future__ import annotations

from kcc.back.cuda.assembly import assembly, listed
from kcc.back.llvm.text import Function, Term, Terms, blank
from kcc.ir.nodes import TileOp

_DEPTHS = {"f16": 16, "bf16": 16, "tf32": 8, "i8": 32}


def instruction(f: Function, op: TileOp, args: Terms) -> list[Term]:
    results = [blank(result.type) for result in op.results]
    match op.code:
        case "mma":
            operands = f"{listed(0, 4)}, {listed(4, 4)}, {listed(8, 2)}, {listed(10, 4)}"
            text = f"mma.sync.aligned.m16n8k{op.sizes[2]}.row.col.{_types(op)}.{_sums(op)} {operands};"
        case "load_matrices":
            text = f"ldmatrix.sync.aligned.m8n8.x4{'.trans' * op.sizes[0]}.shared.b16 {listed(0, 4)}, [$4];"
        case "wgmma":
            return assembly(f, _wgmma(op), results, args, tied=len(results))
        case "wait_wgmma":
            return assembly(f, "wgmma.wait_group.sync.aligned 0;", results, args, tied=len(results))
        case "order_arguments":
            return []  # on CUDA, every barrier already orders accesses to arguments
        case "pin":
            text = "mov.b32 $0, $1;"
        case "wait_copies":
            text = f"cp.async.wait_group {op.sizes[0]};"
        case "commit_copies":
            text = "cp.async.commit_group;"
        case _:
            text = "fence.proxy.async.shared::cta;"
    return assembly(f, text, results, args)


def _sums(op: TileOp) -> str:
    return "s32" if op.precision == "i8" else "f32"


def _types(op: TileOp) -> str:
    operand = "s8" if op.precision == "i8" else op.precision
    return f"{_sums(op)}.{operand}.{operand}"


def _wgmma(op: TileOp) -> str:
    """A single inline PTX statement, so that no compiler touches the accumulators while `wgmma` is using them."""
    (columns, steps, left_turned, right_turned, lags), count = op.sizes, len(op.results)
    each = (len(op.args) - count) // steps
    flags = ["1"] if op.precision == "i8" else ["1", "1", "1"]
    if op.precision in ("f16", "bf16"):
        flags += [str(int(left_turned))] * (each == 2) + [str(int(right_turned))]
    name = f"wgmma.mma_async.sync.aligned.m64n{columns}k{_DEPTHS[op.precision]}.{_types(op)}"
    lines = ["wgmma.fence.sync.aligned;"]
    for first in range(2 * count, 2 * count + steps * each, each):
        left = f"${first}" if each == 2 else listed(first, 4)
        lines.append(f"{name} {listed(0, count)}, {left}, ${first + each - 1}, {', '.join(flags)};")
    lines += ["wgmma.commit_group.sync.aligned;", f"wgmma.wait_group.sync.aligned {int(lags)};"]
    return "\\0A\\09".join(lines)
