import pytest
from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell

import kcc

SCALE = "const A = 2;\nkernel scale(x: mut f32[n]) for i in 0..n { x[i] *= A; }"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("KCC_DEVICE", "cpu")
    shell = InteractiveShell(user_ns={})
    shell.run_line_magic("load_ext", "kcc")
    yield shell
    shell.restore_sys_module_state()


def test_a_cell_defines_its_kernels(shell):
    shell.run_cell_magic("kcc", "", SCALE)
    x = kcc.array([1.0, 3.0], device="cpu")
    shell.user_ns["scale"](x)
    assert x.numpy().tolist() == [2, 6]


def test_a_cell_can_be_a_module_with_flags(shell):
    shell.run_cell_magic("kcc", "m --grad -D A=5", SCALE)
    x = kcc.array([1.0], device="cpu", requires_grad=True)
    with kcc.Tape() as tape:
        shell.user_ns["m"].scale(x)
    tape.backward(grads={x: 1})
    assert x.grad.item() == 5 and "scale" not in shell.user_ns


@pytest.mark.parametrize(
    ("line", "cell", "message"),
    [
        ("", "const A = 1;\nconst B = ;", "<cell>:3:11: error"),
        ("--fast", SCALE, "No such option"),
        ("a-b", SCALE, "name"),
    ],
)
def test_mistakes_have_no_traceback(shell, line, cell, message):
    with pytest.raises(UsageError, match=message):
        shell.run_cell_magic("kcc", line, cell)
