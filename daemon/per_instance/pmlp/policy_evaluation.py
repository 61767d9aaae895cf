"""Whether the map earns its place, from real runs of its choices and of their rivals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import Goal
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.protocol.learning import (
    POLICIES,
    BaselinePolicy,
    Policy,
    PolicyComparison,
    PolicyCosts,
)
from paretune.protocol.runs import RunStatus

_RESAMPLES = 1000
_MODEL_CONFIDENCE = 0.8
# One timeout can decide a PAR10 mean. A gain that is certain on the log scale lowers the bar.
_CERTAIN, _NOT_REFUTED = 0.975, 0.5


class Contest(NamedTuple):
    """A case with the configuration of each of POLICIES."""

    case: Case
    configs: tuple[Config, Config, Config]


class Judgement(NamedTuple):
    comparison: PolicyComparison | None
    policy: Policy
    fallback: BaselinePolicy


def judge(
    history: RunHistory, problem: Problem, goal: Goal, contests: Sequence[Contest], twins: Codes
) -> Judgement:
    """The costs of the policies, and the one to follow. All the runs must be known."""
    if not contests:
        return Judgement(None, "default", "default")
    costs, summaries = {}, {}
    for index, policy in enumerate(POLICIES):
        runs = [(contest.configs[index], contest.case) for contest in contests]
        costs[policy] = np.hstack([history.run_costs(config, [case]) for config, case in runs])
        statistics = zip(problem.objectives, problem.summarise(costs[policy]).tolist(), strict=True)
        failed = [
            history.of(config)[case].status is not RunStatus.SUCCESS or history.is_barred(config)
            for config, case in runs
        ]
        summaries[policy] = PolicyCosts(
            costs={objective.name: objective.sign * cost + 0.0 for objective, cost in statistics},
            unsolved=sum(failed) / len(failed),
        )
    cases = [contest.case for contest in contests]
    cases = [
        Case(int(twins[c.instance]), c.repeat) if c.instance < len(twins) else c for c in cases
    ]
    instances = len({case.instance for case in cases})
    odds = _Odds(problem, goal, cases, costs)
    single, default = (goal.labels(problem.summarise(costs[p])) for p in POLICIES[1:])
    rival: BaselinePolicy = "single" if odds.has_enough_runs and single < default else "default"
    # More runs on the same few instances say nothing about new ones.
    can_tell = instances >= MIN_UNITS
    earned = can_tell and odds.beats("model", rival, _MODEL_CONFIDENCE)
    comparison = PolicyComparison(
        runs=len(cases),
        instances=instances,
        confidence=odds.of_statistic("model", rival) if can_tell else None,
        **{str(policy): summary for policy, summary in summaries.items()},
    )
    return Judgement(comparison, "model" if earned else rival, rival)


class _Odds:
    """Shares of paired bootstrap resamples in which one policy does better than another."""

    def __init__(
        self, problem: Problem, goal: Goal, cases: list[Case], costs: dict[Policy, Floats]
    ) -> None:
        bootstrap = problem.bootstrap(cases, _RESAMPLES)
        self.has_enough_runs = bootstrap.has_enough_runs
        self._statistics = {p: goal.labels(bootstrap.statistics(c)) for p, c in costs.items()}
        _, rows = np.unique([case.instance for case in cases], return_inverse=True)
        counts = np.bincount(rows)
        draws = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
        self._labels = {
            policy: (np.bincount(rows, goal.labels(each)) / counts)[draws].mean(axis=1)
            for policy, each in costs.items()
        }

    def of_statistic(self, policy: Policy, rival: Policy) -> float:
        return float(np.mean(self._statistics[policy] < self._statistics[rival]))

    def beats(self, policy: Policy, rival: Policy, confidence: float) -> bool:
        certain = np.mean(self._labels[policy] < self._labels[rival]) >= _CERTAIN
        return self.of_statistic(policy, rival) >= (_NOT_REFUTED if certain else confidence)
