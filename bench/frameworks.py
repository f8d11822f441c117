"""Times kcc inside PyTorch, and its tape, each beside its baseline in the same run."""

import statistics

import click
import torch
import torch.nn.functional as F
from overheads import Row, host_seconds, print_rows

import kcc

ITEMS, STEPS, CELLS = 256, 1000, 256
SOURCE = """
kernel swiglu<E: f32 | bf16>(a: E[r, d], b: E[r, d], y: mut E[r, d]) for i in 0..r, j in 0..d {
    let x = f32(a[i, j]);
    y[i, j] = E(x / (1 + exp(-x)) * f32(b[i, j]));
}
kernel rmsnorm(x: bf16[r, d], w: bf16[d], y: mut bf16[r, d]) for i in 0..r, t in threads(256) {
    var squares = 0.0;
    for j in t..d step 256 { squares += f32(x[i, j]) * f32(x[i, j]); }
    let scale = rsqrt(group_sum(squares) / f32(d) + 1e-6);
    for j in t..d step 256 { y[i, j] = bf16(f32(x[i, j]) * scale * f32(w[j])); }
}
kernel step(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i] - 0.001 * x[i] * x[i]; }
kernel decay(x: mut f32[n]) for i in 0..n { x[i] -= 0.001 * x[i] * x[i]; }
"""


def swiglu(a, b):
    return F.silu(a) * b


def rmsnorm(x, w):
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().mean(-1, keepdim=True) + 1e-6) * w.float()).to(x.dtype)


@torch.library.custom_op("bench::swiglu", mutates_args=())
def custom_swiglu(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return swiglu(a, b)


@torch.library.custom_op("bench::swiglu_backward", mutates_args=())
def custom_backward(seed: torch.Tensor, a: torch.Tensor, b: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    return torch.ops.aten.silu_backward(seed * b, a), seed * F.silu(a)


custom_swiglu.register_autograd(
    lambda context, seed: custom_backward(seed, *context.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def with_backward(function, inputs, seed):
    return lambda: torch.autograd.grad(function(*inputs), inputs, seed)


def tiny_rows(m):
    device, ours, theirs = m.device, kcc.torch.function(m.swiglu), "a `custom_op` in Python"
    *inputs, seed = (torch.randn(4, 32, device=device.target, requires_grad=number < 2) for number in range(3))
    torch.testing.assert_close(*(with_backward(each, inputs, seed)() for each in (ours, custom_swiglu)))
    times = host_seconds(device, lambda: ours(*inputs), lambda: custom_swiglu(*inputs), rounds=12)
    yield Row(f"`{device}`: a tiny op", times[0], theirs, times[1], 1)
    times = host_seconds(device, *(with_backward(each, inputs, seed) for each in (ours, custom_swiglu)), rounds=12)
    yield Row(f"`{device}`: a tiny op, with its backward", times[0], theirs, times[1], 1)

    batch, arrays = (
        torch.randn(ITEMS, 4, 32, device=device.target),
        [kcc.ones((4, 32), device=device) for _ in range(3)],
    )
    torch.testing.assert_close(torch.vmap(ours)(batch, batch), swiglu(batch, batch))

    def directly():
        for _ in range(ITEMS):
            m.swiglu(*arrays)

    times = host_seconds(device, lambda: torch.vmap(ours)(batch, batch), directly, batch=1)
    yield Row(f"`{device}`: `vmap` over {ITEMS} items", times[0], f"{ITEMS} direct launches", times[1], 2)


def tape_rows(m):
    device = m.device
    states = [kcc.ones(CELLS, device=device, requires_grad=not number) for number in range(STEPS + 1)]

    def through_states():
        for number in range(STEPS):
            m.step(states[number], states[number + 1])
        return states[-1]

    def in_place():
        for _ in range(STEPS):
            m.decay(states[0])
        return states[0]

    for name, launches in (("through new arrays", through_states), ("in place", in_place)):

        def taped(launches=launches):
            with kcc.Tape() as tape:
                last = launches()
            tape.backward(grads={last: 1})

        times = host_seconds(device, taped, lambda launches=launches: (launches(), launches()), batch=1, rounds=20)
        measure = f"`{device}`: a tape of {STEPS:,} launches {name}, recorded and run back"
        yield Row(measure, times[0], f"{2 * STEPS:,} plain launches", times[1], 5)


def seconds_and_peak(work):
    """The GPU's time for a pass, and the memory that it takes beyond its inputs."""
    times = []
    for _ in range(12):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        torch.cuda._sleep(3_000_000)  # keeps the GPU busy while Python launches
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / 1e3)
    return statistics.median(times[2:]), torch.cuda.max_memory_allocated() - before


def large_rows(m):
    for reference, second in ((swiglu, (16384, 4096)), (rmsnorm, (4096,))):
        shapes, name = ((16384, 4096), second, (16384, 4096)), reference.__name__
        *inputs, seed = (torch.randn(shape, device="cuda", dtype=torch.bfloat16) for shape in shapes)
        inputs = [each.requires_grad_() for each in inputs]
        passes = [with_backward(each, inputs, seed) for each in (kcc.torch.function(m[name]), torch.compile(reference))]
        for ours, theirs in zip(*(each() for each in passes), strict=True):
            assert (ours.float() - theirs.float()).norm() < 0.01 * theirs.float().norm()
        (ours, our_peak), (theirs, their_peak) = map(seconds_and_peak, passes)
        measure = f"`cuda`: {name} in `bf16`, with its backward"
        yield Row(
            f"{measure}; peak memory {our_peak / their_peak:.3f} of the baseline's",
            ours,
            "`torch.compile`",
            theirs,
            1.15,
        )


@click.command(help=__doc__)
@click.option("--on", "devices", multiple=True, help="The default is cpu, and cuda if there is one.")
def main(devices):
    torch.set_num_threads(1)
    rows = []
    for device in devices or ["cpu", *["cuda"] * torch.cuda.is_available()]:
        m = kcc.compile(SOURCE, grad=True, device=device)
        rows += [*tiny_rows(m), *tape_rows(m), *(large_rows(m) if device == "cuda" else ())]
    print_rows(rows)


if __name__ == "__main__":
    main()
