"""To its caller a program is a kernel."""

import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import kcc
from language.programs import built, close, f32, i32, randoms, same, zeros

PROGRAMS = Path(__file__).with_name("programs.k")


@pytest.fixture
def m(device):
    return built(PROGRAMS, device, grad=True)


def simulate(steps, u):
    prev = u
    for _ in range(steps):
        prev, u = u, 2 * u - prev + 0.1 * (np.roll(u, 1) + np.roll(u, -1) - 2 * np.sin(u))
    return u


def slopes(function, x):
    return [(function(x + step) - function(x - step)) / 2e-6 for step in 1e-6 * np.eye(len(x))]


@pytest.mark.parametrize("steps", [0, 1, 23])
def test_values_and_gradients(m, steps):
    start = randoms(7)
    m.simulate(steps, u := start.copy(), loss := zeros())
    close(u, simulate(steps, start), 1e-4)
    close(loss, np.sum(u**2), 1e-4)
    m.simulate.grad(steps, start, zeros(), grads={"u": (du := zeros(7)), "loss": f32(1)})
    close(du, slopes(lambda u: np.sum(simulate(steps, u) ** 2), start), 1e-3)


def test_it_looks_like_a_kernel(m):
    assert m.simulate.__doc__ == "A string that is let go."
    pickle.loads(pickle.dumps(m.simulate))(steps=2, u=(u := np.ones(6, np.float32)[::-2]), loss=zeros())
    close(u, simulate(2, np.ones(3)))
    with pytest.raises(ValueError, match="'loss'"):
        m.simulate(1, zeros(3), zeros(2))


def test_a_loop_on_a_cell(m):
    c, x, count = f32([2, 100]), zeros(2), i32(0)
    m.heron(c, x, count)
    close(x, np.sqrt(c))
    assert count == 7
    m.heron.grad(c, x, count, grads={"c": (dc := zeros(2)), "x": f32([1, 1])})
    close(dc, 0.5 / np.sqrt(c))


@pytest.mark.parametrize("x", [[1, -2, 3, 0.5], [-1, -1], []])
def test_an_array_sized_by_a_cell(m, x):
    given, total = kcc.array(f32(x), device=m.device, requires_grad=True), kcc.zeros((), device=m.device)
    with kcc.Tape() as tape:
        m.positives(given, total)
    tape.backward(total)
    close(total.numpy(), np.sum(np.maximum(x, 0) ** 2))
    same(given.grad.numpy(), 2 * np.maximum(x, 0))


def test_a_repeated_call_allocates_nothing(m, monkeypatch):
    u, loss = (kcc.array(x, device=m.device, requires_grad=True) for x in (randoms(50), zeros()))
    count, other = kcc.zeros((), np.int32, m.device), kcc.zeros_like(u)

    def run():
        m.simulate(9, u, loss)
        m.simulate.grad(9, u, loss)
        m.heron(loss.broadcast_to(50), other, count)

    run()
    run()  # on Vulkan, a recording has argument blocks of its own
    monkeypatch.setattr(m.device.driver, "allocate", lambda size: pytest.fail(f"{size} bytes were allocated"))
    for _ in range(3):
        run()


def test_temporaries_share_memory(monkeypatch):
    stage = "{ var t: f32[n]; t = x; kernel for i in 0..n { x[i] = t[i - 1]; } }"
    m = kcc.compile(f"program p(x: mut f32[n]) {{ {f'if n > 0 {stage}' * 4} }}", device="cpu")
    x, sizes, allocate = kcc.array(np.arange(9000, dtype=np.float32), device="cpu"), [], m.device.driver.allocate
    monkeypatch.setattr(m.device.driver, "allocate", lambda size: sizes.append(size) or allocate(size))
    m.p(x)
    assert x[4].item() == 0 and sum(size >= x.nbytes for size in sizes) == 1


def test_a_capture_follows_what_the_cells_hold_at_each_replay(m):
    c, x, total = (kcc.zeros(shape, device=m.device, requires_grad=True) for shape in (2, 2, ()))
    count = kcc.zeros((), np.int32, m.device)
    with kcc.capture(m.device) as graph:
        count.fill(0)
        with kcc.Tape() as tape:
            total.fill(0)
            m.heron(c, x, count)
            m.positives(x, total)
        tape.zero()
        tape.backward(total)
    for values, iterations in (([2, 100], 7), ([1, 1], 1), ([4, 9], 5)):
        c.assign(f32(values))
        graph.replay()
        assert count.item() == iterations
        close(total.item(), sum(values))
        close(c.grad.numpy(), [1, 1])


