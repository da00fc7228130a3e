#!/usr/bin/env python3
"""Draws docs/ratios.svg from the tables of docs/performance.md."""

import importlib
from pathlib import Path

from measuring import RATIO_CAP

DOCS = Path(__file__).resolve().parents[1] / "docs"
DEVICES = {"H200": "#c2410c", "two CPU cores": "#2a78b5"}


def ratios_after(heading: str) -> dict[str, list[float]]:
    """Each row's ratios, from the first table that has any after this heading."""
    page = (DOCS / "performance.md").read_text()
    blocks = page[page.index(f"# {heading}") :].split("\n\n")
    table = next(block for block in blocks if "| Ratio |" in block)
    header, _, *rows = (line.strip("| ").split(" | ") for line in table.splitlines())
    columns = [column for column, title in enumerate(header) if title == "Ratio"]
    return {row[0]: [float(row[column]) for column in columns] for row in rows}


def main() -> None:
    on_gpu, on_cpu = ratios_after("H200"), ratios_after("Two cores")
    suites = {
        "NumPy programs, with only the import changed": ratios_after("NumPy programs"),
        "Kernels, from C++": {name: on_gpu[name] + on_cpu[name] for name in on_gpu},
    }
    pyplot = importlib.import_module("matplotlib.pyplot")
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln", "font.size": 9})
    figure, panels = pyplot.subplots(2, 1, figsize=(9, 4.2), layout="constrained")
    for panel, (title, ratios) in zip(panels, suites.items(), strict=True):
        for side, (device, colour) in enumerate(DEVICES.items()):
            places = [place + 0.38 * side - 0.19 for place in range(len(ratios))]
            heights = [min(pair[side], RATIO_CAP) - 1 for pair in ratios.values()]
            panel.bar(places, heights, 0.36, bottom=1, color=colour, label=device)
        panel.set_title(title, loc="left")
        panel.set(yscale="log", ylim=(0.4, 1.1 * RATIO_CAP), xlim=(-0.6, len(ratios) - 0.4))
        panel.set_yticks([0.5, 1, 2, 5, RATIO_CAP], ["0.5", "1", "2", "5", f"{RATIO_CAP:g}+"])
        panel.set_xticks(range(len(ratios)), list(ratios), rotation=25, ha="right")
        panel.minorticks_off()
        panel.axhline(1, color="grey", linewidth=0.8)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].legend(ncols=2, frameon=False, loc="lower right", bbox_to_anchor=(1, 0.9))
    figure.supylabel("Times as fast as the best peer")
    figure.savefig(DOCS / "ratios.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
