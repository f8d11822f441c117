"""What a header declares for one package: its constants, structs and bundles, and a function for each program."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kcc.export.spelling import Names, comment, integer
from kcc.export.types import HALVES, Types, dimensions
from kcc_runtime.package.manifest import Argument, Bundle, Kernel, Manifest

_ROLES = ("value", "grad", "tangent", "grad_tangent")
"""In the order of `tables.h`."""
_COMPANIONS = {"forward": (), "adjoint": ("grad",), "tangent": ("tangent",), "second": _ROLES[1:]}
_PREFIXES = {"value": "", "grad": "d_", "tangent": "t_", "grad_tangent": "td_"}
_NOUNS = {"grad": "gradient", "tangent": "tangent", "grad_tangent": "gradient's tangent"}
_SUMMARIES = {
    "adjoint": "The adjoint of {}. Give it the arguments as they were before that call; it leaves them unchanged. "
    "It adds to the gradients of what is only read, and turns the gradient of what is written from that of its final "
    "values into that of its first. A null gradient is not wanted, or stands for zeros.",
    "tangent": "Runs {}, and updates the tangents of what that writes. A null tangent stands for zeros.",
    "second": "Does what the adjoint of {} does, and updates the tangents of the gradients too.",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    """In C."""
    declaration: str
    role: str
    source: str
    """The kernel's own parameter."""
    bundle: str | None
    note: str


@dataclass(frozen=True)
class Function:
    name: str
    kernel: Kernel
    kind: str
    doc: str
    parameters: tuple[Parameter, ...]
    interface: Interface

    def _heading(self) -> str:
        prefix = self.interface.names.prefix
        declarations = [f"{prefix}_device *device", *(each.declaration for each in self.parameters)]
        short = f"{prefix}_status {self.name}({', '.join(declarations)})"
        return short if len(short) < 118 else f"{prefix}_status {self.name}(\n    " + ",\n    ".join(declarations) + ")"

    def declaration(self) -> str:
        return f"{comment(self.doc, '', *(f'@param {x.name} {x.note}' for x in self.parameters))}\n{self._heading()};\n"

    def _place(self, role: str, argument: Argument) -> str:
        """A pointer to an argument, which is null if it is left out."""
        first, _, rest = argument.name.partition(".")
        own = next((each for each in self.parameters if (each.role, each.source) == (role, first)), None)
        is_given = role == "value" or argument.name in self.kernel.programs.built[self.kind].differentiates
        if own is None or not is_given:
            return "NULL"
        if own.bundle:
            member = self.interface.member_path(own.bundle, rest)
            return f"{own.name} ? {'&' * (argument.shape is None)}{own.name}->{member} : NULL"
        return "&" * self.interface.is_copied(argument) + own.name

    def definition(self, program: str) -> str:
        roles = _ROLES[: 1 + max(map(_ROLES.index, _COMPANIONS[self.kind]), default=0)]
        arrays = [self._place(role, x) for role in roles for x in self.kernel.arguments if x.shape is not None]
        values = [self._place("value", each) for each in self.kernel.arguments if each.shape is None]
        unused = "".join(f"    (void){each.name};\n" for each in self.parameters if each.bundle)
        return (
            f"{self._heading()} {{\n"
            f"    const {self.interface.names.prefix}_array *const arrays[] = {{{', '.join(arrays or ['NULL'])}}};\n"
            f"    const void *const values[] = {{{', '.join(values or ['NULL'])}}};\n{unused}"
            f"    return call(device, {program}, {len(roles)}, arrays, values);\n}}\n"
        )


