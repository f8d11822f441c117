"""The elements of arrays, as the C host numbers them, and as C declares them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from kcc.export.spelling import Names, comment
from kcc_runtime.package.dtypes import SCALARS
from kcc_runtime.package.manifest import Manifest, Type

HALVES = ("f16", "bf16")
_SCALARS = {
    "bool": "bool",
    **{f"i{bits}": f"int{bits}_t" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}_t" for bits in (8, 16, 32, 64)},
    **dict.fromkeys(HALVES, "uint16_t"),
    "f32": "float",
    "f64": "double",
}
"""In the order of `api.h`."""


@dataclass(frozen=True)
class Member:
    name: str
    element: Element
    shape: tuple[int, ...]
    offset: int


@dataclass(frozen=True, eq=False)
class Element:
    name: str
    number: int
    spelling: str
    size: int
    align: int
    members: tuple[Member, ...] | None = None

    def leaves(self, shape: Sequence[int], start: int = 0) -> Iterator[tuple[Element, int]]:
        """Each scalar in an array of this element with the given shape, and its byte offset, in memory order."""
        for offset in (start + number * self.size for number in range(prod(shape))):
            if self.members is None:
                yield self, offset
            for member in self.members or ():
                yield from member.element.leaves(member.shape, offset + member.offset)

    def along(self, path: Sequence[str]) -> Iterator[Member]:
        if path:
            (member,) = (each for each in self.members or () if each.name == path[0])
            yield member
            yield from member.element.along(path[1:])


def dimensions(shape: Sequence[int]) -> str:
    return "".join(f"[{extent}]" for extent in shape)


class Types:
    def __init__(self, manifest: Manifest, names: Names) -> None:
        self._manifest, self._names = manifest, names
        self.all = [Element(x, k, _SCALARS[x], SCALARS[x], SCALARS[x]) for k, x in enumerate(_SCALARS)]
        self._found = {(each.name, False): each for each in self.all}
        self._found |= {(each.name, True): self.of("f32" if each.name in HALVES else each.name) for each in self.all}
        self.declarations: list[str] = []
        for name in manifest.structs:
            self.of(name)

    def of(self, base: str, is_gradient: bool = False) -> Element:
        """A gradient has `f32` in place of each half."""
        if (base, is_gradient) not in self._found:
            fields = [(each.name, each.type) for each in self._manifest.structs[base].fields]
            is_same = is_gradient and all(self.of(type.base, True) is self.of(type.base) for _, type in fields)
            self._found[base, is_gradient] = self.of(base) if is_same else self._struct(base, fields, is_gradient)
        return self._found[base, is_gradient]

    def _struct(self, base: str, fields: Sequence[tuple[str, Type]], is_gradient: bool) -> Element:
        members, end = [], 0
        for name, type in fields:
            element = self.of(type.base, is_gradient)
            members.append(Member(name, element, type.shape, end + -end % element.align))
            end = members[-1].offset + element.size * prod(type.shape)
        name, align = base + " gradient" * is_gradient, max((each.element.align for each in members), default=1)
        found = Element(name, len(self.all), self._names.public(name), end + -end % align, align, tuple(members))
        self.all.append(found)
        constant, taken = self._names.constant(name), set[str]()
        lines = [f"    {x.element.spelling} {self._names.local(x.name, taken)}{dimensions(x.shape)};" for x in members]
        self.declarations.append(
            "\n".join([
                comment(f"The struct {name}. An array of them has the type {constant}."),
                f"typedef struct {found.spelling} {{", *(lines or ["    char unused;"]), f"}} {found.spelling};",
                f"enum {{ {constant} = {found.number} }};\n",
            ])
        )  # fmt: skip
        return found
