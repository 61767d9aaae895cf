"""Runs made elsewhere. They suggest starts and inform the surrogate, and that is all.

They stand beside the run history, so no cost, cap, front or verdict can be read from them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from statistics import median
from typing import Self

import numpy as np

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.space import Config

Outcomes = Mapping[Config, Mapping[Case, Outcome]]

_LEAST_LEADERS = 3
_BEST_CONFIGS, _RANDOM_CONFIGS = 100, 200  # that are kept; the best alone would bias the surrogate
_MOST_RUNS_PER_CONFIG = 50


@dataclass(frozen=True)
class ImportedRuns:
    count: int = 0  # of all that fit the scenario; `outcomes` are a bounded part
    instances: frozenset[int] = frozenset()  # that have had a part in the choice
    outcomes: Outcomes = field(default_factory=dict)
    leaders: Sequence[tuple[Config, Case]] = ()  # the best, each with its quickest success

    @classmethod
    def chosen_from(cls, runs: Sequence[tuple[Config, Case, Outcome]], seed: int) -> Self:
        if not (objectives := max((len(outcome.costs) for *_, outcome in runs), default=0)):
            return cls()
        by_config: dict[Config, dict[Case, Outcome]] = {}
        for config, case, outcome in runs:
            by_config.setdefault(config, {}).setdefault(case, outcome)
        ranked, rng = _best_first(by_config, objectives), Random(seed)
        best, rest = ranked[:_BEST_CONFIGS], ranked[_BEST_CONFIGS:]
        kept: dict[Config, dict[Case, Outcome]] = {}
        for config in [*rng.sample(rest, min(_RANDOM_CONFIGS, len(rest))), *reversed(best)]:
            own = list(by_config[config].items())
            kept[config] = dict(rng.sample(own, min(_MOST_RUNS_PER_CONFIG, len(own))))
        leaders = [
            (config, Case(min(solved)[1].instance))
            for config in best[: max(_LEAST_LEADERS, objectives + 1)]
            if (solved := [(run.runtime, case) for case, run in kept[config].items() if run.costs])
        ]
        return cls(len(runs), frozenset(case.instance for _, case, _ in runs), kept, leaders)

    def beside(self, own: Outcomes, problem: Problem) -> Outcomes:
        """With a session's own runs, which replace those on the same instance and set the scale.

        Another machine may be several times as fast. Runs that both have made tell by how much.
        """
        if not self.outcomes:
            return own
        pairs = [
            (mine, theirs)
            for config, runs in self.outcomes.items()
            for case, theirs in runs.items()
            if theirs.costs and (mine := own.get(config, {}).get(Case(case.instance)))
            if mine.costs
        ]
        pace = _ratio([(mine.runtime, theirs.runtime) for mine, theirs in pairs])
        usual = median([mine.runtime for mine, _ in pairs] or [0.0])  # for a table without times
        factors = [
            _ratio([(a.costs[at], b.costs[at]) for a, b in pairs]) if goal.is_measured else 1.0
            for at, goal in enumerate(problem.objectives)
        ]

        def scaled(run: Outcome) -> Outcome:
            return run._replace(
                runtime=min(pace * run.runtime or usual, problem.cutoff),
                wall_time=pace * run.wall_time or usual,
                costs=tuple(f * cost for f, cost in zip(factors, run.costs, strict=False)),
            )

        merged = dict(own)
        for config, runs in self.outcomes.items():
            seen = {case.instance for case in own.get(config, ())}
            others = {case: scaled(run) for case, run in runs.items() if case.instance not in seen}
            merged[config] = {**own.get(config, {}), **others}
        return merged


def _ratio(pairs: list[tuple[float, float]]) -> float:
    return median([mine / theirs for mine, theirs in pairs if mine * theirs > 0] or [1.0])


def _best_first(outcomes: Outcomes, objectives: int) -> list[Config]:
    """By turns, the next best in all objectives together and in each alone."""
    configs, failed = list(outcomes), (np.inf,) * objectives
    rows = np.repeat(np.arange(len(configs)), [len(runs) for runs in outcomes.values()])
    instances = np.array([case.instance for runs in outcomes.values() for case in runs])
    costs = np.array([run.costs or failed for runs in outcomes.values() for run in runs.values()])
    # As if each had one more, middling run: a single lucky one is less sure than many good ones.
    weights = np.bincount(rows) + 1
    scores = [np.bincount(rows, _standings(instances, each)) / weights for each in costs.T]
    turns = np.argsort([np.sum(scores, axis=0), *scores], axis=1, kind="stable").T.ravel()
    return [configs[row] for row in dict.fromkeys(turns.tolist())]


def _standings(instances: Indices, costs: Floats) -> Floats:
    """The log odds that another run on the same instance is better. Instances differ in scale."""
    firsts = instances * len(costs)
    keys = firsts + np.unique(costs, return_inverse=True)[1]
    ordered = np.sort(keys)
    middles = (ordered.searchsorted(keys, "left") + ordered.searchsorted(keys, "right")) / 2
    shares = (middles - ordered.searchsorted(firsts)) / np.bincount(instances)[instances]
    return np.asarray(np.log(shares / (1 - shares)))