def test_a_loop_on_a_cell_is_replayed(m, monkeypatch):
    if m.device.target not in ("cuda", "vulkan"):
        pytest.skip("it has no graphs")
    c, x, count = (kcc.array(each, device=m.device) for each in (f32([2, 100]), zeros(2), i32(0)))
    with monkeypatch.context() as patch:
        patch.setattr(type(m.device), "synchronize", lambda *_: pytest.fail("the script read a cell"))
        if m.device.target == "cuda":
            patch.setattr(m.device.driver, "download", lambda *_: pytest.fail("the host read a flag"))
        for _ in range(3):
            m.heron(c, x, count)
    assert count.item() == 21


def test_a_replay_does_not_keep_its_arrays(m):
    u, loss = kcc.zeros(5, device=m.device), kcc.zeros((), device=m.device)
    for _ in range(3):
        m.simulate(2, u, loss)
    memory = weakref.ref(u._view.storage.memory)
    del u
    m.device.synchronize()
    gc.collect()
    m.device.synchronize()
    assert memory() is None


KINDS = """
struct Body { pos: vec2, id: i32, mass: f16 }
bundle Grid { mass: f32[n], flow: vec2[n + 1], size: f32 }

kernel spread(x: f32[g.n], g: mut Grid) for i in 0..g.n { g.mass[i] += g.size * x[i]; g.flow[i + 1].y = x[i] ** 2; }

program bundles(x: f32[n], y: mut f32[n], out: mut Grid) {
    var g = Grid(n = n, size = 0.5);
    spread(x, g);
    var h = g;
    spread(g.mass, h);
    out.flow = h.flow;
    y = h.mass;
}

program structs(bodies: mut Body[n], first: mut Body[]) {
    var old = bodies;
    kernel for i in 0..n { bodies[i].pos = old[i - 1].pos * f32(old[i].mass); }
    first[] = bodies[0];
    bodies[1..] = Body(vec2(7), 3, 2);
}

@wide kernel square<T: f32 | f16>(x: indexed T[n], y: mut T[n]) for i in 0..n { y[i] = x[i] * x[i]; }

@wide program fourth<T: f32 | f16>(x: indexed T[n], y: mut T[n]) {
    var t: T[n];
    square(x, t);
    square(t, y);
}
"""


@pytest.fixture
def kinds(device):
    return built(KINDS, device, grad=True)


@pytest.mark.sampled(2)
def test_bundles(kinds):
    x, y, out = f32([2, 4]), zeros(2), {"mass": zeros(2), "flow": zeros(3, 2), "size": 1}
    kinds.bundles(x, y, out)
    same(y, [1.5, 3])
    same(out["flow"], [[0, 0], [0, 1], [0, 4]])
    grads = {"x": zeros(2), "y": f32([1, 1]), "out.flow": np.ones((3, 2), np.float32)}
    kinds.bundles.grad(x, y, out, grads=grads)
    same(grads["x"], 0.75 + x / 2)
    with pytest.raises((IndexError, ValueError), match="flow"):
        kinds.bundles(x, y, {"mass": zeros(3), "flow": zeros(4, 2), "size": 1})


@pytest.mark.sampled(2)
def test_structs(kinds):
    bodies = kcc.array(np.array([([1, 2], 5, 3), ([3, 4], 6, 0.5)], kinds.types.Body), None, kinds.device, True)
    first = kcc.zeros((), kinds.types.Body, kinds.device)
    with kcc.Tape() as tape:
        kinds.structs(bodies, first)
    same(bodies.numpy()["pos"], [[9, 12], [7, 7]])
    assert (bodies.numpy()["id"].tolist(), first.numpy()["id"]) == ([5, 3], 5)
    tape.backward(grads={first["pos"]: 1})
    same(bodies.grad.numpy()["pos"], [[0, 0], [3, 3]])
    same(bodies.grad.numpy()["mass"], [7, 0])


@pytest.mark.sampled(2)
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_generics_and_indexed_arrays(kinds, dtype):
    x, y = kcc.array([1, 2, 3], dtype, kinds.device, True), kcc.zeros(3, dtype, kinds.device)
    with kcc.Tape() as tape:
        kinds.fourth(x.indexed([2, 0, -1]), y)
    tape.backward(grads={y: 1})
    same(y.numpy(), [81, 1, 81])
    same(x.grad.numpy(), [4, 0, 216])
