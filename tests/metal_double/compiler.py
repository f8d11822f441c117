"""MSL through Clang: checked for address spaces, and compiled into native code that the runner calls.

Both treat the source as C++ for OpenCL against the stand-in `metal_stdlib`, with no `double`. The native code traps on
what C++ leaves undefined. Compiled files are kept in a temporary folder, under the hash of all that made them.
"""

import ctypes
import hashlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
SLOTS = 31
SHARED_BYTES = 1 << 15
MOST_THREADS = 1024
STACK_BYTES = 1 << 16

_MSL = [
    *("-x", "cl", "-cl-std=clc++", "-cl-no-stdinc", "-cl-single-precision-constant", "-fsigned-char", "-nostdinc"),
    *("-Xclang", "-cl-ext=-all", f"-I{HERE / 'include'}", "-Wno-unknown-attributes", "-Werror=return-type"),
]
_NATIVE = [
    *("-O0", "-fno-math-errno", "-fstack-clash-protection"),
    *("-fsanitize=signed-integer-overflow,integer-divide-by-zero,array-bounds,alignment", "-fsanitize-trap=all"),
]
_KERNEL = re.compile(r"^(?:\[\[max_total_threads_per_threadgroup\((\d+)\)\]\]\s)?kernel void (\w+)\((.*)\)$", re.M)
_PARAMETER = re.compile(r"(.+?) ?\w+ \[\[(\w+)(?:\((\d+)\))?\]\]")
_SHARED = re.compile(r"threadgroup (\w+) (\w+)\[(\d+)\];")
_LOCAL = re.compile(r"^ +(u?int|float|u?long) \w+\[(\d+)\];", re.M)
_POSITIONS = {
    "threadgroup_position_in_grid": "group",
    "thread_position_in_threadgroup": "place",
    "thread_index_in_threadgroup": "place",
    "simdgroup_index_in_threadgroup": "place / 32",
    "thread_index_in_simdgroup": "place % 32",
    "thread_execution_width": "32",
    "threads_per_simdgroup": "32",
    "thread_position_in_grid": "group * group_size + place",
}
_OUTCOMES = {-1: "some threads of a group ended while others waited at a barrier", -2: "there is no memory for stacks"}


class Rejected(Exception):
    """Source that Metal's compiler would not take."""


def _clang(arguments, source):
    done = subprocess.run(["clang", *arguments, "-"], input=source, capture_output=True, text=True)
    if done.returncode:
        raise Rejected(done.stderr)
    return done.stdout


def check(*sources):
    """Raise `Rejected` unless each source, exactly as it is, is well typed, address spaces included."""
    for source in sources:
        _clang([*_MSL, "-fsyntax-only", "-D__METAL_VERSION__=300"], source)


def llvm_ir(source, *flags):
    return _clang([*_MSL, "-S", "-emit-llvm", "-o", "-", "-O0", "-D__METAL_VERSION__=300", *flags], source)


@cache
def _folder():
    folder = Path(tempfile.gettempdir()) / f"kcc-metal-double-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    assert folder.lstat().st_uid == os.getuid(), f"{folder} is another user's, so its code is not to be run"
    return folder


@cache
def _tools():
    clang = Path(shutil.which("clang")).resolve()
    return f"{clang} {clang.stat().st_mtime} {(HERE / 'include/metal_stdlib').read_text()}"


def _load(arguments, source, linker, mode=ctypes.DEFAULT_MODE):
    path = _folder() / (hashlib.sha256(f"{_tools()} {arguments} {source}".encode()).hexdigest() + ".so")
    if not path.exists():
        with tempfile.TemporaryDirectory(dir=_folder()) as work:
            # Clang starts itself a second time if it must also link, and starting is most of its time here.
            _clang([*arguments, "-fPIC", "-c", "-o", f"{work}/out.o"], source)
            subprocess.run([*linker, "-shared", "out.o", "-o", "out.so"], cwd=work, check=True)
            os.replace(f"{work}/out.so", path)
    return ctypes.CDLL(str(path), mode)


class _Dispatch(ctypes.Structure):
    _fields_ = (
        ("entry", ctypes.c_void_p),
        ("slots", ctypes.POINTER(ctypes.c_uint64)),
        *((name, ctypes.c_uint32) for name in ("groups", "group_size", "shared_bytes", "has_barrier")),
        ("fault_address", ctypes.c_uint64),
    )


