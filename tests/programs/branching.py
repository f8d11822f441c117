"""Gives `cpu` graphs, so that the scripts for a GPU's loops on a cell are tested quickly with no GPU."""

from contextlib import contextmanager
from unittest.mock import patch

from kcc.host import device_loops
from kcc_runtime.drivers.cpu import CpuDriver
from kcc_runtime.launch import recording


@contextmanager
def branching_cpu():
    """Gives a mock that notes each branch and loop on a flag."""
    with (
        patch.object(device_loops, "TARGETS", ("cpu",)),
        patch.object(CpuDriver, "record", lambda _, work: work, create=True),
        patch.object(recording, "_steer", wraps=recording._steer) as steer,
    ):
        yield steer
