"""Users' text stays text, in every language that kcc writes."""

import ast
import inspect
import os
import subprocess

import pytest

import kcc
from kcc import pipeline, stages
from kcc.cli.depfile import make_rule
from kcc.cli.stubs import stubs
from kcc.diagnostics import CompileError, Source
from kcc.options import Options
from needs import need

MESSAGE = "marker */ \"\"\" ''' \\N {0} %s \n#error marker\n\u2028\x0c\0 ); }"
DOC = MESSAGE.replace("\n", " ") + " \\"
SPELT = MESSAGE.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
SOURCE = Source(
    "marker.k",
    'marker "*/\n{0}\udcff.k',
    f"""
    /// {DOC}
    kernel 速度(lambda: i32, lambda_: f32, __debug__: f32, _2: f32, self: f32[reg], marker: mut f32[reg])
    for i in 0..reg {{
        assert(lambda == 0, "{SPELT}");
        marker[i] = self[i] * lambda_ + __debug__ + _2;
    }}
    kernel device(ret: mut f32[]) {{ ret[] = 1; }}
    """,
)


def test_none_of_it_reaches_any_target():
    need("spirv-cross")
    built = pipeline.build(SOURCE, Options(optimise=False, features=frozenset({"x86-64-v2"})))
    assert {name.partition("/")[0] for name in built.files} == {"cpu", "cuda", "vulkan", "metal"}
    assert [name for name, code in built.files.items() if b"marker" in code or "速".encode() in code] == []


def test_it_comes_back_whole_from_the_launcher_and_the_stubs():
    m = kcc.load_module(pipeline.build(SOURCE, Options(targets=("cpu",), optimise=False)).package, "cpu")
    x, y = kcc.ones(2, device="cpu"), kcc.zeros(2, device="cpu")
    for _ in range(3):  # the third launch is by a generated function
        m.速度(0, 2.0, 3.0, 4.0, x, y)
    assert y.numpy().tolist() == [9, 9]
    m.速度(1, 2.0, 3.0, 4.0, x, y)
    with pytest.raises(IndexError) as raised:
        m.device.synchronize()
    assert str(raised.value) == f"marker \"*/\n{{0}}?.k:5:9: kernel '速度': assertion failed: {MESSAGE}"
    assert list(inspect.signature(m.速度).parameters)[:2] == ["lambda__", "lambda_"]
    m.速度(0, 1, 2, 3, self=x, marker=y)
    assert y.numpy().tolist() == [6, 6]

    tree = ast.parse(stubs(m.速度._package.manifest))
    compile(tree, "stubs", "exec")
    kernel = next(node for node in tree.body if isinstance(node, ast.ClassDef))
    assert ast.get_docstring(kernel.body[0], clean=False).startswith(m.速度.__doc__) and m.速度.__doc__ == DOC
    assert [member.target.id for member in tree.body[-1].body] == ["速度", "constants", "types"]


def test_it_survives_being_printed_as_source():
    _, text = stages.render(SOURCE, Options(), "k")
    manifest = pipeline.build(Source("b.k", "b.k", text), Options(targets=("cuda",), optimise=False)).manifest
    (step,) = manifest["kernels"][0]["programs"]["forward"]["steps"]
    assert [site["text"] for site in step["sites"] if site["kind"] == "assert"] == [[MESSAGE]]


@pytest.mark.parametrize("name", ["a b", "a\\ b", "#1", "$(info x).", "100%", "a:b", "a|b", "[a]*?", "größe's"])
def test_make_reads_a_depfile_as_it_was_meant(name, tmp_path):
    target, source = tmp_path / f"{name}.kmod", tmp_path / f"{name}.k"
    (tmp_path / "Makefile").write_text(f"{make_rule(target.name, [source.name])}\t@:\n", encoding="utf-8")
    for older, newer, is_stale in ((source, target, 0), (target, source, 1)):
        for time, path in enumerate((older, newer), 1000):
            path.touch()
            os.utime(path, (time, time))
        command = [need("make"), "-rq", target.name]
        done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == (is_stale, "", "")


@pytest.mark.parametrize("name", ["a;b.k", "a=b.k", "a\n.k", "a(b)", "~a.k", "a\\"])
def test_a_path_that_make_cannot_spell_is_refused(name):
    with pytest.raises(CompileError, match="a Make rule cannot name"):
        make_rule("a.kmod", [name])
