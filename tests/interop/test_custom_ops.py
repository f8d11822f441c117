"""What people who write custom operators expect of one."""

from functools import cache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import torch
from torch.autograd import functional
from torch.testing import assert_close

import kcc

SOURCE = """
kernel gate<E: f32 | bf16>(a: E[r, d], b: E[r, d], y: mut E[r, d]) for i in 0..r, j in 0..d {
    y[i, j] = E(tanh(f32(a[i, j])) * f32(b[i, j]));
}
kernel scale(c: f32, x: bf16[r, d], w: f32[d], y: mut f32[r, d]) for i in 0..r, j in 0..d {
    y[i, j] = c * f32(x[i, j]) * w[j];
}
kernel spread(w: bf16[d], y: mut f32[r, d]) for i in 0..r, j in 0..d { y[i, j] = f32(w[j]); }
kernel lengths(v: vec4[n], y: mut f32[n]) for i in 0..n { y[i] = dot(v[i], v[i]); }
"""


@cache
def compiled(device):
    return kcc.compile(SOURCE, grad=True, device=device)


@pytest.fixture
def ops(shared_device):
    if shared_device.target == "cuda" and not torch.cuda.is_available():
        pytest.skip("this build of PyTorch has no CUDA")
    torch.manual_seed(0)
    return compiled(shared_device)


@pytest.fixture
def rand(ops):
    return lambda *shape, dtype=torch.float32: torch.rand(shape, device=ops.device.target).to(dtype).requires_grad_()


@pytest.fixture
def where(ops):
    try:
        with jax.default_device(jax.devices(ops.device.target)[0]):
            yield
    except RuntimeError as error:
        if "backend" not in str(error):
            raise
        pytest.skip("this build of JAX has no CUDA")


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_results_and_gradients_are_neither_cleared_nor_converted(ops, rand, dtype):
    a, b, seed = (rand(64, 32, dtype=dtype) for _ in range(3))
    gate = kcc.torch.function(ops.gate)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        found = torch.autograd.grad(gate(a, b), (a, b), seed)
    names = [event.name for event in profile.events() if not event.name.startswith(("autograd::", "cu", "Act", "Run"))]
    assert [name for name in names if name.startswith("aten::")] == ["aten::empty"] * 3
    assert {"gate", "gateBackward", "gate_adjoint"} <= set(names)
    assert_close(found, torch.autograd.grad((a.float().tanh() * b.float()).to(dtype), (a, b), seed))
    assert_close(torch.autograd.grad(gate(a.detach(), b).sum(), b)[0], a.float().tanh().to(dtype))


def test_a_sum_into_a_half_precision_gradient_is_still_taken_in_f32(ops, rand):
    w = rand(3, dtype=torch.bfloat16)
    kcc.torch.function(ops.spread)(w, r=4096).sum().backward()
    assert w.grad.tolist() == [4096] * 3


def test_graphs_have_the_kernels_name(ops, rand):
    from functorch.compile import make_boxed_func
    from torch._dynamo.backends.common import aot_autograd

    graphs, gate = [], kcc.torch.function(ops.gate)
    backend = aot_autograd(fw_compiler=lambda graph, _: graphs.append(graph.code) or make_boxed_func(graph))
    torch.compile(lambda a: gate(a, a), backend=backend, fullgraph=True)(rand(2, 3)).sum().backward()
    assert ["kcc.gate_" in code for code in graphs] == [True, True] and "_adjoint" in graphs[1]


def test_a_float_that_changes_does_not_compile_again(ops, rand):
    scale, x, w = kcc.torch.function(ops.scale), rand(2, 3, dtype=torch.bfloat16), rand(3)
    step = torch.compile(lambda c, w: scale(c, x, w), backend="aot_eager", fullgraph=True)
    for c in np.arange(0.5, 12).tolist():
        assert_close(found := step(c, w), expected := c * x.float() * w)
        assert_close(*(torch.autograd.grad(each.sum(), w) for each in (found, expected)))


