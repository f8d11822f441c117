import dataclasses
import gc
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from ml_dtypes import bfloat16
from numpy.lib.stride_tricks import as_strided
from numpy.testing import assert_array_equal

import kcc
from kcc_runtime.launch.dispatch import cut_into_boxes


def floats(*shape):
    return np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)


@pytest.fixture(params=["Array", "NumPy"])
def make(request, array):
    return array if request.param == "Array" else np.array


def thrice(launch):
    """The third launch of a kind takes the shortcut."""
    for _ in range(3):
        launch()


def test_arguments_in_order_and_by_name(m, make):
    x, y = make(floats(5)), make(np.zeros(5, np.float32))
    for a in (1, 2.0, np.float32(3), 4.0):
        m.saxpy(a, x, y)
    m["saxpy"](5.0, y=y, x=x)
    assert_array_equal(y, 15 * floats(5))


@pytest.mark.parametrize(
    "view",
    [lambda x: x[:3, :4], lambda x: x[::2, ::-2], lambda x: x.T[1:4, 2:], lambda x: x[2:2], lambda x: x[5:, 7:]],
    ids=["offset", "reversed", "transposed", "empty", "one cell"],
)
def test_strided_arguments(m, make, view):
    a, out, expected = make(floats(6, 8)), make(floats(6, 8)), floats(6, 8)
    thrice(lambda: m.product(view(a), make(view(-floats(6, 8)).copy()), view(out)))
    view(expected)[...] *= -view(expected)
    assert_array_equal(out, expected)


def test_broadcast_and_overlapping_inputs(m, array, zeros):
    out, windows = zeros((3, 4)), as_strided(floats(6), (3, 4), (4, 4))
    m.product(array(floats(4)).broadcast_to(3, 4), windows, out)
    assert_array_equal(out, floats(4) * windows)


def test_elements_that_are_not_packed(m, make):
    v, out = make(floats(3, 5)), make(np.zeros(5, np.float32))
    thrice(lambda: m.lengths(v.T, out))
    assert_array_equal(out, (floats(3, 5) ** 2).sum(0))
    m.spread(out, v.T)
    assert_array_equal(v, np.outer([1, 2, 3], out))


def test_misaligned_numpy_arrays(m):
    packed = np.ones(5, [("tag", "u1"), ("x", "f4"), ("y", "f4")])
    m.saxpy(2, packed["x"], packed["y"])
    assert packed.tolist() == [(1, 1, 3)] * 5


def test_an_input_that_overlaps_an_output_is_read_as_it_was(m, make):
    x, other = make(floats(300)), make(floats(300))
    thrice(lambda: m.shift(other, x))
    thrice(lambda: m.shift(x, x))
    assert_array_equal(x, np.roll(floats(300), 4))


def test_written_views_may_interleave_but_not_share_a_cell(m, make):
    x = make(floats(8))
    thrice(lambda: m.swap(x[::2], x[1::2]))
    assert_array_equal(x, [2, 1, 4, 3, 6, 5, 8, 7])
    thrice(lambda: m.swap(x[:3], x[3:6]))
    with pytest.raises(ValueError, match="kernel 'swap': arguments 'a' and 'b' are both written"):
        m.swap(x[:3], x[2:5])


def test_values_of_every_kind(m, zeros):
    out, record = zeros(11), np.array((0.5, (-1, 2), True), m.types.Knobs)
    named = {"gain": 0.5, "shift": [-1, 2], "on": True}
    for number, knobs in enumerate([record, record[()], named, SimpleNamespace(**named), (0.5, (-1, 2), True)]):
        m.values(200 + number, -(1 << 40), 0.1, True, (number, 2), knobs, out=out, lambda_=1e300)
        assert out.numpy().tolist() == [200 + number, -(1 << 40), np.float16(0.1), 1, number, 2, 0.5, -1, 2, 1, np.inf]


