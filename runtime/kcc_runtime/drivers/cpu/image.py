"""Maps an image of native code. Its pages are written first and made executable afterwards, and are never both."""

from __future__ import annotations

import struct

from kcc_runtime.drivers.cpu.system import system
from kcc_runtime.errors import Error

_MAGIC = b"KCCI"
_DAMAGED = "the package's cpu code is damaged; build it again"


class Image:
    """The code stays mapped for as long as this object lives."""

    def __init__(self, contents: bytes) -> None:
        self._offsets = _entries(contents)
        try:
            self._code = system.Executable(contents)
        except OSError as error:
            raise Error(
                f"cannot map the package's cpu code ({error.strerror}); this process must be allowed executable memory"
            ) from None

    def __contains__(self, entry: str) -> bool:
        return entry in self._offsets

    def address(self, entry: str) -> int:
        if entry not in self._offsets:
            raise Error(_DAMAGED)
        return self._code.address + self._offsets[entry]


def _entries(contents: bytes) -> dict[str, int]:
    try:
        magic, count = struct.unpack_from("<4sI", contents)
        table = struct.iter_unpack("<II", contents[8 : 8 + 8 * count])
        offsets = {contents[name : contents.index(0, name)].decode(): offset for name, offset in table}
    except (struct.error, ValueError):
        raise Error(_DAMAGED) from None
    if magic != _MAGIC or any(offset >= len(contents) for offset in offsets.values()):
        raise Error(_DAMAGED)
    return offsets
