"""Out-of-line functions for operations that run lane by lane or rarely, which keeps each kernel's code small."""

from __future__ import annotations

from collections.abc import Callable

from kcc.back.cpu.isa import ATTRIBUTES
from kcc.back.llvm.arithmetic import Arithmetic
from kcc.back.llvm.text import Function, Term, Terms, blank, i32
from kcc.ir.types import U32, Type
from kcc.layout import STATUS_SITE, STATUS_TAG, STATUS_VALUES


def out_of_line(
    f: Function, name: str, args: Terms, result: Term | None, body: Callable[..., Term | None]
) -> Term | None:
    """Call `body(function, *args)` out of line."""

    def write(g: Function) -> str:
        params = [arg._replace(text=f"%p{number}") for number, arg in enumerate(args)]
        signature = f"{result.type if result else 'void'} @{name}({', '.join(map(str, params))})"
        return g.define(f"internal {signature} noinline {ATTRIBUTES}", body(g, *params))

    name = ".".join([name, *(f"{arg.lanes}{arg.element}" for arg in args)])
    f.module.helper(name, write)
    if result:
        return f.call(result, name, *args)
    f.invoke(name, *args)
    return None


def spilled(f: Function, vector: Term) -> Term:
    """A stack slot that holds the vector. Loading a lane from it is cheaper than the shuffles that LLVM would use."""
    slot = f.alloca(vector)
    f.do(f"store volatile {vector}, {slot}, align 1")
    return slot


def each_bit(f: Function, bits: Term, action: Callable[[Term], None]) -> None:
    """Loop over the numbers of the bits that are set, lowest first."""

    def visit(carried: list[Term]) -> Terms:
        action(f.call(bits, "llvm.cttz", carried[0], "i1 true"))
        rest = f.binary("and", carried[0], f.binary("sub", carried[0], 1))
        return f.compare("icmp ne", rest, 0), rest

    f.choose(f.compare("icmp ne", bits, 0), lambda: f.repeat([bits], visit)[:0])


def each_lane(
    f: Function, bits: Term, vectors: Terms, result: Term | None, action: Callable[..., Term | None]
) -> Term | None:
    """Loop over the lanes that run, lowest first, with `action(*scalars)`. The others' results are zero."""
    slots = [spilled(f, vector) for vector in vectors]
    out = result and f.alloca(result.zero, initial=True)

    def visit(lane: Term) -> None:
        pairs = zip(vectors, slots, strict=True)
        value = action(
            *(f.load(vector._replace(lanes=0), f.offset(slot, vector.element, lane), 1) for vector, slot in pairs)
        )
        if out and value:
            f.store(value, f.offset(out, value.element, lane), 1)

    each_bit(f, bits, visit)
    return result and out and f.load(result, out, 1)


def scatter(f: Function, base: Term, index: Term, value: Term, bits: Term) -> None:
    def body(g: Function, base: Term, index: Term, value: Term, bits: Term) -> None:
        each_lane(g, bits, [index, value], None, lambda at, x: g.store(x, g.offset(base, x.element, at), 1))

    out_of_line(f, "scatter", (base, index, value, bits), None, body)


def _unlocked(f: Function, code: str, type: Type, pointer: Term, operands: Terms) -> Term:
    old = f.load(blank(type), pointer, type.size)
    f.store(Arithmetic(f, False).updated(code, type, old, operands), pointer, type.size)
    return old


def atomic(f: Function, code: str, type: Type, pointer: Term, operands: Terms, alone: Term) -> Term:
    """One atomic. `alone` says that no other core is running this launch, so no lock is needed."""

    def body(g: Function, pointer: Term, alone: Term, *operands: Term) -> Term:
        return g.choose(
            alone,
            lambda: [_unlocked(g, code, type, pointer, operands)],
            lambda: [Arithmetic(g, False).atomic(code, type, pointer, operands)],
        )[0]

    return out_of_line(f, f"{code}.{type}", (pointer, alone, *operands), blank(type), body) or blank(type)


def atomics(
    f: Function, code: str, type: Type, base: Term, vectors: Terms, bits: Term, alone: Term, returns: bool
) -> Term | None:
    """An atomic in each lane that runs. `vectors` are the index, then the operands."""
    result = blank(type, vectors[0].lanes) if returns else None

    def body(g: Function, base: Term, bits: Term, alone: Term, *vectors: Term) -> Term | None:
        def each(step: Callable[[Term, Terms], Term]) -> Terms:
            element = blank(type).element
            old = each_lane(g, bits, vectors, result, lambda at, *rest: step(g.offset(base, element, at), rest))
            return [old] if old else []

        olds = g.choose(
            alone,
            lambda: each(lambda pointer, operands: _unlocked(g, code, type, pointer, operands)),
            lambda: each(lambda pointer, operands: Arithmetic(g, False).atomic(code, type, pointer, operands)),
        )
        return olds[0] if olds else None

    return out_of_line(f, f"{code}.{type}{'.old' * returns}", (base, bits, alone, *vectors), result, body)


def report(f: Function, status: Term, tag: Term, site: int, words: Terms) -> None:
    """Fill the status record, unless it already holds a report. The values are `i64`."""

    def body(g: Function, status: Term, tag: Term, site: Term, *words: Term) -> None:
        def fill() -> None:
            g.store(tag, g.offset(status, "i8", STATUS_TAG), 4)
            for number, word in enumerate(words):
                g.store(word, g.offset(status, "i8", STATUS_VALUES + 8 * number), 8)

        seen = Arithmetic(g, False).atomic("atomic_cas", U32, g.offset(status, "i8", STATUS_SITE), (i32(0), site))
        g.choose(g.compare("icmp eq", seen, 0), fill)

    out_of_line(f, "report", (status, tag, i32(site), *words), None, body)
