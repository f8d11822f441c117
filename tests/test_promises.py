"""The names that a program may rely on. A release may add to these lists, and may never take from them."""

import inspect
import json
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import kcc
from case_files import ROOT
from kcc import pipeline
from kcc.cli import main
from kcc.front.check import builtins, kernels, loops, rules, tiles
from kcc.front.files import STANDARD_LIBRARY, read_files
from kcc.front.parse import keywords
from kcc.options import Options
from kcc.target import CUDA
from kcc.tuning import read_choices
from kcc_runtime.package import Package
from kcc_runtime.package.manifest import FORMAT

MAKER = "shape dtype device requires_grad"
CALLS = {
    "compile": "path_or_source grad device defines include forward second kernels wrt fast_math unchecked "
    "debug optimise reorder cache tuning",
    "array": "data dtype device requires_grad",
    "zeros": MAKER,
    "ones": MAKER,
    "empty": MAKER,
    "full": "shape value dtype device requires_grad",
    "get_device": "name",
    "capture": "device",
    "profile": "",
    "Tape": "memory",
}
MEMBERS = {
    "Array": "shape strides dtype ndim size nbytes device grad requires_grad numpy item assign fill copy reshape "
    "transpose T broadcast_to indexed astype sum min max __dlpack__",
    "Kernel": "grad jvp",
    "Tape": "backward hvp zero reset pause record retain saved_bytes",
    "Graph": "replay",
    "Profile": "rows table export_chrome_trace",
    "Device": "synchronize seconds",
}
COMPILING = "-D -I --fast-math --reorder --unchecked --debug -O --tuning --no-cache"
BUILDING = f"{COMPILING} -t --target --cpu -o --output --depfile --emit --print-after --verify-ir"
FLAGS = {
    "build": BUILDING,
    "grad": f"{BUILDING} --kernel --wrt --forward --second",
    "check": "-D -I --grad --json",
    "fmt": "--check",
    "explain": f"{COMPILING} -t --target --kernel --wrt --grad --no-grad --json",
    "run": f"{COMPILING} --device --out --time",
    "gradcheck": "-D -I --kernel --wrt --seed --tolerance --strict",
    "tune": f"{COMPILING} --device --grad --all",
    "export": "-o --output --name",
    "inspect": "--json --stubs --extract",
    "devices": "",
    "cache": "--clear",
    "lsp": "-D -I -t --target --stdio",
}
MAGIC = f"{COMPILING} --device --grad --forward --second --kernel --wrt"
ENVIRONMENT = "KCC_DEVICE KCC_THREADS KCC_JOBS KCC_CACHE KCC_CACHE_MB KCC_NO_CACHE KCC_TRACEBACK"
EXTRAS = "bf16 cuda vulkan metal lsp torch jax examples"
JSON_KEYS = {
    "check": "file line column length end_line end_column severity message hint",
    "explain": "kernel program dispatch when file line column topic message slow hint",
}
BUILT_INS = """
abs sign min max clamp pow floor ceil round trunc fract lerp smoothstep fma copysign sqrt rsqrt cbrt hypot exp exp2
expm1 log log2 log10 log1p sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sigmoid softplus erf erfc
lgamma isnan isinf isfinite popcount clz select detach bitcast dot cross outer length normalize sum any all transpose
trace determinant inverse diag identity grad jacobian unsqueeze assert print barrier group_sum group_min group_max
group_scan atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_exchange atomic_cas
load store accumulate row_sum row_min row_max column_sum column_min column_max row_index column_index
"""
ATTRIBUTES = "fast nograd nowrap reorder tf32 wide unroll nounroll checkpoints adjoint tangent"
RESERVED = """
import const type struct bundle fn kernel let var shared if else for in while break continue return mut nograd indexed
vec mat true false
"""


def test_nothing_is_exported_by_accident():
    assert set(kcc.__all__) == {
        *CALLS,
        *MEMBERS,
        "Error",
        "Indexed",
        "Module",
        "load_module",
        "from_dlpack",
        "zeros_like",
    }


@pytest.mark.parametrize("name", CALLS)
def test_parameters_keep_their_names_and_places(name):
    promised = CALLS[name].split()
    assert list(inspect.signature(getattr(kcc, name)).parameters)[: len(promised)] == promised


@pytest.mark.parametrize("name", MEMBERS)
def test_members(name):
    assert set(MEMBERS[name].split()) <= set(dir(getattr(kcc, name)))


def flags_of(command):
    return {flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"}


def test_commands_and_their_flags():
    """Equal, so that a new flag must be listed."""
    assert {name: flags_of(each) for name, each in main.commands.items()} == {
        name: set(flags.split()) for name, flags in FLAGS.items()
    }


def test_the_notebook_magic():
    notebook = pytest.importorskip("kcc.cli.notebook")
    assert flags_of(notebook.flags) == set(MAGIC.split()) and callable(kcc.load_ipython_extension)


@pytest.mark.parametrize("command", JSON_KEYS)
def test_the_keys_of_json_output(command, tmp_path):
    (path := tmp_path / "a.k").write_text("kernel k(y: mut f32[n]) for i in 0..n { y[i] = 1e-99; }")
    records = json.loads(CliRunner().invoke(main, [command, "--json", str(path)]).stdout)
    assert set(records[0]) == set(JSON_KEYS[command].split())


def test_the_languages_words():
    """A new reserved word would break the programs that use it as a name."""
    assert set(RESERVED.split()) == keywords.RESERVED
    assert set(BUILT_INS.split()) == builtins.NAMES | tiles.NAMES
    assert set(ATTRIBUTES.split()) == {*kernels.ATTRIBUTES, *loops.ATTRIBUTES, *rules.MODES}


def test_the_standard_library_keeps_its_declarations():
    """`std.txt` has the names of each item's generics and parameters or members. New ones may only come last."""
    for line in Path(__file__).with_name("std.txt").read_text().splitlines():
        file, name, *promised = line.split()
        item = read_files(STANDARD_LIBRARY / file, (), is_library=True).files[0].item(name)
        own = [x.name for x in (*getattr(item, "generics", ()), *getattr(item, "parameters", ())) if x.name[0] != "_"]
        assert item and own[: len(promised)] == promised, line


def test_a_tuning_file_keeps_its_format(tmp_path):
    (path := tmp_path / "a.tune").write_text("cuda product: sm_90a tile=128x128x64 warps=8 stages=3\n")
    (choice,) = read_choices(path)
    options = Options(tuning=(choice,))
    jobs = pipeline.jobs(pipeline.translate(ROOT / "tests" / "format2" / "kernels.k", options), options)
    assert choice.schedule in next(job for job in jobs if job.name == "product").candidates(CUDA, None)


def test_a_package_of_every_format_is_kept():
    kept = [Package(path).json()["format"] for path in sorted(ROOT.glob("tests/format*/kernels.kmod"))]
    assert kept == list(range(1, FORMAT + 1))


def test_installation_and_environment():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(EXTRAS.split()) <= set(project["optional-dependencies"])
    assert "kcc" in project["entry-points"]["pygments.lexers"]
    code = "".join(path.read_text() for folder in ("kcc", "runtime") for path in (ROOT / folder).rglob("*.py"))
    assert [name for name in ENVIRONMENT.split() if f'"{name}"' not in code] == []


def test_the_pytorch_operator_that_saved_graphs_call():
    torch = pytest.importorskip("torch")
    assert kcc.torch.function and kcc.torch.indexed
    assert [each.name for each in torch.ops.kcc.run.default._schema.arguments] == ["recipe", "numbers", "tensors"]
