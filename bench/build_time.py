"""Times whole builds: cold and from the cache, beside Warp's, and as a kernel's sizes and length grow."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
RUNS = 5
SIZES = (8, 14, 20, 24, 32, 48, 64, 65, 128)
ADDED = "kernel added(x: f32[n], y: mut f32[n]) for i in 0..n { y[i] = x[i] * x[i]; }\n"


def seconds(*words, cache=None):
    """A whole process. It writes into an empty folder, and by default has an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, *(str(word).replace("OUT", folder) for word in words)]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"KCC_CACHE": cache or folder})
        return time.perf_counter() - start


def long_kernel(lines):
    """Arithmetic, loads and branches, each line depending on those before."""
    shapes = (
        "v = 0.5 * v + x[i, {0} % 8] * w;",
        "w = w * 0.25 + v / (2 + w * w);",
        "if v > {0}.0 {{ v -= w; }}",
        "y[i, {0} % 8] += v * w;",
    )
    body = "\n".join(shapes[line % len(shapes)].format(line // len(shapes)) for line in range(lines))
    return f"kernel long(x: f32[n, 8], y: mut f32[n, 8]) for i in 0..n {{ var v = 0.0; var w = 1.0;\n{body}\n}}"


def grad(path, *flags, cache=None):
    return seconds("-m", "kcc", "grad", path, *flags, "-o", "OUT/built.kmod", cache=cache)


def row(measure, result, target=""):
    print(f"| {measure} | {result} | {target} |", flush=True)


def rebuilds():
    with tempfile.TemporaryDirectory() as folder:
        path, text = Path(folder, "forms.k"), (HERE / "forms.k").read_text()
        edited = text.replace("2 * u[y, x]", "3 * u[y, x]", 1)
        assert edited != text
        times = []
        for version in (text, text, ADDED + text, ADDED + edited):
            path.write_text(version)
            times.append(grad(path, cache=folder))
    cold, *warm = times
    row("`kcc grad forms.k`, cold", f"{cold:.1f} s")
    changes = (("unchanged", 0.03), ("after adding a kernel", 0.15), ("after editing a kernel", 0.15))
    for (change, target), taken in zip(changes, warm, strict=True):
        row(f"...{change} ÷ cold", f"{taken / cold:.3f} ({taken:.1f} s)", target)


def cliffs():
    for file, size in (("quadratic.k", "D"), ("layer.k", "W")):
        for target, limit in (("cuda", "5 s"), ("cpu", "10 s")):
            worst, at = max((grad(HERE / "builds" / file, "-t", target, "-D", f"{size}={n}"), n) for n in SIZES)
            row(f"`kcc grad {file} -t {target}`, the slowest size up to 128", f"{worst:.1f} s, at {at}", limit)


def beside_warp():
    workloads, warp = HERE / "workloads.k", HERE / "warp_kernels.py"
    turns = [(grad(workloads, "-t", "cuda"), seconds(warp, "OUT", 90)) for _ in range(RUNS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    row("`kcc grad workloads.k -t cuda` ÷ Warp's build", f"{ours / theirs:.2f} ({ours:.1f} and {theirs:.1f} s)", 0.5)


def large_files():
    row("`kcc grad ml.k -t cuda`", f"{grad(HERE / 'ml.k', '-t', 'cuda'):.0f} s", "90 s")
    row("`kcc grad` of the rigid-body example", f"{grad(HERE.parent / 'examples/rigid_bodies/kick.k'):.0f} s")
    with tempfile.TemporaryDirectory() as folder:
        for lines in (1250, 2500, 5000):
            (path := Path(folder, "long.k")).write_text(long_kernel(lines))
            row(f"`kcc grad -t cuda`, a kernel of {lines:,} lines", f"{grad(path, '-t', 'cuda'):.1f} s", "linear")


def main():
    for folder in ("kcc", "runtime"):  # pip does this for an installed copy, and has done it for Warp
        compileall.compile_dir(HERE.parent / folder, quiet=1)
    print("\n| Build | Measured | Target |\n|---|---|---|")
    for measure in (rebuilds, cliffs, beside_warp, large_files):
        measure()


if __name__ == "__main__":
    main()
