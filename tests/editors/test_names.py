"""The language server's resolution of names, against the checker, and on damaged text."""

from dataclasses import fields, is_dataclass
from random import Random

import pytest

from editors.sources import SOUND, label, source_of
from kcc.diagnostics import CompileError
from kcc.front import typed
from kcc.front.check import builtins as checked_builtins
from kcc.front.check import kernels, loops, rules, tiles
from kcc.front.check.items import check_files
from kcc.front.check.names import CONSTANTS
from kcc.front.check.scope import Checker
from kcc.front.files import read_files
from kcc.front.types import NAMED_TYPES
from kcc.lsp import builtins, references
from kcc.lsp.analysis import is_shipped
from kcc.lsp.completion import completions
from kcc.lsp.hover import hover
from kcc.lsp.signatures import signature
from kcc.lsp.workspace import Workspace
from kcc.options import Options
from kcc.stack import deep

OWN = [path for path in SOUND if not is_shipped(source_of(path)) and "support" not in path.parts]
BUILT_IN = {*builtins.FUNCTIONS, *NAMED_TYPES, *CONSTANTS, "vec", "mat", "tile", "_"}


def reads(root):
    pending, seen = [root], set()
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen.add(id(item))
        if isinstance(item, typed.Read):
            yield item
        elif isinstance(item, list | tuple):
            pending += item
        elif is_dataclass(item) and type(item).__module__ == typed.__name__:
            pending += (getattr(item, field.name) for field in fields(item))


@pytest.mark.parametrize("path", OWN, ids=label)
def test_every_name_resolves_as_it_does_in_the_checker(path):
    analysis = Workspace(Options()).analysis(str(path))
    found = {each.at.start: each for each in analysis.names.occurrences}
    assert not [x.name for x in found.values() if not (x.base or x.definition or x.name in BUILT_IN)]
    checker = Checker(read_files(path, ()).files, Options())
    deep(check_files)(checker)
    for read in reads([*checker.instances.values(), *checker.kernels.values()]):
        if read.at.source.path == str(path) and read.at.text == read.variable.name:
            mine = found[read.at.start].definition
            assert mine.at.start == read.variable.at.start or mine.kind == read.variable.kind == "dimension", read.at


@pytest.mark.parametrize("path", OWN[::3], ids=label)
def test_a_rename_to_a_new_name_is_made_or_says_why_not(path):
    workspace = Workspace(Options(), lambda: [path.parent] * ("examples" in path.parts))
    analysis = workspace.analysis(str(path))
    for occurrence in Random(0).choices(analysis.names.occurrences, k=4):
        if (definition := analysis.definition(occurrence)) and not is_shipped(definition.at.source):
            try:
                assert occurrence.at in deep(references.rename)(workspace, analysis, definition, "fresh")
            except CompileError as refusal:
                assert "cannot tell" in str(refusal)


@pytest.mark.parametrize("path", SOUND[::4], ids=label)
def test_no_request_fails_on_damaged_text(path):
    text, chance, workspace = source_of(path).text[:2500], Random(0), Workspace(Options())
    for _ in range(8):
        cursor = chance.randrange(len(text))
        rest = chance.choice([len(text), text.find("\n", cursor), cursor + 3])
        workspace.open[str(path)] = text[:cursor] + text[rest:]
        analysis = workspace.analysis(str(path))
        assert all(each.message for each in analysis.diagnostics)
        candidates, start = completions(analysis, cursor, Options())
        assert start <= cursor and not any("<" in each.text for each in candidates)
        for offset in range(max(cursor - 3, 0), cursor + 1):
            hover(analysis, offset), signature(analysis, offset)


def test_every_built_in_and_attribute_is_described():
    assert set(builtins.FUNCTIONS) == {*checked_builtins.NAMES, *tiles.NAMES, "threads"}
    assert set(builtins.ATTRIBUTES) == {*kernels.ATTRIBUTES, *loops.ATTRIBUTES, *rules.MODES}


