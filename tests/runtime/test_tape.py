import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.testing import assert_allclose, assert_array_equal

import kcc
from kcc_runtime.kernel.overload import Launch
from kcc_runtime.launch import transfer
from kcc_runtime.tape import history
from runtime.random_tapes import check_seed, compile_steps

X = np.array([1, 2, 3, 4], np.float32)


@pytest.fixture
def x(array):
    return array(X, requires_grad=True)


def square(m, x, out):
    m.product(x[None], x[None], out[None])


@pytest.mark.sampled(3)
def test_random_tapes(device):
    modules = compile_steps(device)
    for seed in range(60 if device.target in ("cpu", "cuda") else 12):
        check_seed(modules, seed)


def test_backward_twice_and_zero(m, x, zeros):
    y, loss = zeros(4), zeros(())
    with kcc.Tape() as tape:
        square(m, x, y)
        square(m, y, x)
        m.weigh(x, np.ones(4, np.float32), loss)
    for times in (1, 2):
        tape.backward(loss)
        assert_array_equal(x.grad, times * 8 * X**7)
    assert_array_equal([x, y], [X**4, X**2])
    tape.zero()
    assert_array_equal(x.grad, 0 * X)


def test_only_what_is_needed_and_destroyed_is_saved(m, x, array, zeros):
    y, z, plain = zeros(4), zeros(4), array(X)
    with kcc.Tape() as tape:
        m.shift(x, y)  # linear, so its adjoint takes no values
        x.fill(0)
        square(m, plain, z)  # nothing that it reads wants a gradient
        plain.fill(0)
        square(m, y[::2], z[::2])
        square(m, y[::2], z[1::2])
        y[1::2].fill(0)
        assert tape.saved_bytes == 0
        y.fill(0)
        y.fill(1)
        assert tape.saved_bytes == 8
    tape.backward(grads={z: 1})
    assert_array_equal(x.grad, [0, 8, 0, 16])


@pytest.mark.parametrize("write", ["fill", "launch", "adjoint", "graph", "thread"])
def test_a_later_write_to_what_is_needed_raises(m, x, zeros, write):
    y, other = zeros(4), zeros(4)
    for _ in range(3):
        m.shift(other, x[:])
    with kcc.capture(m.device) as graph:
        x[3:].fill(1)
    with kcc.Tape() as tape:
        square(m, x, y)
    y.fill(0)
    tape.backward(grads={y: 1})
    writes = {
        "fill": lambda: x[0].fill(1),
        "launch": lambda: m.shift(other, x[:]),
        "adjoint": lambda: m.shift.grad(y, y, grads={"x": x}),
        "graph": graph.replay,
        "thread": lambda: ThreadPoolExecutor(1).submit(x.fill, 1).result(),
    }
    writes[write]()
    with pytest.raises(kcc.Error, match="overwritten outside the tape's block"):
        tape.backward(grads={y: 1})


def test_entering_again_adds_to_the_tape_until_it_is_reset(m, x, zeros):
    y, z, tape = zeros(4), zeros(4), kcc.Tape()
    with tape:
        m.shift(x, y)
    with tape:
        m.saxpy(2, y, z)
    tape.backward(grads={z: X})
    assert_array_equal(x.grad, 2 * np.roll(X, -1))
    y.fill(0)
    with tape:
        m.saxpy(2, y, z)
    with pytest.raises(kcc.Error, match="a write that the tape did not record"):
        tape.backward(grads={z: X})
    tape.reset()
    assert len(tape) == 0


def test_memory_that_is_shared_with_another_library_is_copied(on_cpu):
    data, between, out = X.copy(), np.zeros(4, np.float32), kcc.zeros(4, device="cpu")
    x, late = kcc.from_dlpack(data, requires_grad=True), kcc.array(X, device="cpu")
    with kcc.Tape() as tape:
        square(on_cpu, x, kcc.from_dlpack(between))
        on_cpu.product(kcc.from_dlpack(between[None]), late[None], out[None])
    shared = np.from_dlpack(late[:1])
    data[:] = between[:] = np.nan
    if shared.flags.writeable:
        shared[:] = np.nan
    tape.backward(grads={out: 1})
    assert_array_equal(x.grad, 2 * X * X)


def test_a_gradient_cannot_pass_through_numpy(m, x, zeros):
    between, y, z = np.zeros(4, np.float32), zeros(4), zeros(4)
    with kcc.Tape() as tape:
        m.shift(x, between)
        m.shift(between, y)
        m.shift(x, z)
    tape.backward(grads={z: 1})
    with pytest.raises(kcc.Error, match="a NumPy array, argument 'x' of kernel 'shift'"):
        tape.backward(grads={y: 1, z: 1})
    assert_array_equal(x.grad, [1] * 4)


