"""Prints a script for a person to read, much as source would say it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from kcc_runtime.launch.arithmetic import from_bits
from kcc_runtime.package import manifest as records
from kcc_runtime.package.expression import spell
from kcc_runtime.package.scripts import ARITHMETIC, walk

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "floordiv": "/", "mod": "%", "and": "&", "or": "|"}
_SYMBOLS |= {"xor": "^", "shl": "<<", "shr": ">>", "eq": "==", "ne": "!=", "lt": "<", "le": "<="}
_METHODS = {"forward": "", "adjoint": ".grad", "tangent": ".jvp", "second": ".second"}


def view_text(view: records.Operand) -> str:
    name = ".".join([view.array, *view.field])
    return name if view.role in ("value", "scratch") else f"{name}.{view.role}"


def script_lines(script: records.Script, views: Sequence[records.View], kernels: Sequence[str]) -> Iterator[str]:
    return _Listing(script, views, kernels).block(script.body)


class _Listing:
    def __init__(self, script: records.Script, views: Sequence[records.View], kernels: Sequence[str]) -> None:
        self._registers, self._kernels, instructions = script.registers, kernels, list(walk(script.body))
        self._uses = Counter(arg for each in instructions if each.op != "free" for arg in each.args)
        self._texts: dict[int, str] = {}
        assigned, taken = {result for each in instructions for result in each.results}, Counter[str]()
        for number, register in enumerate(script.registers):
            if register.view is not None:
                self._texts[number] = view_text(views[register.view])
            elif register.value is not None:
                self._texts[number] = spell(register.value, nested=True)
            elif register.target:
                self._texts[number] = f"on_{register.target}"
            elif number not in assigned and not register.kept:
                is_scalar = register.rank is None and register.type != "table"
                self._texts[number] = str(from_bits(register.type, register.bits)).lower() if is_scalar else "none"
        taken.update(self._texts.values())
        for number, register in enumerate(script.registers):
            if number not in self._texts:
                name = register.name if register.name.replace(".", "").isidentifier() else "v"
                taken[name] += 1
                self._texts[number] = name if taken[name] == 1 else f"{name}_{taken[name]}"

    def block(self, instructions: Sequence[records.Instruction]) -> Iterator[str]:
        for instruction in instructions:
            args, results = ([self._texts[x] for x in each] for each in (instruction.args, instruction.results))
            if instruction.blocks:
                yield from self._control(instruction, args, results)
            elif instruction.op == "move" or not results:
                yield from (f"{text};" for text in self._statements(instruction, args, results))
            elif instruction.op in ("index", "slice", "unsqueeze") or (
                instruction.op in (*ARITHMETIC, "get", "extent") and self._uses[instruction.results[0]] == 1
            ):
                self._texts[instruction.results[0]] = self._expression(instruction, args)
            else:
                yield f"{', '.join(results)} = {_bare(self._expression(instruction, args))};"

    def _control(self, instruction: records.Instruction, args: list[str], results: list[str]) -> Iterator[str]:
        first, *others = ([f"    {line}" for line in self.block(block)] for block in instruction.blocks)
        match instruction.op:
            case "for":
                step = f" step {instruction.step}" * (instruction.step != 1)
                first += [f"    if !{args[2]} {{ break; }}"] * (args[2] != "true")
                head, tail = f"for {results[0]} in {args[0]}..{args[1]}{step} {{", "}"
            case "loop" | "device_loop":
                head, tail = "do {", f"}} while {args[0]}{'[]' * (instruction.op != 'loop')};"
            case "either":
                head, tail = "if a graph can loop on the device {", "}"
            case op:
                head, tail = f"if {_bare(args[0])}{'[]' * (op != 'if')} {{", "}"
        yield from (head, *first, *(line for lines in others if lines for line in ("} else {", *lines)), tail)

    def _statements(self, instruction: records.Instruction, args: list[str], results: list[str]) -> Iterator[str]:
        launch, site = instruction.launch, instruction.site
        if instruction.op == "move":
            pairs = [(target, _bare(source)) for target, source in zip(results, args, strict=True) if target != source]
            yield from [" = ".join(", ".join(side) for side in zip(*pairs, strict=True))] * bool(pairs)
        elif launch:
            named = [f"{view_text(operand)} = {arg}" for operand, arg in zip(launch.operands, args, strict=False)]
            listed = ", ".join([*named, *map(_bare, args[len(named) :])])
            yield f"{self._kernels[launch.kernel]}{_METHODS[launch.program]}({listed})"
        elif site:
            yield f"{instruction.op}({', '.join([repr('{}'.join(site.text)), *map(_bare, args)])})"
        elif instruction.op != "free":
            forms = {"put": "{0}[{1}] = {2}", "copy": "{0} = {1}", "add_to": "{0} += {1}", "clear": "{0} = 0"}
            yield forms[instruction.op].format(*map(_bare, args))

    def _expression(self, instruction: records.Instruction, args: list[str]) -> str:
        op, type, whole = instruction.op, self._registers[instruction.results[0]].type, ".., " * instruction.axis
        if op in _SYMBOLS:
            return f"({args[0]} {_SYMBOLS[op]} {args[1]})"
        listed = ", ".join(map(_bare, args))
        forms = {"index": "{0}[" + whole + "{1}]", "slice": "{0}[" + whole + "{1}..{1} + {2}]", "get": "{0}[{1}]"}
        forms |= {"read": "{0}[]", "extent": f"extent({{0}}, {instruction.axis})"}
        if op in forms:
            return forms[op].format(*map(_bare, args))
        return f"new {type}[{listed}]" if op == "new" else f"{type if op in ('convert', 'saturate') else op}({listed})"


def _bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") else text
