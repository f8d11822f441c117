"""Inline PTX."""

from __future__ import annotations

from kcc.back.llvm.text import Function, Term, Terms

_REGISTERS = {"i16": "h", "i32": "r", "i64": "l", "float": "f", "double": "d"}


def register(term: Term) -> str:
    """The constraint that passes a value."""
    return _REGISTERS.get(term.element, "l")


def listed(first: int, count: int) -> str:
    """Some operands, as a vector."""
    return f"{{{', '.join(f'${number}' for number in range(first, first + count))}}}"


def assembly(f: Function, text: str, results: Terms, args: Terms, is_pure: bool = False, tied: int = 0) -> list[Term]:
    """Operands are numbered results first. The first `tied` arguments share their registers with the results."""
    inputs = [str(number) if number < tied else register(arg) for number, arg in enumerate(args)]
    constraints = ",".join([*(f"={register(like)}" for like in results), *inputs, *["~{memory}"] * (not is_pure)])
    type = f"{{{', '.join(like.type for like in results)}}}" if results[1:] else results[0].type if results else "void"
    call = f'call {type} asm{"" if is_pure else " sideeffect"} "{text}", "{constraints}"({", ".join(map(str, args))})'
    call += " nounwind willreturn memory(none)" if is_pure else " nounwind convergent"
    if not results:
        f.do(call)
        return []
    whole = f.emit(Term(type, 0, ""), call)
    return [f.emit(like, f"extractvalue {whole}, {k}") for k, like in enumerate(results)] if results[1:] else [whole]
