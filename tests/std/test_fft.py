import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from std.drawing import check_derivatives, differentiable, floats, generators, seeded, wrapped

NAMES = {1: "line", 2: "plane", 3: "volume"}
lengths = st.sampled_from([1, 2, 3, 8, 16, 24, 32, 48, 61, 67]) | st.integers(1, 20)


def complex_of(x):
    return x[..., 0].astype(float) + 1j * x[..., 1]


def agree(found, expected, precision=1e-6):
    assert np.abs(found - expected).max(initial=0) <= precision * np.abs(expected).max(initial=0)


def check(m, random, shape, dtype=np.float32):
    x, axes = floats(random, (*shape, 2), dtype), range(1, len(shape))
    m[NAMES[len(axes)]](x, y := np.ones_like(x), back := np.ones_like(x))
    agree(complex_of(y), np.fft.fftn(complex_of(x), axes=axes), 10 * np.finfo(dtype).eps)
    agree(complex_of(back), np.fft.ifftn(complex_of(x), axes=axes), 10 * np.finfo(dtype).eps)


@pytest.mark.parametrize("n", [*(2**k for k in range(15)), 3, 7, 60, 80, 121, 127, 1000, 1009, 61 * 64, 3 * 8192])
def test_each_kind_of_length(device, n):
    check(wrapped("algebra", device, "line"), np.random.default_rng(n), (3, n))


@pytest.mark.sampled(3)
@pytest.mark.parametrize("n", [7, 16, 60, 67, 512])
def test_unchecked_kernels_stay_in_range(fast_device, n):
    """A debug build checks the indices that the library vouches for."""
    check(wrapped("algebra", fast_device, "line", debug=True), np.random.default_rng(n), (3, n))


@pytest.mark.parametrize("n", [1, 5, 512, 2048, 4096, 67])
def test_doubles(fast_device, n):
    check(wrapped("algebra", fast_device, "line", defines={"real": "f64"}), np.random.default_rng(n), (2, n), float)


@pytest.mark.huge
@pytest.mark.parametrize("shape", [(2, 2**21), (1, 1_000_003), (1, 2048, 1024), (1, 128, 256, 100)])
def test_long_transforms(fast_device, shape):
    check(wrapped("algebra", fast_device, NAMES[len(shape) - 1]), np.random.default_rng(0), shape)


@pytest.mark.sampled(2)
@pytest.mark.parametrize("rank", [3, 2])
@seeded
@given(random=generators, batch=st.integers(0, 2), shape=st.tuples(lengths, lengths, lengths))
def test_several_axes(device, rank, random, batch, shape):
    check(wrapped("algebra", device, NAMES[rank]), random, (batch, *shape[:rank]))


@pytest.mark.sampled(2)
@pytest.mark.parametrize("rank", [1, 2, 3])
@seeded
@given(random=generators, shape=st.tuples(lengths, lengths, lengths))
def test_real_signals(fast_device, rank, random, shape):
    name, shape, axes = f"real_{NAMES[rank]}", (2, *shape[:rank]), range(1, rank + 1)
    x, z = floats(random, shape), floats(random, (*shape[:-1], shape[-1] // 2 + 1, 2))
    wrapped("algebra", fast_device, name)[name](x, z, y := np.ones_like(z), back := np.ones_like(x))
    agree(complex_of(y), np.fft.rfftn(x.astype(float), axes=axes))
    agree(back, np.fft.irfftn(complex_of(z), shape[1:], axes=axes))


def test_derivatives():
    x, z = floats(random := np.random.default_rng(0), (2, 67)), floats(random, (2, 34, 2))
    check_derivatives(differentiable("algebra", "real_line").real_line, {"x": x, "z": z}, {"y": z, "back": x})


def test_a_spectral_derivative():
    angles = np.float32(np.arange(15) * 2 * np.pi / 15)
    wrapped("algebra", "cpu", "derivative").derivative(np.sin(7 * angles), slopes := np.zeros_like(angles))
    agree(slopes, 7 * np.cos(7 * angles), 1e-5)
