"""Tiles in the language, against PyTorch's values and gradients."""

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from ml_dtypes import bfloat16

import kcc
from case_files import ROOT
from kcc.cli import main
from tiles.running import (
    ALIGNED,
    RAGGED,
    TILES,
    assert_close,
    inputs,
    launched,
    loaded,
    names_in,
    tolerance,
    translated,
)


def softmax(x, y, least, total):
    blocks = torch.nn.functional.pad(x, (0, 0, 0, -len(x) % 8), value=100).reshape(-1, 8, x.shape[1])
    return {"y": x.softmax(1), "least": least + blocks.amin(1).sum(0), "total": total + (x * x).sum()}


def perceptron(x, w, bias, scale, y):
    h = x[:, :32]
    for layer in range(3):
        z = h @ w[layer] * scale / 4 + bias[layer]
        h = z.tanh() if layer == 1 else torch.nn.functional.softplus(z.relu() + z)
        h = h + (h.bfloat16() - h).detach()
    return {"y": h @ bias[0]}


def attention(q, k, v, o=None, scale=1 / 6):
    return {"o": torch.nn.functional.scaled_dot_product_attention(q, k, v, is_causal=True, scale=scale)}


REFERENCES = {
    "product": lambda a, b, c: {"c": a @ b},
    "bytes": lambda a, b, c: {"c": c + a @ b.T},
    "awkward": lambda a, b, c: {"c": (a @ b).sin().T},
    "softmax": softmax,
    "perceptron": perceptron,
    "attention": attention,
}


def in_torch(reference, arguments, gradients):
    """The arrays after the kernel, and the gradients after its adjoint."""
    leaves = {name: torch.tensor(np.asarray(x, float), requires_grad=True) for name, x in arguments.items()}
    results = reference(**leaves)
    sum((x * torch.tensor(gradients.get(name, 0.0))).sum() for name, x in results.items()).backward()
    added = {name: 0 if leaves[name].grad is None else leaves[name].grad.numpy() for name in gradients}
    after = {f"d{name}": added[name] + x * (name not in results) for name, x in gradients.items()}
    return {name: x.detach().numpy() for name, x in results.items()}, after


@pytest.mark.parametrize("name", names_in(TILES))
@pytest.mark.sampled(2)
def test_against_pytorch(device, name):
    module, signature = loaded(TILES, name, device), translated(TILES, name).signature
    for sizes in (RAGGED, ALIGNED):
        arguments, gradients = inputs(signature, sizes)
        values, grads = in_torch(REFERENCES[name], arguments, gradients)
        assert_close(launched(module, name, arguments), values, tolerance(signature))
        assert_close(launched(module, name, arguments, gradients), grads, 2 * tolerance(signature))


def test_cells_out_of_range_load_as_zero_and_are_not_stored(device):
    source = """kernel k(x: f32[m, n], y: mut f32[m, n], z: mut f32[6, 6]) {
        store(z, 0, 0, load<6, 6>(x, -1, -2));
        store(y, -2, 1, tile<f32, 4, 9>(7));
    }"""
    x = np.arange(1, 10, dtype=np.float32).reshape(3, 3)
    found = launched(kcc.compile(source, device=device), "k", {"x": x, "y": x, "z": np.ones((6, 6), np.float32)})
    assert found["z"].tolist() == np.pad(x, ((1, 2), (2, 1))).tolist()
    assert found["y"].tolist() == [[1, 7, 7], [4, 7, 7], [7, 8, 9]]


def test_a_tile_reads_what_others_stored(device):
    source = """@nograd kernel k(x: mut f32[41, 40]) {
        store(x, 0, 0, load<40, 40>(x, 0, 0) + 1);
        store(x, 1, 0, 2 * load<40, 40>(x, 0, 0));
        store(x, 0, 0, transpose(load<40, 40>(x, 0, 0)));
    }"""
    x = np.arange(1640, dtype=np.float32).reshape(41, 40)
    found = launched(kcc.compile(source, device=device), "k", {"x": x})
    x[:40] += 1
    x[1:] = 2 * x[:40]
    x[:40] = x[:40].T.copy()
    assert found["x"].tolist() == x.tolist()


