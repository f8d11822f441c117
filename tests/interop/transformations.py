"""Random sequences of a framework's transformations, applied to a kernel and to the same function in its own operators.

Every function here takes three vectors and returns one, and so does every transformation of it. A new function is made
from any earlier one, so that one process meets the same compiled function under different transformations.

    PYTHONPATH=tests python -m interop.transformations jax --seeds 20
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

import kcc

SOURCE = """
kernel product(a: f32[n], b: f32[n], y: mut f32[n]) for i in 0..n { y[i] = y[i] * sin(a[i]) + a[i] * b[i] * b[i]; }

kernel two(a: f32[n], b: f32[n], y: mut f32[n], total: mut f32[]) for i in 0..n {
    y[i] = exp(a[i] * b[(i + 1) % n]);
    total[] += a[i] * a[i] * b[i];
}

kernel steps(count: i32, a: f32[n], weight: nograd f32[n], y: mut f32[n]) for i in 0..n {
    for _ in 0..count { y[i] = sin(y[i] * a[i]) + weight[i]; }
}
"""
SIZE = 3


class Function(NamedTuple):
    ours: Callable
    theirs: Callable
    steps: tuple[str, ...]
    modes: tuple[str, ...] = ()
    """Of its derivatives so far."""


@cache
def _module(device):
    return kcc.compile(SOURCE, second=True, device=device, optimise=False)


def _kernels(device, function, xp, detach):
    m = _module(device)
    product, two, steps = function(m.product), function(m.two), function(m.steps)

    def our_two(a, b, c):
        y, total = two(a, b)
        return y * total + c

    def their_steps(a, b, c):
        for _ in range(3):
            c = xp.sin(c * a) + detach(b)
        return c

    return [
        Function(lambda a, b, c: product(a, b, c), lambda a, b, c: c * xp.sin(a) + a * b * b, ("product",)),
        Function(lambda a, b, c: product(a, a) + b, lambda a, b, c: a * a * a + b, ("product, repeated",)),
        Function(our_two, lambda a, b, c: xp.exp(a * xp.roll(b, -1)) * (a * a * b).sum() + c, ("two",)),
        Function(lambda a, b, c: steps(3, a, b, c), their_steps, ("steps",)),
    ]


def _partly(f, arguments, chosen):
    """`f` as a function of the chosen arguments, and those arguments."""

    def of_chosen(*values):
        given = dict(zip(chosen, values, strict=True))
        return f(*[given.get(at, argument) for at, argument in enumerate(arguments)])

    return of_chosen, tuple(arguments[at] for at in chosen)


def _weighted(parts):
    return sum(part * (at + 1) for at, part in enumerate(parts))


def _functional(grad, jvp, vmap, xp, seed):
    """JAX and `torch.func` spell these alike."""

    def reverse(f, chosen):
        return lambda *arguments: _weighted(grad(lambda *each: (f(*each) * seed).sum(), chosen)(*arguments))

    def forward(f, chosen):
        def tangent(*arguments):
            of_chosen, values = _partly(f, arguments, chosen)
            return jvp(of_chosen, values, tuple(seed + at for at in chosen))[1]

        return tangent

    def batch(f, chosen):
        def both(*arguments):
            of_chosen, values = _partly(f, arguments, chosen)
            return _weighted(vmap(of_chosen, 1)(*[xp.stack([value, value / 2], 1) for value in values]))

        return both

    return {"grad": ("reverse", reverse), "jvp": ("forward", forward), "vmap": (None, batch)}


class Jax:
    def __init__(self, device):
        import jax

        self.array = partial(jax.device_put, device=jax.devices(device)[0])
        self.kernels = _kernels(device, kcc.jax.function, jax.numpy, jax.lax.stop_gradient)

        def scan(f, _):
            return lambda a, b, c: jax.lax.scan(lambda c, _: (f(a, b, c) / 4, None), c, length=2)[0]

        self.transformations = _functional(jax.grad, jax.jvp, jax.vmap, jax.numpy, np.float32([1, -0.5, 0.25])) | {
            "jit": (None, lambda f, _: jax.jit(f)),
            "checkpoint": (None, lambda f, _: jax.checkpoint(f)),
            "scan": (None, scan),
        }

    def run(self, f, arguments):
        return np.asarray(f(*map(self.array, arguments)))


class Torch:
    def __init__(self, device):
        import torch
        from torch.autograd import forward_ad
        from torch.utils.checkpoint import checkpoint

        self.array = partial(torch.tensor, device=device)
        self.reset = torch.compiler.reset
        self.kernels = _kernels(device, kcc.torch.function, torch, torch.detach)
        seed = self.array([1, -0.5, 0.25])

        def backward(f, chosen):
            def gradient(*arguments):
                of_chosen, values = _partly(f, arguments, chosen)
                values = [each.clone() if each.requires_grad else each.clone().requires_grad_() for each in values]
                loss = (of_chosen(*values) * seed).sum() + 0 * sum(values).sum()
                return _weighted(torch.autograd.grad(loss, values, create_graph=True))

            return gradient

        def dual(f, chosen):
            def tangent(*arguments):
                of_chosen, values = _partly(f, arguments, chosen)
                with forward_ad.dual_level():
                    duals = [forward_ad.make_dual(value, seed + at) for at, value in enumerate(values)]
                    return forward_ad.unpack_dual(of_chosen(*duals) + sum(duals)).tangent

            return tangent

        self.transformations = _functional(torch.func.grad, torch.func.jvp, torch.vmap, torch, seed) | {
            "backward": ("reverse", backward),
            "dual": ("forward", dual),
            "compile": (None, lambda f, _: torch.compile(f, backend="aot_eager")),
            "checkpoint": (None, lambda f, _: lambda *arguments: checkpoint(f, *arguments, use_reentrant=False)),
        }

    def run(self, f, arguments):
        self.reset()  # the wrappers above share their code, and so would soon pass the limit on recompilations
        return f(*map(self.array, arguments)).detach().cpu().numpy()


FRAMEWORKS = {"jax": Jax, "torch": Torch}


def check(framework, seed, count, depth=4):
    """Makes `count` functions, and counts the outcomes. A wrong answer, or a needless refusal, is an error."""
    choose, numbers = random.Random(seed), np.random.default_rng(seed)
    functions, outcomes = [choose.choice(framework.kernels)], Counter()
    while outcomes.total() < count:
        old = choose.choice(functions[-3:] if choose.random() < 0.5 else functions)
        name, (mode, transform) = choose.choice(list(framework.transformations.items()))
        chosen = tuple(sorted(choose.sample(range(3), choose.randint(1, 3))))
        modes = old.modes + (mode,) * bool(mode)
        if len(modes) > 2:
            continue
        new = Function(
            transform(old.ours, chosen), transform(old.theirs, chosen), (*old.steps, f"{name}{chosen}"), modes
        )
        outcome = _compare(framework, new, numbers.uniform(-1, 1, (3, SIZE)).astype(np.float32), seed)
        outcomes[outcome] += 1
        if outcome == "same" and len(new.steps) <= depth:
            functions.append(new)
    return outcomes


def _compare(framework, function, arguments, seed):
    story = f"seed {seed}: {' then '.join(function.steps)}"
    try:
        expected = framework.run(function.theirs, arguments)
    except Exception:
        return "the framework refuses"
    try:
        got = framework.run(function.ours, arguments)
    except Exception as error:
        if function.modes == ("forward", "forward") and "need reverse mode once" in str(error):
            return "refused"
        raise AssertionError(story) from error
    np.testing.assert_allclose(got, expected, rtol=2e-4, atol=2e-5, err_msg=story)
    return "same"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("framework", choices=FRAMEWORKS)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--on", default="cpu")
    options = parser.parse_args()
    chosen_framework = FRAMEWORKS[options.framework](options.on)
    print(dict(sum((check(chosen_framework, seed, 25) for seed in range(options.seeds)), Counter())))
