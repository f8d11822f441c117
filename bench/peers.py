"""The implementations that are timed. Each holds one workload's arrays, and launches it forwards or backwards."""

import importlib
import json
import re
import shutil
import struct
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from importlib.util import find_spec
from pathlib import Path

import inputs
import numpy as np

import kcc
from kcc.direct import build_and_load
from kcc.options import Options

HERE = Path(__file__).parent
WARP_BUILD = HERE.parent / "build" / "warp"


class Peer(ABC):
    """`args` and `grads` hold its own kind of array. `device` is the kcc device whose clock times it."""

    differentiates = True

    def seconds(self, launch):
        return self.device.seconds(launch)

    def prepare(self, name, work):
        self.name, self.work = name, work
        arrays = {key: value for key, value in work.args.items() if isinstance(value, np.ndarray)}
        self.args = work.args | {key: self.upload(key, value) for key, value in arrays.items()}
        differentiated = (key for key in arrays if key in work.wrt + work.outputs)
        self.grads = {key: self.upload(key, np.zeros_like(arrays[key])) for key in differentiated}
        self.seeds = {key: self.upload(key, value) for key, value in inputs.cotangents(work).items()}

    def has(self, name):
        return True

    def release(self):
        self.args = self.grads = self.seeds = None

    def seed(self):
        for key, value in self.seeds.items():
            self.grads[key].assign(value)

    def download(self, array):
        return np.array(array.numpy())

    @abstractmethod
    def upload(self, key, array): ...

    @abstractmethod
    def forward(self): ...

    @abstractmethod
    def backward(self): ...


class Kcc(Peer):
    """It builds both files of workloads, unless it is given packages."""

    def __init__(self, device, packages=(), **options):
        self.device = kcc.get_device(device)
        modules = [kcc.load_module(package, self.device) for package in packages] or [
            build_and_load(HERE / file, Options(grad=True, **options), self.device)
            for file in ("workloads.k", "held_out.k")
        ]
        self.kernels = {name: module[name] for module in modules for name in module}

    def has(self, name):
        return name in self.kernels

    def upload(self, key, array):
        return kcc.array(array, device=self.device)

    def forward(self):
        self.kernels[self.name](*self.args.values())

    def backward(self):
        self.kernels[self.name].grad(*self.args.values(), grads=self.grads)


class RawCuda(Peer):
    """Kernels launched through CuPy, on the stream that kcc uses too."""

    def __init__(self):
        import cupy

        self.cupy, self.device = cupy, kcc.get_device("cuda")

    def upload(self, key, array):
        return self.cupy.asarray(array)

    def download(self, array):
        return array.get()

    def seed(self):
        for key, value in self.seeds.items():
            self.grads[key][...] = value

    def release(self):
        super().release()
        self.cupy.get_default_memory_pool().free_all_blocks()


def c_scalar(value):
    return {int: np.int32, float: np.float32}.get(type(value), lambda array: array)(value)