def test_a_value_that_sets_the_grid_is_not_remembered(m, array, zeros):
    x = array(floats(5) ** 2)
    for first in (0, 0, 0, 2, 2, 9, 1):
        m.differences(first, x, out := zeros(4))
        assert_array_equal(out, np.array([3, 5, 7, 9]) * (np.arange(4) >= first))


def test_generics_are_picked_by_dtype(m, array):
    for dtype in [np.float32, np.float16, bfloat16, np.int8] * 3:
        m.copy(array(np.arange(3).astype(dtype)), target := array(np.zeros(3, dtype)))
        assert target.numpy().tolist() == [0, 1, 2]


def test_generics_are_picked_by_shape_and_by_value():
    source = """
        kernel size<T: f32 | vec2 | vec3>(x: T[n], out: mut i32[]) { out[] = n; }
        kernel half<T: f32 | i32>(x: T, out: mut f32[]) { out[] = f32(x / 2); }
    """
    m = kcc.compile(source, device="cpu")
    count, out = kcc.zeros((), np.int32, "cpu"), kcc.zeros((), device="cpu")
    for shape in [(4,), (5, 2), (6, 3)]:
        m.size(floats(*shape), count)
        assert int(count) == shape[0]
    for x, half in [(3.0, 1.5)] * 3 + [(3, 1)] * 3 + [(np.float32(3), 1.5)]:
        m.half(x, out)
        assert float(out) == half
    with pytest.raises(ValueError, match=r"f32\[n\] or vec2\[n\] or vec3\[n\].*\(2, 4\)"):
        m.size(floats(2, 4), count)


@dataclasses.dataclass
class Cloth:
    pos: object
    vel: object
    pinned: object
    dt: float


def test_bundles_are_objects_or_mappings(m, array):
    members = {"pos": array(floats(2, 3)), "vel": array(floats(2, 3)), "pinned": array([True, False]), "dt": 1.0}
    for cloth in (members, Cloth(**members), m.types.Cloth(**members), members):
        m.advance(cloth)
    assert_array_equal(members["pos"], floats(2, 3) * [[1], [5]])
    m.blow(SimpleNamespace(cloth=members, wind=floats(3)))
    assert_array_equal(members["vel"], floats(2, 3) + floats(3))


def test_a_bundle_needs_only_its_written_members_writable(m):
    pos = floats(2, 3)
    m.advance(Cloth(pos, np.broadcast_to(np.float32(1), (2, 3)), np.zeros(2, bool), 2))
    assert_array_equal(pos, floats(2, 3) + 2)


def test_bundles_of_zeros(m, array):
    scene = m.types.Scene.zeros(cloth={"n": 4, "dt": 0.5}, requires_grad=True)
    assert (scene.cloth.pos.shape, scene.cloth.pinned.dtype, scene.cloth.dt) == ((4, 3), bool, 0.5)
    assert (scene.cloth.vel.requires_grad, scene.wind.requires_grad) == (True, False)
    m.blow(scene)
    assert m.types.Cloth.zeros(pos=array(floats(7, 3))).vel.shape == (7, 3)
    uploaded = m.types.Cloth.zeros(pos=floats(7, 3), requires_grad=True).pos
    assert uploaded.device is m.device and uploaded.grad.shape == (7, 3)
    with pytest.raises(TypeError, match="needs the dimension n"):
        m.types.Cloth.zeros()


def test_struct_arrays(m, make):
    data = np.array([(True, (number, 0, 1), 0.5, number) for number in range(6)], m.types.Body)
    bodies, field = make(data), make(floats(3))
    thrice(lambda: m.charge(field, bodies[::2]))
    data["pos"][::2, 1], data["id"][::2] = [0, 2, 6], [3, 5, 7]
    assert_array_equal(np.asarray(bodies), data)


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_indexed_views(m, array, zeros, make, dtype):
    x, out = array(floats(4, 3)), zeros((3, 3))
    view = x[::-1].indexed(make(np.array([3, -1, 0], dtype)), None)
    thrice(lambda: m.gather(view, out))
    assert_array_equal(out, floats(4, 3)[[0, 0, 3]] ** 2)
    assert_array_equal(out, view.numpy() ** 2)
    thrice(lambda: m.gather(x[1:], out))
    assert_array_equal(out, floats(4, 3)[1:] ** 2)


