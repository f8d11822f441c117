import ctypes

import numpy as np
import pytest


@pytest.fixture
def tasks(monkeypatch):
    """Launches call the entry as a host would, in five shuffled ranges, with garbage in the workspace."""

    def dispatch(routine, block, points, memories):
        entry = routine._entry.entry
        call = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, *[ctypes.c_uint32] * 3)(entry)
        workspace = np.full(routine._workspace + 64, 0xA5, np.uint8)
        random = np.random.default_rng(points)
        cuts = [0, *sorted(random.integers(0, points, 4)), points]
        for task in random.permutation(5):
            call(block, workspace.ctypes.data + -workspace.ctypes.data % 64, cuts[task], cuts[task + 1], 0)

    monkeypatch.setattr("kcc_runtime.drivers.cpu.CpuRoutine.dispatch", dispatch)
