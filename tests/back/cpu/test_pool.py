"""The CPU driver's threads."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kcc
from kcc_runtime.drivers.cpu import CpuDriver, discover, pool
from kcc_runtime.drivers.cpu.pool import POOL

SOURCE = """
kernel work(turns: i32, y: mut u32[n], total: mut u32[], top: mut i32[], bins: mut i32[7]) for i in 0..n {
    var own: u32[64];
    for j in 0..turns { own[(i + j) % 64] += u32(i); }
    for j in 0..64 { y[i] += own[j]; }
    total[] += 1;
    atomic_max(top[], i);
    bins[i % 7] += 1;
}

kernel count(turns: i32, progress: mut i32[2], sum: mut i32[]) {
    for turn in 0..turns { sum[] ^= atomic_add(progress[turn % 2], 1); }
}
"""


@pytest.fixture(scope="module")
def module():
    return kcc.compile(SOURCE, device="cpu")


@pytest.fixture
def five_threads(monkeypatch):
    monkeypatch.setenv("KCC_THREADS", "5")
    monkeypatch.setattr(POOL, "teams", {})


def works(module, n, turns):
    y, total, top, bins = np.zeros(n, np.uint32), np.zeros((), np.uint32), np.zeros((), np.int32), np.zeros(7, np.int32)
    module.work(turns, y, total, top, bins)
    counts = np.bincount(np.arange(n) % 7, minlength=7)
    return (y == np.arange(n) * turns).all() and (total, top) == (n, n - 1) and (bins == counts).all()


def test_short_and_long_launches_in_turn_run_each_point_once(module, five_threads):
    for n, turns in [(1, 1), (20_001, 100), (9, 1), (17, 20_000), (333, 3)] * 20:
        assert works(module, n, turns)


def test_launches_from_many_python_threads(module, five_threads):
    with ThreadPoolExecutor(4) as callers:
        assert all(callers.map(lambda n: works(module, n, 50), range(1000, 9000, 200)))


def test_a_running_kernel_does_not_hold_the_gil(module):
    turns, progress, seen = 100_000_000, np.zeros(2, np.int32), set()
    caller = threading.Thread(target=module.count, args=(turns, progress, np.zeros((), np.int32)))
    caller.start()
    while caller.is_alive():
        seen.add(int(progress.sum()))
        caller.join(0.001)
    assert progress.sum() == turns and seen - {0, turns}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_starts_its_own_threads(module, five_threads):
    assert works(module, 20_001, 100)
    child = os.fork()
    if not child:
        try:
            signal.alarm(60)
            fine = works(module, 20_001, 100) and (
                not os.path.isdir("/proc") or len(os.listdir("/proc/self/task")) >= 5
            )
            os._exit(0 if fine else 1)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert works(module, 20_001, 100)


@pytest.mark.parametrize("text", ["0", "-1", "two", "1.5", "9" * 30, "²"])
def test_a_bad_thread_count_says_what_is_allowed(monkeypatch, text):
    monkeypatch.setenv("KCC_THREADS", text)
    with pytest.raises(kcc.Error, match="KCC_THREADS must be a whole number from 1 to 1,024"):
        discover()


@pytest.mark.parametrize(("quota", "threads"), [("max 100000", 8), ("250000 100000", 3), ("9900000 100000", 8)])
def test_a_containers_quota_limits_the_threads(monkeypatch, tmp_path, quota, threads):
    (tmp_path / "cpu.max").write_text(quota)
    monkeypatch.delenv("KCC_THREADS", raising=False)
    monkeypatch.setattr(pool, "_CPU_QUOTA", tmp_path / "cpu.max")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert pool.thread_count() == threads


def test_windows_on_arm_is_refused_clearly(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr("sysconfig.get_platform", lambda: "win-arm64")
    with pytest.raises(kcc.Error, match="x86-64"):
        discover()


def test_memory_is_aligned_and_a_lack_of_it_is_an_error():
    driver = CpuDriver(frozenset())
    assert all(driver.allocate(size).address % 256 == 0 for size in (0, 1, 4097))
    with pytest.raises(kcc.Error, match="no memory"):
        driver.allocate(1 << 60)
