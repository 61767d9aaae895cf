"""The outcomes seen so far, and the costs that follow from them."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean

import numpy as np

from paretune.daemon.arrays import Flags, Floats
from paretune.daemon.search.answer_check import AnswerCheck
from paretune.daemon.search.failures import FailureCosts
from paretune.daemon.search.imported import ImportedRuns
from paretune.daemon.search.objective_bounds import LimitTest, ranked
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.search.unsafe_values import UnsafeValues, find_unsafe_values
from paretune.daemon.space import Config
from paretune.daemon.stats.pareto import select_front
from paretune.protocol.runs import RunStatus

# Unsafe values are sought again when runs or wrong configurations have grown by this share.
_NEWS_SHARE = 0.1
_BEST_CURVES = 5  # kept for each instance
_REPEATS_FOR_EXACTNESS = 5  # with other seeds, all with the same result


class RunHistory:
    """A failed run is never a gain: see `FailureCosts`."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.outcomes: dict[Config, dict[Case, Outcome]] = {}
        self.imported = ImportedRuns()  # no part of `outcomes`
        self.answer_check = AnswerCheck(problem.space, problem.answer_tolerance)
        self._failures = FailureCosts(problem)
        self._best_curves: dict[int, list[tuple[Config, Outcome]]] = {}
        self._unsafe: list[UnsafeValues] = []
        self._run_count = self._runs_searched = self._wrong_searched = 0
        limited = (pair for pair in enumerate(problem.objectives) if pair[1].limit is not None)
        self._limit_tests = {index: LimitTest(goal, problem.train_count) for index, goal in limited}

    def add(self, config: Config, case: Case, outcome: Outcome) -> None:
        """Keep an outcome, unless as much is known already."""
        runs = self.outcomes.setdefault(config, {})
        known = runs.get(case)
        if known and known.status is not RunStatus.CAPPED:
            return
        if known and outcome.status is RunStatus.CAPPED and outcome.runtime <= known.runtime:
            return
        runs[case] = outcome
        self._run_count += 1
        if outcome.status is RunStatus.WRONG:
            self.answer_check.reject(config)
        elif outcome.status is RunStatus.SUCCESS:
            self._failures.note_success(case.instance, outcome.costs)
            if case.instance < self._problem.train_count:
                for index, test in self._limit_tests.items():
                    test.add(config, case.instance, outcome.costs[index])
            if outcome.curve:
                best = [*self._best_curves.get(case.instance, ()), (config, outcome)]
                best.sort(key=lambda run: run[1].costs)
                self._best_curves[case.instance] = best[:_BEST_CURVES]
            if outcome.answer is not None:
                self.answer_check.add(config, case.instance, outcome.answer)

    @property
    def has_success(self) -> bool:
        """Whether any training run has succeeded."""
        return self._failures.successes > 0

    def of(self, config: Config) -> Mapping[Case, Outcome]:
        return self.outcomes.get(config, {})

    def best_curves(self, instance: int) -> list[tuple[Config, Outcome]]:
        """Of the runs on it that have a curve, the few with the least costs, the best first."""
        best = self._best_curves.get(instance, ())
        return [(config, run) for config, run in best if not self.gave_wrong_answer(config)]

    def has_run(self, config: Config, case: Case) -> bool:
        """Whether the run's cost is known, which that of a capped run is not."""
        outcome = self.of(config).get(case)
        return outcome is not None and outcome.status is not RunStatus.CAPPED

    def is_barred(self, config: Config) -> bool:
        """Whether it is wrong, likely to be, or far beyond a limit. No front may hold it."""
        return (
            self.gave_wrong_answer(config)
            or self.is_unsafe(config)
            or self.is_out_of_limits(config)
        )

    def is_out_of_limits(self, config: Config) -> bool:
        if not self._limit_tests or config == self._problem.space.default:  # the baseline stays
            return False
        return any(test.rejects(config) for test in self._limit_tests.values())

    def gave_wrong_answer(self, config: Config) -> bool:
        return config in self.answer_check.rejected or config in self.answer_check.overruled()

    def is_unsafe(self, config: Config) -> bool:
        """Whether it holds unsafe values, and has not been right wherever those were wrong."""
        return any(
            unsafe.held_by(self._problem.space, config)
            and not all(self._was_right(config, case) for case in unsafe.cases)
            for unsafe in self.unsafe_values()
        )

    def unsafe_values(self) -> list[UnsafeValues]:
        overruled, rejected = self.answer_check.overruled(), self.answer_check.rejected
        count = len(overruled) + len(rejected)
        more_runs = self._run_count > (1 + _NEWS_SHARE) * self._runs_searched
        other_wrong = abs(count - self._wrong_searched) > _NEWS_SHARE * self._wrong_searched
        if other_wrong or (count and more_runs):
            self._runs_searched, self._wrong_searched = self._run_count, count
            configs = filter((overruled | rejected).__contains__, self.outcomes)
            wrong = {config: cases for config in configs if (cases := self.wrong_cases(config))}
            right: dict[Case, list[Config]] = {c: [] for cases in wrong.values() for c in cases}
            for config, runs in self.outcomes.items():
                for case in runs:
                    if case in right and self._is_right(case, runs[case]):
                        right[case].append(config)
            self._unsafe = find_unsafe_values(self._problem.space, wrong, right)
        return self._unsafe

    def wrong_cases(self, config: Config) -> list[Case]:
        """Where its answer was rejected or overruled."""
        return [
            case
            for case, outcome in self.of(config).items()
            if outcome.status is RunStatus.WRONG
            or self.answer_check.overrules(case.instance, outcome.answer)
        ]

    def right_on(self, case: Case) -> list[Config]:
        return [config for config in self.outcomes if self._was_right(config, case)]

    def _was_right(self, config: Config, case: Case) -> bool:
        outcome = self.of(config).get(case)
        return outcome is not None and self._is_right(case, outcome)

    def _is_right(self, case: Case, outcome: Outcome) -> bool:
        """Where answers are disputed, a success that gave none shows nothing."""
        if outcome.status is not RunStatus.SUCCESS:
            return False
        if outcome.answer is None:
            return case.instance not in self.answer_check.disputed
        return not self.answer_check.overrules(case.instance, outcome.answer)

    def run_costs(self, config: Config, cases: Sequence[Case]) -> Floats:
        """Costs by objective and case. All runs of a wrong configuration count as failed."""
        if self.gave_wrong_answer(config):
            return self._failures.on(config, [case.instance for case in cases])
        runs, blank = self.of(config), (np.nan,) * len(self._problem.objectives)
        rows = [runs[case].costs or blank for case in cases]
        costs = np.array(rows, dtype=float).reshape(len(cases), len(blank)).T
        if failed := [index for index, row in enumerate(rows) if row is blank]:
            costs[:, failed] = self._failures.on(
                config, [cases[index].instance for index in failed]
            )
        return costs

    def cost(self, config: Config, cases: Sequence[Case]) -> tuple[float, ...]:
        """Each objective's statistic over `cases`, all of which the configuration has run.

        It is for comparisons: beyond a limit it is a penalty that loses to all within.
        """
        cost = tuple(self._problem.summarise(self.run_costs(config, cases)).tolist())
        return ranked(self._problem.objectives, cost)

    def mean_seconds(self, config: Config) -> float:
        return fmean([outcome.paid for outcome in self.of(config).values()] or [0.0])

    def cpu_per_second(self, config: Config) -> float:
        """Turns its seconds on the clock into those of the budget. Solvers leave threads idle."""
        most = self._problem.most_cpu_per_second
        if self._problem.clock == "runtime":
            return 1.0
        for known in (config, self._problem.space.default):
            if runs := self.of(known).values():
                return fmean(run.cpu_per_second for run in runs) * most(config) / most(known)
        return most(config)

    def front_of(self, configs: Iterable[Config], cases: Sequence[Case]) -> list[Config]:
        """The non-dominated ones that are not barred, thinned to the front's size."""
        problem = self._problem
        costs = {
            config: self.cost(config, cases) for config in configs if not self.is_barred(config)
        }
        return select_front(
            costs, problem.space.default, problem.options.front_size, problem.resolutions()
        )

    def exact_objectives(self, configs: Iterable[Config]) -> Flags:
        """Those in which, to judge by these configurations, a run's result is not random."""
        problem, repeats = self._problem, 0
        exact = problem.resolutions() == 0
        for config in configs:
            firsts: dict[int, Outcome] = {}
            for case, outcome in self.of(config).items():
                if outcome.status is RunStatus.CAPPED:
                    continue
                if (first := firsts.setdefault(case.instance, outcome)) is not outcome:
                    repeats += bool(outcome.costs)
                    exact &= first.status is outcome.status and np.equal(
                        first.costs or 0, outcome.costs or 0
                    )
        return np.asarray(exact & (problem.deterministic or repeats >= _REPEATS_FOR_EXACTNESS))

    def unsolved(self, config: Config, cases: Sequence[Case]) -> float:
        return sum(self.failed(config, cases)) / len(cases)

    def failed(self, config: Config, cases: Sequence[Case]) -> list[bool]:
        """Which of its runs `run_costs` counts as failed, or are results yet unsolved."""
        runs, wrong = self.outcomes[config], self.gave_wrong_answer(config)
        return [wrong or not runs[case].is_solved for case in cases]
