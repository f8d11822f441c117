"""Times matrix products, a convolution and attention beside PyTorch at the same precision, and checks the results.

On the CPU the peer is NumPy. NAMES, such as `f32*` or `conv3`, choose rows. kcc's adjoint adds to `f32` gradients and
clears its seed, where PyTorch's backward pass only writes new gradients in the operands' type.
"""

import os
import statistics
import sys
import time
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cache, partial

import click
import dispatches
import ml_dtypes
import numpy as np
import stopwatch
import suite
import tables

import kcc

SHAPES = [
    (4096, 4096, 4096),
    (8192, 8192, 8192),
    (1024, 1024, 1024),
    (65536, 256, 256),
    (16, 8192, 8192),
    (3001, 2999, 3003),
]
CPU_SHAPES = [
    (1024, 1024, 1024),
    (256, 256, 256),
    (16384, 64, 64),
    (16, 2048, 2048),
    (2048, 16, 2048),
    (1001, 999, 1003),
]
"""Rows, columns and terms."""
TOLERANCES = {"f32": 1e-4, "bf16": 1e-2}
RUNS = 9


@dataclass
class Case:
    source: str
    kernel: str
    precision: str
    inputs: dict
    """Their shapes."""
    output: str
    reference: object
    others: dict = field(default_factory=dict)
    """The shapes of any further `f32` results."""


def cases():
    import torch.nn.functional as functional

    def attention(q, k, v):
        return functional.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]

    for precision, kernel in (("f32", "product"), ("bf16", "half_product")):
        for m, n, k in SHAPES:
            yield (
                f"{precision} {m}x{n}x{k}",
                Case("matrices.k", kernel, precision, {"a": (m, k), "b": (k, n)}, "c", lambda a, b: a @ b),
            )
    shapes = {"x": (32, 64, 56, 56), "f": (64, 64, 3, 3)}
    yield "conv3", Case("ml.k", "conv3", "f32", shapes, "y", lambda x, f: functional.conv2d(x, f, padding=1))
    for heads, n in ((64, 1024), (32, 4096)):
        shapes = dict.fromkeys("qkv", (heads, n, 64))
        yield f"attention {heads}x{n}", Case("matrices.k", "attention", "bf16", shapes, "o", attention)
        yield (
            f"attention {heads}x{n}, own rule",
            Case("matrices.k", "ruled_attention", "bf16", shapes, "o", attention, {"logs": (heads, n)}),
        )


@cache
def module(source, device):
    return kcc.compile(suite.HERE / source, True, device, kernels=["conv3"] * (source == "ml.k"))


def in_torch(case):
    """Its inputs, seed, results and milliseconds, with every array in NumPy's `f32`."""
    import ml
    import torch

    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    dtype, device = torch.bfloat16 if case.precision == "bf16" else torch.float32, kcc.get_device("cuda")
    leaves = {
        name: torch.randn(shape, device="cuda", dtype=dtype, requires_grad=True) for name, shape in case.inputs.items()
    }
    output = case.reference(**leaves)
    seed = torch.randn_like(output)
    backward = partial(torch.autograd.grad, output, list(leaves.values()), seed, retain_graph=True)
    times = [ml.median(device, work) for work in (partial(case.reference, **leaves), backward)]

    def host(tensor):
        return tensor.detach().float().cpu().numpy()

    return {name: host(leaf) for name, leaf in leaves.items()}, host(seed), [*map(host, (output, *backward()))], times


def milliseconds(device, launch, prepare=lambda: None):
    """The device's own time. A fill before it keeps the device busy while the host launches."""

    def once():
        prepare()
        stopwatch.evict(device)
        return 1e3 * device.seconds(launch)

    return statistics.median([once() for _ in range(1 + RUNS)][1:])


