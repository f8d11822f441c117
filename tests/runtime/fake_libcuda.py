"""Drives the CUDA driver, through the real bindings, against a `libcuda` that is written here.

The fake keeps memory on the host and runs no code. It notes launches, and does nothing under the wrong context.
`test_cuda.py` builds the library's one native function, and runs this file in a process that finds it.
"""

import ctypes
import gc
import re
import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p

import numpy as np
import pytest

import kcc
from kcc_runtime.device import survey

OUT_OF_MEMORY, WRONG_CONTEXT, BAD_PTX, NOT_READY = 2, 201, 218, 600
OURS, ANOTHERS, CAPTURING, VISITED, POOLS = 0x100, 0x200, 0x400, 0x600, int(sys.argv[1])
functions, memory, launches, modules, graphs, events, waits = {}, {}, [], {}, {}, set(), []


class State(threading.local):
    contexts = ()


thread, busy, streams, pinned = State(), [], [], c_uint(7)


def function(*types, context=True):
    def register(body):
        def checked(*arguments):
            return WRONG_CONTEXT if context and thread.contexts[-1:] != (OURS,) else body(*arguments) or 0

        functions[body.__name__.encode()] = ctypes.CFUNCTYPE(c_int, *types)(checked)
        return body

    return register


def put(kind, address, value):
    kind.from_address(address).value = value


def enqueue(stream, work):
    streams.append(stream)
    if stream in (1, VISITED):
        work()
    else:
        graphs[stream].append(work)


def answer(name, kind, value, *types, context=False):
    """A function that returns a fixed value through its first parameter."""

    def body(out, *_):
        put(kind, out, value)

    body.__name__ = name
    function(c_void_p, *types, context=context)(body)


answer("cuDeviceGetCount", c_int, 1)
answer("cuDriverGetVersion", c_int, 13000)
answer("cuDeviceGet", c_int, 0, c_int)
answer("cuDeviceTotalMem", c_size_t, 1 << 30, c_int)
answer("cuDevicePrimaryCtxRetain", c_void_p, OURS, c_int)
answer("cuDeviceGetDefaultMemPool", c_void_p, 0x300, c_int)
answer("cuEventElapsedTime", c_float, 250, c_void_p, c_void_p, context=True)


@function(c_uint, context=False)
def cuInit(flags):
    assert flags == 0


@function(c_int, c_void_p, context=False)
def cuGetErrorString(error, out):
    put(c_char_p, out, b"it went wrong")


@function(c_void_p, c_int, c_int, context=False)
def cuDeviceGetName(out, size, device):
    ctypes.memmove(out, b"Fake GPU\0junk", 13)


@function(c_void_p, c_int, c_int, context=False)
def cuDeviceGetAttribute(out, attribute, device):
    put(c_int, out, {18: 0, 75: 9, 76: 0, 115: POOLS}[attribute])


@function(c_void_p, context=False)
def cuCtxGetCurrent(out):
    put(c_void_p, out, thread.contexts[-1] if thread.contexts else 0)


@function(c_void_p, context=False)
def cuCtxSetCurrent(context):
    thread.contexts = (*thread.contexts[:-1], context)


@function(c_void_p, context=False)
def cuCtxPushCurrent(context):
    thread.contexts += (context,)


@function(c_void_p)
def cuCtxPopCurrent(out):
    thread.contexts = thread.contexts[:-1]


@function(c_void_p, c_int, c_void_p)
def cuMemPoolGetAttribute(pool, attribute, out):
    put(c_size_t, out, 0)


@function(c_void_p, c_int, c_void_p)
def cuMemPoolSetAttribute(pool, attribute, value):
    assert (attribute, c_size_t.from_address(value).value) == (4, 1 << 27)


@function(c_void_p, c_size_t)
def cuMemPoolTrimTo(pool, size):
    assert POOLS


@function(c_void_p, c_size_t)
def cuMemAlloc(out, size):
    if size + sum(map(len, memory.values())) > 1 << 24:
        return OUT_OF_MEMORY
    block = ctypes.create_string_buffer(size)
    memory[ctypes.addressof(block)] = block
    return put(c_void_p, out, ctypes.addressof(block))


@function(c_void_p, c_size_t, c_void_p)
def cuMemAllocAsync(out, size, stream):
    assert POOLS and stream in (1, VISITED)
    streams.append(stream)
    return cuMemAlloc(out, size)


@function(c_void_p, c_size_t)
def cuMemAllocHost(out, size):
    put(c_void_p, out, ctypes.addressof(pinned))


@function(c_void_p)
def cuMemFree(address):
    del memory[address]


@function(c_void_p, c_void_p)
def cuMemFreeAsync(address, stream):
    streams.append(stream)
    del memory[address]


