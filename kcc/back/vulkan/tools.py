"""The two programs of SPIRV-Tools that kcc runs. A build needs neither."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Mapping

from kcc.diagnostics import error


def validate(modules: Mapping[str, bytes]) -> None:
    """Runs `spirv-val` on the modules, if it is installed."""
    if shutil.which("spirv-val"):
        for name, spirv in modules.items():
            if b"SPV_KHR_cooperative_matrix" not in spirv or _knows_matrices():
                _validate(name, spirv)


def _knows_matrices() -> bool:
    """Whether `spirv-val` knows cooperative matrices and `bfloat16`. The latter came in SPIRV-Tools 2025.2."""
    version = re.search(r"(\d{4})\.(\d+)", _run(["spirv-val", "--version"], b"", "`spirv-val` failed"))
    return version is not None and (int(version[1]), int(version[2])) >= (2025, 2)


def _validate(name: str, spirv: bytes) -> None:
    _run(["spirv-val", "--target-env", "vulkan1.2"], spirv, f"kcc wrote invalid SPIR-V in {name}")


def disassemble(spirv: bytes) -> str:
    if not shutil.which("spirv-dis"):
        raise error("printing SPIR-V needs `spirv-dis`", None, "install SPIRV-Tools (Debian and Homebrew: spirv-tools)")
    return _run(["spirv-dis", "--no-header", "--no-color"], spirv, "`spirv-dis` failed")


def _run(command: list[str], spirv: bytes, failure: str) -> str:
    try:
        done = subprocess.run([*command, "-"], input=spirv, capture_output=True, check=False)
    except OSError as problem:
        raise error(f"cannot run `{command[0]}`: {problem}", None, "install SPIRV-Tools again") from problem
    if done.returncode:
        reason = (done.stderr + done.stdout).decode(errors="replace").strip()
        raise error(f"{failure}: {reason}", None, "this is a fault in kcc; please report it, with the source")
    return done.stdout.decode().replace("\r\n", "\n")
