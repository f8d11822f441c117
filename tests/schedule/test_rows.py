"""Groups that stride along rows, at the lengths where one variant gives way to the next."""

import numpy as np
import pytest

from language.programs import built, close, randoms, same, zeros

ROWS = """
kernel norm(x: f32[rows, n], gain: f32[n], out: mut f32[rows, n]) for r in 0..rows, t in threads(4) {
    var total = 0.0;
    for j in t..n step 4 { total += x[r, j] * x[r, j]; }
    let scale = rsqrt(group_sum(total) + 1);
    for j in t..n step 4 { out[r, j] = x[r, j] * scale * gain[j]; }
}
kernel tally(n: i32, x: f32[rows, m], y: mut f32[rows, m], above: mut i32[m]) for r in 0..rows, t in threads(3) {
    for j in t..n step 3 { y[r, j] += x[r, j]; if x[r, j] > 0 { above[j] += 1; } }
    for j in t..n step 3 { y[r, j] *= 2; }
}"""


@pytest.fixture
def module(device):
    return built(ROWS, device, grad=True, kernels=("norm",))


def test_each_range_of_lengths_has_a_variant(module):
    (step,) = module.manifest["kernels"][0]["programs"]["adjoint"]["steps"]
    found = {
        (each["when"]["least"], each["when"]["most"]) for each in step["code"][module.device.target] if "when" in each
    }
    assert found == (set() if module.device.target == "cpu" else {(0, 16), (17, 32), (33, 64)})


@pytest.mark.parametrize("wanted", [("x", "gain"), ("x",), ("gain",)])
def test_an_adjoint(module, wanted):
    for rows, n in [(3, n) for n in (0, 1, 5, 16, 17, 19, 32, 33, 50, 64, 65)] + [(2100, 6)]:
        x, gain, seed = randoms(rows, n), randoms(n, seed=1), randoms(rows, n, seed=2)
        scale = (np.sum(x * x, 1, float, keepdims=True) + 1) ** -0.5
        through_scale = np.sum(seed * gain * x, 1, keepdims=True) * scale**3 * x
        expected = {"x": seed * gain * scale - through_scale, "gain": np.sum(seed * x * scale, 0)}
        grads = {name: np.ones_like(expected[name], np.float32) for name in wanted}
        module.norm.grad(x, gain, zeros(rows, n), grads=grads | {"out": seed})
        same(seed, 0)
        for name in wanted:
            close(grads[name], expected[name] + 1, 1e-4)


@pytest.mark.parametrize("n", [-1, 0, 12, 13, 24, 25, 48, 49, 51])
def test_a_length_that_is_an_argument(module, n):
    x, y, above = randoms(5, 50), randoms(5, 50, seed=1), zeros(50, dtype=np.int32)
    inside = np.arange(50) < n
    expected = np.where(inside, 2 * (x + y), y)
    if n > 50:
        with pytest.raises(IndexError, match=r"50\) is out of range"):
            module.tally(n, x, y, above)
    else:
        module.tally(n, x, y, above)
        same(y, expected)
        same(above, np.sum(x > 0, 0) * inside)


NARROW = """
kernel centre(x: f16[rows, n], out: mut f16[rows, n]) for r in 0..rows, t in threads(4) {
    var top = 0.0;
    for j in t..n step 4 { top = max(top, f32(x[r, j])); }
    top = group_max(top);
    for j in t..n step 4 { out[r, j] = x[r, j] - f16(top); }
}
kernel twice(x: f16[rows, n], out: mut f16[rows, n]) for r in 0..rows, j in 0..n { out[r, j] = 2 * x[r, j]; }"""


@pytest.mark.parametrize("n", [1, 16, 17, 64, 65, 1023, 1024, 1025, 2100])
def test_rows_of_narrow_cells(device, n):
    module, x, out = built(NARROW, device), randoms(3, n).astype(np.float16), zeros(3, n, dtype=np.float16)
    for kernel in module.manifest["kernels"]:
        variants = kernel["programs"]["forward"]["steps"][0]["code"][device.target]
        assert any("when" in each for each in variants) == (device.target != "cpu")
    module.centre(x, out)
    same(out, x - x.max(1, keepdims=True, initial=0))
    module.twice(x, out)
    same(out, 2 * x)
