"""How the benchmarks print their results."""

from pathlib import Path

import click

summary_option = click.option(
    "--summary", type=click.Path(dir_okay=False, path_type=Path), help="Add the summary's rows to this file too."
)


def markdown_row(cells):
    return f"| {' | '.join(cells)} |"


def markdown_heading(headings):
    return f"{markdown_row(headings)}\n{'|---' * len(headings)}|"


def print_markdown(headings, rows):
    print(f"\n{markdown_heading(headings)}", flush=True)
    for row in rows:
        print(markdown_row(row), flush=True)


def number(value):
    return f"{value:.3g}" if value < 999 else f"{value:,.0f}"


def numbers(values):
    return " / ".join(map(number, values))


def worst(ratios):
    """The largest of some named ratios, with its name."""
    name = max(ratios, key=ratios.get)
    return f"{number(ratios[name])} ({name})"


def conclude(rows, wrong, path: Path | None):
    """Prints the summary, and fails if any result was wrong."""
    headings = ["Measure", "Result"]
    if rows:
        print_markdown(headings, rows)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        start = path.read_text() if path.exists() else f"{markdown_heading(headings)}\n"
        path.write_text(start + "".join(f"{markdown_row(row)}\n" for row in rows))
    if wrong:
        raise click.ClickException(f"wrong results: {', '.join(wrong)}")
