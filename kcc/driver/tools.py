"""What a build depends on besides its source and its options: the compiler itself, and each target's outside tools."""

from __future__ import annotations

import hashlib
import os
import platform
import shutil
import sys
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import kcc_runtime

NEEDS = {"cpu": "llvmlite", "cuda": "llvmlite", "metal": "spirv-cross"}
_PACKAGE = Path(__file__).parents[1]


@cache
def compiler_identity() -> str:
    # The grammar lies beside the package in a clone, and inside it once installed.
    folders = (_PACKAGE, _PACKAGE.with_name("grammar"), Path(kcc_runtime.__file__).parent)
    # Constants are folded by NumPy and by the system's math library.
    versions = [sys.version, platform.machine(), *(import_module(name).__version__ for name in ("numpy", "lark"))]
    digest = hashlib.sha256(repr(versions).encode())
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = sorted(set(children) - {"__pycache__"})
            for name in sorted(name for name in names if name.endswith((".py", ".k", ".ll", ".lark"))):
                digest.update(name.encode() + hashlib.sha256(Path(parent, name).read_bytes()).digest())
    return digest.hexdigest()


def has_llvm() -> bool:
    return find_spec("llvmlite") is not None


def _program(name: str) -> list[object] | None:
    if not (path := shutil.which(name)):
        return None
    status = os.stat(path)
    return [os.path.realpath(path), status.st_size, status.st_mtime_ns]


def tool_identity(target: str) -> object:
    """None if the target needs a tool that is missing."""
    if NEEDS.get(target) == "llvmlite":
        return import_module("llvmlite").__version__ if has_llvm() else None
    if target == "vulkan":  # so that the cache does not pass off unvalidated SPIR-V as validated
        return [_program("spirv-val"), os.environ.get("KCC_VALIDATE")]
    return _program(NEEDS[target]) if target in NEEDS else ""
