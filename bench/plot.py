"""Draws the first table of docs/performance.md, so that the page and its plot cannot disagree."""

from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parents[1] / "docs"
STYLES = {
    "kcc cuda": ("#0b6fb8", "o"),
    "kcc vulkan": ("#7cc0ee", "s"),
    "Warp": ("#d1662b", "D"),
    "Quadrants": ("#777", "^"),
}


def first_table(text):
    lines = takewhile(str.strip, dropwhile(lambda line: not line.startswith("| Workload"), text.splitlines()))
    headings, _, *rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def timing(cell, way):
    """Milliseconds and whether the result was right, or None."""
    parts = cell.split(" / ")
    return (float(parts[way].removesuffix(" ✗")), "✗" not in parts[way]) if parts[way:] and cell else None


def main():
    rows = [row for row in first_table((DOCS / "performance.md").read_text()) if row["hand-tuned"]]
    figure, panels = plt.subplots(1, 2, figsize=(9, 3.4), sharex=True, sharey=True, layout="constrained")
    for way, (panel, title) in enumerate(zip(panels, ("Forward", "Adjoint"), strict=True)):
        for shift, (label, (colour, marker)) in enumerate(STYLES.items()):
            for place, row in enumerate(rows):
                if found := timing(row.get(label, ""), way):
                    ratio, fill = found[0] / timing(row["hand-tuned"], way)[0], colour if found[1] else "white"
                    name = label if (way, place) == (0, 0) else None
                    panel.plot(ratio, place + 0.16 * (shift - 1.5), marker, color=colour, mfc=fill, label=name)
        panel.axvline(1, color="black", linewidth=0.7, zorder=0)
        panel.set(title=title, xscale="log", xlabel="time ÷ hand-tuned CUDA's (hollow: a wrong result)")
        panel.set_yticks(range(len(rows)), [row["Workload"] for row in rows])
        panel.grid(axis="y", color="#eee")
    panels[0].invert_yaxis()
    figure.legend(loc="outside upper center", ncols=len(STYLES), frameon=False)
    figure.savefig(DOCS / "images" / "performance.png", dpi=110)


if __name__ == "__main__":
    main()
