"""Times the standard library beside PyTorch and Warp, and checks each result against theirs.

NAMES, such as `keys` or `surface`, choose problems. Where Warp is not installed, its rows have no ratio.
"""

import statistics
import sys
import time
from functools import partial
from importlib.util import find_spec

import click
import library_problems
import numpy as np
import stopwatch
import suite
import tables
import torch

import kcc

ROWS = {
    "keys": ("sort with indices", "prefix sum"),
    "rows": ("batched FFT",),
    "volume": ("FFT in three dimensions",),
    "cloud": ("build a grid", "neighbours"),
    "boxes": ("build a tree", "overlapping boxes"),
    "surface": ("closest points", "rays"),
    "diffusion": ("conjugate gradients",),
}
SPLATS = ((1024, 200_000), (256, 4000))
"""The pixels on a side and the Gaussians, for a GPU and for a CPU."""
TOLERANCE, LEAST_SECONDS = 1e-3, 0.02


class InTorch:
    def __init__(self, target):
        self.tensor = partial(torch.tensor, device=target)
        self.wait = torch.cuda.synchronize if target == "cuda" else lambda: None

    def keys(self, x):
        x = self.tensor(x)
        yield lambda: torch.sort(x), lambda: torch.sort(x, stable=True).indices.cpu()
        yield lambda: torch.cumsum(x, 0), lambda: torch.cumsum(x.double(), 0).cpu()

    def rows(self, x):
        x = torch.view_as_complex(self.tensor(x))
        transform = partial(torch.fft.fftn, x, dim=list(range(1, x.ndim)))
        yield transform, lambda: torch.view_as_real(transform()).cpu()

    volume = rows


class InKcc:
    def __init__(self, device):
        self.m = kcc.compile(suite.HERE / "library.k", device=device)
        self.array, self.wait = partial(kcc.array, device=device), self.m.device.synchronize

    def _call(self, name, *arguments, out=None):
        given = [self.array(each) if isinstance(each, np.ndarray) else each for each in arguments]
        return partial(self.m[name], *given), None if out is None else given[out].numpy

    def keys(self, x):
        yield self._call("sorted", x, x, x.view(np.int32), out=2)
        yield self._call("prefix_sum", x, x, out=1)

    def rows(self, x):
        yield self._call("rows", x, x, out=1)

    def volume(self, x):
        yield self._call("volume", x, x, out=1)

    def cloud(self, points, radius):
        grid = self.m.types.Grid_f32_3.zeros(n=len(points), cell=radius)
        yield self._call("build_grid", points, grid)
        yield self._call("density", grid, points, radius, points[:, 0], out=3)

    def boxes(self, lower, upper):
        tree = self.m.types.Tree_f32.zeros(n=len(lower))
        yield self._call("build_tree", lower, upper, tree)
        yield self._call("overlaps", tree, lower, upper, np.int32(lower[:, 0]), out=3)

    def surface(self, vertices, faces, points, origins, directions):
        self.m.build_mesh(vertices, faces, mesh := self.m.types.Mesh_f32.zeros(n=len(faces)))
        yield self._call("closest", mesh, points, points[:, 0], out=2)
        yield self._call("rays", mesh, origins, directions, origins[:, 0], out=3)

    def diffusion(self, b, tolerance, **matrix):
        a = {name: self.array(each) for name, each in matrix.items()} | {"columns": len(b)}
        yield self._call("solve", a, b, b, tolerance, out=2)


def milliseconds(work, wait):
    """By the host's clock, for each of several calls in a row."""

    def seconds(calls):
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        wait()
        return (time.perf_counter() - start) / calls

    first = min(seconds(1) for _ in range(3))
    return 1e3 * statistics.median(seconds(int(LEAST_SECONDS / first) + 1) for _ in range(stopwatch.RUNS))


def measured(name, side, wait, inputs):
    rows = getattr(side, name)(**inputs)
    return [(milliseconds(work, wait), result and np.asarray(result()).astype(float)) for work, result in rows]


