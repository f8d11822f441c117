"""The two steps that a build shares out and caches: translating one kernel, and emitting one part of a dispatch.

Each starts from serialised IR, whichever process runs it, so its result depends on nothing but its key.
"""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import cast

from kcc import ad, opt
from kcc.ad.order import depends_on_order
from kcc.analysis.coverage import filled_buffers
from kcc.back.interface import Backend, Job, Output, Part, layouts_of
from kcc.diagnostics import MissingProgram, Position
from kcc.driver import tools
from kcc.driver.workers import Memo
from kcc.host.prepare import Facts
from kcc.ir.nodes import Buffer
from kcc.ir.program import Dispatch, Entry, Program
from kcc.ir.scratch import with_distinct_scratch
from kcc.ir.serial import deserialise, serialise
from kcc.ir.tracing import traced
from kcc.ir.translation import Translated
from kcc.layout import argument_block
from kcc.legalise.machine import Layout
from kcc.opt.pullback import make_pullback
from kcc.opt.unroll import cost
from kcc.options import Options
from kcc.package.manifest import Json, describe_kernel
from kcc.races import detect_races

_FRAMEWORKS = ("cpu", "cuda")
"""Where a framework's tensors can be."""


@dataclass(frozen=True)
class SerialDispatch:
    name: str
    text: str
    positions: list[Position]
    layouts: tuple[Layout, ...]
    cost: int
    targets: tuple[str, ...]

    def is_for(self, target: str) -> bool:
        return not self.targets or target in self.targets


@dataclass(frozen=True)
class Described:
    """A translated kernel, as packaging and the back ends need it."""

    manifest: Json
    dispatches: tuple[SerialDispatch, ...]
    """In the manifest's order."""
    facts: Facts


def backend(target: str) -> Backend:
    """Imported on first use, since a back end is slow to load."""
    if tools.NEEDS.get(target) == "llvmlite" and not tools.has_llvm():
        raise MissingProgram(
            f"the `{target}` target needs llvmlite 0.50, which an Intel Mac gets only from conda-forge or from its "
            f"source: install it, or leave out `{target}`"
        )
    return cast(Backend, import_module(f"kcc.back.{target}"))


def translate_kernel(entry: Entry, options: Options) -> Translated:
    kernel = opt.prepare(traced("lower", None, entry.kernel), options.optimise)
    forward = detect_races(kernel) if options.debug else Program((Dispatch(kernel),))
    differentiates = ad.differentiated_arguments(entry.signature, ad.written_arguments(kernel), options)
    programs = {"forward": forward, **ad.derivatives(entry.signature, kernel, differentiates, options)}
    for name, program in programs.items():
        programs[name] = opt.run_stage("restructure", program, options.optimise, is_derivative=name != "forward")
    pullback, fresh = None, set[Buffer]()
    if options.optimise and not options.debug:
        if "adjoint" in programs and options.pullbacks:
            pullback, fresh = make_pullback(programs["adjoint"], entry.signature, ad.written_arguments(kernel))
            pullback = pullback and traced("pullback", programs["adjoint"], pullback)
        fresh |= filled_buffers(programs["forward"])

    def finished(program: Program) -> Program:
        return with_distinct_scratch(opt.run_stage("finish", program, options.optimise), entry.signature)

    programs, pullback = {name: finished(each) for name, each in programs.items()}, pullback and finished(pullback)
    return Translated(
        entry.signature,
        kernel,
        programs,
        differentiates,
        depends_on_order(kernel),
        pullback,
        frozenset(fresh),
        entry.targets,
    )


def describe(translated: Translated, optimise: bool) -> Described:
    dispatches = (
        SerialDispatch(
            kernel.name,
            *serialise(kernel),
            layouts_of(kernel, optimise),
            cost(kernel.body),
            _FRAMEWORKS if name == "pullback" else translated.targets,
        )
        for name, program in translated.packaged.items()
        for kernel in program.kernels
    )
    return Described(describe_kernel(translated), tuple(dispatches), facts_of(translated))


def facts_of(translated: Translated) -> Facts:
    views = {kind: [buffer.view for buffer in each.buffers()] for kind, each in translated.programs.items()}
    filled = [buffer.view for buffer in translated.programs["forward"].buffers() if buffer in translated.fresh]
    return Facts(translated.order_dependent, filled, views)


def translate_entry(text: str, options: Options, memo: Memo) -> Described:
    return describe(translate_kernel(deserialise(text), options), options.optimise)


def emit_part(
    symbol: str, text: str, optimise: bool, target: str, part: Part, name: str, choice: str, memo: Memo
) -> Output:
    if not memo:
        kernel = deserialise(text)
        memo[symbol] = Job(symbol, kernel, argument_block(kernel), optimise, name)
    memo[symbol].choices[target] = choice
    return backend(target).emit(memo[symbol], part)
