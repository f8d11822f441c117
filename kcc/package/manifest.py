"""The manifest, as `docs/package.md` describes it: all that the compiler tells a host."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from kcc import __version__, layout
from kcc.analysis.effects import accesses, block_effects, used_views
from kcc.back.interface import Variant
from kcc.diagnostics import Position
from kcc.ir.expr import Expr
from kcc.ir.nodes import Buffer, View
from kcc.ir.ops import OPS
from kcc.ir.program import (
    Argument,
    Bundle,
    Clear,
    Copy,
    DataType,
    Dispatch,
    Entry,
    Program,
    Signature,
    Step,
    Struct,
    Unit,
)
from kcc.ir.serial import placed
from kcc.ir.translation import Translated
from kcc.ir.types import Type
from kcc.legalise.machine import SiteTable

Json = dict[str, Any]


def make_manifest(unit: Unit, kernels: Sequence[Json], targets: Sequence[str], files: Mapping[str, bytes]) -> Json:
    """`kernels` has the unit's entries, and then the private kernels."""
    public, private = kernels[: len(unit.entries)], kernels[len(unit.entries) :]
    return {
        "format": 2 if _needs_format_2(unit) or any(map(_chooses_among_strided, kernels)) else 1,
        "compiler": __version__,
        "targets": list(targets),
        "files": {
            name: {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()} for name, data in files.items()
        },
        "constants": {name: _constant(value) for name, value in unit.constants.items()},
        "structs": {name: _struct(struct) for name, struct in unit.structs.items()},
        "bundles": {
            name: _parameters(bundle, map(_argument, bundle.arguments)) for name, bundle in unit.bundles.items()
        },
        "kernels": list(public),
    } | ({"private": list(private)} if private else {})


def _needs_format_2(unit: Unit) -> bool:
    """Format 2 added programs, dimensions found from offset extents, and generic kernels that take generic bundles."""
    signatures, parameters = [entry.signature for entry in unit.entries], dict[str, object]()
    return (
        not all(isinstance(entry, Entry) for entry in unit.entries)
        or any(parameters.setdefault(each.name, each.parameters) != each.parameters for each in signatures)
        or any(
            not {extent for argument in each.arguments for extent in argument.shape or ()}.issuperset(each.dimensions)
            for each in (*signatures, *unit.bundles.values())
            if isinstance(each, Signature | Bundle)
        )
    )


def _chooses_among_strided(kernel: Json) -> bool:
    steps = (step for program in kernel["programs"].values() for step in program["steps"])
    variants = (variant for step in steps for each in step.get("code", {}).values() for variant in each)
    return any(variant["layout"] == "strided" and "when" in variant for variant in variants)


