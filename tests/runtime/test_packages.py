import ctypes
import importlib.util
import io
import json
import mmap
import operator
import platform
import struct
import zipfile
from dataclasses import replace
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import kcc
import kcc_runtime
from bad_input.packages import zipped
from format1.expected import PACKAGE
from kcc import pipeline
from kcc.diagnostics import Source
from kcc.ir.expr import ARITHMETIC
from kcc.options import Options
from kcc.package import archive
from kcc_runtime.package import Package
from kcc_runtime.package.expression import evaluate

RUNTIME = Path(kcc_runtime.__file__).parent
VALIDATOR = jsonschema.Draft202012Validator(
    json.loads((RUNTIME.parents[1] / "docs" / "manifest.schema.json").read_text())
)
SOURCE = """
    const SIZES = [1, 2];
    struct Pair { a: f32, b: ivec2 }
    bundle Data { pairs: Pair[n], rows: indexed f32[n + 1] }
    kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 1..n { y[i] += a * x[i - 1]; }
    kernel mixed(d: Data, k: Pair, y: mut f32[d.n]) for i in 0..d.n { y[i] *= y[i] * d.pairs[i].a * d.rows[k.b.x]; }
"""


@pytest.fixture(scope="module")
def package():
    return pipeline.build(Source("a.k", "a.k", SOURCE), Options(targets=("cpu",), grad=True)).package


