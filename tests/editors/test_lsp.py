"""`kcc lsp` as a process, through a real client."""

import asyncio
import sys

import pytest
import pytest_lsp
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from kcc.front.files import STANDARD_LIBRARY

pytestmark = pytest.mark.asyncio

BODY = """/// A point mass.
struct Body { pos: vec3, mass: f32 }
bundle Cloud {
    bodies: Body[n],  // in no order
    dt: f32,
}
const CELLS = 4 * 8;

/// Twice its kinetic energy.
fn energy(b: Body, speed: f32 = 1) -> f32 {
    return b.mass * speed ** 2;
}
"""
MAIN = """import "body.k";
import "std/random.k" as random;

kernel weigh(c: Cloud, w: f32[c.n, 3], out: mut f32[c.n]) for i in 0..c.n {
    let (body, row) = (c.bodies[i], w[i]);
    let length = /* 🙂 */ length(body.pos);
    out[i] = energy(Body(body.pos, mass = 2), speed = length) + random.uniform(1, u32(i)) + row[CELLS - 32];
}
"""
TOTAL = """kernel total(x: f32[n], y: mut f32[]) {
    var sum = 0.0;
    for j in 0..n { sum += x[j]; }
    y[] = sum;
}
"""
ORDERED = "kernel k(x: f32[n], t: mut f32[], y: mut f32[n]) for i in 0..n {\n    y[i] = atomic_add(t[], x[i]);\n}\n"


class Document:
    def __init__(self, client, path, text):
        self.client, self.path, self.text, self.version = client, path, text, 0
        self.id = lsp.TextDocumentIdentifier(uri := path.as_uri())
        path.write_text(text, encoding="utf-8")
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "kcc", 0, text)))

    def change(self, text):
        self.text, self.version = text, self.version + 1
        self.client.diagnostics.pop(self.id.uri, None)
        document = lsp.VersionedTextDocumentIdentifier(self.version, self.id.uri)
        whole = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [whole]))

    def save(self):
        self.path.write_text(self.text, encoding="utf-8")
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self.id))

    def at(self, marked):
        """The keywords for a cursor, which `|` marks in a piece of the text."""
        before = self.text[: self.text.index(marked.replace("|", "")) + marked.index("|")].split("\n")
        position = lsp.Position(len(before) - 1, len(before[-1].encode("utf-16-le")) // 2)
        return {"text_document": self.id, "position": position}

    async def diagnostics(self, count):
        async with asyncio.timeout(120):
            while len(self.client.diagnostics.get(self.id.uri, [None] * 999)) != count:
                await asyncio.sleep(0.01)
        return self.client.diagnostics[self.id.uri]

    async def hover(self, marked):
        found = await self.client.text_document_hover_async(lsp.HoverParams(**self.at(marked)))
        return found.contents.value if found else ""

    async def completions(self, marked):
        found = await self.client.text_document_completion_async(lsp.CompletionParams(**self.at(marked)))
        return [item.label for item in found.items]

    async def definition(self, marked):
        return await self.client.text_document_definition_async(lsp.DefinitionParams(**self.at(marked)))

    async def rename(self, marked, name):
        return await self.client.text_document_rename_async(lsp.RenameParams(new_name=name, **self.at(marked)))

    def typing(self, statement):
        """Puts a statement that is half typed at the end of the kernel."""
        self.change(MAIN.removesuffix("}\n") + f"    {statement.replace('|', '')}\n}}\n")
        return f"];\n    {statement}"


def covered(text, range):
    lines = [line.encode("utf-16-le") for line in text.split("\n")]
    start, end = (sum(len(x) + 2 for x in lines[: at.line]) + 2 * at.character for at in (range.start, range.end))
    return text.encode("utf-16-le")[start:end].decode("utf-16-le")


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[sys.executable, "-m", "kcc", "lsp"]))
async def client(lsp_client: pytest_lsp.LanguageClient, tmp_path):
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await lsp_client.initialize_session(lsp.InitializeParams(capabilities, root_uri=tmp_path.as_uri()))
    (tmp_path / "body.k").write_text(BODY)
    yield
    await lsp_client.shutdown_session()


