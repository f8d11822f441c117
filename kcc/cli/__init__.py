"""The `kcc` command. Its exit status is 0; 1 for a fault in the input; or 2 for a wrong call."""

from __future__ import annotations

import io
import os
import sys

import click

from kcc import __version__
from kcc.cli import (
    building,
    caching,
    devices,
    explaining,
    exporting,
    formatting,
    gradcheck,
    inspecting,
    running,
    serving,
    tuning,
)
from kcc.cli.console import show
from kcc.diagnostics import CompileError, Diagnostic
from kcc_runtime import Error


class _Commands(click.Group):
    """Turns every failure into a message, so that a user never sees a traceback."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except CompileError as failure:
            show(failure.diagnostics)
        except Error as failure:
            show([Diagnostic(str(failure))])
        except OSError as failure:
            show([Diagnostic(f"{failure.filename}: {failure.strerror}" if failure.filename else str(failure))])
        except MemoryError:
            show([Diagnostic("out of memory")])
        except Exception as failure:
            if os.environ.get("KCC_TRACEBACK"):
                raise
            hint = "this is a fault in kcc: please report it, with the traceback that KCC_TRACEBACK=1 prints"
            show([Diagnostic(f"internal error: {type(failure).__name__}: {failure}", hint=hint)])
        raise click.exceptions.Exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120})
@click.version_option(__version__, prog_name="kcc")
def main() -> None:
    """Compile and differentiate GPU kernels ahead of time."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be in a script that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")


for _command in (
    building.build,
    building.grad,
    building.check,
    formatting.fmt,
    explaining.explain,
    running.run,
    tuning.tune,
    exporting.export,
    gradcheck.gradcheck,
    inspecting.inspect,
    devices.devices,
    caching.cache,
    serving.lsp,
):
    main.add_command(_command)