@pytest.fixture(scope="module")
def files(package):
    with zipfile.ZipFile(io.BytesIO(package)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def test_manifests_follow_the_schema(m):
    VALIDATOR.check_schema(VALIDATOR.schema)
    VALIDATOR.validate(m.manifest | {"kernels": m.manifest["kernels"][::3]})


def test_expressions_mean_what_they_do_to_the_compiler():
    numbers = [-70, -7, -1, 0, 1, 2, 3, 63, 64, 1000]
    for symbol, meaning in ARITHMETIC.items():
        assert all(evaluate([symbol, a, "b"], {"b": b}) == meaning(a, b) for a in numbers for b in numbers), symbol


def test_what_is_wrong_with_a_package_is_said(package, files, tmp_path):
    manifest, code = json.loads(files["manifest.json"]), next(name for name in files if name.startswith("cpu/"))
    for source, words in [
        (tmp_path / "absent.kmod", "cannot read .*absent.kmod"),
        (tmp_path, "cannot read"),
        (SOURCE.encode(), "not a kcc package.*kcc build"),
        (package[:-40], "damaged"),
        (zipped({code: b""}), "no manifest.json"),
        (zipped(files | {"manifest.json": "[" * 100_000}), "damaged"),
        (zipped(files | {code: bytes(len(files[code]))}), f"checksum of {code}"),
        (zipped(files | {code: files[code] + b"more"}), f"{code} has .* bytes"),
        (zipped({name: data for name, data in files.items() if name != code}), f"no {code}"),
        (zipped(files, {"format": 3}), "format 3.*upgrade"),
        (zipped(files, manifest | {"kernels": [{}]}), r"`name` - at `\$.kernels\[0\]"),
    ]:
        with pytest.raises(kcc.Error, match=words):
            kcc.load_module(source, "cpu")
    with pytest.raises(kcc.Error, match=r"no code for vulkan.*-t vulkan"):
        kcc.load_module(package, "vulkan")


def test_a_package_past_a_limit_is_neither_read_nor_written(files, tmp_path, monkeypatch):
    manifest = json.loads(files["manifest.json"])
    with (tmp_path / "sparse.kmod").open("wb") as file:
        file.write(b"PK")
        file.truncate(1 << 32)
    for source, words in [
        (tmp_path / "sparse.kmod", "its file has 4,294,967,296 bytes, and the limit is 512 MiB"),
        (zipped(files | {"manifest.json": bytes(33 << 20)}), "its manifest .* 32 MiB"),
        (
            zipped(files, manifest | {"files": manifest["files"] | {"cpu/a": {"size": 1 << 30, "sha256": ""}}}),
            "its code",
        ),
    ]:
        with pytest.raises(kcc.Error, match=f"too large: {words}"):
            kcc.load_module(source, "cpu")
    monkeypatch.setattr(archive, "MOST_MANIFEST_BYTES", 100)
    with pytest.raises(kcc.Error, match=r"manifest would have .* bytes"):
        archive.pack(manifest, {})


def test_what_a_later_compiler_may_add_is_passed_over(files, monkeypatch):
    monkeypatch.setenv("KCC_DEVICE", "")
    manifest = json.loads(files["manifest.json"]) | {"targets": ["abacus", "cpu"], "remarks": 1}
    programs = manifest["kernels"][0]["programs"]
    programs["third"] = None
    programs["forward"]["steps"][0]["code"]["abacus"] = []
    programs["forward"]["steps"][0]["block"]["fields"][0]["remarks"] = 1
    x = np.ones(2, np.float32)
    kcc.load_module(zipped(files, manifest)).saxpy(2, x, x)
    assert x.tolist() == [1, 3]


def test_scratch_of_the_wrong_shape_is_an_error():
    whole, ones = Package(PACKAGE), np.ones((2, 3), np.float32)
    manifest = whole.json()
    kernel = next(each for each in manifest["kernels"] if each["name"] == "compound")
    kernel["programs"]["adjoint"]["scratch"][0]["shape"] = [1, 6]
    m = kcc.load_module(zipped(whole.files, manifest), "cpu")
    with pytest.raises(kcc.Error, match="damaged: kernel 'compound' copies"):
        m.compound.grad(2, ones[:, 0].copy(), ones, grads={"y": ones.copy()})


def test_a_missing_feature_stops_only_its_kernel(files):
    manifest = json.loads(files["manifest.json"])
    for variant in manifest["kernels"][1]["programs"]["forward"]["steps"][0]["code"]["cpu"]:
        variant["features"] = ["telepathy"]
    m, x = kcc.load_module(zipped(files, manifest), "cpu"), np.ones(2, np.float32)
    with pytest.raises(kcc.Error, match="kernel 'mixed' needs telepathy, which 'cpu'"):
        m.mixed({"pairs": np.zeros(2, m.types.Pair), "rows": np.ones(3, np.float32)}, (1, (0, 0)), x)
    m.saxpy(2, x, x)
    assert x.tolist() == [1, 3]


def test_the_support_packages_are_what_the_compiler_now_builds():
    """But for Metal's code, which depends on the version of SPIRV-Cross."""
    location = importlib.util.spec_from_file_location("build_support", RUNTIME.parent / "build_support.py")
    location.loader.exec_module(script := importlib.util.module_from_spec(location))
    for name, (source, options) in script.PACKAGES.items():
        shipped = Package(script.FOLDER / name)
        assert set(shipped.manifest.targets) == set(options.targets)
        fresh = script.build(script.FOLDER / source, replace(options, targets=("cuda", "vulkan"))).files
        files = {name: data for name, data in shipped.files.items() if not name.startswith("metal/")}
        assert [name for name in fresh | files if fresh.get(name) != files.get(name)] == [], "run `make support`"


def test_a_launch_from_the_docs_alone(files):
    """Uses docs/package.md and docs/targets/cpu.md, and nothing of the runtime."""
    kernel = next(each for each in json.loads(files["manifest.json"])["kernels"] if each["name"] == "saxpy")
    program = kernel["programs"]["forward"]
    (step,) = program["steps"]
    baseline = "x86-64-v2" if platform.machine() == "x86_64" else "arm64"
    variant = next(
        each for each in step["code"]["cpu"] if each["features"] == [baseline] and each["layout"] == "strided"
    )

    image = files[variant["file"]]
    code = mmap.mmap(-1, len(image), flags=mmap.MAP_PRIVATE)
    code.write(image)
    base = ctypes.addressof(ctypes.c_char.from_buffer(code))
    protection = mmap.PROT_READ | mmap.PROT_EXEC
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(base), ctypes.c_size_t(len(image)), protection) == 0
    magic, count = struct.unpack_from("<4sI", image)
    assert magic == b"KCCI"
    table = struct.iter_unpack("<II", image[8 : 8 + 8 * count])
    entries = {image[name : image.index(0, name)].decode(): base + offset for name, offset in table}

    arrays = {"x": np.arange(20, dtype=np.float32)[::-2], "y": np.ones(10, np.float32)}
    names = {"a": 3.0, "n": 10}
    operators = {"+": operator.add, "-": operator.sub, "min": min, "max": max}

    def value(expr):
        return operators[expr[0]](*map(value, expr[1:])) if isinstance(expr, list) else names.get(expr, expr)

    status, block = np.zeros(1 << 20, np.uint8), np.zeros(step["block"]["size"], np.uint8)
    ((start, stop),) = [map(value, axis) for axis in step["grid"]]
    for field in step["block"]["fields"]:
        array = arrays[program["views"][field.get("view", 0)]["array"]]
        numbers = {"status": status.ctypes.data, "tag": 0, "start": start, "count": stop - start}
        numbers |= {"address": array.ctypes.data, "stride": array.strides[0] // 4, "value": value(field.get("value"))}
        block[field["offset"] :][: field["size"]].view(f"<{field['type'][0]}{field['size']}")[0] = numbers[
            field["kind"]
        ]

    workspace = np.zeros(variant["workspace"] + 64, np.uint8)
    call = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, *[ctypes.c_uint32] * 3)(entries[variant["entry"]])
    call(block.ctypes.data, workspace.ctypes.data + -workspace.ctypes.data % 64, 0, stop - start, 1)
    assert arrays["y"].tolist() == [1, *(1 + 3 * arrays["x"][:-1])]
    assert not status[:4].any()