async def test_diagnostics_follow_the_text_and_its_imports(client, tmp_path):
    main = Document(client, tmp_path / "main é.k", MAIN)
    await main.diagnostics(0)
    main.change(MAIN.replace("length(body.pos)", "lenght(body.pos)"))
    (error,) = await main.diagnostics(1)
    assert covered(main.text, error.range) == "lenght" and "did you mean `length`" in error.message
    main.change(MAIN.replace("speed = length", "speed = vec2(1,\n 2)"))
    assert covered(main.text, (await main.diagnostics(1))[0].range) == "vec2(1,\n 2)"
    main.typing("let x = energy(")
    assert "expected an expression" in (await main.diagnostics(1))[0].message
    main.change(MAIN)
    await main.diagnostics(0)
    body = Document(client, tmp_path / "body.k", BODY)
    body.change(BODY.replace("b.mass", "b.weight"))
    (error,) = await main.diagnostics(1)
    assert covered(MAIN, error.range) == '"body.k"' and error.related_information[0].location.uri == body.id.uri
    client.text_document_did_close(lsp.DidCloseTextDocumentParams(body.id))
    await main.diagnostics(0)


async def test_saving_reports_what_has_no_derivative(client, tmp_path):
    document = Document(client, tmp_path / "a.k", "")
    document.change(ORDERED)
    await document.diagnostics(0)
    document.save()
    (error,) = await document.diagnostics(1)
    assert error.range.start.line == 1 and "order" in error.message
    document.change(f"// moved\n{ORDERED}")
    assert (await document.diagnostics(1))[0].range.start.line == 2
    document.change(ORDERED.replace("atomic_add(t[], x[i])", "x[i]"))
    await document.diagnostics(0)


async def test_hover(client, tmp_path):
    main = Document(client, tmp_path / "main.k", MAIN)
    expected = {
        "ener|gy(": ["fn energy(b: Body, speed: f32 = 1) -> f32\n", "Twice its kinetic energy."],
        "c.bod|ies": ["bodies: Body[n]", "in no order"],
        "|w[i]": ["w: f32[c.n, 3]"],
        "|row[CELLS": ["let row: f32[3]"],
        "speed = l|ength": ["let length: f32"],
        "*/ |length(": ["length(v)", "Euclidean"],
        "C|ELLS": ["const CELLS = 4 * 8;  // 32"],
        "0..c.|n": ["n: i32", "a dimension of bodies"],
        "random.un|iform": ["fn uniform"],
        "length) |+": ["f32"],
    }
    for marked, parts in expected.items():
        text = await main.hover(marked)
        assert all(part in text for part in parts), text


async def test_hover_says_what_explain_does(client, tmp_path):
    document = Document(client, tmp_path / "total.k", TOTAL)
    async with asyncio.timeout(120):
        while "slow" not in (text := await document.hover("s|um += ")):
            await asyncio.sleep(0.05)
    assert "var sum: f32" in text and "`@reorder`" in text
    document.change(f"\n\n{TOTAL}")
    assert await document.hover("s|um += ") == text


async def test_completion(client, tmp_path):
    main = Document(client, tmp_path / "main.k", MAIN)
    assert await main.completions(main.typing("let q = abs(c.|")) == ["bodies", "dt", "n"]
    assert await main.completions(main.typing("if c.bodies[i].|")) == ["pos", "mass"]
    assert await main.completions(main.typing("body.pos.|\n    barrier();")) == ["x", "y", "z"]
    assert {"uniform", "normal"} <= set(await main.completions(main.typing("let q = random.|")))
    names = await main.completions(main.typing("let q = 1 + |"))
    assert names[0] == "length" and {"i", "w", "energy", "random", "sqrt", "vec3", "while"} <= set(names)
    assert not {"q", "uniform", "speed"} & set(names)
    assert "unroll" in await main.completions(main.typing("@|"))
    assert await main.completions(main.typing("// a comm|")) == []
    assert {"body.k", "std/fft.k"} <= set(await main.completions('import "|body'))
    main.change(MAIN + "ker")
    assert "kernel" in (words := await main.completions("}\nker|")) and "sqrt" not in words
    main.change(MAIN + "@adjoint(")
    assert set(await main.completions("}\n@adjoint(|")) == {"weigh", "energy", "random"}
    for rule, method in [("adjoint", "grad"), ("tangent", "jvp")]:
        main.change(f"{MAIN}@{rule}(weigh) program rule() {{ weigh. }}")
        assert await main.completions("{ weigh.|") == [method]


