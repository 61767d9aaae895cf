"""The front beside the default, instance by instance. It is kept with the session."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from paretune.daemon.analysis.over_time import OverTime, over_time
from paretune.daemon.arrays import Floats
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.objectives import MEASURED
from paretune.protocol.decisions import Regression
from paretune.protocol.runs import Value, same_config

TOLERANCE = 0.05  # a smaller relative difference in time or memory is neither better nor worse
_ROUNDING = 1e-9


class ConfigCosts(Struct):
    """One configuration's mean costs by objective and instance, and where a run of it failed."""

    config: dict[str, Value]
    costs: list[list[float]]
    failed: list[bool]
    over_time: OverTime | None = None  # once the session has finished


class InstanceCosts(Struct):
    cases: list[Case]  # on which the front was chosen
    instances: list[int]  # the test instances if they were run, or else those of `cases`
    default: ConfigCosts
    members: list[ConfigCosts]

    def of(self, config: dict[str, Value]) -> ConfigCosts | None:
        return next((member for member in self.members if same_config(member.config, config)), None)


def costs_by_instance(
    history: RunHistory,
    problem: Problem,
    members: Sequence[Config],
    cases: Sequence[Case],
    tested: Sequence[Case],
    *,
    is_final: bool = False,
) -> InstanceCosts:
    compared = tested or cases
    instances, which = np.unique([case.instance for case in compared], return_inverse=True)
    repeats = np.bincount(which)

    def profile(config: Config) -> ConfigCosts:
        failed = history.failed(config, compared)
        means = (np.bincount(which, row) / repeats for row in history.run_costs(config, compared))
        unsolved = (np.bincount(which, failed) > 0).tolist()
        return ConfigCosts(problem.space.values(config), [row.tolist() for row in means], unsolved)

    configs = [problem.space.default, *members]
    profiles = list(map(profile, configs))
    has_curves = any(history.of(configs[0])[case].curve for case in compared)
    if is_final and (has_curves or any(goal.clock for goal in problem.objectives)):
        for each, course in zip(profiles, over_time(history, configs, compared), strict=True):
            each.over_time = course
    return InstanceCosts(list(cases), instances.tolist(), profiles[0], profiles[1:])


def tolerance_for(objective: str) -> float:
    return TOLERANCE if objective in MEASURED else _ROUNDING


def regressions(
    problem: Problem, pairs: InstanceCosts, ours: ConfigCosts, names: Sequence[str]
) -> list[Regression]:
    """`names` are those of all the scenario's instances."""
    theirs = pairs.default
    lost = sum(a and not b for a, b in zip(ours.failed, theirs.failed, strict=True))
    found = []
    for goal, costs, baseline in zip(problem.objectives, ours.costs, theirs.costs, strict=True):
        losses: Floats = np.subtract(costs, baseline)
        margin = tolerance_for(goal.name) * np.abs(baseline)
        worse = losses > margin
        regression = Regression(
            objective=goal.name,
            instances=len(losses),
            better=int((losses < -margin).sum()),
            worse=int(worse.sum()),
            newly_unsolved=lost,
        )
        if worse.any():
            worst = int(np.where(worse, losses, 0).argmax())
            regression.typical_loss = float(np.median(losses[worse]))
            regression.worst_loss = float(losses[worst])
            regression.worst_instance = names[pairs.instances[worst]]
            regression.worst_default = goal.sign * baseline[worst] + 0.0
        found.append(regression)
    return found
