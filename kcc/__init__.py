"""kcc: an ahead-of-time compiler for differentiable GPU kernels.

Importing it loads only the runtime. The compiler loads when `compile` is first called.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

# The wheel's own runtime matches this compiler, so it comes before one that was installed apart.
if os.path.isdir(_bundled := os.path.join(os.path.dirname(__file__), "_runtime")):
    sys.path.insert(0, _bundled)

import kcc_runtime
from kcc_runtime import *  # noqa: F403

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from kcc_runtime import Device, Module

__version__ = "0.1.0"
__all__ = ["compile"]
__all__ += kcc_runtime.__all__

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in ("torch", "jax"):
            raise AttributeError(f"module 'kcc' has no attribute '{name}'")
        return getattr(kcc_runtime, name)


def compile(
    path_or_source: str | os.PathLike[str],
    grad: bool = False,
    device: str | Device = "auto",
    *,
    defines: Mapping[str, object] | None = None,
    include: Iterable[str | os.PathLike[str]] = (),
    forward: bool = False,
    second: bool = False,
    kernels: Iterable[str] = (),
    wrt: Iterable[str] = (),
    fast_math: bool = False,
    unchecked: bool = False,
    debug: bool = False,
    optimise: bool = True,
    reorder: bool = False,
    cache: bool = True,
    tuning: str | os.PathLike[str] | None = None,
) -> Module:
    """Build a `.k` file, or source text, for one device, and load it. The keywords are the command line's options.

    A fault in the source raises `kcc.Error`, whose text is the diagnostics.
    """
    from kcc import direct
    from kcc.driver.workers import usable_processes
    from kcc.options import Options, caches_by_default, names
    from kcc.progress import progress
    from kcc.tuning import file_for, read_choices

    source = direct.source_of(path_or_source)
    options = Options(
        defines={name: direct.spell(value) for name, value in (defines or {}).items()},
        include=tuple(
            os.fspath(folder) for folder in ([include] if isinstance(include, str | os.PathLike) else include)
        ),
        optimise=optimise,
        fast_math=fast_math,
        reorder=reorder,
        checked=not unchecked,
        debug=debug,
        grad=grad or forward or second,
        forward=forward,
        second=second,
        kernels=names(kernels),
        wrt=names(wrt),
        tuning=read_choices(file_for(source, tuning)),
        processes=usable_processes(),
        cache=cache and caches_by_default(),
    )
    with progress(after=2) as say:
        return direct.build_and_load(source, options, device, say)


def load_ipython_extension(shell: InteractiveShell) -> None:
    """What `%load_ext kcc` calls."""
    from kcc.cli.notebook import register

    register(shell)