class Interface:
    def __init__(self, manifest: Manifest, names: Names) -> None:
        self._manifest, self.names = manifest, names
        # A kernel's own name comes first, so that it never gives way to another's derivative.
        stems = [" ".join([kernel.name, *kernel.generics.values()]) for kernel in manifest.kernels]
        forwards = [names.public(stem) for stem in stems]
        self.types = Types(manifest, names)
        self.bundles: dict[str, tuple[str, dict[str, str]]] = {}
        """Each one's name in C, and those of its members."""
        self._declared: list[str] = []
        self.functions = [
            self._function(kernel, kind, forward, forward if kind == "forward" else names.public(f"{stem} {kind}"))
            for kernel, stem, forward in zip(manifest.kernels, stems, forwards, strict=True)
            for kind in _COMPANIONS
            if kind in kernel.programs.built
        ]

    def is_copied(self, argument: Argument) -> bool:
        """Whether C passes it by value."""
        is_scalar = argument.type.base not in self._manifest.structs and not argument.type.shape
        return argument.shape is None and is_scalar

    def _declare(self, argument: Argument, name: str, is_member: bool) -> str:
        if argument.shape is not None:
            return f"const {self.names.prefix}_array *{name}"
        is_half = self.is_copied(argument) and argument.type.base in HALVES
        type, shape = "float" if is_half else self.types.of(argument.type.base).spelling, argument.type.shape
        if is_member or self.is_copied(argument):
            return f"{type} {name}{dimensions(shape)}"
        return f"const {type} {name}[{math.prod(shape)}]" if shape else f"const {type} *{name}"

    def _bundle(self, name: str) -> str:
        if name not in self.bundles:
            bundle, taken, lines = self._manifest.bundles[name], set[str](), list[str]()
            members = {each.name: self.names.local(each.name, taken) for each in bundle.parameters}
            for each in bundle.parameters:
                if each.bundle:
                    lines.append(f"    {self._bundle(each.bundle)} {members[each.name]};")
                else:
                    argument = _argument(bundle, each.name)
                    lines.append(
                        f"    {self._declare(argument, members[each.name], True)};  {comment(_note(argument))}"
                    )
            self.bundles[name] = (spelling := self.names.public(name)), members
            body = "\n".join(lines or ["    char unused;"])
            self._declared.append(
                f"{comment(f'The bundle {name}.')}\ntypedef struct {spelling} {{\n{body}\n}} {spelling};\n"
            )
        return self.bundles[name][0]

    def member_path(self, bundle: str, path: str) -> str:
        first, _, rest = path.partition(".")
        inner = next(each.bundle for each in self._manifest.bundles[bundle].parameters if each.name == first)
        return self.bundles[bundle][1][first] + (f".{self.member_path(inner, rest)}" if inner else "")

    def _parameters(self, kernel: Kernel, kind: str) -> Iterator[Parameter]:
        taken, wanted = {"device", "arrays", "values", "call"}, kernel.programs.built[kind].differentiates
        for role in ("value", *_COMPANIONS[kind]):
            for each in kernel.parameters:
                own = [x for x in kernel.arguments if x.name.partition(".")[0] == each.name]
                if role != "value" and not (own := [x for x in own if x.name in wanted]):
                    continue
                name = self.names.local(_PREFIXES[role] + each.name, taken)
                for argument in own if role != "value" else ():
                    self.types.of(argument.type.base, True)
                if each.bundle:
                    declaration, note = f"const {self._bundle(each.bundle)} *{name}", f"a {each.bundle}"
                else:
                    declaration, note = self._declare(own[0], name, False), _note(own[0])
                note = note if role == "value" else f"the {_NOUNS[role]} of {', '.join(x.name for x in own)}, or null"
                yield Parameter(name, declaration, role, each.name, each.bundle, note)

    def _function(self, kernel: Kernel, kind: str, forward: str, name: str) -> Function:
        doc = (
            _SUMMARIES[kind].format(forward) if kind != "forward" else kernel.doc or f"The {kernel.noun} {kernel.name}."
        )
        return Function(name, kernel, kind, doc, tuple(self._parameters(kernel, kind)), self)

    def _constants(self) -> Iterator[str]:
        for name, value in self._manifest.constants.items():
            if isinstance(value, int | float) and (isinstance(value, float) or value < 1 << 63):
                text = repr(value) if isinstance(value, float) else integer(int(value))
                yield f"#define {self.names.constant(name)} ({text})\n"

    def declarations(self) -> str:
        parts: Sequence[str] = ["".join(self._constants()), *self.types.declarations, *self._declared]
        return "\n".join([*filter(None, parts), *(each.declaration() for each in self.functions)])


def _argument(bundle: Bundle, name: str) -> Argument:
    return next(each for each in bundle.arguments if each.name == name)


def _note(argument: Argument) -> str:
    return argument.declared + (f"; its default is {argument.default}" if argument.default is not None else "")
