import copy
import inspect
import pickle
from dataclasses import dataclass

import pytest
import torch
from torch.autograd import forward_ad
from torch.testing import assert_close

import kcc
from kcc_runtime.torch import function, indexed


@pytest.fixture
def where(shared_device):
    if shared_device.target == "cuda" and not torch.cuda.is_available():
        pytest.skip("this build of PyTorch has no CUDA")
    return torch.device(shared_device.name)


@pytest.fixture
def rand(where):
    torch.manual_seed(0)
    return lambda *shape, dtype=torch.float32: torch.rand(shape, dtype=dtype, device=where).requires_grad_()


def assert_same(ours, theirs, inputs):
    """In value, and in the gradient for random seeds."""
    assert_close(ours, theirs)
    ours, theirs = ([each for each in results if each.is_floating_point()] for results in (ours, theirs))
    seeds = [torch.rand_like(each) for each in ours]
    assert_close(*(torch.autograd.grad(results, inputs, seeds) for results in (ours, theirs)))


def test_it_changes_no_input_and_starts_what_is_left_out_as_zeros(m, rand):
    saxpy, x, y = function(m.saxpy), rand(5), rand(5)
    before = y.clone()
    assert_same([saxpy(2, x, y)], [y + 2 * x], [x, y])
    assert torch.equal(y, before)
    assert_same([saxpy(x=x, a=3.0)], [3 * x], [x])
    assert_same([saxpy(2, x, x)], [3 * x], [x])
    assert saxpy(2, x[:0]).shape == (0,)
    assert not saxpy(2, x.detach()).requires_grad


def test_views(m, rand):
    x, w, start = rand(4, 6), rand(3, 9), rand(1)
    assert_same([function(m.layer)(x.T[::2], w[:, 1::2])], [torch.tanh(x.T[::2] @ w[:, 1::2].T)], [x, w])
    assert_same(
        [function(m.saxpy)(2, x[0, :1].expand(6), start.expand(6))], [(start + 2 * x[0, 0]).expand(6)], [x, start]
    )


def test_gradcheck_in_both_modes_and_twice(mix, rand):
    inputs = (0.5, *(rand(3, dtype=torch.float64) for _ in range(3)), rand(dtype=torch.float64))
    assert torch.autograd.gradcheck(function(mix), inputs, check_forward_ad=True, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(function(mix), inputs, check_fwd_over_rev=True, nondet_tol=1e-12)
    assert torch.autograd.gradgradcheck(function(mix), inputs[:3], nondet_tol=1e-12)


def test_transforms(mix, rand):
    x, w = rand(2, 3, dtype=torch.float64), rand(3, dtype=torch.float64)

    def ours(x):
        y, total = function(mix)(0.5, x, w, x)
        return y.sum() * total

    def theirs(x):
        return (x**3 + 0.5 * w * x).sum() * (x * x * w).sum()

    func = torch.func
    for transform in (func.grad, func.jacfwd, func.hessian, lambda f: func.jacrev(func.jacfwd(f))):
        assert_close(func.vmap(transform(ours))(x), func.vmap(transform(theirs))(x))
    with pytest.raises(kcc.Error, match="no third derivatives"):
        func.jacrev(func.hessian(ours))(x[0])


def test_forward_mode_where_there_is_no_derivative():
    source = """kernel k(a: f32, x: f32[], w: nograd f32[], y: mut f32[], whole: mut i32[]) {
        y[] = a * x[] * w[];
        whole[] = i32(x[]);
    }"""
    f, two = function(kcc.compile(source, forward=True, device="cpu", optimise=False).k), torch.tensor(2.0)
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(two, two)
        assert [forward_ad.unpack_dual(each).tangent for each in f(3, dual, two)] == [12, None]
        assert [forward_ad.unpack_dual(each).tangent for each in f(3, two, dual)] == [0, None]
        with pytest.raises(TypeError, match="may need a derivative"):
            f(dual, two, two)


def test_a_tangent_that_is_made_inside_compiled_code(mix, rand):
    f, x = function(mix), rand(3, dtype=torch.float64).detach()

    def tangent(x):
        with forward_ad.dual_level():
            dual = forward_ad.make_dual(x, torch.ones_like(x))
            return forward_ad.unpack_dual(f(1.0, dual, dual)[0] + dual).tangent

    assert_close(torch.compile(tangent, backend="aot_eager")(x), 2 * x + 1)


def test_opcheck(m, rand, where):
    torch.library.opcheck(function(m.saxpy), (2.0, rand(4), rand(4)))
    bins = function(m.bins)
    torch.library.opcheck(bins, bins.operands(rand(4), torch.tensor([0, 2, 2, 1], device=where).int(), m=3))


def test_compile_with_sizes_that_change(m, rand):
    layer, saxpy, graphs = function(m.layer), function(m.saxpy), []

    def model(f, g, x, w):
        return g(2.0, f(x * 2, w).sum(1), x[:, 0]).cos()

    def backend(graph, inputs):
        graphs.append(graph)
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend=backend)
    for rows in (5, 6):
        x, w = rand(rows, 3), rand(4, 3)
        expected = (x[:, 0] + 2 * torch.tanh(2 * x @ w.T).sum(1)).cos()
        assert_same([compiled(layer, saxpy, x, w)], [expected], [x, w])
    assert len(graphs) == 1


