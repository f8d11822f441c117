"""The Vulkan driver alone: memory, ordering, lifetimes and failures. Its one kernel is the self-check's."""

import os
import shutil
import struct
import subprocess
import sys
import threading
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from kcc_runtime.drivers.vulkan.loader import import_bindings
from kcc_runtime.errors import Error
from needs import need

try:
    import_bindings()
except (ImportError, OSError):
    pytest.skip("the Vulkan bindings or loader are missing", allow_module_level=True)
from kcc_runtime.drivers.vulkan import driver as driver_module
from kcc_runtime.drivers.vulkan import heap, instance, pipelines, probes, queue, slab
from kcc_runtime.drivers.vulkan.api import NULL, OutOfMemory, create, lib, vk
from kcc_runtime.drivers.vulkan.driver import VulkanDriver
from kcc_runtime.drivers.vulkan.hardware import MemoryType
from kcc_runtime.drivers.vulkan.slab import choose_types


@pytest.fixture
def driver(hardware):
    opened = VulkanDriver(hardware)
    yield opened
    opened.close()
    assert not instance.complaints


def step():
    return probes.probe("self_check", 24)


def noise(size, seed=0):
    return np.random.default_rng(seed).integers(1, 256, size, np.uint8)


def holding(driver, data):
    memory = driver.allocate(data.nbytes)
    driver.upload(memory, 0, data.view(np.uint8))
    return memory


def contents(driver, memory, dtype=np.uint8):
    out = np.empty(memory.size, np.uint8)
    driver.download(memory, 0, out)
    return out.view(dtype)


def move(routine, memory, source, target):
    """Adds one float cell to another, and zeroes the first."""
    routine.dispatch(struct.pack("<3Q", memory.address + 4 * source, memory.address + 4 * target, 0), 1, [memory])


def assert_works(driver):
    memory = holding(driver, np.float32([1, 2]))
    move(driver.load(step()), memory, 0, 1)
    assert contents(driver, memory, np.float32).tolist() == [0, 3]


@pytest.mark.parametrize("size", [0, 1, 255, queue.STAGING, queue.STAGING * (queue.BATCHES + 2) + 3])
def test_bytes_come_back(driver, size):
    data = noise(size)
    memory = holding(driver, data)
    expected, data[:] = data.copy(), 0
    assert memory.address % 256 == 0
    assert np.array_equal(contents(driver, memory), expected)


def test_transfers_at_any_alignment_take_effect_in_order(driver, monkeypatch):
    monkeypatch.setattr(driver_module, "LARGEST_TRANSFER", 16)
    rng, model = np.random.default_rng(1), noise(200)
    memory = holding(driver, model)
    for step in range(600):
        (start, source), size = rng.integers(0, 50, 2).tolist(), int(rng.integers(0, 50))
        target, source = (start, source + 100) if rng.random() < 0.5 else (start + 100, source)
        if step % 3 == 0:
            model[target : target + size] = data = noise(size, step)
            driver.upload(memory, target, data)
        elif step % 3 == 1:
            model[target : target + size] = model[source : source + size]
            driver.copy(memory, target, memory, source, size)
        else:
            model[target : target + size % 23] = 0
            driver.clear(memory, target, size % 23)
        if step % 100 == 99:
            assert np.array_equal(contents(driver, memory), model)


def test_each_launch_keeps_its_own_arguments_across_batches(driver):
    routine, memory = driver.load(step()), holding(driver, np.ones(500, np.float32))
    for cell in range(499):
        move(routine, memory, cell, cell + 1)
    assert contents(driver, memory, np.float32).tolist() == [0] * 499 + [500]


