"""Passes that make a kernel faster and leave its answers alone, and the order in which they run."""

from __future__ import annotations

from collections.abc import Callable

from kcc.analysis.contractions import find_contraction
from kcc.analysis.effects import accesses
from kcc.analysis.reductions import reduced_buffers
from kcc.ir.nodes import Block, Kernel, LoopOp
from kcc.ir.ops import OPS
from kcc.ir.program import Program
from kcc.ir.types import I32
from kcc.opt.atomics import make_plain, private_atomics, sum_uniform_adds
from kcc.opt.axes import order_axes
from kcc.opt.branches import merge_branches
from kcc.opt.contractions import contraction_loops, rolled, split_contractions, suits_contractions
from kcc.opt.counted import count_loops
from kcc.opt.dead import prune_block, prune_kernel, prune_program
from kcc.opt.elements import order_components
from kcc.opt.flat_arrays import Matrices
from kcc.opt.fuse import fuse
from kcc.opt.gather import split_gathers
from kcc.opt.grids import narrow_grid, unflatten_grid
from kcc.opt.half_sums import widen_half_sums
from kcc.opt.inline import inline
from kcc.opt.invariants import hoist_invariants
from kcc.opt.like_terms import collect_like_terms
from kcc.opt.loop_fusion import fuse_sums
from kcc.opt.memory import promotable
from kcc.opt.parts import split_long_sums
from kcc.opt.promotion import promote_cells
from kcc.opt.simplify import Simplifier, refuse_rolled_loops, simplify
from kcc.opt.speculation import speculate
from kcc.opt.split_k import split_k
from kcc.opt.stores import sink_constant_stores
from kcc.opt.tile_products import fold_into_products
from kcc.opt.transpose import split_transposes
from kcc.opt.unroll import WORTH_REGISTERS, WORTH_REGISTERS_IN_DERIVATIVES, constant_indices
from kcc.opt.zero_terms import guard_zero_terms

_MAX_ROUNDS = 6


def prepare(kernel: Kernel, optimise: bool) -> Kernel:
    """The kernel that is both run and differentiated. Its rounding is settled here."""
    if not optimise:
        return prune_kernel(inline(kernel, differentiable=True))
    kernel = _prepared(_with_contractions_rolled(kernel))
    refuse_rolled_loops(kernel)
    return kernel


def _prepared(kernel: Kernel) -> Kernel:
    kernel = _settle(kernel, differentiable=True)
    if (counted := count_loops(kernel)) is not kernel:
        kernel = _settle(counted, differentiable=True)
    return prune_kernel(fuse(hoist_invariants(kernel)))


def _with_contractions_rolled(kernel: Kernel) -> Kernel:
    """Unrolling a convolution's taps would hide that they are terms of one sum."""
    is_short = (isinstance(op, LoopOp) and constant_indices(op, op.args) is not None for op in kernel.body.walk())
    if not (any(is_short) and suits_contractions(kernel)):
        return kernel
    loops = contraction_loops(_prepared(rolled(kernel)))
    return rolled(kernel, {loop.position for loop in loops}) if loops else kernel


def restructure(program: Program, optimise: bool, is_derivative: bool) -> Program:
    """A program that will not be differentiated again, with its final dispatches and grids."""
    if not optimise:
        program = prune_program(program.map_kernels(lambda kernel: inline(kernel, differentiable=False)))
        return widen_half_sums(program, optimise)
    most = WORTH_REGISTERS_IN_DERIVATIVES if is_derivative else WORTH_REGISTERS
    program = prune_program(program).map_kernels(lambda kernel: _settle(kernel, False, most_unrolled=most))
    if any(kernel.has_tiles for kernel in program.kernels):
        # The later passes take a point to be one thread.
        return widen_half_sums(
            prune_program(program.map_kernels(lambda x: fold_into_products(hoist_invariants(x)))), optimise
        )
    program = program.map_kernels(lambda kernel: merge_branches(collect_like_terms(kernel)))
    program = widen_half_sums(prune_program(program.split_kernels(_unflattened).map_kernels(_narrowed)), optimise)
    program = program.split_kernels(_restructure)
    return program.map_kernels(_unless_tiled(guard_zero_terms)) if is_derivative else program


def finish(program: Program, optimise: bool) -> Program:
    """Ready to legalise."""
    return prune_program(program.split_kernels(split_k).map_kernels(_unless_tiled(_order_ops))) if optimise else program


