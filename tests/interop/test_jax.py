import os
import pickle
import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import AxisType, Mesh, PartitionSpec
from jax.test_util import check_grads

import kcc
from kcc_runtime.jax import function, indexed


@pytest.fixture
def rand(shared_device):
    try:
        where = jax.devices(shared_device.target)[0]
    except RuntimeError:
        pytest.skip("this build of JAX has no CUDA")
    random = np.random.default_rng(0)
    with jax.default_device(where):
        yield lambda *shape, dtype=np.float32: jnp.asarray(random.random(shape).astype(dtype))


def assert_same(ours, theirs, *inputs, rtol=1e-5):
    """In value and in gradient, under `jit`."""

    def both(f, *inputs):
        results, pull_back = jax.vjp(f, *inputs)
        return results, pull_back(jax.tree.map(lambda result: result + 1, results))

    got, expected = jax.jit(lambda *inputs: (both(ours, *inputs), both(theirs, *inputs)))(*inputs)
    for one, other in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        assert one.dtype == other.dtype
        np.testing.assert_allclose(np.float64(one), np.float64(other), rtol=rtol, atol=1e-6)


def test_it_changes_no_input_and_starts_what_is_left_out_as_zeros(m, rand):
    saxpy, x, y = function(m.saxpy), rand(5), rand(5)
    expected = np.asarray(y) + 2 * np.asarray(x)
    for _ in range(2):
        np.testing.assert_allclose(saxpy(2, x, y), expected, rtol=1e-6)
    np.testing.assert_array_equal(jax.grad(lambda x: saxpy(3, x).sum())(x), [3] * 5)
    assert_same(lambda x, y: (saxpy(2, x, y), saxpy(2, x, x), y), lambda x, y: (y + 2 * x, 3 * x, y), x, y)
    assert saxpy(2, np.zeros(0, np.float32)).shape == (0,)


def test_traced_values(m, rand):
    saxpy, pull, x = function(m.saxpy), function(m.pull), rand(4, 2)
    np.testing.assert_array_equal(jax.jit(saxpy)(2.0, x[0]), 2 * x[0])
    spring = {"stiffness": 2.0, "rest": np.float32([1, 0]), "turns": 3}
    np.testing.assert_allclose(jax.jit(pull)(spring, x, np.ones(4, np.float32)), 6 * (x - spring["rest"]), rtol=1e-5)
    with pytest.raises(TypeError, match=r"'a' \(f32\) is passed by value, so it has no gradient"):
        jax.grad(lambda a: saxpy(a, x[0]).sum())(2.0)
    with pytest.raises(TypeError, match="shapes depend on 'count', so it cannot be traced"):
        jax.jit(function(m.ramp))(2)
    assert jax.jit(function(m.ramp), static_argnums=0)(2).tolist() == [0, 1, 2]


def test_a_bundle_in_a_scan(m, rand):
    advance, pinned, gravity = function(m.advance, bundles=True), np.arange(4) == 1, np.float32([0, -1, 0])

    def ours(pos, vel):
        cloth = {"pos": pos, "vel": vel, "pinned": pinned, "dt": 0.5}
        cloth, _ = jax.lax.scan(lambda cloth, _: (advance(gravity, cloth), None), cloth, length=2)
        return cloth["pos"], cloth["vel"]

    free = ~pinned[:, None]
    assert_same(
        ours, lambda pos, vel: (pos + free * (vel + 0.75 * gravity), vel + free * gravity), rand(4, 3), rand(4, 3)
    )


def test_vmap_and_checkpoint(m, rand):
    ours = jax.vmap(jax.checkpoint(function(m.layer)), (1, None))
    theirs = jax.vmap(lambda x, w: jnp.tanh(jnp.matmul(x, w.T, precision="highest")), (1, None))
    assert_same(ours, theirs, rand(2, 3, 4), rand(5, 4), rtol=1e-4)


def test_the_gradient_of_what_devices_share_is_summed(on_cpu):
    mesh, rows = Mesh(jax.devices("cpu")[:2], ["rows"]), PartitionSpec("rows")
    assert mesh.size == 2
    ours = jax.shard_map(function(on_cpu.layer), mesh=mesh, in_specs=(rows, PartitionSpec()), out_specs=rows)
    x, w = np.random.default_rng(0).random((2, 4, 3), np.float32)
    assert_same(ours, lambda x, w: jnp.tanh(x @ w.T), x, w, rtol=1e-4)
    with jax.set_mesh(Mesh(mesh.devices, ["rows"], axis_types=(AxisType.Explicit,))):
        gradient = jax.jit(jax.grad(lambda x: function(on_cpu.square)(x).sum()))(jax.device_put(x[:, 0], rows))
    np.testing.assert_array_equal(gradient, 2 * x[:, 0])


