"""Calls an export's typed functions from NumPy, through `driver.c`, under the sanitizers."""

import math
import os
import subprocess
from pathlib import Path

import numpy as np

from kcc.export import export, interface_of
from kcc_runtime.package import Package
from kcc_runtime.package.dtypes import scalar_dtype
from needs import need

STRICT = ["-Wall", "-Wextra", "-Werror"]
LIBRARIES = ["-lm", "-lpthread", "-ldl"]
STATUSES = ["OK", "BAD_ARGUMENT", "FAULT", "UNAVAILABLE", "OUT_OF_MEMORY", "DRIVER_ERROR"]


class Refused(Exception):
    """The status's name, and the message."""


def environment_for(device):
    # GPU drivers keep memory until the process ends, and CUDA maps addresses that the sanitizer would protect.
    settings = {"ASAN_OPTIONS": "detect_leaks=1" if device == "cpu" else "detect_leaks=0:protect_shadow_gap=0"}
    if os.environ.get("KCC_VULKAN_VALIDATE"):  # it writes its complaints to standard output
        settings["VK_INSTANCE_LAYERS"] = "VK_LAYER_KHRONOS_validation"
    return os.environ | settings


def write_export(package, folder, name):
    for file, text in export(Package(package), name).items():
        (folder / file).write_text(text, encoding="utf-8")


def _arguments(function, parameter):
    return [each for each in function.kernel.arguments if each.name.partition(".")[0] == parameter.source]


def _call(function):
    """C that reads each argument, and makes the call."""
    interface, lines, given = function.interface, [], ["device"]
    for number, parameter in enumerate(function.parameters):
        name, (first, *_) = f"p{number}", _arguments(function, parameter)
        if parameter.bundle:
            lines.append(f"static {interface.bundles[parameter.bundle][0]} {name};")
            for each in _arguments(function, parameter):
                member = f"{name}.{interface.member_path(parameter.bundle, each.name.partition('.')[2])}"
                if each.shape is not None:
                    lines.append(f"{member} = array();")
                elif parameter.role == "value":
                    lines.append(f"take(&{member}, sizeof {member});")
            given.append(f"&{name}")
        elif first.shape is not None:
            lines.append(f"const sim_array *{name} = array();")
            given.append(name)
        else:
            type = interface.types.of(first.type.base).spelling
            lines.append(f"{type} {name}[{math.prod(first.type.shape)}]; take({name}, sizeof {name});")
            given.append("*" * interface.is_copied(first) + name)
    return f"{' '.join(lines)} return {function.name}({', '.join(given)});"


class Host:
    def __init__(self, package, folder):
        self._interface, self._program = interface_of(Package(package), "sim"), folder / "driver"
        write_export(package, folder, "sim")
        cases = "".join(f"case {k}: {{ {_call(x)} }}\n" for k, x in enumerate(self._interface.functions))
        (folder / "calls.h").write_text(f"static sim_status call(int k) {{ switch (k) {{\n{cases}}} abort(); }}\n")
        sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
        sources = [Path(__file__).with_name("driver.c"), folder / "sim.c"]
        command = [need("gcc"), "-std=c99", *STRICT, *sanitizers, "-I", folder, *sources, *LIBRARIES]
        subprocess.run([*command, "-o", self._program], check=True)

    def call(self, device, name, indices=None, **roles):
        """`value`, `grad` and `tangent` each hold arguments by their dotted names. Arrays are updated in place."""
        number, function = next((k, x) for k, x in enumerate(self._interface.functions) if x.name == f"sim_{name}")
        sent, arrays = bytearray(), []

        def numbers(*values):
            sent.extend(np.array(values, np.int64).tobytes())

        def send(array, axes=()):
            if array is None:
                numbers(-1)
                return
            if earlier := [k for k, each in enumerate(arrays) if each is array]:
                numbers(-2, earlier[0])
                return
            arrays.append(array)
            type = next(x.number for x in self._interface.types.all if scalar_dtype(x.name) == array.dtype)
            numbers(type, array.ndim, *array.shape, array.nbytes)
            sent.extend(array.tobytes())
            numbers(len(axes))
            for axis in axes:
                send(None if axis is None else np.array(axis, np.int32))

        for parameter in function.parameters:
            for each in _arguments(function, parameter):
                value = roles[parameter.role].get(each.name)
                if each.shape is not None:
                    send(value, (indices or {}).get(each.name, ()) if parameter.role == "value" else ())
                elif parameter.role == "value":
                    sent.extend(np.array(value, scalar_dtype(each.type.base)).tobytes())

        environment = environment_for(device)
        done = subprocess.run([self._program, device, str(number)], input=sent, capture_output=True, env=environment)
        if done.returncode > 100:
            raise Refused(f"{STATUSES[done.returncode - 100]}: {done.stderr.decode()}")
        assert done.returncode == 0, done.stderr.decode()
        assert len(done.stdout) == sum(array.nbytes for array in arrays), done.stdout
        start = 0
        for array in arrays:
            array[...] = np.frombuffer(done.stdout, array.dtype, array.size, start).reshape(array.shape)
            start += array.nbytes
