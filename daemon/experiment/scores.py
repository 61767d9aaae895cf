"""Configurations on one common set of instances."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from paretune.daemon.search.objective_bounds import excess
from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.objectives import parse_statistic
from paretune.daemon.stats.pareto import Cost, non_dominated


class Score(NamedTuple):
    cost: Cost  # as it is assessed
    solved_cost: Cost
    unsolved: float
    is_eligible: bool  # it was right, kept the limits and has some result


class Scores(dict[Config, Score]):
    """With `solved_only`, failed runs count only where the statistic is a PAR, as in the paper."""

    def __init__(
        self, problem: Problem, history: RunHistory, cases: Sequence[Case], solved_only: bool
    ) -> None:
        self._problem, self._history = problem, history
        self._cases, self._solved_only = cases, solved_only

    def __missing__(self, config: Config) -> Score:
        problem, history = self._problem, self._history
        costs = history.run_costs(config, self._cases)
        solved = ~np.array(history.failed(config, self._cases))
        cost = on_solved = problem.summarise(costs)
        if solved.any():
            on_solved = problem.summarise(costs[:, solved])
        if self._solved_only:
            is_par = [parse_statistic(goal.statistic)[0] == "par" for goal in problem.objectives]
            cost = np.where(is_par, cost, on_solved)
        assessed = tuple(cost.tolist())
        is_barred = history.gave_wrong_answer(config) or excess(problem.objectives, assessed)
        has_result = any(history.of(config)[case].costs for case in self._cases)
        unsolved, is_eligible = float((~solved).mean()), has_result and not is_barred
        self[config] = Score(assessed, tuple(on_solved.tolist()), unsolved, is_eligible)
        return self[config]

    def eligible(self, configs: Iterable[Config]) -> list[Config]:
        return [config for config in configs if self[config].is_eligible]

    def select(self, configs: Iterable[Config]) -> list[Config]:
        """The Pareto set by the costs on solved instances and the share of unsolved ones."""
        criteria = {c: (*self[c].solved_cost, self[c].unsolved) for c in self.eligible(configs)}
        return non_dominated(criteria, self._problem.space.default)

    def front(self, configs: Iterable[Config]) -> list[Cost]:
        return [self[config].cost for config in self.eligible(configs)]