@pytest.mark.parametrize("compiles", [False, True])
def test_autocast(ops, rand, compiles):
    x, w = rand(2, 3), rand(3, dtype=torch.bfloat16)
    calls = [
        (kcc.torch.function(ops.gate, autocast=True), (x, x), torch.bfloat16),
        (kcc.torch.function(ops.gate, autocast=torch.float32), (x.bfloat16(), x), torch.float32),
        (kcc.torch.function(ops.gate), (x, x), torch.float32),
        (kcc.torch.function(ops.scale, autocast=True), (2, x, w), torch.float32),
    ]
    for function, arguments, dtype in calls:
        call = (
            torch.compile(lambda *each, f=function: f(*each), backend="eager", fullgraph=True) if compiles else function
        )
        with torch.autocast(ops.device.target, torch.bfloat16):
            result = call(*arguments)
        assert result.dtype == dtype and torch.autograd.grad(result.sum(), x)[0].dtype == torch.float32
    assert calls[0][0](x, x).dtype == torch.float32
    with pytest.raises(TypeError, match="autocast is True, False"):
        kcc.torch.function(ops.gate, autocast="bf16")


def test_vmap_of_items_that_are_aligned_differently(ops, rand):
    v = rand(3, 5, 9)[:, :, :8].unflatten(2, (2, 4))
    lengths = torch.vmap(torch.vmap(kcc.torch.function(ops.lengths)), in_dims=1)
    assert_close(lengths(v), (v * v).sum(-1).transpose(0, 1))
    assert lengths(v[:, :0]).shape == (0, 3, 2)


@pytest.mark.parametrize("vectorize", [False, True])
def test_autograd_functional(mix, rand, vectorize):
    x, w, y = (rand(3, dtype=torch.float64) for _ in range(3))

    def ours(x):
        first, total = kcc.torch.function(mix)(0.5, x, w, y * x)
        return first.sin().sum() * total

    def theirs(x):
        return ((y * x) ** 2 * x + 0.5 * w * x).sin().sum() * (x * x * w).sum()

    for derivative in (functional.jacobian, functional.hessian):
        assert_close(derivative(ours, x, vectorize=vectorize), derivative(theirs, x))
    for product in (functional.hvp, functional.vhp, functional.jvp):
        assert_close(product(ours, x, w), product(theirs, x, w))
    (first,) = torch.autograd.grad(ours(x), x, create_graph=True)
    (second,) = torch.autograd.grad(first.sum(), x, create_graph=True)
    with pytest.raises(kcc.Error, match="no third derivatives"):
        torch.autograd.grad(second.sum(), x)


def test_jax_export_with_symbolic_shapes_and_a_gradient(ops, where):
    gate = kcc.jax.function(ops.gate)
    like = jax.ShapeDtypeStruct(jax.export.symbolic_shape("rows, 3"), jnp.float32)
    total = jax.jit(lambda a: gate(a, a).sum())
    data = jax.export.export(total, platforms=[ops.device.target])(like).serialize(vjp_order=1)
    for rows in (2, 5):
        a = jnp.linspace(0, 1, 3 * rows).reshape(rows, 3)
        found = jax.value_and_grad(jax.export.deserialize(data).call)(a)
        for ours, theirs in zip(found, jax.value_and_grad(lambda a: (jnp.tanh(a) * a).sum())(a), strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


def test_jax_vmap_is_one_call_and_sums_a_shared_gradient(ops, where):
    scale, x, w = kcc.jax.function(ops.scale), jnp.arange(24, dtype=jnp.bfloat16).reshape(4, 2, 3), jnp.ones(3)
    loss = jax.jit(jax.grad(lambda w: jax.vmap(lambda x: scale(2.0, x, w))(x).sum()))
    assert loss(w).tolist() == (2 * x.astype(jnp.float32).sum((0, 1))).tolist()
    text = loss.lower(w).as_text(debug_info=True)
    assert "while" not in text and "scale.adjoint" in text
    assert jax.vmap(lambda c: scale(c, x[0], w))(jnp.arange(3.0))[:, 0, 1].tolist() == [0, 1, 2]
