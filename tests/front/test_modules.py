"""`import ... as`."""

import numpy as np
import pytest

import kcc
from kcc.diagnostics import CompileError

LIBRARY = """
import "base.k";
const BLOCK = 4;
type real = f32;
struct Item { size: real }
fn scaled(item: Item) -> real { return BLOCK * item.size + BASE; }
kernel fill(x: mut real[n]) for i in 0..n { x[i] = scaled(Item(1)); }
kernel unused(x: mut f64[]) { x[] = 1; }
"""
MAIN = """
import "library.k" as lib;
const BLOCK = 100;
program run(x: mut lib.real[2]) {
    lib.fill(x);
    kernel { x[1] = lib.scaled(lib.Item(BLOCK)) + lib.BLOCK; }
}
"""


@pytest.fixture
def build(tmp_path):
    (tmp_path / "base.k").write_text("const BASE = 0.5;")
    (tmp_path / "library.k").write_text(LIBRARY)

    def build(source=MAIN, **defines):
        (tmp_path / "main.k").write_text(source)
        return kcc.compile(tmp_path / "main.k", device="cpu", defines=defines)

    return build


@pytest.mark.parametrize(
    ("defines", "expected"),
    [({}, [4.5, 404.5]), ({"BLOCK": 10}, [4.5, 44.5]), ({"lib.BLOCK": 2, "lib.BASE": 0}, [2, 202])],
)
def test_a_define_reaches_a_module_only_by_its_name(build, defines, expected):
    build(**defines).run(x := np.zeros(2, np.float32))
    assert x.tolist() == expected


def test_a_modules_kernels_are_not_the_packages_own(build):
    m = build()
    assert "unused" not in str(m.manifest) and not hasattr(m, "fill")
    assert m.manifest["constants"] == {"BLOCK": 100}


def test_a_module_adds_no_other_name(build):
    with pytest.raises(CompileError, match=r"main.k:2:\d+: error: unknown function `scaled`"):
        build('import "library.k" as lib;\nkernel k(x: mut f32[]) { x[] = scaled(lib.Item(1)); }')
    with pytest.raises(kcc.Error, match="BASE"):
        build(BASE=1)


def test_one_file_may_be_imported_both_ways(build):
    source = 'import "library.k"; import "library.k" as lib; kernel k(x: mut f32[]) { x[] = lib.scaled(Item(1)); }'
    m = build(source)
    m.k(x := np.zeros((), np.float32))
    assert x == 4.5 and hasattr(m, "fill")
