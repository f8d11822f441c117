"""Checks random programs against the same launches on a tape, and against central differences.

python tests/programs/random_programs.py --seeds 0..3000 --device cpu
"""

import math
import sys
import traceback
import warnings
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import click
import numpy as np
from numpy.testing import assert_allclose

sys.path.insert(0, str(Path(__file__).parents[1]))

import kcc
from programs.generator import LENGTH, NAMES, ROWS, generate

PARTS = Path(__file__).with_name("parts.k")
SHAPES = {"a": LENGTH, "w": (ROWS, LENGTH), "x": LENGTH, "y": LENGTH, "path": (ROWS, LENGTH), "loss": ()}
OUTPUTS = ("x", "y", "path", "loss")
BATCH = 50


def real_of(device):
    return ("f32", np.float32, 2e-3) if kcc.get_device(device).target == "metal" else ("f64", np.float64, 1e-9)


@cache
def parts(device):
    source = PARTS.read_text() + "kernel weighted(a: real[n], w: real[n], out: mut real[]) for i in 0..n {"
    source += "out[] += a[i] * w[i]; }"
    return kcc.compile(source, second=True, device=device, defines={"real": real_of(device)[0]}, optimise=False)


def built(seeds, device, second):
    programs = [generate(seed) for seed in seeds]
    source = "\n".join([PARTS.read_text(), *(line for program in programs for line in program.k)])
    options = {"second": second, "forward": True, "optimise": seeds[0] % (4 * BATCH) == 0}
    return kcc.compile(source, device=device, defines={"real": real_of(device)[0]}, **options), programs


class Trial:
    def __init__(self, seed, program, module, device):
        self.random, self.device, self.kernel = np.random.default_rng(seed), device, module[program.name]
        _, self.dtype, self.tolerance = real_of(device)
        self.steps, self.values = int(self.random.choice([0, 1, 5, 9, 18])), self.draw([*SHAPES, "spare"])
        self.weights, self.directions = self.draw(OUTPUTS), self.draw(SHAPES)
        names = {"m": parts(device), "sin": math.sin, "swap": _swap}
        names["zeros"] = lambda *shape: kcc.zeros(shape, self.dtype, device)
        names["integers"] = lambda *shape: kcc.zeros(shape, np.int32, device)
        exec("\n".join(program.python), names)
        self.launches = names[program.name]

    def draw(self, names):
        return {name: self.random.uniform(-1, 1, SHAPES.get(name, LENGTH)).astype(self.dtype) for name in names}

    def arrays(self, values, **keywords):
        return {name: kcc.array(value, device=self.device, **keywords) for name, value in values.items()}

    def arguments(self, distance=0.0):
        moved = {name: self.values[name] + self.dtype(distance) * self.directions[name] for name in SHAPES}
        given = self.arrays(moved, requires_grad=True) | self.arrays({"spare": self.values["spare"]})
        return given | {"steps": self.steps, "clock": kcc.zeros((), np.int32, self.device)}

    def taped(self, run):
        given, total = self.arguments(), kcc.zeros((), self.dtype, self.device)
        with kcc.Tape() as tape:
            run(*(given[name] for name in NAMES))
            for name, weight in self.arrays(self.weights).items():
                parts(self.device).weighted(given[name].reshape(-1), weight.reshape(-1), total)
        tape.backward(total)
        return given, tape, total

    def agree(self, found, expected, what):
        size = max(1, *(np.abs(each).max() for each in expected.values()))
        for name, value in expected.items():
            assert_allclose(found[name].numpy(), value, 0, self.tolerance * size, err_msg=f"{what}: {name}")

    def check(self, program, second):
        expected, tape, total = self.taped(self.launches)
        results = {name: expected[name].numpy() for name in (*OUTPUTS, "spare", "clock")}
        gradients = {name: expected[name].grad.numpy() for name in SHAPES}
        given, start = self.arguments(), self.arguments()
        for _ in range(3):  # it is interpreted, recorded and replayed
            for name in results:
                given[name].assign(start[name])
            self.kernel(**given)
            self.agree(given, results, "values")

        grads = self.arrays({name: self.weights.get(name, 0 * self.values[name]) for name in SHAPES})
        self.kernel.grad(**start, grads=grads)
        self.agree(grads, gradients, "the adjoint")
        self.agree(start, self.values, "the adjoint's arguments")
        own, own_tape, own_total = self.taped(self.kernel)
        self.agree(own, results, "values on a tape")
        own_tape.backward(own_total)
        self.agree({name: own[name].grad for name in SHAPES}, {x: 2 * y for x, y in gradients.items()}, "two backwards")

        slope = sum(np.vdot(gradients[name], self.directions[name]) for name in SHAPES)
        size = 1 + sum(np.abs(each).sum() for each in gradients.values())
        self.kernel.jvp(**self.arguments(), tangents=(tangents := self.arrays(self.directions)))
        assert_allclose(self.weighted(tangents), slope, 0, self.tolerance * size, err_msg="the tangent")
        checks = ["tape"]
        if second and not self.kernel._builds[0].order_dependent:
            products = tape.hvp(total, {expected[name]: self.directions[name] for name in SHAPES})
            found = own_tape.hvp(own_total, {own[name]: self.directions[name] for name in SHAPES})
            self.agree({x: found[own[x]] for x in SHAPES}, {x: products[expected[x]].numpy() for x in SHAPES}, "hvp")
            checks.append("second")
        if self.dtype is np.float64 and "detach" not in program.features:
            coarse, fine = (self.difference(step) for step in (1e-6, 2e-7))
            if abs(coarse - fine) < 1e-6 * min(size, 1e3):  # otherwise a branch lies between the samples, or chaos does
                assert_allclose(fine, slope, 0, 1e-5 * size, err_msg="differences")
                checks.append("differences")
        return checks

    def weighted(self, arrays):
        return sum(np.vdot(arrays[name].numpy(), self.weights[name]) for name in OUTPUTS)

    def difference(self, step):
        ends = [self.arguments(step), self.arguments(-step)]
        for given in ends:
            self.kernel(**given)
        return (self.weighted(ends[0]) - self.weighted(ends[1])) / (2 * step)


