"""Prints programs as `.k` source for a person to read: what `--emit k` shows.

Each dispatch becomes a kernel that computes the same. What the host does around it, which the language has no words
for, is said in comments.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from kcc.back.source.expressions import SCALE_DEFINITION
from kcc.back.source.flatten import flatten_axes
from kcc.back.source.guards import guard_moved_accesses
from kcc.back.source.parameters import Parameters, describe, view_name
from kcc.back.source.schedule import Schedule
from kcc.back.source.statements import format_body
from kcc.back.source.syntax import LINE_WIDTH, Names
from kcc.back.source.tidy import tidy
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, Kernel
from kcc.ir.program import Clear, Copy, Dispatch, Program, Signature
from kcc.ir.translation import Translation
from kcc.schedule.tiles.memory import lower_in_memory

__all__ = ["PrintedKernel", "format_source", "print_kernel"]

_PURPOSES = {
    "adjoint": "Given the arguments as they were before the launch, it updates the gradient d_x of each array x.",
    "tangent": "It runs the kernel, and updates the tangent t_x of each mut array x.",
    "second": "It does what the adjoint does, and from the tangents t_x updates the gradients' tangents td_x.",
}


@dataclass(frozen=True)
class PrintedKernel:
    text: str
    parameters: Mapping[str, Buffer | Expr]
    """What to pass for each parameter: a view, reshaped if its axes were merged, or a launch expression's value."""


def format_source(translation: Translation) -> str:
    """The derivative programs of each kernel, or the forward ones if nothing was differentiated."""
    derivatives = any(len(kernel.programs) > 1 for kernel in translation.all_kernels)
    names, sections = Names(), []
    for kernel in translation.all_kernels:
        if derivatives and len(kernel.programs) == 1:
            sections.append(f"// {kernel.signature.name} is not differentiated.")
        for kind, program in kernel.programs.items():
            if (kind != "forward") == derivatives:
                sections += _sections(kind, program, kernel.signature, names)
    programs = (program for kernel in translation.all_kernels for program in kernel.programs.values())
    if any(op.code == "scale" for program in programs for kernel in program.kernels for op in kernel.body.walk()):
        sections.insert(0, SCALE_DEFINITION)
    return "\n\n".join(sections) + "\n"


def print_kernel(kernel: Kernel, signature: Signature, name: str) -> PrintedKernel:
    kernel = flatten_axes(guard_moved_accesses(lower_in_memory(kernel)))
    kernel = replace(kernel, body=tidy(kernel.body))
    schedule, names = Schedule(kernel.body), Names()
    parameters = Parameters(kernel, signature, schedule, names)
    guarded = [buffer for buffer in schedule.buffers if buffer.guarded]
    nowrap = bool(guarded) and not any(buffer.wraps for buffer in schedule.buffers)
    liberty = ("@fast " if kernel.fast else "@reorder " * kernel.reorder) + "@tf32 " * (kernel.units == "tf32")
    marks = "@wide " * (kernel.index.bits == 64) + liberty + "@nowrap " * nowrap
    opening, closing = f"{marks}kernel {name}(", f"){parameters.grid} {{"
    head = [opening + ", ".join(parameters.declarations) + closing]
    if len(head[0]) > LINE_WIDTH:
        head = [opening, *(f"    {declaration}," for declaration in parameters.declarations), closing]
    notes = [f"// {note}" for note in parameters.notes]
    body = format_body(kernel.body, schedule, parameters, names)
    return PrintedKernel("\n".join([*notes, *head, *body, "}"]), parameters.meanings)


def _sections(kind: str, program: Program, signature: Signature, names: Names) -> Iterator[str]:
    stem = "_".join([signature.name, *(type for _, type in signature.generics), *[kind][: kind != "forward"]])
    notes = [f"The {kind} program of {signature.name}.", _PURPOSES[kind]] if kind in _PURPOSES else []
    notes += signature.doc.splitlines() if kind == "forward" else ()
    scratch = {buffer.view: buffer for buffer in program.buffers() if buffer.view and buffer.view.role == "scratch"}
    for buffer in scratch.values():
        notes.append(f"Scratch: {view_name(buffer)} is {buffer.element}[{', '.join(map(describe, buffer.shape))}].")
    count = 0
    for step in program.steps:
        match step:
            case Copy(source, target):
                notes.append(f"The host copies {view_name(source)} to {view_name(target)}.")
            case Clear(target):
                notes.append(f"The host fills {view_name(target)} with zeros.")
            case Dispatch(kernel):
                count += 1
                name = names.claim(f"{stem}_{count}" if len(program.kernels) > 1 else stem)
                yield (
                    "".join(f"// {note}".rstrip() + "\n" for note in notes) + print_kernel(kernel, signature, name).text
                )
                notes = []
    if not count:
        notes.append("It has no kernel to run.")
    if notes:
        yield "\n".join(f"// {note}" for note in notes)
