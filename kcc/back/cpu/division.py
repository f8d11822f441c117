"""Signed division stays one op through legalising, so that `segments` can read it, and is expanded here."""

from __future__ import annotations

from kcc.ir.builder import Builder
from kcc.ir.nodes import Block, Const, Op, Value
from kcc.ir.rewrite import Rewriter
from kcc.ir.types import I32, Type
from kcc.legalise.arithmetic import EXPANSIONS

_CODES = ("floordiv", "mod")


def is_kept_division(op: Op) -> bool:
    if op.code not in _CODES or op.result.type is not I32:
        return False
    return not (isinstance(op.args[1], Const) and int(op.args[1].value).bit_count() == 1)


class Expanding(Builder):
    def __init__(self) -> None:
        super().__init__(simplify=True)

    def compute(self, code: str, args: tuple[Value, ...], type: Type) -> Value:
        return EXPANSIONS[code](self, type, *args) if code in _CODES else super().compute(code, args, type)


def expand_divisions(body: Block) -> Block:
    if not any(op.code in _CODES for op in body.walk()):
        return body
    rewriter = Rewriter(Expanding())
    rewriter.block(body)
    return rewriter.b.finish()
