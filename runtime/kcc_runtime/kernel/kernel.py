"""A kernel as its user calls it: a launch, its adjoint and its tangent."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from kcc_runtime.arrays import Array, Indexed, dlpack
from kcc_runtime.arrays.steps import Opaque, announce, conclude
from kcc_runtime.arrays.tensors import adopted
from kcc_runtime.device import Device
from kcc_runtime.device.threads import current
from kcc_runtime.kernel.fast_path import fast_path
from kcc_runtime.kernel.generics import Generics
from kcc_runtime.kernel.overload import ROLES, Overload
from kcc_runtime.kernel.parameters import Parameters
from kcc_runtime.launch.signature import Signature
from kcc_runtime.memory.view import ArrayView
from kcc_runtime.package import Package
from kcc_runtime.package import manifest as records
from kcc_runtime.package.declarations import declarations, parameter_list

_FORWARD = ("forward",)


def _decline(arguments: Sequence[Any]) -> bool:
    return False


class Kernel:
    """Call it with the kernel's arguments, in order or by name. It is asynchronous unless it writes to NumPy."""

    def __init__(self, package: Package, device: Device, builds: Sequence[records.Kernel]) -> None:
        self._package, self._builds, self.device = package, builds, device
        self.name = self.__name__ = self.__qualname__ = builds[0].name
        self.__doc__ = builds[0].doc or "\n".join(declarations(builds))
        self._overloads: dict[int, Overload] = {}
        self._fast: Callable[[Sequence[Any]], bool] = _decline
        self._has_bundles = any(parameter.bundle for parameter in builds[0].parameters)

    @cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self._builds)

    @cached_property
    def _generics(self) -> Generics:
        return Generics(self._package, self._builds)

    @property
    def __signature__(self) -> inspect.Signature:
        return self._parameters.python_signature()

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this, `help` takes it for a function, and prints its whole signature."""
        return self

    def __repr__(self) -> str:
        listed = ") or (".join(dict.fromkeys(map(parameter_list, self._builds)))
        return f"<kcc {self._builds[0].noun} {self.name}({listed}) on '{self.device}'>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._package.data, self.device, self.name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        if keywords or self._has_bundles:
            picks = keywords and self._picks(keywords)
            flat = self._parameters.flatten(arguments, keywords)
            if picks or not self._fast(flat):
                self._launch(flat, picks)
        elif not self._fast(arguments):
            self._launch(self._parameters.flatten(arguments, keywords), {})

    def _picks(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Takes the generics out of the keywords."""
        return {name: keywords.pop(name) for name in self._generics.keywords if name in keywords}

    def _launch(self, given: Sequence[Any], picks: Mapping[str, Any]) -> None:
        # A tape or a graph outlasts the call, and so needs DLPack's hold on a tensor's memory.
        flat = given if current.recording else adopted(given, self._generics.array_positions, self.device)
        overload = self._overload(flat, picks)
        if fast := overload.fast_paths.get(_FORWARD):
            if self._generics.chosen_by_arrays:
                self._fast = fast
            if fast(flat):
                return
        launch = overload.bind(flat)
        binding, views = launch.binding, launch.views
        launch.perform(overload.program("forward").plan_for(binding, binding.keys, views, launch.numbers).run)
        if len(launch.arrays) < len(binding.shapes):
            self._hand_back(flat, views, [views[place] for place in launch.written])
        elif not fast:
            overload.fast_paths[_FORWARD] = fast_path(overload, "forward", ())

    def grad(self, /, *arguments: Any, grads: Mapping[str, Any] | None = None, **keywords: Any) -> None:
        """Run the adjoint, given the arguments as they were before the launch.

        It adds into the gradient of each read-only array, and turns that of each `mut` array from the gradient of its
        contents after the launch into that of its contents before. `grads` maps arguments' names to their gradients;
        without it, each argument's `.grad` is used.
        """
        picks, flat = self._picks(keywords), self._parameters.flatten(arguments, keywords)
        overload = self._overload(flat, picks)
        if grads is None:
            grads, signature = {}, overload.signature
            for place in signature.differentiable:
                if (
                    isinstance(value := flat[signature.positions[place]], (Array, Indexed))
                    and (grad := value.grad) is not None
                ):
                    grads[signature.arrays[place].name] = grad
            if not grads and not signature.absence("adjoint"):
                overload.bind(flat)
                raise ValueError(
                    f"kernel '{self.name}': no argument has a gradient: pass grads=, or Arrays with requires_grad"
                )
        self._differentiate(overload, "adjoint", flat, grads)

    def jvp(self, /, *arguments: Any, tangents: Mapping[str, Any], **keywords: Any) -> None:
        """Run the kernel, and update the tangents of its `mut` arrays in place. A tangent that is left out is zero."""
        picks, flat = self._picks(keywords), self._parameters.flatten(arguments, keywords)
        self._differentiate(self._overload(flat, picks), "tangent", flat, tangents)

    def _differentiate(self, overload: Overload, kind: str, flat: Sequence[Any], given: Mapping[str, Any]) -> None:
        fast = overload.fast_paths.get((kind, *given)) if type(given) is dict else None
        if fast and fast((*flat, *given.values())):
            return
        launch, program = overload.bind(flat), overload.program(kind)
        derivatives = overload.derivatives(kind, launch, flat, given)
        views = [*launch.views, *derivatives.values()]
        plan = program.plan_for(launch.binding, (*launch.binding.keys, *derivatives), views, launch.numbers)
        changed = {slot.place for slot in program.slots if slot.view.writes and slot.view.role == ROLES[kind]}
        written = [view for (_, place), view in derivatives.items() if place in changed]
        announce(Opaque(views, written, f"the {kind} of kernel '{self.name}': use tape.hvp for second derivatives"))
        if kind == "tangent":
            announce(launch)
            written += (launch.views[place] for place in launch.written)
        plan.run(*views, *launch.numbers)
        conclude()
        self._hand_back((*flat, *given.values()), views, written)
        if not fast and len(derivatives) == len(given) and len(launch.arrays) == len(launch.views):
            overload.fast_paths[kind, *given] = fast_path(overload, kind, [place for _, place in derivatives])

    def _hand_back(self, given: Sequence[Any], views: Collection[ArrayView], written: Collection[ArrayView]) -> None:
        """Synchronise, so that other libraries can safely use their arrays once the call returns."""
        dlpack.hand_back(self.device, given)
        if any(view.layout.device is None for view in written):
            self.device.synchronize()
        elif self.device.driver.shares_host_memory and any(view.layout.device is None for view in views):
            self.device.submit(self.device.driver.wait)

    def _overload(self, flat: Sequence[Any], picks: Mapping[str, Any]) -> Overload:
        return self._overload_number(self._generics.choose(flat, picks) if picks or len(self._builds) > 1 else 0)

    def _overload_number(self, number: int) -> Overload:
        if number not in self._overloads:
            self._overloads[number] = Overload(Signature(self._package, self._builds[number]), self.device)
        return self._overloads[number]


def _unpickle(data: bytes, device: Device, name: str) -> Kernel:
    package = Package(data)
    return Kernel(package, device, package.manifest.builds[name])
