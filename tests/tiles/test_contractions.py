"""Matrix products that are written as plain loops."""

import numpy as np
import pytest

import kcc
from kcc.analysis.contractions import find_contraction
from kcc.ir.nodes import LoopOp
from tiles.running import (
    ALIGNED,
    CONTRACTIONS,
    RAGGED,
    assert_close,
    inputs,
    launched,
    loaded,
    names_in,
    plainly,
    tolerance,
    translated,
)  # fmt: skip

NAMES = names_in(CONTRACTIONS)
LONG = RAGGED | {"m": 12, "k": 2099}
"""Its sums are cut into parts, where their order is free."""
LARGE = {"m": 1536, "n": 1280, "k": 64, "two": 2, "few": 8, "h": 16, "w": 16}
"""It takes a GPU's largest tiles."""


def products(name, program):
    found = map(find_contraction, translated(CONTRACTIONS, name).programs[program].kernels)
    return [product for each in found if each for product in each.products]


@pytest.mark.parametrize("name", NAMES)
def test_every_product_is_found_and_so_are_those_of_the_adjoint(name):
    assert products(name, "forward")
    assert len(products(name, "adjoint")) >= 2 * (name != "bytes")
    for kernel in translated(CONTRACTIONS, name).programs["adjoint"].kernels:
        loops = (op for op in kernel.body.walk() if isinstance(op, LoopOp))
        read = {inner.buffer for loop in loops for inner in loop.body.walk() if inner.code == "load"}
        assert find_contraction(kernel) or kernel.is_corner_case or len(read) < 2 or "_join" in kernel.name


@pytest.mark.parametrize(
    ("name", "forward", "adjoint"),
    [
        ("plain", "full", "full"),
        ("batched", "full", "full"),
        ("layer", "bf16", "bf16"),
        ("halves", "f16", "tf32"),
        ("shortened", "tf32", "tf32"),
    ],
)
def test_the_precision_of_a_product(name, forward, adjoint):
    assert {each.precision for each in products(name, "forward")} == {forward}
    assert {each.precision for each in products(name, "adjoint")} == {adjoint}


def test_the_adjoint_of_a_product_of_flat_arrays_has_no_atomics():
    kernels = [x for x in translated(CONTRACTIONS, "flat").programs["adjoint"].kernels if not x.is_corner_case]
    assert kernels and not any(op.code == "atomic_add" for kernel in kernels for op in kernel.body.walk())


def test_the_gradient_of_a_convolutions_image_is_gathered():
    (kernel,) = (x for x in translated(CONTRACTIONS, "padded").programs["adjoint"].kernels if x.name.endswith("d_x"))
    assert len(find_contraction(kernel).nest) == 3
    assert not any(op.code == "atomic_add" for op in kernel.body.walk())


@pytest.mark.parametrize("name", NAMES)
def test_against_the_plain_translation(fast_device, name):
    check(fast_device, name)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.sampled(4)
def test_on_a_software_device(device, name):
    if device.adapter.kind != "software" or (name, device.target) == ("batched", "metal"):
        pytest.skip("the test above has this device, or it has no f64")
    check(device, name)


def check(device, name):
    signature, is_software = translated(CONTRACTIONS, name).signature, device.adapter.kind == "software"
    for sizes in [RAGGED] if is_software else [ALIGNED, RAGGED, LONG, *[LARGE] * (device.target != "cpu")]:
        arguments, gradients = inputs(signature, sizes)
        for given in (None, gradients):
            found = launched(loaded(CONTRACTIONS, name, device), name, arguments, given)
            # At -O0, millions of terms would be added to one `f32` in turn.
            cpu = loaded(CONTRACTIONS, name, kcc.get_device("cpu"), optimise=sizes is LARGE)
            assert_close(found, launched(cpu, name, arguments, given), tolerance(signature), str(sizes))


@pytest.fixture
def plain(fast_device):
    return loaded(CONTRACTIONS, "plain", fast_device).plain


def whole_numbers(*shape):
    return np.random.default_rng(shape).integers(-9, 10, shape).astype(np.float32)


