"""What must be true of any race-free program."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from fuzz.devices import can_run, check_on_device
from fuzz.subject import FAULT, NOISY_RUNS, Failure, Subject, checking
from fuzz.sweeps import check_sweep
from ir.reprinted import Reprinted
from kcc.gradcheck.differences import judge
from kcc.gradcheck.launch import member
from kcc.ir.interpret import Interpreter
from kcc.ir.interpret.launch import dtype_name
from kcc.ir.text import format_program, parse_program
from kcc.ir.verify import verify_program
from kcc.schedule.tiles.memory import lower_in_memory


@dataclass(frozen=True)
class Plan:
    """The dearer checks to make. The verifier, the identity and differences are made unless the case has a sweep."""

    optimise: bool = True
    """The forward program is then compared with -O0's, and with `plain` the derivatives are too."""
    plain: bool = True
    second: bool = True
    printing: bool = True
    devices: tuple[str, ...] = ()
    large: bool = False
    """Generate the case with a grid of thousands of points, where the work allows."""
    scheduled: bool = False
    """Generate it in one of the shapes of scheduled.py."""


def check(cases_and_plans):
    """Checks several cases. Returns a count of the outcomes, and each failed case's first `Failure` by its seed."""
    tally, failures, subjects = Counter(), {}, {}
    for case, plan in cases_and_plans:
        devices = [name for name in plan.devices if can_run(case, name)]
        try:
            if case.sweep:
                check_sweep(case, devices, tally)
                devices = []
                if not plan.plain or "f16" in case.source:  # the interpreter's tolerance is too tight for half sums
                    continue
            with checking("interpreter"), np.errstate(all="ignore"):
                subject = _check_in_interpreter(case, plan, tally)
        except Failure as failure:
            failures[case.seed] = failure
            continue
        for name in devices:
            subjects.setdefault(name, []).append(subject)
    for name, batch in subjects.items():
        for subject, failure in check_on_device(batch, name):
            failures.setdefault(subject.case.seed, failure)
    return tally, failures


def _check_in_interpreter(case, plan, tally):
    """Raises the first `Failure`, or returns the subject for the devices."""
    modes = {"grad": True, "forward": True, "second": plan.second}
    subject = Subject(case, tally, **modes, optimise=plan.optimise, widen=not plan.optimise and not plan.devices)
    _check_identity(subject)
    if plan.optimise:
        plain = Subject(case, tally, **modes if plan.plain else {}, optimise=False)
        for kind in plain.programs:
            subject.compare("-O0", kind, plain.expected(kind))
        _check_fresh(subject)
    _check_differences(subject if subject.is_precise else Subject(case, tally, **modes, widen=True, optimise=False))
    for kind, program in subject.programs.items() if plan.printing else ():
        with checking("text"):
            parsed = parse_program(text := format_program(program))
            assert format_program(parsed) == text
            subject.compare("text", kind, subject.interpret(kind, Interpreter(parsed, subject.signature)))
        if "assert" in case.source and subject.expected("forward")[FAULT].any():
            continue  # in source a failed `assert` ends its thread, where a derivative program goes on
        with checking("source"):
            results = subject.interpret(kind, Reprinted(program, subject.signature))
            # Printing drops the checks of loads that nothing uses, so it may lose a fault, but must not add one.
            subject.compare("source", kind, results | {FAULT: results[FAULT] | subject.expected(kind)[FAULT]})
    return subject


