"""The status record, in which kernels leave their first fault and their printed lines."""

from __future__ import annotations

import ctypes
import struct
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from kcc_runtime.drivers.interface import Driver
from kcc_runtime.errors import Error
from kcc_runtime.package.dtypes import scalar_dtype
from kcc_runtime.package.manifest import Site

_SIZE, _VALUES, _LOG = 1 << 20, 8, 512
_HEADER = struct.Struct("<II496xI")
_LINE = struct.Struct("<II")


class Status:
    """The device's lock is held around every call."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.memory = driver.allocate(_SIZE)
        driver.clear(self.memory, 0, _LOG)
        self._is_host_memory = driver.shares_host_memory
        self._header = np.empty(_LOG, np.uint8)
        if self._is_host_memory:
            self._header = np.asarray((ctypes.c_uint8 * _LOG).from_address(self.memory.address))
        self._bytes = self._header.data
        self._tags: dict[tuple[str, Sequence[Site]], int] = {}
        self._reporters: list[tuple[str, Sequence[Site]]] = [("", ())]

    def tag(self, owner: str, sites: Sequence[Site]) -> int:
        """The number that identifies a dispatch in reports. Tags are never freed: a report may outlive its module."""
        if not sites:
            return 0
        tag = self._tags.setdefault((owner, sites), len(self._reporters))
        if tag == len(self._reporters):
            self._reporters.append((owner, sites))
        return tag

    def report(self) -> None:
        """Print the lines and raise the fault that finished work has left, and make room for more."""
        if not self._is_host_memory:
            self._driver.download(self.memory, 0, self._header)
        number, tag, words = _HEADER.unpack_from(self._bytes)
        if not number and not words:
            return
        header, log = self._header.tobytes(), np.empty(min(8 * words, _SIZE - _LOG), np.uint8)
        if words:
            self._driver.download(self.memory, _LOG, log)
        self._driver.clear(self.memory, 0, _LOG)
        self._print(log.tobytes())
        if 8 * words > log.size:
            print("kcc: some printed lines were dropped; synchronise more often to see them all", file=sys.stderr)
        if number:
            owner, site = self._site(number, tag)
            raise fault(owner, site, _values(site, header, _VALUES))

    def _site(self, number: int, tag: int) -> tuple[str, Site]:
        owner, sites = self._reporters[tag if tag < len(self._reporters) else 0]
        if number > len(sites):
            raise Error("a kernel wrote over the status record: build without --unchecked to find the wrong index")
        return owner, sites[number - 1]

    def _print(self, log: bytes) -> None:
        start = 0
        while start < len(log):
            number, tag = _LINE.unpack_from(log, start)
            if not number:
                return
            owner, site = self._site(number, tag)
            end = start + 8 + 8 * len(site.values)
            if end > len(log):
                return
            line = filled(site, _values(site, log, start + 8))
            if site.warns:
                warnings.warn(f"{_where(owner, site)}: {line}", RuntimeWarning, stacklevel=4)
            else:
                print(line)
            start = end


def _values(site: Site, data: bytes, start: int) -> list[Any]:
    types = enumerate(site.values)
    return [np.frombuffer(data, scalar_dtype(type), 1, start + 8 * place)[0] for place, type in types]


def filled(site: Site, values: Sequence[Any]) -> str:
    """The site's text, with `values`, which are NumPy scalars, in its gaps."""
    return "".join(text + value for text, value in zip(site.text, [*map(_spell, values), ""], strict=False))


def _spell(value: Any) -> str:
    return str(value).lower() if isinstance(value, np.bool_) else str(value)


def _where(owner: str, site: Site) -> str:
    place = f"{at.file}:{at.line}:{at.column}: " if (at := site.position) else ""
    return place + owner


def fault(owner: str, site: Site, values: list[Any]) -> Exception:
    where, text = _where(owner, site), "".join(site.text)
    match site.kind:
        case "index":
            rank = len(values) // 2
            index = str(values[0]) if rank == 1 else str(tuple(map(int, values[:rank])))
            shape = tuple(map(int, values[rank:]))
            return IndexError(f"{where}: index {index} is out of range for '{text}', which has shape {shape}")
        case "assert":
            return IndexError(f"{where}: assertion failed" + (f": {text}" if text else ""))
        case "extent":
            return ValueError(f"{where}: {filled(site, values).replace('`', chr(39))}")
        case "race":
            cell = f"{text}[{', '.join(map(str, values))}]"
            return IndexError(f"{where}: race on {cell}: one thread writes it, and another reads or writes it")
    return Error(
        f"{where}: the device ended a loop early, so the results are wrong. Software Vulkan allows a thread only "
        "65,535 iterations: use the device 'cpu' or a GPU"
    )
