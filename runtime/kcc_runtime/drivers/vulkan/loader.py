"""Imports the `vulkan` package. It opens the loader by a bare file name, which macOS cannot find without help."""

from __future__ import annotations

import importlib
import os
import sys
from pathlib import Path
from typing import Any

_PREFIXES = ("/opt/homebrew", "/usr/local")
"""Where Homebrew installs the loader, on Apple silicon and on Intel. A system-wide Vulkan SDK uses the second too."""


class _Redirected:
    """A cffi `FFI` that opens one file, whichever it is asked for."""

    def __init__(self, ffi: Any, loader: Path) -> None:
        self._ffi, self._loader = ffi, loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._ffi, name)

    def dlopen(self, name: str) -> Any:
        return self._ffi.dlopen(str(self._loader))


def import_bindings() -> None:
    try:
        importlib.import_module("vulkan")
    except OSError:
        paths = (Path(prefix, "lib/libvulkan.dylib") for prefix in (os.environ.get("VULKAN_SDK"), *_PREFIXES) if prefix)
        loader = next(filter(Path.exists, paths), None)
        # The failed import leaves the package's C declarations loaded.
        declarations: Any = sys.modules.get("vulkan._vulkancache")
        if not (loader and declarations):
            raise
        ffi = declarations.ffi
        declarations.ffi = _Redirected(ffi, loader)
        try:
            for name in ("vulkan", "vulkan._vulkan"):
                vars(importlib.import_module(name))["ffi"] = ffi
        finally:
            declarations.ffi = ffi
