"""Reading source as people save it, imports, `-D`, and the parser's cache."""

import codecs
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kcc.diagnostics import CompileError, Source
from kcc.front import load, load_functions
from kcc.ir import interpret
from kcc.ir.text import format_kernel
from kcc.options import Options

CLEAN = """// Größe, 速度
/// Scales.
kernel scale(गति: f32, x: mut f32[n]) for i in 0..n {
    /* two
       lines */
    x[i] *= गति;
}
"""
SAVED = {
    "bom": codecs.BOM_UTF8 + CLEAN.encode(),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "utf-16-le": codecs.BOM_UTF16_LE + CLEAN.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "tabs": CLEAN.replace("    ", "\t").encode(),
    "no-break-spaces": CLEAN.replace(" *= ", "\u00a0*=\u00a0").encode(),
    "no-final-newline": CLEAN.rstrip().encode(),
}


def write(folder, **files):
    for name, text in files.items():
        path = folder / f"{name.replace('__', '/')}.k"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    return folder / "main.k"


def summary(unit):
    (entry,) = unit.entries
    return entry.signature, format_kernel(entry.kernel), [op.position.line for op in entry.kernel.body.ops]


@pytest.mark.parametrize("form", SAVED)
def test_any_way_of_saving_gives_the_same_kernel(form, tmp_path):
    path = tmp_path / "my kernels.k"
    path.write_bytes(SAVED[form])
    assert summary(load(path, Options())) == summary(load(Source("a", "a", CLEAN), Options()))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("\n// café\n".encode("latin-1"), r"main.k:2:7: error: byte 0xe9 is not valid UTF-8"),
        ("kernel k() {}".encode("utf-16-le"), "UTF-16 with no byte order mark"),
        (b" " * (5 << 20), "larger than the limit"),
    ],
    ids=["latin-1", "unmarked", "huge"],
)
def test_unreadable_text_is_refused(data, message, tmp_path):
    (tmp_path / "main.k").write_bytes(data)
    with pytest.raises(CompileError, match=message):
        load(tmp_path / "main.k", Options())


@pytest.mark.parametrize(
    ("body", "columns"),
    [
        ("for j in 0..n // 2\n{ x[i] += 1; }", [15]),
        ("x[i] = i // (n + 1)\n+ 1;", [10]),
        ("x[i] = i // the index\n+ 1; // n", []),
        ("let a = [0, // 0\n1 // 1\n];", []),
    ],
)
def test_a_comment_that_reads_as_a_divisor_gets_a_warning(body, columns):
    unit = load(Source("a", "a", f"kernel k(x: mut i32[n]) for i in 0..n {{\n{body}\n}}"), Options())
    assert [(each.severity, each.position.column) for each in unit.warnings] == [("warning", at) for at in columns]


def test_a_missing_file_and_a_folder(tmp_path):
    for path in (tmp_path / "none.k", tmp_path):
        with pytest.raises(CompileError, match="cannot read"):
            load(path, Options())


def test_imports_are_found_beside_the_file_and_then_on_the_path(tmp_path):
    main = write(
        tmp_path / "project",
        main='import "parts/a.k"; import "b.k"; import "std/quat.k"; const OWN = A + B; const HIDDEN = 1;',
        parts__a='import "../main.k"; import "b.k"; const A = B * 10 + HIDDEN; const HIDDEN = 2; kernel a() {}',
        parts__b="const B = 3;",
    )
    write(tmp_path / "library", b="const B = 4; kernel b() {}")
    unit = load(main, Options(include=(str(tmp_path / "library"),)))
    assert (unit.constants["OWN"], unit.constants["HIDDEN"]) == (36, 1)
    assert [entry.kernel.position.source.name for entry in unit.entries] == ["parts/a.k", "b.k"]
    assert [Path(path).name for path in unit.files] == ["main.k", "a.k", "b.k", "quat.k", "b.k"]


def test_a_name_from_two_imports_is_refused_only_where_it_is_used(tmp_path):
    imports = 'import "a.k"; import "b.k";'
    assert load(write(tmp_path, main=imports, a="const C = 1;", b="const C = 2;"), Options()).constants == {"C": 1}
    with pytest.raises(CompileError, match=r"defined in both a\.k and b\.k"):
        load(write(tmp_path, main=f"{imports} const D = C;"), Options())


def test_a_users_names_do_not_reach_the_standard_library():
    text = """import "std/linalg.k";
        const N = 7; type T = i8; fn dot(a: i32) -> i32 { return a; } fn _balance() {}
        kernel solve(a: mat2, b: vec2, x: mut vec2[]) { x[] = solve(a, b); }"""
    assert load(Source("a", "a", text), Options()).entries[0].signature.name == "solve"


DEFAULTS = """const RATE = 0.5; const SIZE = 2; const ON = false; const LIMIT: u8 = 1; type real = f32;
kernel k(x: mut real[SIZE * 2]) { let rate = RATE; x[0] = real(rate / 2); }"""


def test_defines_override_constants_and_types():
    defines = {"RATE": "3", "SIZE": "1 + 2", "ON": "true", "LIMIT": "200", "real": "vec<f64, 2>"}
    unit = load(Source("a", "a", DEFAULTS), Options(defines=defines))
    assert unit.constants == {"RATE": 3, "SIZE": 3, "ON": True, "LIMIT": 200}
    (entry,) = unit.entries
    assert (entry.signature.arguments[0].spelling, entry.signature.arguments[0].shape) == ("dvec2", (6,))
    assert "1.5" in format_kernel(entry.kernel)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("RAET", "1", "did you mean `RATE`"),
        ("RATE", "", "expected an expression"),
        ("RATE", "1 +; }", "-D RATE:1:4"),
        ("LIMIT", "300", "does not fit in u8"),
        ("real", "double", "write `f64`"),
        ("SIZE", "0.5", "must be an integer"),
        ("ON", "1", "write `true` or `false`"),
    ],
)
def test_a_wrong_define(name, value, message):
    with pytest.raises(CompileError, match=message):
        load(Source("a", "a", DEFAULTS), Options(defines={name: value}))


def test_a_library_translates_only_what_is_asked_for(tmp_path):
    main = write(
        tmp_path,
        main='import "half.k";\nfn good(x: f32) -> f32 { return mad(x, HALF, 1); }\nfn bad() { ) }\n',
        half="const HALF = 1 / 2;\n",
    )
    functions = load_functions(main)
    assert interpret.call(functions["good"], [[3]]) == [(2.5,)]
    with pytest.raises(CompileError, match=r"main\.k:3:12"):
        functions["bad"]


def test_the_parsers_cache_survives_damage_and_is_not_read_from_an_open_folder(tmp_path):
    def parse():
        script = "from kcc.front.parse.tables import parser; parser()"
        environment = os.environ | {"KCC_CACHE": str(tmp_path / "kcc"), "PYTHONPATH": os.pathsep.join(sys.path)}
        assert subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True).stderr == b""

    parse()
    (cached,) = (tmp_path / "kcc").iterdir()
    whole = cached.read_bytes()
    cached.write_bytes(whole[:500])
    parse()
    assert len(cached.read_bytes()) > len(whole) / 2
    cached.unlink()
    cached.parent.chmod(0o777)
    parse()
    assert not cached.exists()
