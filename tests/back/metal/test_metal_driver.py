"""The driver, through the drivers' interface: on a Mac's GPU where there is one, and on each kind of double."""

import gc
import struct
import sys
from dataclasses import replace

import numpy as np
import pytest

import kcc
from kcc.driver.tools import has_llvm
from kcc_runtime.drivers import metal as metal_drivers
from kcc_runtime.drivers.interface import Code
from kcc_runtime.errors import Error
from needs import need

ADD = """
#include <metal_stdlib>
using namespace metal;
struct Block { ulong target; ulong source; uint count; uint unused[%d]; uint more; };
kernel void add(constant Block& block [[buffer(0)]], uint place [[thread_position_in_grid]])
{
    if (place < block.count)
        ((device uint*)block.target)[place] += ((device uint*)block.source)[place] + block.more;
}
"""
HOARD = """
#include <metal_stdlib>
kernel void add(device int* a [[buffer(0)]])
{
    threadgroup int cells[9000];
    cells[a[0]] = 1;
    a[0] = cells[a[1]];
}
"""


def code(source, entry="add", block_size=32, passing="inline", group_size=64):
    return Code(source.encode(), "", entry, passing, block_size, group_size, group_size, 0)


def add_block(target, source, count, more=0, unused=2):
    return struct.pack(f"<QQI{4 * unused}xI", target.address, source.address, count, more)


def filled(driver, values):
    memory = driver.allocate(values.nbytes)
    driver.upload(memory, 0, values.view(np.uint8))
    return memory


def read(driver, memory, dtype=np.uint32):
    out = np.empty(memory.size, np.uint8)
    driver.download(memory, 0, out)
    return out.view(dtype)


def open_double(**hardware):
    from kcc_runtime.drivers.metal.driver import MetalDriver
    from metal_double.device import Device

    gpu = Device(**hardware)
    return gpu, MetalDriver(gpu)


@pytest.fixture(params=["first", "discrete", "macOS 13"])
def driver(request, metal, monkeypatch):
    if request.param == "first":
        return metal_drivers.discover()[0].open()
    request.getfixturevalue("double")
    if request.param == "macOS 13":
        monkeypatch.setattr("metal_double.device.MACOS", 13)
    return open_double(unified=request.param != "discrete")[1]


@pytest.mark.parametrize("size", [0, 1, 17, 4096, 100_000])
def test_allocations_are_aligned_and_padded(driver, size):
    memory = driver.allocate(size)
    assert (memory.address % 256, memory.size) == (0, size)
    padded = np.ones(size + -size % 16, np.uint8)
    driver.clear(memory, 0, padded.size)
    driver.download(memory, 0, padded)
    assert not padded.any()


def test_transfers_at_any_alignment_take_effect_in_order(driver):
    random = np.random.default_rng(0)
    expected = [random.integers(0, 256, 64, np.uint8) for _ in range(2)]
    memories = [filled(driver, values) for values in expected]
    for step in range(600):
        k, size, to, start = int(random.integers(2)), *map(int, random.integers(0, 9, 3) * random.choice([1, 4]))
        match random.integers(3):
            case 0:
                data = random.integers(0, 256, size, np.uint8)
                driver.upload(memories[k], to, data)
                expected[k][to : to + size] = data
                data[:] = 0
            case 1:
                driver.copy(memories[k], to, memories[1 - k], start, size)
                expected[k][to : to + size] = expected[1 - k][start : start + size]
            case 2:
                driver.clear(memories[k], to, size)
                expected[k][to : to + size] = 0
        if step % 7 == 0:
            out = np.empty(size + 29, np.uint8)
            driver.download(memories[k], 3, out)
            assert out.tolist() == expected[k][3 : size + 32].tolist()


def test_transfers_larger_than_a_staging_buffer_or_a_dispatch(driver, monkeypatch):
    monkeypatch.setattr("kcc_runtime.drivers.metal.driver.STAGING_BYTES", 1000)
    monkeypatch.setattr("kcc_runtime.drivers.metal.driver.DISPATCH_THREADS", 512)
    values = np.random.default_rng(1).integers(0, 256, 4321, np.uint8)
    source, target = driver.allocate(values.size), driver.allocate(values.size)
    driver.clear(source, 0, values.size)
    driver.upload(source, 0, values)
    driver.clear(target, 0, 1)
    driver.copy(target, 1, source, 0, values.size - 1)
    assert read(driver, target, np.uint8).tolist() == [0, *values[:-1]]


def test_launches_and_copies_are_ordered_across_batches(driver):
    add = driver.load(code(ADD % 2))
    values = np.arange(100, dtype=np.uint32)
    x, y = filled(driver, values), filled(driver, values)
    for step in range(1200):
        add.dispatch(add_block(x, y, 100, step), 100, [x, y])
        driver.copy(y, 0, x, 4, 396)
    a, b = values.copy(), values.copy()
    for step in range(1200):
        a += b + np.uint32(step)
        b[:99] = a[1:]
    assert read(driver, x).tolist() == a.tolist()


@pytest.mark.parametrize("unused", [1018, 1020, 5000])
def test_blocks_of_any_size(driver, unused):
    x = filled(driver, np.ones(3, np.uint32))
    add = driver.load(code(ADD % unused, block_size=24 + 4 * unused))
    for more in (10, 100):
        add.dispatch(add_block(x, x, 3, more, unused), 3, [x, x])
    assert read(driver, x).tolist() == [124] * 3


