"""Spans, comments, and the trees of files that are half typed."""

from random import Random

import pytest

from editors.sources import SOUND, label, source_of
from kcc import front
from kcc.diagnostics import CompileError, Source
from kcc.front import syntax
from kcc.front.parse.parser import parse_file
from kcc.front.parse.repair import parse_half_typed
from kcc.options import Options


def walk(nodes):
    for node in nodes:
        yield node
        yield from walk(node.children())


@pytest.mark.parametrize("path", SOUND[::3], ids=label)
def test_a_span_holds_those_of_its_parts(path):
    tree = parse_file(source_of(path))
    for node in walk(tree.nodes):
        assert all(node.span.start <= x.span.start and x.span.stop <= node.span.stop for x in node.children()), node
    text = list(source_of(path).text)
    for at in (*(node.span for node in tree.nodes), *(comment.at for comment in tree.comments)):
        text[at.start : at.stop] = " " * at.length
    assert not "".join(text).strip("; \n")


def test_comments_and_docs():
    tree = parse_file(Source("", "", "// a\n/// Doc\n/// more\nstruct S {\n  /// Own\n  x: f32, /* b */\n} // c"))
    assert [comment.at.text for comment in tree.comments] == [
        "// a",
        "/// Doc",
        "/// more",
        "/// Own",
        "/* b */",
        "// c",
    ]
    assert (tree.nodes[0].doc, tree.nodes[0].parameters[0].doc) == ("Doc\nmore", "Own")


def test_a_diagnostic_underlines_every_line_of_its_span():
    with pytest.raises(CompileError) as raised:
        front.load(Source("a.k", "a.k", "const A: bool = vec2(1,\n    2) + 3;"), Options())
    assert str(raised.value).splitlines()[1:5] == [
        "    1 | const A: bool = vec2(1,",
        "      |                 ^^^^^^^",
        "    2 |     2) + 3;",
        "      |     ^^^^^^",
    ]


@pytest.mark.parametrize(
    "typed",
    [
        "let d = length(p.",
        "let d = [1, f(2, ",
        "let d",
        "let d = 1 +",
        'let d = "abc',
        "let d = 1)",
        "if { let d = 1; }",
    ],
)
@pytest.mark.parametrize("rest", ["\n    let after = 1;\n}\nconst LAST = 1;", "\nconst LAST = 1;\nfn g() {}", ""])
def test_a_half_typed_statement_is_kept_with_all_around_it(typed, rest):
    tree = parse_half_typed(Source("", "", f"fn f(p: vec3) {{\n    let before = 1;\n    {typed}{rest}"))
    declared = [node.pattern.text for node in walk(tree.nodes) if isinstance(node, syntax.Declaration)]
    assert declared == ["before", "d", *["after"] * ("after" in rest)]
    assert tree.diagnostics and ("LAST" in rest) == any(getattr(x, "name", "") == "LAST" for x in walk(tree.nodes))


@pytest.mark.parametrize("path", SOUND[::5], ids=label)
def test_every_finished_item_of_a_cut_file_is_kept(path):
    source = source_of(path)
    whole = parse_file(source).nodes
    for cut in Random(0).sample(range(min(len(source.text), 3000)), 12):
        found = {node.span.start for node in parse_half_typed(source_of(path, source.text[:cut])).nodes}
        assert found >= {node.span.start for node in whole if node.span.stop <= cut}, cut
