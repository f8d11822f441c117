"""Times each kernel in a file of families beside the first of its family, and checks it against -O0 in f64.

NAMES, such as `fit_rows` or `wave*`, choose kernels; the first of each one's family runs too. A kernel's last parameter
is its output, and form_inputs.py says how its doc comment gives its inputs.
"""

import itertools
import re
import statistics
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from itertools import zip_longest

import click
import dispatches
import form_inputs
import numpy as np
import stopwatch
import suite
import tables
import worker

import kcc

TOLERANCES = {"f16": 1e-2, "f64": 1e-9}
"""By the output's type, where that of f32 does not serve."""


class Operands:
    """One kernel's arguments and gradients on a device, in the types that `module` takes."""

    def __init__(self, module, name, host, seed):
        self.device, self.name, self.out = module.device, name, list(host)[-1]
        self.args, self.grads = dict(host), {}
        for argument in description(module, name)["arguments"]:
            if argument["shape"] is not None:
                self.upload(argument, form_inputs.element(module, argument), seed is not None)
        self.before = kcc.array(self.args[self.out]) if host[self.out].any() else 0
        self.seed = None if seed is None else self.to_device(seed, self.grads[self.out].dtype)

    def to_device(self, array, dtype):
        return kcc.array(array.astype(dtype, copy=False), device=self.device)

    def upload(self, argument, dtype, differentiates):
        name = argument["name"]
        self.args[name] = array = self.to_device(self.args[name], dtype)
        if differentiates and dtype != np.int32 and not argument["nograd"]:
            self.grads[name] = kcc.zeros(array.shape, np.float32 if dtype == np.float16 else dtype, device=self.device)

    def reset(self):
        self.args[self.out].assign(self.before)
        if self.grads:
            self.grads[self.out].assign(self.seed)

    def launches(self, module):
        kernel, args = module[self.name], list(self.args.values())
        adjoint = {"adjoint": lambda: kernel.grad(*args, grads=self.grads)} if self.grads else {}
        return {"forward": lambda: kernel(*args), **adjoint}

    def results(self, module):
        """The gradients and the output of one launch each way, which also warms up."""
        launches, found = self.launches(module), {}
        if self.grads:
            self.reset()
            launches["adjoint"]()
            wanted = [name for name in self.grads if name != self.out] or [self.out]
            found = {f"the gradient of {name}": self.grads[name].numpy() for name in wanted}
        self.reset()
        launches["forward"]()
        found[self.out] = self.args[self.out].numpy()
        return {name: form_inputs.scalars(array) for name, array in found.items()}

    def once(self, launch):
        self.reset()
        stopwatch.evict(self.device)
        return 1e3 * self.device.seconds(launch)

    def medians(self, launches):
        """They take turns, since the first of a series finds the machine colder."""
        rounds = [[self.once(launch) for launch in launches] for _ in range(1 + stopwatch.RUNS)]
        return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def description(module, name):
    return next(kernel for kernel in module.manifest["kernels"] if kernel["name"] == name)


def family(name):
    return name.partition("_")[0]


def measure(operands, module, baseline, expected, profile):
    name, launches = operands.name, operands.launches(module)
    error = stopwatch.distance(operands.results(module), expected)
    tolerance = TOLERANCES.get(description(module, name)["arguments"][-1]["type"]["base"], stopwatch.TOLERANCE)
    line = suite.Line(name, [], [error], error < tolerance)
    earlier = list(operands.launches(baseline).values()) if baseline else []
    for pair in zip_longest(launches.values(), earlier):
        ours, *theirs = operands.medians([launch for launch in pair if launch])
        line.milliseconds.append(ours)
        line.baseline.extend(theirs)
    if profile:
        line.profiles = {way: dispatches.profile(module.device, each, operands.reset) for way, each in launches.items()}
    return line


@lru_cache(maxsize=1)
def inputs_and_reference(module, reference, name, small):
    """One run of the reference serves every device."""
    host = form_inputs.arguments(module, description(module, name), module.device.target == "cpu", small)
    out = list(host.values())[-1]
    seed = None if out.dtype == np.int32 else np.random.default_rng(1).random(out.shape, np.float32)
    return host, seed, Operands(reference, name, host, seed).results(reference)


def measurer(devices, package, baseline, reference, small, profile):
    modules = {device: kcc.load_module(package, device) for device in devices}
    baselines = {device: baseline and kcc.load_module(baseline, device) for device in devices}
    reference = kcc.load_module(reference, devices[0])

    def one(task):
        name, device = task
        host, seed, expected = inputs_and_reference(modules[devices[0]], reference, name, small)
        operands = Operands(modules[device], name, host, seed)
        return measure(operands, modules[device], baselines[device], expected, profile)

    return one


def label(task):
    return "{} on `{}`".format(*task)


def ratios_to_first(lines, name):
    first = lines.get(family(name))
    return lines[name].over(first.milliseconds) if first else []


def summary_rows(title, lines):
    ratios = suite.by_direction({name: ratios_to_first(lines, name) for name in lines if name != family(name)})
    result = suite.mean_and_worst(ratios) if ratios else "none"
    return [[f"{title} ÷ the first of its family, geometric mean; worst", result], *suite.baseline_rows(lines.values())]


def choose_devices(on):
    return on.split(",") if on else [name for name in ("cuda", "vulkan") if stopwatch.present(name)] or ["cpu"]


def choose_kernels(source, patterns):
    names = re.findall(r"^(?:@\w+ )*kernel (\w+)", source.read_text(), re.MULTILINE)
    chosen = suite.choose(patterns, names)
    return [name for name in names if name in chosen or name in map(family, chosen)]


def packages(source, devices, names, package, reference):
    with ThreadPoolExecutor() as pool:
        plain = reference or pool.submit(suite.build, source, devices[:1], names, command=[suite.HERE / "reference.py"])
        return package or suite.build(source, devices, names), reference or plain.result()


@click.command(help=__doc__)
@click.option("--file", "source", type=suite.FILE, default=suite.HERE / "forms.k", help="The default is forms.k.")
@click.option("--on", help="Devices, with commas; the first one decides the sizes. The default is every GPU, or cpu.")
@click.option("--small", is_flag=True, help="Tiny sizes, to check results.")
@click.option("--reference", type=suite.FILE, help="Check against this package, which reference.py built.")
@suite.options
def main(source, on, small, reference, package, baseline, names, profile, limit, summary):
    devices, names = choose_devices(on), choose_kernels(source, names)
    print(f"\n{source.name}, {', '.join(map(suite.hardware, devices))}.")
    print(f"Forward / adjoint in ms, the median of {stopwatch.RUNS}. ✗ marks a wrong result.")
    package, reference = packages(source, devices, names, package, reference)
    make = partial(measurer, devices, package, baseline, reference, small, profile)
    table, lines = suite.Table(["Kernel", "kcc", "÷ the first"], baseline), {device: {} for device in devices}
    tasks = itertools.product(names, devices)
    for (name, device), line in worker.results(make, tasks, limit, lambda task, why: table.fail(label(task), why)):
        lines[device][name] = line
        table.add(label((name, device)), line, [tables.numbers(ratios_to_first(lines[device], name))])
    rows = [row for device in devices for row in summary_rows(suite.title(source, device, small), lines[device])]
    tables.conclude(rows, table.wrong, summary)


if __name__ == "__main__":
    main()
