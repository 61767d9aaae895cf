"""Configurations against the default, on runs that had no part in choosing them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.comparison import Baseline, Estimate
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.stats.scaling import difference_with_unseen

# The chance of any false gain at one look. A test may have two, and a session is to stay within 5%.
_VALIDATION_GAIN_RATE, _TEST_GAIN_RATE = 0.04, 0.025


def versus_default(
    history: RunHistory,
    problem: Problem,
    configs: Sequence[Config],
    cases: Sequence[Case],
    candidates: int,
) -> dict[Config, list[Estimate]]:
    """By objective. `candidates` counts all that entered these cases, as any could have won.

    Test instances stand for unseen ones, so they are the units of chance. On training instances
    the units are runs, and where none is random and every instance has run, nothing is chance.
    """
    default, instances = problem.space.default, [case.instance for case in cases]
    is_test = instances[0] >= problem.train_count
    count = len(set(instances))
    is_whole = count == problem.test_count < MIN_UNITS if is_test else count == problem.train_count
    exact = history.exact_objectives([default, *configs]) & is_whole
    base_costs = history.run_costs(default, cases)
    units = instances if is_test else range(len(cases))
    claims = max(candidates * int((~exact).sum()), 1)
    rate = (_TEST_GAIN_RATE if is_test else _VALIDATION_GAIN_RATE) / claims
    baseline = Baseline(problem.objectives, units, base_costs, rate)
    unseen = (problem.train_count + problem.test_count * is_test - count) / count
    found = {}
    for config in configs:
        if config != default:
            costs = history.run_costs(config, cases)
            estimates = map(
                partial(_doubting_unseen, problem, unseen),
                problem.objectives,
                baseline.compare(costs),
                costs,
                base_costs,
            )
            found[config] = list(map(_settled, estimates, exact, problem.resolutions()))
    return found


def _doubting_unseen(
    problem: Problem,
    unseen: float,
    goal: Objective,
    estimate: Estimate,
    costs: Floats,
    base: Floats,
) -> Estimate:
    """A gain in time that shrinks on the harder instances may be a loss on those not run."""
    is_time = goal.clock and min(costs.min(), base.min()) > 0
    if not (unseen and is_time and estimate.p < 0.5 and len(costs) > 2):
        return estimate
    if (whole := difference_with_unseen(goal, costs, base, unseen, problem.cutoff_for(goal))) < 0:
        return estimate
    return estimate._replace(p=0.5, high=estimate.high and max(estimate.high, whole))


def _settled(estimate: Estimate, is_exact: np.bool_, resolution: float) -> Estimate:
    difference, _, low, high = estimate
    if is_exact:
        return Estimate(difference, float(difference >= 0), difference, difference)
    if abs(difference) >= resolution:
        return estimate
    if low is None or high is None:
        return Estimate(difference, 1.0)
    return Estimate(difference, 1.0, min(low, 0.0), max(high, 0.0))
