"""Arrays on a device.

An array that owns its memory is a root, and only a root owns a gradient. A view remembers how it was made from its
parent, and its gradient is the same thing done to the parent's.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from numbers import Number
from typing import Any, SupportsIndex

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import ArrayLike, DTypeLike, NDArray

from kcc_runtime.arrays import dlpack
from kcc_runtime.arrays.indexed import Indexed
from kcc_runtime.arrays.showing import contents_text, dtype_text
from kcc_runtime.arrays.steps import Constant, Copy, Fill, Opaque, Reduction, announce, conclude, perform
from kcc_runtime.device import Device, get_device
from kcc_runtime.device.threads import current
from kcc_runtime.launch import numeric, transfer
from kcc_runtime.memory import slicing
from kcc_runtime.memory.overlap import overlaps_itself
from kcc_runtime.memory.view import ArrayView, Shape, allocate, host_view
from kcc_runtime.package.dtypes import DType, checked_dtype, float_paths, gradient_dtype, is_float

_NUMBERS = (Number, np.generic, np.ndarray, list, tuple)
_serials = itertools.count()

Axes = SupportsIndex | Sequence[int] | None


class Array:
    """An array on a device, with NumPy's shapes, strides and dtypes. Make one with `array`, `zeros` or `from_dlpack`.

    Work on it is asynchronous and runs in order. It is hashed by identity.
    """

    __slots__ = ("__weakref__", "_derive", "_grad", "_parent", "_root", "_serial", "_view")

    def __init__(
        self, view: ArrayView, parent: Array | None = None, derive: Callable[[ArrayView], ArrayView] | None = None
    ) -> None:
        if not isinstance(view, ArrayView):
            raise TypeError("make an Array with kcc.array(data), kcc.zeros(shape, dtype) or kcc.from_dlpack(tensor)")
        self._view, self._parent, self._derive, self._serial = view, parent, derive, next(_serials)
        self._root: Array | None = None if parent is None else root_of(parent)
        self._grad: Array | None = None

    @property
    def shape(self) -> Shape:
        return self._view.layout.shape

    @property
    def strides(self) -> Shape:
        """In bytes."""
        return self._view.layout.strides

    @property
    def dtype(self) -> DType:
        return self._view.layout.dtype

    @property
    def device(self) -> Device:
        device = self._view.layout.device
        assert device is not None
        return device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._view.layout.size

    @property
    def nbytes(self) -> int:
        return self._view.layout.nbytes

    @property
    def grad(self) -> Array | None:
        """The gradient, which views share; None without `requires_grad`. That of `f16` and `bf16` is `f32`."""
        if self._parent is None and not current.gradients:
            return self._grad
        stand_ins, array, derivations = current.gradients or {}, self, []
        while array not in stand_ins and array._parent is not None and array._derive is not None:
            derivations.append(array._derive)
            array = array._parent
        grad = stand_ins.get(array, array._grad)
        if grad is None or not float_paths(self.dtype):
            return None
        for derive in reversed(derivations):
            grad = grad._derived(derive)
        return grad

    @grad.setter
    def grad(self, grad: Array | None) -> None:
        if grad is not None:
            if not isinstance(grad, Array):
                raise TypeError(f"a gradient is an Array, not {type(grad).__name__}: use x.grad.assign(data)")
            needed = self.shape, gradient_dtype(self.dtype), self.device
            if (grad.shape, grad.dtype, grad.device) != needed:
                raise ValueError("this array's gradient must have shape {} and dtype {}, on '{}'".format(*needed))
        self._check_gradient_owner(grad is not None)
        self._grad = grad

    @property
    def requires_grad(self) -> bool:
        """Whether it has a `grad`, to which a tape's `backward` adds."""
        return root_of(self)._grad is not None and bool(float_paths(self.dtype))

    @requires_grad.setter
    def requires_grad(self, wanted: bool) -> None:
        if bool(wanted) == self.requires_grad:
            return
        self._check_gradient_owner(wanted)
        self._grad = None
        if wanted:
            # Give the gradient the array's axis order in memory, so that any view of one can be made of the other.
            order = sorted(range(self.ndim), key=lambda axis: -abs(self.strides[axis]))
            order = sorted(order) if self._view.layout.contiguous else order
            view = transfer.zeros(self.device, gradient_dtype(self.dtype), tuple(self.shape[axis] for axis in order))
            self._grad = Array(slicing.transpose(view, tuple(order.index(axis) for axis in range(self.ndim))))

    def _check_gradient_owner(self, wanted: bool) -> None:
        if self._parent is not None:
            raise ValueError("a view shares the gradient of the array that it was made from: set that array's")
        if wanted and not float_paths(self.dtype):
            raise TypeError(f"an array of {self.dtype} has no gradient: only floats do")
        if wanted and overlaps_itself(self._view.layout):
            raise ValueError("an array whose elements share memory has no gradient of its own: copy it first")

    def numpy(self) -> NDArray[Any]:
        """A copy on the host. It waits for the device, and raises what a kernel recorded."""
        self.device.refuse_capture("numpy()")
        data = transfer.read(self._view)
        self.device.synchronize()
        return data

    def item(self) -> Any:
        """The one element, as a Python number."""
        return self.numpy().item()

    def assign(self, data: Array | ArrayLike) -> None:
        """Copy `data` in, broadcasting it. From an `Array` the gradient flows back; from anything else it is cut."""
        target = self._writable_view()
        if isinstance(data, Array):
            if data.dtype != self.dtype:
                raise TypeError(f"cannot assign an Array of {data.dtype} to one of {self.dtype}: use astype")
            data._view.broadcast(self.shape)
            perform(Copy(target, data._view, (self, data)))
        elif np.isscalar(data) or data is None:
            self.fill(data)
        elif _is_recorded_list(data):
            self.assign(array(data, self.dtype, self.device))
        else:
            self.device.refuse_capture("a copy from the host")
            source = _source(data, self.dtype)
            if source.layout.dtype != self.dtype:
                raise TypeError(f"cannot assign a tensor of {source.layout.dtype} to an Array of {self.dtype}")
            source = source.broadcast(self.shape)
            announce(Constant(target, (self,)))
            transfer.copy(target, source)
            conclude()
            dlpack.hand_back(self.device, [data])

    def fill(self, value: ArrayLike) -> None:
        """Set every element to `value`, which may be a vector or matrix for the last axes. It cuts the gradient."""
        target = self._writable_view()
        if value is None or isinstance(value, Array):
            raise TypeError(
                f"cannot fill an array with {type(value).__name__}: fill takes a number, and assign an array"
            )
        if _is_recorded_list(value):
            self.assign(value)
            return
        data = np.array(value, self.dtype)
        is_zero = not data.ndim and not any(data.tobytes())
        pattern = None if is_zero else transfer.constant(self.device, data).broadcast(self.shape)
        perform(Fill(target, pattern, (self,)))

    def _writable_view(self) -> ArrayView:
        if not self._view.layout.writable:
            raise ValueError("this array is read-only")
        if overlaps_itself(self._view.layout):
            raise ValueError("cannot write to a view whose elements share memory")
        return self._view

    def copy(self) -> Array:
        """A C-contiguous copy, through which a tape's gradient flows."""
        return array(self)

    def astype(self, dtype: DTypeLike) -> Array:
        """A copy of another type, converted as a kernel would. A tape's gradient flows through it between floats."""
        new = empty(self.shape, self._numeric(checked_dtype(dtype)), self.device)
        perform(Copy(new._view, self._view, (new, self)))
        return new

    def sum(self, axis: Axes = None, *, keepdims: bool = False, **options: Any) -> Any:
        """An `Array`, made on the device. Integers are summed in 64 bits, and half floats in `f32`."""
        return self._reduced("sum", axis, keepdims, options)

    def min(self, axis: Axes = None, *, keepdims: bool = False, **options: Any) -> Any:
        """An `Array`, made on the device. It has a NaN wherever it met one."""
        return self._reduced("min", axis, keepdims, options)

    def max(self, axis: Axes = None, *, keepdims: bool = False, **options: Any) -> Any:
        """An `Array`, made on the device. It has a NaN wherever it met one."""
        return self._reduced("max", axis, keepdims, options)

    def _numeric(self, dtype: DType) -> DType:
        if self.dtype.names or (dtype.kind == "V" and not is_float(dtype)):
            raise TypeError(
                "a struct or a vector is not a number: take one member, as x['name'], and give a scalar type"
            )
        return dtype

    def _reduced(self, operation: str, axis: Axes, keepdims: bool, options: dict[str, Any]) -> Any:
        if options:  # `np.sum(x)` calls the method with `out`, and gives a result on the host
            return getattr(self.numpy(), operation)(axis, keepdims=keepdims, **options)
        dtype = self._numeric(self.dtype)
        axes = sorted(range(self.ndim) if axis is None else normalize_axis_tuple(_integers([axis]), self.ndim))
        if operation != "sum" and not all(self.shape[each] for each in axes):
            raise ValueError(f"an array of shape {self.shape} has no {operation} along an empty axis")
        shape = tuple(1 if each in axes else extent for each, extent in enumerate(self.shape))
        kept = shape if keepdims else tuple(extent for each, extent in enumerate(shape) if each not in axes)
        new = empty(
            kept, numeric.wide_dtype(dtype) if operation == "sum" and not is_float(dtype) else dtype, self.device
        )
        step = Reduction(operation, axes, slicing.reshape(new._view, shape), self._view, (new, self))
        refusal = f"Array.{operation}, which has no derivative: use atomic_{operation} in a kernel"
        announce(step if operation == "sum" else Opaque([self._view], [new._view], refusal, [self]))
        step.run(step.views)
        conclude()
        return new

    def __copy__(self) -> Array:
        new = empty(self.shape, self.dtype, self.device, self.requires_grad)
        new.assign(self)
        return new

    def __deepcopy__(self, memo: object) -> Array:
        return self.__copy__()

    def _derived(self, derive: Callable[[ArrayView], ArrayView]) -> Array:
        return Array(derive(self._view), self, derive)

    def __getitem__(self, key: object) -> Array:
        """A view, by integers, slices, `None`, `...` or a struct member's name."""
        return self._derived(lambda view: slicing.select(view, key))

    def __setitem__(self, key: object, data: Array | ArrayLike) -> None:
        self[key].assign(data)

    def reshape(self, *shape: SupportsIndex | Sequence[int]) -> Array:
        """A view with another shape. Where NumPy would copy, this raises."""
        extents = _integers(shape)
        return self._derived(lambda view: slicing.reshape(view, extents))

    def transpose(self, *axes: SupportsIndex | Sequence[int]) -> Array:
        order = _integers(axes)
        return self._derived(lambda view: slicing.transpose(view, order))

    @property
    def T(self) -> Array:
        return self.transpose()

    def broadcast_to(self, *shape: SupportsIndex | Sequence[int]) -> Array:
        """A view in which elements repeat. It cannot be written; gradients of the repeats add up."""
        extents = _extents(_integers(shape))
        return self._derived(lambda view: view.broadcast(extents))

    def indexed(self, *indices: Array | ArrayLike | None) -> Indexed:
        """A view for an `indexed` parameter, with one list of indices, or None, for each first axis."""
        return Indexed(self, indices)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __eq__(self, other: object) -> Any:
        """With numbers, it compares on the host, as NumPy does. Two `Array`s are equal only if they are one object."""
        return self.numpy() == other if isinstance(other, _NUMBERS) else NotImplemented

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other if isinstance(other, _NUMBERS) else NotImplemented

    __hash__ = object.__hash__

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an Array becomes a NumPy array by a copy: on the CPU, np.from_dlpack shares it")
        return np.asarray(self.numpy(), dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        return array, (self.numpy(), None, self.device, self.requires_grad)

    def __repr__(self) -> str:
        facts = [f"shape={self.shape}", f"dtype={dtype_text(self.dtype)}", f"device='{self.device}'"]
        facts += ["requires_grad=True"] * self.requires_grad
        if not self.device.capturing:
            facts.insert(0, contents_text(self._view, prefix="Array("))
        return f"Array({', '.join(facts)})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self.device)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        view = self._view
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if dl_device[0] != dlpack.CPU or copy is False:
                raise BufferError(f"an array on '{self.device}' cannot be shared with DLPack's device {dl_device}")
            view = host_view(self.numpy())
        elif copy:
            view = transfer.duplicate(view, self.device)
        return dlpack.export(view, stream, max_version)


def root_of(array: Array) -> Array:
    return array if array._root is None else array._root


def _integers(given: Sequence[Any]) -> Shape:
    return slicing.as_shape(given[0] if len(given) == 1 else given)


def _extents(shape: int | Sequence[int]) -> Shape:
    extents = slicing.as_shape(shape)
    if min(extents, default=0) < 0:
        raise ValueError(f"an array cannot have the shape {extents}")
    return extents


def _is_recorded_list(data: object) -> bool:
    """Whether a tape is recording and `data` is a list with `Array`s, to which a gradient may flow back."""
    return bool(current.tapes) and next(_arrays_in(data), None) is not None


def _arrays_in(data: object, key: Shape = ()) -> Iterator[tuple[Shape, Array]]:
    """The `Array`s in nested lists, each with its indices there."""
    if isinstance(data, Array):
        yield key, data
    elif isinstance(data, list | tuple):
        for index, item in enumerate(data):
            yield from _arrays_in(item, (*key, index))


def _source(data: Any, dtype: DTypeLike | None) -> ArrayView:
    """Data on the host is converted to `dtype`. Python's own numbers become `f32` and `i32`, as literals do."""
    if hasattr(data, "__dlpack__") and not isinstance(data, np.ndarray):
        view = dlpack.borrow(data)
        if not view.layout.in_host_memory:
            return view
        data = view.ndarray()
    host = np.asarray(data, dtype)
    first = data
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if dtype is None and not isinstance(first, np.ndarray | np.generic):
        if host.dtype == np.float64:
            host = host.astype(np.float32)
        elif host.dtype == np.int64 and np.array_equal(host, host.astype(np.int32)):
            host = host.astype(np.int32)
    return host_view(host if host.dtype.isnative else host.astype(host.dtype.newbyteorder("=")))


def empty(
    shape: int | Sequence[int],
    dtype: DTypeLike = np.float32,
    device: Device | str = "auto",
    requires_grad: bool = False,
) -> Array:
    """A new array that holds garbage."""
    element = checked_dtype(dtype)
    new = Array(allocate(get_device(device), element.base, _extents(shape) + element.shape))
    new.requires_grad = requires_grad
    return new


def zeros(
    shape: int | Sequence[int],
    dtype: DTypeLike = np.float32,
    device: Device | str = "auto",
    requires_grad: bool = False,
) -> Array:
    """A new array of zeros."""
    new = empty(shape, dtype, device, requires_grad)
    transfer.clear(new._view)
    return new


def full(
    shape: int | Sequence[int],
    value: ArrayLike,
    dtype: DTypeLike = np.float32,
    device: Device | str = "auto",
    requires_grad: bool = False,
) -> Array:
    """A new array with `value` in every element."""
    new = empty(shape, dtype, device, requires_grad)
    is_copy = not requires_grad and _is_recorded_list(value)
    # Unless it copies `Array`s, hide the fill from tapes: it would cut the gradient of the initial contents.
    with current.replaced(current.tapes if is_copy else (), current.graph):
        new.fill(value)
    return new


def ones(
    shape: int | Sequence[int],
    dtype: DTypeLike = np.float32,
    device: Device | str = "auto",
    requires_grad: bool = False,
) -> Array:
    """A new array of ones."""
    return full(shape, 1, dtype, device, requires_grad)


def zeros_like(like: Array, requires_grad: bool = False) -> Array:
    """A new array of zeros with the shape, dtype and device of `like`."""
    return zeros(like.shape, like.dtype, like.device, requires_grad)


def array(
    data: Array | ArrayLike,
    dtype: DTypeLike | None = None,
    device: Device | str | None = None,
    requires_grad: bool = False,
) -> Array:
    """A copy of `data` on `device`, which is by default that of an `Array`, and otherwise `"auto"`.

    A tape's gradient flows back to an `Array`, or to each in a list, unless the copy has `requires_grad` itself.
    """
    element = None if dtype is None else checked_dtype(dtype).base
    source = data._view if isinstance(data, Array) else _source(data, element)
    layout = source.layout
    if element is not None and element != layout.dtype:
        raise TypeError(f"cannot copy a device's array of {layout.dtype} to {element}: use astype")
    new = empty(layout.shape, layout.dtype, device or layout.device or "auto", requires_grad)
    if isinstance(data, Array) and not requires_grad:
        new.assign(data)
    else:
        transfer.copy(new._view, source)
        dlpack.hand_back(new.device, [data])
        for key, part in _arrays_in(data) if current.tapes and not requires_grad else ():
            if part.dtype == new.dtype:
                new[key].assign(part)
            else:
                refusal = f"a list in which an Array of {part.dtype} became {new.dtype}: use astype"
                announce(Opaque([part._view], [new._view], refusal, [part]))
    return new


def from_dlpack(tensor: object, requires_grad: bool = False) -> Array:
    """An array that shares the memory of another library's tensor, on the CPU or on CUDA."""
    if not hasattr(tensor, "__dlpack__"):
        raise TypeError(f"{type(tensor).__name__} does not support DLPack: copy it with kcc.array")
    shared = tensor if isinstance(tensor, Array) else Array(dlpack.borrow(tensor))
    shared.requires_grad |= requires_grad
    return shared
