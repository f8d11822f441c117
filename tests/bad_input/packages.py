"""Damaged packages. Each must be refused with `kcc.Error`, or else load, describe itself and take launches.

A manifest that is wrong but well formed may misdirect native code, so no dispatch reaches the device.
"""

import ast
import copy
import hashlib
import inspect
import io
import json
import operator
import tempfile
import zipfile
from collections import defaultdict
from contextlib import suppress
from functools import cache, reduce
from pathlib import Path
from random import Random
from unittest import mock

from click.testing import CliRunner

import kcc
from format1.expected import PACKAGE
from kcc.cli import main
from kcc_runtime.drivers.cpu.pool import CpuRoutine
from kcc_runtime.package import Package
from kcc_runtime.package.expression import evaluate

ODD = [None, True, False, -1, 0, 1, 2, 7, 99, 2**31 - 1, 2**31, 2**64, 0.5, float("nan"), [], {}, [0], [[]], ["+", 1]]
ODD += ["", "n", "x", "f64", "bool", "Body", "a.b", "../up", "/top", "lambda", "1st", "é", "\ud800", "\0", "'\"\n{}"]
ODD += [["*", "n", 2**40], ["part", "centre", 1], ["base", "x", 0], ["wanted", "x"], ["digits", "n", 0]]


def zipped(files, manifest=None, compression=zipfile.ZIP_STORED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, contents in (files | ({"manifest.json": json.dumps(manifest)} if manifest else {})).items():
            archive.writestr(zipfile.ZipInfo(name), contents, compression)
    return data.getvalue()


def _paths(node, path=()):
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield (*path, key)
            yield from _paths(node[key], (*path, key))


class Original:
    """Some kernels of a package with their cpu code, so that a trial is quick."""

    def __init__(self, whole, *names):
        manifest = whole.json()
        kernels = [kernel for kernel in manifest["kernels"] if kernel["name"] in names]
        programs = (
            program for each in (*kernels, *manifest.get("private", ())) for program in each["programs"].values()
        )
        for step in (step for program in programs for step in program["steps"]):
            if step["kind"] == "dispatch":
                variants = step["code"]["cpu"]
                step["code"] = {"cpu": [each for each in variants if {"x86-64-v2", "arm64"} & {*each["features"]}]}
        self.files = {name: whole.files[name] for name in ("cpu/x86-64-v2.bin", "cpu/arm64.bin")}
        listed = {name: manifest["files"][name] for name in self.files}
        self.manifest = manifest | {"targets": ["cpu"], "files": listed, "kernels": kernels}
        self.data = zipped(self.files, self.manifest, zipfile.ZIP_DEFLATED)
        self.kernel = kernels[0]
        # Every kind of entry is damaged as often, however many of that kind there are.
        kinds = defaultdict(list)
        for path in _paths(self.manifest):
            kinds[tuple(key for key in path if isinstance(key, str))[-2:]].append(path)
        self.kinds = list(kinds.values())


@cache
def originals():
    whole = Package(PACKAGE)
    return [Original(whole, name) for name in whole.manifest.builds]


def damaged_manifest(original, chance):
    manifest = json.loads(json.dumps(original.manifest))
    for _ in range(chance.choice([1, 1, 1, 2])):
        kind = chance.choice(original.kinds)
        (*route, key), other = chance.choice(kind), reduce(operator.getitem, chance.choice(kind), original.manifest)
        with suppress(LookupError, TypeError, AttributeError):  # an earlier change took the place away
            parent, way = reduce(operator.getitem, route, manifest), chance.random()
            if way < 0.15:
                del parent[key]
            elif way < 0.25 and isinstance(parent, list):
                parent.insert(key, copy.deepcopy(other))
            elif way < 0.25:
                parent[chance.choice([each for each in ODD if isinstance(each, str)])] = chance.choice([other, 1])
            else:
                alike = [each for each in ODD if type(each) is type(other)]
                parent[key] = copy.deepcopy(chance.choice(chance.choice([[other], alike or ODD, ODD])))
    return manifest


def _renamed(original, chance):
    """One name is changed wherever it stands, so that the manifest still agrees with itself."""
    kernel = original.kernel
    names = [kernel["name"], *kernel["dimensions"], *(each["name"] for each in kernel["parameters"]), *original.files]
    old = chance.choice([*names, "Body", "Cloth", "mass", "GAIN"])
    new = chance.choice([*names, *(each for each in ODD if isinstance(each, str))])
    manifest = json.loads(json.dumps(original.manifest).replace(json.dumps(old), json.dumps(new)))
    in_zip = new.encode(errors="replace").decode().partition("\0")[0] or "-"
    return zipped({in_zip if name == old else name: data for name, data in original.files.items()}, manifest)


def _damaged_code(original, chance):
    """With the checksum put right, so that the image's own table is read."""
    files = {name: _damaged_bytes(data[:2000], chance) + data[2000:] for name, data in original.files.items()}
    listed = {name: {"size": len(data), "sha256": hashlib.sha256(data).hexdigest()} for name, data in files.items()}
    return zipped(files, original.manifest | {"files": listed})


def _damaged_bytes(data, chance):
    """Mostly at the ends, where a zip file has its headers."""
    place = chance.choice([chance.randrange(len(data)), chance.randrange(60), len(data) - chance.randrange(1, 220)])
    new = chance.choice([chance.randbytes(1)] * 3 + [b"\xff" * 4, bytes(2), chance.randbytes(4)])
    return data[:place] + new + data[place + chance.choice([len(new)] * 6 + [0, 100, len(data)]) :]


def _choose(seed):
    chance = Random(seed)
    original, way = chance.choice(originals()), chance.random()
    if way < 0.6:
        return original, False, zipped(original.files, damaged_manifest(original, chance))
    if way < 0.7:
        return original, False, (_renamed if way < 0.67 else _damaged_code)(original, chance)
    return original, True, _damaged_bytes(original.data, chance)


def make(seed):
    return _choose(seed)[2]


def attempt(seed):
    original, by_accident, data = _choose(seed)
    try:
        package = Package(data)
    except kcc.Error:
        return "refused"
    if by_accident:
        assert (package.json(), package.files) == (original.manifest, original.files)
        return "unharmed"
    describe(data)
    device = kcc.get_device("cpu")
    with (
        suppress(kcc.Error),
        mock.patch.object(device, "submit", _drop),
        mock.patch.object(CpuRoutine, "dispatch", _drop),
    ):
        _use(kcc.load_module(data, "cpu"), original)
    return "accepted"


def _drop(*call):
    pass


def describe(data):
    runner = CliRunner(env={"KCC_TRACEBACK": "1"}, catch_exceptions=False)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "damaged.kmod")
        path.write_bytes(data)
        for flags in ([], ["--extract", f"{folder}/out"], ["--stubs"]):
            result = runner.invoke(main, ["inspect", str(path), *flags])
            assert result.exit_code == 0, result.output
        compile(ast.parse(result.stdout), "stubs", "exec")
        assert {each.name for each in Path(folder).iterdir()} <= {path.name, "out"}


