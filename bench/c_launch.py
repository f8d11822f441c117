"""Times a launch through the C export against a bare `cuLaunchKernel` of the same code, on the host's clock."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

SOURCE = "kernel saxpy(a: f32, x: f32[n], y: mut f32[n]) for i in 0..n { y[i] += a * x[i]; }"


def main() -> None:
    kcc, timer = [sys.executable, "-m", "kcc"], str(Path(__file__).resolve().with_suffix(".c"))
    with TemporaryDirectory() as folder:
        Path(folder, "sim.k").write_text(SOURCE)
        for command in (
            [*kcc, "build", "sim.k", "-t", "cuda"],
            [*kcc, "export", "sim.kmod"],
            ["cc", "-O2", "-I.", timer, "-lm", "-lpthread", "-ldl", "-o", "timer"],
            ["./timer"],
        ):
            subprocess.run(command, cwd=folder, check=True)


if __name__ == "__main__":
    main()
