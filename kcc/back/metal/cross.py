"""Runs the `spirv-cross` program, and finishes the MSL that it prints."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Mapping

from kcc.back.metal.helpers import Helper
from kcc.diagnostics import MissingProgram
from kcc_runtime.errors import Error

PROGRAM = "spirv-cross"
ARGUMENTS = (
    *("--msl", "--msl-version", "30000", "--msl-force-native-arrays"),
    # Or else a load through an address is repeated at each use of its value, even after a store to the same cell.
    "--force-temporary",
)
PREAMBLE = """\
// Made by kcc. Compile as Metal 3 or later, with fast math off.
#pragma STDC FP_CONTRACT OFF
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)
#endif

"""
_TESTED = "1.3.239 or 1.4.357"
_INSTALL = "`apt install spirv-cross` or `brew install spirv-cross`"


def available() -> bool:
    return shutil.which(PROGRAM) is not None


def require() -> None:
    if not available():
        raise MissingProgram(
            f"the `metal` target needs the {PROGRAM} program: install it ({_INSTALL}), or leave out `metal`"
        )


def translate(spirv: bytes) -> str:
    try:
        done = subprocess.run([PROGRAM, *ARGUMENTS, "-"], input=spirv, capture_output=True, check=False)
    except OSError as failure:
        raise Error(f"{PROGRAM} cannot be run ({failure.strerror}): install it again ({_INSTALL})") from failure
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise _unexpected(f"it failed with status {done.returncode}: {said}")
    return done.stdout.decode(errors="replace").replace("\r\n", "\n")


def finish(msl: str, entry: str, group_size: int, calls: Mapping[Helper, int]) -> str:
    """Put each helper in its stub's place, and tell Metal the group's size, so that it leaves room for that many."""
    mentions = Counter(re.findall(r"\b(kcc_\w+)\(", msl))
    for helper, count in calls.items():
        if mentions[helper.name] != count + 1:
            raise _unexpected(f"it lost a call of {helper.name} in {entry}, or made one up")
        stub = rf"^(?:static )?inline.*\n?\w+ {helper.name}\(.*\)\n\{{\n(?: .*\n)*\}}\n"
        msl = _replace_one(msl, stub, helper.definition)
    head = f"kernel void {entry}("
    msl = _replace_one(msl, f"^{re.escape(head)}", f"[[max_total_threads_per_threadgroup({group_size})]]\n{head}")
    return PREAMBLE + msl.rstrip() + "\n"


def _replace_one(msl: str, pattern: str, text: str) -> str:
    msl, found = re.subn(pattern, lambda _: text, msl, flags=re.MULTILINE)
    if found != 1:
        raise _unexpected(f"its output has no place for `{text.splitlines()[0]}`")
    return msl


def _unexpected(what: str) -> Error:
    return Error(f"{PROGRAM} did not give usable MSL: {what}. Use version {_TESTED}, or leave out `metal`")
