"""Times what surrounds a kernel: a launch, a captured pass and a load, each beside its baseline in the same run."""

import ctypes
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click
import numpy as np

import kcc
from kcc import pipeline
from kcc.diagnostics import Source
from kcc.options import Options
from kcc_runtime.package import Package
from kcc_runtime.package.expression import evaluate

HERE = Path(__file__).parent
CELLS, MEMBERS, STEPS = 256, 40, 1000
SOURCE = f"""
kernel saxpy(a: f32, x: f32[n], y: f32[n], out: mut f32[n]) for i in 0..n {{ out[i] = a * x[i] + y[i]; }}
kernel step(x: f32[n], out: mut f32[n]) for i in 0..n {{ out[i] = x[i] - 0.001 * x[i] * x[i]; }}
bundle State {{ {", ".join(f"a{number}: f32[n]" for number in range(MEMBERS))} }}
kernel pairs(s: mut State) for i in 0..s.n {{
    {" ".join(f"s.a{number}[i] = s.a{number + 1}[i];" for number in range(0, MEMBERS, 2))}
}}
"""


@dataclass(frozen=True)
class Row:
    measure: str
    seconds: float
    baseline: str
    baseline_seconds: float
    target: float | None
    """The largest ratio that meets the goal."""


def host_seconds(device, *calls, batch=400, rounds=40):
    """The host's time for each call: the median over interleaved batches, too short to fill a GPU's queue."""
    times = [[] for _ in calls]
    for _ in range(rounds):
        for call, found in zip(calls, times, strict=True):
            device.synchronize()
            start = time.perf_counter()
            for _ in range(batch):
                call()
            found.append((time.perf_counter() - start) / batch)
    return [statistics.median(found[2:]) for found in times]


def checked(result):
    if result[0]:
        raise RuntimeError(result[0].name)
    return result[-1]


