"""Differentiation: from a kernel to its adjoint, its tangent, and the tangent of its adjoint."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from kcc.ad import rules, tiles
from kcc.ad.activity import Active, find_active
from kcc.ad.extrema import linearise
from kcc.ad.forward import tangent
from kcc.ad.order import refuse_order_dependence, without_private_order
from kcc.ad.reports import Reports
from kcc.ad.reverse import adjoint_steps
from kcc.ad.shared_extrema import linearise_shared
from kcc.ad.smoothing import smooth_kinks
from kcc.ad.softmax import flatten_softmax
from kcc.ad.winners import revisit_winners
from kcc.analysis.effects import block_effects
from kcc.diagnostics import CompileError, Diagnostic
from kcc.ir.nodes import Buffer, Kernel
from kcc.ir.program import Argument, Clear, Dispatch, Program, Signature, Unit
from kcc.ir.tracing import traced
from kcc.opt.dead import prune_kernel, prune_program
from kcc.opt.inline import inline
from kcc.options import Options

PASSES = (
    "smooth_kinks",
    "remove_private_atomics",
    "linearise_shared",
    "linearise_extrema",
    "flatten_softmax",
    "revisit_winners",
    "reverse",
    "forward",
)
"""What `differentiate` runs, in order. All but the last two make the kernel easier to differentiate."""


def refuse_unknown_choices(unit: Unit, options: Options) -> None:
    signatures = [entry.signature for entry in unit.entries]
    chosen = [signature for signature in signatures if _is_chosen(signature, options)]
    arrays = [argument for signature in chosen for argument in signature.arguments if _can_differentiate(argument)]
    known = {
        "--kernel": (options.kernels, "kernel", [signature.name for signature in signatures]),
        "--wrt": (options.wrt, "differentiable array", [name for array in arrays for name in _names(array)]),
    }
    found = [
        Diagnostic(f"{flag}: there is no {kind} named `{name}`", hint=_suggest(name, names))
        for flag, (given, kind, names) in known.items()
        for name in given
        if name not in names
    ]
    if found:
        raise CompileError(found)


def _suggest(name: str, names: list[str]) -> str:
    if close := get_close_matches(name, names, 1):
        return f"did you mean `{close[0]}`?"
    return f"choose from {', '.join(list(dict.fromkeys(names))[:20])}" if names else ""


def _is_chosen(signature: Signature, options: Options) -> bool:
    return not signature.nograd and (not options.kernels or signature.name in options.kernels)


def _can_differentiate(argument: Argument) -> bool:
    has_floats = any(leaf.element.is_float for leaf in argument.type.leaves())
    return argument.shape is not None and not argument.nograd and has_floats


def _names(argument: Argument) -> Iterator[str]:
    """The argument's name, and the names of the bundles that contain it."""
    parts = argument.name.split(".")
    return (".".join(parts[: count + 1]) for count in range(len(parts)))


def differentiated_arguments(signature: Signature, written: Collection[str], options: Options) -> tuple[str, ...]:
    return tuple(
        argument.name
        for argument in filter(_can_differentiate, signature.arguments)
        if argument.name in written or not options.wrt or not set(options.wrt).isdisjoint(_names(argument))
    )


def written_arguments(kernel: Kernel) -> set[str]:
    return {buffer.view.array for buffer in block_effects(kernel.body).writes if buffer.view}


def derivatives(
    signature: Signature, kernel: Kernel, arguments: tuple[str, ...], options: Options
) -> dict[str, Program]:
    """The programs that the options ask for, which account for the derivatives of `arguments`."""
    if not (kinds := asked_kinds(signature, options)):
        return {}
    return differentiate(kernel, frozenset(arguments), kinds, options.optimise, options.debug, options.second)


def asked_kinds(signature: Signature, options: Options) -> list[str]:
    asked = {"adjoint": options.grad, "tangent": options.forward, "second": False}
    return [kind for kind, is_asked in asked.items() if (is_asked or options.second) and _is_chosen(signature, options)]


def differentiate(
    kernel: Kernel, names: frozenset[str], kinds: Collection[str], optimise: bool, debug: bool, twice: bool
) -> dict[str, Program]:
    """With `twice`, the results stay right when differentiated again. Kind `second` needs `twice` and `adjoint`."""

    def is_differentiated(buffer: Buffer) -> bool:
        return buffer.view is not None and buffer.view.role in ("value", "grad") and buffer.view.array in names

    def activity(*kernels: Kernel) -> Active:
        program = Program(tuple(map(Dispatch, kernels)))
        inputs = [buffer for buffer in program.buffers() if is_differentiated(buffer)]
        written = {buffer for each in kernels for buffer in block_effects(each.body).writes}
        return find_active(program, inputs, (buffer for buffer in inputs if buffer in written))

    smoothed = traced("smooth_kinks", kernel, smooth_kinks(kernel, twice))
    kernel, private = without_private_order(smoothed)
    traced("remove_private_atomics", smoothed, kernel)
    active = activity(kernel)
    refuse_order_dependence(kernel, private, active)
    if (rewritten := traced("linearise_shared", kernel, linearise_shared(kernel, private, active))) is not kernel:
        kernel, active = rewritten, activity(rewritten)
    setup, kernels = linearise(kernel, active)
    whole = traced("linearise_extrema", kernel, Program((*setup, *map(Dispatch, kernels))))
    programs = {}
    if "adjoint" in kinds:
        tiles.refuse_reloads(kernel)
        *starts, last = kernels
        active = activity(*kernels) if setup else active
        # `revisit_winners` does not suit tiles, where a different iteration may win in each cell.
        rewrites = [flatten_softmax] + [revisit_winners] * (not kernel.has_tiles)
        for rewrite in rewrites if optimise and not debug else ():
            while (rewritten := rewrite(last, active)) is not last:
                last = traced(rewrite.__name__, last, prune_kernel(rewritten))
                active = activity(*starts, last)
        gradients = {
            buffer: rules.companion(buffer, "d", "grad" if is_differentiated(buffer) else None)
            for buffer in Program(tuple(map(Dispatch, (*starts, last)))).buffers()
            if buffer in active
        }
        steps = [*setup, *(Clear(gradient) for gradient in gradients.values() if gradient.is_scratch)]
        reports = Reports() if debug else None
        steps += reports.setup() if reports else ()
        for each in (last, *reversed(starts)):
            steps += adjoint_steps(each, active, gradients, optimise, reports)
        programs["adjoint"] = traced("reverse", last, prune_program(Program(tuple(steps))))
    if "tangent" in kinds:
        programs["tangent"] = traced("forward", whole, tangent(whole, is_differentiated, "tangent", optimise))
    if "second" in kinds:
        adjoint = programs["adjoint"].map_kernels(lambda each: inline(each, differentiable=True))
        programs["second"] = traced("forward", adjoint, tangent(adjoint, is_differentiated, "second", optimise))
    return programs
