import stat
from dataclasses import replace
from random import Random

import pytest
from click.testing import CliRunner

from editors.sources import ALL, SOUND, label, relaid, source_of
from fuzz.programs import generate
from kcc import front
from kcc.cli import main
from kcc.diagnostics import CompileError, Source
from kcc.fmt import formatted
from kcc.front.parse.parser import parse_file
from kcc.ir.host import HostOp
from kcc.ir.program import Entry
from kcc.ir.serial import serialise
from kcc.options import Options
from programs import generator as programs
from programs.random_programs import PARTS


def fmt(text):
    return formatted(Source("a.k", "a.k", text))


def comments(source):
    return [comment.at.text.split() for comment in parse_file(source).comments]


def meaning(source):
    """The IR with its positions only numbered, or the errors."""
    try:
        unit = front.load(source, Options(grad=True))
    except CompileError as failure:
        return len(failure.diagnostics)
    kernels = [entry.kernel for entry in unit.entries if isinstance(entry, Entry)]
    ops = [op for entry in unit.entries if not isinstance(entry, Entry) for op in entry.body.walk()]
    kernels += (op.detail.callee.kernel for op in ops if isinstance(op, HostOp) and op.detail.callee)
    steps = [(op.code, getattr(op, "site", None) and op.site.text) for op in ops]
    return repr(unit.constants), [serialise(kernel)[0] for kernel in dict.fromkeys(kernels)], steps


def check(source):
    tidy = replace(source, text=formatted(source))
    assert formatted(tidy) == tidy.text
    assert comments(tidy) == comments(source)
    return tidy


def with_comments(source, chance):
    forms = [" "] * 30 + ["\n", "\n\n\n", " /* b */ ", " // a remark.\n", "\n// own line.\n", "\n\n/* two\nlines */ "]
    return relaid(source, lambda _: chance.choice(forms))


@pytest.mark.parametrize("path", [path for path in ALL if parse_file(source_of(path)).diagnostics == []], ids=label)
def test_any_layout_of_a_file_keeps_its_comments_and_its_ir(path):
    source = source_of(path)
    mangled = with_comments(source, Random(path.name))
    tidy = check(mangled)
    check(source)
    assert meaning(tidy) == meaning(source)


@pytest.mark.parametrize("path", SOUND[::4], ids=label)
def test_there_is_one_style(path):
    def plain(text):
        return [line for line in text.splitlines() if line]

    source, chance = source_of(path), Random(1)
    one, other = (formatted(relaid(source, space)) for space in (lambda _: " ", lambda _: chance.choice(" \n\t")))
    assert one == other and plain(one) == plain(formatted(source))


@pytest.mark.parametrize("first", range(0, 30, 10))
def test_generated_programs(first):
    for seed in range(first, first + 10):
        kernel = generate(seed, scheduled=seed % 3 == 0).case().source
        for text in (kernel, "\n".join([PARTS.read_text(), *programs.generate(seed).k])):
            source = Source("a.k", "a.k", text)
            assert meaning(check(source)) == (built := meaning(source)) and built[1], seed
            check(with_comments(source, Random(seed)))


def test_the_style():
    text = """
        import "std/fft.k"as fft ;;
        const A=1;// one
        const LONGER:f32=- -A**2;   // two


        struct P<T>{a:T,b:vec<T,3>,}
        bundle B{x:f32[n,m],  // cells
        dt:f32=0.1}
        fn f(g:fn(f32)->f32)yields i32{yield(1);}
        /// Doc.
        @fast@nowrap kernel k(x:mut f32[n+1],)for i in 0 .. n,t in threads(8){

        if(i>2){return;}else{x[i]=bitcast<vec<u32,2>>(v).x;}
        @unroll for j in 3..-1 step-1{for _ in f(fn(a:f32)->f32{let b=a;return b;}){}}
        x[..2]=i<3?[1,2]:x[1 ..];}
    """
    assert (
        fmt(text)
        == """import "std/fft.k" as fft;
const A = 1;                   // one
const LONGER: f32 = --A ** 2;  // two

struct P<T> { a: T, b: vec<T, 3> }
bundle B {
    x: f32[n, m],  // cells
    dt: f32 = 0.1,
}

fn f(g: fn(f32) -> f32) yields i32 {
    yield (1);
}

/// Doc.
@fast @nowrap
kernel k(x: mut f32[n + 1]) for i in 0..n, t in threads(8) {
    if (i > 2) { return; } else { x[i] = bitcast<vec<u32, 2>>(v).x; }
    @unroll for j in 3..-1 step -1 {
        for _ in f(fn(a: f32) -> f32 {
            let b = a;
            return b;
        }) {}
    }
    x[..2] = i < 3 ? [1, 2] : x[1..];
}
"""
    )