@dataclass
class Cloth:
    pos: torch.Tensor
    vel: torch.Tensor
    pinned: torch.Tensor
    dt: float


def test_bundles_and_structs_through_inductor(m, rand, where, tmp_path, monkeypatch):
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    advance, pull = function(m.advance, bundles=True), function(m.pull)
    pos, vel, weight, pinned = rand(4, 3), rand(4, 3), rand(4), torch.arange(4, device=where) == 1

    def model(pos, vel):
        cloth = Cloth(pos, vel, pinned, 0.5)
        for _ in range(2):
            cloth = advance((0, -1, 0), cloth)
        return cloth["pos"], cloth["vel"]

    def expected():
        gravity, free = torch.tensor([0, -1.0, 0], device=where), ~pinned[:, None]
        return pos + free * (vel + 0.75 * gravity), vel + free * gravity

    assert_same(model(pos, vel), expected(), [pos, vel])
    assert_same(torch.compile(model, fullgraph=True)(pos, vel), expected(), [pos, vel])
    *_, unchanged = function(m.advance)(torch.zeros(3), {"pos": pos, "pinned": pinned, "dt": 1})
    assert unchanged is pinned

    y = pull({"stiffness": 2, "rest": [1, 0], "turns": 3}, pos[:, :2], weight)
    assert_same([y], [6 * weight[:, None] * (pos[:, :2] - torch.tensor([1, 0], device=where))], [pos])
    assert torch.autograd.grad(pull((2, (1, 0), 3), pos[:, :2], weight).sum(), weight, allow_unused=True) == (None,)


def test_more_arguments_than_an_operator_may_have(wide, rand):
    many = {f"a{number}": rand(3) for number in range(70)} | {"scale": (0, 2)}
    compiled = torch.compile(lambda many, f: f(many), fullgraph=True, backend="aot_eager")
    assert_same([compiled(many, function(wide))], [2 * many["a0"] * many["a69"]], [many["a0"], many["a69"]])


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_a_generic_kernel_is_picked_by_dtype(m, rand, dtype):
    x = rand(5, dtype=dtype)
    assert_same([function(m.square)(x)], [x * x], [x])


def test_integers(m, rand, where):
    x, chosen = rand(4), torch.tensor([0, 2, 2, 0], dtype=torch.int32, device=where)
    sums = torch.zeros(3, device=where).index_add(0, chosen, x * x)
    assert_same(function(m.bins)(x, chosen, m=3), (sums, chosen.bincount().int()), [x])
    assert function(m.square)(chosen).tolist() == [0, 4, 4, 0]
    with where:
        assert function(m.ramp)(2).tolist() == [0, 1, 2]
    with pytest.raises(IndexError, match="index 2 is out of range for 'sums'"):
        function(m.bins)(x, chosen, m=2)[0].cpu()
        function(m.square)(x)  # on a GPU, a later call raises it


