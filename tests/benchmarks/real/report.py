"""Results as a table, and as the plot of the docs.

python -m tests.benchmarks.real.report FOLDER
"""

import json
import sys
from collections import defaultdict
from fractions import Fraction
from math import exp, sqrt
from pathlib import Path
from statistics import fmean, median, variance
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

from tests.benchmarks.overhead.support import print_heading, print_row
from tests.benchmarks.real import tasks

_PLOT = Path(__file__).resolve().parents[3] / "docs" / "speed-up.svg"
_PLOTTED = {
    "paretune": "Paretune",
    "no-prior": "Paretune without priors",
    "optuna": "Optuna",
    "smac": "SMAC",
    "irace": "irace",
}


class Result(NamedTuple):
    task: str
    tuner: str
    share: str
    seed: int
    score: float
    solves: float
    own_seconds: float
    changes: int

    @property
    def key(self):
        return self[:4]


def read_results(folder):
    files = Path(__file__).with_name("peers.jsonl"), folder / "results.jsonl"
    lines = (line for file in files if file.exists() for line in file.read_text().splitlines())
    return list({each.key: each for each in (Result(**json.loads(x)) for x in lines)}.values())


def grouped(suite, results):
    """By tuner and share, and then by task."""
    by_name, groups = {task.name: task for task in suite}, defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.task in by_name:
            groups[result.tuner, result.share][by_name[result.task]].append(result)
    return groups


def mean_score(by_task, kinds):
    """Tasks count alike. The standard error is that of the seeds."""
    rows = [[each.score for each in row] for task, row in by_task.items() if task.kind in kinds]
    if not rows:
        return None
    error = sqrt(sum(variance(row) / len(row) for row in rows if len(row) > 1)) / len(rows)
    return fmean(map(fmean, rows)), error


def print_table(suite, results):
    factors = [kind for kind in tasks.SOLVES if kind != "front"]
    print_heading("Tuner", "Budget", "Sessions", "Speed-up", "Error", *tasks.SOLVES, "Changes")
    for (tuner, share), by_task in sorted(grouped(suite, results).items()):
        rows = [each for row in by_task.values() for each in row]
        mean, error = mean_score(by_task, factors) or (0, 0)
        cells = [
            f"{(exp if kind in factors else float)(found[0]):.2f}" if found else ""
            for kind in tasks.SOLVES
            for found in [mean_score(by_task, [kind])]
        ]
        changes = median(each.changes for each in rows)
        print_row(tuner, share, len(rows), f"{exp(mean):.2f}", f"{error:.0%}", *cells, changes)


def plot(results):
    figure = Figure(figsize=(6.5, 3.2), layout="constrained")
    axes, groups = figure.subplots(), grouped(tasks.SET_ASIDE, results)
    for (tuner, label), marker in zip(_PLOTTED.items(), "os^vx", strict=True):
        points = sorted(
            (float(Fraction(share)), exp(mean_score(by_task, set(tasks.SOLVES) - {"front"})[0]))
            for (name, share), by_task in groups.items()
            if name == tuner and share != "cplex"
        )
        axes.plot(*zip(*points, strict=True), marker=marker, fillstyle="none", label=label)
    axes.set(xscale="log", ylim=(1, None), xlabel="share of the budget", ylabel="speed-up")
    axes.set_xticks([1 / 16, 1 / 8, 1 / 4, 1 / 2, 1], ["1/16", "1/8", "1/4", "1/2", "1"])
    axes.minorticks_off()
    figure.legend(loc="outside right upper", frameon=False)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "speed-up"}):
        figure.savefig(_PLOT, metadata={"Date": None})


if __name__ == "__main__":
    found = read_results(Path(sys.argv[1]))
    print_table(tasks.SET_ASIDE, found)
    plot(found)
