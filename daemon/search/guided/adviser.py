"""When to consult the model, and with what."""

from math import ceil, exp, sqrt
from typing import NamedTuple

import numpy as np

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.briefing import Briefing, Plan, make_plan
from paretune.daemon.search.guided.history import History
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

_THINKING_SHARE = 0.12  # of target time
_THINKING_RANGE = 0.002, 0.012  # seconds for each run
_MAX_CHALLENGERS = 64


class Advice(NamedTuple):
    plan: Plan
    instances: list[int]  # in the plan's order
    archive: list[Config]  # the most useful first
    seconds: dict[Config, float]  # of a mean run, for the archive and the default


class Adviser:
    """Thinking is rationed by the size of the work, not by a clock, so a seed fixes a session."""

    def __init__(
        self, evaluator: Evaluator, settings: Settings, cases: list[Case], seed: int
    ) -> None:
        self._evaluator, self._settings, self._cases = evaluator, settings, cases
        self._seed = seed % 2**64
        self.history = History(evaluator.problem, evaluator.evidence, settings.window)
        self.latest: Advice | None = None
        self.runs = 0
        self._due, self._stride = 3, float(min(10, settings.exchanges))
        self.history.admit(case.instance for case in cases[: self.pool])

    @property
    def pool(self) -> int:
        """How many cases the search draws on. Few, so that their hardness is known well."""
        return self._settings.first_pool + int(self._settings.pool * sqrt(self.runs))

    @property
    def runs_each(self) -> int:
        """More runs for each challenger let a model of bounded size take in a long history."""
        return min(1 + 4 * self.runs // (3 * self._settings.window), 32)

    @property
    def earliness(self) -> float:
        """From 1, when cheap lessons are best, to 0, when they must bear on the real goal."""
        return max(1 - (self._evaluator.progress / 0.85) ** 2, 0.0) / (1 + (self.runs / 3000) ** 2)

    @property
    def _maturity(self) -> float:
        """From 0 to 1, as the runs come to suffice for more than one descent."""
        return 1 - 1 / (1 + (self.runs / 800) ** 2)

    @property
    def is_due(self) -> bool:
        return self.runs >= self._due and self._evaluator.evidence.has_success

    def note(self, status: RunStatus) -> None:
        """Moves grow shorter while many runs are cut off, and longer while few are."""
        self.runs += 1
        slow = status in (RunStatus.CAPPED, RunStatus.TIMEOUT)
        longest = min(len(self._evaluator.problem.space.parameters), self._settings.exchanges)
        self._stride *= exp(0.1 * (self._settings.capped - slow))
        self._stride = min(max(self._stride, 5), longest)

    async def consult(self, optimism: float, count: int | None = None) -> Advice | None:
        """None while no run has succeeded that a model could start from."""
        evaluator, history = self._evaluator, self.history
        history.admit(case.instance for case in self._cases[: self.pool])
        configs, seen = history.observe()
        if np.isnan(seen.costs).all():
            self._due = self.runs + 1 + self.runs // 20
            return None
        batch = self._batch(len(configs), float(seen.runtime.mean()))
        self._due = self.runs + batch
        count = count or min(ceil(batch / self.runs_each) + evaluator.slots - 1, _MAX_CHALLENGERS)
        beliefs = self.latest.plan.beliefs if self.latest else {}
        seed, instances = (self._seed, self.runs), list(history.instances)
        briefing = Briefing(
            evaluator.problem,
            self._settings,
            seen,
            beliefs,
            seed,
            count,
            optimism * (1 + 0.7 * self._maturity),
            self.earliness if optimism else 0.0,
            self._stride,
            self._settings.niches * self._maturity * (optimism > 0 and evaluator.progress < 0.75),
        )
        plan = await evaluator.think(make_plan, briefing)
        history.forget(configs, plan.worth)
        timed = [configs[row] for row in [0, *plan.ranking]]
        seconds = dict(zip(timed, plan.seconds.tolist(), strict=True))
        self.latest = Advice(plan, instances, timed[1:], seconds)
        return self.latest

    def _batch(self, rows: int, run_seconds: float) -> int:
        """How many runs are to pass before the next plan."""
        problem = self._evaluator.problem
        width = len(problem.space.parameters)
        per_channel = 0.003 + 5e-5 * width + rows**2 * (4e-8 + 4e-10 * width + 5e-11 * rows)
        thinking = 0.003 + len(problem.objectives) * per_channel
        affordable = thinking / np.clip(_THINKING_SHARE * run_seconds, *_THINKING_RANGE)
        worthwhile = min(self._settings.growth * self.runs, 16 * self.runs_each)
        return ceil(max(min(affordable, 2 + self.runs / 2), worthwhile, 2))
