"""The runs of a learning session, against any evaluator. Each step is safe to repeat."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, product, takewhile

import anyio
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp import jobs
from paretune.daemon.per_instance.pmlp.cross_validation import HeldOutChoice
from paretune.daemon.per_instance.pmlp.data import (
    STRATEGIES,
    Described,
    MeasuredRuns,
    TrainingData,
    gather,
    joined,
    weight_vector,
    without_wrong,
)
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.policy_evaluation import PolicyCase
from paretune.daemon.per_instance.pmlp.uniform import uniform_runs
from paretune.daemon.search.batch import BatchRun, default_runs_on_disputes, run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import HELD_OUT, Case, Problem
from paretune.daemon.space import Config

Run = tuple[Config, Case]

TRAINING_SHARE = 0.75  # of the budget; training also gets what the held-out runs leave of the rest
# Held-out instances: where training could use more runs, and where runs cost nothing of use.
FEW_CHOICES, MANY_CHOICES = 300, 2000

_FIRST_INSTANCES = 4
_ROUND_SHARE = 0.15  # of the runs so far, that are proposed at once
_LEAST_ROUND, _LARGEST_ROUND, _LEAST_RUNS_PER_SLOT = 10, 2000, 4
_CAP_OFFSET = 0.1  # of the labels' unit, so that very quick instances have room too
_CAP_GROWTH = 3  # when a capped run is made again
_LEAST_POLICY_CASES = 100  # fewer instances are run with further seeds


def starts_of(problem: Problem) -> list[Config]:
    """The configurations that the user or a known solver suggests."""
    options = problem.options
    return list(dict.fromkeys(map(problem.space.config, options.initial + options.starts)))


class Learner:
    def __init__(
        self,
        evaluator: Evaluator,
        grid: Grid,
        described: Described,
        weights: Mapping[str, float],
        seed: int,
        strategy: str = STRATEGIES[0],
        imported: MeasuredRuns | None = None,
    ) -> None:
        """`described` and `imported` are of the training instances alone."""
        self._evaluator, self._problem, self._grid = evaluator, evaluator.problem, grid
        self._history, self._described, self._seed = evaluator.history, described, seed
        self._weights, self._strategy = weight_vector(self._problem, weights), strategy
        self._order, self._imported = described.order.tolist(), imported
        self._draw: Draw | None = None

    async def training_data(self) -> TrainingData:
        """What is known now. Wrong configurations and unsafe values are not on its grid."""
        problem, described = self._problem, self._described
        measured = await gather(self._history, problem, self._grid, self._trains)
        if theirs := self._imported:
            # Another machine has another speed, so its runs count as on copies of the instances.
            measured = joined(
                [measured, theirs._replace(instances=theirs.instances + problem.train_count)]
            )
            inputs, order, groups = described
            described = Described(np.tile(inputs, (2, 1)), order, np.tile(groups, 2))
        grid = without_wrong(self._grid, self._history)
        return TrainingData.of(problem, grid, described, measured, self._weights, self._strategy)

    def _trains(self, case: Case) -> bool:
        if self._strategy == "paper":  # the runs of a model's choices are not uniform
            return not self._problem.is_held_out(case)
        return case.instance < self._problem.train_count

    async def train(self, stop_at: float) -> bool:
        """Make training runs up to this share of the budget. False if none is left to make."""
        with self._evaluator.budget.stopping_at(stop_at):
            if self._strategy != "paper":
                return await self._train()
            runs = uniform_runs(self._grid, self._order, self._problem.deterministic, self._seed)
            return not await run_all(self._evaluator, runs)

    async def _train(self) -> bool:
        evaluator, starts = self._evaluator, self._grid.codes_of_all(starts_of(self._problem))
        first = map(Case, self._order[:_FIRST_INSTANCES])
        await run_all(evaluator, product(self._problem.initial_configs(), first))
        while evaluator.budget.left > 0:
            await run_all(evaluator, default_runs_on_disputes(evaluator))
            data = await self.training_data()
            least = max(_LEAST_ROUND, _LEAST_RUNS_PER_SLOT * evaluator.slots)
            size = max(min(int(_ROUND_SHARE * data.runs.size), _LARGEST_ROUND), least)
            with anyio.move_on_after(evaluator.budget.wall_time_left) as time_limit:
                self._draw, instances, codes, cap_factors = await evaluator.run_in_worker(
                    jobs.next_runs, data, self._draw, starts, size, self._seed
                )
            if time_limit.cancelled_caught:
                break
            runs = self._new_runs(instances, codes, cap_factors)
            if not (runs := runs or dict.fromkeys(islice(self._left_over(), size), math.inf)):
                return False
            await run_all(evaluator, self._with_caps(data, runs))
        return True

    def _new_runs(self, instances: Codes, codes: Codes, cap_factors: Floats) -> dict[Run, float]:
        """Each with its cap factor, on the first seed that it has not had."""
        runs: dict[Run, float] = {}
        configs = self._grid.configs(codes)
        for instance, config, factor in zip(instances.tolist(), configs, cap_factors, strict=True):
            for repeat in range(1) if self._problem.deterministic else count():
                run = config, Case(instance, repeat)
                if run not in runs and not self._history.has_run(*run):
                    runs[run] = float(factor)
                    break
        return runs

    def _with_caps(self, data: TrainingData, runs: dict[Run, float]) -> Iterator[BatchRun]:
        """A cap is set as its run starts, so it follows the successes of this round too."""
        may_cap = self._problem.options.capping and data.labelling.clock == self._problem.clock
        best, history = data.best_seconds().tolist(), self._history
        started: dict[int, list[Run]] = defaultdict(list)
        for (config, case), factor in runs.items():
            ended = (history.of(other).get(seeded) for other, seeded in started[case.instance])
            seconds = min(
                [best[case.instance], *(run.runtime for run in ended if run and run.costs)]
            )
            cap = factor * (seconds + _CAP_OFFSET * data.labelling.unit)
            if capped := history.of(config).get(case):
                cap = max(cap, _CAP_GROWTH * capped.runtime)
            started[case.instance].append((config, case))
            yield config, case, cap if may_cap and cap < data.cutoff else None

    def _left_over(self) -> Iterator[Run]:
        """The gaps in the table of instances and configurations, once proposals run dry."""
        history = self._history
        configs = [config for config in history.outcomes if not history.is_barred(config)]
        for instance, config in product(self._order, configs):
            if not history.has_run(config, Case(instance)):
                yield config, Case(instance)

    async def run_held_out(self, choices: Sequence[HeldOutChoice]) -> list[PolicyCase]:
        """Run the cross-validated choices beside the fallbacks, as far as the budget goes."""
        if not choices:
            return []
        chosen = self._grid.configs(np.array([held_out.choice for held_out in choices]))
        singles = self._grid.configs(np.array([held_out.single for held_out in choices]))
        repeats = 1 if self._problem.deterministic else -(-_LEAST_POLICY_CASES // len(choices))
        return await self.run_policies(
            [
                PolicyCase(
                    Case(held_out.instance, HELD_OUT + repeat),
                    (choice, single, self._problem.space.default),
                )
                for repeat in range(repeats)
                for held_out, choice, single in zip(choices, chosen, singles, strict=True)
            ]
        )

    async def run_policies(self, policy_cases: Sequence[PolicyCase]) -> list[PolicyCase]:
        """Those before the first that could not be paid for: later known ones would be biased."""
        runs = dict.fromkeys((config, case) for case, configs in policy_cases for config in configs)
        await run_all(self._evaluator, runs)
        has_run = self._history.has_run
        return list(takewhile(lambda c: all(has_run(x, c.case) for x in c.configs), policy_cases))
