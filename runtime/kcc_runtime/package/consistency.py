"""What types cannot say of a manifest: that its names and numbers refer to things that exist, and that its layouts add
up. After `check`, the rest of the runtime reads a manifest without doubting it.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from math import prod

from kcc_runtime.package import manifest as records
from kcc_runtime.package import scripts
from kcc_runtime.package.dtypes import SCALARS
from kcc_runtime.package.expression import Expr, Fact, as_fact, facts, is_well_formed, offset_name

_ROLES = {
    "forward": (),
    "adjoint": ("grad",),
    "pullback": ("grad",),
    "record": (),
    "reverse": ("grad",),
    "tangent": ("tangent",),
    "second": ("grad", "tangent", "grad_tangent"),
}
"""The roles that each kind of program's views may have, besides values, indices and scratch."""
_FLOAT_FIELDS = {"f16": "f32", "bf16": "f32", "f32": "f32", "f64": "f64"}
_FILE_NAME = re.compile(r"\w+/\w[\w.-]*", re.ASCII)
_MOST_AXES = 32
_MOST_REPORTED_VALUES = 62


class Damaged(Exception):
    """Says what is wrong with a package."""


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Damaged(f"its manifest {otherwise}")


def check(manifest: records.Manifest) -> None:
    for name in manifest.files:
        _require(_FILE_NAME.fullmatch(name), f"lists a file named {name!r}")
    _require(_is_constant(list(manifest.constants.values())), "has a constant that is no number")
    _check_names([*manifest.structs, *manifest.bundles, *manifest.builds])
    types = _Types(manifest.structs)
    for name, bundle in manifest.bundles.items():
        _Signature(f"bundle '{name}'", bundle, types, manifest.bundles)
    outlines: dict[str, object] = {}
    kernels = (*manifest.kernels, *manifest.private)
    signatures = [_Signature(f"kernel '{kernel.name}'", kernel, types, manifest.bundles) for kernel in kernels]
    for kernel, signature in zip(manifest.kernels, signatures, strict=False):
        parameters = [(each.name, each.bundle is None) for each in kernel.parameters]
        outline = parameters, [(each.name, each.shape is None) for each in kernel.arguments]
        signature.require(outlines.setdefault(kernel.name, outline) == outline, "two different signatures")
    for kernel, signature in zip(kernels, signatures, strict=True):
        built = kernel.programs.built
        signature.require(("record" in built) == ("reverse" in built), "half of an adjoint")
        for kind, program in built.items():
            _check_program(kernel, kind, program, signature, manifest.files)
            for script in (step for step in program.steps if isinstance(step, records.Script)):
                _require(manifest.format > 1, "has a program, which format 1 cannot")
                _check_script(kernel, kind, program, script, signature)
                for instruction in (each for each in scripts.walk(script.body) if each.launch):
                    signature.require(_is_launch(instruction, script, kernels, signatures), "a wrong launch")


def _is_constant(value: object) -> bool:
    if isinstance(value, list):
        return all(map(_is_constant, value))
    return isinstance(value, int | float) or value in ("inf", "-inf", "nan")


def _check_names(names: Iterable[str]) -> None:
    for name in names:
        _require(name.isidentifier(), f"has {name!r} in the place of a name")


def _are_distinct(names: Collection[str]) -> bool:
    return len(set(names)) == len(names)