def test_a_long_kernel_stores_to_a_view(fast_device):
    """On a CPU it runs long enough to ask whether it should stop, with vectors in registers."""
    module = kcc.compile(ROOT / "examples/decoder/prompt.k", device=fast_device, defines={"HEADS": 1, "KV_HEADS": 1})
    q, k, v = np.random.default_rng(0).normal(size=(3, 1, 70, 128)).astype(bfloat16)
    out = kcc.zeros((1, 70, 256), bfloat16, fast_device)[:, :, 128:]
    module.attend_prompt(q.astype(np.float32), np.array(0, np.int32), k, v, out)
    expected, _ = in_torch(lambda **x: attention(**x, scale=None), {"q": q, "k": k, "v": v}, {})
    assert_close({"o": out.numpy()}, expected, 1e-2)


def test_a_rule_written_with_tiles(fast_device):
    module, random = loaded(ROOT / "bench/matrices.k", "ruled_attention", fast_device), np.random.default_rng(0)
    arguments = {name: random.normal(size=(2, 150, 64)).astype(bfloat16) for name in "qkvo"}
    gradients = {name: random.normal(size=(2, 150, 64)).astype(np.float32) for name in "qkvo"}
    found = launched(module, "ruled_attention", arguments | {"logs": np.zeros((2, 150), np.float32)}, gradients)
    assert_close(found, in_torch(lambda **x: attention(**x, scale=None), arguments, gradients)[1], 1e-2)


SMALL = """kernel k(x: f32[m, n], w: f32[n, n], y: mut f32[m, n]) for block in 0..(m + 3) / 4 {
    let z = load<4, 6>(x, 4 * block, 0) @ load<6, 6>(w, 0, 0);
    store(y, 4 * block, 0, sin(z) * row_sum(z * z) + column_max(z));
}"""


def command(folder, *words, source=SMALL):
    (folder / "a.k").write_text(source)
    return CliRunner().invoke(main, [words[0], str(folder / "a.k"), *words[1:]], catch_exceptions=False)


def test_gradcheck_takes_tiles(tmp_path):
    result = command(tmp_path, "gradcheck", "m=7", "n=5")
    assert result.exit_code == 0, result.output


def test_an_adjoint_with_tiles_prints_as_source(tmp_path):
    printed = command(tmp_path, "grad", "--emit", "k").stdout
    assert "kernel k_adjoint" in printed and command(tmp_path, "check", source=printed).exit_code == 0


def test_explain_names_the_units_or_the_edit_that_would_reach_them(tmp_path):
    source = """kernel k(a: bf16[m, q], b: bf16[q, n], c: mut f32[m, n]) for i in 0..m, j in 0..n {
        var total = 0.0;
        for p in 0..q { total += f32(a[i, p]) * f32(b[p, j]); }
        c[i, j] = total;
    }"""
    before, after = (command(tmp_path, "explain", "--no-grad", source=x + source).stdout for x in ("", "@reorder "))
    assert "a.k:3: this is a matrix product, with rows along `i` and columns along `j`" in before
    assert "mark the kernel `@reorder`" in before and "the matrix units take it" not in before
    assert "the matrix units take it, as `bf16`" in after


def test_a_kernel_that_reads_back_its_tiles_has_no_adjoint():
    source = """kernel k(x: mut f32[8, 8]) {
        store(x, 0, 0, sin(load<8, 8>(x, 0, 0)));
        store(x, 0, 0, sin(load<8, 8>(x, 1, 0)));
    }"""
    with pytest.raises(kcc.Error, match=r":3:\d+: error: a kernel with tiles may read `x` here after writing it"):
        kcc.compile(source, grad=True, device="cpu")
