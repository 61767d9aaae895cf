"""Each configuration's runs along the one sequence of cases, with the cost of any prefix."""

from array import array
from bisect import bisect_left
from itertools import islice
from math import exp, log

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.failures import FailureCosts
from paretune.daemon.search.objective_bounds import ranked
from paretune.daemon.search.problem import Outcome
from paretune.daemon.space import Config
from paretune.daemon.stats.objectives import Objective, parse_statistic
from paretune.daemon.stats.pareto import Cost, distance
from paretune.protocol.runs import RunStatus

GEOMEAN_FLOOR = float(Objective("", "geomean").summarise(np.zeros(1)))
_MEMO_SIZE = 16


class Record:
    """A configuration's standing. There is one per configuration, so identity is equality."""

    __slots__ = (
        "asked", "changes", "columns", "config", "done", "failed", "floor", "level", "memo",
    )  # fmt: skip

    def __init__(self, config: Config, changes: int, objectives: int) -> None:
        self.config, self.changes = config, changes  # the latter from the default
        self.level = 0  # on how many cases it is judged
        self.done = 0  # how many of them it has finished; fewer if the next was capped
        self.floor = 0.0  # the cap that its next run is known to exceed
        self.asked = 0  # how many cases have been run or started, speculation included
        # By objective, from a leading zero: running sums for a mean, single costs for a quantile.
        self.columns = [array("d", [0.0]) for _ in range(objectives)]
        self.failed: list[int] = []  # positions, which add nothing to the columns
        self.memo: dict[tuple[int, int], Cost] = {}

    @property
    def known(self) -> int:
        """How many results are in the columns, speculative ones included."""
        return len(self.columns[0]) - 1

    @property
    def has_succeeded(self) -> bool:
        return bisect_left(self.failed, self.done) < self.done


class Ledger:
    """Only `accept` moves what the search decides by, so speculation cannot change its course."""

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        problem = self.problem = evaluator.problem
        self._history = evaluator.history
        self.cases = list(islice(problem.training_cases(seed), problem.options.max_runs))
        self.records: dict[Config, Record] = {}
        self.default = self.record(problem.space.default)
        self._failures = FailureCosts(problem)
        self._instances = [case.instance for case in self.cases]
        kinds = [parse_statistic(objective.statistic)[0] for objective in problem.objectives]
        self._kinds = [{"par": "mean", "median": "q"}.get(kind, kind) for kind in kinds]
        self._has_limits = any(goal.limit is not None for goal in problem.objectives)
        self._signs = [objective.sign for objective in problem.objectives]

    def record(self, config: Config) -> Record:
        if (record := self.records.get(config)) is None:
            changes = distance(config, self.problem.space.default)
            record = self.records[config] = Record(config, changes, len(self.problem.objectives))
        return record

    def is_barred(self, record: Record) -> bool:
        return self._history.is_barred(record.config)

    def read(self, record: Record, limit: int) -> int:
        """Copy results from the evidence, up to a gap or `limit`. Returns how many are known."""
        position, runs = record.known, self._history.of(record.config)
        while position < limit:
            outcome = runs.get(self.cases[position])
            if outcome is None or outcome.status is RunStatus.CAPPED:
                break
            self._append(record, position, outcome)
            position += 1
        return position

    def accept(self, record: Record, outcome: Outcome) -> None:
        """Count the configuration's next run, which was not capped."""
        position = record.done
        if position == record.known:
            self._append(record, position, outcome)
        if outcome.costs:
            self._failures.note_success(self._instances[position], outcome.costs)
        record.done, record.floor = position + 1, 0.0
        record.level = max(record.level, record.done)
        record.asked = max(record.asked, record.done)

    def _append(self, record: Record, position: int, outcome: Outcome) -> None:
        if not outcome.costs:
            record.failed.append(position)
        for index, (kind, column) in enumerate(zip(self._kinds, record.columns, strict=True)):
            term = outcome.costs[index] if outcome.costs else 0.0
            if kind == "geomean" and outcome.costs:
                term = log(max(self._signs[index] * term, GEOMEAN_FLOOR))
            column.append(term if kind == "q" else column[-1] + term)

    def cost(self, record: Record, count: int) -> Cost:
        """Each objective's statistic on the first `count` cases, which must be known."""
        # What a failure counts as moves with each success.
        has_failed = bool(record.failed) and record.failed[0] < count
        key = (count, self._failures.successes if has_failed else 0)
        if key not in record.memo:
            if len(record.memo) >= _MEMO_SIZE:
                record.memo.clear()
            record.memo[key] = self._summarise(record, count)
        return record.memo[key]

    def rank(self, record: Record, count: int) -> Cost:
        """The cost for comparisons, in which one beyond a limit loses to all within."""
        cost = self.cost(record, count)
        return ranked(self.problem.objectives, cost) if self._has_limits else cost

    def _summarise(self, record: Record, count: int) -> Cost:
        failed = record.failed[: bisect_left(record.failed, count)]
        stand_ins = self._failures.on([self._instances[i] for i in failed]) if failed else None
        cost = []
        for index, (kind, column) in enumerate(zip(self._kinds, record.columns, strict=True)):
            sign = self._signs[index]
            if kind == "q":
                costs = self.run_costs(record, index, count)
                cost.append(float(self.problem.objectives[index].summarise(costs)))
            elif kind == "mean":
                extra = 0.0 if stand_ins is None else float(stand_ins[index].sum())
                cost.append((column[count] + extra) / count)
            else:
                logs = column[count]
                if stand_ins is not None:
                    logs += float(np.log(np.maximum(sign * stand_ins[index], GEOMEAN_FLOOR)).sum())
                cost.append(sign * exp(logs / count))
        return tuple(cost)

    def run_costs(self, record: Record, objective: int, count: int) -> Floats:
        """The first `count` single costs of an objective whose statistic is a quantile."""
        costs = np.array(record.columns[objective][1 : count + 1])
        if failed := record.failed[: bisect_left(record.failed, count)]:
            costs[failed] = self._failures.on([self._instances[i] for i in failed])[objective]
        return costs
