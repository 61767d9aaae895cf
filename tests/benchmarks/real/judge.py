"""What a tuner's answer is worth, on seeds or instances that no tuner has used."""

from math import log

import moocore
import numpy as np

from paretune.daemon.search.problem import Case

_SEEDS, _FIRST_REPEAT = 12, 2 * 10**6
_JUDGING_SECONDS = 30  # of the default, which lessens the seeds of a long solve
_LEAST_SEEDS = 3
_GAP_FLOOR = 0.1  # of the default's gap, which keeps a closed gap from counting without bound
_FRONT_MEMBERS = 6
_GAP_OFFSET, _WORST_GAP = 0.1, 100.0  # in percent
_FASTEST, _SLOWEST = 0.05, 2.0  # the times that hypervolume spans, over the default's


def score(solves, configs):
    """The log of the speed-up, or of the factor by which the gap fell; else hypervolume gained."""
    default = solves.space.default
    seconds, gap = _costs(solves, default)
    if solves.task.kind == "front":
        steps = np.linspace(0, len(configs) - 1, min(len(configs), _FRONT_MEMBERS))
        points = [_costs(solves, configs[round(at)]) for at in steps]
        return _hypervolume([*points, (seconds, gap)], seconds) - _hypervolume(
            [(seconds, gap)], seconds
        )
    own_seconds, own_gap = _costs(solves, configs[0])
    if solves.task.kind == "gap":
        return log((1 + _GAP_FLOOR) * gap / (own_gap + _GAP_FLOOR * gap))
    return log(seconds / own_seconds)


def _costs(solves, config):
    """The mean time, with twice the cutoff for a run that does not finish, and the mean gap."""
    problem = solves.problem
    count = int(np.clip(_JUDGING_SECONDS / solves.seconds, _LEAST_SEEDS, _SEEDS))
    cases = [Case(problem.train_count + at, _FIRST_REPEAT) for at in range(problem.test_count)]
    cases = cases or [Case(0, _FIRST_REPEAT + at) for at in range(count)]
    runs = [solves.run(config, case) for case in cases]
    seconds = [run.runtime if run.is_solved else 2 * problem.cutoff for run in runs]
    return np.mean(seconds), np.mean(list(map(_gap, runs)))


def _gap(run):
    if len(run.costs) > 1:
        return run.costs[1]
    if run.is_solved:
        return 0.0
    return run.curve.points()[-1].get("gap", _WORST_GAP) if run.curve and run.costs else _WORST_GAP


def _hypervolume(points, seconds):
    def scaled(points):
        return np.log(np.add(points, [0, _GAP_OFFSET]))

    best, worst = scaled([[_FASTEST * seconds, 0], [_SLOWEST * seconds, _WORST_GAP]])
    return float(
        moocore.hypervolume(np.maximum((scaled(points) - best) / (worst - best), 0), ref=1)
    )
