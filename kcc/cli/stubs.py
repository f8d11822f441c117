"""A `.pyi` file for a package, so that an editor completes kernel names and arguments."""

from __future__ import annotations

import keyword
from collections.abc import Iterator, Mapping, Sequence

from kcc_runtime.kernel.parameters import defaults, python_name
from kcc_runtime.package.declarations import declarations, parameter_list
from kcc_runtime.package.manifest import Argument, Bundle, Kernel, Manifest

_HEADER = '''\
"""The kernels of a kcc package. Use it as `m = typing.cast("Kernels", kcc.load_module(...))`."""

from collections.abc import Mapping
from typing import Any

import numpy

from kcc_runtime import Kernel, Module
from kcc_runtime.bundle import BundleType
from kcc_runtime.module import Names
'''
_KEYS_ONLY = ("device", "manifest", "constants", "types")
_SCALARS = {"bool": "bool"} | dict.fromkeys(("f16", "bf16", "f32", "f64"), "float")
_NARROWS = "  # type: ignore[override, unused-ignore]"


def stubs(manifest: Manifest) -> str:
    kernels = {name: builds for name, builds in manifest.builds.items() if _is_name(name) and name not in _KEYS_ONLY}
    constants = {name: type(value).__name__ for name, value in manifest.constants.items()}
    types = dict.fromkeys(manifest.structs, "numpy.dtype[Any]") | dict.fromkeys(manifest.bundles, "BundleType")

    lines = [_HEADER]
    for name, builds in kernels.items():
        lines += _kernel_class(name, builds, manifest.bundles)
    # The manifest has infinities as strings.
    lines += _names_class("_Constants", {n: {"str": "float", "list": "Any"}.get(t, t) for n, t in constants.items()})
    lines += _names_class("_Types", types)
    lines += ["class Kernels(Module):", *(f"    {name}: _{name}_kernel" for name in kernels)]
    return "\n".join([*lines, "    constants: _Constants", "    types: _Types", ""])


def _is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name) and not name.startswith("__")


def _names_class(name: str, members: dict[str, str]) -> list[str]:
    listed = [f"    {key}: {type}" for key, type in members.items() if _is_name(key) and not hasattr(Mapping, key)]
    return [f"class {name}(Names):", *(listed or ["    ..."]), ""]


def _kernel_class(name: str, builds: Sequence[Kernel], bundles: Mapping[str, Bundle]) -> Iterator[str]:
    kernel, parameters = builds[0], ", ".join(_parameters(builds))
    yield f"class _{name}_kernel(Kernel):"
    taken = {*kernel.dimensions, *(parameter.name for parameter in kernel.parameters)}
    picks = "".join(f", {x}: int | str = ..." for x in kernel.generics if x not in taken and _is_name(x))
    yield f"    def __call__({parameters}{picks and ', *'}{picks}) -> None:{_NARROWS}"
    yield "        " + repr(
        "\n".join([kernel.doc, "", *declarations(builds), *_bundle_declarations(kernel, bundles)]).strip()
    )
    extras = ("grad", "adjoint", "grads", " | None = ..."), ("jvp", "tangent", "tangents", "")
    for method, program, extra, default in extras:
        if program in kernel.programs.built and extra not in taken:
            keywords = f"{extra}: Mapping[str, Any]{default}{picks}"
            yield f"    def {method}({parameters}, *, {keywords}) -> None: ...{_NARROWS}"
    yield ""


def _bundle_declarations(kernel: Kernel, bundles: Mapping[str, Bundle]) -> list[str]:
    names = [parameter.bundle for parameter in kernel.parameters]
    for name in names:  # it grows by the bundles inside these
        names += [each.bundle for each in bundles[name].parameters if each.bundle not in names] if name else []
    return [f"bundle {name} {{ {parameter_list(bundles[name])} }}" for name in dict.fromkeys(names) if name]


def _parameters(builds: Sequence[Kernel]) -> list[str]:
    """A keyword gets an underscore. Any other name that Python cannot spell is passed by position."""
    arguments = [{argument.name: argument for argument in build.arguments} for build in builds]
    names = [parameter.name for parameter in builds[0].parameters]
    listed, by_position, given = ["__self"], 1, defaults(builds)
    required = max((place for place, name in enumerate(names, 2) if name not in given), default=0)
    for place, name in enumerate(names, 2):
        annotation = " | ".join(dict.fromkeys(_annotation(each.get(name)) for each in arguments))
        if not _is_name(name := python_name(name, names)):
            name, by_position = f"__{place}", place
        listed.append(f"{name}: {annotation}" + " = ..." * (place > required))
    return [*listed[:by_position], "/", *listed[by_position:]]


def _annotation(argument: Argument | None) -> str:
    if argument is None or argument.shape is not None or argument.type.shape:
        return "Any"
    base = argument.type.base
    return _SCALARS.get(base, "int" if base[0] in "iu" and base[1:].isdigit() else "Any")
