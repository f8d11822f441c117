"""The SPIR-V itself, judged by Khronos's grammar and tools. Nothing here needs a device."""

import json
import subprocess
from enum import IntEnum

import pytest

from case_files import CASES, ROOT, read_case
from kcc import pipeline
from kcc.back import vulkan
from kcc.back.spirv import grammar
from kcc.back.vulkan import tools
from kcc.diagnostics import CompileError
from kcc.direct import source_of
from kcc.options import Options
from needs import need, need_recent_spirv

WORKLOADS = ROOT / "bench" / "workloads.k"
EVERYTHING = frozenset({"address_arithmetic", "ieee_f32", "ieee_f64", "f64", "atomic_add_f32", "atomic_add_f64"})
SCATTER = "kernel add(x: {0}[n], at: i32[n], y: mut {0}[m]) for i in 0..n {{ y[at[i]] += x[i]; }}"


def build(source, **options):
    return pipeline.build(source_of(source), Options(targets=("vulkan",), **options))


def dispatches(built):
    programs = [program for kernel in built.manifest["kernels"] for program in kernel["programs"].values()]
    return [step for program in programs for step in program["steps"] if step["kind"] == "dispatch"]


def variants(source, **options):
    (step,) = dispatches(build(source, **options))
    return [(variant["layout"], set(variant["features"])) for variant in step["code"]["vulkan"]]


def test_every_number_is_the_grammars():
    grammars = need_recent_spirv()
    core = json.loads((grammars / "spirv.core.grammar.json").read_text())
    glsl = json.loads((grammars / "extinst.glsl.std.450.grammar.json").read_text())
    tables = {
        kind["kind"]: {each["enumerant"]: int(str(each["value"]), 0) for each in kind.get("enumerants", ())}
        for kind in core["operand_kinds"]
    }
    tables["Opcode"] = {each["opname"].removeprefix("Op"): each["opcode"] for each in core["instructions"]}
    tables["Glsl"] = {each["opname"]: each["opcode"] for each in glsl["instructions"]}
    ours = [kind for kind in IntEnum.__subclasses__() if kind.__module__ == grammar.__name__]
    assert len(ours) > 10
    for kind in ours:
        assert kind.__members__.items() <= tables[kind.__name__].items()


@pytest.mark.parametrize("path", [*CASES, WORKLOADS], ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_modules_are_valid_and_distinct(path, monkeypatch):
    need("spirv-val")
    checked = []
    monkeypatch.setattr(tools, "validate", lambda files, real=tools.validate: (real(files), checked.extend(files)))
    built = build(path, grad=path == WORKLOADS or bool(read_case(path).grads))
    assert checked and sorted(checked) == sorted(built.files)
    assert len(set(built.files.values())) == len(built.files)


def test_an_invalid_module_stops_the_build():
    need("spirv-val")
    (spirv, *_) = build(SCATTER.format("f32")).files.values()
    with pytest.raises(CompileError, match=r"invalid SPIR-V in cut\.spv"):
        tools.validate({"cut.spv": spirv[:-8]})


@pytest.mark.parametrize("path", [WORKLOADS, ROOT / "tests" / "cases" / "layout_padding.k"], ids=lambda path: path.stem)
def test_reflection_finds_the_manifests_offsets(path, tmp_path):
    names = {"u32": "uint", "i32": "uint", "u64": "uint64_t", "i64": "uint64_t", "f32": "float", "f64": "double"}
    built = build(path, grad=True, features=EVERYTHING)
    for step in dispatches(built):
        variant = step["code"]["vulkan"][0]
        (tmp_path / "module.spv").write_bytes(built.files[variant["file"]])
        found = json.loads(subprocess.check_output([need("spirv-cross"), tmp_path / "module.spv", "--reflect"]))
        (entry,), (pushed,) = found["entryPoints"], found["push_constants"]
        assert (entry["name"], entry["workgroup_size"]) == (variant["entry"], [variant["group_size"], 1, 1])
        assert found.keys() == {"entryPoints", "types", "push_constants"} | found.keys() & {"specialization_constants"}
        members = [(member["offset"], member["type"]) for member in found["types"][pushed["type"]]["members"]]
        assert variant["passing"] == ("inline" if step["block"]["size"] <= 128 else "address")
        fields = step["block"]["fields"] if variant["passing"] == "inline" else [{"offset": 0, "type": "u64"}]
        assert members == [(field["offset"], names[field["type"]]) for field in fields]


def test_variants_end_with_one_that_asks_only_for_the_kernels_types():
    direct = {"address_arithmetic", "ieee_f32", "group_256"}
    adds, merging = {"atomic_add_f32", "shared_atomic_add_f32"}, direct | {"subgroups_128"}
    assert variants(SCATTER.format("f32")) == [
        ("dense", merging | adds),
        ("dense", merging),
        ("dense", merging | {"atomic_add_f32"}),
        ("dense", merging),
        ("strided", direct | adds),
        ("strided", direct),
        ("strided", {"group_256"}),
    ]


def test_for_one_device_only_what_it_would_pick_is_built():
    source = SCATTER.format("f64")
    for missing, layouts, atomics in [
        (set(), ["dense", "dense", "strided"], {"atomic_add_f64"}),
        ({"atomic_add_f64"}, ["dense", "dense", "strided"], {"atomic64"}),
        ({"ieee_f64"}, ["strided"], {"atomic64"}),
    ]:
        found = variants(source, features=EVERYTHING - missing)
        assert [layout for layout, _ in found] == layouts
        assert all({name for name in features if name.startswith("atomic")} == atomics for _, features in found)


def test_groups_and_shared_memory_are_named_in_steps():
    source = """kernel f(y: mut u32[600]) for t in threads(600) {
        shared cells: u32[9000];
        cells[t * 15] = y[t];
        barrier();
        y[t] = cells[y[t]];
    }"""
    assert variants(source)[-1] == ("strided", {"group_1024", "shared_48k"})


def test_the_listing_needs_the_disassembler(monkeypatch):
    options = Options(targets=("vulkan",))
    jobs = pipeline.jobs(pipeline.translate(source_of(SCATTER.format("f32")), options), options)
    need("spirv-dis")
    assert "OpAtomicFAddEXT" in vulkan.listing(jobs, options)
    monkeypatch.setenv("PATH", "")
    assert vulkan.emit(jobs[0], vulkan.parts(["dense"], options)[0]).files
    with pytest.raises(CompileError, match="spirv-tools"):
        vulkan.listing(jobs, options)
