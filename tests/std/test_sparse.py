import numpy as np
import pytest
import scipy.sparse
import torch
from hypothesis import given
from hypothesis import strategies as st

import kcc
from kcc.diagnostics import CompileError
from language.programs import close, f32, i32, zeros
from std.drawing import check_derivatives, differentiable, floats, generators, seeded, wrapped

BLOCKS = {"Entry": "mat<real, 2, 3>", "Turned": "mat<real, 3, 2>", "Square": "mat2", "Row": "vec2", "Column": "vec3"}
extents = st.sampled_from([1, 2, 7, 40])


def matrix(rows, columns, count, block):
    return {
        "start": i32([9] * (rows + 1)),
        "column": i32([9] * count),
        "value": zeros(count, *block),
        "columns": columns,
    }


def dense(a):
    used, (height, width) = a["start"][-1], a["value"].shape[1:] or (1, 1)
    parts = a["value"][:used].reshape(used, height, width), a["column"][:used], a["start"]
    found = scipy.sparse.bsr_array(
        parts, ((len(a["start"]) - 1) * height, a["columns"] * width), blocksize=(height, width)
    )
    assert found.has_canonical_format
    return found.toarray()


@pytest.mark.sampled(2)
@pytest.mark.parametrize("block", [(), (2, 3)])
@seeded
@given(random=generators, rows=extents, columns=extents, n=st.sampled_from([0, 1, 5, 300]))
def test_assembly_and_products(fast_device, block, random, rows, columns, n):
    m = wrapped("algebra", fast_device, "assemble", "products", defines=BLOCKS if block else {})
    at, values = i32([random.integers(0, size, n) for size in (rows, columns)]), floats(random, (n, *block))
    expected = np.zeros((rows, columns, *(block or (1, 1))))
    np.add.at(expected, tuple(at), values.reshape(n, *expected.shape[2:]))
    expected, count = np.block(list(map(list, expected))), len(set(zip(*at, strict=True)))
    m.assemble(*at, values, a := matrix(rows, columns, count + random.integers(3), block))
    close(dense(a), expected, 1e-4)
    x, z = floats(random, (columns, *block[1:])), floats(random, (rows, *block[:1]))
    m.products(a, x, z, ax := z.copy(), za := x.copy(), gram := matrix(rows, rows, rows**2, block[:1] * 2))
    close(ax.ravel(), expected @ x.ravel(), 1e-4)
    close(za.ravel(), z.ravel() @ expected, 1e-4)
    close(dense(gram), expected @ expected.T, 1e-3)
    if n:
        with pytest.raises(IndexError, match="room"):
            m.assemble(*at, values, matrix(rows, columns, count - 1, block))
        with pytest.raises(IndexError, match="outside the matrix"):
            m.assemble(at[0], at[1] - columns, values, a)


def system(random, n, symmetric):
    a = random.normal(size=(n, n)) * (random.random((n, n)) < 0.1)
    a = a + a.T if symmetric else a
    scales = 10 ** random.uniform(-1, 1, n)
    return (a + np.diag(np.abs(a).sum(1) + 0.1)) * scales * scales[:, None]


def triplets(a):
    return *i32(np.nonzero(a)), f32(a[a != 0])


@seeded
@given(generators, st.sampled_from([0, 1, 2, 50]), st.booleans(), st.sampled_from([1, 1e-25, 1e25, 0]))
def test_solutions(fast_device, random, n, symmetric, scale):
    a, b = system(random, n, symmetric), floats(random, n) * f32(scale)
    x = floats(random, n) * f32(scale or 1)
    wrapped("algebra", fast_device, "solve").solve(*triplets(a), b, x, symmetric)
    assert np.linalg.norm(a @ x - b) <= 1e-3 * np.linalg.norm(b.astype(float))


