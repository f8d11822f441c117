"""Translates a file's kernels, and whatever its programs launch, and then compiles the programs.

A program's derivative needs the derivatives of only some kernels, and must know which arrays they read. So each program
is compiled twice: a draft finds the kernel derivatives to translate, and the second pass uses the results.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar, cast

from kcc import ad
from kcc.diagnostics import CompileError, Diagnostic
from kcc.host.prepare import Facts
from kcc.host.scripts import compile_program
from kcc.ir.host import HostEntry, HostOp
from kcc.ir.nodes import Block, Input
from kcc.ir.program import Entry, Unit
from kcc.ir.translation import Compiled
from kcc.options import Options

Kernel = TypeVar("Kernel")
"""A translated kernel, in whatever form the caller has it."""


@dataclass(frozen=True)
class Linked(Generic[Kernel]):
    public: list[Kernel | Compiled]
    private: list[Kernel]
    """The kernels that only programs launch."""


def link(
    unit: Unit,
    options: Options,
    translate: Callable[[Sequence[tuple[Entry, Options]]], list[Kernel]],
    facts_of: Callable[[Kernel], Facts],
) -> Linked[Kernel]:
    programs = [entry for entry in unit.entries if isinstance(entry, HostEntry)]
    own = {entry: number for number, entry in enumerate(unit.entries) if isinstance(entry, Entry)}
    asked = _asked([compile_program(program, options, None) for program in programs])
    private = [entry for entry, kinds in asked.items() if entry not in own or not _serves(entry, kinds, options)]
    narrowed = _narrowed(programs, options)
    kernels = translate(
        [*((x, options) for x in own), *((narrowed.get(x, x), _private_options(options, asked[x])) for x in private)]
    )
    facts = {entry: facts_of(kernel) for entry, kernel in zip([*own, *private], kernels, strict=True) if entry in asked}
    compiled, diagnostics = dict[HostEntry, Compiled](), list[Diagnostic]()
    for program in programs:
        try:
            compiled[program] = compile_program(program, options, lambda entry: facts.get(entry, Facts()))
        except CompileError as failure:
            diagnostics += failure.diagnostics
    if diagnostics:
        raise CompileError(diagnostics)
    if steering := [entry for entry in _asked(list(compiled.values())) if entry not in asked]:
        kernels += translate([(entry, _private_options(options, set())) for entry in steering])
    numbers = own | {entry: len(unit.entries) + number for number, entry in enumerate([*private, *steering])}
    translated = dict(zip(own, kernels, strict=False))
    public = [translated[x] if isinstance(x, Entry) else replace(compiled[x], numbers=numbers) for x in unit.entries]
    return Linked(public, kernels[len(own) :])


def _asked(programs: Sequence[Compiled]) -> dict[Entry, set[str]]:
    asked: dict[Entry, set[str]] = defaultdict(set)
    for launch in (launch for program in programs for launch in program.launches()):
        assert launch.callee is not None
        asked[launch.callee].add(launch.kind)
    return asked


def _narrowed(programs: Sequence[HostEntry], options: Options) -> dict[Entry, Entry]:
    """Each kernel, to be built only for the targets on which it may be launched."""
    found: dict[Entry, set[str]] = defaultdict(set)

    def visit(block: Block, targets: set[str]) -> None:
        for op in block.ops:
            if isinstance(op, HostOp) and op.detail.callee:
                found[op.detail.callee] |= targets
            test = op.args[0] if op.code == "if" else None
            for number, inner in enumerate(op.blocks):
                is_choice = isinstance(test, Input) and test.kind == "target"
                visit(inner, {x for x in targets if not is_choice or (x == cast(Input, test).key) != number})

    for program in programs:
        visit(program.body, set(options.targets))
    return {x: replace(x, targets=tuple(sorted(y))) for x, y in found.items() if 0 < len(y) < len(options.targets)}


def _serves(entry: Entry, kinds: set[str], options: Options) -> bool:
    """Whether the package's own build of a kernel has all that the programs need."""
    return kinds == {"forward"} or (not options.wrt and kinds <= {"forward", *ad.asked_kinds(entry.signature, options)})


def _private_options(options: Options, kinds: set[str]) -> Options:
    grad, forward, second = (kind in kinds for kind in ("adjoint", "tangent", "second"))
    return replace(options, grad=grad, forward=forward, second=second, kernels=(), wrt=(), pullbacks=False)