class Bare:
    """The one dispatch of a program, as a careful user of CUDA's bindings would launch it. Arrays are addresses."""

    def __init__(self, package, name, kind, status):
        from cuda.bindings import driver

        self.cu, self.status = driver, status
        program = next(each for each in package.json()["kernels"] if each["name"] == name)["programs"][kind]
        (self.step,), self.views = program["steps"], program["views"]
        self.variant = self.step["code"]["cuda"][0]
        module = checked(driver.cuModuleLoadData(package.files[self.variant["file"]] + b"\0"))
        self.function = checked(driver.cuModuleGetFunction(module, self.variant["entry"].encode()))
        self.block = ctypes.create_string_buffer(self.step["block"]["size"])
        self.pointers = (ctypes.c_void_p * 1)(ctypes.addressof(self.block))

    def launcher(self, stream, addresses, values):
        """A function that packs the block and launches. `addresses` are by array and role."""
        numbers, format = [], "<"
        for field in sorted(self.step["block"]["fields"], key=lambda field: field["offset"]):
            format += {"i32": "i", "u32": "I", "i64": "q", "u64": "Q", "f32": "f"}[field["type"]]
            if field["kind"] == "address":
                view = self.views[field["view"]]
                numbers.append(addresses[view["array"], view["role"]])
            elif field["kind"] == "value":
                expr = field["value"]
                numbers.append(values[expr] if isinstance(expr, str) else evaluate(expr, values))
            else:
                numbers.append({"status": self.status, "count": CELLS, "stride": 1}.get(field["kind"], 0))
        pack, launch, block, function = (
            struct.Struct(format).pack_into,
            self.cu.cuLaunchKernel,
            self.block,
            self.function,
        )
        groups, threads = -(-CELLS // self.variant["group_points"]), self.variant["group_size"]
        parameters = ctypes.addressof(self.pointers)

        def run():
            pack(block, 0, *numbers)
            if launch(function, groups, 1, 1, threads, 1, 1, 0, stream, parameters, 0)[0]:
                raise RuntimeError("the launch failed")

        return run


def address(array):
    return array._view.address


def launch_rows(m, package):
    device, state = m.device, m.types.State.zeros(n=CELLS)
    x, y, out = (kcc.ones(CELLS, device=device, requires_grad=True) for _ in range(3))
    calls = [lambda: m.saxpy(2.0, x, y, out), lambda: m.pairs(state), lambda: m.saxpy.grad(2.0, x, y, out)]
    baseline = None
    if device.target == "cuda":
        bare = Bare(package, "saxpy", "forward", device.status.memory.address)
        addresses = {(name, "value"): address(each) for name, each in (("x", x), ("y", y), ("out", out))}
        calls.append(bare.launcher(bare.cu.CUstream(1), addresses, {"a": 2.0, "n": CELLS}))
        baseline = "a bare packed driver call", 1.5
    elif device.target == "cpu" and find_spec("warp") and import_module("warp").is_cpu_available():
        import warp

        warp.config.log_level = warp.LOG_WARNING
        import warp_kernels

        arguments = [2.0, *(warp.zeros(CELLS, dtype=float, device="cpu") for _ in range(3))]
        calls.append(lambda: warp.launch(warp_kernels.saxpy, CELLS, arguments, device="cpu"))
        baseline = "`wp.launch`", 1 / 3
    three, bundle, adjoint, *theirs = host_seconds(device, *calls)
    assert (out.numpy() == 3).all()
    if baseline:
        name, target = baseline
        yield Row(f"`{device}`: a launch with three arrays", three, name, theirs[0], target)
        yield Row(
            f"`{device}`: a reused bundle of {MEMBERS} arrays", bundle, f"{name} with three", theirs[0], 2 * target
        )
    yield Row(f"`{device}`: `kernel.grad` with three arrays", adjoint, "a launch with three", three, None)


def hand_built_graph(package, device, states, grads):
    """A clear, a seed, and each step and its adjoint. Returns the function that launches it."""
    forward, adjoint = (Bare(package, "step", kind, device.status.memory.address) for kind in ("forward", "adjoint"))
    cu, values = forward.cu, {"n": CELLS, ("wanted", "x"): 1}

    def launch(bare, number):
        pairs = (("x", number), ("out", number + 1))
        roles = (("value", states), ("grad", grads))
        addresses = {(name, role): address(whole[row]) for name, row in pairs for role, whole in roles}
        bare.launcher(stream, addresses, values)()

    stream = checked(cu.cuStreamCreate(1))
    checked(cu.cuStreamBeginCapture(stream, cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED))
    for number in range(STEPS):
        launch(forward, number)
    checked(cu.cuMemsetD32Async(address(grads), 0, STEPS * CELLS, stream))
    checked(cu.cuMemsetD32Async(address(grads[-1]), int(np.float32(1).view(np.uint32)), CELLS, stream))
    for number in reversed(range(STEPS)):
        launch(adjoint, number)
    graph = checked(cu.cuGraphInstantiate(checked(cu.cuStreamEndCapture(stream)), 0))
    return lambda: checked(cu.cuGraphLaunch(graph, cu.CUstream(1)))


def graph_rows(m, package):
    device = m.device
    x = kcc.ones(CELLS, device=device, requires_grad=True)
    states, grads = (kcc.ones((STEPS + 1, CELLS), device=device) for _ in range(2))

    def whole_pass():
        with kcc.Tape() as tape:
            for number in range(STEPS):
                m.step(states[number] if number else x, states[number + 1])
        tape.zero()
        tape.backward(grads={states[-1]: 1})

    with kcc.capture(device) as graph:
        whole_pass()
    graph.replay()
    captured = x.grad.numpy()
    on_cuda = device.target == "cuda"
    baseline = hand_built_graph(package, device, states, grads) if on_cuda else whole_pass
    pairs = [(device.seconds(graph.replay), device.seconds(baseline)) for _ in range(21 if on_cuda else 3)]
    np.testing.assert_allclose(captured, (grads[0] if on_cuda else x.grad).numpy(), rtol=1e-5)
    ours, theirs = map(statistics.median, zip(*pairs, strict=True))
    name, target = ("a hand-built CUDA graph", 1.2) if on_cuda else ("the same, not captured", None)
    yield Row(f"`{device}`: a captured {STEPS:,}-launch forward and backward pass", ours, name, theirs, target)


def in_a_new_process(before, timed):
    script = f"import time\n{before}\nstart = time.perf_counter()\n{timed}\nprint(time.perf_counter() - start)"
    runs = (subprocess.run([sys.executable, "-c", script], capture_output=True, check=True) for _ in range(5))
    return statistics.median(float(run.stdout.split()[-1]) for run in runs)


def load_rows():
    if not find_spec("warp"):
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "workloads.kmod")
        path.write_bytes(pipeline.build(HERE / "workloads.k", Options(targets=("cpu",), grad=True)).package)
        ours = in_a_new_process(
            "import numpy as np, kcc_runtime\nx = np.ones(8, np.float32)",
            f"kcc_runtime.load_module({str(path)!r}, 'cpu').saxpy(2.0, x, x, x.copy())",
        )
    theirs = in_a_new_process("", "import warp\nwarp.init()")
    yield Row(
        "`load_module` of the workloads and a first `cpu` launch", ours, "importing Warp, and `init`", theirs, 0.1
    )


def measure(name):
    """The rows for one device."""
    device = kcc.get_device(name)
    options = Options(targets=(device.target,), features=device.features, grad=True, kernels=("saxpy", "step"))
    data = pipeline.build(Source("overheads.k", "overheads.k", SOURCE), options).package
    m, package = kcc.load_module(data, device), Package(data)
    return [*launch_rows(m, package), *graph_rows(m, package), *(load_rows() if device.target == "cpu" else ())]


def duration(seconds):
    return f"{seconds * 1e6:.3g} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f} ms"


def print_rows(rows):
    print("\n| Measure | kcc | Baseline | Its time | Ratio | Target |\n|---|---|---|---|---|---|")
    for row in rows:
        target = "" if row.target is None else f"at most {row.target:.3g}"
        times = f"{duration(row.seconds)} | {row.baseline} | {duration(row.baseline_seconds)}"
        print(f"| {row.measure} | {times} | {row.seconds / row.baseline_seconds:.3g} | {target} |")


@click.command(help=__doc__)
@click.option("--on", "devices", multiple=True, default=["auto"], help="A device to measure; give it again for more.")
def main(devices):
    print_rows([row for device in devices for row in measure(device)])


if __name__ == "__main__":
    main()
