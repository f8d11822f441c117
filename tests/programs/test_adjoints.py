"""What a program's adjoint keeps and runs again, its rules, and what it refuses."""

import math
import pickle
import re
import weakref
from itertools import accumulate

import numpy as np
import pytest

import kcc
from kcc.diagnostics import CompileError
from language.programs import built, close, f32, randoms, same, zeros

LOOPS = """
kernel advance(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i] + 0.001 * sin(x[i - 1]); }
program once(x: mut f32[n]) { var y: f32[n]; advance(x, y); x = y; }

program counted(steps: i32, x: mut f32[n]) { for _ in 0..steps { once(x); } }
program unbounded(steps: i32, x: mut f32[n]) {
    var left: i32[];
    left = steps;
    while left[] > 0 { once(x); left[] -= 1; }
}
program nested(steps: i32, x: mut f32[n]) { for _ in 0..steps / 10 { for _ in 0..10 { once(x); } } }
program few(steps: i32, x: mut f32[n]) { @checkpoints(4) for _ in 0..steps { once(x); } }

kernel drift(v: f32[n], x: mut f32[n]) for i in 0..n { x[i] += v[i]; }
program linear(steps: i32, x: mut f32[n]) { var v = x; for _ in 0..steps { drift(v, x); } }
"""
CELLS = 1024