def in_kcc(case, device, inputs, seed, profile):
    """Its results and milliseconds."""
    kernel = module(case.source, device)[case.kernel]
    dtype = ml_dtypes.bfloat16 if case.precision == "bf16" else np.float32
    device = kernel.device
    arrays = {name: kcc.array(values, device=device).astype(dtype) for name, values in inputs.items()}
    arrays |= {case.output: kcc.zeros(seed.shape, dtype, device)} | {
        x: kcc.zeros(shape, device=device) for x, shape in case.others.items()
    }
    grads, seed = (
        {name: kcc.zeros(arrays[name].shape, device=device) for name in (*inputs, case.output)},
        kcc.array(seed, device=device),
    )
    restore, forward = partial(grads[case.output].assign, seed), partial(kernel, **arrays)
    adjoint = partial(kernel.grad, **arrays, grads=grads)
    restore(), forward(), adjoint()
    results = [arrays[case.output].astype(np.float32).numpy(), *(grads[name].numpy() for name in inputs)]
    times = [milliseconds(device, forward), milliseconds(device, adjoint, restore)]
    if case.others:
        times[1] -= times[0]  # with no tape, the rule first runs the kernel again for its results
    for launch in (forward, adjoint) if profile else ():
        print(
            "   ",
            device,
            ", ".join(f"{name} {tables.number(ms)}" for name, ms in dispatches.profile(device, launch, restore)),
        )
    return results, times


def on_gpus(devices, names, profile, wrong):
    print(f"\nMatrix products, {suite.hardware(devices[0])}. Forward / adjoint in ms. ✗ marks a wrong result.\n")
    print(tables.markdown_heading(["Work", "PyTorch", *(x for device in devices for x in (device, "÷ PyTorch"))]))
    for name, case in cases():
        if names and not any(fnmatch(name, pattern) for pattern in names):
            continue
        (inputs, seed, expected, theirs), cells = in_torch(case), []
        for device in devices:
            found, ours = in_kcc(case, device, inputs, seed, profile)
            is_right = max(map(stopwatch.relative_distance, found, expected)) < TOLERANCES[case.precision]
            wrong += [f"{name} on {device}"] * (not is_right)
            cells += [tables.numbers(ours) + " ✗" * (not is_right), tables.numbers(np.divide(ours, theirs))]
        print(tables.markdown_row([name, tables.numbers(theirs), *cells]), flush=True)
        yield [f"{name} ÷ PyTorch, forward / adjoint, on {' and '.join(devices)}", "; ".join(cells[1::2])]


def fastest(work):
    """The machine may be shared. A pause lets the other's idle threads go to sleep."""
    time.sleep(0.2)

    def once():
        start = time.perf_counter()
        work()
        return 1e3 * (time.perf_counter() - start)

    return min(once() for _ in range(2 * RUNS))


def on_cpu(wrong):
    if limits := {name for name in os.environ if name.startswith(("OPENBLAS_", "OMP_NUM"))}:
        # They may hold NumPy back, and it has read them already.
        os.execve(sys.executable, sys.orig_argv, {name: os.environ[name] for name in os.environ.keys() - limits})
    print(f"\nMatrix products, {suite.hardware('cpu')}, in ms.\n")
    product, random, ratios = module("matrices.k", "cpu").product, np.random.default_rng(0), {}
    print(tables.markdown_heading(["Work", "NumPy", "cpu", "÷ NumPy"]))
    for m, n, k in CPU_SHAPES:
        a, b, ours, theirs = (random.standard_normal(shape, np.float32) for shape in ((m, k), (k, n), (m, n), (m, n)))
        name, times = (
            f"f32 {m}x{n}x{k}",
            [fastest(partial(np.matmul, a, b, out=theirs)), fastest(partial(product, a, b, ours))],
        )
        wrong += [name] * (not stopwatch.relative_distance(ours, theirs) < TOLERANCES["f32"])
        ratios[name] = times[1] / times[0]
        print(tables.markdown_row([name, *map(tables.number, (*times, ratios[name]))]), flush=True)
    return [["An `f32` product on cpu ÷ NumPy, geometric mean; worst", suite.mean_and_worst(ratios)]]


@click.command(help=__doc__)
@click.argument("names", nargs=-1)
@click.option(
    "--on", "devices", multiple=True, help="The default is cuda and vulkan where there is a CUDA device, and else cpu."
)
@click.option("--profile", is_flag=True, help="Also time each pass by itself.")
@tables.summary_option
def main(names, devices, profile, summary):
    devices = (
        list(devices)
        or [x for x in ("cuda", "vulkan") if stopwatch.present("cuda") and stopwatch.present(x)]
        or ["cpu"]
    )
    wrong = []
    rows = on_cpu(wrong) if devices == ["cpu"] else list(on_gpus(devices, names, profile, wrong))
    tables.conclude(rows, wrong, summary)


if __name__ == "__main__":
    main()
