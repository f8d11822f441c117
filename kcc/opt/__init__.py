"""The optimisation passes. `passes.py` lists them, and this file runs the list.

Each pass opens with its IR before and after. Those examples leave out types, and `...` stands for lines that are left
out. `golden/passes/` has each in full.
"""

from __future__ import annotations

from kcc.ir.nodes import Kernel
from kcc.ir.program import Dispatch, Program
from kcc.ir.tracing import traced
from kcc.opt.passes import PASSES, Stage
from kcc.opt.simplify import refuse_rolled_loops


def run_stage(stage: Stage, program: Program, optimise: bool, is_derivative: bool = False) -> Program:
    build = ("optimised", "derivative" if is_derivative else "primal") if optimise else ("unoptimised",)
    for each in PASSES:
        if each.stage == stage and each.when in ("always", *build):
            program = traced(each.name, program, each(program))
    return program


def prepare(kernel: Kernel, optimise: bool) -> Kernel:
    """The kernel that is both run and differentiated."""
    (kernel,) = run_stage("prepare", Program((Dispatch(kernel),)), optimise).kernels
    if optimise:
        refuse_rolled_loops(kernel)
    return kernel
