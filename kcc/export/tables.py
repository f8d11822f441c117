"""A package's manifest and code, as the tables of `tables.h`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from math import prod

from kcc.export.data import Data, row
from kcc.export.expressions import Facts, Nodes
from kcc.export.scripts import TARGETS, ScriptWriter
from kcc.export.spelling import string
from kcc.export.types import HALVES, Types
from kcc.limits import ARRAY_AXES
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.expression import offset_name


class Tables:
    """Writes tables on demand, since C compilers warn about unused ones."""

    def __init__(self, package: Package, types: Types) -> None:
        self._package, self.types, self.data = package, types, Data(types)
        self.kernels = (*package.manifest.kernels, *package.manifest.private)
        self.most_axes = ARRAY_AXES
        self._targets = [target for target in TARGETS if target in package.manifest.targets]
        self._programs: dict[tuple[int, str], str] = {}
        self._files: dict[bytes, int] = {}
        self._callers = {"": 0}
        self._dispatches: list[str] = []
        self._most = Counter[str]()
        self._variant_count = 0

    def caller(self, text: str) -> int:
        return self._callers.setdefault(text, len(self._callers))

    def program(self, kernel: records.Kernel, kind: str, package: Package | None = None) -> str:
        if (id(kernel), kind) not in self._programs:
            self._programs[id(kernel), kind] = self._program(
                kernel, kernel.programs.built[kind], package or self._package
            )
        return self._programs[id(kernel), kind]

    def _program(self, kernel: records.Kernel, program: records.Program, package: Package) -> str:
        data, nodes = self.data, Nodes(Facts(kernel, self.types))
        views = [self._view(view, program, nodes) for view in program.views]
        steps = [self._step(step, kernel, nodes, package.files) for step in program.steps]
        self._most |= Counter(facts=len(nodes.facts.places), nodes=len(nodes.rows), views=len(views))
        counts = len(nodes.rows), len(views), len(steps)
        arrays = data.array("Node", nodes.rows), data.array("View", views), data.array("Step", steps)
        return data.array("Program", [row(self._kernel(kernel, nodes), *counts, *arrays)])

    def _kernel(self, kernel: records.Kernel, nodes: Nodes) -> str:
        data, types, facts = self.data, self.types, nodes.facts
        arrays = []
        for each, shape in zip(facts.arrays, nodes.shapes, strict=True):
            is_differentiated = any(each.name in x.differentiates for x in kernel.programs.built.values())
            self.most_axes = max(self.most_axes, len(shape))
            arrays.append(row(
                string(each.name), string(each.declared), types.of(each.type.base).number,
                types.of(each.type.base, is_differentiated).number, len(each.shape or ()), len(each.type.shape),
                facts.places.get(("indexed", each.name, 0), -1), data.array("int", shape),
            ))  # fmt: skip
        scalars = [
            row(string(argument.name), place, offset, element.number, element.name in HALVES and fact == argument.name)
            for fact, argument, place, element, offset in facts.scalars
        ]
        counts = len(arrays), len(kernel.dimensions), facts.first_scalar, len(scalars)
        parts = ("Parameter", arrays), ("Dimension", _dimensions(kernel, facts)), ("Scalar", scalars)
        members = string(kernel.name), types.of(kernel.index).number, *counts, *(data.array(*each) for each in parts)
        return data.array("Kernel", [row(*members)])

    def _view(self, view: records.View, program: records.Program, nodes: Nodes) -> str:
        place, adds, offset, strides = -1, False, 0, list[int]()
        if view.role == "scratch":
            shape = [nodes.of(x) for each in program.scratch if each.name == view.array for x in each.shape]
        else:
            place = [each.name for each in nodes.facts.arrays].index(view.array)
            argument, shape = nodes.facts.arrays[place], list(nodes.shapes[place])
            adds = view.role in ("grad", "grad_tangent") and not argument.writes
            if view.role == "index":
                shape = [shape[view.axis]]
            elif argument.indexed:
                rank = len(argument.shape or ())
                shape[:rank] = [nodes.of(["base", view.array, axis]) for axis in range(rank)]
            for member in (
                self.types.of(argument.type.base, view.role != "value").along(view.field) if view.field else ()
            ):
                offset += member.offset
                shape += map(nodes.of, member.shape)
                strides += (member.element.size * prod(member.shape[k + 1 :]) for k in range(len(member.shape)))
        self.most_axes = max(self.most_axes, len(shape))
        return row(
            string(view.array), place, view.role.upper(), view.axis, self.types.of(view.element).number, len(shape),
            view.packed, view.writes, view.fresh, adds, self.data.array("int", shape), bool(view.field), offset,
            len(strides), self.data.array("int64_t", strides),
        )  # fmt: skip

    def _step(self, step: object, kernel: records.Kernel, nodes: Nodes, code: Mapping[str, bytes]) -> str:
        if isinstance(step, records.Dispatch):
            return row(self._dispatch(step, kernel, nodes, code), "NULL", -1, -1)
        if isinstance(step, records.Script):
            return row("NULL", ScriptWriter(self, kernel, nodes).write(step), -1, -1)
        assert isinstance(step, records.Copy | records.Clear)
        return row("NULL", "NULL", step.target, step.source if isinstance(step, records.Copy) else -1)

    def _dispatch(self, step: records.Dispatch, kernel: records.Kernel, nodes: Nodes, code: Mapping[str, bytes]) -> str:
        data, fields = self.data, []
        for field in step.block.fields:
            kind, source = nodes.source(field.value) if field.kind == "value" else (field.kind.upper(), field.view)
            type = self.types.of(field.type).number
            fields.append(row(f"FIELD_{kind}", type, field.offset, source, field.axis, field.dense_align))
        variants = [step.code.get(target, ()) if target in self._targets else () for target in TARGETS]
        self._most |= Counter(block=step.block.size)
        members = row(
            string(kernel.name), len(self._dispatches), len(step.grid), step.block.size, len(fields), len(step.sites),
            data.array("int", (nodes.of(bound) for axis in step.grid for bound in axis)), data.array("Field", fields),
            data.array("Site", map(data.site, step.sites)), row(*map(len, variants)),
            row(*(data.array("Variant", (self._variant(x, code[x.file], nodes) for x in own)) for own in variants)),
        )  # fmt: skip
        self._dispatches.append(data.array("Dispatch", [members]))
        return self._dispatches[-1]

    def _variant(self, variant: records.Variant, code: bytes, nodes: Nodes | None = None) -> str:
        groups, when = variant.groups or variant.most_groups, variant.when
        self._variant_count += 1
        return row(
            self._variant_count - 1, self._files.setdefault(code, len(self._files)), string(variant.entry),
            string("".join(f"{name} " for name in variant.features)), variant.layout == "dense",
            variant.passing == "inline", variant.group_size, variant.group_points, variant.workspace,
            nodes.of(groups) if nodes and groups else -1,
            *((nodes.of(when.value), when.least, when.most) if nodes and when else (-1, 0, 0)),
        )  # fmt: skip

    def _support(self) -> list[str]:
        """The runtime's own kernels for strided copies and sums, and its probes."""
        runtime, found = files("kcc_runtime"), [["NULL"] * count for count in (3, 2, 2)]
        if self._targets != ["cpu"]:
            narrow, wide = (
                Package((runtime / "launch" / "support" / f"{x}.kmod").read_bytes()) for x in ("narrow", "wide")
            )
            found[0] = [self.program(each, "forward", narrow) for each in narrow.manifest.builds["copy"]]
            found[1] = [self.program(each.manifest.builds["add"][0], "forward", each) for each in (narrow, wide)]
        for number, name in enumerate(("fma_f32", "fma_f64") if "vulkan" in self._targets else ()):
            code = (runtime / "drivers" / "vulkan" / "probes" / f"{name}.spv").read_bytes()
            probe = records.Variant("", name, (), "strided", "inline", 1, 1, 0)
            found[2][number] = self.data.array("Variant", [self._variant(probe, code)])
        return [row(*each) for each in found]

    def finish(self) -> str:
        data, support = self.data, self._support()
        members: Sequence[object] = (
            row(*(target in self._targets for target in TARGETS)),
            *(len(self.types.all), len(self._files), self._variant_count, len(self._dispatches), len(self._callers)),
            *(self._most[name] for name in ("facts", "nodes", "views", "block")),
            data.array("Type", (row(string(each.name), each.size, each.align) for each in self.types.all)),
            data.array("File", (row(data.words(code), len(code)) for code in self._files)),
            data.array("Dispatch *const", self._dispatches),
            data.array("char *const", map(string, self._callers)),
            *support,
        )
        return f"{data}\nstatic const Package package = {row(*members)};\n"


def _dimensions(kernel: records.Kernel, facts: Facts) -> Iterator[str]:
    """For each dimension, the array axis to read it from: the first whose extent equals it, or else has an offset."""
    for name in kernel.dimensions:
        places = [
            (found[1] != 0, place, axis, found[1])
            for place, argument in enumerate(facts.arrays)
            for axis, extent in enumerate(argument.shape or ())
            if (found := offset_name(extent)) and found[0] == name
        ]
        yield row(string(name), *min(places)[1:])
