"""The instructions of a program's script, with the registers that each takes. `docs/package.md` says what they do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from kcc_runtime.package.dtypes import SCALARS
from kcc_runtime.package.manifest import Instruction, Register

ARITHMETIC = {
    **dict.fromkeys(("add", "sub", "mul", "min", "max", "lt", "le"), (2, "iuf")),
    **dict.fromkeys(("eq", "ne"), (2, "biuf")),
    **dict.fromkeys(("div", "copysign"), (2, "f")),
    **dict.fromkeys(("sqrt", "abs", "isnan", "floor", "ceil", "round", "trunc", "saturate"), (1, "f")),
    **dict.fromkeys(("and", "or", "xor"), (2, "biu")),
    **dict.fromkeys(("floordiv", "mod", "shl", "shr"), (2, "iu")),
    **dict.fromkeys(("popcount", "clz"), (1, "iu")),
    **dict.fromkeys(("neg", "bitcast"), (1, "iuf")),
    "not": (1, "biu"),
    "convert": (1, "biuf"),
    "select": (3, "biuft"),
}
"""How many operands each takes, and the first letters of the types that they may have."""
Kind = tuple[str, int | None]
"""A register's type and rank."""
_BOOL, _INTEGER, _TABLE = ("bool", None), ("i64", None), ("table", None)
_BLOCKS = {"if": 2, "for": 1, "loop": 1, "either": 2, "device_if": 1, "device_loop": 1}


def walk(body: Iterable[Instruction]) -> Iterator[Instruction]:
    for instruction in body:
        yield instruction
        for block in instruction.blocks:
            yield from walk(block)


def is_sound(register: Register) -> bool:
    starts = [register.bits != 0, register.value is not None, register.view is not None, register.kept]
    if register.target:
        return (register.type, register.rank) == _BOOL and not any(starts)
    if register.type == "table":
        return register.rank is None and not any(starts[:3])
    if register.rank is not None:
        return not (any(starts[:2]) or register.kept)
    return (
        register.type not in ("f16", "bf16") and not any(starts[2:]) and not register.bits >> 8 * SCALARS[register.type]
    )


def fits(instruction: Instruction, registers: Sequence[Register]) -> bool:
    """Whether it has the right registers. Those of a launch depend on its kernel."""
    op, numbers = instruction.op, (*instruction.args, *instruction.results)
    if max(numbers, default=-1) >= len(registers) or len(instruction.blocks) != _BLOCKS.get(op, 0):
        return False
    kinds: list[Kind] = [(registers[number].type, registers[number].rank) for number in numbers]
    args, results = kinds[: len(instruction.args)], kinds[len(instruction.args) :]
    if op in ARITHMETIC:
        return len(results) == 1 and _is_arithmetic(op, args, results[0])
    if op in ("check", "fault", "print"):
        site = instruction.site
        is_shown = site is not None and args == [(type, None) for type in site.values] and not results
        return is_shown and (op != "check" or (len(args) % 2 == 0 and all(type[0] in "iu" for type, _ in args)))
    return _is_structure(instruction, args, results) or _is_on_arrays(op, instruction.axis, args, results)


def _is_arithmetic(op: str, args: list[Kind], result: Kind) -> bool:
    (count, letters), operands = ARITHMETIC[op], args[op == "select" :]
    if len(args) != count or len(set(operands)) > 1 or any(rank is not None for _, rank in (*args, result)):
        return False
    type, given = operands[0][0], result[0]
    gives = {
        **dict.fromkeys(("eq", "ne", "lt", "le", "isnan"), given == "bool"),
        "select": given == type and args[0] == _BOOL,
        "convert": given != "table" and not (type[0] == "f" and given[0] in "iu"),
        "saturate": given[0] in "iu",
        "bitcast": given[0] in "iuf" and given[1:] == type[1:],
    }
    return type[0] in letters and gives.get(op, given == type)


def _is_structure(instruction: Instruction, args: list[Kind], results: list[Kind]) -> bool:
    match instruction.op, args, results:
        case "move", _, _:
            return args == results
        case "free", _, []:
            return all(type == "table" or rank is not None for type, rank in args)
        case "if" | "loop", [condition], []:
            return condition == _BOOL
        case "for", [start, stop, go], [(type, None) as index]:
            return start == stop == index and type[0] in "iu" and go == _BOOL and instruction.step != 0
        case "device_if" | "device_loop", [("i32", 0)], []:
            return True
        case "launch", _, []:
            return instruction.launch is not None
        case ("put", [table, key, _], []) | ("get", [table, key], [_]):
            return (table, key) == (_TABLE, _INTEGER)
    return (instruction.op, args, results) in (("table", [], [_TABLE]), ("either", [], []))


def _is_on_arrays(op: str, axis: int, args: list[Kind], results: list[Kind]) -> bool:
    match op, args, results:
        case "new", _, [(_, int(rank))]:
            return args == [_INTEGER] * rank
        case "index" | "slice", [(type, int(rank)), *numbers], [result]:
            return (
                axis < rank
                and numbers == [_INTEGER] * (1 + (op == "slice"))
                and result == (type, rank - (op == "index"))
            )
        case "unsqueeze", [(type, int(rank))], [result]:
            return result == (type, rank + 1)
        case "extent", [(_, int(rank))], [result]:
            return axis < rank and result == _INTEGER
        case "read", [(type, 0)], [result]:
            return result == ("f32" if type in ("f16", "bf16") else type, None)
        case "copy" | "add_to", [(type, int()) as target, source], []:
            return target == source and (op == "copy" or type in ("f32", "f64"))
        case "clear", [(_, int())], []:
            return True
    return op == "duplicate" and args == results and all(rank is not None for _, rank in args)
