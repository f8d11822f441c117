"""A kernel as its user calls it: a launch, its adjoint and its tangent."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from kcc_runtime import dlpack
from kcc_runtime.arrays import Array
from kcc_runtime.declarations import declarations, parameter_lists
from kcc_runtime.device import Device
from kcc_runtime.dtypes import gradient_dtype
from kcc_runtime.errors import Error
from kcc_runtime.generics import Generics
from kcc_runtime.indexed import Indexed, same_indices
from kcc_runtime.launch import FORWARD, Launch, Overload
from kcc_runtime.package import Package
from kcc_runtime.parameters import Parameters, suggestion
from kcc_runtime.program import Program
from kcc_runtime.schema import Json
from kcc_runtime.signature import ArrayArgument, Binding, Signature
from kcc_runtime.steps import Opaque, announce, conclude
from kcc_runtime.tensors import adopted
from kcc_runtime.threads import current
from kcc_runtime.view import View

_OURS = (Array, Indexed)


def _decline(arguments: Sequence[Any]) -> bool:
    return False


class Kernel:
    """Call it with the kernel's arguments, in order or by name. It is asynchronous unless it writes to NumPy."""

    def __init__(self, package: Package, device: Device, descriptions: Sequence[Json]) -> None:
        self._package, self._descriptions = package, descriptions
        self.device = device
        self.name: str = descriptions[0]["name"]
        self.__name__ = self.__qualname__ = self.name
        self.__doc__ = descriptions[0]["doc"] or "\n".join(declarations(descriptions))
        self._prepared: dict[int, Overload] = {}
        self._repeat: Callable[[Sequence[Any]], bool] = _decline
        self._has_bundles = any(parameter["bundle"] for parameter in descriptions[0]["parameters"])

    @cached_property
    def _parameters(self) -> Parameters:
        return Parameters(self._descriptions[0], self._package.manifest["bundles"])

    @property
    def __signature__(self) -> inspect.Signature:
        return self._parameters.python_signature()

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this, `help` takes it for a function, and prints its whole signature."""
        return self

    def __repr__(self) -> str:
        listed = ") or (".join(parameter_lists(self._descriptions))
        return f"<kcc kernel {self.name}({listed}) on '{self.device}'>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._package.data, self.device, self.name)

    def __call__(self, /, *arguments: Any, **keywords: Any) -> None:
        if keywords or self._has_bundles:
            flat = self._parameters.flatten(arguments, keywords)
            if not self._repeat(flat):
                self._launch(flat)
        elif not self._repeat(arguments):
            self._launch(self._parameters.flatten(arguments, keywords))

    @cached_property
    def _array_positions(self) -> list[int]:
        return [at for at, argument in enumerate(self._descriptions[0]["arguments"]) if argument["shape"] is not None]

    def _launch(self, given: Sequence[Any]) -> None:
        # A tape or a graph outlasts the call, and so needs DLPack's hold on a tensor's memory.
        flat = given if current.recording else adopted(given, self._array_positions, self.device)
        if flat is not given and self._repeat(flat):
            return
        overload = self._overload(flat)
        repeat = overload.shortcuts.get(FORWARD)
        if repeat and repeat is not self._repeat:
            if len(self._descriptions) == 1 or self._generics.chosen_by_arrays:
                self._repeat = repeat
            if repeat(flat):
                return
        binding, program = overload.signature.bind(flat), overload.program("forward")
        announce(Launch(overload, binding))
        try:
            if repeat and current.tapes and not current.graph and repeat(flat, announced=True):
                return
            direct = program.run(binding, binding.views)
        except BaseException:
            written = [binding.views[place] for place in overload.written]
            announce(Opaque((), written, f"a launch of kernel '{self.name}' that failed"))
            raise
        finally:
            conclude()
        if len(binding.arrays) < len(overload.signature.arrays):
            dlpack.hand_back(self.device, flat)
        if binding.has_numpy:
            self._settle([binding.views[place] for place in overload.written])
        elif direct and len(binding.arrays) == len(binding.views):
            overload.learn(FORWARD, binding.views, direct)

    def grad(self, /, *arguments: Any, grads: Mapping[str, Any] | None = None, **keywords: Any) -> None:
        """Run the adjoint, given the arguments as they were before the launch.

        It adds into the gradient of each read-only array, and turns that of each `mut` array from the gradient of its
        contents after the launch into that of its contents before. `grads` maps arguments' names to their gradients;
        without it, each argument's `.grad` is used.
        """
        flat = self._parameters.flatten(arguments, keywords)
        overload = self._overload(flat)
        if grads is None:
            grads = {}
            for argument in overload.signature.arrays:
                value = flat[argument.position]
                if argument.carries_gradient and isinstance(value, _OURS) and (grad := value.grad) is not None:
                    grads[argument.name] = grad
            if not grads and not overload.absence("adjoint"):
                overload.signature.bind(flat)
                raise ValueError(
                    f"kernel '{self.name}': no argument has a gradient: pass grads=, or Arrays with requires_grad"
                )
        self._differentiate(overload, "adjoint", flat, grads)

    def jvp(self, /, *arguments: Any, tangents: Mapping[str, Any], **keywords: Any) -> None:
        """Run the kernel, and update the tangents of its `mut` arrays in place. A tangent that is left out is zero."""
        flat = self._parameters.flatten(arguments, keywords)
        self._differentiate(self._overload(flat), "tangent", flat, tangents)

    def _differentiate(self, overload: Overload, kind: str, flat: Sequence[Any], given: Mapping[str, Any]) -> None:
        repeat = overload.shortcuts.get((kind, *given)) if type(given) is dict else None
        if repeat and repeat((*flat, *given.values())):
            return
        signature = overload.signature
        binding, program = signature.bind(flat), overload.program(kind)
        views = _derivative_views(signature, program, binding, flat, given, "gradient" if kind == "adjoint" else kind)
        places = {slot.place for slot in program.slots if slot.writes and slot.role != "value"}
        written = [view for place, view in views.items() if place in places]
        operands = [*binding.views, *views.values()]
        announce(Opaque(operands, written, f"the {kind} of kernel '{self.name}': use tape.hvp for second derivatives"))
        if kind == "tangent":
            announce(Launch(overload, binding))
            written += (binding.views[place] for place in overload.written)
        direct = program.run(binding, binding.views, lambda slot: (v := views.get(slot.place)) and v.member(slot.path))
        conclude()
        dlpack.hand_back(self.device, (*flat, *given.values()))
        if any(view.layout.device is None for view in operands):
            self._settle(written)
        elif direct and len(binding.arrays) == len(binding.views) and len(views) == len(given):
            overload.learn((kind, *given), operands, direct)

    def _settle(self, written: list[View]) -> None:
        """A NumPy array is its owner's again when the call returns."""
        if any(view.layout.device is None for view in written):
            self.device.synchronize()
        elif self.device.driver.shares_host_memory:
            self.device.submit(self.device.driver.wait)

    def _overload(self, flat: Sequence[Any]) -> Overload:
        number = self._generics.choose(flat) if len(self._descriptions) > 1 else 0
        if number not in self._prepared:
            self._prepared[number] = Overload(self._package, self.device, self._descriptions[number])
        return self._prepared[number]

    @cached_property
    def _generics(self) -> Generics:
        return Generics(self._package, self._descriptions)


