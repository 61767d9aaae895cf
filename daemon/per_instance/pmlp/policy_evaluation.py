"""Whether to follow the model, the single best solver or the default, by what each costs."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.per_instance.grid import Codes
from paretune.daemon.per_instance.pmlp.data import Labelling
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import MIN_UNITS, Bootstrap
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.learning import (
    BASELINES,
    POLICIES,
    BaselinePolicy,
    Learning,
    Policy,
    PolicyComparison,
    PolicyCosts,
)

_RESAMPLES = 1000
_MODEL_CONFIDENCE = 0.8
# One timeout can decide a PAR10 mean. A gain that is clear on the log scale lowers the bar.
_CLEAR, _NOT_REFUTED = 0.9, 0.5
_CASES_SHOWN = 200


class PolicyCase(NamedTuple):
    """A case with the configuration of each of POLICIES."""

    case: Case
    configs: tuple[Config, Config, Config]


class PolicyRuns(NamedTuple):
    """By case and each of POLICIES."""

    cases: list[Case]
    costs: Floats  # and by objective
    failed: Floats
    estimated: Flags | None = None  # where the costs are from a table: those that it lacks

    @classmethod
    def of(cls, history: RunHistory, policy_cases: Sequence[PolicyCase]) -> "PolicyRuns | None":
        """All the runs must be known."""
        if not policy_cases:
            return None
        runs = [[(config, [case]) for config in configs] for case, configs in policy_cases]
        return cls(
            [each.case for each in policy_cases],
            np.array([[history.run_costs(*run)[:, 0] for run in row] for row in runs]),
            np.array([[history.failed(*run)[0] for run in row] for row in runs], dtype=float),
        )

    @classmethod
    def of_table(cls, parts: Sequence["PolicyRuns"]) -> "PolicyRuns | None":
        if not parts:
            return None
        cases, *arrays = zip(*parts, strict=True)
        return cls(list(chain(*cases)), *map(np.concatenate, arrays))


class PolicyDecision(NamedTuple):
    comparison: PolicyComparison | None
    policy: Policy
    fallback: BaselinePolicy


def choose_policy(
    problem: Problem, labelling: Labelling, runs: PolicyRuns | None, instance_groups: Codes
) -> PolicyDecision:
    """The costs of the policies, and the one to follow."""
    if runs is None:
        return PolicyDecision(None, "default", "default")
    costs, summaries = dict(zip(POLICIES, runs.costs.transpose(1, 2, 0), strict=True)), {}
    for policy, failed in zip(POLICIES, runs.failed.T, strict=True):
        statistics = zip(problem.objectives, problem.summarise(costs[policy]).tolist(), strict=True)
        summaries[policy] = PolicyCosts(
            costs={objective.name: objective.sign * cost + 0.0 for objective, cost in statistics},
            unsolved=float(failed.mean()),
            sample=[
                float(f"{labelling.sign * cost:.4g}")
                for cost in labelling.costs(labelling.labels(costs[policy][:, :_CASES_SHOWN]))
            ],
        )
    cases = [
        Case(int(instance_groups[c.instance]), c.repeat) if c.instance < len(instance_groups) else c
        for c in runs.cases
    ]
    instances = len({case.instance for case in cases})
    rates = _WinRates(problem, labelling, cases, costs)
    single, default = (labelling.labels(problem.summarise(costs[p])) for p in POLICIES[1:])
    fallback: BaselinePolicy = "single" if rates.has_enough_runs and single < default else "default"
    # More runs on the same few instances say nothing about new ones.
    can_tell = instances >= MIN_UNITS
    earned = can_tell and rates.beats("model", fallback, _MODEL_CONFIDENCE)
    comparison = PolicyComparison(
        runs=len(cases),
        instances=instances,
        confidence=rates.of_statistic("model", fallback) if can_tell else None,
        estimated=None if runs.estimated is None else float(runs.estimated.mean()),
        **{str(policy): summary for policy, summary in summaries.items()},
    )
    return PolicyDecision(comparison, "model" if earned else fallback, fallback)


class _WinRates:
    """Shares of paired bootstrap resamples in which one policy does better than another."""

    def __init__(
        self, problem: Problem, labelling: Labelling, cases: list[Case], costs: dict[Policy, Floats]
    ) -> None:
        bootstrap = problem.bootstrap(cases, _RESAMPLES)
        self.has_enough_runs = bootstrap.has_enough_runs
        self._statistics = {p: labelling.labels(bootstrap.statistics(c)) for p, c in costs.items()}
        _, rows = np.unique([case.instance for case in cases], return_inverse=True)
        counts = np.bincount(rows)
        means = {p: np.bincount(rows, labelling.labels(c)) / counts for p, c in costs.items()}
        by_instance = Bootstrap([Objective("label")], range(len(counts)), _RESAMPLES)
        self._labels = {p: by_instance.statistics(mean[None])[0] for p, mean in means.items()}

    def of_statistic(self, policy: Policy, fallback: Policy) -> float:
        return float(np.mean(self._statistics[policy] < self._statistics[fallback]))

    def beats(self, policy: Policy, fallback: Policy, confidence: float) -> bool:
        is_clear = np.mean(self._labels[policy] < self._labels[fallback]) >= _CLEAR
        return self.of_statistic(policy, fallback) >= (_NOT_REFUTED if is_clear else confidence)


def verdict_for(found: Learning) -> str:
    """What a learning session's results mean, in plain words."""
    compared, fallback = found.validation, BASELINES[found.fallback]
    if compared is None:
        return f"There were too few runs to assess the model, so {fallback} is recommended."
    if compared.confidence is None:
        return (
            f"Assessing the model takes {MIN_UNITS} distinct instances, and there were runs "
            f"for {compared.instances}, so {fallback} is recommended."
        )
    evidence = f"it did better in {compared.confidence:.0%} of resamples of {compared.runs:,} "
    if compared.estimated is None:
        evidence += "unseen runs"
    else:
        evidence += "held-out instances, by the imported runs and not on this machine"
        if compared.estimated:
            evidence += f" ({math.ceil(100 * compared.estimated)}% of the costs are estimates)"
    if found.policy == "model":
        return f"Recommendations follow the model. Against {fallback}, {evidence}."
    return f"The model was not shown to beat {fallback}, which is recommended: {evidence}."
