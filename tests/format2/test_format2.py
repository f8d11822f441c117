"""Every later runtime must load and run `kernels.kmod`, which `kcc grad kernels.k --second` wrote in format 2.

Never build it again. If a test here fails, the runtime has broken a promise.
"""

import hashlib
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_array_equal

import kcc
from kcc.cli import main
from kcc_runtime.package import Package
from needs import need

PACKAGE = Path(__file__).with_name("kernels.kmod")


@pytest.fixture(scope="module")
def m(device):
    return kcc.load_module(PACKAGE, device)


def test_the_package_is_the_original():
    digest = hashlib.sha256(PACKAGE.read_bytes()).hexdigest()
    assert digest == "3ad59acb50292824f65477d7aafb72a6f0f6960f166b4fba2aac643ec0ed32aa"


def test_it_uses_each_part_of_the_format():
    manifest = Package(PACKAGE).json()
    words = "script private launch read either device_loop record reverse kept pullback default groups fault"
    assert [word for word in words.split() if f'"{word}"' not in json.dumps(manifest)] == []
    assert manifest["format"] == 2


def test_offset_dimensions_generic_bundles_and_defaults(m):
    y = np.zeros(2, np.float32)
    m.row_sums({"start": np.int32([0, 1, 3]), "value": np.float32([1, 2, 3])}, y)
    assert_array_equal(y, [2.5, 10.5])


def test_a_program_and_its_derivatives(m):
    x, loss = kcc.array([1.0, 2.0], device=m.device, requires_grad=True), kcc.zeros((), device=m.device)
    with kcc.Tape() as tape:
        m.powers(2, x, loss)
    tape.backward(loss)
    assert (loss.item(), x.grad.numpy().tolist()) == (17, [4, 32])
    (curvature,) = tape.hvp(loss, {x: np.float32([1, 1])}).values()
    assert_array_equal(curvature.numpy(), [12, 48])
    with pytest.raises(IndexError, match="cannot be negative"):
        m.powers(-1, x, loss)


def test_programs_that_read_cells(m):
    x, count, y = np.float32(100)[...], np.int32(0)[...], np.float32(0)[...]
    m.halve_below(4, x, count)
    m.tail(np.float32([1, 2, 4]), np.int32(1)[...], y)
    assert (x, count, y) == (3.125, 5, 6)


@pytest.mark.parametrize("order", "CF")
def test_a_matrix_product(m, order):
    a, b = (np.arange(70 * 70).reshape(70, 70) % k for k in (3, 5))
    c = np.zeros((70, 70), np.float32)
    m.product(kcc.array(a.astype("f2"), device=m.device), np.asarray(b, "f2", order), c)
    assert_array_equal(c, a @ b)


def test_it_exports_with_the_same_names(tmp_path):
    assert CliRunner().invoke(main, ["export", str(PACKAGE), "-o", str(tmp_path), "--name", "k"]).exit_code == 0
    names = "open close message new write read fill synchronize wrap wrap_vulkan use_stream open_vulkan "
    names += "copy free submit powers powers_adjoint powers_tangent powers_second"
    uses = "".join(f"(void)k_{name};" for name in names.split())
    (tmp_path / "main.c").write_text(f'#include "k.h"\nvoid f(k_device *d, k_array *a) {{ (void)K_F32; {uses} }}')
    subprocess.run([need("gcc"), "-fsyntax-only", "-Werror", tmp_path / "main.c"], check=True)
