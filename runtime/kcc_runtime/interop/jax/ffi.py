"""A handler for XLA's foreign function interface, through `ctypes`, so that no C compiler is needed.

The structures are the leading fields of those in `xla/ffi/api/c_api.h`, which only ever grow at their ends.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_void_p
from typing import Any, NamedTuple

_VERSION = (0, 1)
_METADATA, _EXECUTE, _UNKNOWN_ERROR = 1, 3, 2
_CREATE_ERROR, _GET_STREAM, _GET_DEVICE = 0, 4, 17
_Call = ctypes.CFUNCTYPE(c_void_p, c_void_p)


def _structure(**fields: Any) -> Any:
    """Most start with their size and a chain of extensions."""
    listed = [("size", c_size_t), ("extension", c_void_p), *fields.items()]
    return type("Structure", (ctypes.Structure,), {"_fields_": listed})


class _Text(ctypes.Structure):
    _fields_ = (("start", c_void_p), ("length", c_size_t))


_Version = _structure(major=c_int32, minor=c_int32)


class _Metadata(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("version", _Version), ("traits", c_int32))


class _Extension(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("type", c_int32), ("next", c_void_p), ("metadata", POINTER(_Metadata)))


_Api = _structure(version=_Version, internal=c_void_p, functions=_Call * (_GET_DEVICE + 1))
_Buffer = _structure(dtype=c_int32, data=c_size_t, rank=c_int64, extents=POINTER(c_int64))
_Buffers = _structure(count=c_int64, types=c_void_p, items=POINTER(POINTER(_Buffer)))
_Attributes = _structure(count=c_int64, types=c_void_p, names=c_void_p, items=POINTER(POINTER(_Text)))
_Frame = _structure(
    api=POINTER(_Api), context=c_void_p, stage=c_int32, operands=_Buffers, results=_Buffers, attributes=_Attributes
)
_NewError = _structure(message=c_char_p, code=c_int32)
_Question = _structure(context=c_void_p, answer=c_size_t)


class Call(NamedTuple):
    text: bytes
    """The call's one attribute."""
    operands: Sequence[tuple[int, tuple[int, ...]]]
    """Each one's address and shape."""
    results: Sequence[tuple[int, tuple[int, ...]]]
    device: int
    stream: int


def handler(run: Callable[[Call], None], on_gpu: bool) -> Any:
    """A C function that XLA can call. What `run` raises becomes XLA's error."""

    def handle(address: int) -> int | None:
        frame = _Frame.from_address(address)
        if frame.extension and (extension := _Extension.from_address(frame.extension)).type == _METADATA:
            metadata = extension.metadata.contents
            (metadata.version.major, metadata.version.minor), metadata.traits = _VERSION, 0
            return None
        try:
            if frame.stage == _EXECUTE:
                text = frame.attributes.items[0].contents
                place = (_ask(frame, _GET_DEVICE), _ask(frame, _GET_STREAM)) if on_gpu else (0, 0)
                buffers = _listed(frame.operands), _listed(frame.results)
                run(Call(ctypes.string_at(text.start, text.length), *buffers, *place))
        except BaseException as failure:  # ctypes would print it, and XLA would go on with garbage
            message = f"{type(failure).__name__}: {failure}".encode(errors="replace")
            error = _NewError(ctypes.sizeof(_NewError), None, message, _UNKNOWN_ERROR)
            return int(frame.api.contents.functions[_CREATE_ERROR](ctypes.addressof(error)))
        return None

    return _Call(handle)


def _listed(buffers: Any) -> list[tuple[int, tuple[int, ...]]]:
    contents = (buffer.contents for buffer in buffers.items[: buffers.count])
    return [(each.data, tuple(each.extents[: each.rank])) for each in contents]


def _ask(frame: Any, function: int) -> int:
    question = _Question(ctypes.sizeof(_Question), None, frame.context, 0)
    if frame.api.contents.functions[function](ctypes.addressof(question)):
        raise RuntimeError("XLA did not say which device and stream the call is on")
    return int(question.answer)