class _Types:
    def __init__(self, structs: Mapping[str, records.StructType]) -> None:
        self.structs = structs
        self.counts = dict.fromkeys(SCALARS, 1)
        for name in structs:
            _require(name not in SCALARS, f"has a struct named '{name}'")
            self.scalars(records.Type(name, ()))

    def members(self, type: records.Type) -> tuple[records.Member, ...]:
        return self.structs[type.base].fields if type.base in self.structs else ()

    def scalars(self, type: records.Type) -> int:
        """How many scalars a value holds. A struct that contains itself ends in a `RecursionError`."""
        if type.base not in self.counts:
            _require(type.base in self.structs, f"does not define the type '{type.base}'")
            self.counts[type.base] = sum(self.scalars(member.type) for member in self.members(type))
            self._check_layout(type.base, self.structs[type.base])
        _require(len(type.shape) <= _MOST_AXES // 2 and all(type.shape), f"has a '{type.base}' of an impossible shape")
        return self.counts[type.base] * prod(type.shape)

    def _check_layout(self, name: str, struct: records.StructType) -> None:
        _check_names(names := [member.name for member in struct.fields])
        end, fits = 0, _are_distinct(names)
        for member in struct.fields:
            base = member.type.base
            fits &= member.offset >= end and member.offset % SCALARS.get(base, 1) == 0
            end = member.offset + (SCALARS.get(base) or self.structs[base].size) * prod(member.type.shape)
        _require(fits and end <= struct.size, f"lays out struct '{name}' wrongly")

    def scalar_at(self, type: records.Type, number: int) -> str:
        """The type of one of a value's scalars, counted in memory order."""
        number %= self.counts[type.base]
        for member in self.members(type):
            if number < (count := self.scalars(member.type)):
                return self.scalar_at(member.type, number)
            number -= count
        return type.base

    def leaf(self, type: records.Type, path: Iterable[str]) -> tuple[str, int]:
        """The type at the end of `path`, and how many axes lead to it."""
        rank = len(type.shape)
        for name in path:
            type = next((member.type for member in self.members(type) if member.name == name), records.Type("", ()))
            rank += len(type.shape)
        return type.base, rank


class _Signature:
    def __init__(
        self, name: str, owner: records.Kernel | records.Bundle, types: _Types, bundles: Mapping[str, records.Bundle]
    ) -> None:
        self.name, self.types, self.dimensions = name, types, set(owner.dimensions)
        self.arguments: dict[str, records.Argument] = {argument.name: argument for argument in owner.arguments}
        self.arrays = {name: len(each.shape) for name, each in self.arguments.items() if each.shape is not None}
        _check_names(parameters := [parameter.name for parameter in owner.parameters])
        names: list[str] = []
        for parameter in owner.parameters:
            self.require(parameter.bundle is None or parameter.bundle in bundles, "an unknown bundle")
            members = [f".{each.name}" for each in bundles[parameter.bundle].arguments] if parameter.bundle else [""]
            names += (parameter.name + member for member in members)
        are_listed = names == [argument.name for argument in owner.arguments] and _are_distinct(parameters)
        self.require(are_listed and _are_distinct([*names, *self.dimensions]), "arguments unlike its parameters")
        extents = [extent for argument in owner.arguments for extent in argument.shape or ()]
        for argument in owner.arguments:
            types.scalars(argument.type)
            self.require(argument.default is None or _is_constant(argument.default), "a default that is no number")
        self.check_expressions(extents, questions=("part",))
        named = (found[0] for found in map(offset_name, extents) if found)
        self.require(self.dimensions.issubset(named), "a dimension that no argument has")

    def require(self, holds: object, otherwise: str) -> None:
        if not holds:
            raise Damaged(f"its manifest gives {self.name} {otherwise}")

    def check_expressions(self, expressions: Iterable[Expr], questions: Collection[str]) -> None:
        for expr in expressions:
            self.require(is_well_formed(expr), "a wrong expression")
            for fact in facts(expr):
                self.require(self.type_of(fact, questions) not in _FLOAT_FIELDS, "arithmetic on a float")

    def type_of(self, fact: Fact, questions: Collection[str]) -> str:
        if fact in self.dimensions:
            return "i64"
        question, name, number = ("name", fact, 0) if isinstance(fact, str) else (*fact, 0)[:3]
        if (argument := self.arguments.get(str(name))) and question in ("name", *questions):
            type = argument.type
            if argument.shape is None:
                plain = type.base in SCALARS and not type.shape
                if question == ("name" if plain else "part") and number < self.types.scalars(type):
                    return self.types.scalar_at(type, number)
            elif question == "wanted" or (
                question in ("base", "indexed") and argument.indexed and number < len(argument.shape)
            ):
                return "i64"
        raise Damaged(f"its manifest gives {self.name} an expression that asks for {fact!r}")


def _check_program(
    kernel: records.Kernel, kind: str, program: records.Program, signature: _Signature, files: Collection[str]
) -> None:
    questions = ("part", "base", "indexed") + ("wanted",) * (kind not in ("forward", "record"))
    signature.require(signature.arrays.keys() >= set(program.differentiates), "a derivative of what is not an array")
    signature.check_expressions((extent for array in program.scratch for extent in array.shape), questions)
    views, ranks = program.views, [_view_rank(kernel, kind, view, program, signature) for view in program.views]
    for step in program.steps:
        if isinstance(step, records.Script):
            continue
        if isinstance(step, records.Dispatch):
            _check_dispatch(step, ranks, signature, questions)
            for strided in ([x for x in each if x.layout == "strided"] for each in step.code.values()):
                signature.require(not (strided and strided[-1].when), "a condition on code that must always fit")
            for variant in (variant for variants in step.code.values() for variant in variants):
                signature.require(variant.file in files, "code in a file that it does not list")
                signature.check_expressions([variant.groups or 0], questions)
                if variant.when:
                    signature.check_expressions([variant.when.value], questions)
            continue
        target, source = step.target, step.source if isinstance(step, records.Copy) else step.target
        signature.require(
            max(source, target) < len(views)
            and views[target].role == "scratch"
            and (views[target].element, ranks[target]) == (views[source].element, ranks[source]),
            "a copy or a clear of the wrong views",
        )


def _view_rank(
    kernel: records.Kernel, kind: str, view: records.View, program: records.Program, signature: _Signature
) -> int:
    wrong = f"a wrong view of '{view.array}'"
    if view.role == "scratch":
        arrays = [array for array in program.scratch if array.name == view.array]
        signature.require(len(arrays) == 1 and arrays[0].element == view.element, wrong)
        return len(arrays[0].shape)
    signature.require(view.array in signature.arrays and view.role in ("value", "index", *_ROLES[kind]), wrong)
    argument, rank = signature.arguments[view.array], signature.arrays[view.array]
    assert isinstance(argument, records.KernelArgument)
    if view.role == "index":
        signature.require(argument.indexed and view.axis < rank and not view.writes, wrong)
        signature.require(view.element == kernel.index and view.packed <= 1, wrong)
        return 1
    element, inner = signature.types.leaf(argument.type, view.field)
    widened = "f32" if view.role != "value" and element in ("f16", "bf16") else element
    signature.require(view.element == widened or (view.element == element and kind == "pullback"), wrong)
    signature.require(view.packed <= rank + inner <= _MOST_AXES, wrong)
    signature.require(view.role != "value" or argument.writes or not view.writes, wrong)
    return rank + inner


def _is_value(expr: Expr, type: str, signature: _Signature, questions: Collection[str]) -> bool:
    fact = as_fact(expr) if is_well_formed(expr) else None
    if fact is not None and (own := signature.type_of(fact, questions)) in _FLOAT_FIELDS:
        return type == _FLOAT_FIELDS[own]
    signature.check_expressions([expr], questions)
    return type[0] != "f"


def _check_dispatch(
    step: records.Dispatch, ranks: list[int], signature: _Signature, questions: Collection[str]
) -> None:
    signature.check_expressions((bound for axis in step.grid for bound in axis), questions)
    end, fits = 0, True
    for field in sorted(step.block.fields, key=lambda field: field.offset):
        fits &= field.offset == end + -end % field.size and field.size == SCALARS[field.type]
        end = field.offset + field.size
        if field.kind == "value":
            fits &= _is_value(field.value, field.type, signature, questions)
        elif field.kind in ("start", "count"):
            fits &= 0 <= field.axis < len(step.grid) and field.type[0] != "f"
        elif field.kind == "stride":
            fits &= 0 <= field.view < len(ranks) and 0 <= field.axis < ranks[field.view] and field.type == "i64"
        else:
            fits &= field.type == ("u32" if field.kind == "tag" else "u64")
            fits &= field.kind != "address" or 0 <= field.view < len(ranks)
    signature.require(fits and end <= step.block.size < end + 16, f"a wrong argument block for '{step.name}'")
    for site in step.sites:
        signature.require(site.kind == "print" or len(site.values) <= _MOST_REPORTED_VALUES, "a wrong site")


def _check_script(
    kernel: records.Kernel, kind: str, program: records.Program, script: records.Script, signature: _Signature
) -> None:
    questions, views = ("part", "base", "indexed"), program.views
    for register in script.registers:
        fits = scripts.is_sound(register) and (register.rank or 0) <= _MOST_AXES
        fits &= kind in ("record", "reverse") or not register.kept
        if register.view is not None:
            view = views[register.view] if register.view < len(views) else None
            own = view and (view.element, _view_rank(kernel, kind, view, program, signature))
            fits &= own == (register.type, register.rank)
        elif register.value is not None:
            fits &= _is_value(register.value, register.type, signature, questions)
        signature.require(fits, "a wrong register")
    for instruction in scripts.walk(script.body):
        signature.require(scripts.fits(instruction, script.registers), f"a wrong instruction, {instruction.op!r:.20}")


def _is_launch(
    instruction: records.Instruction,
    script: records.Script,
    kernels: Sequence[records.Kernel],
    signatures: Sequence[_Signature],
) -> bool:
    """Only a kernel can be launched, so no script can reach itself."""
    launch = instruction.launch
    if not launch or launch.kernel >= len(kernels):
        return False
    kernel, signature = kernels[launch.kernel], signatures[launch.kernel]
    program, wanted = kernel.programs.built.get(launch.program), list[scripts.Kind]()
    if not program or any(isinstance(step, records.Script) for step in program.steps):
        return False
    for operand in launch.operands:
        argument, rank = signature.arguments.get(operand.array), signature.arrays.get(operand.array, 0)
        if not argument or argument.shape is None or operand.role not in ("value", "index", *_ROLES[launch.program]):
            return False
        element, inner = signature.types.leaf(argument.type, operand.field)
        if operand.role == "index" and not (argument.indexed and operand.axis < rank):
            return False
        element = element if operand.role == "value" else _FLOAT_FIELDS.get(element, "")
        wanted.append((kernel.index, 1) if operand.role == "index" else (element, rank + inner))
    types = ["i64"] * len(kernel.dimensions)
    types += ["bool", "i64"] * sum(len(each.shape or ()) for each in kernel.arguments if each.indexed)
    for type in (each.type for each in kernel.arguments if each.shape is None):
        if signature.types.scalars(type) > len(instruction.args):
            return False
        scalars = (signature.types.scalar_at(type, number) for number in range(signature.types.scalars(type)))
        types += (_FLOAT_FIELDS.get(scalar, scalar) for scalar in scalars)
    registers = (script.registers[number] for number in instruction.args)
    return [(each.type, each.rank) for each in registers] == [*wanted, *((type, None) for type in types)]