def test_dropped_memory_and_code_outlive_their_work(driver):
    size = 2 * heap.LARGEST_SHARED
    kept, dropped, routine = driver.allocate(8), driver.allocate(size), driver.load(step())
    driver.heap._most_idle = 0
    driver.upload(dropped, 0, np.float32([1, 2]).view(np.uint8))
    move(routine, dropped, 0, 1)
    driver.copy(kept, 0, dropped, 0, 8)
    del dropped, routine
    driver.load(step())
    driver.clear(driver.allocate(size), 0, 8)
    assert contents(driver, kept, np.float32).tolist() == [0, 3]
    assert driver.heap.reserved == heap.SHARED_SLAB


def test_allocations_never_overlap_and_their_room_is_reused(driver):
    rng, live = np.random.default_rng(2), []
    for _ in range(3000):
        live.append(driver.allocate(int(2 ** rng.uniform(0, 23))))
        if len(live) > 100:
            live.pop(rng.integers(len(live)))
    spans = sorted((memory.address, memory.address + memory.size) for memory in live)
    assert all(end <= start for (_, end), (start, _) in pairwise(spans))
    reserved = driver.heap.reserved
    assert reserved <= 3 * heap.SHARED_SLAB
    live.clear()
    live += [driver.allocate(heap.LARGEST_SHARED) for _ in range(reserved // heap.LARGEST_SHARED)]
    assert driver.heap.reserved == reserved


def test_the_far_end_of_a_huge_allocation(driver):
    size = min((5 << 30) + 3, driver.hardware.memory // 2)
    memory, routine = driver.allocate(size), driver.load(step())
    last = size // 4 - 1
    for cell, value in ((last, 2), (last % (1 << 30) // 2, 7), (0, 3)):
        driver.upload(memory, 4 * cell, np.float32([value]).view(np.uint8))
    move(routine, memory, 0, last)
    out = np.empty(4, np.uint8)
    driver.download(memory, 4 * last, out)
    assert out.view(np.float32)[0] == 5


def test_too_much_memory_is_an_error_and_the_device_goes_on(driver):
    with pytest.raises(Error, match="too little memory"):
        driver.allocate(1 << 50)
    assert_works(driver)


class Failing:
    """The Vulkan library, with one function that fails a number of times."""

    def __init__(self, name, result, times):
        self.name, self.result, self.times = name, result, times

    def __getattr__(self, name):
        if name == self.name and self.times:
            self.times -= 1
            return lambda *_: self.result
        return getattr(lib, name)


def test_idle_slabs_make_way_when_memory_runs_out(driver, monkeypatch):
    driver.allocate(2 * heap.LARGEST_SHARED)
    failing = Failing("vkAllocateMemory", lib.VK_ERROR_OUT_OF_DEVICE_MEMORY, 1)
    monkeypatch.setattr("kcc_runtime.drivers.vulkan.slab.lib", failing)
    memory = driver.allocate(3 * heap.LARGEST_SHARED)
    assert driver.heap.reserved == memory.size
    failing.times = 2
    with pytest.raises(Error, match=r"too little memory.*OUT_OF_DEVICE_MEMORY"):
        driver.allocate(1)


def test_a_lost_device_stays_lost(driver, monkeypatch):
    driver.clear(driver.allocate(4), 0, 4)
    monkeypatch.setattr(queue, "lib", Failing("vkWaitForFences", lib.VK_ERROR_DEVICE_LOST, 1))
    for call in (driver.wait, lambda: driver.allocate(1)):
        with pytest.raises(Error, match="device was lost"):
            call()
    driver.gate.refusal = ""


def test_refused_work_is_never_taken_for_done(driver, monkeypatch):
    memory = driver.allocate(4)
    monkeypatch.setattr(queue, "lib", Failing("vkQueueSubmit", lib.VK_ERROR_OUT_OF_HOST_MEMORY, 1))
    for _ in range(2):
        with pytest.raises(Error, match=r"refused its work \(VK_ERROR_OUT_OF_HOST_MEMORY"):
            contents(driver, memory)
    driver.queue._running.clear()
    driver.gate.refusal = ""


def test_memory_types_of_a_discrete_card(hardware):
    local, visible, coherent, cached = 1, 2, 4, 8
    flags = [(0, 0), (local | 64, 1), (local, 1), (visible | cached, 0), (visible | coherent, 0)]
    flags += [(local | visible | coherent, 2), (visible | coherent | cached, 0)]
    types = [MemoryType(index, bits, heap, (128, 80, 1)[heap] << 30) for index, (bits, heap) in enumerate(flags)]
    card = replace(hardware, kind="discrete", memory_types=types)
    assert [type.index for type in choose_types(card.array_types, 0b1111111, staging=False)] == [2, 5]
    assert card.memory == 80 << 30
    assert choose_types(types, 0b1111111, staging=True)[0].index == 6
    assert choose_types(types, 0b0111111, staging=True)[0].index == 4


def test_an_integrated_gpu_goes_on_in_the_hosts_heap(hardware, monkeypatch):
    (real, *_) = choose_types(hardware.memory_types, -1, staging=True)
    own = replace(real, flags=real.flags | lib.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, heap=0, heap_size=80 << 20)
    hosts = replace(real, flags=real.flags & ~lib.VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, heap=1, heap_size=1 << 30)
    opened = VulkanDriver(replace(hardware, kind="integrated", memory_types=(own, hosts)))
    larger_than_its_own = holding(opened, noise(100 << 20))
    assert np.array_equal(contents(opened, larger_than_its_own), noise(100 << 20))

    # The first try of each slab finds its own heap full.
    tries = []

    def create_unless_full(type, *arguments):
        if type == "VkDeviceMemory":
            tries.append(type)
            if len(tries) % 2:
                raise OutOfMemory("full")
        return create(type, *arguments)

    monkeypatch.setattr(slab, "create", create_unless_full)
    monkeypatch.setattr(opened.heap, "_keep_idle", lambda limit: pytest.fail("the other heap was not tried"))
    assert opened.allocate(70 << 20).size == 70 << 20 and len(tries) == 2
    monkeypatch.undo()
    opened.close()


def test_seconds_runs_the_work_once(driver):
    routine, memory = driver.load(step()), holding(driver, np.float32([1, 2]))
    assert driver.seconds(lambda: move(routine, memory, 0, 1)) > 0
    assert contents(driver, memory, np.float32).tolist() == [0, 3]


def test_calls_may_come_from_any_thread(driver):
    results = {}

    def work(seed):
        results[seed] = all(
            np.array_equal(contents(driver, holding(driver, noise(999, seed))), noise(999, seed)) for _ in range(20)
        )

    threads = [threading.Thread(target=work, args=(seed,)) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == dict.fromkeys(range(4), True)


def test_damaged_code_is_refused(driver):
    with pytest.raises(Error, match="not SPIR-V"):
        driver.load(replace(step(), file=b"text"))


def test_a_validation_message_raises(driver, validated):
    unusable = create("VkBuffer", lib.vkCreateBuffer, driver._device, vk.VkBufferCreateInfo(size=4), "make a buffer")
    lib.vkDestroyBuffer(driver._device, unusable, NULL)
    with pytest.raises(Error, match="VUID-VkBufferCreateInfo-usage"):
        driver.wait()


def test_copies_without_the_barrier_are_a_reported_hazard(driver, validated, monkeypatch):
    memory = driver.allocate(8)
    monkeypatch.setattr(queue, "lib", Failing("vkCmdPipelineBarrier", None, 2))
    driver.clear(memory, 0, 4)
    with pytest.raises(Error, match="SYNC-HAZARD"):
        driver.copy(memory, 4, memory, 0, 4)


def test_the_pipeline_cache_is_kept_and_never_fatal(hardware, tmp_path, monkeypatch):
    def use():
        opened = VulkanDriver(hardware)
        assert_works(opened)
        opened.close()
        return opened.pipelines._saved

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    file = pipelines.cache_file(hardware)
    assert use() == b""
    written = file.read_bytes()
    assert use() == written[32:] != b""
    file.write_bytes(written[:-1])
    assert use() == b""
    assert list(file.parent.iterdir()) == [file]
    monkeypatch.setenv("XDG_CACHE_HOME", str(file))
    assert use() == b""


def test_moltenvk_must_pass_the_self_check(hardware, wide_indexing, monkeypatch):
    molten = replace(hardware, driver=lib.VK_DRIVER_ID_MOLTENVK)
    VulkanDriver(molten).close()
    monkeypatch.setattr(driver_module._Routine, "dispatch", lambda *_: None)
    with pytest.raises(Error, match="wrong gradient"):
        VulkanDriver(molten)


@pytest.mark.parametrize("name", ["self_check", "fma_f32", "fma_f64"])
def test_a_probe_is_its_source_assembled(tmp_path, name):
    source, output = Path(probes.__file__).with_name(f"{name}.spvasm"), tmp_path / "out.spv"
    subprocess.run([need("spirv-as"), "--target-env", "vulkan1.2", source, "-o", output], check=True)
    # The header names the assembler's version.
    assert output.read_bytes()[20:] == probes.probe(name, 0).file[20:]


def test_a_drivers_name_does_not_say_that_it_fuses(hardware):
    if hardware.driver != lib.VK_DRIVER_ID_MESA_LLVMPIPE and hardware.driver != lib.VK_DRIVER_ID_NVIDIA_PROPRIETARY:
        pytest.skip("it is known only of lavapipe and NVIDIA whether they fuse")
    opened = VulkanDriver(replace(hardware, kind="integrated", driver=lib.VK_DRIVER_ID_MESA_RADV))
    counted = bool(opened.pipelines._constants[1])
    opened.close()
    assert counted == (hardware.driver != lib.VK_DRIVER_ID_MESA_LLVMPIPE)


def run_script(text, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(heap.__file__).parents[3]), prepend=os.pathsep)
    monkeypatch.delenv("XDG_RUNTIME_DIR", raising=False)
    prelude = "import os, sys\nfrom kcc_runtime.drivers.vulkan import discover\nfrom kcc_runtime.errors import Error\n"
    done = subprocess.run([sys.executable, "-W", "ignore", "-c", prelude + text], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_process_ends_quietly_with_work_queued_and_its_child_is_refused(hardware, monkeypatch):
    script = """
driver = discover()[0].open()
memory = driver.allocate(1 << 24)
driver.clear(memory, 0, memory.size)
driver.clear(memory, 0, 4)
if not os.fork():
    try:
        driver.wait()
    except Error as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "after a fork" in run_script(script, monkeypatch)


@pytest.mark.parametrize(
    ("setup", "advice"),
    [
        ("sys.modules['vulkan'] = None", "pip install vulkan"),
        ("os.environ['VK_DRIVER_FILES'] = os.environ['VK_ICD_FILENAMES'] = 'none.json'", "mesa-vulkan-drivers"),
    ],
)
def test_what_is_missing_is_named(hardware, monkeypatch, setup, advice):
    assert advice in run_script(f"{setup}\ntry:\n    discover()\nexcept Error as error:\n    print(error)", monkeypatch)


def test_the_loader_is_found_in_the_sdk_when_its_bare_name_finds_nothing(hardware, tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("this finds the real loader's file through /proc")
    loader = next(
        line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/libvulkan.so" in line
    )
    bindings = Path(shutil.copytree(Path(vk.__file__).parent, tmp_path / "vulkan"), "_vulkan.py")
    bindings.write_text(bindings.read_text().replace("libvulkan.so.1", "libabsent.so.1"))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("VULKAN_SDK", str(tmp_path))
    script = "try: print(discover()[0].open().allocate(8).size)\nexcept Error as error: print(error)"
    assert "the Vulkan loader is missing" in run_script(script, monkeypatch)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/libvulkan.dylib").symlink_to(loader)
    assert run_script(script, monkeypatch) == "8\n"
