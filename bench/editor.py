"""Times the language server's answers on the largest examples, through a client, each straight after an edit."""

import asyncio
import statistics
import sys
import time
from pathlib import Path

import tables
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
CURSORS = {"rigid_bodies/simulator.k": "World", "decoder/decoder.k": "SHORTLIST", "cloth/cloth.k": "MARGIN"}
RUNS = 5


def requests(client, document, position):
    at = {"text_document": document, "position": position}
    context, style = lsp.ReferenceContext(True), lsp.FormattingOptions(4, True)
    return {
        "hover": lambda: client.text_document_hover_async(lsp.HoverParams(**at)),
        "completion": lambda: client.text_document_completion_async(lsp.CompletionParams(**at)),
        "definition": lambda: client.text_document_definition_async(lsp.DefinitionParams(**at)),
        "references": lambda: client.text_document_references_async(lsp.ReferenceParams(context=context, **at)),
        "rename": lambda: client.text_document_rename_async(lsp.RenameParams(new_name=f"x{time.time_ns()}", **at)),
        "formatting": lambda: client.text_document_formatting_async(lsp.DocumentFormattingParams(document, style)),
    }


async def measure(client, published, path, word):
    text, uri, times = path.read_text(), path.as_uri(), {}
    before = text[: text.rindex(word)].split("\n")
    # It differs from the file on disk, so that no build runs beside the requests.
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "kcc", 0, f"{text}\n")))
    asks = requests(client, lsp.TextDocumentIdentifier(uri), lsp.Position(len(before) - 1, len(before[-1])))
    await published.wait()
    for version, (name, ask) in enumerate([("diagnostics", published.wait), *asks.items()] * RUNS, 1):
        published.clear()
        start, change = time.perf_counter(), lsp.TextDocumentContentChangeWholeDocument(f"{text}// {version}\n")
        document = lsp.VersionedTextDocumentIdentifier(version, uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))
        assert await ask() is not None, name
        times.setdefault(name, []).append(1000 * (time.perf_counter() - start))
        await published.wait()
    client.text_document_did_close(lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))
    await asyncio.sleep(0.1)
    published.clear()
    return {name: f"{statistics.median(each):.0f}" for name, each in times.items()}


async def main():
    client, published = LanguageClient("bench", "1"), asyncio.Event()
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda _: published.set())
    await client.start_io(sys.executable, "-m", "kcc", "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities(), root_uri=EXAMPLES.as_uri()))
    client.initialized(lsp.InitializedParams())
    rows = {name: await measure(client, published, EXAMPLES / name, word) for name, word in CURSORS.items()}
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    print(f"\nThe language server, in ms from an edit to the answer: medians of {RUNS}.")
    tables.print_markdown(["File", *next(iter(rows.values()))], [[name, *row.values()] for name, row in rows.items()])


if __name__ == "__main__":
    asyncio.run(main())
