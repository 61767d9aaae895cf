"""Each configuration's runs along the one sequence of cases, with the cost of any prefix."""

from array import array
from bisect import bisect_left
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.failures import FailureCosts
from paretune.daemon.search.objective_bounds import ranked
from paretune.daemon.search.problem import Outcome
from paretune.daemon.space import Config
from paretune.daemon.stats.pareto import Cost, distance
from paretune.protocol.runs import RunStatus

_CACHED_COSTS = 16  # per configuration


@dataclass(eq=False, slots=True)
class ConfigStats:
    """What the search knows of a configuration. There is one each, so identity is equality."""

    config: Config
    changes: int  # how many parameters differ from the default
    columns: list["array[float]"]  # by objective, the cost of each run; a zero where it failed
    failed: list[int] = field(default_factory=list)  # positions in the sequence of cases
    level: int = 0  # on how many cases it is judged
    done: int = 0  # how many of them it has finished; fewer if the next was capped
    requested: int = 0  # how many cases have been run or started, speculation included
    exceeded_cap: float = 0.0  # the cap that its next run is known to exceed
    cached_costs: dict[tuple[int, int], Cost] = field(default_factory=dict)

    @property
    def known(self) -> int:
        """How many results are in the columns, speculative ones included."""
        return len(self.columns[0])

    @property
    def has_succeeded(self) -> bool:
        return len(self.failures_among(self.done)) < self.done

    def failures_among(self, count: int) -> list[int]:
        return self.failed[: bisect_left(self.failed, count)]

    def append(self, outcome: Outcome) -> None:
        if not outcome.costs:
            self.failed.append(self.known)
        for index, column in enumerate(self.columns):
            column.append(outcome.costs[index] if outcome.costs else 0.0)


class CostTable:
    """The part of the run history that the search has asked for.

    Only `accept` moves what the search decides by, so speculation cannot change its course.
    """

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        problem = self.problem = evaluator.problem
        self._history = evaluator.history
        self.cases = list(islice(problem.training_cases(seed), problem.options.max_runs))
        self.rows: dict[Config, ConfigStats] = {}
        self.default = self.row(problem.space.default)
        self._failures = FailureCosts(problem)
        self._has_limits = any(goal.limit is not None for goal in problem.objectives)

    def row(self, config: Config) -> ConfigStats:
        if config not in self.rows:
            changes = distance(config, self.problem.space.default)
            columns = [array("d") for _ in self.problem.objectives]
            self.rows[config] = ConfigStats(config, changes, columns)
        return self.rows[config]

    def starting_configs(self) -> list[Config]:
        leaders = (config for config, _ in self._history.imported.leaders)
        return list(dict.fromkeys([*self.problem.initial_configs(), *leaders]))

    def is_barred(self, conf: ConfigStats) -> bool:
        return self._history.is_barred(conf.config)

    def read(self, conf: ConfigStats, limit: int) -> int:
        """Copy results from the run history, up to a gap or `limit`. Returns how many are known."""
        runs = self._history.of(conf.config)
        while conf.known < limit:
            outcome = runs.get(self.cases[conf.known])
            if outcome is None or outcome.status is RunStatus.CAPPED:
                break
            conf.append(outcome)
        return conf.known

    def accept(self, conf: ConfigStats, outcome: Outcome) -> None:
        """Count the configuration's next run, which was not capped."""
        if conf.done == conf.known:
            conf.append(outcome)
        if outcome.costs:
            self._failures.note_success(self.cases[conf.done].instance, outcome.costs)
        conf.done, conf.exceeded_cap = conf.done + 1, 0.0
        conf.level = max(conf.level, conf.done)
        conf.requested = max(conf.requested, conf.done)

    def run_costs(self, conf: ConfigStats, count: int) -> Floats:
        """By objective, the cost of each run on the first `count` cases, which must be known."""
        costs = np.array([column[:count] for column in conf.columns])
        if failed := conf.failures_among(count):
            costs[:, failed] = self._failures.on(
                conf.config, [self.cases[at].instance for at in failed]
            )
        return costs

    def cost(self, conf: ConfigStats, count: int) -> Cost:
        """Each objective's statistic on the first `count` cases."""
        # What a failure counts as moves with each success.
        has_failed = bool(conf.failed) and conf.failed[0] < count
        key, cache = (count, self._failures.successes if has_failed else 0), conf.cached_costs
        if key not in cache:
            if len(cache) >= _CACHED_COSTS:
                cache.clear()
            cache[key] = tuple(self.problem.summarise(self.run_costs(conf, count)).tolist())
        return cache[key]

    def ranked_cost(self, conf: ConfigStats, count: int) -> Cost:
        """The cost for comparisons, in which one beyond a limit loses to all within."""
        cost = self.cost(conf, count)
        return ranked(self.problem.objectives, cost) if self._has_limits else cost