def test_a_block_passed_by_address(driver):
    source = (ADD % 2).replace("Block& block", "ulong& address").replace("block.", "((device Block*)address)->")
    x = filled(driver, np.ones(3, np.uint32))
    driver.load(code(source, passing="address")).dispatch(add_block(x, x, 3, 5), 3, [x])
    assert read(driver, x).tolist() == [7] * 3


def test_buffers_live_until_their_work_ends_and_no_longer(double):
    gpu, driver = open_double()
    add = driver.load(code(ADD % 2))
    total = filled(driver, np.zeros(4, np.uint32))
    before = gpu.currentAllocatedSize()
    for k in range(5):
        term = filled(driver, np.full(4, k, np.uint32))
        add.dispatch(add_block(total, term, 4), 4, [total, term])
        del term
    assert read(driver, total).tolist() == [10] * 4
    assert gpu.currentAllocatedSize() == before


def test_a_full_device_waits_for_buffers_in_flight_and_then_says_so(double):
    _, driver = open_double(memory=1 << 20)
    for _ in range(10):
        driver.clear(driver.allocate(400_000), 0, 400_000)
    kept = driver.allocate(600_000)
    with pytest.raises(Error, match="no room for 600,000 bytes"):
        driver.allocate(600_000)
    driver.clear(kept, 0, kept.size)
    assert not read(driver, kept).any()


def test_an_impossible_size_is_an_error(driver):
    with pytest.raises(Error, match="out of memory"):
        driver.allocate(1 << 50)


def test_a_failed_command_buffer_is_raised_once_and_the_device_goes_on(double):
    _, driver = open_double()
    add = driver.load(code(ADD % 2))
    x, y = filled(driver, np.ones(3, np.uint32)), filled(driver, np.ones(3, np.uint32))
    add.dispatch(add_block(x, y, 3), 3, [x])
    with pytest.raises(Error, match="not declared resident"):
        driver.wait()
    add.dispatch(add_block(x, y, 3), 3, [x, y])
    assert read(driver, x).tolist() == [2] * 3


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (code("not a program"), "could not compile add"),
        (code(ADD % 2, entry="other"), "no function other"),
        (code(ADD % 2, group_size=2048), "fewer `threads`"),
        (code(HOARD), "smaller `shared`"),
    ],
)
def test_code_that_cannot_run_is_an_error(driver, wrong, message):
    with pytest.raises(Error, match=message):
        driver.load(wrong)


def test_the_clock_counts_only_the_work(driver):
    x = driver.allocate(1 << 20)
    assert driver.seconds(lambda: None) == 0
    assert driver.seconds(lambda: driver.clear(x, 0, x.size)) > 0


def test_a_dropped_driver_ends_its_encoder(double):
    _, driver = open_double()
    x = driver.allocate(8)
    driver.clear(x, 0, 4)
    driver.clear(x, 4, 4)
    del driver
    gc.collect()
    assert bytes(x.handle.contents().as_buffer(x.start + 8)[x.start :]) == bytes(8)


def test_the_double_ranks_as_software(double):
    assert [adapter.kind for adapter in metal_drivers.discover()] == ["software"]


def test_an_old_system_is_told_what_it_needs(double, monkeypatch):
    monkeypatch.setattr("metal_double.device.MACOS", 12)
    with pytest.raises(Error, match="macOS 13"):
        metal_drivers.discover()


def test_missing_bindings_say_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "Metal", None)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(Error, match="pip install pyobjc-framework-Metal"):
        metal_drivers.discover()


@pytest.fixture
def on_a_mac(double, monkeypatch):
    """Metal's is the best device, and the only GPU."""
    from kcc_runtime.device import devices as device

    need("spirv-cross")
    (found,) = device.survey(["metal"]).devices
    gpu = replace(found, adapter=replace(found.adapter, kind="integrated"))
    monkeypatch.setattr(device, "_candidates", {"metal": [gpu], "cuda": [], "vulkan": []})
    monkeypatch.setattr(device, "_best", {})
    monkeypatch.setattr(device, "_open", dict(device._open))
    monkeypatch.delenv("KCC_DEVICE", raising=False)


@pytest.mark.skipif(not has_llvm(), reason="this needs the cpu target")
def test_auto_chooses_a_target_that_can_be_built(on_a_mac, monkeypatch):
    source = "kernel k(x: mut {}[n], to: i32[n]) for i in 0..n {{ x[to[i]] += 1; }}"
    assert [kcc.compile(source.format(type)).device.target for type in ("f32", "f64", "i64")] == ["metal", "cpu", "cpu"]
    with monkeypatch.context() as changed:
        changed.setenv("KCC_DEVICE", "metal")
        with pytest.raises(Error, match="no f64"):
            kcc.compile(source.format("f64"))
    monkeypatch.setattr("kcc.back.metal.cross.PROGRAM", "absent-spirv-cross")
    assert kcc.compile(source.format("f32")).device.target == "cpu"
    with pytest.raises(Error, match="needs the absent-spirv-cross program"):
        kcc.compile(source.format("f32"), device="metal")
