"""The build cache: one file for each result, named by the hash of all that made it.

A file starts with a checksum and is put in place whole, so builds need no lock. Nothing that goes wrong here is an
error: a result that cannot be read is made again, and one that cannot be written is only not kept.
"""

from __future__ import annotations

import hashlib
import json
import os
import pickle
import re
import secrets
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from kcc_runtime.errors import Error
from kcc_runtime.folders import cache_folder

_DEFAULT_MEGABYTES = 1024
_LEAST_CHARGE = 16 << 10
"""What a small entry counts as, which bounds the number of files."""
_NAME = re.compile(r"[0-9a-f]{64}(\.[0-9a-f]{16}\.tmp)?")
_DIGEST = hashlib.sha256().digest_size


class Entry(NamedTuple):
    used: int
    size: int
    path: str


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=sorted).encode()).hexdigest()


def size_limit() -> int:
    megabytes = os.environ.get("KCC_CACHE_MB") or str(_DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise Error(f"KCC_CACHE_MB is {megabytes!r}, and should be a whole number of megabytes")
    return int(megabytes) << 20


def _checksum(key: str, data: bytes) -> bytes:
    return hashlib.sha256(key.encode() + data).digest()


class Cache:
    def __init__(self, is_on: bool) -> None:
        self.folder: Path | None = None
        self._has_grown = False
        if is_on:
            self._limit = size_limit()
            with suppress(RuntimeError):
                self.folder = cache_folder() / "builds"

    def get(self, key: str) -> Any:
        """None if there is no sound entry."""
        if not self.folder:
            return None
        try:
            stored = (self.folder / key).read_bytes()
        except OSError:
            return None
        if stored[:_DIGEST] != _checksum(key, stored[_DIGEST:]):
            return None
        with suppress(OSError):
            os.utime(self.folder / key)
        return pickle.loads(zlib.decompress(stored[_DIGEST:]))

    def put(self, key: str, result: object) -> None:
        if not self.folder:
            return
        data, draft = zlib.compress(pickle.dumps(result), 1), self.folder / f"{key}.{secrets.token_hex(8)}.tmp"
        self._has_grown = True
        with suppress(OSError):
            try:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft.write_bytes(_checksum(key, data) + data)
                draft.replace(self.folder / key)
            finally:
                draft.unlink(missing_ok=True)

    def entries(self) -> list[Entry]:
        """The cache's files, including partial ones left by killed builds. Other files in the folder are not kcc's."""
        found = []
        with suppress(OSError):
            for file in os.scandir(self.folder) if self.folder else ():
                with suppress(OSError):
                    if _NAME.fullmatch(file.name):
                        found.append(Entry((status := file.stat()).st_mtime_ns, status.st_size, file.path))
        return found

    def trim(self) -> None:
        """Removes the least recently used entries that pass the limit."""
        total = 0
        for entry in sorted(self.entries(), reverse=True) if self._has_grown else ():
            total += max(entry.size, _LEAST_CHARGE)
            if total > self._limit:
                with suppress(OSError):
                    os.unlink(entry.path)
        self._has_grown = False