def test_a_define_reaches_only_the_files_that_have_it():
    workspace = Workspace(Options(defines={"N": "0"}))
    workspace.open = {"with": "const N = 1; type T = f32[N];", "without": "const M = 1;"}
    assert workspace.analysis("with").flags == ["-DN=0"] and workspace.analysis("with").diagnostics
    assert workspace.analysis("without").flags == workspace.analysis("without").diagnostics == []


def at_cursor(tmp_path, text, importer=""):
    (tmp_path / "a.k").write_text(text.replace("$", ""), encoding="utf-8")
    (tmp_path / "b.k").write_text(f'import "a.k"; {importer}')
    workspace = Workspace(Options(), lambda: [tmp_path])
    return workspace, workspace.analysis(str(tmp_path / "a.k")), text.index("$")


@pytest.mark.parametrize(
    ("text", "importer", "name"),
    [
        ("struct B { $m: f32 } fn f<T>(b: T) -> f32 { return b.m; }", "kernel k(y: mut f32[]) { y[] = f(B(1)); }", "z"),
        ("fn f($a: f32) -> f32 { return a; }", "kernel k(y: mut f32[]) { let g = f; y[] = g(a = 1); }", "z"),
        ("const $N = 2; fn z<A, B>() -> i32 { return A; } const C = z<N, 2>();", "", "size"),
        ("kernel k(y: mut f32[n]) for $i in 0..n, j in 0..n { y[j] = 1; }", "", "j"),
    ],
)
def test_a_rename_that_would_break_the_program_is_refused(tmp_path, text, importer, name):
    workspace, analysis, cursor = at_cursor(tmp_path, text, importer)
    with pytest.raises(CompileError):
        references.rename(workspace, analysis, analysis.definition(analysis.occurrence_at(cursor)), name)


def test_names_with_combining_marks(tmp_path):
    workspace, analysis, cursor = at_cursor(tmp_path, "fn f() { let नाम = 1.0; let b = ना$म; let c = b; }")
    assert len(references.rename(workspace, analysis, analysis.occurrence_at(cursor).definition, "z")) == 2
    assert completions(analysis, cursor, Options())[1] == cursor - 2


@pytest.mark.parametrize(
    ("typed", "first"),
    [("a.grad($", "x: mut f32[n]"), ("let g = a; g($", "x: mut f32[n]"), ("C($", "m: f32"), ("vec3($", "x: f32")],
)
def test_signatures_through_other_names(tmp_path, typed, first):
    text = f"struct B {{ m: f32 }} type C = B; kernel a(x: mut f32[n]) {{}} program p() {{ {typed}\n}}"
    assert signature(*at_cursor(tmp_path, text)[1:]).parameters[0] == first


@pytest.mark.parametrize(("typed", "expected"), [("for i in 0..$", []), ("let a = v /$", []), ("v.$", ["x", "y"])])
def test_a_trigger_character_offers_no_plain_names(tmp_path, typed, expected):
    _, analysis, cursor = at_cursor(tmp_path, f"fn f(v: vec2) {{ {typed}\n}}")
    assert [each.text for each in completions(analysis, cursor, Options(), is_triggered=True)[0]] == expected


def test_a_rule_completes_an_arrays_gradient(tmp_path):
    text = 'kernel a(x: mut f32[n]) {} @adjoint(a) program p(x: mut f32[n]) { /* " */ x.$\n}'
    assert [each.text for each in completions(*at_cursor(tmp_path, text)[1:], Options())[0]] == ["grad", "result"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("const $A = 1 / 4;", "// 0, or as a float 0.25"),
        ("fn f(a: mat2, wide: mat2) -> mat2 { return a @$wide; }", "wide: mat2"),
        ("@$wide kernel k() {}", "i64"),
    ],
)
def test_hovers(tmp_path, text, expected):
    assert expected in hover(*at_cursor(tmp_path, text)[1:])[0]
