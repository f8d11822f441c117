"""Times an iteration of examples/soft_body, which is a walk and its gradient, beside a tape's and Warp's."""

import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import click
import numpy as np
from peers import HERE, WARP_BUILD
from run import print_markdown
from taped_walker import TapedWalker, budget
from warp_walker import WarpWalker

import kcc

sys.path.append(str(HERE.parent / "examples" / "soft_body"))
from walker import KERNELS, MUSCLES, Scene, Walker

GAIT = np.random.default_rng(0).normal(0, 0.3, (MUSCLES, 3)).astype(np.float32)
TOLERANCE = 1e-3
"""Hundreds of steps, with friction that sticks and slips, magnify the differences in rounding."""


@dataclass
class Result:
    label: str
    seconds: float
    bytes: int | None
    gradient: np.ndarray


def median_seconds(work, wait, runs):
    """By the host's clock, after one run that warms up."""
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        work()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def time_kcc(label, make_walker, device, runs, captured=True):
    with mock.patch.object(device, "allocate", wraps=device.allocate) as allocate:
        walker = make_walker()
        walker.gait.assign(GAIT)
        iterate = walker.differentiate
        if captured:
            with kcc.capture(device) as graph:
                iterate()
            iterate = graph.replay
    held = sum(call.args[0] for call in allocate.call_args_list) if captured else None
    seconds = median_seconds(iterate, device.synchronize, runs)
    return Result(label + ", not captured" * (not captured), seconds, held, walker.gait.grad.numpy())


def time_warp(wp, kernels, scene, segment, runs, block_sizes):
    walker, times = WarpWalker(wp, kernels, scene, GAIT, segment), []
    wp.synchronize()
    for walker.block_dim in block_sizes:
        with wp.ScopedCapture() as capture:
            walker.differentiate()
        times.append(median_seconds(partial(wp.capture_launch, capture.graph), wp.synchronize, runs))
    label = f"Warp, {'keeping every step' if segment == scene.steps else 'checkpointed by hand'}"
    return Result(label, min(times), walker.bytes, np.array(walker.gait.grad.numpy()))


def warp_on_cpu():
    import warp

    warp.config.log_level = warp.LOG_WARNING
    import warp_soft_body

    warp.set_device("cpu")
    warp.load_module(warp_soft_body)
    return warp, warp_soft_body


def warp_on_cuda(cubins):
    import cubin_warp
    import cupy

    if cubins is None:
        if not find_spec("warp"):
            raise click.ClickException("Warp is not installed: install it, or pass --cubins")
        cubins = WARP_BUILD / "warp_soft_body"
        shutil.rmtree(cubins, ignore_errors=True)
        command = [sys.executable, HERE / "warp_soft_body.py", cubins, cupy.cuda.Device().compute_capability]
        subprocess.run(command, check=True, capture_output=True)
    return cubin_warp, cubin_warp.load_kernels(cubins)


def leanest_segment(scene):
    """The length that needs the least memory for checkpoints, and for a segment's values and gradients."""
    state, nodes = 24 * len(scene.rest), 7 * int(np.prod(scene.grid))
    lengths = (length for length in range(1, scene.steps + 1) if scene.steps % length == 0)
    return min(lengths, key=lambda length: scene.steps // length * state + 2 * length * (state + nodes))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--device", default="auto", help="Warp runs on the CPU beside `cpu`, and otherwise on CUDA.")
@click.option("--detail", default=1)
@click.option("--steps", type=int)
@click.option("--runs", default=5)
@click.option("--keep-all/--no-keep-all", default=True, help="Also time each with no checkpoints.")
@click.option("--uncaptured", is_flag=True, help="Also time kcc with no graph.")
@click.option("--warp/--no-warp", default=True)
@click.option("--cubins", type=Path, help="A folder that warp_soft_body.py wrote, for a machine without Warp.")
def main(device, detail, steps, runs, keep_all, uncaptured, warp, cubins):
    module, scene = kcc.compile(KERNELS, grad=True, device=device), Scene(detail, steps)
    taped, on_cpu = partial(TapedWalker, module, scene, MUSCLES), module.device.target == "cpu"
    memory = int(budget(detail) * (scene.steps / Scene(detail).steps) ** 0.5)
    walkers = {"kcc, one program": partial(Walker, module, scene), "kcc, a tape with a budget": partial(taped, memory)}
    results = [time_kcc(*each, module.device, runs) for each in walkers.items()]
    if uncaptured:
        results += (time_kcc(*each, module.device, runs, captured=False) for each in walkers.items())
    if keep_all:
        results.append(time_kcc("kcc, a tape that keeps every step", partial(taped, None), module.device, runs))
    if warp:
        wp, kernels = warp_on_cpu() if on_cpu else warp_on_cuda(cubins)
        segments = [leanest_segment(scene), *[scene.steps] * keep_all]
        results += (time_warp(wp, kernels, scene, x, runs, [256] if on_cpu else [64, 256]) for x in segments)

    ours = results[0].gradient
    errors = [np.linalg.norm(each.gradient - ours) / np.linalg.norm(ours) for each in results]
    print(f"{module.device.adapter.name}: {len(scene.rest):,} particles, {scene.steps:,} steps, the median of {runs}")
    print_markdown(
        ["", "ms", "MiB", "gradient's difference"],
        (
            [each.label, f"{1000 * each.seconds:,.1f}", f"{each.bytes >> 20:,}" if each.bytes else "", f"{error:.0e}"]
            for each, error in zip(results, errors, strict=True)
        ),
    )
    if not all(error < TOLERANCE * max(scene.steps / Scene(detail).steps, 1) for error in errors):
        raise click.ClickException("the gradients differ")


if __name__ == "__main__":
    main()