@pytest.mark.parametrize("index", [np.int64(4), np.int64(1 << 32), np.uint32((1 << 32) - 1), np.uint64(1 << 63)])
def test_an_index_that_does_not_fit_is_never_wrapped(m, array, make, index):
    with pytest.raises(IndexError, match="out of range"):
        m.gather(array(floats(4, 3)).indexed(make(np.array([index]))), floats(1, 3))


def test_written_indexed_views_are_compared_by_their_indices(m, zeros):
    x = zeros(5)
    m.deal(x.indexed([0, 3]), x.indexed([-1, 1]))
    assert x.numpy().tolist() == [1, 2, 0, 1, 2]
    with pytest.raises(ValueError, match="both written"):
        m.deal(x.indexed([0, 4]), x[3:])


def test_faults_say_where_and_leave_the_device_usable(m, array, zeros):
    x, out = array(floats(3, 2)), zeros(2)
    m.look_up(x, array([2, 7]), out)
    with pytest.raises(IndexError, match=r"kernels.k:\d+:\d+: kernel 'look_up': index \(7, 0\) .* 'x'.* \(3, 2\)"):
        m.device.synchronize()
    assert out.numpy().tolist() == [5, 0]
    m.look_up(x, array([1, 0]), out)
    with pytest.raises(IndexError, match="assertion failed: row one is closed"):
        out.numpy()
    assert out.numpy().tolist() == [5, 1]


def test_a_fault_outlives_its_module_and_prints_reach_stdout(device, capsys):
    source = 'kernel k(x: f32[n], at: i32) { print("x =", x[at], at > 0); }'
    kcc.compile(source, device=device, debug=True).k(kcc.array([0.5], device=device), 3)
    gc.collect()
    with pytest.raises(IndexError, match="index 3 is out of range"):
        device.synchronize()
    assert capsys.readouterr().out == "x = 0.0 true\n"


