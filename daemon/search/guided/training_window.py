"""The bounded part of the run history that the surrogate sees, so that its cost stays flat."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from random import Random

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.guided.early_stopping import least_cost
from paretune.daemon.search.guided.settings import (
    MAX_RESUMED_INSTANCES,
    MAX_WINDOW_INSTANCES,
    MAX_WINDOW_RUNS,
)
from paretune.daemon.search.guided.surrogate.training_data import Observations, timed_objective
from paretune.daemon.search.problem import Outcome, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.space.vectors import encode
from paretune.protocol.runs import RunStatus


class TrainingWindow:
    def __init__(self, problem: Problem, history: RunHistory, size: int) -> None:
        self._problem, self._history, self._size = problem, history, size
        self._codes: dict[Config, Floats | None] = dict.fromkeys(problem.initial_configs())
        self.add_config(problem.space.default)
        self.instances: dict[int, int] = {}  # each one's number in the observations
        self._estimates: dict[tuple[Outcome, Outcome], list[float]] = {}  # by run and best run

    def resume(self, incumbents: Iterable[Config]) -> None:
        """Take in the run history of earlier searches, and imported runs."""
        own, train_count = self._history.outcomes, self._problem.train_count
        by_runs = sorted(own, key=lambda config: len(own[config]))
        for config in [*self._history.imported.outcomes, *by_runs[-self._size :], *incumbents]:
            self.add_config(config)
        outcomes = self._history.imported.beside(own, self._problem)
        uses = Counter(case.instance for c in self._codes for case in outcomes.get(c, ()))
        common = (instance for instance, _ in uses.most_common() if instance < train_count)
        self.add_instances(islice(common, MAX_RESUMED_INSTANCES))

    def add_config(self, config: Config) -> None:
        for each in self._problem.with_each_cutoff(config):
            self._codes.setdefault(each)

    def add_instances(self, instances: Iterable[int]) -> None:
        for instance in instances:
            if len(self.instances) < MAX_WINDOW_INSTANCES:
                self.instances.setdefault(instance, len(self.instances))

    def shrink(self, dispensable: set[Config], rng: Random) -> None:
        """Shrink to size, mostly by age. Going by outcomes would bias the surrogate."""
        count = len(self._codes)
        if count > self._size:
            ages = enumerate(self._codes)
            odds = {c: at + count * rng.random() for at, c in ages if c in dispensable}
            for config in sorted(odds, key=odds.__getitem__)[: count - self._size]:
                del self._codes[config]

    def observe(self) -> tuple[list[Config], Observations]:
        history, numbers, space = self._history, self.instances, self._problem.space
        known = history.imported.beside(history.outcomes, self._problem)
        configs = [c for c in self._codes if known.get(c) or c == space.default]
        new = [config for config in configs if self._codes[config] is None]
        self._codes.update(zip(new, encode(space, new), strict=True) if new else ())
        wrong = np.array([history.gave_wrong_answer(config) for config in configs])
        runs = [
            (row, case.instance, outcome)
            for row, config in enumerate(configs)
            for case, outcome in islice(
                known.get(config, {}).items(), MAX_WINDOW_RUNS // len(configs)
            )
            if case.instance in numbers
            # Of a wrong configuration, only the runs that show it. They count as failed.
            and not (
                wrong[row] and outcome.costs and case.instance not in history.answer_check.disputed
            )
        ]
        blank = (np.nan,) * len(self._problem.objectives)
        rows = np.array([row for row, _, _ in runs], dtype=np.intp)
        outcomes = [outcome for _, _, outcome in runs]
        costs = np.array([each.costs or blank for each in outcomes], float).reshape(-1, len(blank))
        costs[wrong[rows]] = np.nan
        return configs, Observations(
            np.array([self._codes[config] for config in configs]),
            len(numbers),
            rows,
            np.array([numbers[instance] for _, instance, _ in runs], dtype=np.intp),
            np.array([outcome.runtime for outcome in outcomes]),
            costs,
            np.array([outcome.status is RunStatus.CAPPED for outcome in outcomes]),
            np.array([outcome.status is RunStatus.TIMEOUT for outcome in outcomes]),
            self._lower_bounds([(instance, outcome) for _, instance, outcome in runs]),
        )

    def _lower_bounds(self, runs: list[tuple[int, Outcome]]) -> Floats:
        """By run and objective: the time that a stopped run took, or what its curve suggests."""
        problem, earlier, self._estimates = self._problem, self._estimates, {}
        timed, objectives = timed_objective(problem), range(len(problem.objectives))
        bounds = np.full((len(runs), len(objectives)), np.nan)
        for row, (instance, run) in zip(bounds, runs, strict=True):
            is_capped = run.status is RunStatus.CAPPED
            if is_capped and run.curve and (best := self._history.best_curves(instance)):
                pair = run, best[0][1]
                row[:] = self._estimates[pair] = earlier.get(pair) or [
                    least_cost(problem, at, *pair) for at in objectives
                ]
            if timed is not None and (is_capped or run.status is RunStatus.TIMEOUT):
                goal = problem.objectives[timed]
                reached = min(run.reached(goal.clock), problem.cutoff_for(goal))
                row[timed] = np.fmax(row[timed], reached)
        return bounds