async def test_signature_help(client, tmp_path):
    main = Document(client, tmp_path / "main.k", MAIN)
    for typed, label, active in [
        ("energy(|", "energy(b: Body, speed: f32 = 1) -> f32", 0),
        ("energy(Body(vec<f32, 3>(0), 1), |", "energy(b: Body, speed: f32 = 1) -> f32", 1),
        ("energy(speed = |", "energy(b: Body, speed: f32 = 1) -> f32", 1),
        ("energy(Body(w[1, 2], |", "Body(pos: vec3, mass: f32)", 1),
        ("let v = vec<f32, 5>(|", "vec<T, N>(components)", 0),
        ("let v = ivec2(1, |", "ivec2(x: i32, y: i32)", 1),
        ("let v = mat2(vec2(1), |", "mat2(row0, row1)", 1),
        ("let t = load<4, 4>(w, 0, |", "load<R, C>(array, row, column)", 2),
    ]:
        found = await client.text_document_signature_help_async(lsp.SignatureHelpParams(**main.at(main.typing(typed))))
        assert (found.signatures[0].label, found.active_parameter) == (label, active)


async def test_definitions(client, tmp_path):
    main = Document(client, tmp_path / "main.k", MAIN)
    for marked, line, name in [("|energy(", 9, "energy"), ("|mass = ", 1, "mass"), ("0..c.|n", 3, "n")]:
        found = await main.definition(marked)
        assert (found.uri, found.range.start.line) == ((tmp_path / "body.k").as_uri(), line)
        assert covered(BODY, found.range) == name
    found, library = await main.definition("random.|uniform"), STANDARD_LIBRARY / "random.k"
    assert found.uri == library.as_uri() and covered(library.read_text(), found.range) == "uniform"
    assert (await main.definition('"std/|random')).uri == found.uri
    assert await main.definition("*/ |length(") is None


async def test_references_and_rename_reach_files_that_are_not_open(client, tmp_path):
    (tmp_path / "main.k").write_text(MAIN, encoding="utf-8")
    (tmp_path / "unrelated.k").write_text("struct Other { mass: f32 }")
    body = Document(client, tmp_path / "body.k", BODY)
    asked = lsp.ReferenceParams(context=lsp.ReferenceContext(False), **body.at("|mass: f32"))
    found = await client.text_document_references_async(asked)
    assert [(each.uri.rpartition("/")[2], each.range.start.line) for each in found] == [("body.k", 10), ("main.k", 6)]
    edit = await body.rename("|speed: f32", "pace")
    assert {uri.rpartition("/")[2]: len(edits) for uri, edits in edit.changes.items()} == {"body.k": 2, "main.k": 1}
    assert covered(MAIN, edit.changes[(tmp_path / "main.k").as_uri()][0].range) == "speed"


async def test_a_rename_that_would_change_the_meaning_is_refused(client, tmp_path):
    main = Document(client, tmp_path / "main.k", MAIN)
    assert len((await main.rename("let |length", "size")).changes[main.id.uri]) == 2
    for marked, name, why in [
        ("let |length", "body", "clash"),
        ("|energy(", "length", "clash"),
        ("|mass = ", "pos", "already defined"),
        ("let |length", "for", "reserved"),
        ("let |length", "a b", "not a name"),
        ("random.|uniform", "flat", "standard library"),
    ]:
        with pytest.raises(JsonRpcException, match=why):
            await main.rename(marked, name)


async def test_a_byte_order_mark_counts_as_a_character(client, tmp_path):
    document = Document(client, tmp_path / "a.k", "\ufeffconst AB = 1;")
    (edit,) = (await document.rename("|AB", "Z")).changes[document.id.uri]
    assert covered(document.text, edit.range) == "AB"


async def test_symbols_and_formatting(client, tmp_path):
    body = Document(client, tmp_path / "body.k", BODY)
    symbols = await client.text_document_document_symbol_async(lsp.DocumentSymbolParams(body.id))
    assert [each.name for each in symbols] == ["Body", "Cloud", "CELLS", "energy"]
    assert [each.name for each in symbols[1].children] == ["bodies", "dt"]
    assert covered(BODY, symbols[2].range) == "const CELLS = 4 * 8;"
    assert [each.name for each in await client.workspace_symbol_async(lsp.WorkspaceSymbolParams("clo"))] == ["Cloud"]
    asked = lsp.DocumentFormattingParams(body.id, lsp.FormattingOptions(4, True))
    assert not await client.text_document_formatting_async(asked)
    body.change(BODY.replace(" * ", "*"))
    (edit,) = await client.text_document_formatting_async(asked)
    assert (covered(body.text, edit.range), edit.new_text) == (body.text, BODY)