def copy(target, source, size, stream):
    enqueue(stream, lambda: ctypes.memmove(target, source, size))


for copy.__name__ in ("cuMemcpyHtoDAsync", "cuMemcpyDtoHAsync", "cuMemcpyDtoDAsync"):
    function(c_void_p, c_void_p, c_size_t, c_void_p)(copy)


@function(c_void_p, ctypes.c_ubyte, c_size_t, c_void_p)
def cuMemsetD8Async(target, value, size, stream):
    enqueue(stream, lambda: ctypes.memset(target, value, size))


@function(c_void_p)
def cuStreamSynchronize(stream):
    busy.clear()


@function()
def cuCtxSynchronize():
    busy.clear()
    waits.append("all")


@function(c_void_p, c_void_p)
def cuStreamIsCapturing(stream, out):
    put(c_int, out, 0)


@function(c_void_p, c_uint)
def cuEventCreate(out, flags):
    events.add(event := max(events, default=0) + 1)
    put(c_void_p, out, event)


@function(c_void_p, c_void_p)
def cuEventRecord(event, stream):
    assert event in events


@function(c_void_p)
def cuEventQuery(event):
    return NOT_READY if busy else 0


@function(c_void_p)
def cuEventSynchronize(event):
    busy.clear()


@function(c_void_p)
def cuEventDestroy(event):
    events.remove(event)


@function(c_void_p, c_void_p, c_uint)
def cuStreamWaitEvent(stream, event, flags):
    waits.append(stream)


@function(c_void_p, c_char_p)
def cuModuleLoadData(out, text):
    if b"refused" in text:
        return BAD_PTX
    modules[handle := max(modules, default=0) + 1] = text
    return put(c_void_p, out, handle)


@function(c_void_p, c_char_p, c_uint, ctypes.POINTER(c_int), ctypes.POINTER(c_void_p))
def cuModuleLoadDataEx(out, text, count, options, values):
    assert options[:count] == [5, 6] and values[1] > 100
    ctypes.memmove(values[0], b"line 3: no such thing\0", 22)
    return BAD_PTX


@function(c_void_p, c_void_p, c_char_p)
def cuModuleGetFunction(out, module, name):
    assert b".entry " + name in modules[module]
    put(c_void_p, out, module)


@function(c_void_p)
def cuModuleUnload(module):
    assert not busy
    del modules[module]


@function(c_void_p, *[c_uint] * 7, c_void_p, ctypes.POINTER(c_void_p), c_void_p, context=False)
def cuLaunchKernel(entry, groups, gy, gz, threads, ty, tz, shared, stream, parameters, extra):
    if thread.contexts[-1:] != (OURS,):
        return  # CUDA need not refuse it, and then it is lost on another device's stream
    assert (gy, gz, ty, tz, shared, extra) == (1, 1, 1, 1, 0, None)
    parameter = ctypes.string_at(parameters[0], int(re.search(rb"_param_0(?:\[(\d+)\])?", modules[entry])[1] or 8))
    enqueue(stream, lambda: (busy.append(entry), launches.append((groups, threads, parameter))))


@function(c_void_p, c_uint)
def cuStreamCreate(out, flags):
    assert flags == 1
    put(c_void_p, out, CAPTURING)


@function(c_void_p, c_int)
def cuStreamBeginCapture(stream, mode):
    assert (stream, mode) == (CAPTURING, 2)
    graphs[stream] = []


@function(c_void_p, c_void_p)
def cuStreamEndCapture(stream, out):
    graphs[0x500] = graphs.pop(stream)
    put(c_void_p, out, 0x500)


@function(c_void_p)
def cuStreamDestroy(stream):
    assert stream not in graphs


@function(c_void_p, c_void_p, c_size_t)
def cuGraphInstantiateWithFlags(out, graph, flags):
    graphs[handle := max(graphs) + 1] = graphs[graph]
    put(c_void_p, out, handle)


@function(c_void_p)
def cuGraphDestroy(graph):
    del graphs[graph]


@function(c_void_p)
def cuGraphExecDestroy(graph):
    del graphs[graph]


@function(c_void_p, c_void_p)
def cuGraphLaunch(graph, stream):
    for work in graphs[graph]:
        enqueue(stream, work)


def address(array):
    return struct.pack("<Q", array._view.address)


def check_memory(device):
    data = np.arange(1 << 16, dtype=np.float32)
    x = kcc.array(data, device=device)
    x[:2].fill(0)
    x[2:4].assign(kcc.array(data[7:9], device=device))
    assert x.numpy()[:5].tolist() == [0, 0, 7, 8, 4]
    for _ in range(20):
        kcc.empty(1 << 20, device=device)
    with pytest.raises(kcc.Error, match="out of memory on Fake GPU"):
        kcc.empty(1 << 24, device=device)


