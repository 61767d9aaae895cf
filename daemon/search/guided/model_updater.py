"""When to consult the model, with what, and in which mood."""

from math import ceil, sqrt
from random import Random
from typing import NamedTuple

import numpy as np

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.messages import Briefing, Mood, Plan, make_plan
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.guided.surrogate.design import MOST_EXTRA_ROWS
from paretune.daemon.search.guided.training_window import TrainingWindow
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config

_THINKING_SHARE = 0.12  # of target time
_THINKING_RANGE = 0.002, 0.012  # seconds for each run
_GROWTH = 0.1  # of the history, which makes a new plan worthwhile
_MAX_CHALLENGERS = 64


class Advice(NamedTuple):
    plan: Plan
    instances: list[int]  # in the plan's order
    archive: list[Config]  # the most useful first
    seconds: dict[Config, float]  # of a mean run, for the archive and the default
    pitfall: int | None  # an instance on which many configurations crash


class Adviser:
    """Thinking is rationed by the size of the work, not by a clock, so a seed fixes a session."""

    def __init__(
        self, evaluator: Evaluator, settings: Settings, cases: list[Case], seed: int
    ) -> None:
        self._evaluator, self._settings, self._cases = evaluator, settings, cases
        self._seed, self._rng = seed % 2**64, Random(seed)
        self.window = TrainingWindow(evaluator.problem, evaluator.history, settings.window)
        self.latest: Advice | None = None
        self.runs = 0
        self._due = 3
        self.window.admit(case.instance for case in cases[: self.pool])

    @property
    def pool(self) -> int:
        """How many cases the search draws on. Few, so that their hardness is known well."""
        return 6 + int(0.7 * sqrt(self.runs))

    @property
    def runs_each(self) -> int:
        """More runs for each challenger let a model of bounded size take in a long history."""
        return min(1 + 3 * self.runs // (2 * self._settings.window), 32)

    @property
    def earliness(self) -> float:
        """From 1, when cheap lessons are best, to 0, when they must bear on the real goal."""
        return max(1 - (self._evaluator.budget.progress / 0.85) ** 2, 0.0) / (
            1 + (self.runs / 900) ** 2
        )

    @property
    def maturity(self) -> float:
        """From 0 to 1, as runs grow plentiful, so that bolder moves and looser caps pay."""
        return 1 - 1 / (1 + (self.runs / 1200) ** 2)

    @property
    def is_due(self) -> bool:
        return self.runs >= self._due and self._evaluator.history.has_success

    @property
    def _mood(self) -> Mood:
        settings = self._settings
        return Mood(
            exchanges=settings.exchanges,
            drafts=settings.drafts,
            optimism=settings.optimism * (1 + 1.6 * self.maturity),
            resolve=settings.resolve * min(self._evaluator.budget.progress, 0.9) ** 3,
            haste=settings.haste * self.earliness,
            patience=1 - 0.7 * self.earliness,
        )

    async def consult(self) -> None:
        evaluator, window = self._evaluator, self.window
        window.admit(case.instance for case in self._cases[: self.pool])
        configs, seen = window.observe()
        if np.isnan(seen.costs).all():
            self._due = self.runs + 1 + self.runs // 20
            return  # no run has succeeded that a model could start from
        rows = min(len(configs) + MOST_EXTRA_ROWS, len(seen.config))
        batch = self._batch(rows, float(seen.runtime.mean()))
        self._due = self.runs + batch
        needed = ceil(2 * batch / (1 + self.runs_each)) + evaluator.slots - 1
        instances = list(window.instances)
        briefing = Briefing(
            evaluator.problem,
            seen,
            self.latest.plan.beliefs if self.latest else {},
            self._settings.harm,
            self._settings.kinship,
            (self._seed, self.runs),
            max(min(needed, _MAX_CHALLENGERS), 1),
            self._mood,
        )
        plan = await evaluator.run_in_worker(make_plan, briefing)
        timed = [configs[row] for row in [0, *plan.ranking]]
        window.forget(set(configs).difference(timed), self._rng)
        seconds = dict(zip(timed, plan.seconds.tolist(), strict=True))
        pitfall = None if (number := seen.pitfall()) is None else instances[number]
        self.latest = Advice(plan, instances, timed[1:], seconds, pitfall)

    def _batch(self, rows: int, run_seconds: float) -> int:
        """How many runs are to pass before the next plan."""
        problem, latest = self._evaluator.problem, self.latest
        width = len(problem.space.parameters)
        channels = len(latest.plan.beliefs if latest else problem.objectives)
        seconds = 0.008 + 1e-4 * width + rows**2 * (1.2e-7 + 1.5e-9 * width + 1.2e-10 * rows)
        affordable = channels * seconds / np.clip(_THINKING_SHARE * run_seconds, *_THINKING_RANGE)
        worthwhile = min(_GROWTH * self.runs, 24 * self.runs_each)
        return ceil(max(min(float(affordable), 2 + self.runs / 2), worthwhile, 2))
