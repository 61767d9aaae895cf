"""The outcomes seen so far, and the costs that follow from them."""

from collections.abc import Mapping, Sequence

import numpy as np

from paretune.daemon.scenario.objectives import TIMES, Floats
from paretune.daemon.search.answers import Jury
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus


class Evidence:
    """A failed run is never a gain: see `failure_costs`."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.outcomes: dict[Config, dict[Case, Outcome]] = {}
        self.jury = Jury(problem.space, problem.answer_tolerance)
        self._rejected: set[Config] = set()
        self._worst: dict[int | None, tuple[float, ...]] = {}  # by instance; None is over all
        self._magnitude = [0.0] * len(problem.objectives)
        self._successes = 0

    def add(self, config: Config, case: Case, outcome: Outcome) -> None:
        """Keep an outcome, unless as much is known already."""
        runs = self.outcomes.setdefault(config, {})
        known = runs.get(case)
        if known and known.status is not RunStatus.CAPPED:
            return
        if known and outcome.status is RunStatus.CAPPED and outcome.runtime <= known.runtime:
            return
        runs[case] = outcome
        if outcome.status is RunStatus.WRONG:
            self._rejected.add(config)
        elif outcome.status is RunStatus.SUCCESS:
            self._note_success(case.instance, outcome.costs)
            if outcome.answer is not None:
                self.jury.hear(config, case.instance, outcome.answer)

    def _note_success(self, instance: int, costs: tuple[float, ...]) -> None:
        self._worst[instance] = tuple(map(max, costs, self._worst.get(instance, costs)))
        if instance < self._problem.train_count:  # testing must not move training costs
            self._worst[None] = tuple(map(max, costs, self._worst.get(None, costs)))
            self._magnitude = [m + abs(c) for m, c in zip(self._magnitude, costs, strict=True)]
            self._successes += 1

    def of(self, config: Config) -> Mapping[Case, Outcome]:
        return self.outcomes.get(config, {})

    def has_run(self, config: Config, case: Case) -> bool:
        """Whether the run's cost is known, which that of a capped run is not."""
        outcome = self.of(config).get(case)
        return outcome is not None and outcome.status is not RunStatus.CAPPED

    def is_wrong(self, config: Config) -> bool:
        """Whether it gave a wrong answer anywhere. It must then stay off every front."""
        return config in self._rejected or config in self.jury.overruled()

    def failure_costs(self, instance: int) -> tuple[float, ...]:
        """What a failed run counts as.

        A time is K cutoffs under PAR-K and one otherwise. Any other objective is the worst that a
        success gave on this instance, worsened by its own size or the objective's usual size:
        clearly bad, yet of a scale that cannot swamp a mean.
        """
        objectives = self._problem.objectives
        worst = self._worst.get(instance) or self._worst.get(None) or (0.0,) * len(objectives)
        costs = []
        for objective, seen, total in zip(objectives, worst, self._magnitude, strict=True):
            if objective.failure is not None:
                costs.append(objective.sign * objective.failure)
            elif objective.name in TIMES:
                costs.append(max(objective.penalty * self._problem.cutoff, seen))
            else:
                costs.append(seen + (max(abs(seen), total / max(self._successes, 1)) or 1.0))
        return tuple(costs)

    def run_costs(self, config: Config, cases: Sequence[Case]) -> Floats:
        """Costs by objective and case. All runs of a wrong configuration count as failed."""
        runs, wrong = self.outcomes[config], self.is_wrong(config)
        rows = [
            (not wrong and runs[case].costs) or self.failure_costs(case.instance) for case in cases
        ]
        return np.array(rows).T

    def cost(self, config: Config, cases: Sequence[Case]) -> tuple[float, ...]:
        """Each objective's statistic over `cases`, all of which the configuration has run."""
        rows = zip(self._problem.objectives, self.run_costs(config, cases), strict=True)
        return tuple(float(objective.summarise(row)) for objective, row in rows)

    def unsolved(self, config: Config, cases: Sequence[Case]) -> float:
        runs = self.outcomes[config]
        return sum(runs[case].status is not RunStatus.SUCCESS for case in cases) / len(cases)
