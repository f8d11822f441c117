"""Builds the runtime's own kernels into the two packages that ship with it.

The CPU device needs neither, since NumPy reaches its memory. Metal has no `f64`, so that type has its own package.
"""

from pathlib import Path

from kcc.options import Options
from kcc.pipeline import build

FOLDER = Path(__file__).parent / "kcc_runtime" / "launch" / "support"
PACKAGES = {
    "narrow.kmod": ("bits.k", Options(targets=("cuda", "vulkan", "metal"), checked=False)),
    "wide.kmod": ("numbers.k", Options(targets=("cuda", "vulkan"), checked=False, defines={"real": "f64"})),
}


if __name__ == "__main__":
    for name, (source, options) in PACKAGES.items():
        (FOLDER / name).write_bytes(build(FOLDER / source, options).package)