def test_a_nograd_kernel_raises_only_if_a_gradient_has_to_pass(m, x, array, zeros):
    constant, reused, y = zeros(4), zeros(4), zeros(4)
    with kcc.Tape() as tape:
        m.opaque(array(X), constant)
        m.opaque(x, reused)
        m.product(x[None], constant[None], reused[None])
        m.opaque(x, y)
    tape.backward(grads={reused: 1})
    assert_array_equal(x.grad, 2 * X)
    with pytest.raises(kcc.Error, match="kernel 'opaque' is marked @nograd"):
        tape.backward(grads={y: 1})


def test_a_paused_launch_writes_constants(m, x, array, zeros):
    y, z, far = zeros(4), zeros(4), array([0.0, 1, 3, 6, 10])
    with kcc.Tape() as tape:
        m.shift(x, y)
        m.shift(x, z)
        with tape.pause():
            m.saxpy(5, x, y)
            m.differences(3, far, y)
            m.swap(z[:2], z[2:])
    tape.backward(grads={y: X})
    assert_array_equal(x.grad, [2, 3, 0, 1])
    with pytest.raises(kcc.Error, match="paused launch of kernel 'swap'"):
        tape.backward(grads={z: X})


def test_hand_written_steps(m, x, zeros):
    y = zeros(4)

    def exp_back():
        x.grad.assign(x.grad.numpy() + y.grad.numpy() * y.numpy())

    with kcc.Tape() as tape:
        y.assign(np.exp(x.numpy()))
        tape.record(exp_back, reads=[x], writes=[y])
        with tape.pause():
            m.swap(y[:2], y[2:])
        tape.record(lambda: m.swap(y.grad[:2], y[2:].grad), reads=[y], writes=[y])
    tape.backward(grads={y: X})
    assert_allclose(x.grad, np.exp(X) * np.roll(X, 2))
    assert_allclose(y, np.roll(np.exp(X), 2))
    assert y.grad is None

    with kcc.Tape() as tape:
        tape.record(exp_back, reads=[x], writes=[y])
        with pytest.raises(kcc.Error, match="after the work"):
            y.assign(X)


def test_a_hand_written_step_answers_only_for_what_it_lists(m, x, zeros):
    y = zeros(4)
    with kcc.Tape() as tape:
        y.assign(x)
        with tape.pause():
            y.fill(1)
        tape.record(lambda: None, reads=[], writes=[y[:2]])
    tape.backward(grads={y: 1})
    assert_array_equal(x.grad, 0 * X)


def test_a_nograd_indexed_write_never_cuts_its_whole_base():
    m = kcc.compile("kernel pin(x: nograd mut indexed f32[n]) for i in 0..n { x[i] = 0; }", grad=True, device="cpu")
    x = kcc.array(X, device="cpu", requires_grad=True)
    with kcc.Tape() as tape:
        m.pin(x.indexed([0]))
    with pytest.raises(kcc.Error, match="nograd indexed"):
        tape.backward(grads={x: 1})


def test_half_floats_structs_and_bundles(m, array, zeros):
    half, copied = array(X.astype(bfloat16), requires_grad=True), zeros(4, bfloat16)
    bodies = array(np.array([(True, (3, 0, 0), 0.5, 1)] * 2, m.types.Body), requires_grad=True)
    cloth = m.types.Cloth.zeros(n=2, dt=2.0)
    with kcc.Tape() as tape:
        m.copy(half[::-1], copied)
        twin = bodies.copy()
        m.charge(array([4.0]), twin[1:])
        cloth.vel.assign(twin["pos"])
        m.advance(cloth)
    tape.backward(grads={copied: X + 0.001, cloth.pos: 1})
    assert_array_equal(half.grad.numpy(), X[::-1] + 0.001, strict=True)
    assert bodies.grad["pos"].numpy().tolist() == [[2, 2, 2], [6, 0, 2]]
    assert bodies.grad["charge"].numpy().tolist() == [0, 24]


def test_indices_that_change_later_and_zero_for_a_base(m, x, array, zeros):
    rows, y = array([3, 3, 0]), zeros((3, 1))
    with kcc.Tape() as tape:
        m.gather(x[:, None].indexed(rows), y)
        rows.fill(1)
    tape.backward(grads={y: 1})
    assert_array_equal(x.grad, [2, 0, 0, 16])
    tape.zero()
    assert_array_equal(x.grad, 0 * X)


