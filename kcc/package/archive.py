"""The zip file. Nothing in it depends on the time, the folder or the machine."""

from __future__ import annotations

import io
import json
import os
import secrets
import shutil
import zipfile
from collections.abc import Mapping
from pathlib import Path

from kcc.diagnostics import error
from kcc_runtime.package.archive import MOST_MANIFEST_BYTES, MOST_UNPACKED_BYTES


def manifest_text(manifest: Mapping[str, object], indent: int | None = None) -> str:
    return json.dumps(manifest, indent=indent, allow_nan=False) + "\n"


def pack(manifest: Mapping[str, object], files: Mapping[str, bytes]) -> bytes:
    text, data = manifest_text(manifest).encode(), io.BytesIO()
    sizes = ("manifest", len(text), MOST_MANIFEST_BYTES), ("code", sum(map(len, files.values())), MOST_UNPACKED_BYTES)
    for part, size, most in sizes:
        if size > most:
            message = f"the package's {part} would have {size:,} bytes, and a runtime loads at most {most >> 20} MiB"
            raise error(message, None, "split the kernels between packages, or build for fewer targets")
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in {"manifest.json": text, **files}.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return data.getvalue()


def write_whole(path: Path, data: bytes) -> None:
    """Replace a file all at once, so that a failure or an interrupt leaves the old one."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        path.write_bytes(data)
        return
    path = Path(os.path.realpath(path))
    temporary = path.with_name(f".kcc-{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