def _swap(first, second):
    held = second.copy(), first.copy()
    first.assign(held[0])
    second.assign(held[1])


def check(seeds, device, second=True):
    """How many programs passed each check and had each feature, and what went wrong with each that failed."""
    tally, failures = Counter(), {}
    try:
        module, programs = built(seeds, device, second)
    except Exception:
        if len(seeds) == 1:
            return tally, {seeds[0]: traceback.format_exc()}
        halves = [check(half, device, second) for half in (seeds[: len(seeds) // 2], seeds[len(seeds) // 2 :])]
        return halves[0][0] + halves[1][0], halves[0][1] | halves[1][1]
    for seed, program in zip(seeds, programs, strict=True):
        try:
            with warnings.catch_warnings(action="ignore"):
                tally.update(Trial(seed, program, module, device).check(program, second))
            tally.update(f"has {feature}" for feature in program.features)
        except Exception:
            failures[seed] = traceback.format_exc()
    return tally, failures


@click.command(help=__doc__)
@click.option("--seeds", default="0..200")
@click.option("--device", default="cpu")
@click.option("--jobs", default=2)
def main(seeds, device, jobs):
    seeds, tally, failed = range(*map(int, seeds.split(".."))), Counter(), 0
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    with ProcessPoolExecutor(jobs, get_context("spawn")) as workers:
        for counts, failures in workers.map(partial(check, device=device), batches):
            tally, failed = tally + counts, failed + len(failures)
            for seed, failure in failures.items():
                print(f"seed {seed}:", *generate(seed).k, failure, sep="\n", flush=True)
    print(
        f"{len(seeds)} programs on {device}, {failed} failed:", ", ".join(f"{x} {y}" for x, y in sorted(tally.items()))
    )
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