def check_launches(device):
    ones = "1, 1, 1, 1, 1, 1, 1, 1"
    lines = "".join(f"x[{number}] = a{number}[{ones.replace('1', '0')}];" for number in range(60))
    wide = ", ".join(f"a{number}: f32[{ones}]" for number in range(60))
    m = kcc.compile(
        f"""kernel fill(x: mut f32[n]) for i in 0..n {{ x[i] = 1; }}
        kernel refused(x: mut f32[]) {{ x[] = 1; }}
        kernel wide({wide}, x: mut f32[n]) {{ {lines} }}""",
        device=device,
    )
    x = kcc.zeros(1000, device=device)
    (step,) = m.manifest["kernels"][0]["programs"]["forward"]["steps"]
    variant = step["code"]["cuda"][0]

    def launch(contexts):
        thread.contexts = contexts
        m.fill(x)
        groups, threads, parameter = launches.pop()
        assert (groups, threads) == (-(-1000 // variant["group_points"]), variant["group_size"])
        assert address(x) in parameter
        return thread.contexts

    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(launch, [(), (OURS,), (ANOTHERS,), ()])) == [(OURS,), (OURS,), (ANOTHERS,), (OURS,)]
    y = kcc.array(np.ones(60, np.float32), device=device)
    with kcc.capture(device) as graph:
        y[1:].fill(0)
        y[2:3].assign(y[:1])
        m.wide(*[x[7].reshape([1] * 8)] * 60, y)
    assert y.numpy().all() and not launches
    graph.replay()
    assert y.numpy()[:4].tolist() == [1, 0, 1, 0]
    block = bytes(memory[int.from_bytes(launches.pop()[2], "little")])
    assert block.count(address(x[7])) == 60 and address(y) in block
    with pytest.raises(kcc.Error, match=r"(?s)INVALID_PTX.*line 3: no such thing"):
        m.refused(x[0])
    assert device.seconds(lambda: m.fill(x)) == 0.25

    x.__dlpack__(stream=0x777)
    assert waits == [0x777]
    m.fill(Lender(x, stream=0x888))
    assert waits == [0x777, 0x888]
    lent, before = kcc.zeros(9, device=device), len(memory)
    borrowed = kcc.from_dlpack(Lender(lent))
    assert (borrowed.device, address(borrowed)) == (device, address(lent))
    m.fill(borrowed)
    at = lent._view.address
    del lent, borrowed
    for _ in range(2):
        device.driver.hold(None)
    assert at in memory and len(memory) == before


def check_other_streams(device):
    for _ in range(2):  # what is borrowed from ourselves is freed in two steps
        gc.collect()
        device.synchronize()
    exposed, ours = kcc.zeros(9, device=device), kcc.zeros(9, device=device)
    exposed.__dlpack__(stream=0x777)
    before = len(memory)
    del waits[:], streams[:], exposed, ours
    with device.lock, device.driver.visit(VISITED):
        kcc.array(np.ones(3), device=device).fill(0)
        survivor = kcc.zeros(9, device=device)
    assert set(streams) == {VISITED} and len(memory) == before + 1 and not waits
    del streams[:], survivor
    kcc.zeros(9, device=device)
    assert set(streams) == {1} and len(memory) == before - 1 and waits == ["all"]
    for word in (0, 5):
        device.driver.watch(kcc.array([word], device=device)._view.storage.memory)
        assert device.driver.alarm == bool(word)
    device.synchronize()
    assert not device.driver.alarm


class Lender:
    def __init__(self, array, stream=1):
        self.__cuda_array_interface__ = {"stream": stream}
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def main():
    @ctypes.CFUNCTYPE(c_void_p, c_char_p)
    def find(name):
        return ctypes.cast(functions[name], c_void_p).value if name in functions else None

    sys.unraisablehook = lambda report: print("the fake refused:", report.object, repr(report.exc_value))
    put(
        c_void_p,
        ctypes.addressof(c_void_p.in_dll(ctypes.CDLL("libcuda.so.1"), "find")),
        ctypes.cast(find, c_void_p).value,
    )
    (found,) = survey(["cuda"]).devices
    assert (found.name, found.adapter.name, found.adapter.kind) == ("cuda", "Fake GPU", "discrete")
    device = kcc.get_device("cuda:0")
    check_memory(device)
    check_launches(device)
    check_other_streams(device)
    gc.collect()
    device.synchronize()
    device.synchronize()
    assert (len(memory), modules, graphs, events) == (1, {}, {}, set())
    print("passed")


if __name__ == "__main__":
    main()
