"""A device that runs the arm64 image under qemu, as a static program of a few instructions around it."""

import ctypes
import struct
import subprocess

import numpy as np

from kcc_runtime.device import Device
from kcc_runtime.drivers.cpu import CpuDriver
from kcc_runtime.drivers.interface import Adapter, Routine

IMAGE, DATA, PAGE = 0x40_0000, 0x1000_0000, 0x10000
WRITE, EXIT = 64, 93


def program(image, data, workspace, calls):
    """An ELF file that makes the calls, and then prints its data. The workspace lies after that."""
    code = []

    def load(register, number):
        parts = ((number >> 16 * part & 0xFFFF, part) for part in range(4))  # movz, and then movk
        code.extend((0xF2800000 if part else 0xD2800000) | part << 21 | bits << 5 | register for bits, part in parts)

    for target, *arguments in calls:
        for register, number in [*enumerate(arguments), (9, target)]:
            load(register, number)
        code.append(0xD63F0120)  # blr x9
    for call, *arguments in ((WRITE, 1, DATA, len(data)), (EXIT, 0)):
        for register, number in [*enumerate(arguments), (8, call)]:
            load(register, number)
        code.append(0xD4000001)  # svc 0

    image += bytes(-len(image) % 4)
    text = image + struct.pack(f"<{len(code)}I", *code)
    text += bytes(-len(text) % PAGE)
    head = struct.pack("<4sBBB9xHHIQQQIHHH6x", b"\x7fELF", 2, 1, 1, 2, 183, 1, IMAGE + len(image), 64, 0, 0, 64, 56, 2)
    head += struct.pack("<IIQQQQQQ", 1, 5, PAGE, IMAGE, IMAGE, len(text), len(text), PAGE)
    head += struct.pack("<IIQQQQQQ", 1, 6, PAGE + len(text), DATA, DATA, len(data), len(data) + workspace, PAGE)
    return head.ljust(PAGE, b"\0") + text + data


class EmulatedRoutine(Routine):
    max_points = (1 << 31) - 1

    def __init__(self, driver, code):
        self.driver, self.code = driver, code
        (count,) = struct.unpack_from("<I", code.file, 4)
        table = struct.iter_unpack("<II", code.file[8 : 8 + 8 * count])
        name = code.entry.encode() + b"\0"
        self.entry = IMAGE + next(offset for at, offset in table if code.file.startswith(name, at))

    def dispatch(self, block, points, memories):
        """Moves the memories into the program's data, with the block's addresses to match, and runs two tasks."""
        original = np.frombuffer(block, np.uint64)
        data, words, places = bytearray(), original.copy(), []
        for memory in dict.fromkeys(memories):
            inside = (original >= memory.address) & (original < memory.address + max(memory.size, 1))
            words[inside] = original[inside] - np.uint64(memory.address) + np.uint64(DATA + len(data))
            places.append((memory.address, len(data), memory.size))
            data += ctypes.string_at(memory.address, memory.size) + bytes(-memory.size % 256 + 256)
        block_address = DATA + len(data)
        data += words.tobytes() + bytes(-len(block) % 64)
        task = (self.entry, block_address, DATA + len(data))
        calls = [(*task, points // 3, points, 0), (*task, 0, points // 3, 1)]
        self.driver.path.write_bytes(program(self.code.file, bytes(data), self.code.workspace, calls))
        self.driver.path.chmod(0o700)
        after = subprocess.run([self.driver.qemu, self.driver.path], stdout=subprocess.PIPE, check=True).stdout
        assert len(after) == len(data)
        for address, start, size in places:
            ctypes.memmove(address, after[start : start + size], size)


class EmulatedDriver(CpuDriver):
    shares_host_memory, binds_memory = False, True

    def __init__(self, qemu, path):
        super().__init__(frozenset({"arm64"}))
        self.qemu, self.path = qemu, path

    def load(self, code):
        return EmulatedRoutine(self, code)


def emulated_device(qemu, folder):
    return Device("cpu:64", Adapter("qemu", "cpu", 1 << 30, lambda: EmulatedDriver(qemu, folder / "program")))
