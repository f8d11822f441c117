"""Compares each kernel's adjoint with central differences, on the CPU, with every float widened to `f64`.

The outputs are weighted at random and summed, so that one adjoint launch gives a gradient for every input cell. A cell
is called wrong only where differences can be trusted; anything else is reported for what it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from kcc import pipeline
from kcc.analysis.effects import block_effects
from kcc.diagnostics import Source
from kcc.gradcheck.comparison import Cell, Comparison
from kcc.gradcheck.coverage import is_users
from kcc.gradcheck.rehearsal import with_bounded_loops
from kcc.gradcheck.rules import Finding, check_rules, customised
from kcc.gradcheck.samples import Sampler, is_given
from kcc.ir.nodes import Block, CallOp, LoopOp, MemoryOp
from kcc.ir.program import Entry
from kcc.ir.translation import Translated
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
    pairs = zip(translation.kernels, translation.unit.entries, strict=True)
    # Widening can make two variants of a generic kernel the same.
    chosen = {
        (kernel.signature.name, tuple(argument.type for argument in kernel.signature.arguments)): (kernel, entry)
        for kernel, entry in pairs
        if not options.kernels or kernel.signature.name in options.kernels
    }
    signatures = [kernel.signature for kernel, _ in chosen.values()]
    known = {
        name for each in signatures for name in (*(argument.name for argument in each.arguments), *each.dimensions)
    }
    if unknown := [name for name in given if name not in known]:
        names = sorted(name for name in known if "#" not in name)
        close = get_close_matches(unknown[0], names, 1)
        advice = f"did you mean {close[0]!r}?" if close else f"the names are: {', '.join(names)}"
        raise Error(f"no kernel has an argument or a dimension {unknown[0]!r}; {advice}")
    kernels = [kernel for kernel, _ in chosen.values()]
    # Tuned code for a large kernel takes far longer to generate than these small launches take without it.
    size = sum(1 for x in kernels for each in x.programs.values() for part in each.kernels for _ in part.body.walk())
    options = replace(options, optimise=options.optimise and size <= _MOST_TUNED)
    safe = tuple(x if is_given(x, _written(x), given) else with_bounded_loops(x) for x in kernels)
    module = load_module(pipeline.assemble(replace(translation, kernels=safe), options, say).package, device)
    results, check_once = [], cache(partial(check_rules, seed=seed, tolerance=tolerance))
    unchecked = dict.fromkeys(() if options.kernels else translation.unit.customised)
    for kernel, entry in chosen.values():
        say(f"checking {kernel.signature.name}")
        result = _check(module, kernel, entry, given, seed, tolerance)
        for function in customised(entry.kernel.body) if result.status != "skipped" else ():
            result = _with_rule(result, check_once(function))
            unchecked.pop(function, None)
        results.append(result)
    for function in unchecked:
        finding = check_once(function)
        results.append(_with_rule(Result(f"the rules of {function.name}", "passed", finding.checked), finding))
    return results


def _with_rule(result: Result, finding: Finding) -> Result:
    if finding.wrong:
        return replace(result, status="failed", notes=(*result.notes, finding.wrong))
    if finding.doubt:
        status: Status = "inconclusive" if result.status == "passed" else result.status
        return replace(result, status=status, notes=(*result.notes, finding.doubt))
    return result


def _written(kernel: Translated) -> list[str]:
    """Not all of a `mut` bundle's members are."""
    return list(dict.fromkeys(x.view.array for x in block_effects(kernel.kernel.body).writes if x.view))


def _check(
    module: Module, kernel: Translated, entry: Entry, given: Mapping[str, Any], seed: int, tolerance: float
) -> Result:
    signature = kernel.signature
    label = signature.name + f"<{', '.join(type for _, type in signature.generics)}>" * bool(signature.generics)
    arrays = [argument for argument in signature.arguments if argument.name in kernel.differentiates]
    if "adjoint" not in kernel.programs:
        return Result(label, "skipped", notes=("it has no adjoint" + ": it is marked @nograd" * signature.nograd,))
    written = _written(kernel)
    if not any(argument.name in written for argument in arrays):
        return Result(label, "skipped", notes=("it writes no differentiated float array",))
    random = np.random.default_rng(seed)
    sampler, comparison = (
        Sampler(kernel, written, module, given, random),
        Comparison(arrays, written, tolerance, random),
    )
    for sample in sampler.samples():
        comparison.add(sample)
    cut = _cut_arguments(entry.kernel.body, {argument.name for argument in arrays})
    wrong = [cell for cell in comparison.wrong if cell.argument not in cut]
    excused = sorted({cell.argument for cell in comparison.wrong} & cut)
    notes = [*sampler.notes, *comparison.notes()]
    if wrong:
        notes.insert(0, f"wrong gradients: {', '.join(dict.fromkeys(cell.argument for cell in wrong))}")
        return Result(label, "failed", comparison.checked, max(wrong, key=lambda cell: cell.error), tuple(notes))
    if excused:
        notes.append(f"differences disagree for {', '.join(excused)}, as they may: detach or nograd cuts that gradient")
    has_gaps = excused or sampler.is_poor or sampler.is_partial or comparison.never_checked
    is_sure = comparison.checked > comparison.unsure and not has_gaps
    return Result(label, "passed" if is_sure else "inconclusive", comparison.checked, comparison.worst, tuple(notes))


def _cut_arguments(body: Block, differentiated: set[str]) -> set[str]:
    """The arrays that may reach the user's `detach` or an array with no gradient. Differences see through both."""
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
