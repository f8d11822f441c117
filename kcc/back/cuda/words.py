"""Wide accesses, addresses and asynchronous copies."""

from __future__ import annotations

from kcc.back.cuda.assembly import assembly, listed
from kcc.back.llvm.text import Function, Term, Terms, blank, i32
from kcc.ir.nodes import MemoryOp
from kcc.ir.types import U32


def access(f: Function, op: MemoryOp, pointer: Term, operands: Terms) -> list[Term]:
    if op.code == "address":
        return [f.cast("ptrtoint", pointer, blank(op.result.type).element)]
    if op.code == "copy_async":
        args = [f.cast("ptrtoint", pointer, "i32"), operands[0], f.select(operands[1], i32(16), i32(0))]
        return assembly(f, "cp.async.cg.shared.global [$0], [$1], 16, $2;", [], args)
    if op.code == "add_words":
        text = f"red.relaxed.gpu.global.add.v{len(operands)}.f32 [$0], {listed(1, len(operands))};"
        return assembly(f, text, [], [pointer, *operands])
    if op.code == "load_words":
        size = int(operands[0].text) * op.buffer.element.size
        if size <= 4:
            return [f.cast("zext", f.load(Term(f"i{8 * size}", 0, ""), pointer, size), "i32")]
        vector = f.load(blank(U32, size // 4), pointer, size)
        return [f.extract(vector, i32(number)) for number in range(vector.lanes)]
    vector = blank(U32, len(operands))
    for number, word in enumerate(operands):
        vector = f.emit(vector, f"insertelement {vector}, {word}, {i32(number)}")
    f.store(vector, pointer, 4 * len(operands))
    return []
