"""Every optimisation, in the order in which they run. `--print-after NAME` shows the IR after any of them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from kcc.analysis.contractions import find_contraction
from kcc.ir.nodes import Kernel
from kcc.ir.program import Dispatch, Program
from kcc.opt.atomics import remove_atomics
from kcc.opt.axes import order_axes
from kcc.opt.branches import merge_branches
from kcc.opt.contractions import keep_loops_rolled, split_contractions
from kcc.opt.counted import count_loops
from kcc.opt.dead import prune_kernel, prune_program
from kcc.opt.elements import order_components
from kcc.opt.flat_arrays import flatten_matrices, view_as_matrices
from kcc.opt.gather import gather
from kcc.opt.grids import narrow_grid, unflatten_grid
from kcc.opt.half_sums import widen_half_sums
from kcc.opt.inline import inline
from kcc.opt.invariants import hoist_invariants
from kcc.opt.like_terms import collect_like_terms
from kcc.opt.multiply_adds import fuse_multiply_adds
from kcc.opt.parts import split_long_sums
from kcc.opt.promotion import promote_cells
from kcc.opt.simplify import simplify_fully
from kcc.opt.speculation import speculate
from kcc.opt.split_k import split_k
from kcc.opt.stores import sink_constant_stores
from kcc.opt.tile_products import fold_into_products
from kcc.opt.transpose import split_transposes
from kcc.opt.unroll import WORTH_REGISTERS
from kcc.opt.zero_terms import guard_zero_terms

Stage = Literal["prepare", "restructure", "finish"]
When = Literal["always", "optimised", "unoptimised", "primal", "derivative"]
"""The last two are optimised builds of a kernel itself, and of its derivatives."""


@dataclass(frozen=True)
class Pass:
    stage: Stage
    name: str
    run: Callable[[Any], Kernel | Sequence[Kernel] | Program]
    takes: Callable[[Kernel], bool] | None
    """The kernels that it runs on, each of which it may split into several. With None, it takes a whole program."""
    when: When = "optimised"

    def __call__(self, program: Program) -> Program:
        def each(kernel: Kernel) -> Any:
            result = self.run(kernel) if self.takes and self.takes(kernel) else kernel
            return [result] if isinstance(result, Kernel) else result

        result = program.split_kernels(each) if self.takes else self.run(program)
        assert isinstance(result, Program)
        return result


def _every(kernel: Kernel) -> bool:
    return True


def _tiled(kernel: Kernel) -> bool:
    return kernel.has_tiles


def _untiled(kernel: Kernel) -> bool:
    """One thread runs each point, which most passes assume."""
    return not kernel.has_tiles


def _common(kernel: Kernel) -> bool:
    """Untiled, and launched often enough to be worth restructuring."""
    return not (kernel.has_tiles or kernel.is_corner_case)


def _scalar(kernel: Kernel) -> bool:
    """It has no tiles, and is not a matrix product that the scheduler will tile."""
    return not (kernel.has_tiles or find_contraction(kernel))


def _common_scalar(kernel: Kernel) -> bool:
    return not kernel.is_corner_case and _scalar(kernel)


def _dry_run(kernel: Kernel) -> Kernel:
    """What the `prepare` passes after `keep_loops_rolled` make of a kernel."""
    program = Program((Dispatch(kernel),))
    for each in PASSES:
        if each.stage == "prepare" and each.when != "unoptimised" and each.name != "keep_loops_rolled":
            program = each(program)
    return program.kernels[0]


PASSES = (
    # The kernel that is both run and differentiated. Its rounding is settled here.
    Pass("prepare", "inline", partial(inline, differentiable=True), _every, "unoptimised"),
    Pass("prepare", "keep_loops_rolled", partial(keep_loops_rolled, prepare=_dry_run), _every),
    Pass("prepare", "simplify", partial(simplify_fully, differentiable=True), _every),
    Pass("prepare", "count_loops", count_loops, _every),
    Pass("prepare", "hoist_invariants", hoist_invariants, _every),
    Pass("prepare", "fuse_multiply_adds", fuse_multiply_adds, _every),
    Pass("prepare", "prune", prune_kernel, _every, "always"),
    # After differentiation, the kernel and each derivative get their final dispatches and grids.
    Pass("restructure", "inline", partial(inline, differentiable=False), _every, "unoptimised"),
    Pass("restructure", "prune", prune_program, None, "always"),
    Pass("restructure", "simplify", partial(simplify_fully, most_unrolled=WORTH_REGISTERS), _every, "primal"),
    Pass("restructure", "simplify", simplify_fully, _every, "derivative"),
    Pass("restructure", "hoist_invariants", hoist_invariants, _tiled),
    Pass("restructure", "fold_into_products", fold_into_products, _tiled),
    Pass("restructure", "collect_like_terms", collect_like_terms, _untiled),
    Pass("restructure", "merge_branches", merge_branches, _untiled),
    Pass("restructure", "unflatten_grid", unflatten_grid, _untiled),
    Pass("restructure", "narrow_grid", narrow_grid, _untiled),
    Pass("restructure", "prune", prune_program, None),
    Pass("restructure", "widen_half_sums", partial(widen_half_sums, optimise=True), None),
    Pass("restructure", "widen_half_sums", partial(widen_half_sums, optimise=False), None, "unoptimised"),
    Pass("restructure", "split_contractions", split_contractions, _common),
    Pass("restructure", "view_as_matrices", view_as_matrices, _common),
    Pass("restructure", "gather", gather, _common_scalar),
    Pass("restructure", "order_axes", order_axes, _common),
    Pass("restructure", "split_transposes", split_transposes, _common_scalar),
    Pass("restructure", "split_long_sums", split_long_sums, _common_scalar),
    Pass("restructure", "promote_cells", promote_cells, _common_scalar),
    Pass("restructure", "remove_atomics", remove_atomics, _common),
    Pass("restructure", "flatten_matrices", flatten_matrices, _common),
    Pass("restructure", "guard_zero_terms", guard_zero_terms, _scalar, "derivative"),
    # A pullback has been made from the adjoint by now, so these serve it too.
    Pass("finish", "split_k", split_k, _every),
    Pass("finish", "hoist_invariants", hoist_invariants, _scalar),
    Pass("finish", "sink_constant_stores", sink_constant_stores, _scalar),
    Pass("finish", "order_components", order_components, _scalar),
    Pass("finish", "speculate", speculate, _scalar),
    Pass("finish", "prune", prune_program, None),
)
