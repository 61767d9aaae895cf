"""Draw score against budget from the table of scores in docs/measurements.md.

python -m tests.benchmarks.simulated.plot
"""

from fractions import Fraction
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

DOCS = Path(__file__).resolve().parents[3] / "docs"
FAMILIES = ("sat", "mip", "tri", "solo")


def scores():
    """By tuner: rows of the share of the budget and each family's score, or None."""
    page = (DOCS / "measurements.md").read_text()
    section = page.split("## Simulated solvers")[1].split("\n#")[0]
    rows = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("|")]
    found = {}
    for tuner, share, *cells in rows[2:]:
        figures = [float(cell) if cell.strip() else None for cell in cells[: len(FAMILIES)]]
        found.setdefault(tuner.strip(" `"), []).append((float(Fraction(share)), figures))
    return found


def main():
    figure = Figure(figsize=(9, 2.8), layout="constrained")
    panels = figure.subplots(1, len(FAMILIES), sharey=True)
    for at, (family, axes) in enumerate(zip(FAMILIES, panels, strict=True)):
        for (tuner, rows), marker in zip(scores().items(), "os^vDP", strict=False):
            points = [(share, figures[at]) for share, figures in rows if figures[at] is not None]
            axes.plot([x for x, _ in points], [y for _, y in points], marker=marker, label=tuner)
        axes.set(title=family, xscale="log", ylim=(0, 1))
        axes.set_xticks([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1], ["1/16", "1/8", "1/4", "1/2", "1"])
        axes.minorticks_off()
    panels[0].set_ylabel("score")
    figure.supxlabel("share of the budget", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right upper", frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "guided"}):
        figure.savefig(DOCS / "guided.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
