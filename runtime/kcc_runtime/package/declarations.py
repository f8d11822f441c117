"""A kernel's declaration much as source writes it, for `help` and for editors."""

from __future__ import annotations

from collections.abc import Sequence

from kcc_runtime.package.manifest import Bundle, Kernel


def parameter_types(owner: Kernel | Bundle) -> dict[str, str]:
    types = {argument.name: argument.declared for argument in owner.arguments}
    changed = {argument.name.partition(".")[0] for argument in owner.arguments if argument.mut}
    return {
        each.name: "mut " * (each.name in changed) + each.bundle if each.bundle else types[each.name]
        for each in owner.parameters
    }


def parameter_list(owner: Kernel | Bundle) -> str:
    return ", ".join(f"{name}: {type}" for name, type in parameter_types(owner).items())


def declarations(builds: Sequence[Kernel]) -> list[str]:
    return list(dict.fromkeys(f"{build.noun} {build.name}({parameter_list(build)})" for build in builds))