F, OUT = floats(4), np.zeros(11, np.float32)
KNOBS = (1, (1, 1), True)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda m, x: m.saxpy(1, x), TypeError, r"'saxpy' takes 3 arguments \(a: f32, x: f32\[n\].*missing 'y'"),
        (lambda m, x: m.saxpy(1, x, x, x), TypeError, "takes 3 arguments.*got 4"),
        (lambda m, x: m.saxpy(1, x, x, x=x), TypeError, "two arguments for 'x'"),
        (lambda m, x: m.lengths(x, outt=x), TypeError, "no parameter 'outt': did you mean 'out'"),
        (lambda m, x: m.saxpy(1, np.zeros(4), x), TypeError, r"'saxpy'.*'x' \(f32\[n\]\).*float32.*float64"),
        (lambda m, x: m.saxpy(1, F.astype(">f4"), x), TypeError, "got >f4"),
        (lambda m, x: m.saxpy(1, [1.0] * 4, x), TypeError, "'x'.*got a list"),
        (lambda m, x: m.saxpy(x[0], x, x), TypeError, "'a'.*by value.*an Array"),
        (lambda m, x: m.saxpy("1", x, x), TypeError, "'a'.*str"),
        (lambda m, x: m.saxpy(1, x.reshape(2, 2), x), ValueError, r"'x'.*needs 1 axis.*\(2, 2\)"),
        (lambda m, x: m.saxpy(1, x, x[1:]), ValueError, r"'y'.*\(4,\), as n = 4 from 'x', but got shape \(3,\)"),
        (lambda m, x: m.differences(0, x, F), ValueError, r"'x' \(f32\[n \+ 1\]\) needs shape \(5,\)"),
        (lambda m, x: m.differences(0.0, x, F[1:]), TypeError, "'first'.*float"),
        (lambda m, x: m.lengths(floats(4, 2), x), ValueError, r"'v'.*\(4, 3\).*\(4, 2\)"),
        (lambda m, x: m.saxpy(1, x, np.broadcast_to(F, 4)), ValueError, "'y'.*read-only"),
        (lambda m, x: m.saxpy(1, x, x[0].broadcast_to(4)), ValueError, "'y'.*overlap"),
        (lambda m, x: m.saxpy(1, x.indexed([0] * 4), x), TypeError, "'x'.*not declared `indexed`"),
        (lambda m, x: m.shift(x[0].broadcast_to(1 << 31), x), ValueError, "'x'.*2147483648.*@wide"),
        (lambda m, x: m.copy(np.zeros(4), x), TypeError, r"'source'.*f32\[n\] or f16.*float64"),
        (lambda m, x: m.copy(F.astype("f2"), x), TypeError, "'target'.*f16.*float32"),
        (lambda m, x: m.values(256, 0, 0, True, (0, 0), KNOBS, 0, OUT), ValueError, "'a'.*256.*0 to 255"),
        (lambda m, x: m.values(0, 0, 0, True, (0, 0, 0), KNOBS, 0, OUT), ValueError, "'v'.*3 items where 2"),
        (lambda m, x: m.values(0, 0, 0, True, (0, 0), {"gain": 1}, 0, OUT), TypeError, "'k'.*'shift'"),
        (lambda m, x: m.advance({"pos": x}), TypeError, "'advance'.*'c.vel'"),
        (lambda m, x: m.saxpi, AttributeError, "did you mean 'saxpy'"),
        (lambda m, x: m["saxpi"], KeyError, "did you mean 'saxpy'"),
    ],
)
def test_mistakes_are_named_before_anything_runs(on_cpu, call, error, words):
    x, y = kcc.array(F, device="cpu"), kcc.array(F, device="cpu")
    thrice(lambda: on_cpu.saxpy(1.0, x, y))
    with pytest.raises(error, match=words):
        call(on_cpu, x)
    assert_array_equal(x, F)


def test_an_array_on_another_device_is_refused(on_cpu, device, array):
    if device.target != "cpu":
        with pytest.raises(ValueError, match=f"'x'.*device 'cpu'.*'{device}'"):
            on_cpu.saxpy(1, array(F), F.copy())


def test_what_a_module_tells_of_itself(on_cpu):
    m = pickle.loads(pickle.dumps(on_cpu))
    assert (m.constants.GRAVITY, m.constants["LIMITS"]) == (-9.5, [np.inf, 2])
    assert m.types.Body == np.dtype([("alive", "?"), ("pos", "f4", 3), ("charge", "f2"), ("id", "i4")], align=True)
    assert m.saxpy.__doc__ == "Adds a multiple of x to y."
    assert str(inspect.signature(m.saxpy)) == "(a: 'f32', x: 'f32[n]', y: 'mut f32[n]')"
    assert {name for name in dir(m) if name[0] != "_"} == {*m, "device", "manifest", "constants", "types"}
    pickle.loads(pickle.dumps(m["device"]))(out := np.zeros((), np.float32))
    assert (out, m.device.name) == (-9.5, "cpu")


@pytest.mark.parametrize("most", [1, 2, 5, 6, 17, 1000])
def test_boxes_cover_the_grid_once(most):
    counts = np.zeros((5, 3, 6), int)
    for box in cut_into_boxes([(1, 5), (0, 3), (0, 6)], most):
        part = counts[tuple(slice(start, start + count) for start, count in box)]
        assert 0 < part.size <= most
        part += 1
    assert (counts[0] == 0).all() and (counts[1:] == 1).all()


