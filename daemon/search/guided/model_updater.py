"""When to refit the surrogate, and the proposals that came of the last fit."""

from collections.abc import Iterable, Mapping
from math import ceil
from random import Random
from typing import NamedTuple

import numpy as np

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.messages import ProposalBatch, ProposalRequest
from paretune.daemon.search.guided.prior import effect_priors
from paretune.daemon.search.guided.schedule import Schedule
from paretune.daemon.search.guided.settings import (
    FIRST_UPDATE_RUNS,
    FIT_SECONDS,
    FIT_SECONDS_PER_CELL,
    FIT_SECONDS_PER_CELL_AND_PARAMETER,
    FIT_SECONDS_PER_CELL_AND_ROW,
    FIT_SECONDS_PER_PARAMETER,
    MAX_CHALLENGERS,
    MAX_GROWTH,
    MIN_UPDATE_INTERVAL,
    MODEL_SECONDS_PER_RUN,
    MODEL_TIME_SHARE,
    RETRY_INTERVAL_DIVISOR,
    WORTHWHILE_CHALLENGERS,
    WORTHWHILE_GROWTH,
)
from paretune.daemon.search.guided.surrogate.design import MAX_EXTRA_ROWS
from paretune.daemon.search.guided.surrogate.training_data import EffectPrior, FitRequest
from paretune.daemon.search.guided.training_window import TrainingWindow
from paretune.daemon.search.problem import Case
from paretune.daemon.search.strategy import Shortlist
from paretune.daemon.space import Config


class Proposals(NamedTuple):
    """A batch, with the configurations and instances that its numbers stand for."""

    batch: ProposalBatch
    instances: list[int]  # in the batch's order
    shortlist: Shortlist  # the predicted incumbents


class ModelUpdater:
    """Updates are spaced by the size of the work, not by a clock, so a seed fixes a session."""

    def __init__(self, evaluator: Evaluator, start: Schedule, cases: list[Case], seed: int) -> None:
        self._evaluator, self._cases = evaluator, cases
        self._seed, self._rng = seed % 2**64, Random(seed)
        size = start.settings.window_size
        self._window = TrainingWindow(evaluator.problem, evaluator.history, size)
        self._due = FIRST_UPDATE_RUNS
        self._priors: dict[int, EffectPrior] | None = None
        self.latest: Proposals | None = None
        self._add_case_pool(start)

    @property
    def instances(self) -> Mapping[int, int]:
        """The instances that the surrogate sees, each with its number there."""
        return self._window.instances

    def resume(self, incumbents: Iterable[Config]) -> None:
        self._window.resume(incumbents)

    def include(self, config: Config, cases: Iterable[Case]) -> None:
        """Have later fits see these runs, as far as there is room."""
        self._window.add_config(config)
        self._window.add_instances(case.instance for case in cases)

    def is_due(self, runs: int) -> bool:
        return runs >= self._due and self._evaluator.history.has_success

    async def update(self, schedule: Schedule, *, is_final: bool = False) -> None:
        evaluator, window, runs = self._evaluator, self._window, schedule.runs
        self._add_case_pool(schedule)
        configs, seen = window.observe()
        if np.isnan(seen.costs).all():
            self._due = runs + 1 + runs // RETRY_INTERVAL_DIVISOR
            return  # no run has succeeded that a surrogate could start from
        rows = min(len(configs) + MAX_EXTRA_ROWS, len(seen.config))
        interval = self._interval(schedule, rows, float(seen.runtime.mean()))
        self._due = runs + interval
        mean_runs = (1 + schedule.runs_per_challenger) / 2  # a challenge may end after one
        needed = ceil(interval / mean_runs) + evaluator.slots - 1
        instances = list(window.instances)
        fit = FitRequest(
            evaluator.problem,
            seen,
            self.latest.batch.hyperparameters if self.latest else {},
            schedule.settings.default_prior_mean,
            schedule.settings.relevance_sharing,
            self._effect_priors(),
        )
        count = max(min(needed, MAX_CHALLENGERS), 1)
        request = ProposalRequest(fit, (self._seed, runs), count, schedule.acquisition, is_final)
        batch = await evaluator.run_in_worker(_propose, request)
        timed = [configs[row] for row in [0, *batch.ranking]]
        window.shrink(set(configs).difference(timed), self._rng)
        on_clock = zip([*timed, *batch.simpler], batch.seconds.tolist(), strict=True)
        seconds = {c: each * evaluator.history.cpu_per_second(c) for c, each in on_clock}
        shortlist = Shortlist(
            timed[1:],
            seconds,
            batch.loss_noise,
            batch.effect,
            batch.front_ends,
            batch.simpler,
            batch.effects,
        )
        self.latest = Proposals(batch, instances, shortlist)

    def _effect_priors(self) -> dict[int, EffectPrior]:
        problem = self._evaluator.problem
        runs = self._evaluator.history.of(problem.space.default)
        if self._priors is None and runs:
            self._priors = effect_priors(problem, list(runs.values()))
        return self._priors or {}

    def _add_case_pool(self, schedule: Schedule) -> None:
        self._window.add_instances(case.instance for case in self._cases[: schedule.case_pool])

    def _interval(self, schedule: Schedule, rows: int, run_seconds: float) -> int:
        """How many runs are to pass before the next update."""
        problem, latest, runs = self._evaluator.problem, self.latest, schedule.runs
        responses = len(latest.batch.hyperparameters if latest else problem.objectives)
        seconds = responses * _fit_seconds(rows, len(problem.space.parameters))
        affordable = seconds / np.clip(MODEL_TIME_SHARE * run_seconds, *MODEL_SECONDS_PER_RUN)
        longest = MIN_UPDATE_INTERVAL + MAX_GROWTH * runs
        worthwhile = min(
            WORTHWHILE_GROWTH * runs, WORTHWHILE_CHALLENGERS * schedule.runs_per_challenger
        )
        return ceil(max(min(float(affordable), longest), worthwhile, MIN_UPDATE_INTERVAL))


def _fit_seconds(rows: int, parameters: int) -> float:
    per_cell = (
        FIT_SECONDS_PER_CELL
        + FIT_SECONDS_PER_CELL_AND_PARAMETER * parameters
        + FIT_SECONDS_PER_CELL_AND_ROW * rows
    )
    return FIT_SECONDS + FIT_SECONDS_PER_PARAMETER * parameters + rows**2 * per_cell


def _propose(request: ProposalRequest) -> ProposalBatch:
    """Imports scipy and the surrogate only when it is called, which is in the compute worker."""
    from paretune.daemon.search.guided.acquisition.propose import propose

    return propose(request)
