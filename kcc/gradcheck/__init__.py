"""Compares each kernel's adjoint with central differences, on the CPU, with every float widened to `f64`.

The outputs are weighted at random and summed, so that one adjoint launch gives a gradient for every input cell. A cell
is called wrong only where differences can be trusted; anything else is reported for what it is.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kcc import front, pipeline
from kcc.analysis.effects import block_effects
from kcc.diagnostics import Source
from kcc.driver.tasks import translate_kernel
from kcc.gradcheck.comparison import Cell, Comparison
from kcc.gradcheck.cuts import cut_arguments, has_cut
from kcc.gradcheck.rehearsal import Interpreted, Rehearsal, with_bounded_loops, with_bounded_script
from kcc.gradcheck.rules import Finding, check_rules, customised
from kcc.gradcheck.samples import Sampler, is_given
from kcc.ir.host import HostEntry, HostOp
from kcc.ir.nodes import Block
from kcc.ir.program import Entry, Signature
from kcc.ir.translation import Compiled, Translated, Translation
from kcc.options import Options
from kcc.stack import deep
from kcc_runtime import Error, Module, get_device, load_module

__all__ = ["Cell", "Result", "gradcheck"]

Status = Literal["passed", "failed", "inconclusive", "skipped"]
_MOST_TUNED = 2_000


@dataclass(frozen=True)
class Result:
    kernel: str
    status: Status
    """`skipped`: there is no adjoint to check. `inconclusive`: it was proved neither right nor wrong."""
    checked: int = 0
    """How many input cells were compared, over all the samples."""
    worst: Cell | None = None
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        head = f"{self.kernel}: {self.status}" + f", {self.checked} cells checked" * bool(self.checked)
        worst = [f"worst: {self.worst}"] if self.worst else []
        return "\n  ".join([head, *worst, *self.notes])


@deep
def gradcheck(
    source: Path | Source,
    options: Options | None = None,
    given: Mapping[str, Any] | None = None,
    seed: int = 0,
    tolerance: float = 1e-5,
    say: Callable[[str], None] = pipeline.quietly,
) -> list[Result]:
    """One result for each kernel, or for each of `options.kernels`. `tolerance` is relative.

    A kernel's result covers the rules that it calls. Any other function with a rule has a result of its own.

    `given` holds arguments and dimensions by their flattened names, for every kernel that has them. The rest are
    random. A fault in the source or in `given` raises `kcc.Error`.
    """
    options, given, device = options or Options(), given or {}, get_device("cpu")
    options = replace(options, targets=("cpu",), features=device.features, widen=True, grad=True, checked=True)
    translation = pipeline.translate(source, options, say)
    # Widening can make two variants of a generic kernel the same.
    chosen = {
        (entry.signature.name, *(each.type for each in entry.signature.arguments), *_sizes(entry.signature)): (
            built,
            entry,
        )
        for built, entry in zip(translation.public, translation.unit.entries, strict=True)
        if not options.kernels or entry.signature.name in options.kernels
    }
    signatures = [entry.signature for _, entry in chosen.values()]
    known = {
        name for each in signatures for name in (*(argument.name for argument in each.arguments), *each.dimensions)
    }
    if unknown := [name for name in given if name not in known]:
        names = sorted(name for name in known if "#" not in name)
        close = get_close_matches(unknown[0], names, 1)
        advice = f"did you mean {close[0]!r}?" if close else f"the names are: {', '.join(names)}"
        raise Error(f"no kernel has an argument or a dimension {unknown[0]!r}; {advice}")
    module = _module(translation, options, given, say)
    moving = _with_tangent_rules(source, options, given, say) if translation.programs else None
    results, check_once = [], cache(partial(check_rules, seed=seed, tolerance=tolerance))
    unchecked = dict.fromkeys(() if options.kernels else translation.unit.customised)
    for built, entry in chosen.values():
        say(f"checking {entry.signature.name}")
        result = _check(module, moving, built, entry, given, seed, tolerance)
        for function in customised(*_bodies(entry)) if result.status != "skipped" else ():
            result = _with_rule(result, check_once(function))
            unchecked.pop(function, None)
        results.append(result)
    for function in unchecked:
        finding = check_once(function)
        results.append(_with_rule(Result(f"the rules of {function.name}", "passed", finding.checked), finding))
    return results


def _sizes(signature: Signature) -> list[str]:
    return [choice for _, choice in signature.generics if choice.isdigit()]


def _bodies(entry: Entry | HostEntry) -> list[Block]:
    if isinstance(entry, Entry):
        return [entry.kernel.body]
    return [op.detail.callee.kernel.body for op in entry.body.walk() if isinstance(op, HostOp) and op.detail.callee]


def _module(translation: Translation, options: Options, given: Mapping[str, Any], say: Callable[[str], None]) -> Module:
    """Builds a module in which generated arguments cannot hang a launch, and a race in a program is a fault."""
    launched = {launch.name for program in translation.programs for launch in program.launches()}

    def safe(kernel: Translated) -> Translated:
        if kernel.signature.name in launched:
            watched = translate_kernel(
                Entry(kernel.signature, kernel.kernel), replace(options, debug=True, grad=False, forward=False)
            )
            kernel = replace(kernel, programs={**kernel.programs, "forward": watched.programs["forward"]})
        elif is_given(kernel.signature, _written(kernel), given):
            return kernel
        return with_bounded_loops(kernel)

    programs = tuple(
        x if is_given(x.entry.signature, _written(x), given) else with_bounded_script(x) for x in translation.programs
    )
    kernels, private = (tuple(map(safe, each)) for each in (translation.kernels, translation.private))
    # Tuned code for a large kernel takes far longer to generate than these small launches take without it.
    parts = (
        part
        for x in (*kernels, *private)
        if not options.kernels or x.signature.name in (*options.kernels, *launched)
        for each in x.programs.values()
        for part in each.kernels
    )
    options = replace(
        options, optimise=options.optimise and sum(1 for x in parts for _ in x.body.walk()) <= _MOST_TUNED
    )
    return load_module(
        pipeline.assemble(Translation(translation.unit, kernels, programs, private), options, say).package, "cpu"
    )


def _with_tangent_rules(
    source: Path | Source, options: Options, given: Mapping[str, Any], say: Callable[[str], None]
) -> Module | None:
    """The tangents of those programs that would use a `@tangent` of a kernel or a program."""
    options = replace(options, grad=False, forward=True)
    programs = (entry for entry in front.load(source, options).entries if isinstance(entry, HostEntry))
    names = [x.signature.name for x in programs if any(op.code == "rule" for op in x.body.walk())]
    if not (names := [name for name in names if name in (options.kernels or names)]):
        return None
    options = replace(options, kernels=tuple(names))
    return _module(pipeline.translate(source, options, say), options, given, say)


def _with_rule(result: Result, finding: Finding) -> Result:
    if finding.wrong:
        return replace(result, status="failed", notes=(*result.notes, finding.wrong))
    if finding.doubt:
        status: Status = "inconclusive" if result.status == "passed" else result.status
        return replace(result, status=status, notes=(*result.notes, finding.doubt))
    return result


def _written(built: Translated | Compiled) -> list[str]:
    """The arrays that are really written, which may be only some members of a `mut` bundle."""
    if isinstance(built, Compiled):
        return list(dict.fromkeys(view.array for view, use in built.uses.items() if use.writes))
    views = (buffer.view for buffer in block_effects(built.kernel.body).writes if not buffer.is_scratch)
    return list(dict.fromkeys(view.array for view in views if view))


def _check(
    module: Module,
    moving: Module | None,
    built: Translated | Compiled,
    entry: Entry | HostEntry,
    given: Mapping[str, Any],
    seed: int,
    tolerance: float,
) -> Result:
    signature = entry.signature
    label = signature.name + f"<{', '.join(type for _, type in signature.generics)}>" * bool(signature.generics)
    arrays = [argument for argument in signature.arguments if argument.name in built.differentiates]
    if "adjoint" not in (built.scripts if isinstance(built, Compiled) else built.programs):
        return Result(label, "skipped", notes=("it has no adjoint" + ": it is marked @nograd" * signature.nograd,))
    written = _written(built)
    if not any(argument.name in written for argument in arrays):
        return Result(label, "skipped", notes=("it writes no differentiated float array",))
    random = np.random.default_rng(seed)
    rehearsal = Interpreted(built) if isinstance(built, Translated) else Rehearsal()
    sampler = Sampler(signature, rehearsal, written, module, given, random)
    comparison = Comparison(arrays, written, tolerance, random)
    has_tangent = moving is not None and any(
        "tangent" in each.programs.built for each in moving[signature.name]._builds
    )
    for sample in sampler.samples():
        comparison.add(sample, moving if has_tangent else None)
    cut = {argument.name for argument in arrays}
    if isinstance(entry, Entry):
        cut = cut_arguments(entry.kernel.body, cut)
    elif isinstance(built, Compiled) and not has_cut(built):
        cut = set()
    wrong = [cell for cell in comparison.wrong if cell.argument not in cut]
    excused = sorted({cell.argument for cell in comparison.wrong} & cut)
    notes = [*sampler.notes, *comparison.notes()]
    if wrong:
        notes.insert(0, f"wrong gradients: {', '.join(dict.fromkeys(cell.argument for cell in wrong))}")
        return Result(label, "failed", comparison.checked, max(wrong, key=lambda cell: cell.error), tuple(notes))
    if wrong_tangents := [name for name in comparison.wrong_tangents if name not in cut]:
        notes.insert(0, f"a `@tangent` rule is wrong: differences disagree for {', '.join(wrong_tangents)}")
        return Result(label, "failed", comparison.checked, None, tuple(notes))
    if excused:
        notes.append(f"differences disagree for {', '.join(excused)}, as they may: detach or nograd cuts that gradient")
    has_gaps = excused or sampler.is_poor or sampler.is_partial or comparison.never_checked
    is_sure = comparison.checked > comparison.unsure and not has_gaps
    return Result(label, "passed" if is_sure else "inconclusive", comparison.checked, comparison.worst, tuple(notes))
