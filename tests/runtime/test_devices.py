import os
import re
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import kcc
from kcc_runtime.device import devices
from kcc_runtime.drivers.interface import Adapter

GIB = 1 << 30


@pytest.fixture
def machine(monkeypatch):
    """Replaces the GPU drivers with ones that find the given adapters, each of which opens as the CPU."""
    driver = kcc.get_device("cpu").driver
    for table in ("_candidates", "_open", "_best"):
        monkeypatch.setattr(devices, table, {})
    monkeypatch.delenv("KCC_DEVICE", raising=False)

    def broken():
        raise kcc.Error("it is on fire")

    def install(**targets):
        for target in ("cuda", "vulkan", "metal"):
            listed = targets.get(target, ())
            found = [Adapter(*each, broken if each[0] == "broken" else lambda: driver) for each in listed]
            module = SimpleNamespace(discover=found.copy if found else broken)
            monkeypatch.setitem(sys.modules, f"kcc_runtime.drivers.{target}", module)

    return install


def test_devices_are_ranked(machine):
    machine(
        cuda=[("small", "discrete", 8 * GIB), ("large", "discrete", 79 * GIB)],
        vulkan=[("soft", "software", 999 * GIB), ("built in", "integrated", 99 * GIB), ("large", "discrete", 80 * GIB)],
    )
    found = devices.survey()
    assert [each.name for each in found.devices] == ["cuda:1", "vulkan", "cuda", "vulkan:1", "cpu", "vulkan:2"]
    assert found.unavailable == {"metal": "it is on fire"}
    assert kcc.get_device().name == "cuda:1"
    assert kcc.get_device("cuda:0") is kcc.get_device("cuda")
    assert devices.choose_device("auto", ["cpu", "vulkan"], "a.kmod").name == "vulkan"


def test_auto_passes_over_what_does_not_open_and_software_vulkan(machine):
    machine(cuda=[("broken", "discrete", GIB)], vulkan=[("soft", "software", GIB)])
    assert kcc.get_device("auto").name == "cpu"
    with pytest.raises(kcc.Error, match=r"(?s)no device here can run a.kmod.*cuda: it is on fire"):
        devices.choose_device("auto", ["cuda", "metal"], "a.kmod")


def test_the_environment_sets_auto(machine, monkeypatch):
    machine(vulkan=[("soft", "software", GIB)])
    monkeypatch.setenv("KCC_DEVICE", "vulkan")
    assert (kcc.get_device().name, kcc.get_device("cpu").name) == ("vulkan", "cpu")
    for name, words in [
        ("gpu", "unknown device"),
        ("cuda", "unavailable: it is on fire"),
        ("vulkan:1", "has 'vulkan'"),
    ]:
        monkeypatch.setenv("KCC_DEVICE", name)
        with pytest.raises(kcc.Error, match=f"KCC_DEVICE.*{words}|{words}.*KCC_DEVICE"):
            kcc.get_device()


def test_the_code_in_the_manual_runs(monkeypatch, capsys):
    monkeypatch.setenv("KCC_DEVICE", "cpu")
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/runtime.md").read_text(), re.S):
        exec(code, names)
    assert 0.3 < float(capsys.readouterr().out.split()[0]) < 0.4
    assert names["x"].grad.numpy().tolist() == (2 * names["x"].numpy()).tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_the_cpu_works_after_a_fork(on_cpu):
    x, y = kcc.ones(1 << 20, device="cpu"), kcc.zeros(1 << 20, device="cpu")
    on_cpu.saxpy(1, x, y)
    child = os.fork()
    if not child:
        try:
            on_cpu.saxpy(2, x, y)
            os._exit(int(y.numpy().min()))
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
