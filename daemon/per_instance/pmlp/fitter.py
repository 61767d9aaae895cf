"""Fitting in compute workers, a step at a time, within the session's wall time."""

from collections.abc import Callable

import anyio
import numpy as np

from paretune.daemon.per_instance.pmlp import jobs
from paretune.daemon.per_instance.pmlp.cross_validation import Fitted, Fold, HeldOutChoice
from paretune.daemon.per_instance.pmlp.data import MeasuredRuns, TrainingData
from paretune.daemon.per_instance.pmlp.policy_evaluation import PolicyRuns
from paretune.daemon.search.evaluator import Evaluator

_FEW_RUNS = 2000
_FOLDS_OF_FEW_RUNS, _FOLDS = 4, 3
_STEP_WALL_SHARE = 0.5  # of the wall time that is left, for a step that others must follow
_HURRIED_RUNS = 1000


class Fitter:
    """`announce` is told each step as it begins."""

    def __init__(
        self, evaluator: Evaluator, seed: int, announce: Callable[[str], None] = lambda _: None
    ) -> None:
        self._evaluator, self._seed, self._announce = evaluator, seed, announce
        self._latest: Fitted | None = None
        self.was_cut = False  # by the wall time

    async def cross_validate(self, data: TrainingData, choices: int) -> list[Fold]:
        """With choices for so many instances in all. Folds with nothing to learn are left out."""
        count, found = _FOLDS_OF_FEW_RUNS if data.runs.size <= _FEW_RUNS else _FOLDS, []
        folds, tried = data.folds(count), data.order[:choices]
        with self._within(_STEP_WALL_SHARE) as time_limit:
            for number in range(count):
                self._announce(f"fold {number + 1} of {count}")
                if fold := await self._evaluator.run_in_worker(
                    jobs.fit_without, data, folds == number, tried, self._seed
                ):
                    found.append(fold)
                    self._latest = fold.fitted
        self.was_cut |= time_limit.cancelled_caught
        return found

    async def fit(self, data: TrainingData) -> Fitted | None:
        """None if no run succeeded. Short of time, it is an earlier map, or one of fewer runs."""
        self._announce("all runs")
        if self._latest:
            with self._within(1.0):
                return await self._fit(data)
            self.was_cut = True
            return self._latest
        if self.was_cut or self._evaluator.budget.wall_time_left <= 0:
            self.was_cut, rng = True, np.random.default_rng(self._seed)
            data = data._replace(runs=data.runs.at_most(_HURRIED_RUNS, rng))
        return await self._fit(data)

    async def _fit(self, data: TrainingData) -> Fitted | None:
        self._latest = await self._evaluator.run_in_worker(jobs.fit_map, data, self._seed)
        return self._latest

    async def costs_in_table(
        self, data: TrainingData, measured: MeasuredRuns, choices: list[HeldOutChoice]
    ) -> PolicyRuns | None:
        self._announce("costs in the table")
        with self._within(_STEP_WALL_SHARE):
            return await self._evaluator.run_in_worker(
                jobs.look_up_costs, data, measured, self._evaluator.problem, choices, self._seed
            )
        self.was_cut = True
        return None

    def _within(self, share: float) -> anyio.CancelScope:
        return anyio.move_on_after(share * self._evaluator.budget.wall_time_left)
