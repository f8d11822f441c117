"""Each instruction set's code against the interpreter, and against the cases' answers."""

from dataclasses import replace

import numpy as np
import pytest

import kcc
import test_cases
from back.cpu.compare import KERNELS, LANES, SIZES, check
from back.cpu.emulator import emulated_device
from case_files import CASES
from kcc.back import cpu
from kcc.back.cpu.isa import ISAS
from kcc_runtime.device import Device
from kcc_runtime.drivers.cpu import CpuDriver
from needs import need

AVX512, AVX2 = ISAS[:2]


def limited_to(*features):
    adapter = kcc.get_device("cpu").adapter
    return Device("cpu", replace(adapter, open=lambda: CpuDriver(frozenset(features))))


@pytest.fixture(scope="module", params=[isa.name for isa in ISAS])
def processor(request, tmp_path_factory):
    """A device that picks this instruction set. Without AVX-512, its lanes and masks are spelled in AVX2."""
    name, present = request.param, kcc.get_device("cpu").features
    with pytest.MonkeyPatch.context() as patch:
        if name in present:
            yield limited_to(name, AVX2.name) if name == AVX512.name else limited_to(name)
        elif name == "arm64":
            yield emulated_device(need("qemu-aarch64"), tmp_path_factory.mktemp("arm64"))
        elif name == AVX512.name and AVX2.name in present:
            patch.setattr(cpu, "ISAS", (replace(AVX512, target=AVX2.target), AVX2))
            yield limited_to(name, AVX2.name)
        else:
            pytest.skip(f"this processor has no {name}")


@pytest.fixture(scope="module")
def lanes(processor):
    return kcc.compile(LANES, device=processor)


@pytest.mark.parametrize("name", KERNELS)
def test_lanes_agree_with_the_interpreter(lanes, name):
    for size in range(len(SIZES)):
        check(lanes, name, size, "dense")
    check(lanes, name, 2, "gaps")
    check(lanes, name, 2, "mixed")


def test_plain_code_agrees_with_the_interpreter(processor):
    module = kcc.compile(LANES, device=processor, optimise=False)
    for name in KERNELS:
        check(module, name, 2, "mixed")


def test_the_quick_code_generator_takes_lanes_too(processor, monkeypatch):
    monkeypatch.setattr(cpu, "_HUGE", 0)
    module = kcc.compile(LANES, device=processor)
    for name in KERNELS:
        check(module, name, 2, "dense")


@pytest.mark.parametrize("path", CASES[::3], ids=lambda path: path.stem)
@pytest.mark.sampled(3)
def test_a_sample_of_the_cases(processor, path):
    test_cases.test_on_a_device(path, processor)


def test_a_multiply_add_rounds_one_way_in_both_layouts(processor):
    source = "kernel k(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i] * x[i] + y[i]; }"
    x = np.full(40, 1 + 2**-12, np.float32)
    dense, strided = np.full(20, -1 - 2**-11, np.float32), np.full(20, -1 - 2**-11, np.float32)
    module = kcc.compile(source, device=processor)
    module.k(x[:20], dense)
    module.k(x[::2], strided)
    assert set(dense) == set(strided) == {0 if processor.features == {"x86-64-v2"} else 2**-24}


def test_a_fault_names_the_first_lane_that_has_one(processor):
    source = "kernel k(x: f32[n], at: i32[m], y: mut f32[m]) for i in 0..m { y[i] = x[at[i]]; }"
    at, y = np.array([0, 1, 77, -2, -99, 1], np.int32), np.ones(6, np.float32)
    with pytest.raises(IndexError, match="77"):
        kcc.compile(source, device=processor).k(np.array([5, 6], np.float32), at, y)
    assert y.tolist() == [5, 6, 0, 5, 0, 6]
