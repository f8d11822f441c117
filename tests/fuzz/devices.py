"""Compiled code against the interpreter, with several cases in each module."""

import re
from dataclasses import replace

import numpy as np

import kcc_runtime
from fuzz.subject import FAULT, ROLES, Failure, checking
from kcc import pipeline
from kcc.gradcheck.launch import Sample

LAUNCHED = ("forward", "adjoint", "tangent")


def check_on_device(subjects, name):
    """Builds the subjects into one module. Gives each one that fails, with its `Failure`."""
    device = kcc_runtime.get_device(name)
    try:
        with checking(f"{name}: build"):
            module = kcc_runtime.load_module(_package(subjects, device), device)
    except Failure as failure:
        if len(subjects) == 1:
            yield subjects[0], failure
        for subject in subjects * (len(subjects) > 1):
            yield from check_on_device([subject], name)
        return
    for subject in subjects:
        try:
            for kind in LAUNCHED:
                with checking(f"{name}: {kind}"):
                    subject.compare(name, kind, _launch(subject, module, kind))
        except Failure as failure:
            yield subject, failure


def can_run(case, name):
    """Metal has neither `f64` nor 64-bit atomics."""
    return not (name == "metal" and re.search(r"\bf64\b|atomic_\w+\(\w+64|out_.64", case.source))


def _package(subjects, device):
    units = [subject.translation.unit for subject in subjects]
    merged = {
        key: {name: each for unit in units for name, each in getattr(unit, key).items()}
        for key in ("structs", "bundles")
    }
    kernels = tuple(
        replace(kernel, programs={kind: kernel.programs[kind] for kind in LAUNCHED})
        for subject in subjects
        for kernel in subject.translation.kernels
    )
    unit = replace(units[0], entries=tuple(unit.entries[0] for unit in units), **merged)
    translation = replace(subjects[0].translation, unit=unit, kernels=kernels)
    return pipeline.assemble(
        translation, replace(subjects[0].options, targets=(device.target,), features=device.features)
    ).package


def _launch(subject, module, kind):
    device, kernel = module.device, module[subject.signature.name]
    values, arguments = Sample(module, subject.signature, subject.inputs["values"], subject.indices).arguments()
    given = {
        role: {name: kcc_runtime.array(array, device=device) for name, array in subject.inputs[role].items()}
        for role in ROLES[kind]
    }
    faulted = False
    try:
        {"forward": kernel, "adjoint": kernel.grad, "tangent": kernel.jvp}[kind](*arguments, **given)
        device.synchronize()
    except IndexError:
        faulted = True
    arrays = {
        role: {name: array.numpy() for name, array in named.items()}
        for role, named in (given | {"values": values}).items()
    }
    return subject.leaves(arrays) | {FAULT: np.array([faulted])}
