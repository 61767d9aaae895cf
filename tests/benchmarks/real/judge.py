"""Scores the saved sessions on their scenarios' test instances.

    python -m tests.benchmarks.real.judge RESULTS

A front's score is its hypervolume over that of all fronts merged. Costs are on a log scale, from 0
at the best of the merged front and the default to 1 at their worst, with the reference at 1.1.
Test runs are kept in RESULTS/tested, so a second call pays only for new configurations.
"""

import argparse
import hashlib
import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import moocore
import numpy as np

from tests.benchmarks.real.problem import Problem

MOST_MEMBERS = 5
REFERENCE = 1.1
DEFAULT = "{}"  # no options at all: the spaces' defaults are the solvers' own


def thinned(front, objectives):
    """The ends of the front and members at even ranks between them, as JSON texts."""
    ranked = sorted(front, key=lambda member: [member["costs"][name] for name in objectives])
    ranks = np.linspace(0, len(ranked) - 1, min(len(ranked), MOST_MEMBERS)).round().astype(int)
    return [json.dumps(ranked[rank]["config"], sort_keys=True) for rank in ranks]


def tested(problem, folder, config):
    """The configuration's costs over the test instances, each with the same seed for all."""
    path = folder / f"{hashlib.sha256(config.encode()).hexdigest()[:16]}.json"
    if not path.exists():
        with problem.measurer() as measurer:
            runs = [
                measurer.run(json.loads(config), instance, seed)
                for seed, instance in enumerate(problem.test, start=1)
            ]
        path.write_text(json.dumps({"config": json.loads(config), "runs": runs}))
    return np.mean([problem.costs(run) for run in json.loads(path.read_text())["runs"]], axis=0)


def scorer(points, default):
    """A function that gives a front's share of the hypervolume of all the points."""
    corners = np.vstack([moocore.filter_dominated(points), default])
    best, span = corners.min(axis=0), np.ptp(corners, axis=0)

    def volume(front):
        scaled = (np.reshape(front, (-1, len(best))) - best) / np.where(span > 0, span, 1)
        return moocore.hypervolume(scaled, ref=REFERENCE) if len(front) else 0.0

    return lambda front: volume(front) / volume(points)


def judge(results, scenario, sessions, quarter_of, jobs):
    """Yields a row for the default, and for each tuner at each budget."""
    problem, folder = Problem(scenario), results / "tested" / scenario
    folder.mkdir(parents=True, exist_ok=True)
    fronts = defaultdict(list, {("default", 0): [[DEFAULT]]})
    for session in sessions:
        for stage in session["stages"][0 if session["tuner"] in quarter_of else -1 :]:
            front = thinned(stage["front"], problem.objectives)
            fronts[session["tuner"], stage["budget"]].append(front)
    configs = sorted({config for seeds in fronts.values() for front in seeds for config in front})
    with ThreadPoolExecutor(jobs) as pool:
        points = problem.logs(list(pool.map(partial(tested, problem, folder), configs)))
    point = dict(zip(configs, points, strict=True))
    score = scorer(points, point[DEFAULT])
    for (tuner, budget), seeds in fronts.items():
        scores = [score([point[config] for config in front]) for front in seeds]
        yield {"scenario": scenario, "tuner": tuner, "budget": budget, "scores": scores}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", type=Path)
    parser.add_argument(
        "--quarter-of", nargs="*", default=["guided"], help="tuners also scored at a quarter"
    )
    parser.add_argument("--jobs", type=int, default=2, help="test runs at a time")
    options = parser.parse_args()
    sessions = defaultdict(list)
    for path in sorted(options.results.glob("*-*-*.json")):
        session = json.loads(path.read_text())
        sessions[session["scenario"]].append(session)
    rows = [
        row
        for scenario, saved in sessions.items()
        for row in judge(options.results, scenario, saved, options.quarter_of, options.jobs)
    ]
    (options.results / "scores.json").write_text(json.dumps(rows, indent=1))
    print("| Scenario | Tuner | Budget (s) | Hypervolume | By seed |\n|---|---|---|---|---|")
    for row in rows:
        each = ", ".join(f"{score:.2f}" for score in row["scores"])
        cells = row["scenario"], row["tuner"], f"{row['budget']:g}", f"{np.mean(row['scores']):.2f}"
        print(f"| {' | '.join(cells)} | {each} |")


if __name__ == "__main__":
    main()