class Meter:
    """The most states that the device has held at once."""

    def __init__(self, device, monkeypatch):
        self.held = self.most = 0
        allocate = device.driver.allocate

        def counted(size):
            memory = allocate(size)
            self.add(size // (4 * CELLS))
            weakref.finalize(memory, self.add, -(size // (4 * CELLS)))
            return memory

        monkeypatch.setattr(device.driver, "allocate", counted)

    def add(self, states):
        self.held += states
        self.most = max(self.most, self.held)


def reversed_with(name, steps, monkeypatch):
    """The gradient, the states that were held, and how many times a step ran."""
    m = pickle.loads(pickle.dumps(built(LOOPS, "cpu", grad=True)))  # whose pools are empty
    x = kcc.array(randoms(CELLS), device="cpu", requires_grad=True)
    meter = Meter(m.device, monkeypatch)
    with kcc.profile() as profile:
        with kcc.Tape() as tape:
            m[name](steps, x)
        tape.backward(grads={x: 1})
    return x.grad.numpy(), meter.most, sum(row.launches for row in profile.rows if row.name == "advance")


def gradient(steps):
    path, g = [randoms(CELLS).astype(float)], np.ones(CELLS)
    for _ in range(steps):
        path.append(path[-1] + 0.001 * np.sin(np.roll(path[-1], 1)))
    for x in reversed(path[:-1]):
        g = g + 0.001 * np.cos(x) * np.roll(g, -1)
    return g


@pytest.mark.parametrize("steps", [100, 1600])
@pytest.mark.parametrize("name", ["counted", "unbounded", "nested"])
def test_a_loop_keeps_a_root_of_its_steps_and_runs_each_at_most_twice(name, steps, monkeypatch):
    found, states, runs = reversed_with(name, steps, monkeypatch)
    close(found, gradient(steps), 1e-3)
    assert states <= 3 * math.sqrt(steps) + 12 and steps <= runs <= 2 * steps


def test_checkpoints_can_be_limited(monkeypatch):
    found, states, runs = reversed_with("few", 100, monkeypatch)
    close(found, gradient(100), 1e-3)
    assert states <= 4 + 8 and runs <= 6 * 100


def test_a_linear_loop_keeps_nothing(monkeypatch):
    found, states, _ = reversed_with("linear", 400, monkeypatch)
    same(found, np.full(CELLS, 401))
    assert states <= 5


QUEUE = """
kernel queue(next: mut i32[], order: mut i32[n]) for i in 0..n { order[atomic_add(next[], 1)] = i; }
program shuffled(x: mut f32[n]) {
    for _ in 0..30 {
        var next: i32[];
        var order: i32[n];
        var old = x;
        queue(next, order);
        kernel for i in 0..n { x[i] = sin(old[order[i]]); }
    }
}
"""


def test_a_launch_that_depends_on_the_order_of_threads_runs_once():
    m, x = kcc.compile(QUEUE, grad=True, device="cpu"), kcc.ones(9, device="cpu", requires_grad=True)
    with kcc.profile() as profile:
        with kcc.Tape(memory=1 << 20) as tape:
            m.shuffled(x)
        tape.backward(grads={x: 1})
    assert sum(row.launches for row in profile.rows if row.name == "queue") == 30
    path = accumulate(range(29), lambda y, _: np.sin(y), initial=1.0)
    close(x.grad.numpy(), np.prod(np.cos(list(path))))


RULES = """
kernel root(c: f32[n], x: mut f32[n]) for i in 0..n { x[i] = detach(sqrt(c[i])); }
@adjoint(root) kernel root_back(c: f32[n], x: mut f32[n]) for i in 0..n {
    c.grad[i] += x.grad[i] / (2 * x.result[i]);
    x.grad[i] = 0;
}
@tangent(root) program root_dot(c: f32[n], x: mut f32[n]) {
    kernel for i in 0..n { x.tangent[i] = c.tangent[i] / (2 * x.result[i]); }
}
program fourth(c: f32[n], x: mut f32[n]) { var t: f32[n]; root(c, t); root(t, x); }
"""


@pytest.mark.parametrize(("name", "power"), [("root", 0.5), ("fourth", 0.25)])
def test_rules_stand_in_for_derivatives(device, name, power):
    m, c = built(RULES, device, grad=True, forward=True), f32([16, 81])
    slope = power * c ** (power - 1)
    m[name].grad(c, zeros(2), grads={"c": (dc := zeros(2)), "x": (dx := f32([1, 1]))})
    close([dc, dx], [slope, [0, 0]])
    m[name].jvp(c, x := zeros(2), tangents={"c": f32([1, 1]), "x": (tx := f32([9, 9]))})
    close([x, tx], [c**power, slope])
    assert not hasattr(m, "root_back")


def test_a_rule_gets_the_result_that_the_tape_saw():
    m = built(RULES, "cpu", grad=True)
    c, x = kcc.array([16.0], device="cpu", requires_grad=True), kcc.zeros(1, device="cpu")
    with kcc.profile() as profile:
        with kcc.Tape() as tape:
            m.fourth(c, x)
        tape.backward(grads={x: 1})
    assert sum(row.launches for row in profile.rows if row.name == "root") == 2
    close(c.grad.numpy(), [1 / 32])


SCALE = "kernel scale(by: f32, x: mut f32[n]) for i in 0..n { x[i] *= by; }\n"
CUT = {
    "which would cut its gradient": SCALE + "program p(s: f32[], x: mut f32[n]) { let by = 2 * s[];\nscale(by, x); }",
    "under `@nograd`": "@nograd " + SCALE + "program p(x: mut f32[n]) {\nscale(2, x); }",
    "would cut the derivative of `w`": """program run(f: kernel(x: mut f32[n]), x: mut f32[n]) { f(x); }
        @adjoint(run) program back(f: kernel(x: mut f32[n]), x: mut f32[n]) {} program p(w: f32[], x: mut f32[n]) {
        run(kernel(y: mut f32[n]) for i in 0..n { y[i] += w[]; }, x); }""",
}


@pytest.mark.parametrize("message", CUT)
def test_a_gradient_that_would_be_cut_is_an_error(message):
    with pytest.raises(CompileError, match=rf"<source>:3:\d+: error: .*{re.escape(message)}"):
        kcc.compile(CUT[message], grad=True, device="cpu")


def test_a_read_float_may_steer_or_be_detached():
    source = SCALE + "program p(s: f32[], x: mut f32[n]) { if s[] > 1 { scale(detach(s[]), x); } }"
    m = kcc.compile(source, grad=True, device="cpu")
    m.p.grad(f32(3), zeros(1), grads={"s": (ds := zeros()), "x": (dx := f32([1]))})
    assert (ds, dx) == (0, 3)
