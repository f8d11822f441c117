"""The device, and the buffers, libraries and pipelines that it makes.

Methods with Objective-C names follow PyObjC: an underscore for each colon, None for nil, and for a selector with an
`error:` argument, None passed in and a pair of the result and the error returned. All other names are the double's own.
"""

import weakref

from metal_double import compiler, constants
from metal_double.commands import CommandQueue
from metal_double.memory import Pages
from metal_double.rules import NSError, autoreleased, require

MACOS = 15
"""The version of the system, which decides the selectors and language versions that exist."""


class CompileOptions:
    @classmethod
    def alloc(cls):
        return cls()

    def init(self):
        self.mode = constants.MTLMathModeFast
        self.functions = constants.MTLMathFloatingPointFunctionsFast
        self.version = 0
        return self

    def respondsToSelector_(self, selector):
        return hasattr(self, selector.replace(":", "_")) and (MACOS >= 15 or not selector.startswith("setMath"))

    def setFastMathEnabled_(self, fast):
        self.mode = constants.MTLMathModeFast if fast else constants.MTLMathModeSafe
        self.functions = (
            constants.MTLMathFloatingPointFunctionsFast if fast else constants.MTLMathFloatingPointFunctionsPrecise
        )

    def setMathMode_(self, mode):
        require(MACOS >= 15, "`mathMode` came with macOS 15")
        self.mode = mode

    def setMathFloatingPointFunctions_(self, functions):
        require(MACOS >= 15, "`mathFloatingPointFunctions` came with macOS 15")
        self.functions = functions

    def setLanguageVersion_(self, version):
        require(MACOS >= 15 or version < constants.MTLLanguageVersion3_2, "MSL 3.2 came with macOS 15")
        self.version = version


class Device:
    def __init__(self, unified=True, memory=8 << 30):
        self._unified = unified
        self._memory = memory
        self._buffers = weakref.WeakSet()
        self._allocated = 0

    def name(self):
        return "Metal test double"

    def registryID(self):
        """No hardware stands behind it, which is what ranks it below the CPU."""
        return 0

    def supportsFamily_(self, family):
        return family == constants.MTLGPUFamilyMetal3 and MACOS >= 13

    def hasUnifiedMemory(self):
        return self._unified

    def recommendedMaxWorkingSetSize(self):
        return self._memory

    def maxBufferLength(self):
        return self._memory * 3 // 4

    def maxThreadgroupMemoryLength(self):
        return compiler.SHARED_BYTES

    def currentAllocatedSize(self):
        return self._allocated

    def newCommandQueue(self):
        return CommandQueue(self)

    def newBufferWithLength_options_(self, length, options):
        require(0 < length <= self.maxBufferLength(), "a buffer has from one byte to `maxBufferLength`")
        if self.currentAllocatedSize() + length > self._memory:
            return None
        try:
            buffer = Buffer(self, length, options)
        except OSError:
            return None
        self._buffers.add(buffer)
        self._count(length)
        weakref.finalize(buffer, self._count, -length)
        return buffer

    def newLibraryWithSource_options_error_(self, source, options, error):
        require(isinstance(source, str) and error is None, "PyObjC takes a `str`, and None for the error")
        exact = (constants.MTLMathModeSafe, constants.MTLMathFloatingPointFunctionsPrecise)
        require(options and (options.mode, options.functions) == exact, "fast math is on unless it is switched off")
        require(options.version >= constants.MTLLanguageVersion3_0, "the language version must be set, to 3.0 or later")
        major, minor = divmod(options.version, 1 << 16)
        try:
            return Library(compiler.compile_library(source, major * 100 + minor * 10)), None
        except compiler.Rejected as rejected:
            return None, autoreleased(NSError(str(rejected)))

    def newComputePipelineStateWithFunction_error_(self, function, error):
        require(function is not None and error is None, "a pipeline needs a function")
        if function.shared_bytes > compiler.SHARED_BYTES:
            reason = f"threadgroup memory of {function.shared_bytes} bytes exceeds the {compiler.SHARED_BYTES} allowed"
        elif function.stack_bytes > compiler.STACK_BYTES:
            reason = "Compute function exceeds available stack space"
        elif function.most_threads > compiler.MOST_THREADS:
            reason = f"a group has at most {compiler.MOST_THREADS} threads"
        else:
            return Pipeline(self, function), None
        return None, autoreleased(NSError(reason))

    def buffer_at(self, address):
        return next((buffer for buffer in self._buffers if 0 <= address - buffer.gpuAddress() < buffer.length()), None)

    def _count(self, change):
        self._allocated += change


class Buffer:
    def __init__(self, device, length, options):
        self.device = device
        self.pages = Pages(length)
        self.tracked = not options & constants.MTLResourceHazardTrackingModeUntracked
        self.users = set()
        """The command buffers that use it and have not ended."""
        self._length = length
        self._private = options & constants.MTLResourceStorageModePrivate

    def length(self):
        return self._length

    def gpuAddress(self):
        return self.pages.device

    def contents(self):
        return None if self._private else _Contents(self)


class _Contents:
    """What PyObjC makes of a `void*` of unknown length."""

    def __init__(self, buffer):
        self._buffer = buffer

    def as_buffer(self, size):
        require(not self._buffer.users, "the host may not touch a buffer before the work that uses it has completed")
        require(0 <= size <= self._buffer.length(), "the host must stay inside a buffer")
        return self._buffer.pages.view(size)


class Library:
    def __init__(self, functions):
        self._functions = functions

    def newFunctionWithName_(self, name):
        return self._functions.get(name)


class Pipeline:
    def __init__(self, device, function):
        self.device = device
        self.function = function

    def maxTotalThreadsPerThreadgroup(self):
        return self.function.most_threads

    def staticThreadgroupMemoryLength(self):
        return self.function.shared_bytes
