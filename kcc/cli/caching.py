"""`kcc cache`."""

from __future__ import annotations

from pathlib import Path

import click

from kcc.cli.console import size_text
from kcc.driver.cache import Cache, size_limit


@click.command()
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@click.option("--clear", "clears", is_flag=True, help="The same as `clear`.")
def cache(action: str, clears: bool) -> None:
    """Show where the build cache is and how large it is, or clear it."""
    builds = Cache(is_on=True)
    if clears or action == "clear":
        for entry in builds.entries():
            Path(entry.path).unlink(missing_ok=True)
    entries = builds.entries()
    size = size_text(sum(entry.size for entry in entries))
    click.echo(f"{builds.folder or 'no folder'}: {len(entries):,} entries, {size} of at most {size_text(size_limit())}")