def _unpickle(data: bytes, device: Device, name: str) -> Kernel:
    package = Package(data)
    return Kernel(package, device, [kernel for kernel in package.manifest["kernels"] if kernel["name"] == name])


def _derivative_views(
    signature: Signature, program: Program, binding: Binding, flat: Sequence[Any], given: Mapping[str, Any], noun: str
) -> dict[int, View]:
    """The gradients or tangents that a caller gave, by their arguments' places."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
        raise TypeError(f"kernel '{signature.name}': the {noun}s must be a mapping from arguments' names to arrays")
    views = {}
    for name, value in given.items():
        if any(argument.name == name for argument in signature.values):
            raise ValueError(
                f"kernel '{signature.name}': argument '{name}' is passed by value, so it has no {noun}: "
                "declare it as an array with no axes, such as f32[]"
            )
        if name not in signature.places:
            hint = suggestion(name, list(signature.places))
            raise ValueError(f"kernel '{signature.name}' has no array '{name}' to take a {noun}{hint}")
        if value is None:
            continue
        place = signature.places[name]
        argument = signature.arrays[place]
        if not argument.carries_gradient:
            why = "is nograd" if argument.nograd else "holds no floats"
            raise ValueError(signature.complaint(argument, f"{why}, so it has no {noun}"))
        if name not in program.differentiates:
            raise _LeftOut(signature.complaint(argument, f"has no {noun} in this package: name it in --wrt"))
        views[place] = _derivative_view(signature, argument, flat[argument.position], value, noun)
        shape = binding.views[place].layout.shape
        if views[place].layout.shape != shape:
            base = ", its base's," if isinstance(flat[argument.position], Indexed) else ","
            text = f"needs a {noun} of shape {shape}{base} but got shape {views[place].layout.shape}"
            raise ValueError(signature.complaint(argument, text))
    return views


class _LeftOut(Error, ValueError):
    """It is both a wrong argument and something that the package lacks."""


def _derivative_view(signature: Signature, argument: ArrayArgument, primal: object, value: object, noun: str) -> View:
    what = f" for its {noun}"
    if isinstance(value, Indexed):
        if not (isinstance(primal, Indexed) and value.base.ndim == primal.base.ndim and same_indices(primal, value)):
            needs = f"needs a {noun} with the shape of its base, or an indexed view with the same indices"
            raise ValueError(signature.complaint(argument, f"{needs}, but got one with other indices"))
        value = value.base
    view = value._view if isinstance(value, Array) else signature.foreign_view(argument, value, what)
    if view.layout.dtype != gradient_dtype(argument.dtype):
        needs = f"needs a {noun} of dtype {gradient_dtype(argument.dtype)}"
        raise TypeError(signature.complaint(argument, f"{needs}, but got {view.layout.dtype}"))
    signature.check_device(argument, view.layout, what)
    return view