def _check_fresh(subject):
    """What a program is said to fill starts as garbage. A pullback must then give what the adjoint adds to zeros."""
    (kernel,), (values, grads) = subject.translation.kernels, (subject.inputs[role] for role in ("values", "grads"))
    fresh = {(buffer.view.role, buffer.view.array) for buffer in kernel.fresh if not buffer.view.field}
    spoilt = {name: np.full_like(array, 77) if ("value", name) in fresh else array for name, array in values.items()}
    subject.compare("fresh values", "forward", subject.interpret("forward", values=spoilt))
    if not kernel.pullback:
        return
    verify_program(kernel.pullback)
    own = {x.view.array: dtype_name(x.element) for x in kernel.pullback.buffers() if x.view.role == "grad"}
    given = {name: grad.astype(own.get(name, grad.dtype)) * (name in subject.mut) for name, grad in grads.items()}
    expected = subject.interpret(
        "adjoint", grads={name: grad.astype(grads[name].dtype) for name, grad in given.items()}
    )
    given |= {name: np.full_like(given[name], 77) for name in given if ("grad", name) in fresh}
    found = subject.interpret(
        "adjoint", Interpreter(kernel.pullback.map_kernels(lower_in_memory), subject.signature, races=True), grads=given
    )
    for key in (key for key in found if key[0] == "grads" and key[1] not in subject.mut):
        wanted, tolerance = expected[key].astype(float), 0.01 if found[key].itemsize == 2 else subject.tolerance
        slack = tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
        if not np.allclose(found[key].astype(float), wanted.astype(found[key].dtype).astype(float), 0, slack, True):
            raise Failure("pullback differs", f"{key[1]} is {found[key]}, and from the adjoint {expected[key]}")
    subject.tally["pullback: agrees"] += 1


def _overflows(subject):
    return not (np.abs(subject.floats(subject.expected("forward"), "values")) < 1e150).all()


def _check_identity(subject):
    """The seeds times the tangents after the launch equal the gradients times the tangents before it."""
    inputs = subject.leaves(subject.inputs)

    def gap(adjoint, tangent):
        added = {
            key: cells - inputs[key] if key[1] not in subject.mut else cells
            for key, cells in adjoint.items()
            if key[0] == "grads" and cells.dtype.kind == "f"
        }
        backward = subject.floats(added, "grads") * subject.floats(inputs, "tangents")
        forward = subject.floats(inputs, "grads", only_mut=True) * subject.floats(tangent, "tangents", only_mut=True)
        return backward.sum() - forward.sum(), np.abs(backward).sum() + np.abs(forward).sum() + 1

    if _overflows(subject):
        subject.tally["identity: skipped, as a result or its square is not finite"] += 1
        return
    error, size = gap(subject.expected("adjoint"), subject.expected("tangent"))
    if abs(error) <= subject.tolerance * size / 10:
        subject.tally["identity: agrees"] += 1
        return
    for salt in range(NOISY_RUNS):
        if abs(gap(subject.noisy("adjoint", salt), subject.noisy("tangent", salt))[0] - error) > abs(error) / 30:
            subject.tally["identity: excused by rounding"] += 1
            return
    raise Failure(
        "identity", f"the adjoint's and the tangent's products differ by {error}, in terms that sum to {size}"
    )


def _check_differences(subject):
    if _overflows(subject):
        subject.tally["differences: skipped, as a result or its square is not finite"] += 1
        return
    _check_slope(subject, "tangent", "forward", {"values": "tangents"})
    if "second" in subject.programs:
        _check_slope(subject, "second", "adjoint", {"values": "tangents", "grads": "grad_tangents"})


def _check_slope(subject, kind, base, moves):
    """`kind` claims the slope of `base`'s results, as each role in `moves` moves along its tangents."""
    result, claim = list(moves.items())[-1]

    def outputs(distance):
        changed = {role: {name: array.copy() for name, array in subject.inputs[role].items()} for role in moves}
        for role, direction in moves.items():
            for (_, name, path), cells in subject.leaves({role: subject.inputs[direction]}).items():
                if cells.dtype.kind == "f":
                    member(changed[role][name], path).flat += distance * cells
        return subject.floats(subject.interpret(base, **changed), result)

    centre = subject.floats(subject.expected(base), result)
    weights = subject.case.random("weights").uniform(-1, 1, centre.size) * np.isfinite(centre)
    claimed = float(weights[weights != 0] @ subject.floats(subject.expected(kind), claim)[weights != 0])
    with checking(f"{kind} against differences"):
        verdict = judge(outputs, centre, weights, claimed, 1e-6)
    if verdict.outcome == "differs":
        raise Failure(f"{kind} against differences", f"it gives {claimed}, and differences {verdict.slope}")
    subject.tally[f"{kind} against differences: {verdict.outcome}"] += 1
