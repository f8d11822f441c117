"""Times custom ops for models, forward and adjoint, beside PyTorch in f32, and checks kcc's results against its.

NAMES, such as `flash` or `hash*`, choose ops. kcc's adjoint leaves out the zeroing of its gradients, which PyTorch's
backward pass includes.
"""

import time
from functools import partial

import click
import dispatches
import suite
import tables
import torch
import worker
from ml_ops import OPS

import kcc

SOURCE = suite.HERE / "ml.k"
OUTPUT_TOLERANCE, GRADIENT_TOLERANCE = 1e-3, 5e-3
LONG_RUN = 500


def synchronise(device):
    if device.target == "cuda":
        torch.cuda.synchronize()
    device.synchronize()


def once(device, work):
    synchronise(device)
    if device.target == "cpu":
        start = time.perf_counter()
        work()
        synchronise(device)
        return 1e3 * (time.perf_counter() - start)
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    torch.cuda._sleep(1_000_000)  # keeps the GPU busy while Python launches, so that the host's time is left out
    start.record()
    work()
    end.record()
    synchronise(device)
    return start.elapsed_time(end)


def median(device, work, prepare=lambda: None):
    def prepared():
        prepare()
        return once(device, work)

    return suite.median_milliseconds(prepared, LONG_RUN)


def relative_error(found, expected):
    return ((found.double() - expected.double()).norm() / expected.double().norm().clamp_min(1e-30)).item()


class InTorch:
    def __init__(self, device, op, convert=lambda tensor: tensor):
        self.device, self.op = device, op
        self.leaves = {name: convert(each).detach().requires_grad_(name in op.wrt) for name, each in op.inputs.items()}
        self.output = op.reference(**self.leaves)

    def gradients(self, output, seed, **keywords):
        leaves = [self.leaves[name] for name in self.op.wrt]
        return torch.autograd.grad(output, leaves, seed.to(output.dtype), **keywords)

    def backward(self, seed):
        return self.gradients(self.output, seed, retain_graph=True)

    def milliseconds(self, seed):
        works = (lambda: self.op.reference(**self.leaves), lambda: self.backward(seed))
        return [median(self.device, work) for work in works]

    def compiled_milliseconds(self, seed):
        compiled = torch.compile(self.op.reference, dynamic=False)
        both = median(self.device, lambda: self.gradients(compiled(**self.leaves), seed))
        forward = median(self.device, lambda: compiled(**self.leaves))
        return [forward, both - forward]


class InKcc:
    """It launches on the memory of PyTorch's tensors."""

    def __init__(self, kernel, op, seed):
        self.kernel, self.op, self.seed, self.device = kernel, op, seed, kernel.device
        self.output = torch.zeros_like(seed)
        self.gradients = {name: torch.zeros_like(op.inputs[name]) for name in op.wrt} | {op.out: seed.clone()}
        synchronise(self.device)
        self.arrays = {name: kcc.from_dlpack(each) for name, each in (op.inputs | {op.out: self.output}).items()}
        self.grads = {name: kcc.from_dlpack(each) for name, each in self.gradients.items()}

    def forward(self):
        self.kernel(**self.arrays)

    def adjoint(self, wrt=None):
        self.kernel.grad(**self.arrays, grads={name: self.grads[name] for name in (*(wrt or self.op.wrt), self.op.out)})

    def restore_seed(self):
        """The adjoint clears it."""
        self.gradients[self.op.out].copy_(self.seed)

    def adjoint_milliseconds(self, wrt=None):
        return median(self.device, lambda: self.adjoint(wrt), self.restore_seed)

    def errors(self, output, gradients):
        self.forward()
        self.adjoint()
        synchronise(self.device)
        found = [relative_error(self.gradients[name], each) for name, each in zip(self.op.wrt, gradients, strict=True)]
        return [relative_error(self.output, output), torch.tensor(found).max().item()]  # which keeps a NaN


def extra_times(ours, theirs):
    op, seed = ours.op, ours.seed
    found = {f"adjoint for {part}": [ours.adjoint_milliseconds(part.split("+"))] for part in op.parts}
    if ours.device.target == "cuda" and op.rival == "bf16":
        found["PyTorch in bf16"] = InTorch(ours.device, op, torch.Tensor.bfloat16).milliseconds(seed)
    if ours.device.target == "cuda" and op.rival == "compiled":
        found["torch.compile"] = theirs.compiled_milliseconds(seed)
    return "; ".join(f"{label} {tables.numbers(times)}" for label, times in found.items())


def measure(name, module, baseline, small, profile, extras):
    """Its line, and the cells that follow its times."""
    device = module.device
    torch.cuda.empty_cache()
    torch.manual_seed(0)
    with torch.device(device.target):
        op = OPS[name](small)
    theirs = InTorch(device, op)
    seed = torch.randn(theirs.output.shape, device=device.target)
    ours = InKcc(module[name], op, seed)
    errors = ours.errors(theirs.output.detach(), theirs.backward(seed))
    right = errors[0] < OUTPUT_TOLERANCE and errors[1] < GRADIENT_TOLERANCE
    times = [median(device, ours.forward), ours.adjoint_milliseconds()]
    line = suite.Line(name, times, errors, right, torch=theirs.milliseconds(seed))
    if baseline:
        earlier = InKcc(baseline[name], op, seed)
        line.baseline = [median(device, earlier.forward), earlier.adjoint_milliseconds()]
    if profile:
        launches = {"forward": ours.forward, "adjoint": ours.adjoint}
        line.profiles = {way: dispatches.profile(device, each, ours.restore_seed) for way, each in launches.items()}
    cells = [tables.number(line.derivative_cost), tables.numbers(line.torch), tables.numbers(line.over(line.torch))]
    return line, cells + ([extra_times(ours, theirs)] if extras else [])


def measurer(device, package, baseline, *choices):
    module, baseline = kcc.load_module(package, device), baseline and kcc.load_module(baseline, device)
    torch.set_num_threads(1)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False  # like for like
    return lambda name: measure(name, module, baseline, *choices)


def summary_rows(title, lines):
    costs = {line.name: line.derivative_cost for line in lines if line.name != "flash"}
    flash = [f"flash {tables.number(line.derivative_cost)}" for line in lines if line.name == "flash"]
    result = "; ".join(([suite.mean_and_worst(costs)] if costs else []) + flash)
    return [[f"{title}: adjoint ÷ forward, geometric mean; worst", result], *suite.baseline_rows(lines)]


@click.command(help=__doc__)
@click.option("--extras", is_flag=True, help="Also time some gradients alone, and on cuda torch.compile or bf16.")
@suite.torch_options
def main(extras, on, small, package, baseline, names, profile, limit, summary):
    (device, small), names = suite.device_and_size(on, small), suite.choose(names, list(OPS))
    print(f"\n{SOURCE.name}, {suite.hardware(device)}, with PyTorch {torch.__version__}.")
    print("Forward / adjoint in ms. ✗ marks a wrong result.")
    make = partial(measurer, device, package or suite.build(SOURCE, [device], names), baseline, small, profile, extras)
    headings = ["Op", "kcc", "Adjoint ÷ forward", "PyTorch", "kcc ÷ PyTorch", *(["Others"] if extras else [])]
    table, lines = suite.Table(headings, baseline), []
    for name, (line, cells) in worker.results(make, names, limit, table.fail):
        table.add(name, line, cells)
        lines.append(line)
    tables.conclude(summary_rows(suite.title(SOURCE, device, small), lines), table.wrong, summary)


if __name__ == "__main__":
    main()
