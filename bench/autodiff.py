"""Times standard problems of differentiation beside vectorised eager PyTorch, and checks kcc's results against its.

NAMES, such as `llsq` or `gmm*`, choose lines. On both sides the gradient includes the forward pass. kcc's launches
are replayed from a capture. The error is the largest, relative to the largest entry.
"""

import math
import statistics
import time
from functools import lru_cache, partial

import click
import dispatches
import numpy as np
import suite
import tables
import torch
import worker
from autodiff_problems import CASES, Arrays

import kcc

SOURCE = suite.HERE / "autodiff.k"
TOLERANCES = {np.float32: 2e-3, np.float64: 1e-6}
LONG_RUN = 1000


def torch_once(device, work):
    if device.target == "cpu":
        start = time.perf_counter()
        work()
        return 1e3 * (time.perf_counter() - start)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda.synchronize()
    start.record()
    work()
    end.record()
    end.synchronize()
    return start.elapsed_time(end)


@lru_cache(maxsize=1)
def run_torch(device, reference):
    """Its milliseconds each way, and its results."""

    def median(work):
        return suite.median_milliseconds(lambda: torch_once(device, work), LONG_RUN)

    times = [median(reference.forward), median(reference.gradient)]
    return times, [tensor.detach().cpu().numpy() for tensor in reference.gradient()]


def replayed_milliseconds(device, launch):
    with kcc.capture(device) as graph:
        launch()
    return suite.median_milliseconds(lambda: 1e3 * device.seconds(graph.replay), LONG_RUN)


def relative_error(found, expected):
    error = float(np.abs(found - expected).max() / max(np.abs(expected).max(), 1e-300))
    return error if math.isfinite(error) else math.inf


def measure(case, module, baseline, tolerance, profile):
    device = module.device
    theirs, expected = run_torch(device, case.reference)
    launches = {"forward": lambda: case.forward(module), "gradient": lambda: case.gradient(module)}
    times = [replayed_milliseconds(device, launch) for launch in launches.values()]
    error = max(relative_error(*pair) for pair in zip(case.results(), expected, strict=True))
    line = suite.Line(case.name, times, [error], error < tolerance, torch=theirs)
    if baseline:
        line.baseline = [replayed_milliseconds(device, lambda: case.forward(baseline))]
    if profile:
        line.profiles = {way: dispatches.profile(device, launch) for way, launch in launches.items()}
    return line


def measurer(device, package, baseline, real, small, profile):
    module, baseline = kcc.load_module(package, device), baseline and kcc.load_module(baseline, device)

    @lru_cache(maxsize=1)
    def cases(problem):
        torch.cuda.empty_cache()
        return {case.name: case for case in problem(Arrays(module.device, real, small))}

    return lambda name: measure(cases(CASES[name])[name], module, baseline, TOLERANCES[real], profile)


def summary_rows(title, lines):
    costs = {line.name: line.derivative_cost for line in lines}
    over_torch = statistics.geometric_mean(line.over(line.torch)[1] for line in lines)
    return [
        [f"{title}: gradient ÷ forward, geometric mean; worst", suite.mean_and_worst(costs)],
        ["...gradient ÷ eager PyTorch's, geometric mean", tables.number(over_torch)],
        *suite.baseline_rows(lines),
    ]


@click.command(help=__doc__)
@click.option("--f32", is_flag=True, help="In f32, as a build with -D real=f32 is. The default is f64.")
@suite.torch_options
def main(f32, on, small, package, baseline, names, profile, limit, summary):
    (device, small), names = suite.device_and_size(on, small), suite.choose(names, list(CASES))
    print(f"\n{SOURCE.name} in {'f32' if f32 else 'f64'}, {suite.hardware(device)}, with PyTorch {torch.__version__}.")
    print("Forward / gradient in ms. ✗ marks a wrong result.")
    package = package or suite.build(SOURCE, [device], flags=["-Dreal=f32"] if f32 else [])
    make = partial(measurer, device, package, baseline, np.float32 if f32 else np.float64, small, profile)
    table, lines = suite.Table(["Problem", "kcc", "Gradient ÷ forward", "PyTorch", "kcc ÷ PyTorch"], baseline), []
    for name, line in worker.results(make, names, limit, table.fail):
        cells = [tables.number(line.derivative_cost), tables.numbers(line.torch), tables.numbers(line.over(line.torch))]
        table.add(name, line, cells)
        lines.append(line)
    tables.conclude(summary_rows(suite.title(SOURCE, device, small), lines) if lines else [], table.wrong, summary)


if __name__ == "__main__":
    main()