def _use(m, original):
    assert repr(m) and repr(m.constants) and repr(m.types)
    for name in m:
        assert repr(m[name]) and inspect.signature(m[name]) is not None
        arguments, arrays = _arguments(original)
        for use in (_forward, _adjoint, _tangent, _taped):
            try:
                use(m[name], arguments, arrays)
            except kcc.Error:
                pass
            except (TypeError, ValueError) as error:
                if not str(error).startswith("kernel '"):
                    raise


def _arguments(original):
    """Those that the undamaged kernel takes, and its differentiable arrays by name."""
    dtype, nested, arrays = Package(original.data).dtype, {}, {}
    for each in original.kernel["arguments"]:
        base, value = each["type"]["base"], 2
        if each["shape"] is not None:
            shape = [evaluate(extent, defaultdict(lambda: 3)) for extent in each["shape"]] + each["type"]["shape"]
            value = kcc.zeros(shape, dtype(base), "cpu", requires_grad=base[0] != "i" and not each["nograd"])
            arrays |= {each["name"]: value} if value.requires_grad else {}
        *bundle, member = each["name"].split(".")
        holder = nested.setdefault(bundle[0], {}) if bundle else nested
        holder[member] = ((1, 2), 3, 4) if base == "Body" and each["shape"] is None else value
    return list(nested.values()), arrays


def _forward(kernel, arguments, arrays):
    for _ in range(3):  # all but the first take the fast path
        kernel(*arguments)


def _adjoint(kernel, arguments, arrays):
    for _ in range(3):
        kernel.grad(*arguments)


def _tangent(kernel, arguments, arrays):
    kernel.jvp(*arguments, tangents={name: array.grad for name, array in arrays.items()})


def _taped(kernel, arguments, arrays):
    with kcc.Tape() as tape:
        kernel(*arguments)
    if arrays:
        tape.backward(grads={array: kcc.zeros_like(array.grad) for array in arrays.values()})