@pytest.mark.parametrize(
    "shape", [(0, 9, 9), (9, 9, 0), (1, 1, 1), (1, 700, 9), (700, 1, 9), (3, 2100, 70), (400, 390, 17), (9, 20, 5000)]
)
def test_sizes_at_the_edges(plain, shape):
    (m, n, k), c = shape, np.full(shape[:2], np.nan, np.float32)
    a, b = whole_numbers(m, k), whole_numbers(k, n)
    plain(a, b, c)
    np.testing.assert_array_equal(c, a @ b)


@pytest.mark.parametrize("cut", [np.transpose, lambda x: x[1:, 1:], lambda x: x[::-1, ::2][:50]])
def test_views(plain, cut):
    a, b, base = (kcc.array(whole_numbers(100, 100) + k, device=plain.device) for k in range(3))
    expected, take = base.numpy(), (lambda x: x.T) if cut is np.transpose else cut
    take(expected)[...] = take(a.numpy()) @ take(b.numpy())
    plain(take(a), take(b), take(base))
    np.testing.assert_array_equal(base.numpy(), expected)


def test_a_sum_keeps_the_sources_order(plain):
    arguments, _ = inputs(translated(CONTRACTIONS, "plain").signature, RAGGED | {"k": 700})
    expected = np.zeros_like(arguments["c"])
    for column, row in zip(arguments["a"].T.astype(float), arguments["b"], strict=True):
        expected = (expected + np.outer(column, row)).astype(np.float32)
    plain(**arguments)
    assert (arguments["c"] != expected).mean() < 1e-3  # rounding twice differs from a fused add that seldom


def test_a_zero_gradient_beats_an_infinite_operand(fast_device):
    arguments, gradients = inputs(translated(CONTRACTIONS, "plain").signature, RAGGED)
    arguments["b"][3, 5], gradients["c"][:, 5] = np.inf, 0
    found = launched(loaded(CONTRACTIONS, "plain", fast_device), "plain", arguments, gradients)
    assert np.isfinite(found["da"]).all()
    assert_close(found, plainly(CONTRACTIONS, "plain", arguments, gradients), 1e-5)


def test_a_term_that_a_branch_leaves_out_may_be_nan(fast_device):
    arguments, _ = inputs(translated(CONTRACTIONS, "causal").signature, RAGGED)
    arguments["b"][20] = np.nan
    found = launched(loaded(CONTRACTIONS, "causal", fast_device), "causal", arguments)
    assert np.isfinite(found["c"][:20]).all() and np.isnan(found["c"][20, :24]).all()


def test_an_index_out_of_range_is_a_fault_at_its_line(fast_device):
    arguments, _ = inputs(translated(CONTRACTIONS, "gathered").signature, RAGGED)
    arguments["rows"][40] = 67
    line = next(k for k, text in enumerate(CONTRACTIONS.read_text().splitlines(), 1) if "table[rows[i], p]" in text)
    with pytest.raises(IndexError, match=f"contractions.k:{line}"):
        launched(loaded(CONTRACTIONS, "gathered", fast_device), "gathered", arguments)


@pytest.mark.parametrize(
    ("index", "length"),
    [("i + u", "n + 2"), ("i - u", "n"), ("n + 3 - i + 2 * u", "n + 8"), ("i + u + 5", "2 * n + 9")],
)
def test_the_gradient_of_any_window(device, index, length):
    """A negative index counts from the end."""
    source = f"""kernel k(f: f32[m, q, 3], x: f32[q, {length}], y: mut f32[m, n]) for o in 0..m, i in 0..n {{
        for c in 0..q {{ for u in 0..3 {{ y[o, i] += x[c, {index}] * f[o, c, u]; }} }}
    }}"""
    f, seed, n = whole_numbers(9, 10, 3), whole_numbers(9, 40), 40
    expected = np.zeros((10, eval(length)), np.float32)
    for i, u in np.ndindex(n, 3):
        expected[:, eval(index, {"i": i, "u": u, "n": n})] += seed[:, i] @ f[:, :, u]
    module, x = kcc.compile(source, True, device, wrt=["x"]), np.zeros_like(expected)
    found = launched(module, "k", {"f": f, "x": x, "y": seed}, {"x": x, "y": seed})
    np.testing.assert_array_equal(found["dx"], expected)
