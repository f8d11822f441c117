"""Outside programs that tests use."""

import os
import shutil
import sys
from pathlib import Path

import pytest


def need(program):
    """The program's path. Without it the test skips, but in CI only absent hardware may skip one."""
    path = shutil.which(program)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed; `make test` installs it")
    return path


def need_recent_spirv():
    """The folder of Khronos's grammars. Debian's know no cooperative matrices, so these come from conda-forge."""
    folder = Path(sys.prefix, "spirv", "include", "spirv", "unified1")
    if not folder.exists():
        need("micromamba")
        pytest.skip("SPIRV-Tools 2025.2 or later is not installed; `make test` installs it")
    return folder
