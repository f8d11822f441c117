"""The names that a program may rely on. A release may add to these lists, and may never take from them."""

import inspect

import click
import pytest

import kcc
from kcc.cli import main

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
BUILDING = "-t -o -D -I --fast-math --unchecked --debug -O --depfile --emit --tuning"
FLAGS = {
    "build": BUILDING,
    "grad": f"{BUILDING} --kernel --wrt --forward --second",
    "check": "-D -I --grad --json",
    "run": "--device --out --time",
    "gradcheck": "-D -I --kernel --wrt --seed --tolerance",
    "tune": "--device --grad --all --tuning",
    "export": "-o --name",
    "inspect": "--json --stubs --extract",
    "devices": "",
}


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


@pytest.mark.parametrize("name", FLAGS)
def test_flags(name):
    command = main.get_command(click.Context(main), name)
    assert set(FLAGS[name].split()) <= {flag for parameter in command.params for flag in parameter.opts}
