"""How far a configuration's runs have got at each time. It is kept with the session."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from paretune.daemon.arrays import Floats
from paretune.daemon.search.problem import Case, Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config

_STEPS = 120
_MOST_CURVES = 200  # of one configuration, that are read
_NO_SOLUTION_GAP = 100.0


class OverTime(Struct):
    """At each of `times`: the percentage of runs solved, and the mean gap if runs report one."""

    times: list[float]
    solved: list[float]
    gaps: list[float]


def over_time(
    history: RunHistory, configs: Sequence[Config], cases: Sequence[Case]
) -> list[OverTime]:
    """All on the same times, up to the end of the longest run."""
    runs = [[history.of(config)[case] for case in cases] for config in configs]
    times = _times([min(run.runtime, run.took) for each in runs for run in each])
    found = []
    for config, each in zip(configs, runs, strict=True):
        failed = history.failed(config, cases)
        ends = np.sort(np.where(failed, np.inf, [run.runtime for run in each]))
        solved = 100 * np.searchsorted(ends, times, side="right") / len(each)
        sample = each[:_MOST_CURVES]
        curves = [_gap_curve(run) for run in sample]
        gaps = [_gaps_at(times, *pair) for pair in zip(sample, curves, strict=True)]
        mean = np.mean(gaps, axis=0).tolist() if any(curves) else []
        found.append(OverTime(times.tolist(), solved.tolist(), mean))
    return found


def _times(seconds: list[float]) -> Floats:
    """Evenly spread, and also closely where the shortest runs end."""
    longest = max(*seconds, 1e-3)
    shortest = max(min(seconds), longest / 1e4)
    return np.union1d(np.linspace(0, longest, _STEPS), np.geomspace(shortest, longest, _STEPS // 2))


def _gap_curve(run: Outcome) -> list[tuple[float, float]]:
    points = run.curve.points() if run.curve else []
    return [(point[run.clock], point["gap"]) for point in points if "gap" in point]


def _gaps_at(times: Floats, run: Outcome, curve: list[tuple[float, float]]) -> Floats:
    steps = [(0.0, _NO_SOLUTION_GAP), *curve, *[(run.runtime, 0.0)] * run.is_solved]
    at, gaps = np.array(steps).T
    latest = np.searchsorted(np.maximum.accumulate(at), times, side="right") - 1
    return np.asarray(np.minimum(gaps, _NO_SOLUTION_GAP)[latest])
