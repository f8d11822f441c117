"""What the suites share: their options, their builds, and the lines of their tables."""

import fnmatch
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import click
import stopwatch
import tables
import worker

HERE = Path(__file__).parent
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@dataclass
class Line:
    name: str
    milliseconds: list[float]
    """Forward, and then the adjoint or the gradient, if there is one."""
    errors: list[float]
    right: bool
    baseline: list[float] = field(default_factory=list)
    torch: list[float] = field(default_factory=list)
    profiles: dict[str, list[tuple[str, float]]] = field(default_factory=dict)

    @property
    def derivative_cost(self):
        return self.milliseconds[1] / self.milliseconds[0]

    def over(self, times):
        return [own / other for own, other in zip(self.milliseconds, times, strict=False)]


class Table:
    """A Markdown table that is printed as it is measured."""

    def __init__(self, headings, baseline):
        self.baseline, self.wrong = baseline, []
        tables.print_markdown([*headings, "Error", *(["÷ baseline"] if baseline else [])], [])

    def add(self, label, line, cells):
        errors = " / ".join(f"{error:.0e}" for error in line.errors) + ("" if line.right else " ✗")
        baseline = [tables.numbers(line.over(line.baseline))] if self.baseline else []
        print(tables.markdown_row([label, tables.numbers(line.milliseconds), *cells, errors, *baseline]), flush=True)
        for program, calls in line.profiles.items():
            for name, milliseconds in calls:
                print(tables.markdown_row([f"...{program}: {name}", tables.number(milliseconds)]), flush=True)
        self.wrong += [] if line.right else [label]

    def fail(self, label, reason):
        print(tables.markdown_row([label, f"✗ {reason}"]), flush=True)
        self.wrong.append(label)


def common_options(command):
    profile = click.option("--profile", is_flag=True, help="Time each dispatch of each program too.")
    return click.argument("names", nargs=-1)(profile(worker.limit_option(tables.summary_option(command))))


def options(command):
    """Those of the suites that have one file of kernels."""
    package = click.option("--package", type=FILE, help="Time this package, and build none.")
    baseline = click.option("--baseline", type=FILE, help="Also time this build of the same file, by another commit.")
    return package(baseline(common_options(command)))


def torch_options(command):
    """Those of the suites that run PyTorch on the same device."""
    on = click.option("--on", type=click.Choice(["cuda", "cpu"]), help="The default is cuda, if it is present.")
    small = click.option("--small/--full", default=None, help="Tiny sizes, to check results. The default on cpu.")
    return on(small(options(command)))


def device_and_size(on, small):
    device = on or ("cuda" if stopwatch.present("cuda") else "cpu")
    return device, device == "cpu" if small is None else small


def hardware(device):
    if not (adapter := stopwatch.adapter(device)):
        raise click.UsageError(f"there is no device {device}: `kcc devices` says why")
    return f"`{device}` on {adapter.name}"


def choose(patterns, names):
    """The names that match a pattern such as `wave*`, or all of them if there is none."""
    for pattern in patterns:
        if not fnmatch.filter(names, pattern):
            raise click.UsageError(f"nothing is named {pattern}: the names are {', '.join(names)}")
    return [name for name in names if any(fnmatch.fnmatch(name, pattern) for pattern in patterns or ["*"])]


def build(source, devices, kernels=(), flags=(), command=("-m", "kcc", "grad")):
    """A package's bytes. It is built by another process, which may fork one for each core."""
    targets = ",".join(dict.fromkeys(map(stopwatch.target_of, devices)))
    narrowed = [f"--kernel={name}" for name in kernels]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "built.kmod")
        if subprocess.run(
            [sys.executable, *command, source, "-t", targets, "-o", output, *narrowed, *flags]
        ).returncode:
            raise click.ClickException(f"{source.name} did not build")
        return output.read_bytes()


def median_milliseconds(once, long_run):
    """The median of five after a warm-up, or a single run if that takes over `long_run` milliseconds."""
    once()
    first = once()
    return first if first > long_run else statistics.median([first, *(once() for _ in range(stopwatch.RUNS - 1))])


def title(source, device, small):
    return f"`{source.name}` on `{device}`{' at small sizes' if small else ''}"


def mean_and_worst(ratios):
    return f"{tables.number(statistics.geometric_mean(ratios.values()))}; {tables.worst(ratios)}"


def by_direction(ratios):
    """From a list of ratios for each name, to one for each name and direction."""
    return {
        name + suffix: ratio
        for name, both in ratios.items()
        for suffix, ratio in zip(("", "'s adjoint"), both, strict=False)
    }


def baseline_rows(lines):
    ratios = by_direction({line.name: line.over(line.baseline) for line in lines})
    return [["...÷ the baseline, worst", tables.worst(ratios)]] if ratios else []
