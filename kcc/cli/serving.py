"""`kcc lsp`."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Any

import click

from kcc.cli.flags import make_options, source_flags
from kcc.diagnostics import error
from kcc.options import TARGETS


@click.command()
@source_flags
@click.option("-t", "--target", type=click.Choice(TARGETS), default="cuda", help="For hovers; the default is cuda.")
@click.option("--stdio", is_flag=True, expose_value=False, help="Changes nothing. Some editors always pass it.")
def lsp(target: str, **flags: Any) -> None:
    """Run the language server, on standard input and output."""
    if not find_spec("pygls"):
        raise error("the language server needs pygls", None, "install kcc with its `lsp` extra")
    from kcc.lsp.requests import serve

    serve(make_options(**flags), target)
