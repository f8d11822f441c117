"""Each stage of a few small kernels, as it ships, against the copy in `golden/stages`. `make golden` refreshes it."""

import difflib
import json
import os
import re

import msgspec
import pytest

from case_files import ROOT
from kcc import stages
from kcc.options import STAGES, Options
from kcc_runtime.package.expression import OPERATORS
from kcc_runtime.package.manifest import Manifest
from needs import need

FOLDER = ROOT / "golden" / "stages"
SUFFIXES = {"k": "adjoint.k", "llvm": "ll", "msl": "metal", "manifest": "json"}
PROGRAMS = {"spvasm": "spirv-dis", "msl": "spirv-cross"}


def render(path, stage, optimise=True):
    options = Options(grad=True, optimise=optimise, targets=("cuda",))
    _, text = stages.render(path, options, stage)
    return re.sub(r'"sha256": "\w+"', '"sha256": "..."', text)


@pytest.mark.parametrize("name", ["scale", "lookup", "newton"])
@pytest.mark.parametrize("stage", STAGES)
def test_stage(name, stage):
    if stage in PROGRAMS:
        need(PROGRAMS[stage])
    compare(render(FOLDER / f"{name}.k", stage), FOLDER / f"{name}.{SUFFIXES.get(stage, stage)}")


@pytest.mark.parametrize("stage", ["llvm", "ptx", "spvasm", "msl"])
def test_the_plain_translation(stage):
    if stage in PROGRAMS:
        need(PROGRAMS[stage])
    compare(render(FOLDER / "newton.k", stage, optimise=False), FOLDER / f"newton.O0.{SUFFIXES.get(stage, stage)}")


def test_the_manifests_schema():
    def listed(*items):
        return {"type": "array", "prefixItems": items, "minItems": len(items), "maxItems": len(items)}

    name, expression, constant = {"type": "string"}, {"$ref": "#/$defs/Expression"}, {"$ref": "#/$defs/Constant"}
    forms = [
        listed({"enum": list(OPERATORS)}, expression, expression),
        listed({"enum": ["part", "base", "indexed"]}, name, {"type": "integer", "minimum": 0}),
        listed({"const": "wanted"}, name),
    ]
    constants = [
        {"type": ["number", "boolean"]},
        {"enum": ["inf", "-inf", "nan"]},
        {"type": "array", "items": constant},
    ]
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Manifest)
    schema["$defs"] |= {
        "Expression": {"anyOf": [{"type": ["string", "integer"]}, *forms]},
        "Constant": {"anyOf": constants},
    }
    compare(json.dumps(schema, indent=1, sort_keys=True) + "\n", ROOT / "docs" / "manifest.schema.json")


def compare(text, golden):
    if os.environ.get("KCC_REFRESH_GOLDEN"):
        golden.write_text(text)
    changes = list(difflib.unified_diff(golden.read_text().splitlines(), text.splitlines(), lineterm=""))
    assert not changes, "\n".join(changes[:60])


@pytest.mark.parametrize("name", ["written", "abstracted"])
def test_iterators_and_function_values_cost_nothing(name):
    """The two files have one IR, adjoint and all."""
    compare(render(ROOT / "golden" / "free" / f"{name}.k", "ir"), ROOT / "golden" / "free" / "both.ir")
