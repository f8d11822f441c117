"""Branches and loops inside a CUDA graph. A kernel of one thread hands a flag in memory to the conditional node."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from kcc_runtime.drivers.cuda.api import call, cu

_FIRST_DRIVER = 12040
# With no flag, the condition holds.
_SETTER = b"""
.version 7.0
.target sm_75
.address_size 64

.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);

.visible .entry set_condition(.param .u64 node, .param .u64 flag)
{
    .reg .b64 %handle, %flag;
    .reg .b32 %value;
    .reg .pred %has_flag;
    ld.param.u64 %handle, [node];
    ld.param.u64 %flag, [flag];
    mov.b32 %value, 1;
    setp.ne.u64 %has_flag, %flag, 0;
    @%has_flag ld.u32 %value, [%flag];
    {
        .param .b64 handle;
        .param .b32 value;
        st.param.b64 [handle], %handle;
        st.param.b32 [value], %value;
        call.uni cudaGraphSetConditional, (handle, value);
    }
    ret;
}
"""


def load_setter() -> object:
    """None if the driver has no conditional nodes."""
    if call("cuDriverGetVersion") < _FIRST_DRIVER:
        return None
    text = ctypes.create_string_buffer(_SETTER)
    failed, module = cu.cuModuleLoadData(ctypes.addressof(text))
    return None if failed else call("cuModuleGetFunction", module, b"set_condition")


def _set(stream: object, setter: object, handle: Any, flag: int) -> None:
    parameters = (int(handle), flag), (ctypes.c_uint64, ctypes.c_uint64)
    call("cuLaunchKernel", setter, 1, 1, 1, 1, 1, 1, 0, stream, parameters, 0)


@contextmanager
def body(stream: object, context: object, setter: object, flag: int, repeats: bool) -> Iterator[object]:
    """Adds a node to the graph that `stream` is capturing, and gives a stream that captures the node's body."""
    graph = cu.cuStreamGetCaptureInfo(stream)[3]
    handle = call("cuGraphConditionalHandleCreate", graph, context, 0, 0)
    _set(stream, setter, handle, 0 if repeats else flag)
    # From CUDA 13 on, these three calls also give or take the data of edges.
    before, *edges, count = cu.cuStreamGetCaptureInfo(stream)[4:]
    node, no_edges = cu.CUgraphNodeParams(), [None] * len(edges)
    node.type = cu.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL
    node.conditional.handle, node.conditional.size, node.conditional.ctx = handle, 1, context
    node.conditional.type = getattr(cu.CUgraphConditionalNodeType, f"CU_GRAPH_COND_TYPE_{'WHILE' if repeats else 'IF'}")
    added = call("cuGraphAddNode", graph, before, *no_edges, count, node)
    replaces = int(cu.CUstreamUpdateCaptureDependencies_flags.CU_STREAM_SET_CAPTURE_DEPENDENCIES)
    call("cuStreamUpdateCaptureDependencies", stream, [added], *no_edges, 1, replaces)
    inner = call("cuStreamCreate", int(cu.CUstream_flags.CU_STREAM_NON_BLOCKING))
    try:
        relaxed = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        call("cuStreamBeginCaptureToGraph", inner, node.conditional.phGraph_out[0], None, None, 0, relaxed)
        try:
            yield inner
            if repeats:
                _set(inner, setter, handle, flag)
        finally:
            call("cuStreamEndCapture", inner)
    finally:
        call("cuStreamDestroy", inner)