def test_tapes_nest_and_belong_to_their_threads(m, x, zeros):
    y, z, elsewhere = zeros(4), zeros(4), zeros(4)
    with kcc.Tape() as outer:
        square(m, x, y)
        ThreadPoolExecutor(1).submit(m.shift, x, elsewhere).result()
        with kcc.Tape() as inner:
            m.saxpy(3, x, z)
            m.saxpy(1, y, z)
        inner.backward(grads={z: 1})
        m.shift(x.grad, elsewhere)
    outer.backward(grads={z: 1})
    assert_array_equal(x.grad, 3 + 3 + 2 * X)
    with pytest.raises(kcc.Error, match=r"tape\.hvp"):
        outer.backward(grads={elsewhere: 1})


def test_a_tape_frees_its_memory_without_the_collector(m, x, zeros, watch_memory):
    ledger = watch_memory(m.device)
    with kcc.Tape() as tape:
        square(m, x, y := zeros(4))
        square(m, y, y)
    tape.backward(grads={y: x})
    gone = weakref.ref(tape)
    del tape, y
    m.device.synchronize()
    assert (gone(), ledger.live) == (None, 0)


def test_mistakes_are_named(on_cpu):
    x, y = kcc.array(X, device="cpu"), kcc.zeros(4, device="cpu")
    with kcc.Tape() as tape:
        square(on_cpu, x, y)
    for arguments, error, words in [
        ({}, TypeError, "needs a loss"),
        ({"loss": y}, ValueError, "one number"),
        ({"loss": X[:1]}, kcc.Error, "NumPy"),
        ({"grads": {y: X[1:]}}, ValueError, r"\(4,\).*\(3,\)"),
    ]:
        with pytest.raises(error, match=words):
            tape.backward(**arguments)
    with pytest.warns(UserWarning, match="has not met"):
        tape.backward(kcc.zeros((), device="cpu"))
    x.requires_grad = True
    with pytest.raises(kcc.Error, match="requires_grad after"):
        tape.backward(grads={y: 1})


CELLS = 256
STATE = 4 * CELLS
START = np.linspace(0.5, 2, CELLS, dtype=np.float32)


def slope_after(steps, rates=0.001):
    value, slope = START.astype(float), 1.0
    for rate in np.broadcast_to(rates, (steps, CELLS)):
        value, slope = value - rate * value * value, slope * (1 - 2 * rate * value)
    return slope


@pytest.fixture
def replayed(monkeypatch):
    """The names of the kernels that are run again."""
    names, run = [], Launch.run
    monkeypatch.setattr(
        Launch, "run", lambda self, views: names.append(self.overload.signature.name) or run(self, views)
    )
    return names


def simulate(m, steps, states, watch_memory):
    a = kcc.array(START, device=m.device, requires_grad=True)
    x, b, ledger = a, kcc.zeros_like(a), watch_memory(m.device)
    with kcc.Tape(memory=states * STATE) as tape:
        for _ in range(steps):
            m.step(a, b)
            a, b = b, a
    last = a.numpy()
    tape.backward(grads={a: 1})
    assert_allclose(x.grad, slope_after(steps), rtol=1e-3)
    assert_array_equal(a, last)
    assert ledger.peak <= states * STATE + 64
    return tape, x, a


def test_a_thousand_steps_in_a_hundred_states_take_one_more_pass(m, replayed, watch_memory):
    steps, states = (1000, 100) if m.device.target in ("cpu", "cuda") else (100, 30)
    tape, x, last = simulate(m, steps, states, watch_memory)
    assert steps / 2 < len(replayed) <= steps
    tape.backward(grads={last: 1})
    assert_allclose(x.grad, 2 * slope_after(steps), rtol=1e-3)


@pytest.mark.parametrize(("steps", "states", "passes"), [(50, 60, 0), (1500, 40, 3), (300, 14, 7), (30, 6, 16)])
def test_smaller_budgets_take_more_passes(on_cpu, replayed, watch_memory, steps, states, passes):
    simulate(on_cpu, steps, states, watch_memory)
    assert len(replayed) <= passes * steps


def test_a_long_tape_does_little_work_that_it_throws_away(on_cpu, watch_memory, monkeypatch):
    copies, copy_all = [], transfer.copy_all
    monkeypatch.setattr(transfer, "copy_all", lambda pairs: copies.extend(1 for _ in pairs) or copy_all(pairs))
    visits, extend = [], history._Segment.extend
    monkeypatch.setattr(history._Segment, "extend", lambda self, entry: visits.append(1) or extend(self, entry))
    simulate(on_cpu, 1000, 70, watch_memory)
    assert 500 < len(copies) < 1200
    assert len(visits) < 2000


