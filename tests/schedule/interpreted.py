"""Runs a kernel's schedules in the interpreter, which finds races, false assumptions and stranded barriers."""

from functools import cache

import numpy as np

from kcc import pipeline
from kcc.direct import source_of
from kcc.ir.interpret import Counts, Interpreter
from kcc.ir.interpret.launch import Launch
from kcc.ir.verify import verify
from kcc.options import Options
from kcc.schedule import apply_schedule, choose_schedules, fallback_schedule
from kcc.schedule.plan import ENDLESS
from kcc.target import VULKAN


@cache
def translated(source, optimise=True, grad=True):
    (kernel,) = pipeline.translate(source_of(source), Options(grad=grad, optimise=optimise)).kernels
    return kernel


@cache
def schedules(kernel, target=VULKAN):
    return [*choose_schedules(kernel, target), fallback_schedule(kernel, target)]


def applied(schedule):
    kernel = apply_schedule(schedule)
    verify(kernel)
    return kernel


def run(program, signature, arguments, gradients=None, **options):
    """Every array afterwards, with `d` before the name of a gradient."""
    arguments = {name: np.copy(value) if np.ndim(value) else value for name, value in arguments.items()}
    gradients = {name: value.copy() for name, value in (gradients or {}).items()}
    Interpreter(program, signature, **options).run(arguments, grads=gradients, order="reverse")
    return arguments | {f"d{name}": value for name, value in gradients.items()}


def _holding(signature, arguments):
    launch = Launch(signature, arguments, {"grad": {}}, {})
    return lambda bound: bound.least <= min(launch.evaluate(bound.value), ENDLESS) <= bound.most


def as_launched(program, signature, arguments):
    """With the schedules that a launch of these arguments gets."""
    holds = _holding(signature, arguments)
    return program.map_kernels(
        lambda kernel: applied(next(each for each in schedules(kernel) if all(map(holds, each.when.bounds))))
    )


def every_way(program, signature, arguments, target=VULKAN):
    """Programs that together use every valid schedule. Only an upper limit on a loop's length makes one invalid."""
    holds = _holding(signature, arguments)

    def is_right(schedule):
        return all(
            holds(x) for x in schedule.when.bounds if x.name.endswith(("length", "iterations")) and x.most < ENDLESS
        )

    usable = {kernel: list(filter(is_right, schedules(kernel, target))) for kernel in program.kernels}
    for turn in range(max(map(len, usable.values()), default=0)):
        chosen = {kernel: each[turn] for kernel, each in usable.items() if turn < len(each)}
        scheduled = program.map_kernels(lambda x, chosen=chosen: applied(chosen[x]) if x in chosen else x)
        yield scheduled, "\n\n".join(map(str, chosen.values()))


def counted(source, name, arguments, gradients=None):
    kernel, counts = translated(source), Counts()
    run(
        as_launched(kernel.programs[name], kernel.signature, arguments),
        kernel.signature,
        arguments,
        gradients,
        counts=counts,
    )
    return counts
