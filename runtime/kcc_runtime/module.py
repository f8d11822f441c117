"""A loaded package. Loading checks it; a kernel's code goes to the device when it is first launched."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import Any

from kcc_runtime.bundle import BundleType
from kcc_runtime.device import Device, choose_device
from kcc_runtime.kernel import Kernel
from kcc_runtime.kernel.parameters import suggestion
from kcc_runtime.package import Package, PackageSource
from kcc_runtime.package.declarations import declarations
from kcc_runtime.package.manifest import number


class Names(Mapping[str, Any]):
    """Things that are known both as attributes and as keys."""

    def __init__(self, noun: str, names: Collection[str], make: Callable[[str], Any]) -> None:
        self.__noun, self.__names, self.__make = noun, names, make

    def __getitem__(self, name: str) -> Any:
        if name not in self.__names:
            raise KeyError(f"the module has no {self.__noun} '{name}'{suggestion(str(name), list(self.__names))}")
        return self.__make(name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith(("__", "_Names__")):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    def __iter__(self) -> Iterator[str]:
        return iter(self.__names)

    def __len__(self) -> int:
        return len(self.__names)

    def __dir__(self) -> list[str]:
        return list(self.__names)

    def __repr__(self) -> str:
        return repr(dict(self))


class Module:
    """A package's kernels on one device, as attributes and as keys. One named like an attribute below is only a key."""

    def __init__(self, package: Package, device: Device) -> None:
        manifest, builds = package.manifest, package.manifest.builds
        kernels = {name: Kernel(package, device, each) for name, each in builds.items()}
        vars(self).update((name, kernel) for name, kernel in kernels.items() if not name.startswith("__"))
        self.__package = package
        self.__kernels = Names("kernel", kernels, kernels.__getitem__)
        self.__doc__ = "\n\n".join(
            "\n".join([*declarations(each), textwrap.indent(each[0].doc, "    ")]).rstrip() for each in builds.values()
        )
        vars(self).pop("manifest", None)
        self.device = device
        self.constants = Names("constant", manifest.constants, lambda name: number(manifest.constants[name]))
        self.types = Names(
            "struct or bundle",
            manifest.structs | manifest.bundles,
            lambda name: package.dtype(name) if name in manifest.structs else BundleType(package, device, name),
        )

    @cached_property
    def manifest(self) -> Any:
        return self.__package.json()

    def __getitem__(self, name: str) -> Kernel:
        kernel: Kernel = self.__kernels[name]
        return kernel

    def __getattr__(self, name: str) -> Kernel:
        if name.startswith(("__", "_Module__")):
            raise AttributeError(name)
        raise AttributeError(f"the module has no kernel '{name}'{suggestion(name, list(self))}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.__kernels)

    def __contains__(self, name: object) -> bool:
        return name in self.__kernels

    def __repr__(self) -> str:
        return f"<kcc module on '{self.device}': {', '.join(self)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return load_module, (self.__package.data, self.device.name)


def load_module(source: PackageSource, device: Device | str = "auto") -> Module:
    """Load a `.kmod`, by its path or its bytes. `"auto"` is `KCC_DEVICE`, or the best device that it has code for.

    `cpu` code is native code, so load only packages that you trust.
    """
    package = Package(source)
    return Module(package, choose_device(device, package.manifest.targets, package.name))
