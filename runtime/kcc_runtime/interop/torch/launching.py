"""Makes the tensors that a run needs, and launches it on them, on PyTorch's current stream."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from kcc_runtime.arrays.tensors import tensor_view
from kcc_runtime.interop.call_spec import CallSpec
from kcc_runtime.interop.run import Buffer, Run, find_device, find_run, on_stream
from kcc_runtime.memory.view import UNOWNED, WIDEST_LOAD, ArrayView, Layout, Shape, c_strides, view_of
from kcc_runtime.package.dtypes import DType


def _their_dtype(dtype: DType) -> Any:
    return getattr(torch, dtype.name)


def blank(spec: CallSpec, numbers: Sequence[Any], device: Any, make: Callable[..., Any]) -> list[Any]:
    dtypes, places = spec.signature.dtypes, [place for _, place in spec.wanted]
    return [make(spec.shape(place, numbers), dtype=_their_dtype(dtypes[place]), device=device) for place in places]


def common_device(spec: CallSpec, tensors: Sequence[Any]) -> Any:
    first = tensors[0].device
    for at in range(1, len(tensors)):
        if tensors[at].device != first and (key := spec.given[at])[0] != "part":
            arrays = spec.signature.arrays
            name = "an index array" if key[0] == "index" else f"'{arrays[key[1]].name}'"
            raise ValueError(
                f"kernel '{spec.signature.name}' needs all its tensors on one device, but {name} is on "
                f"{tensors[at].device} and '{arrays[spec.given[0][1]].name}' on {first}"
            )
    return first


class _TensorCall:
    """A run on one of PyTorch's devices."""

    def __init__(self, run: Run, where: Any) -> None:
        self._run, self._where, spec = run, where, run.spec
        self._device = find_device(spec.signature, where.type, where.index or 0)
        self._is_cuda = where.type == "cuda"
        self._buffers = [
            (each.source, *self._prepare(each, x)) for each, x in zip(run.buffers, run.shapes, strict=True)
        ]
        own = [spec.signature.dtypes[place] for _, place in spec.wanted]
        self._results = [
            (at, None if run.buffers[at].dtype == dtype else _their_dtype(dtype))
            for at, dtype in zip(run.results, own, strict=True)
        ]

    def _prepare(self, buffer: Buffer, shape: Shape) -> tuple[Callable[[], Any] | None, Layout | None]:
        """The buffer's allocator (None to use the caller's tensor), and its contiguous layout (None if unknown)."""
        dtype, spec = buffer.dtype, self._run.spec
        if dtype is None:
            return None, None
        layout = view_of(UNOWNED, self._device, 0, dtype, shape, c_strides(shape, dtype)).layout
        if buffer.start == "shared" and dtype == spec.signature.dtypes[buffer.key[1]]:
            return None, None if spec.batch else layout
        make = torch.zeros if buffer.start == "zeros" else torch.empty
        return partial(make, size=shape, dtype=_their_dtype(dtype), device=self._where), layout

    def launch(self, numbers: Sequence[Any], tensors: Any) -> list[Any]:
        device, buffers, views = self._device, [], []
        for source, make, layout in self._buffers:
            tensor = tensors[source] if make is None else make() if source is None else make().copy_(tensors[source])
            address = tensor.data_ptr()
            is_usual = not address % WIDEST_LOAD and tensor.is_contiguous()
            views.append(ArrayView(UNOWNED, address, layout) if layout and is_usual else tensor_view(tensor, device))
            buffers.append(tensor)
        with on_stream(device, torch._C._cuda_getCurrentRawStream(self._where.index) if self._is_cuda else 0):
            self._run.launch(device, views, numbers)
        return [buffers[at] if dtype is None else buffers[at].to(dtype) for at, dtype in self._results]


_launcher = lru_cache(maxsize=4096)(_TensorCall)


def launch(spec: CallSpec, numbers: Sequence[Any], tensors: Sequence[Any]) -> list[Any]:
    return _launcher(find_run(spec, numbers), common_device(spec, tensors)).launch(numbers, tensors)
