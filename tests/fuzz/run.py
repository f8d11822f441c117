"""Checks random programs, on every core, and reduces those that fail.

    python tests/fuzz/run.py --seeds 0..10000 --devices cpu,vulkan

Every program is verified, its adjoint is checked against its tangent, and its tangent against differences. The dearer
checks are made on a share of the programs; `--share 1` makes them all.

    python tests/fuzz/run.py --scheduled --seeds 0..1000 --devices cuda,vulkan

These programs have the shapes that a schedule rewrites. Each runs on every device at six sizes, and is compared with
-O0 on `cpu`. The interpreter's checks are made on a share of them.

Each reduced failure is written to `--out`. Once its fault is mended, move it to `tests/fuzz/found/`, where a test
replays it.
"""

import math
import os
import re
import sys
import time
from collections import Counter, deque
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random

import click

sys.path.insert(0, str(Path(__file__).parents[1]))

import kcc
from fuzz.cases import Case
from fuzz.checks import Plan, check
from fuzz.programs import generate
from fuzz.scheduled import SHAPES
from fuzz.tree import reduce
from fuzz.workers import in_workers

BATCH, KERNELS_A_MODULE = 16, 4
SECONDS_TO_REDUCE = 120


def plan_for(seed, devices, optimised, share):
    """Every program gets the cheap checks. One that gets a dearer check is more often optimised."""
    random = Random(f"plan {seed}")
    plain, second, printing = (random.random() < share for _ in range(3))
    devices *= Random(f"module {seed // KERNELS_A_MODULE}").random() < share
    optimise = plain or random.random() < max(optimised, 0.85 * bool(printing or devices))
    return Plan(optimise, plain, second, printing, devices, large=bool(devices) and random.random() < 0.5)


def scheduled_plan_for(seed, devices, share):
    plain = Random(f"plan {seed}").random() < share
    return Plan(plain=plain, second=False, printing=False, devices=devices, large=True, scheduled=True)


def program(seed, plan):
    return generate(seed, plan.large, plan.scheduled)


def check_seeds(plans):
    tally, failures = check([(program(seed, plan).case(), plan) for seed, plan in plans])
    for name in {name for _, plan in plans for name in plan.devices if failures}:
        kcc.get_device(name).synchronize()  # if a fault has left the device unusable, this ends the worker
    return tally, {seed: (failure.check, failure.detail) for seed, failure in failures.items()}


def reduced(seed, plan, name):
    """The smallest case found that fails the same check, and what the check says of it."""
    generator, deadline, details = program(seed, plan), time.monotonic() + SECONDS_TO_REDUCE, []

    def still_fails():
        failure = time.monotonic() < deadline and check([(generator.case(), plan)])[1].get(seed)
        if failure and failure.check == name:
            details.append(failure.detail)
        return bool(failure) and failure.check == name

    for fewer in (
        {"second": False},
        {"plain": False},
        {"printing": False},
        {"optimise": False},
        {"devices": tuple(each for each in plan.devices if name.startswith(each))},
    ):
        before, plan = plan, replace(plan, **fewer)
        plan = plan if plan == before or still_fails() else before
    sweep = generator.case().sweep
    for generator.sweep in [*([sizes] for sizes in sweep), sweep] if sweep else ():
        if still_fails():
            break
    for _ in range(2):
        for name_of_size, before in () if sweep else generator.sizes.items():
            for size in (1, 2, 3, 17, 257, 1031, before):
                generator.sizes[name_of_size] = min(size, before)
                if size >= before or still_fails():
                    break
        reduce(generator.tree, still_fails)
    return generator.case(), "".join(details[-1:])


def missing_device(devices):
    try:
        for name in devices:
            kcc.get_device(name)
    except (kcc.Error, ValueError) as error:
        return [str(error)]
    return []


def save(folder, case, name, detail):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"seed_{case.seed}.k"
    path.write_text(str(case))
    click.echo(f"\n{path}: {name}\n{detail}")


@click.command(help=__doc__)
@click.option("--seeds", default="0..200", show_default=True, help="A..B, with B left out; or one seed.")
@click.option("--devices", default="cpu", show_default=True, help="Names with commas between them; empty for none.")
@click.option("--scheduled", is_flag=True, help="Make programs in the shapes that a schedule rewrites.")
@click.option(
    "--every", default=1, help=f"Take one seed in so many. With --scheduled, {len(SHAPES)} keeps to one shape."
)
@click.option("--optimised", default=0.2, show_default=True, help="The share of programs that are optimised.")
@click.option(
    "--share",
    default=0.02,
    show_default=True,
    help="The share that get each dearer check: derivatives against -O0, second order, printing, devices.",
)
@click.option("--jobs", default=os.cpu_count(), show_default=True, help="How many processes.")
@click.option("--seconds", default=math.inf, help="Stop after about this long, and report what was done.")
@click.option("--reduce", "most", default=2, show_default=True, help="How many failures of each kind to reduce.")
@click.option("--out", default="build/fuzz", show_default=True, type=Path, help="The folder for failures.")
@click.option("--replay", type=click.Path(exists=True, path_type=Path), help="Make every check on this saved case.")
def main(seeds, devices, scheduled, every, optimised, share, jobs, seconds, most, out, replay):
    devices = tuple(filter(None, devices.split(",")))
    if not (span := re.fullmatch(r"(\d+)(?:\.\.(\d+))?", seeds)):
        raise click.BadParameter("write A..B, or one seed", param_hint="--seeds")
    ((_, missing),) = in_workers(deque([(missing_device, devices)]), devices, 1)
    if missing:
        raise click.BadParameter(missing[0], param_hint="--devices")
    seeds = range(int(span[1]), int(span[2] or int(span[1]) + 1), every)
    planner = scheduled_plan_for if scheduled else partial(plan_for, optimised=optimised)
    plans, step = [(seed, planner(seed, devices, share=share)) for seed in seeds], 1 if scheduled else BATCH
    tasks = deque((check_seeds, plans[at : at + step]) for at in range(0, len(plans), step))
    if replay:
        ((_, result),) = in_workers(deque([(check, [(Case.read(replay), Plan(devices=devices))])]), devices, 1)
        found = [f"{failure.check}\n{failure.detail}" for failure in result[1].values()] if result else ["it crashed"]
        sys.exit(found[0] if found else click.echo("it passes"))
    tally, failed, done = Counter(), {}, 0
    for (function, *arguments), result in in_workers(tasks, devices, jobs, seconds):
        if function is reduced:
            case, detail = result or (program(*arguments[:2]).case(), "it crashed while it was being reduced")
            save(out, case, arguments[2], detail)
            continue
        (batch,) = arguments
        if not result and len(batch) > 1:
            tasks.extendleft((check_seeds, [each]) for each in batch)
            continue
        counts, failures = result or (Counter(), {batch[0][0]: ("a crash or a hang", "")})
        tally += counts
        done += len(batch)
        for seed, (name, detail) in failures.items():
            failed.setdefault(name, []).append(seed)
            if len(failed[name]) <= max(most, 1):
                save(out, program(seed, dict(batch)[seed]).case(), name, detail)
            if result and len(failed[name]) <= most:
                tasks.appendleft((reduced, seed, dict(batch)[seed], name))
        click.echo(f"\r{done}/{len(plans)} programs, {sum(map(len, failed.values()))} failed", nl=False, err=True)
    click.echo(err=True)
    for name, count in sorted(tally.items()):
        click.echo(f"{count:7} {name}")
    for name, failures in sorted(failed.items()):
        click.echo(f"{len(failures):7} FAILED {name}: seeds {', '.join(map(str, sorted(failures)[:12]))}")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
