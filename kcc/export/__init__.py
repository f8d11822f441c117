"""Writes a package as one C header and one C file, which need only the system's own libraries.

`host/` is the same for every package, but for the prefix of its public names. What is generated is the manifest as
tables, and a typed function for each kernel.
"""

from __future__ import annotations

import re
from importlib.resources import files

from kcc.export.interface import Interface
from kcc.export.spelling import Names, comment
from kcc.export.tables import Tables
from kcc_runtime import Error
from kcc_runtime.package import Package

_PARTS = (
    "host.h", "messages.c", "libraries.c", "numbers.c", "memory.c", "layouts.c", "transfers.c", "reports.c",
    "dispatches.c", "programs.c", "arguments.c", "scripts.c", "cpu.c", "cuda.c", "vulkan.h", "vulkan_queue.c",
    "vulkan_device.c", "devices.c", "arrays.c",
)  # fmt: skip
_PUBLIC = re.compile(r"\b(kcc|KCC)_(?!THREADS)")
_SYSTEM_FEATURES = """\
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef _CRT_SECURE_NO_WARNINGS
#define _CRT_SECURE_NO_WARNINGS
#endif
"""


def export(package: Package, name: str) -> dict[str, str]:
    """Each file's name and text. Every public name starts with `name`."""
    return _Export(package, name).files()


def interface_of(package: Package, name: str) -> Interface:
    return _Export(package, name).interface


class _Export:
    def __init__(self, package: Package, name: str) -> None:
        self._name, parts = name, ("api.h", "tables.h", *_PARTS, "system.c")
        self._host = {part: (files(__name__) / "host" / part).read_text(encoding="utf-8") for part in parts}
        words = set(re.findall(r"\w+", " ".join(self._host.values())))
        clashes = {self._prefixed(word) for word in words if _PUBLIC.match(word)} & words if name != "kcc" else set()
        if not re.fullmatch(r"[A-Za-z](_?[A-Za-z0-9])*", name) or clashes:
            raise Error(f"{name!r} cannot start the names in C: choose another with --name")
        if package.manifest.targets == ("metal",):
            raise Error(f"{package.name} has code only for metal, which the C host lacks: build it for another target")
        self.interface = Interface(package.manifest, Names(name, map(self._prefixed, words)))
        self._tables = Tables(package, self.interface.types)

    def _prefixed(self, text: str) -> str:
        return _PUBLIC.sub(lambda match: f"{self._name if match[1] == 'kcc' else self._name.upper()}_", text)

    def _part(self, name: str) -> str:
        return self._prefixed(self._host[name])

    def files(self) -> dict[str, str]:
        name, guard = self._name, self.interface.names.constant("H")
        definitions = [
            each.definition(self._tables.program(each.kernel, each.kind)) for each in self.interface.functions
        ]
        tables = self._tables.finish()
        notice = comment(
            f"Written by `kcc export`. Compile {name}.c as C99 or C++, and link it with the system's libraries."
        )
        header = [
            f"{notice}\n\n#ifndef {guard}\n#define {guard}\n",
            self._prefixed(f"#define KCC_MAX_RANK {self._tables.most_axes + 1}\n"),
            self._part("api.h"),
            self.interface.declarations(),
            "#ifdef __cplusplus\n}\n#endif\n\n#endif\n",
        ]
        source = [
            f'{notice}\n\n{_SYSTEM_FEATURES}#include "{name}.h"\n',
            self._part("tables.h"),
            tables,
            *map(self._part, _PARTS),
            *definitions,
            self._part("system.c"),
        ]
        return {f"{name}.h": "\n".join(header), f"{name}.c": "\n".join(source)}