def _constant(value: object) -> object:
    if isinstance(value, list | tuple):
        return [_constant(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value


def describe_expr(expr: Expr) -> object:
    return [describe_expr(item) for item in expr] if isinstance(expr, tuple) else expr


def describe_position(position: Position | None) -> Json | None:
    return {"file": position.source.name, "line": position.line, "column": position.column} if position else None


def _type(data: DataType) -> Json:
    return {"base": data.base.name, "shape": list(data.shape)}


def _struct(struct: Struct) -> Json:
    packing = layout.struct_packing(struct)
    members = zip(struct.fields, packing.offsets, strict=True)
    fields = [{"name": name, "type": _type(data), "offset": offset} for (name, data), offset in members]
    return {"size": packing.size, "align": packing.align, "fields": fields}


def _argument(argument: Argument) -> Json:
    return {
        "name": argument.name,
        "type": _type(argument.type),
        "spelling": argument.spelling,
        "shape": None if argument.shape is None else describe_expr(argument.shape),
        "mut": argument.mut,
        "nograd": argument.nograd,
        "indexed": argument.indexed,
    } | ({} if argument.default is None else {"default": _constant(argument.default)})


def _parameters(owner: Signature | Bundle, arguments: Iterable[Json]) -> Json:
    parameters = [asdict(parameter) for parameter in owner.parameters]
    return {"parameters": parameters, "arguments": list(arguments), "dimensions": list(owner.dimensions)}


def completed_kernel(
    described: Json, positions: Sequence[Position], code: Iterator[Mapping[str, Sequence[Variant]]]
) -> Json:
    """Takes the next item of `code` for each dispatch."""

    def located(owner: Json) -> Json:
        return owner | {"position": describe_position(placed(owner["position"], positions))}

    def completed(step: Json) -> Json:
        if step["kind"] != "dispatch":
            return step
        variants = {target: list(map(_variant, each)) for target, each in next(code).items() if each}
        return step | {"sites": list(map(located, step["sites"])), "code": variants}

    programs = {name: x | {"steps": list(map(completed, x["steps"]))} for name, x in described["programs"].items()}
    for kind in ("pullback", "record", "reverse"):
        if kind in programs:
            programs["adjoint"][kind] = programs.pop(kind)
    return located(described) | {"programs": programs}


def describe_kernel(translated: Translated) -> Json:
    """All but its code. Positions are still `Position`s, since they may be placeholders."""
    signature, kernel = translated.signature, translated.kernel
    programs = {
        name: _program(program, translated.fresh if name in ("forward", "pullback") else ())
        for name, program in translated.packaged.items()
    }
    outline = describe_signature(signature, kernel.position, kernel.index, used_views(kernel.body))
    return with_programs(outline, translated.order_dependent, translated.differentiates, programs)


def describe_signature(
    signature: Signature, position: Position | None, index: Type, uses: Mapping[View, Sequence[bool]]
) -> Json:
    """`uses` says of each view whether it is read, written and overwritten."""
    ways = ("reads", "writes", "overwrites")
    found = {
        (x.array, way) for x in uses for way, holds in zip(ways, uses[x], strict=True) if holds and x.role == "value"
    }
    arguments = (_argument(x) | {way: (x.name, way) in found for way in ways} for x in signature.arguments)
    return {
        "name": signature.name,
        "doc": signature.doc,
        "position": position,
        "generics": dict(signature.generics),
        "index": index.name,
        **_parameters(signature, arguments),
        "nograd": signature.nograd,
    }


def with_programs(
    outline: Json, order_dependent: bool, differentiates: Sequence[str], programs: Mapping[str, Json]
) -> Json:
    described = {x: {"differentiates": [] if x == "forward" else list(differentiates), **programs[x]} for x in programs}
    return outline | {"order_dependent": order_dependent, "programs": described}


def _program(program: Program, fresh: Container[Buffer]) -> Json:
    places = {buffer: place for place, buffer in enumerate(program.buffers())}
    written = {step.target for step in program.steps if not isinstance(step, Dispatch)}
    written |= {buffer for kernel in program.kernels for buffer in block_effects(kernel.body).writes}
    return {
        "scratch": [
            {"name": buffer.view.array, "element": buffer.element.name, "shape": describe_expr(buffer.shape)}
            for buffer in places
            if buffer.view and buffer.is_scratch
        ],
        "views": [
            describe_view(buffer, buffer in written) | ({"fresh": True} if buffer in fresh else {}) for buffer in places
        ],
        "steps": [_step(step, places) for step in program.steps],
    }


def _step(step: Step, places: Mapping[Buffer, int]) -> Json:
    if isinstance(step, Copy):
        return {"kind": "copy", "source": places[step.source], "target": places[step.target]}
    if isinstance(step, Clear):
        return {"kind": "clear", "target": places[step.target]}
    kernel, block = step.kernel, layout.argument_block(step.kernel)
    fields = [_field(field, offset, places) for field, offset in block.offsets.items()]
    return {
        "kind": "dispatch",
        "name": kernel.name,
        "grid": [[describe_expr(axis.start), describe_expr(axis.stop)] for axis in kernel.grid],
        "block": {"size": block.size, "align": block.packing.align, "fields": fields},
        "sites": [
            {
                **({"kind": "print", "warns": True} if site.kind == "warning" else {"kind": site.kind}),
                "position": site.position,
                "text": list(site.text),
                "values": [type.name for type in types],
            }
            for site, types in SiteTable(kernel).numbers
        ],
        "atomics": sum(OPS[op.code].effect == "atomic" or op.code == "accumulate" for op in accesses(kernel.body)),
    }


def _variant(variant: Variant) -> Json:
    described = asdict(variant) | {"features": list(variant.features)}
    del described["when"], described["groups"]
    if variant.groups is not None:
        described["groups"] = describe_expr(variant.groups)
    if not variant.most_groups:
        del described["most_groups"]
    if bound := variant.when.as_one_bound():
        described["when"] = {"value": describe_expr(bound.value), "least": bound.least, "most": bound.most}
    return described


def describe_view(buffer: Buffer, written: bool) -> Json:
    view = buffer.view
    assert view is not None
    return {
        "array": view.array,
        "role": view.role,
        "field": list(view.field),
        "axis": view.axis,
        "element": buffer.element.name,
        "packed": buffer.packed,
        "writes": written,
    }


def _field(field: layout.Field, offset: int, places: Mapping[Buffer, int]) -> Json:
    size = field.type.size
    entry: Json = {"offset": offset, "size": size, "align": size, "type": field.type.name, "kind": field.kind}
    if field.buffer:
        entry["view"] = places[field.buffer]
        if field.kind == "address" and (alignment := layout.dense_alignment(field.buffer)) > field.buffer.element.size:
            entry["dense_align"] = alignment
    if field.kind in ("start", "count", "stride"):
        entry["axis"] = field.axis
    if field.kind == "value":
        entry["value"] = describe_expr(field.value)
    return entry
