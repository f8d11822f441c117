"""What surrounds kernels: a kernel's signature as its caller sees it, and programs of several steps."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from kcc.diagnostics import Diagnostic, Position
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, Function, Kernel
from kcc.ir.types import Number, Type

if TYPE_CHECKING:
    from kcc.ir.host import HostEntry


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[tuple[str, DataType], ...]


@dataclass(frozen=True)
class DataType:
    """A value's type as it lies in memory: a vector, matrix or fixed array is its base with a shape."""

    base: Type | Struct
    shape: tuple[int, ...] = ()

    def leaves(self) -> Iterator[Leaf]:
        """The arrays of scalars that this type is made of."""
        if isinstance(self.base, Type):
            yield Leaf((), self.base, self.shape, len(self.shape))
            return
        for name, member in self.base.fields:
            for leaf in member.leaves():
                yield Leaf((name, *leaf.path), leaf.element, self.shape + leaf.shape, leaf.packed)


@dataclass(frozen=True)
class Leaf:
    path: tuple[str, ...]
    element: Type
    shape: tuple[int, ...]
    packed: int


@dataclass(frozen=True)
class Argument:
    """An array or a value that a launch takes. A bundle's members are arguments with dotted names."""

    name: str
    type: DataType
    spelling: str
    """The value's or element's type as source would write it, such as `vec3`."""
    shape: tuple[Expr, ...] | None = None
    """The array's extents, without its element's; None when passed by value."""
    mut: bool = False
    nograd: bool = False
    indexed: bool = False
    position: Position | None = field(default=None, compare=False)
    default: object = None
    """A number, or nested tuples of them."""


@dataclass(frozen=True)
class Parameter:
    name: str
    bundle: str | None = None


@dataclass(frozen=True)
class Bundle:
    parameters: tuple[Parameter, ...]
    arguments: tuple[Argument, ...]
    dimensions: tuple[str, ...]


@dataclass(frozen=True)
class Signature:
    name: str
    parameters: tuple[Parameter, ...]
    arguments: tuple[Argument, ...]
    dimensions: tuple[str, ...]
    """The dimensions' names. Each is an argument's extent, or that less a constant. Names made for `_` contain `#`."""
    generics: tuple[tuple[str, str], ...] = ()
    doc: str = ""
    nograd: bool = False


@dataclass(frozen=True, eq=False)
class Entry:
    """A kernel as it was written; a generic kernel is one entry for each choice of types."""

    signature: Signature
    kernel: Kernel
    targets: tuple[str, ...] = ()
    """The targets that need this kernel. Empty means all of them."""


@dataclass(frozen=True)
class Unit:
    """All that the front end makes of a file and its imports."""

    entries: tuple[Entry | HostEntry, ...]
    constants: Mapping[str, Number | list[object]]
    structs: Mapping[str, Struct]
    bundles: Mapping[str, Bundle]
    files: tuple[str, ...] = ()
    """The path of every file that was read."""
    warnings: tuple[Diagnostic, ...] = ()
    customised: tuple[Function, ...] = ()
    """When floats are widened for checking: the user's functions that have rules, whether or not they are called."""
    texts: tuple[tuple[str, str, tuple[int, ...]], ...] = ()
    """For each source file: its name, its text, and the indices in this tuple of the files that it imports."""


@dataclass(frozen=True)
class Copy:
    source: Buffer
    target: Buffer


@dataclass(frozen=True)
class Clear:
    target: Buffer


@dataclass(frozen=True)
class Dispatch:
    kernel: Kernel


Step = Copy | Clear | Dispatch


@dataclass(frozen=True)
class Program:
    """One launch as the user sees it. Scratch holds garbage until a step writes it."""

    steps: tuple[Step, ...]

    @property
    def kernels(self) -> list[Kernel]:
        return [step.kernel for step in self.steps if isinstance(step, Dispatch)]

    def buffers(self) -> list[Buffer]:
        """The global buffers, in order of first use."""
        found: list[Buffer] = []
        for step in self.steps:
            match step:
                case Copy(source, target):
                    found += (source, target)
                case Clear(target):
                    found.append(target)
                case Dispatch(kernel):
                    found += kernel.body.buffers()
        return [buffer for buffer in dict.fromkeys(found) if buffer.space == "global"]

    def map_kernels(self, change: Callable[[Kernel], Kernel]) -> Program:
        return self.split_kernels(lambda kernel: [change(kernel)])

    def split_kernels(self, split: Callable[[Kernel], Iterable[Kernel]]) -> Program:
        parts = (map(Dispatch, split(step.kernel)) if isinstance(step, Dispatch) else [step] for step in self.steps)
        return Program(tuple(step for steps in parts for step in steps))