def _unless_tiled(change: Callable[[Kernel], Kernel]) -> Callable[[Kernel], Kernel]:
    return lambda kernel: kernel if kernel.has_tiles or find_contraction(kernel) else change(kernel)


def _restructure(kernel: Kernel) -> list[Kernel]:
    if kernel.is_corner_case:
        return [kernel]
    whole = _settle(promote_cells(kernel), differentiable=False) if _sums_in_memory(kernel) else kernel
    parts = split_contractions(hoist_invariants(whole)) if suits_contractions(kernel) else []
    if len(parts) < 2 and not any(map(find_contraction, parts)):
        return _for_threads(kernel)
    settled = (hoist_invariants(_settle(part, differentiable=False)) for part in parts)
    return [x for part in settled for x in ([_owning(part)] if find_contraction(part) else _for_threads(part))]


def _sums_in_memory(kernel: Kernel) -> bool:
    """Whether it adds to an array that it also uses in another way, as after setting a cell to zero."""
    added = {op.buffer for op in accesses(kernel.body) if op.code == "atomic_add"}
    return suits_contractions(kernel) and not added <= reduced_buffers(kernel.body).keys()


def _owning(kernel: Kernel) -> Kernel:
    return make_plain(kernel := order_axes(kernel), private_atomics(kernel))


def _for_threads(kernel: Kernel) -> list[Kernel]:
    matrices = Matrices(kernel)
    parts = [part for each in _gather(matrices.kernel) for part in split_transposes(order_axes(each))]
    return [matrices.flattened(_thin_atomics(split_long_sums(part))) for part in parts]


def _unflattened(kernel: Kernel) -> list[Kernel]:
    split, corner_cases = kernel, list[Kernel]()
    while (parts := unflatten_grid(split))[0] is not split:
        split = _settle(parts[0], differentiable=False)
        corner_cases += parts[1:]
    # Otherwise a flat grid runs as it is, with less arithmetic.
    gains = any(isinstance(op, LoopOp) or OPS[op.code].effect == "atomic" for op in kernel.body.walk())
    return [split, *corner_cases] if split is not kernel and (gains or order_axes(split) is not split) else [kernel]


def _narrowed(kernel: Kernel) -> Kernel:
    narrowed = narrow_grid(kernel)
    return kernel if narrowed is kernel else _settle(narrowed, differentiable=False)


def _order_ops(kernel: Kernel) -> Kernel:
    kernel = speculate(order_components(sink_constant_stores(hoist_invariants(kernel))))
    return simplify(kernel, differentiable=False) if kernel.has_rare_path else kernel


def _gather(kernel: Kernel) -> list[Kernel]:
    def settled(gathers: list[Kernel]) -> list[Kernel]:
        return fuse_sums([hoist_invariants(_settle(gather, differentiable=False)) for gather in gathers])

    before, rest, after = split_gathers(hoist_invariants(kernel))
    return [*settled(before), rest, *settled(after)]


def _settle(kernel: Kernel, differentiable: bool, most_unrolled: int = WORTH_REGISTERS_IN_DERIVATIVES) -> Kernel:
    """Simplify until no array is left to put in registers, which may in turn make a loop's bounds constant."""
    loops = -1
    for _ in range(_MAX_ROUNDS):
        kernel = prune_kernel(simplify(kernel, differentiable, most_unrolled))
        before, loops = (
            loops,
            sum(isinstance(op, LoopOp) and constant_indices(op, op.args) is not None for op in kernel.body.walk()),
        )
        if not promotable(kernel.body) and loops in (0, before):
            break
    return kernel


def simplify_function(body: Block) -> Block:
    """A library function's body, with calls inlined and tables in registers. Its loops stay, to keep it small."""
    for _ in range(2):
        simplifier = Simplifier(
            Kernel("", (), (), I32, body), differentiable=False, most_unrolled=0, unrolling_budget=0
        )
        yields = simplifier.block(body, body.params)
        body = prune_block(simplifier.b.finish(body.params, yields))
    return body


def _thin_atomics(kernel: Kernel) -> Kernel:
    kernel = promote_cells(kernel)
    if any(op.code.startswith("atomic") for op in accesses(kernel.body)):
        kernel = simplify(sum_uniform_adds(make_plain(kernel, private_atomics(kernel))), differentiable=False)
    return kernel