def peer_for(name, target):
    if hasattr(in_torch := InTorch(target), name):
        return "PyTorch", in_torch, in_torch.wait
    if find_spec("warp"):
        import warp
        import warp_library

        if target != "cpu" or warp.is_cpu_available():
            warp.set_device(target)
            return "Warp", warp_library, warp.synchronize
    return None


def compositing(device):
    """The milliseconds of the splatting example's `composite`, and of its adjoint."""
    sys.path.insert(0, str(suite.HERE.parent / "examples" / "splats"))
    from fit import SOURCE, julia_set, scattered

    m, (size, count) = kcc.compile(SOURCE, True, device, kernels=["mismatch"]), SPLATS[device == "cpu"]
    photo = julia_set(size)
    given = [kcc.array(each, np.float32, device, True) for each in (scattered(photo, count), photo, 0)]
    given[2].grad.fill(1)
    for runs in (1, stopwatch.RUNS):
        with kcc.profile() as kernels:
            for _ in range(runs):
                m.mismatch.grad(*given)
    rows = sorted(row for row in kernels.rows if row.name.startswith("composite"))
    return [1e3 * row.seconds / row.launches for row in rows]


def differ(found, expected):
    """A ray that grazes an edge may go either way, so a few cells are allowed."""
    return found is not None and np.mean(~(np.abs(found - expected) <= TOLERANCE * np.abs(expected).max())) > 1e-4


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice([*ROWS, "splats"]))
@click.option("--on", "target", type=click.Choice(["cuda", "cpu"]), help="The default is `cuda`, if it is present.")
@click.option("--profile", is_flag=True, help="Also print each row's kernels.")
@tables.summary_option
def main(names, target, profile, summary):
    target = target or ("cuda" if stopwatch.present("cuda") else "cpu")
    devices = [target, *["vulkan"] * (target == "cuda" and stopwatch.present("vulkan"))]
    sides, lines, ratios, portable, wrong = list(map(InKcc, devices)), [], {}, {}, []
    for name in (name for name in ROWS if name in names or not names):
        inputs, peer = getattr(library_problems, name)(target == "cpu"), peer_for(name, target)
        ours = [measured(name, side, side.wait, inputs) for side in sides]
        theirs = measured(name, *peer[1:], inputs) if peer else [(np.nan, result) for _, result in ours[0]]
        for row, (peer_time, expected), *found in zip(ROWS[name], theirs, *ours, strict=True):
            times = [each for each, _ in found]
            wrong += (f"{row} on {x}" for x, (_, y) in zip(devices, found, strict=True) if differ(y, expected))
            ratios |= {f"{row} on `{target}` ÷ {peer[0]}'s": times[0] / peer_time} if peer else {}
            portable |= {row: times[1] / times[0]} if times[1:] else {}
            beside = (
                [f"{tables.number(peer_time)} ({peer[0]})", tables.number(times[0] / peer_time)] if peer else [""] * 2
            )
            lines.append([row, *map(tables.number, times), *beside])
        for work, _ in (row for side in sides * profile for row in getattr(side, name)(**inputs)):
            work()
            with kcc.profile() as kernels:
                work()
            print(kernels)
    tables.print_markdown([sides[0].m.device.adapter.name + ", ms", *devices, "peer", f"{target} ÷ peer"], lines)
    rows = [[f"`std/`: {name}", tables.number(ratio)] for name, ratio in ratios.items()]
    rows += [["`std/` on `vulkan` ÷ on `cuda`", suite.mean_and_worst(portable)]] if portable else []
    for device in devices if "splats" in names or not names else ():
        forward, adjoint = compositing(device)
        times = f"{tables.number(adjoint / forward)} ({tables.numbers([adjoint, forward])} ms)"
        rows.append([f"Compositing splats on `{device}`: adjoint ÷ forward", times])
    tables.conclude(rows, wrong, summary)


if __name__ == "__main__":
    main()
