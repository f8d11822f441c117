"""Times kcc beside its peers in one run, checks each result, and prints the ratios as Markdown."""

import statistics
from functools import partial
from importlib.util import find_spec

import click
import dispatches
import inputs
import peers
import stopwatch
import suite
import tables
import worker
from tables import print_markdown

from kcc_runtime.package import Package

BEST_PEER = "best peer"
PEERS = ("Warp", "Quadrants")
BASELINES = tuple((f"kcc {device}", f"baseline {device}") for device in ("cuda", "vulkan", "cpu"))
COMPARISONS = (
    ("kcc cuda", "hand-tuned"),
    ("kcc cuda", "Warp"),
    ("kcc cuda", BEST_PEER),
    ("kcc vulkan", "kcc cuda"),
    ("kcc cpu", BEST_PEER),
    ("kcc fast", "Quadrants fast"),
    *BASELINES,
)


def choose_peers(device, packages, baselines):
    """Those that are installed."""
    found = {} if device == "cpu" else {"hand-tuned": peers.HandTuned()}
    if find_spec("warp") or (device == "cuda" and peers.WARP_BUILD.exists()):
        found["Warp"] = peers.WarpCpu() if device == "cpu" else peers.WarpCuda()
    if find_spec("quadrants"):
        found["Quadrants"] = peers.Quadrants(device)
    for each in [device, "vulkan"] if device == "cuda" and stopwatch.present("vulkan") else [device]:
        if each == device or built_for(each, packages):
            found[f"kcc {each}"] = peers.Kcc(each, packages)
        if baselines and built_for(each, baselines):
            found[f"baseline {each}"] = peers.Kcc(each, baselines)
    return found


def built_for(target, packages):
    return all(target in Package(package).manifest.targets for package in packages)


def workloads_in(packages):
    built = {name for package in packages for name in Package(package).manifest.builds}
    return [name for name in inputs.NAMES + inputs.HELD_OUT if name in built or not packages]


def measurer(device, packages, baselines, references, profile):
    chosen, reporter = choose_peers(device, packages, baselines), partial(report, profile=profile)
    return lambda name: stopwatch.measure(chosen, name, device == "cpu", reporter, references)


def timings_of(table, name, label):
    if label != BEST_PEER:
        return table.get((name, label), [])
    right = [
        [each[way] for peer in PEERS if (each := table.get((name, peer), []))[way:] and each[way].right]
        for way in (0, 1)
    ]
    return [min(timings, key=lambda timing: timing.milliseconds, default=None) for timings in right]


def ratios(table, name, pair):
    ours, theirs = (timings_of(table, name, label) for label in pair)
    return [other and own.milliseconds / other.milliseconds for own, other in zip(ours, theirs, strict=False)]


def times_text(timings):
    return " / ".join(f"{each.milliseconds:.3g}{'' if each.right else ' ✗'}" for each in timings)


def ratios_text(found):
    return " / ".join("none" if ratio is None else f"{ratio:.2g}" if ratio < 0.1 else f"{ratio:.2f}" for ratio in found)


def print_tables(table):
    names, labels = (list(dict.fromkeys(column)) for column in zip(*table, strict=True))
    print_markdown(
        ["Workload", *labels],
        ([name, *(times_text(table.get((name, label), [])) for label in labels)] for name in names),
    )
    known = {*labels, BEST_PEER} if set(PEERS) & set(labels) else set(labels)
    pairs = [pair for pair in COMPARISONS if set(pair) <= known]
    rows = [[name, *(ratios_text(ratios(table, name, pair)) for pair in pairs)] for name in names]
    if set(inputs.NAMES) <= set(names):
        every = ([ratio for name in inputs.NAMES for ratio in ratios(table, name, pair) if ratio] for pair in pairs)
        rows.insert(
            len(inputs.NAMES),
            ["geometric mean of those", *(ratios_text([statistics.geometric_mean(each)]) for each in every)],
        )
    if pairs:
        print_markdown(["Workload", *(" ÷ ".join(pair) for pair in pairs)], rows)


def summary_rows(table):
    rows, names = [], dict.fromkeys(name for name, _ in table)
    if tuned := suite.by_direction({name: ratios(table, name, ("kcc cuda", "hand-tuned")) for name in names}):
        rows.append(["The workloads ÷ hand-tuned CUDA, geometric mean; worst", suite.mean_and_worst(tuned)])
    if nbody := tuned.get("nbody's adjoint"):
        rows.append(["...nbody's adjoint", tables.number(nbody)])
    for pair in BASELINES:
        if found := {name: both for name in names if (both := ratios(table, name, pair))}:
            worst = (tables.worst({name: both[way] for name, both in found.items()}) for way in (0, 1))
            rows.append([f"The workloads in {pair[0]} ÷ the baseline, worst forward; adjoint", "; ".join(worst)])
    return rows


def report(name, label, peer, timings, profile=False):
    errors = " / ".join(f"{each.error:.0e}" for each in timings)
    click.echo(f"{name:10}{label:16}{times_text(timings):24} errors {errors}", err=True)
    if profile and label.startswith("kcc"):
        for launch in (peer.forward, peer.backward):
            for dispatch, milliseconds in dispatches.profile(peer.device, launch, peer.seed):
                click.echo(f"{'':26}{tables.number(milliseconds):24} {dispatch}", err=True)


def packages_option(name, text):
    return click.option(f"--{name}", f"{name}s", type=suite.FILE, multiple=True, help=text)


@click.command(help=__doc__)
@click.option("--on", "place", type=click.Choice(["gpu", "cpu"]), help="The default is an NVIDIA GPU, if there is one.")
@packages_option("package", "Time this build of workloads.k or held_out.k, and build none.")
@packages_option("baseline", "Also time this build of either, by another commit.")
@packages_option("reference", "Check against this build of either, by reference.py.")
@suite.common_options
def main(place, packages, baselines, references, names, profile, limit, summary):
    device = "cuda" if place == "gpu" or (place is None and stopwatch.present("cuda")) else "cpu"
    table, wrong = {}, []

    def fail(name, reason):
        click.echo(f"{name:10}✗ {reason}", err=True)
        wrong.append(name)

    make = partial(measurer, device, packages, baselines, references, profile)
    for _, timings in worker.results(make, suite.choose(names, workloads_in(packages)), limit, fail):
        table |= timings
    print(suite.hardware(device))
    print(f"Forward / adjoint in ms, the median of {stopwatch.RUNS}. ✗ marks a wrong result.")
    if table:
        print_tables(table)
    if {("rollout", "Quadrants"), ("rollout", "hand-tuned")} <= table.keys():
        fast = {
            "hand-tuned": peers.HandTuned(),
            "Quadrants fast": peers.Quadrants(device, fast_math=True),
            "kcc fast": peers.Kcc(device, fast_math=True),
        }
        print_tables(stopwatch.measure(fast, "rollout", False, report))
    ours = {f"{name} in {label}": timings for (name, label), timings in table.items() if label.startswith("kcc")}
    wrong += [key for key, timings in ours.items() if not all(each.right for each in timings)]
    tables.conclude(summary_rows(table), wrong, summary)


if __name__ == "__main__":
    main()
