"""Vulkan's portable variant as MoltenVK runs it: through SPIRV-Cross with its default options, and then on Metal."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import kcc
from kcc.back.vulkan.emitter import PortableEmitter, VulkanEmitter
from kcc_runtime import Device
from kcc_runtime.drivers.interface import Adapter
from kcc_runtime.drivers.vulkan import probes
from needs import need


def translated(spirv):
    command = [need("spirv-cross"), "--msl", "--msl-version", "30000", "-"]
    done = subprocess.run(command, input=spirv, capture_output=True)
    if b"No backing variable for atomic operation" in done.stderr:
        pytest.skip("this SPIRV-Cross is older than MoltenVK's, and translates no atomic through an address")
    assert not done.returncode, done.stderr
    # The double has no function constants, and takes only plain arrays.
    msl = re.sub(r"constant bool (\w+) \[\[function_constant.*", r"constant bool \1 = false;", done.stdout.decode())
    msl = re.sub(r"is_function_constant_defined\(\w+\)", "true", msl)
    msl = re.sub(r"template<typename T, size_t Num>.*?\n};", "", msl, flags=re.DOTALL)
    return re.sub(r"spvUnsafeArray<(\w+), (\d+)> (\w+);", r"\1 \3[\2];", msl).encode()


@pytest.fixture
def molten(double):
    from kcc_runtime.drivers.metal.driver import MetalDriver

    class Translating(MetalDriver):
        features = frozenset({"group_256", "deep_nesting", "many_barriers"})

        def load(self, code):
            return super().load(replace(code, file=translated(code.file)))

    return Device("vulkan", Adapter("MoltenVK", "integrated", 1 << 30, lambda: Translating(double)))


def moved_keys(device):
    source = """kernel k(a: mut f32[n], order: i32[4]) {
        let first = a[order[0]];
        let second = a[order[1]];
        a[order[2]] = 0;
        a[order[3]] = first;
        a[0] = first + second;
    }"""
    a = np.float32([1, 2, 4])
    kcc.compile(source, device=device, unchecked=True).k(a, np.int32([1, 2, 1, 2]))
    return a.tolist()


@pytest.fixture
def no_atomics(monkeypatch):
    """For any version of SPIRV-Cross: a loop that is cut short is reported by an atomic, and MoltenVK cuts none."""
    from kcc.back.vulkan import variants

    machine = variants.Machine
    monkeypatch.setattr(variants, "Machine", lambda *args, **rest: replace(machine(*args, **rest), watches_loops=False))


def test_a_load_stays_before_a_store(molten):
    assert moved_keys(molten) == [6, 0, 2]


def test_without_its_variable_a_load_follows_the_store(molten, monkeypatch):
    monkeypatch.setattr(PortableEmitter, "load", VulkanEmitter.load)
    assert moved_keys(molten) != [6, 0, 2]


def test_a_load_in_a_loop_stays_before_its_store(molten, no_atomics):
    source = """kernel k(a: mut f32[n, m], to: i32[m]) for i in 0..n {
        var carried = 0.0;
        for j in 0..m {
            let old = a[i, to[j]];
            a[i, j] = carried;
            carried += old;
        }
    }"""
    a = np.float32([[1, 2, 4], [8, 16, 32]])
    kcc.compile(source, device=molten, unchecked=True).k(a, np.int32([0, 1, 2]))
    assert a.tolist() == [[0, 1, 3], [0, 8, 24]]


def test_the_self_check_passes(molten):
    probes.check_translation(molten.driver, "the double")
    assert b"_compare_exchange_" in translated(probes.probe("self_check", 24).file)


def test_a_true_fma_is_found(molten):
    assert probes.fuses(molten.driver)


def test_an_adjoint_that_reads_and_then_clears_is_right(molten):
    source = "kernel k(x: f32[n], at: i32[n], y: mut f32[n]) for i in 0..n { y[i] = x[at[i]] * x[i]; }"
    module = kcc.compile(source, grad=True, device=molten)
    x, y = kcc.array(np.float32([2, 3, 5]), device=molten, requires_grad=True), kcc.zeros(3, device=molten)
    with kcc.Tape() as tape:
        module.k(x, kcc.array(np.int32([1, 1, 0]), device=molten), y)
    tape.backward(grads={y: kcc.array(np.float32([1, 10, 100]), device=molten)})
    assert x.grad.numpy().tolist() == [503, 62, 200]