class HandTuned(RawCuda):
    def __init__(self):
        super().__init__()
        self.source = (HERE / "hand_tuned.cu").read_text()
        self.module = self.cupy.RawModule(code=self.source, options=("-std=c++17",))
        self.multiprocessors = self.cupy.cuda.Device().attributes["MultiProcessorCount"]

    def has(self, name):
        return f"KERNEL {name}(" in self.source

    def launch(self, suffix, *args):
        n = self.work.grid[0] + 2 * (self.name == "wave")
        threads = {"saxpy": n // 4, "fit": self.multiprocessors * 2048, "wave": n * n}.get(self.name, n)
        block = 128 if self.name == "nbody" else 256
        blocks = n - 2 if self.name + suffix == "wave_clear" else -(-threads // block)
        self.module.get_function(self.name + suffix)((blocks,), (block,), tuple(map(c_scalar, (n, *args))))

    def forward(self):
        self.launch("", *self.args.values())

    def backward(self):
        self.launch("_grad", *self.args.values(), *self.grads.values())
        if self.name in ("wave", "nbody"):
            self.launch("_clear", self.grads[self.work.outputs[0]])


class WarpCuda(RawCuda):
    """Warp's machine code, launched as Warp 1.20 launches it, so that Warp is needed only to build it."""

    def __init__(self):
        super().__init__()
        self.functions = {}
        for file in ("warp_kernels", "warp_held_out"):
            folder = WARP_BUILD / file
            if find_spec("warp"):
                shutil.rmtree(folder, ignore_errors=True)
                command = [sys.executable, HERE / f"{file}.py", folder, self.cupy.cuda.Device().compute_capability]
                subprocess.run(command, check=True, capture_output=True)
            module = self.cupy.RawModule(path=str(next(folder.glob("*.cubin"))))
            shared = json.loads(next(folder.glob("*.meta")).read_text())
            for key, size in shared.items():
                if found := re.fullmatch(r"((\w+)_\w+_cuda_kernel_(forward|backward))_smem_bytes", key):
                    self.functions[found[2], found[3]] = module.get_function(found[1]), size

    def describe(self, key, array):
        if not isinstance(self.work.args[key], np.ndarray):
            return c_scalar(self.args[key])
        if array is None:
            return np.zeros(1, "V56")
        rank = array.ndim - inputs.element_rank(self.name, key)
        pad = (0,) * (4 - rank)
        fields = (array.data.ptr, 0, *array.shape[:rank], *pad, *array.strides[:rank], *pad, rank, 0)
        return np.frombuffer(struct.pack("QQ8iHH4x", *fields), "V56")

    def launch(self, direction, *tables):
        function, shared = self.functions[self.name, direction]
        grid, size = self.work.grid, int(np.prod(self.work.grid))
        packed = struct.pack(f"{len(grid)}I{len(grid) % 2 * 4}xQQ", *grid, size, 1)
        args = [self.describe(key, table.get(key)) for table in tables for key in self.args]
        function((-(-size // 256),), (256,), (np.frombuffer(packed, f"V{len(packed)}"), *args), shared_mem=shared)

    def forward(self):
        self.launch("forward", self.args)

    def backward(self):
        self.launch("backward", self.args, self.grads)


class Quadrants(Peer):
    """On a GPU it is timed on the host, less the time of an empty kernel; and only forwards, as its adjoints take
    minutes to compile and are many times slower than Warp's."""

    def __init__(self, arch, fast_math=False):
        import quadrants

        self.qd, self.device = quadrants, kcc.get_device(arch)
        self.settings = {"arch": getattr(quadrants, arch), "fast_math": fast_math, "enable_fallback": False}
        self.differentiates = arch == "cpu"

    def has(self, name):
        return name in inputs.NAMES

    def prepare(self, name, work):
        self.qd.init(**self.settings, ad_stack_experimental_enabled=self.differentiates, log_level="error")
        self.kernels = importlib.reload(importlib.import_module("quadrants_kernels"))
        self.name, self.work, self.seeds = name, work, inputs.cotangents(work)
        args = {key: np.zeros(value, np.int32) if key == "steps" else value for key, value in work.args.items()}
        self.args = {key: value if np.isscalar(value) else self.upload(key, value) for key, value in args.items()}
        self.grads = {key: self.args[key].grad for key in work.wrt + work.outputs if self.differentiates}
        for gradient in self.grads.values():
            gradient.fill(0)

    def upload(self, key, array):
        qd, rank = self.qd, inputs.element_rank(self.name, key)
        dtype = (qd.f32, self.kernels.VEC3, self.kernels.MAT3)[rank] if array.dtype == np.float32 else qd.i32
        needs_grad = self.differentiates and key in self.work.wrt + self.work.outputs
        made = qd.ndarray(dtype, array.shape[: array.ndim - rank], needs_grad=needs_grad)
        made.from_numpy(array)
        return made

    def download(self, array):
        return array.to_numpy()

    def seed(self):
        for key, value in self.seeds.items():
            self.grads[key].from_numpy(value)

    def seconds(self, launch):
        def timed(work):
            self.device.synchronize()
            start = time.perf_counter()
            work()
            self.qd.sync()
            return time.perf_counter() - start

        return timed(launch) - min(timed(self.kernels.nothing) for _ in range(5))

    def forward(self):
        getattr(self.kernels, self.name)(*self.args.values())

    def backward(self):
        getattr(self.kernels, self.name).grad(*self.args.values())


class WarpCpu(Peer):
    def __init__(self):
        import warp

        warp.config.quiet = True
        import warp_held_out
        import warp_kernels

        self.wp, self.kernels, self.device = warp, vars(warp_kernels) | vars(warp_held_out), kcc.get_device("cpu")

    def has(self, name):
        return name != "layernorm"  # on the CPU, Warp's groups have one thread

    def upload(self, key, array):
        wp = self.wp
        dtype = (wp.dtype_from_numpy(array.dtype), wp.vec3, wp.mat33)[inputs.element_rank(self.name, key)]
        return wp.array(array, dtype=dtype, device="cpu")

    def forward(self):
        self.wp.launch(self.kernels[self.name], self.work.grid, list(self.args.values()), device="cpu")

    def backward(self):
        adjoints = [type(value)() if np.isscalar(value) else self.grads.get(key) for key, value in self.args.items()]
        kernel, args = self.kernels[self.name], list(self.args.values())
        self.wp.launch(kernel, self.work.grid, args, adj_inputs=adjoints, adjoint=True, device="cpu")
