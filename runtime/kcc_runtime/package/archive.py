"""Reads a `.kmod`. The manifest and every checksum are checked before any code reaches a driver."""

from __future__ import annotations

import hashlib
import io
import os
import zipfile
import zlib
from typing import Any

import msgspec
import numpy as np

from kcc_runtime.errors import Error
from kcc_runtime.package.consistency import Damaged, check
from kcc_runtime.package.dtypes import SCALARS, DType, scalar_dtype
from kcc_runtime.package.manifest import FORMAT, File, Manifest

MOST_UNPACKED_BYTES = 512 << 20
MOST_MANIFEST_BYTES = 32 << 20

_MAGIC = b"PK"

PackageSource = str | os.PathLike[str] | bytes

# What `zipfile` and `msgspec` raise on bytes that are not what they should be.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OSError, RuntimeError, OverflowError)


class _Version(msgspec.Struct):
    format: int


class Package:
    def __init__(self, source: PackageSource) -> None:
        try:
            if isinstance(source, bytes | bytearray | memoryview):
                self.name = "the package"
                self.data = bytes(source)
            else:
                self.name = os.fspath(source)
                self.data = self._read_file()
            if not self.data.startswith(_MAGIC):
                raise Error(f"{self.name} is not a kcc package: make one from a .k file with `kcc build`")
            self._unpack()
        except MemoryError:
            raise Error(f"there is not enough memory to read {self.name}") from None
        self._structs: dict[str, DType] = {}

    def _read_file(self) -> bytes:
        """The file's bytes, or only its first few if it is not a zip file."""
        try:
            with open(self.name, "rb") as file:
                start = file.read(len(_MAGIC))
                if start != _MAGIC:
                    return start
                self._limit("its file", os.fstat(file.fileno()).st_size, MOST_UNPACKED_BYTES)
                return start + file.read()
        except OSError as error:
            raise Error(f"cannot read {self.name}: {error.strerror}") from None

    def _unpack(self) -> None:
        try:
            with zipfile.ZipFile(io.BytesIO(self.data)) as archive:
                self.manifest = self._read_manifest(archive)
                listed = self.manifest.files
                self._limit("its code", sum(file.size for file in listed.values()), MOST_UNPACKED_BYTES)
                self.files = {name: _checked_file(archive, name, file) for name, file in listed.items()}
        except (Damaged, *_UNREADABLE) as error:
            raise Error(f"{self.name} is damaged, so copy it or build it again: {error}") from None

    def _limit(self, what: str, size: int, most: int) -> None:
        if size > most:
            raise Error(f"{self.name} is too large: {what} has {size:,} bytes, and the limit is {most >> 20} MiB")

    def _read_manifest(self, archive: zipfile.ZipFile) -> Manifest:
        entry = _entry(archive, "manifest.json")
        self._limit("its manifest", entry.file_size, MOST_MANIFEST_BYTES)
        self._text = _read(archive, entry)
        if (version := msgspec.json.decode(self._text, type=_Version).format) > FORMAT:
            raise Error(
                f"{self.name} has format {version}, which is newer than this runtime's {FORMAT}: upgrade the runtime, "
                "or build the package with the kcc that matches it"
            )
        check(manifest := msgspec.json.decode(self._text, type=Manifest))
        return manifest

    def json(self) -> Any:
        """The manifest as it was written, with any keys that this runtime does not know."""
        return msgspec.json.decode(self._text)

    def dtype(self, base: str) -> DType:
        """That of a scalar or a struct, by its name."""
        if base in SCALARS:
            return scalar_dtype(base)
        if base not in self._structs:
            struct = self.manifest.structs[base]
            dtype = np.dtype([(x.name, self.dtype(x.type.base), x.type.shape) for x in struct.fields], align=True)
            offsets = [offset for _, offset, *_ in (dtype.fields or {}).values()]
            if dtype.itemsize != struct.size or offsets != [member.offset for member in struct.fields]:
                raise Error(f"{self.name} is damaged, so build it again: struct '{base}' is not laid out as NumPy does")
            self._structs[base] = dtype
        return self._structs[base]


def _entry(archive: zipfile.ZipFile, name: str) -> zipfile.ZipInfo:
    try:
        entry = archive.getinfo(name)
    except KeyError:
        raise Damaged(f"it has no {name}") from None
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Damaged(f"{name} is compressed in an unknown way")
    return entry


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    """Never inflates more than the entry claims to hold."""
    with archive.open(entry) as file:
        return file.read(entry.file_size + 1)


def _checked_file(archive: zipfile.ZipFile, name: str, listed: File) -> bytes:
    entry = _entry(archive, name)
    if entry.file_size != listed.size:
        raise Damaged(f"{name} has {entry.file_size} bytes, and should have {listed.size}")
    data = _read(archive, entry)
    if hashlib.sha256(data).hexdigest() != listed.sha256:
        raise Damaged(f"the checksum of {name} is wrong")
    return data
