"""The `%%kcc` cell magic, which `%load_ext kcc` adds to IPython."""

from __future__ import annotations

import shlex
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import click
from IPython.core.error import UsageError

from kcc.cli.flags import choice_flags, code_flags, make_options, source_flags
from kcc.diagnostics import Source
from kcc.direct import build_and_load
from kcc_runtime import Error

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell


@click.command("%%kcc", add_help_option=False)
@click.argument("name", required=False)
@click.option("--device", default="auto")
@click.option("--grad", is_flag=True)
@click.option("--forward", is_flag=True)
@click.option("--second", is_flag=True)
@source_flags
@code_flags
@choice_flags
def flags() -> None:
    """Only its parser is used."""


def register(shell: InteractiveShell) -> None:
    def kcc(line: str, cell: str) -> None:
        """Compile the cell. `%%kcc m` names the module `m`; with no name, each kernel becomes a variable.

        It takes `--device`, `--grad`, and the flags of `kcc grad`.
        """
        try:
            shell.user_ns.update(_compiled(cell, **flags.make_context(flags.name, shlex.split(line)).params))
        except click.ClickException as failure:
            raise UsageError(failure.format_message()) from None
        except (Error, ValueError) as failure:
            raise UsageError(str(failure)) from None  # which IPython shows with no traceback

    shell.register_magic_function(kcc, "cell")


def _compiled(cell: str, name: str | None, device: str, **given: Any) -> dict[str, object]:
    if name and not name.isidentifier():
        raise click.UsageError(f"`{name}` cannot be the name of a variable")
    options = make_options(**given)
    options = replace(options, grad=options.grad or options.forward or options.second)
    # The magic's own line is the cell's first.
    module = build_and_load(Source("<cell>", "<cell>", f"\n{cell}"), options, device)
    return {name: module} if name else {kernel: module[kernel] for kernel in module}