def test_a_grid_is_launched_in_boxes(m, zeros, monkeypatch):
    load = m.device.driver.load
    monkeypatch.setattr(m.device.driver, "load", lambda code: setattr(made := load(code), "max_points", 13) or made)
    counts, visit = zeros((4, 3, 5), np.int32), pickle.loads(pickle.dumps(m.visit))
    thrice(lambda: visit(counts))
    i, j, k = np.indices(counts.shape)
    assert_array_equal(counts, 3 * (100 * i + 10 * j + k) * (i > 0))


def test_buffers_live_until_their_work_ends_and_no_longer(m, array, zeros, watch_memory):
    total, ledger = zeros(2000), watch_memory(m.device)
    for number in range(40):
        m.saxpy(1.0, array(np.full(2000, number, np.float32)), total)
    assert_array_equal(total, np.full(2000, 780))
    assert ledger.live == 0


def test_threads_load_and_launch_at_once(m, array, zeros):
    saved = pickle.dumps(m)
    shared = pickle.loads(saved)

    def work(number):
        x, y, own = array(floats(50 + number)), zeros(50 + number), pickle.loads(saved)
        for turn in range(30):
            (own if turn % 3 else shared).saxpy(float(number), x, y)
        return np.array_equal(y.numpy(), 30 * number * floats(50 + number))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))


def test_a_bundle_that_is_known_by_identity_follows_changes_and_frees_its_memory(device, array, watch_memory):
    members = ", ".join(f"a{number}: f32[n]" for number in range(12))
    source = f"bundle S {{ {members} }} kernel f(s: mut S, k: f32) for i in 0..s.n {{ s.a0[i] += k * s.a1[i - 1]; }}"
    m, ledger = kcc.compile(source, device=device), watch_memory(device)
    state = m.types.S.zeros(n=2, a1=array([1.0, 2.0]))
    for k in range(6):
        m.f(state, float(k))
    assert state.a0.numpy().tolist() == [30, 15]
    with kcc.Tape() as tape:
        m.f(state, 0.0)
    state.a1 = state.a0
    m.f(state, 1.0)
    assert (state.a0.numpy().tolist(), len(tape)) == ([45, 45], 1)
    del state, tape
    assert ledger.live == 0


def test_many_arrays(device, array):
    count = 1000 if device.adapter.kind in ("discrete", "integrated") else 100
    members = ", ".join(f"a{number}: f32[1]" for number in range(count))
    lines = "".join(f"out[{pair}] = s.a{2 * pair}[0] + s.a{2 * pair + 1}[0];" for pair in range(count // 2))
    source = f"bundle S {{ {members} }} kernel pairs(s: S, out: mut f32[{count // 2}]) {{ {lines} }}"
    pairs = kcc.compile(source, grad=True, device=device).pairs
    state = {f"a{number}": array([float(number)], requires_grad=True) for number in range(count)}
    out = array(floats(count // 2), requires_grad=True)
    thrice(lambda: pairs(state, out))
    assert_array_equal(out, 4 * np.arange(count // 2) + 1)
    out.grad.assign(floats(count // 2))
    pairs.grad(state, out)
    assert [float(each.grad) for each in state.values()] == [number // 2 + 1 for number in range(count)]


@pytest.mark.huge
def test_more_than_four_gibibytes(device, zeros):
    if device.adapter.kind not in ("cpu", "discrete"):
        pytest.skip("needs a CPU or a discrete GPU")
    source = """
        @wide kernel mark(x: mut u8[n]) for i in 0..n { x[i] = u8(i >> 26) + u8(i); }
        kernel rows(x: mut u8[h, w]) for r in 0..h, c in 0..w { x[r, c] ^= u8(r); }
    """
    m, size, width = kcc.compile(source, device=device), (1 << 32) + (1 << 21), 1 << 20
    x = zeros(size, np.uint8)
    m.mark(x)
    m.rows(x.reshape(-1, width))
    for part in (np.s_[::999_983], np.s_[(1 << 32) - 500 : (1 << 32) + 500], np.s_[-1000:]):
        i = np.arange(*part.indices(size))
        assert_array_equal(x[part], (((i >> 26) + i) ^ (i // width)).astype(np.uint8))