@cache
def _runner():
    # Global, so that kernels find its functions and the C math library.
    linker = ["clang", "-Wl,--no-as-needed", "-lm"]
    return _load(["-x", "c", "-O2"], (HERE / "runner.c").read_text(), linker, ctypes.RTLD_GLOBAL)


_running = threading.Lock()


@dataclass
class Function:
    name: str
    most_threads: int
    shared_bytes: int
    has_barrier: bool
    slot_bytes: dict[int, int]
    """For each slot that it takes, the size of the type that it expects there."""
    stack_bytes: int
    entry: int = 0

    def run(self, slots, groups, group_size):
        """None, or what went wrong and the address at fault. `slots` maps a slot to an address."""
        table = (ctypes.c_uint64 * SLOTS)()
        for slot, address in slots.items():
            table[slot] = address
        dispatch = _Dispatch(self.entry, table, groups, group_size, self.shared_bytes, self.has_barrier)
        with _running:
            outcome = _runner().metal_double_run(ctypes.byref(dispatch))
        if outcome in (signal.SIGSEGV, signal.SIGBUS):
            return "a page fault", dispatch.fault_address
        undefined = "undefined behaviour: a signed overflow, a division by zero, or an index or alignment that is wrong"
        return (_OUTCOMES.get(outcome, undefined), None) if outcome else None


def compile_library(source, version):
    """The source's kernels by name. `version` is the value of `__METAL_VERSION__`."""
    heads = list(_KERNEL.finditer(source))
    cuts = [*(head.start() for head in heads), len(source)]
    text, functions = source[: cuts[0]], {}
    for head, end in zip(heads, cuts[1:], strict=True):
        most_threads, name, parameters = head.groups()
        body, shared_bytes = _place_shared(source[head.end() : end])
        arguments, slots = _arguments(parameters)
        sizes = ", ".join(["0", *(f"sizeof({type})" for type in slots.values())])
        text += f"""static void {name}({parameters}{", " * bool(parameters)}ulong stand_in_shared){body}
            extern "C" void run_{name}(const ulong* slots, ulong shared, uint group, uint place, uint group_size) {{
                {name}({", ".join([*arguments, "shared"])});
            }}
            extern "C" constant ulong sizes_{name}[] = {{{sizes}}};
            """
        has_barrier = "threadgroup_barrier" in source or "simd_" in source
        stack = sum(int(count) * (8 if type.endswith("long") else 4) for type, count in _LOCAL.findall(body))
        functions[name] = Function(name, int(most_threads or MOST_THREADS), shared_bytes, has_barrier, slots, stack)
    _runner()
    library = _load([*_MSL, *_NATIVE, f"-D__METAL_VERSION__={version}"], text, ["ld"])
    for name, function in functions.items():
        function.entry = ctypes.cast(library[f"run_{name}"], ctypes.c_void_p).value
        sizes = (ctypes.c_uint64 * (1 + len(function.slot_bytes))).in_dll(library, f"sizes_{name}")
        function.slot_bytes = dict(zip(function.slot_bytes, sizes[1:], strict=True))
    return functions


def _place_shared(body):
    """Make each threadgroup array a reference into the runner's memory. Returns the body and how much it takes."""
    used = 0

    def place(match):
        nonlocal used
        type, name, count = match.groups()
        size = 8 if type.endswith("long") else 4
        start = used + -used % size
        used = start + size * int(count)
        array = f"threadgroup {type} (*)[{count}]"
        return f"threadgroup {type} (&{name})[{count}] = *({array})(stand_in_shared + {start});"

    return _SHARED.sub(place, body), used


def _arguments(parameters):
    """An expression for each of a kernel's parameters, and the type in each slot."""
    arguments, slots = [], {}
    for parameter in filter(None, parameters.split(", ")):
        match = _PARAMETER.fullmatch(parameter)
        type, attribute, slot = match.groups() if match else (None, None, None)
        if attribute == "buffer":
            if int(slot) >= SLOTS or int(slot) in slots:
                raise Rejected(f"'{parameter}': a kernel has {SLOTS} slots, each for one buffer")
            slots[int(slot)] = type[:-1]
            arguments.append(f"{'*' * type.endswith('&')}({type[:-1]}*)slots[{slot}]")
        elif attribute in _POSITIONS and type in ("uint", "uint3"):
            position = _POSITIONS[attribute]
            arguments.append(position if type == "uint" else f"uint3{{{position}, 0, 0}}")
        else:
            raise Rejected(f"'{parameter}': the stand-in has no such kernel parameter")
    return arguments, slots
