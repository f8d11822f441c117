"""The manifest as typed records. `docs/package.md` gives their meaning, and `make golden` writes their JSON Schema."""

# Annotations are not postponed here: msgspec would compile each one when a process loads its first package.
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from kcc_runtime.package.expression import Expr, spell

FORMAT = 2
"""The newest format that this runtime reads."""

Count = Annotated[int, Meta(ge=0, lt=1 << 31)]
Positive = Annotated[int, Meta(ge=1, lt=1 << 31)]
Scalar = Literal["bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "f64"]
Constant = Annotated[Any, Meta(extra_json_schema={"$ref": "#/$defs/Constant"})]


class Type(Struct, frozen=True):
    base: str
    shape: tuple[Count, ...]


class Position(Struct, frozen=True):
    file: str
    line: Count
    column: Count


class File(Struct, frozen=True):
    size: Count
    sha256: str


class Member(Struct, frozen=True):
    name: str
    type: Type
    offset: Count


class StructType(Struct, frozen=True):
    size: Count
    align: Positive
    fields: tuple[Member, ...]


class Parameter(Struct, frozen=True):
    name: str
    bundle: str | None


class Argument(Struct, frozen=True):
    name: str
    type: Type
    spelling: str
    shape: tuple[Expr, ...] | None
    mut: bool
    nograd: bool
    indexed: bool
    default: Constant = None

    @property
    def declared(self) -> str:
        """Its type as source writes it."""
        if self.shape is None:
            return self.spelling
        qualifiers = "".join(f"{word} " for word in ("mut", "nograd", "indexed") if getattr(self, word))
        return f"{qualifiers}{self.spelling}[{', '.join(map(spell, self.shape))}]"


class KernelArgument(Argument, frozen=True, kw_only=True):
    reads: bool
    writes: bool
    overwrites: bool


class Bundle(Struct, frozen=True):
    parameters: tuple[Parameter, ...]
    dimensions: tuple[str, ...]
    arguments: tuple[Argument, ...]


class Scratch(Struct, frozen=True):
    name: str
    element: Scalar
    shape: tuple[Expr, ...]


class Operand(Struct, frozen=True):
    array: str
    role: Literal["value", "grad", "tangent", "grad_tangent", "scratch", "index"]
    field: tuple[str, ...]
    axis: Count


class View(Operand, frozen=True):
    element: Scalar
    packed: Count
    writes: bool
    fresh: bool = False


class Field(Struct, frozen=True):
    kind: Literal["status", "tag", "start", "count", "address", "stride", "value"]
    type: Literal["i32", "i64", "u32", "u64", "f32", "f64"]
    offset: Count
    size: Literal[4, 8]
    align: Literal[4, 8]
    dense_align: Literal[1, 2, 4, 8, 16] = 1
    view: Count = -1
    axis: Count = -1
    value: Expr = None


class Block(Struct, frozen=True):
    size: Count
    align: Positive
    fields: tuple[Field, ...]


class Site(Struct, frozen=True):
    kind: Literal["index", "assert", "race", "loop_limit", "print", "extent"]
    position: Position | None
    text: tuple[str, ...]
    values: tuple[Scalar, ...]
    warns: bool = False


class Condition(Struct, frozen=True):
    value: Expr
    least: Count
    most: Count


class Variant(Struct, frozen=True):
    file: str
    entry: str
    features: tuple[str, ...]
    layout: Literal["dense", "strided"]
    passing: Literal["inline", "address"]
    group_size: Positive
    group_points: Positive
    workspace: Count
    most_groups: Positive | None = None
    when: Condition | None = None
    groups: Expr | None = None


class Dispatch(Struct, frozen=True, tag_field="kind", tag="dispatch"):
    name: str
    grid: tuple[tuple[Expr, Expr], ...]
    block: Block
    sites: tuple[Site, ...]
    atomics: Count
    code: dict[str, tuple[Variant, ...]]


class Copy(Struct, frozen=True, tag_field="kind", tag="copy"):
    source: Count
    target: Count


class Clear(Struct, frozen=True, tag_field="kind", tag="clear"):
    target: Count


class Register(Struct, frozen=True):
    type: Literal[Scalar, "table"]
    rank: Count | None = None
    name: str = ""
    bits: Annotated[int, Meta(ge=0)] = 0
    value: Expr = None
    view: Count | None = None
    kept: bool = False
    target: str = ""


class Launch(Struct, frozen=True):
    kernel: Count
    program: Literal["forward", "adjoint", "tangent", "second"]
    operands: tuple[Operand, ...]
    position: Position | None


class Instruction(Struct, frozen=True):
    op: str
    args: tuple[Count, ...] = ()
    results: tuple[Count, ...] = ()
    blocks: "tuple[tuple[Instruction, ...], ...]" = ()
    axis: Count = 0
    step: int = 0
    site: Site | None = None
    wraps: bool = False
    launch: Launch | None = None


class Script(Struct, frozen=True, tag_field="kind", tag="script"):
    registers: tuple[Register, ...]
    body: tuple[Instruction, ...]


class Program(Struct, frozen=True):
    differentiates: tuple[str, ...]
    scratch: tuple[Scratch, ...]
    views: tuple[View, ...]
    steps: tuple[Dispatch | Copy | Clear | Script, ...]
    pullback: "Program | None" = None
    record: "Program | None" = None
    reverse: "Program | None" = None


class Programs(Struct, frozen=True):
    forward: Program
    adjoint: Program | None = None
    tangent: Program | None = None
    second: Program | None = None

    @property
    def built(self) -> dict[str, Program]:
        found = {kind: getattr(self, kind) for kind in self.__struct_fields__}
        found |= {kind: getattr(self.adjoint, kind, None) for kind in ("pullback", "record", "reverse")}
        return {kind: program for kind, program in found.items() if program}


class Kernel(Struct, frozen=True):
    name: str
    doc: str
    position: Position | None
    generics: dict[str, str]
    index: Literal["i32", "i64"]
    parameters: tuple[Parameter, ...]
    dimensions: tuple[str, ...]
    arguments: tuple[KernelArgument, ...]
    nograd: bool
    order_dependent: bool
    programs: Programs

    @property
    def noun(self) -> str:
        return "program" if any(isinstance(step, Script) for step in self.programs.forward.steps) else "kernel"


class Manifest(Struct, frozen=True):
    format: Literal[1, 2]
    compiler: str
    targets: tuple[str, ...]
    files: dict[str, File]
    constants: dict[str, Constant]
    structs: dict[str, StructType]
    bundles: dict[str, Bundle]
    kernels: tuple[Kernel, ...]
    private: tuple[Kernel, ...] = ()

    @property
    def builds(self) -> dict[str, list[Kernel]]:
        """A generic kernel has several."""
        found: dict[str, list[Kernel]] = {}
        for kernel in self.kernels:
            found.setdefault(kernel.name, []).append(kernel)
        return found


def number(constant: Any) -> Any:
    """A constant or a default, with floats in place of the names of those that JSON lacks."""
    if isinstance(constant, list):
        return [number(item) for item in constant]
    return float(constant) if isinstance(constant, str) else constant