@pytest.mark.parametrize(
    "text",
    [
        "kernel k(\n    a: f32,  // gain\n    b: f32,\n    c: f32,  // offset\n    d: f32,\n) {}\n",
        "const A = 1;  // about A,\n              // continued\n\nfn f() {}\n",
        "fn f() {\n    /* a\n     * b\n     */\n    x = a / b;\n}\n",
        f"fn f() {{\n    {'x' * 60}[i, j] =\n        {'y' * 50}[first[i + 1], j];\n}}\n",
    ],
)
def test_layouts(text):
    assert fmt(text) == fmt(f"  {text}".replace("\n", "\n  ")) == fmt(text.replace("b;\n}", "b;\n; }")) == text


def test_long_lines_break():
    names = [f"argument_number_{k}" for k in range(9)]
    text = fmt(f"fn f({', '.join(f'{x}: f32' for x in names)}) -> f32 {{ return {' + '.join(names)}; }}")
    lines = text.splitlines()
    assert max(map(len, lines)) <= 120 and lines[0] == "fn f(" and lines[-2].startswith("        + argument")


@pytest.mark.parametrize(
    "text", ["", "// only\n", "const A = 1. ..2;", "fn f() { g(1 .x, a[1. .. .5]); }", "fn f(/* none */) {\n// c\n}"]
)
def test_odd_files(text):
    source = Source("a.k", "a.k", text)
    if parse_file(source).is_whole:
        check(source)
    else:
        with pytest.raises(CompileError):
            formatted(source)


def test_a_comment_that_reads_as_division_keeps_its_warning():
    text = "fn f(n: i32) -> i32 { return abs(n // 2\n); }"
    assert [each.severity for each in parse_file(Source("a.k", "a.k", fmt(text))).diagnostics] == ["warning"]


def test_a_layout_that_decides_the_meaning_is_refused():
    with pytest.raises(CompileError, match="would change how"):
        fmt("const A = a < b\n> (c);")


def run(*words, **keywords):
    return CliRunner().invoke(main, ["fmt", *map(str, words)], **keywords)


@pytest.mark.parametrize("words", [(), ("-",)])
def test_standard_input(words):
    assert run(*words, input="const A=1;").stdout == "const A = 1;\n"
    assert run(*words, "--check", input="const A=1;").exit_code == 1
    assert run(*words, "--check", input="const A = 1;\n").exit_code == 0
    wrong = run(*words, input="const A=;")
    assert (wrong.exit_code, wrong.stdout) == (1, "") and "<stdin>:1:9: error" in wrong.stderr


def test_files_and_folders(tmp_path):
    (tmp_path / "inner").mkdir()
    loose, wrong, windows = tmp_path / "inner" / "a.k", tmp_path / "b.k", tmp_path / "c.k"
    loose.write_text("const A=1;")
    loose.chmod(0o640)
    wrong.write_text("const A=")
    windows.write_bytes("\ufeffconst É=1;\r\n".encode())
    checked = run("--check", tmp_path)
    assert (checked.exit_code, checked.stdout.split()) == (1, [str(windows), str(loose)])
    assert loose.read_text() == "const A=1;"
    assert run(tmp_path, tmp_path / "missing.k").exit_code == 1
    assert (loose.read_text(), wrong.read_text()) == ("const A = 1;\n", "const A=")
    assert windows.read_bytes() == "const É = 1;\r\n".encode() and stat.S_IMODE(loose.stat().st_mode) == 0o640
    assert run("--check", loose, windows).exit_code == 0