def test_second_derivatives(mix, rand):
    with jax.enable_x64(True):
        inputs = [*(rand(3, dtype=np.float64) for _ in range(3)), rand(dtype=np.float64)]
        check_grads(jax.jit(lambda *inputs: function(mix)(0.5, *inputs)), inputs, order=2, modes=["rev"])
        hessian = jax.hessian(lambda x: function(mix)(0.5, x, inputs[1])[1])(inputs[0])
        np.testing.assert_allclose(hessian, np.diag(2 * inputs[1]))


def test_gradients_in_alternating_arguments(m, rand):
    x, y = rand(3), rand(3)
    loss = jax.jit(lambda x, y: function(m.saxpy)(2, x, y).sum())
    assert [jax.grad(loss, which)(x, y).tolist() for which in (0, 1, 0)] == [[2] * 3, [1] * 3, [2] * 3]


@pytest.mark.parametrize("dtype", [jnp.float16, jnp.bfloat16])
def test_half_precision(m, rand, dtype):
    assert_same(function(m.square), jnp.square, rand(5, dtype=dtype), rtol=2e-2)


def test_integers_and_indices(m, rand):
    chosen, rows = np.int32([0, 2, 2, 0]), np.int32([3, 3, -4])

    def ours(x):
        sums, counts = function(m.bins)(x[:, 0], chosen, m=3)
        return sums * counts, function(m.pick)(indexed(x, rows, [2, 0]))

    def theirs(x):
        return jnp.zeros(3).at[chosen].add(x[:, 0] ** 2) * 2, x[rows][:, np.int32([2, 0])] ** 2

    assert_same(ours, theirs, rand(4, 3))
    with pytest.raises(Exception, match="index 2 is out of range for 'sums'"):
        jax.block_until_ready(function(m.bins)(rand(4), chosen, m=2))
        jax.block_until_ready(function(m.square)(rand(4)))  # on a GPU, a later call raises it


def test_it_is_ordered_with_long_work_on_both_sides(m, rand):
    def around(power):
        def work(x, y):
            x = jax.lax.fori_loop(0, 50, lambda _, x: jnp.cos(x), x)
            return power(5, x, y) * 2

        return work

    def power(times, x, y):
        return jax.lax.fori_loop(0, times, lambda _, y: jnp.sin(y) * x, y)

    size = 1 << (22 if m.device.target == "cuda" else 8)
    assert_same(around(function(m.power)), around(power), rand(size), rand(size), rtol=1e-4)


def test_mistakes(on_cpu, mix):
    ones = np.ones(3, np.float32)
    with pytest.raises(ValueError, match=r"'y' .* needs shape \(3,\)"):
        jax.jit(function(on_cpu.saxpy))(2, ones, ones[1:])
    with pytest.raises(TypeError, match=r"'times' .* is passed by value, but got the float32"):
        jax.jit(function(on_cpu.power))(2.0, ones)
    with pytest.raises(TypeError, match=r"needs dtype float64, but got float32.*jax_enable_x64"):
        function(mix)(1, np.ones(3), np.ones(3))
    with pytest.raises(kcc.Error, match="--second"):
        jax.jit(jax.grad(jax.grad(lambda x: function(on_cpu.square)(x[None])[0])))(1.0)


def test_another_process_unpickles_it_and_ends_with_work_unfinished(m, rand):
    program = """
import pickle, sys, jax
saxpy, x = pickle.load(sys.stdin.buffer), jax.device_put(jax.numpy.ones(4096), jax.devices(sys.argv[1])[0])
print(saxpy(2, x, x)[0])
jax.jit(lambda x: jax.lax.fori_loop(0, 1000, lambda _, y: saxpy(2, x, y), x))(x)
"""
    done = subprocess.run(
        [sys.executable, "-c", program, m.device.target],
        input=pickle.dumps(kcc.jax.function(m.saxpy)),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, b"3.0\n"), done.stderr
