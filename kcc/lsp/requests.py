"""One handler for each of the protocol's requests and notifications."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from kcc.diagnostics import CompileError
from kcc.fmt import formatted
from kcc.front import syntax as s
from kcc.front.parse import tables
from kcc.lsp import references
from kcc.lsp.analysis import Analysis
from kcc.lsp.completion import completions
from kcc.lsp.hover import hover
from kcc.lsp.resolution import definition_of
from kcc.lsp.server import Server
from kcc.lsp.signatures import signature
from kcc.options import Options
from kcc.stack import deep

_Item, _Symbol = lsp.CompletionItemKind, lsp.SymbolKind
_COMPLETION_KINDS = {
    "generic": _Item.TypeParameter, "member": _Item.Field, "constant": _Item.Constant, "type": _Item.Class,
    "struct": _Item.Struct, "function": _Item.Function, "module": _Item.Module, "keyword": _Item.Keyword,
    "file": _Item.File,
}  # fmt: skip
_SYMBOL_KINDS = {"constant": _Symbol.Constant, "type": _Symbol.Class, "struct": _Symbol.Struct}


def serve(options: Options, target: str) -> None:
    server = Server(options, target)
    handlers: list[tuple[str, Callable[..., Any], object]] = [
        (lsp.TEXT_DOCUMENT_DID_OPEN, _opened, None),
        (lsp.TEXT_DOCUMENT_DID_CHANGE, _changed, None),
        (lsp.TEXT_DOCUMENT_DID_SAVE, _saved, None),
        (lsp.TEXT_DOCUMENT_DID_CLOSE, _closed, None),
        (lsp.TEXT_DOCUMENT_HOVER, _hover, None),
        (lsp.TEXT_DOCUMENT_COMPLETION, _completion, lsp.CompletionOptions([".", "@", '"', "/"])),
        (lsp.TEXT_DOCUMENT_SIGNATURE_HELP, _signature_help, lsp.SignatureHelpOptions(["(", ","])),
        (lsp.TEXT_DOCUMENT_DEFINITION, _definition, None),
        (lsp.TEXT_DOCUMENT_REFERENCES, _references, None),
        (lsp.TEXT_DOCUMENT_PREPARE_RENAME, _prepare_rename, None),
        (lsp.TEXT_DOCUMENT_RENAME, _rename, None),
        (lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, _document_symbols, None),
        (lsp.WORKSPACE_SYMBOL, _workspace_symbols, None),
        (lsp.TEXT_DOCUMENT_FORMATTING, _formatting, None),
    ]
    for method, handler, capability in handlers:
        server.feature(method, capability)(handler)
    # No request should wait for the parsers' tables, or for the collector to walk all that has been imported.
    tables.parser(), tables.parser(concrete=True)
    gc.freeze()
    deep(server.start_io)()


def _opened(server: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    server.changed(params.text_document.uri)
    server.build(params.text_document.uri)


def _changed(server: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    server.changed(params.text_document.uri)


def _saved(server: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    server.build_importers(params.text_document.uri)


def _closed(server: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    server.closed(params.text_document.uri)


def _cursor(server: Server, params: Any) -> tuple[Analysis, int]:
    analysis = server.analysis(params.text_document)
    return analysis, server.offset(analysis.source, params.position)


def _markdown(text: str) -> lsp.MarkupContent | None:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text) if text else None


def _hover(server: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    analysis, offset = _cursor(server, params)
    text, at = hover(analysis, offset) or ("", None)
    saved = server.saved.get(analysis.source.path)
    if remarks := saved and saved.remarks_on(analysis.source, params.position.line + 1):
        text += "\n\n---\n" * bool(text) + f"This line on `{server.target}`:\n\n{remarks}"
    contents = _markdown(text)
    return lsp.Hover(contents, server.range(at) if at else None) if contents else None


def _completion(server: Server, params: lsp.CompletionParams) -> lsp.CompletionList:
    analysis, offset = _cursor(server, params)
    is_triggered = bool(params.context and params.context.trigger_character)
    candidates, start = completions(analysis, offset, server.files.options, is_triggered)
    replaced = server.range(analysis.source.span(start, offset))
    items = [
        lsp.CompletionItem(
            each.text,
            kind=_COMPLETION_KINDS.get(each.kind, _Item.Variable),
            detail=each.detail or None,
            documentation=_markdown(each.doc),
            sort_text=f"{number:04}",
            text_edit=lsp.TextEdit(replaced, each.text),
        )
        for number, each in enumerate(candidates)
    ]
    return lsp.CompletionList(is_incomplete=False, items=items)


def _signature_help(server: Server, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
    if not (found := signature(*_cursor(server, params))):
        return None
    parameters = [lsp.ParameterInformation(each) for each in found.parameters]
    return lsp.SignatureHelp([lsp.SignatureInformation(found.label, _markdown(found.doc), parameters)], 0, found.active)


def _definition(server: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    analysis, offset = _cursor(server, params)
    for node, file in analysis.file.imported.items():
        if node.at.start <= offset < node.at.stop:
            return server.location(file.source.span(0, 0))
    definition = analysis.definition_at(offset)
    return server.location(definition.at) if definition else None


def _references(server: Server, params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    analysis, offset = _cursor(server, params)
    if not (definition := analysis.definition_at(offset)):
        return None
    places = references.references(server.files, analysis, definition)
    return [server.location(at) for at in places if params.context.include_declaration or at != definition.at]


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except CompileError as failure:
        raise JsonRpcException(failure.diagnostics[0].message, lsp.LSPErrorCodes.RequestFailed.value) from None


def _prepare_rename(server: Server, params: lsp.PrepareRenameParams) -> lsp.Range | None:
    analysis, offset = _cursor(server, params)
    if not (occurrence := analysis.occurrence_at(offset)):
        return None
    with _refusing():
        references.check_renamable(analysis.definition(occurrence))
    return server.range(occurrence.at)


def _rename(server: Server, params: lsp.RenameParams) -> lsp.WorkspaceEdit:
    analysis, offset = _cursor(server, params)
    with _refusing():
        definition = references.check_renamable(analysis.definition_at(offset))
        places = references.rename(server.files, analysis, definition, params.new_name)
    changes: dict[str, list[lsp.TextEdit]] = {}
    for location in map(server.location, places):
        changes.setdefault(location.uri, []).append(lsp.TextEdit(location.range, params.new_name))
    return lsp.WorkspaceEdit(changes)


def _items(analysis: Analysis) -> Iterator[tuple[s.Item, lsp.SymbolKind]]:
    for node in analysis.tree.nodes:
        if isinstance(node, s.Item) and node.at.length:
            yield node, _SYMBOL_KINDS.get(definition_of(node).kind, _Symbol.Function)


def _document_symbols(server: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    def symbol(item: s.Item, kind: lsp.SymbolKind, detail: str) -> lsp.DocumentSymbol:
        members = item.parameters if isinstance(item, s.Struct | s.Bundle) else []
        children = [symbol(member, _Symbol.Field, member.type.at.text) for member in members]
        ranges = server.range(item.span), server.range(item.at)
        return lsp.DocumentSymbol(item.name, kind, *ranges, detail=detail, children=children)

    def noun(item: s.Item) -> str:
        return item.noun if isinstance(item, s.Kernel) else "bundle" * isinstance(item, s.Bundle)

    return [symbol(item, kind, noun(item)) for item, kind in _items(server.analysis(params.text_document))]


def _workspace_symbols(server: Server, params: lsp.WorkspaceSymbolParams) -> list[lsp.WorkspaceSymbol]:
    return [
        lsp.WorkspaceSymbol(location=server.location(item.at), name=item.name, kind=kind)
        for analysis in server.files.mentioning(params.query)
        for item, kind in _items(analysis)
        if params.query.lower() in item.name.lower()
    ]


def _formatting(server: Server, params: lsp.DocumentFormattingParams) -> list[lsp.TextEdit] | None:
    source = server.analysis(params.text_document).source
    try:
        text = formatted(source)
    except CompileError:  # the diagnostics show why
        return None
    return [lsp.TextEdit(server.range(source.span(0, len(source.text))), text)] * (text != source.text)
