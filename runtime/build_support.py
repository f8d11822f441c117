"""Builds the runtime's own kernels, `support.k`, into the two packages that ship with it.

The CPU device needs neither, since NumPy reaches its memory. Metal has no `f64`, so that type has its own package.
"""

from pathlib import Path

from kcc.options import Options
from kcc.pipeline import build

SOURCE = Path(__file__).parent / "kcc_runtime" / "support.k"
PACKAGES = {
    "support.kmod": Options(targets=("cuda", "vulkan", "metal"), checked=False),
    "support64.kmod": Options(targets=("cuda", "vulkan"), checked=False, defines={"real": "f64"}),
}


if __name__ == "__main__":
    for name, options in PACKAGES.items():
        SOURCE.with_name(name).write_bytes(build(SOURCE, options).package)