def test_short_copies_of_any_lengths_share_launches(device, array):
    data = [np.arange(length, dtype=np.float32) + length for length in (5, 1, 3000, 0, 64, 257, 2, 1025, 7, 300, 9)]
    data += [np.arange(length, dtype=np.uint8) for length in (8, 7)]
    sources = [*map(array, data), array(data[2])[::2], array(data[-2])[1:5]]
    with kcc.capture(device) as graph:
        copies = transfer.duplicates([source._view for source in sources])
    graph.replay()
    for source, copy in zip(sources, copies, strict=True):
        assert_array_equal(transfer.read(copy), source)
    assert device.target == "cpu" or len(graph.calls) == 5


def test_hvp_stays_within_the_budget(watch_memory):
    source = "kernel step(x: mut f32[n]) for i in 0..n { x[i] -= 0.001 * x[i] * x[i]; }"
    m, x = kcc.compile(source, second=True, device="cpu"), kcc.array(START, device="cpu", requires_grad=True)
    ledger = watch_memory(m.device)
    with kcc.Tape(memory=30 * STATE) as tape:
        for _ in range(200):
            m.step(x)
    value, slope, curvature = START.astype(float), 1.0, 0.0
    for _ in range(200):
        factor = 1 - 0.002 * value
        value, slope, curvature = value - 0.001 * value**2, slope * factor, curvature * factor - 0.002 * slope**2
    assert_allclose(tape.hvp(x[7], {x: 2})[x], 2 * curvature * (np.arange(CELLS) == 7), rtol=1e-4)
    assert ledger.peak <= 30 * STATE + 64
    tape.backward(grads={x: 1})
    assert_allclose([x, x.grad], [value, slope], rtol=1e-4)


def test_a_trajectory_that_is_written_once_costs_nothing(on_cpu, replayed):
    x, states = kcc.array(START, device="cpu", requires_grad=True), kcc.empty((41, CELLS), device="cpu")
    with kcc.Tape(memory=2 * STATE) as tape:
        states.fill(0)
        states[0] = x
        for time in range(40):
            on_cpu.step(states[time], states[time + 1])
    tape.backward(grads={states[-1]: 1})
    assert_allclose(x.grad, slope_after(40), rtol=1e-4)
    assert (tape.saved_bytes, replayed) == (0, [])


def test_a_launch_that_depends_on_thread_order_is_never_recomputed(on_cpu, replayed):
    x = kcc.array(START, device="cpu", requires_grad=True)
    counter, tickets, rates = kcc.zeros((), np.int32, "cpu"), kcc.zeros(CELLS, np.int32, "cpu"), []
    with kcc.Tape(memory=30 * STATE) as tape:
        for time in range(60):
            if time % 10 == 0:
                on_cpu.tickets(counter, tickets)
            on_cpu.tilt(tickets, x)
            rates.append(0.001 * (tickets.numpy() % 7))
    tape.backward(grads={x: 1})
    assert_allclose(x.grad, slope_after(60, np.array(rates)), rtol=1e-4)
    assert set(replayed) == {"tilt"}


def test_a_numpy_argument_that_does_not_change_is_saved_once(on_cpu):
    x, factor = kcc.array(START[None], device="cpu", requires_grad=True), np.full((1, CELLS), 1.01, np.float32)
    with kcc.Tape(memory=12 * STATE) as tape:
        for _ in range(40):
            on_cpu.product(x, factor, x)
    tape.backward(grads={x: 1})
    assert_allclose(x.grad, 1.01**40, rtol=1e-4)


def test_an_impossible_budget_says_so(on_cpu):
    x = kcc.array(START, device="cpu", requires_grad=True)
    with kcc.Tape(memory=STATE // 2), pytest.raises(kcc.Error, match=f"memory={STATE // 2} .*: allow it more"):
        on_cpu.step(x, x)
    assert_array_equal(x, START)


def test_a_budget_that_results_outgrow_names_their_kernel(on_cpu):
    x = kcc.array(START, device="cpu", requires_grad=True)
    counter, tickets = kcc.zeros((), np.int32, "cpu"), kcc.zeros(CELLS, np.int32, "cpu")
    with kcc.Tape(memory=10 * STATE), pytest.raises(kcc.Error, match=r"\d+ bytes of results of kernel 'tickets'"):
        for _ in range(20):
            on_cpu.tickets(counter, tickets)
            on_cpu.tilt(tickets, x)