def test_indexed(m, rand, where):
    x, y, rows = rand(4, 3), rand(3, 5), torch.tensor([3, 3, -4], device=where)
    assert_same([function(m.pick)(indexed(x, rows, slice(1, None)))], [x[rows, 1:] ** 2], [x])
    assert function(m.pick)(indexed(x, [])).shape == (0, 3)
    ours = function(m.pick)(indexed(x, rows, [2, 0]), indexed(y, None, [4, 4]))
    assert_same([ours], [y.index_add(1, rows.new_tensor([4, 4]), x[rows][:, [2, 0]] ** 2)], [x, y])


def power(times, x, y):
    for _ in range(times):
        y = y.sin() * x
    return y


def test_an_adjoint_with_scratch(m, rand):
    x, y = rand(50), rand(50)
    assert_same([function(m.power)(20, x, y)], [power(20, x, y)], [x, y])


def test_only_what_the_adjoint_reads_is_saved(m, rand):
    x, y, saved = rand(3), rand(3), []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor.data_ptr()), lambda _: None):
        function(m.saxpy)(2, x, y)
        function(m.square)(x, y)
    assert saved == [x.data_ptr()]


def test_help_and_pickle(on_cpu):
    saxpy = function(on_cpu.saxpy)
    assert saxpy.__doc__ == "Adds a multiple of x to y."
    assert str(inspect.signature(saxpy)) == "(a: 'f32', x: 'f32[n]', y: 'mut f32[n]' = None)"
    for twin in (pickle.loads(pickle.dumps(saxpy)), copy.deepcopy(saxpy), kcc.torch.function(on_cpu.saxpy)):
        assert twin(2, torch.ones(1)).item() == 2


ONES = torch.ones(3)
LEARNT = torch.ones(3, requires_grad=True)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "message"),
    [
        ("saxpy", (2,), TypeError, "missing 'x'"),
        ("saxpy", (2, [1.0]), TypeError, r"'x' \(f32\[n\]\) needs a tensor, but got a list"),
        ("saxpy", (2, ONES.double()), TypeError, "needs dtype float32, but got float64"),
        ("saxpy", (2, ONES.cfloat()), TypeError, "'x' got a tensor of torch.complex64"),
        ("saxpy", (2, ONES.to_sparse()), TypeError, "needs a dense tensor"),
        ("saxpy", (2, ONES[None]), ValueError, "needs 1 axis"),
        ("saxpy", (2, ONES, ONES[1:]), ValueError, r"needs shape \(3,\), as n = 3 from 'x'"),
        ("saxpy", (2, ONES, ONES.to("meta")), ValueError, "'y' is on meta and 'x' on cpu"),
        ("saxpy", (LEARNT[0], ONES), TypeError, r"'a' \(f32\) is passed by value.*f32\[\]"),
        ("saxpy", ("two", ONES), TypeError, "is passed by value, but got the str"),
        ("saxpy", (object(), ONES), TypeError, "is passed by value, but got a"),
        ("saxpy", (2, indexed(ONES, [0])), TypeError, "not declared `indexed`"),
        ("pick", (indexed(ONES[None], [0.5]),), TypeError, "needs integers"),
        ("power", (2.5, ONES), TypeError, "'times' .* got the float 2.5"),
        ("power", (1 << 70, ONES), ValueError, "'times' .* outside"),
        ("ramp", (-5,), ValueError, "needs shape"),
        ("square", (ONES.double(),), TypeError, r"needs f32\[n\] or f16\[n\]"),
        ("bins", (ONES, ONES.int()), TypeError, "'sums' .* was left out.*m=SIZE"),
        ("advance", ((0, 0), {}), ValueError, "2 items where 3 belong"),
        ("advance", ((0, 0, 0), {}), TypeError, "'c.dt' .* is missing from its bundle"),
    ],
)
def test_mistakes(on_cpu, name, arguments, error, message):
    with pytest.raises(error, match=f"kernel '{name}'.*{message}"):
        function(on_cpu[name])(*arguments)


