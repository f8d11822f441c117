"""Lets `cpu` branch and loop inside a recording, as a CUDA graph does, so that those scripts are tested with no GPU."""

import ctypes
from contextlib import contextmanager
from unittest.mock import patch

from kcc.host import device_loops
from kcc_runtime.drivers.cpu import CpuDriver


@contextmanager
def branching_cpu():
    """Gives a list, to which each conditional that runs adds whether it is a loop."""
    nodes = []

    def conditional(self, flag, offset, work, repeats):
        nodes.append(repeats)
        cell = ctypes.c_int32.from_address(flag.address + offset)
        if repeats or cell.value:
            work()
        while repeats and cell.value:
            work()

    abilities = {"conditional": conditional, "has_conditionals": lambda _: True, "is_visiting": False}
    with patch.object(device_loops, "TARGETS", ("cpu",)), patch.multiple(CpuDriver, create=True, **abilities):
        yield nodes
