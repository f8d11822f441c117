"""Optimised code against -O0 on `cpu`, at sizes that the interpreter is too slow for. One build serves every size.

Inputs are multiples of a power of two, so that short sums are exact in any order, and ties are common. What rounding is
left is measured by running -O0 in `f64` too.
"""

from dataclasses import replace

import ml_dtypes
import numpy as np

import kcc_runtime
from fuzz.subject import Failure, checking
from kcc import pipeline
from kcc.diagnostics import CompileError, Source
from kcc.options import Options
from kcc.target import GPUS
from kcc.tuning import Choice

TOLERANCES = {"float64": 1e-11, "float32": 2e-5, "float16": 4e-3, "bfloat16": 3e-2}
"""Relative to an array's largest cell."""

LITTLE_WORK = 1000


def check_sweep(case, devices, tally):
    """Raises the first `Failure`."""
    with checking("-O0"):
        plain, wide = (_Build(case, optimise=False, widen=widen) for widen in (False, True))
        inputs = [_inputs(replace(case, sizes=sizes), plain.kernel) for sizes in case.sweep]
        references = [(plain.launch("cpu", *each), wide.launch("cpu", *each)) for each in inputs]
    with checking("translate"):
        optimised = _Build(case)
    # Under `@reorder`, and in tiles, a product of halves rounds its gradient too.
    rounds = "f16" in case.source and ("@reorder" in case.source or " @ " in case.source)
    for name in devices:
        for sizes, arguments, (expected, exact) in zip(case.sweep, inputs, references, strict=True):
            with checking(name):
                try:
                    found = optimised.launch(name, *arguments)
                except kcc_runtime.Error as error:
                    if "ended a loop early" not in str(error) or sizes["work"] <= LITTLE_WORK:
                        raise
                    tally[f"{name}: skipped, as its loops are too long for software Vulkan"] += 1
                    continue
            for key, cells in found.items():
                least = TOLERANCES["bfloat16"] / 3 * (rounds and key[0] == "adjoint")
                if detail := _difference(cells, expected[key], exact[key], sizes["work"], least):
                    raise Failure(f"{name}: {key[0]} differs", f"at {sizes}, in {key[1]}, {detail}")
            tally[f"{name}: agrees with -O0"] += 1


class _Build:
    def __init__(self, case, **options):
        self.case, self.options, self.modules = case, Options(grad=True, **options), {}
        self.translation = pipeline.translate(Source("fuzz.k", "fuzz.k", case.source), self.options)
        (self.kernel,) = self.translation.kernels

    def _package(self, options, device):
        """On a GPU, half the cases take schedules at random from those that `kcc tune` may choose."""
        random, choices = self.case.random("tuning"), []
        for job in pipeline.jobs(self.translation, options) if device.target in GPUS and random.random() < 0.5 else ():
            if names := list(job.candidates(GPUS[device.target], device.features)):
                choices.append(Choice(device.target, job.name, str(random.choice(names))))
        try:
            return pipeline.assemble(self.translation, replace(options, tuning=tuple(choices))).package
        except CompileError as error:
            if "more shared memory" not in str(error):
                raise
            return pipeline.assemble(self.translation, options).package

    def launch(self, name, values, grads):
        """The gradients after the adjoint, and the arrays after the kernel."""
        device = kcc_runtime.get_device(name)
        if name not in self.modules:
            options = replace(self.options, targets=(device.target,), features=device.features)
            self.modules[name] = kcc_runtime.load_module(self._package(options, device), device)

        def upload(array):
            widens = self.options.widen and array.dtype.kind != "i"
            return kcc_runtime.array(array.astype(float) if widens else array, device=device)

        arrays = {key: upload(value) for key, value in values.items() if isinstance(value, np.ndarray)}
        grads, kernel = (
            {key: upload(grad) for key, grad in grads.items()},
            self.modules[name][self.kernel.signature.name],
        )
        kernel.grad(**values | arrays, grads=grads)
        kernel(**values | arrays)
        device.synchronize()
        named = {"forward": arrays, "adjoint": grads}
        return {(kind, key): array.numpy() for kind in named for key, array in named[kind].items()}


def _inputs(case, kernel):
    random, signature = case.random("sweep", str(case.sizes)), kernel.signature
    parts = 2 if "f16" in case.source else random.choice([2, 8, 64])
    values, _ = case.arguments(signature)
    wanted = {each.name for each in signature.arguments if each.mut or random.random() < 0.85}
    grads = case.derivatives("grads", signature, values, wanted & set(kernel.differentiates))
    for array in (*values.values(), *grads.values()):
        if array.dtype.kind != "i":
            array[...] = np.round(array.astype(float) * parts) / parts
    return values, grads


def _difference(found, expected, exact, work, least):
    """Describes the worst cell, if rounding does not explain it."""
    if not found.size or found.dtype.kind == "i":
        return None
    tolerance, limits = max(TOLERANCES[found.dtype.name], least), ml_dtypes.finfo(found.dtype)
    most = float(limits.max)
    found, expected, exact = (each.astype(float).ravel().clip(-most, most) for each in (found, expected, exact))
    # Terms that cancel leave an error that grows with their number, and not with their sum.
    allowed = tolerance * max(np.abs(exact).max(), 1) + float(limits.eps) / 2 * work / found.size
    gaps = np.nan_to_num(np.abs(found - exact), nan=np.inf)
    if gaps.max() <= allowed + 10 * np.abs(expected - exact).max():
        return None
    cell = gaps.argmax()
    return f"cell {cell} is {found[cell]}, and at -O0 {expected[cell]}, or in f64 {exact[cell]}"