def test_a_derivative_that_was_not_built_is_an_error(on_cpu):
    square = function(on_cpu.square)
    (gradient,) = torch.autograd.grad(square(LEARNT).sum(), LEARNT, create_graph=True)
    with pytest.raises(kcc.Error, match="--second"):
        gradient.sum().backward()
    with pytest.raises(kcc.Error, match="--forward"):
        torch.func.jvp(square, (ONES,), (ONES,))

    source = """struct S { a: f32 }
    kernel product(x: f32[], w: f32[], y: mut f32[]) { y[] = x[] * w[]; }
    @nograd kernel frozen(x: f32[], y: mut f32[]) { y[] = x[]; }
    kernel structs(s: mut S[]) { s[].a = 1; }"""
    m = kcc.compile(source, grad=True, wrt=["x"], device="cpu", optimise=False)
    with pytest.raises(kcc.Error, match=r"'w' .* --wrt"):
        function(m.product)(LEARNT[0], LEARNT[1]).backward()
    with pytest.raises(kcc.Error, match="@nograd"):
        function(m.frozen)(LEARNT[0]).backward()
    with pytest.raises(TypeError, match="array of structs"):
        function(m.structs)


def test_repeated_launches_on_tensors_see_each_layout(m, where):
    data = torch.arange(8.0, device=where)
    for x in (data[:4], data[4:], data[::2], data[:1].expand(4), data[:4], data[:0]):
        y = torch.ones(2 * len(x), device=where)[::2]
        for _ in range(3):
            m.saxpy(2, x, y)
        assert_close(y, 1 + 6 * x)
    m.saxpy(1, data[:4], data[1:5])
    assert data[:5].tolist() == [0, 1, 3, 5, 7]
    with pytest.raises(TypeError, match="detach"):
        m.saxpy(2, data[:4].clone().requires_grad_(), data[4:])
    with pytest.raises(ValueError, match="its elements overlap"):
        m.saxpy(2, data[:4], data[7].expand(4))
    with pytest.raises(TypeError, match="negated"):
        m.saxpy(2, torch.complex(data, data).conj().imag, data)


def test_it_runs_on_the_current_stream(m, rand, where):
    if where.type != "cuda":
        pytest.skip("needs a GPU's streams")
    f, x, y, side = function(m.power), rand(1 << 16), rand(1 << 16), torch.cuda.Stream()

    def work(f):
        late = x * 2
        return torch.autograd.grad(f(5, late, y).square().sum(), [x, y])

    with torch.cuda.stream(side):
        side.wait_stream(torch.cuda.default_stream())
        expected = work(power)
        work(f)
        torch.cuda._sleep(200_000_000)
        results = work(f)
        assert not side.query(), "the host waited"
        assert_close(results, expected, rtol=1e-4, atol=1e-4)

    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):  # a capture fails if anything goes to another stream
        results = work(f)
    with torch.no_grad():
        x.mul_(0.5)
    graph.replay()
    assert_close(results, work(power), rtol=1e-4, atol=1e-4)


def test_only_an_aligned_tensor_gets_the_dense_code(monkeypatch):
    m = kcc.compile("kernel k(x: vec4[n], y: mut f32[n]) for i in 0..n { y[i] = sum(x[i]); }", device="cpu")
    loaded, load = [], m.device.driver.load
    monkeypatch.setattr(m.device.driver, "load", lambda code: loaded.append(code.entry) or load(code))
    x, y = torch.zeros(20), torch.zeros(4)
    for offset, variants in ((0, 1), (4, 1), (2, 2)):
        m.k(x[offset : offset + 16].reshape(4, 4), y)
        assert len(loaded) == variants
