"""Chooses the module for this operating system."""

import sys

if sys.platform == "win32":
    from kcc_runtime.drivers.cpu import windows as system
else:
    from kcc_runtime.drivers.cpu import posix as system

__all__ = ["system"]
