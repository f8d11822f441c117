"""Loads and runs kcc packages, with no compiler."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from kcc_runtime.arrays import Array, Indexed, array, empty, from_dlpack, full, ones, zeros, zeros_like
from kcc_runtime.device import Device, get_device
from kcc_runtime.errors import Error
from kcc_runtime.graph import Graph, capture
from kcc_runtime.kernel import Kernel
from kcc_runtime.module import Module, load_module
from kcc_runtime.profiling import Profile, profile
from kcc_runtime.tape import Tape

__all__ = [
    "Array",
    "Device",
    "Error",
    "Graph",
    "Indexed",
    "Kernel",
    "Module",
    "Profile",
    "Tape",
    "array",
    "capture",
    "empty",
    "from_dlpack",
    "full",
    "get_device",
    "load_module",
    "ones",
    "profile",
    "zeros",
    "zeros_like",
]

# Older pickles name this module as the home of `Indexed`.
sys.modules["kcc_runtime.indexed"] = sys.modules[Indexed.__module__]

if not TYPE_CHECKING:  # a checker would take every misspelt name for one of these

    def __getattr__(name: str) -> object:
        """Imports `kcc_runtime.torch` and `kcc_runtime.jax` lazily, since each loads its framework."""
        if name not in ("torch", "jax"):
            raise AttributeError(f"module 'kcc_runtime' has no attribute '{name}'")
        return import_module(f"kcc_runtime.{name}")
