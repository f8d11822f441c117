"""Builds the syntax tree while the parser runs: one method for each rule of the grammar, given the rule's parts."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, TypeVar

from kcc.diagnostics import Position, error
from kcc.front import syntax as s
from kcc.front.parse.tokens import Token

Parts = list[Any]
N = TypeVar("N")
Spanned = TypeVar("Spanned", bound=s.Node)

_NO_RESULT: tuple[s.Kind, None] = ("fn", None)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", '"': '"', "'": "'", "\\": "\\"}


def _ends(parts: Iterable[Any], backwards: bool) -> Iterator[Token | s.Node]:
    for part in parts:
        if isinstance(part, Token | s.Node):
            yield part
        elif isinstance(part, list | tuple):
            yield from _ends(reversed(part) if backwards else part, backwards)


def _span(parts: Parts) -> Position:
    return next(_ends(parts, False)).span.through(next(_ends(reversed(parts), True)).span)


def _whole(rule: Callable[[Rules, Parts], Spanned]) -> Callable[[Rules, Parts], Spanned]:
    """For a node whose `at` is only a part of it. An item also gets its doc comment."""

    @wraps(rule)
    def build(self: Rules, parts: Parts) -> Spanned:
        node = rule(self, parts)
        node.span = _span(parts)
        if isinstance(node, s.Item):
            attributes, first = (parts[0][1], parts[1]) if isinstance(node, s.Routine) else ([], parts[0])
            node.doc = "\n".join(filter(None, [*attributes, first.doc])).strip("\n")
        return node

    return build


def _all(kind: type[N], parts: Parts) -> list[N]:
    return [part for part in parts if isinstance(part, kind)]


def _name(token: Token) -> s.Name:
    return s.Name(token.at, token.text)


def _unquoted(token: Token) -> str:
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), token.text[1:-1])


class Rules:
    def file(self, parts: Parts) -> list[s.Node]:
        return _all(s.Node, parts)

    generics = parameters = grid = file

    @_whole
    def import_item(self, parts: Parts) -> s.Import:
        return s.Import(parts[1].at, re.sub(r"\\+", "/", parts[1].text[1:-1]), _name(parts[3]) if parts[3:] else None)

    @_whole
    def const_item(self, parts: Parts) -> s.Const:
        return s.Const(parts[1].at, parts[1].text, parts[2], parts[4])

    @_whole
    def type_item(self, parts: Parts) -> s.Alias:
        return s.Alias(parts[1].at, parts[1].text, parts[3])

    @_whole
    def struct_item(self, parts: Parts) -> s.Struct:
        return s.Struct(parts[1].at, parts[1].text, parts[2], _all(s.Parameter, parts))

    @_whole
    def bundle_item(self, parts: Parts) -> s.Bundle:
        return s.Bundle(parts[1].at, parts[1].text, parts[2], _all(s.Parameter, parts))

    @_whole
    def function_item(self, parts: Parts) -> s.Function:
        (attributes, _), _, name, generics, parameters, result, body = parts
        return s.Function(name.at, name.text, generics, parameters, attributes, body, *result or _NO_RESULT)

    def function_value(self, parts: Parts) -> s.Lambda:
        keyword, parameters, result, body = parts
        function = s.Function(keyword.at, keyword.text, [], parameters, [], body, *result or _NO_RESULT)
        function.span = _span(parts)
        return s.Lambda(function.span, function)

    @_whole
    def kernel_item(self, parts: Parts) -> s.Kernel:
        (attributes, _), _, name, generics, parameters, *grid, body = parts
        axes = grid[0] if grid else None
        return s.Kernel(name.at, name.text, generics, parameters, attributes, body, "kernel", None, axes)

    def kernel_value(self, parts: Parts) -> s.Lambda:
        return s.Lambda(_span(parts), self.kernel_item([([], []), parts[0], parts[0], [], *parts[1:]]))

    @_whole
    def kernel_statement(self, parts: Parts) -> s.Launch:
        return s.Launch(parts[1].at, parts[0][0], parts[2], parts[3])

    def attributes(self, parts: Parts) -> tuple[list[s.Attribute], list[str]]:
        return [attribute for attribute, _ in parts], [doc for _, doc in parts]

    def attribute(self, parts: Parts) -> tuple[s.Attribute, str]:
        return s.Attribute(_span(parts), parts[1].text, parts[3] if parts[2:] else None), parts[0].doc

    @_whole
    def generic(self, parts: Parts) -> s.Generic:
        return s.Generic(parts[0].at, parts[0].text, _all(s.Expr, parts))

    @_whole
    def parameter(self, parts: Parts) -> s.Parameter:
        qualifiers = frozenset(token.text for token in _all(Token, parts[2:]) if token.text != "=")
        return s.Parameter(parts[0].at, parts[0].text, qualifiers, *_all(s.Expr, parts))

    def unnamed_parameter(self, parts: Parts) -> s.Parameter:
        return s.Parameter(_span(parts), "_", frozenset(token.text for token in parts[:-1]), parts[-1])

    def annotation(self, parts: Parts) -> Any:
        return parts[1]

    def result(self, parts: Parts) -> tuple[s.Kind, s.Expr]:
        return "fn" if parts[0].text == "->" else "iterator", parts[1]

    def function_type(self, parts: Parts) -> s.FunctionType:
        kind, result = parts.pop() or _NO_RESULT if parts[0].text == "fn" else ("kernel", None)
        return s.FunctionType(_span([*parts, result or parts[-1]]), kind, _all(s.Parameter, parts), result)

    def path(self, parts: Parts) -> s.Name:
        return s.Name(_span(parts), "".join(token.text for token in parts))

    def range(self, parts: Parts) -> s.Range:
        if parts[5:] and parts[5].text != "step":
            raise error(
                f"expected `step` or `{{`, found `{parts[5].text}`", parts[5].at, "write `for i in 0..n step 2`"
            )
        start, stop, step = [*parts[2::2], None, None][:3]
        assert start is not None
        return s.Range(_span(parts), _name(parts[0]), start, stop, step)

    @_whole
    def block(self, parts: Parts) -> s.Block:
        return s.Block(parts[0].at, _all(s.Node, parts), parts[-1].at)

    def declaration(self, parts: Parts) -> s.Declaration:
        return s.Declaration(_span(parts), parts[0].text, parts[1], parts[2], parts[4] if parts[4:] else None)

    @_whole
    def assignment(self, parts: Parts) -> s.Assignment:
        return s.Assignment(_span(parts[:3]), parts[0], parts[1].text[:-1], parts[2])

    def evaluation(self, parts: Parts) -> Any:
        return parts[0]

    @_whole
    def if_statement(self, parts: Parts) -> s.If:
        conditions, blocks = _all(s.Expr, parts), _all(s.Block, parts)
        otherwise = blocks.pop() if len(blocks) > len(conditions) else None
        return s.If(parts[0].at, list(zip(conditions, blocks, strict=True)), otherwise)

    @_whole
    def for_statement(self, parts: Parts) -> s.For | s.Each:
        (attributes, _), head, at = parts[0], parts[2], _span(parts[1:-1])
        if not isinstance(head, s.Range):
            return s.Each(at, attributes, head, parts[4], parts[-1])
        return (
            s.For(at, attributes, head, parts[3])
            if head.stop
            else s.Each(at, attributes, head.name, head.start, parts[3])
        )

    @_whole
    def while_statement(self, parts: Parts) -> s.While:
        return s.While(_span(parts[1:3]), parts[0][0], parts[2], parts[3])

    @_whole
    def exit(self, parts: Parts) -> s.Exit:
        return s.Exit(_span(parts[:-1]), parts[0].text, parts[1] if parts[2:] else None)

    def conditional(self, parts: Parts) -> s.Conditional:
        return s.Conditional(_span(parts), parts[0], parts[2], parts[4])

    def binary(self, parts: Parts) -> s.Operation:
        return s.Operation(_span(parts), parts[1].text, [parts[0], parts[2]])

    def unary(self, parts: Parts) -> s.Operation:
        return s.Operation(_span(parts), parts[0].text, [parts[1]])

    def boolean(self, parts: Parts) -> s.Literal:
        return s.Literal(parts[0].at, parts[0].text == "true")

    def string(self, parts: Parts) -> s.String:
        return s.String(parts[0].at, _unquoted(parts[0]))

    def array(self, parts: Parts) -> s.Array:
        return s.Array(_span(parts), _all(s.Expr, parts))

    def call(self, parts: Parts) -> s.Call:
        return s.Call(_span(parts), s.dotted(parts[0]) or parts[0], _all(s.Expr, parts[1:]))

    def module_call(self, parts: Parts) -> s.Call:
        if not (module := s.dotted(parts[0])):
            raise error("there are no methods", parts[2].at, f"call a function by its name: `{parts[2].text}(...)`")
        callee = s.Instance(_span(parts[:3]), f"{module.text}.{parts[2].text}", parts[2].arguments)
        return s.Call(_span(parts), callee, _all(s.Expr, parts[3:]))

    def named(self, parts: Parts) -> s.Named:
        return s.Named(_span(parts), _name(parts[0]), parts[2])

    def slice(self, parts: Parts) -> s.Slice:
        return s.Slice(_span(list(filter(None, parts))), parts[0], parts[2])

    def index(self, parts: Parts) -> s.Index:
        return s.Index(_span(parts), parts[0], _all(s.Expr, parts[1:]))

    array_type = index

    def member(self, parts: Parts) -> s.Member:
        return s.Member(_span(parts), parts[0], _name(parts[2]))

    def instance(self, parts: Parts) -> s.Instance:
        return s.Instance(_span(parts), parts[0].text, _all(s.Expr, parts[1:]))

    shaped_type = generic_type = instance

    def group(self, parts: Parts) -> s.Expr:
        items = _all(s.Expr, parts)
        if len(items) > 1:
            return s.Tuple(_span(parts), items)
        items[0].at = items[0].span = _span(parts)
        return items[0]

    tuple_type = group

    def name(self, parts: Parts) -> s.Name:
        return _name(parts[0])

    def number(self, parts: Parts) -> s.Literal:
        token = parts[0]
        digits = token.text.replace("_", "").lower()
        base = {"0x": 16, "0b": 2}.get(digits[:2], 10)
        try:
            if token.type == "FLOAT":
                return s.Literal(token.at, float.fromhex(digits) if base == 16 else float(digits))
            value = int(digits, base)
            float(value)
        except (ValueError, OverflowError):
            raise error("this number is malformed or far too large", token.at) from None
        return s.Literal(token.at, value, base != 10)