def test_blocks_on_each_device(device):
    random = np.random.default_rng(0)
    a, b = system(random, 12, True), floats(random, (6, 2))
    blocks, at = f32(a.reshape(6, 2, 6, 2).transpose(0, 2, 1, 3).reshape(36, 2, 2)), i32(np.divmod(range(36), 6))
    for symmetric in (True, False):
        m = wrapped("algebra", device, "solve", defines={"Entry": "mat2", "Row": "vec2"})
        m.solve(*at, blocks, b, x := zeros(6, 2), symmetric)
        close(a @ x.ravel(), b.ravel(), 1e-3)


@pytest.mark.parametrize("symmetric", [True, False])
def test_a_solver_that_does_not_converge_says_so(fast_device, symmetric):
    solve, ring = wrapped("algebra", fast_device, "solve").solve, np.roll(np.eye(30), 1, 0)
    singular, b = 2 * np.eye(30) - ring - ring.T, floats(np.random.default_rng(0), 30)
    hopeless = [(singular, b + 1, 0), (0 * ring, b, 0), (singular + np.eye(30), b, 2), (np.eye(30), b * np.nan, 0)]
    for a, right, limit in hopeless:
        with pytest.raises(IndexError, match="did not converge"):
            solve(*triplets(a), right, zeros(30), symmetric, limit)
    solve(*triplets(singular + np.eye(30)), b, x := zeros(30), symmetric, limit=2, strict=False)
    assert 1e-3 < np.linalg.norm((singular + np.eye(30)) @ x - b) < np.linalg.norm(b) / 2
    solve(*triplets(singular), f32(b - b.mean()), x := zeros(30), symmetric, strict=False)


@pytest.mark.parametrize("symmetric", [True, False])
def test_derivatives(symmetric):
    m, random = differentiable("algebra", "solve", "drift"), np.random.default_rng(0)
    (rows, columns, values), b = triplets(system(random, 12, symmetric)), random.normal(size=12)
    others = {"rows": rows, "columns": columns, "symmetric": symmetric}
    if symmetric:  # a change of the values would not be
        check_derivatives(m.solve, {"b": b}, {"x": b}, others | {"values": values.astype(float)}, 1e-4)
        check_derivatives(m.drift, {"speed": b[::-1], "b": b}, {"x": b}, step=1e-5)
    else:
        check_derivatives(m.solve, {"values": values, "b": b}, {"x": b}, others, 1e-7, 1e-4)


def test_a_gradient_whose_solve_does_not_converge_says_so():
    solve, (rows, columns, _) = differentiable("algebra", "solve", "drift").solve, triplets(np.ones((2, 2)))
    with pytest.raises(IndexError, match="did not converge"):
        solve.grad(
            rows, columns, np.ones(4), np.ones(2), np.zeros(2), True, grads={"b": np.zeros(2), "x": np.eye(2)[0]}
        )


def test_a_whole_fit_agrees_with_pytorch(device):
    goal, start = floats(np.random.default_rng(0), (2, 5, 2)) * f32(0.3)
    ours, loss = np.array([start, start]), zeros()
    wrapped("algebra", device, "fit", grad=True).fit(25, goal, *ours, loss)
    x, y = (torch.tensor(start, requires_grad=True) for _ in range(2))
    for at, optimiser in ((x, torch.optim.AdamW([x], 0.05, weight_decay=0.1)), (y, torch.optim.SGD([y], 0.1, 0.8))):
        for _ in range(25):
            optimiser.zero_grad()
            (last := ((at.sin().sin().sin() - torch.tensor(goal)) ** 2).sum()).backward()
            optimiser.step()
    close(ours, [x.detach(), y.detach()], 1e-4)
    close(loss, last.item(), 1e-4)


@pytest.mark.parametrize("option", ["grad", "forward"])
def test_a_fit_is_not_differentiated(option):
    source = """import "std/optim.k" as optim;
    program p(x: f32[n], slope: mut f32[n], loss: mut f32[]) {
        optim.gradient(kernel(x: f32[n], y: mut f32[]) { y[] = x[0] ** 2; }, x, slope, loss);
    }"""
    with pytest.raises(CompileError, match=r"<source>:3:.*takes a gradient"):
        kcc.compile(source, device="cpu", **{option: True})
