"""Which configuration runs next, on which cases, and under which caps."""

from collections.abc import Iterator
from itertools import chain, count, islice, pairwise
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.model_updater import Advice, Adviser
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.guided.training_window import timed_objective
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config, Value
from paretune.daemon.stats.bootstrap import MIN_UNITS

_LEAST_CAP = 0.05  # seconds; below this, timing is mostly noise
_ENUMERABLE = 20_000
_ATTEMPTS = 60
_DEAR_SHARE = 0.025  # of the budget, for one run
_OPENING_SHARE = 0.025  # of the budget


class Challenge(NamedTuple):
    """Runs in order, which end early once most of them were capped or failed."""

    config: Config
    runs: list[tuple[Case, float | None]]


class Challenges:
    def __init__(
        self,
        evaluator: Evaluator,
        adviser: Adviser,
        settings: Settings,
        cases: list[Case],
        seed: int,
    ) -> None:
        self._evaluator, self._adviser, self._settings = evaluator, adviser, settings
        self._problem, self._history, self._cases = evaluator.problem, evaluator.history, cases
        self._rng, self._turn = Random(seed), count()
        self._grid: list[Config] | None = None  # of a small space; what may have runs left
        self.booked: set[tuple[Config, Case]] = set()

    def openers(self) -> Iterator[Challenge]:
        for config in self._problem.initial_configs():
            yield Challenge(config, [(self._cases[0], None)])
        # The final needs these runs anyway, and now they also show the model what is good.
        default, share = self._problem.space.default, 0.0
        for last, case in pairwise(self._cases[:MIN_UNITS]):
            if run := self._history.of(default).get(last):
                share += self._evaluator.budget.share_of(run.runtime, 1)
            if share > _OPENING_SHARE and last != self._cases[0]:
                return
            yield Challenge(default, [(case, None)])

    def next(self) -> Challenge | None:
        """None if all that is left to run is under way."""
        advice = self._adviser.latest
        if advice is None:
            return self._scout()
        index = next(self._turn) % len(advice.plan.challengers)
        wanted, instances = advice.plan.challengers[index], self._instances(advice, index)
        # A known configuration mostly stands aside, lest the search only confirm itself.
        steps_aside = bool(self._history.of(wanted)) and self._rng.random() < 0.7
        for config in islice(self._near(wanted), steps_aside, None):
            if cases := self._open_cases(config, instances, self._adviser.runs_each):
                return self._capped(config, cases, advice, index)
        return None

    def _capped(self, config: Config, cases: list[Case], advice: Advice, index: int) -> Challenge:
        """With the caps of the plan's challenger `index`."""
        allowances, numbers = advice.plan.allowances[index], self._adviser.window.instances
        runs, slack = [], self._settings.cap * (1 + self._adviser.maturity)
        for case in cases:
            number = numbers.get(case.instance, len(allowances))
            allowance = allowances[number] if number < len(allowances) else allowances.max()
            runs.append((case, self.cap(config, case, slack * allowance)))
        return Challenge(config, runs)

    def _scout(self) -> Challenge | None:
        """Before there is a model: near the default, on the instance that it solved soonest.

        While nothing succeeds, ever farther from it and ever more patient.
        """
        space = self._problem.space
        failures = self._adviser.runs * (not self._history.has_success)
        config = space.sample(self._rng)
        if (exchanges := 3 + 2 * failures) < len(config):
            donor, config = config, space.default
            for at in self._rng.sample(range(len(config)), exchanges):
                config = self._exchanged(config, at, donor[at])
        pool, usual = list(self._adviser.window.instances), self._history.of(space.default)
        solved = {c: run.runtime for c, run in usual.items() if run.costs and c.instance in pool}
        if solved:
            soonest = min(solved, key=solved.__getitem__)
            seconds, instances = 2 * self._settings.cap * solved[soonest], [soonest.instance]
        else:
            seconds = self._seconds_worth(0.01) * 2 ** min(failures / 3, 50)
            instances = self._rng.sample(pool, len(pool))
        for candidate in self._near(config):
            if cases := self._open_cases(candidate, instances, 1):
                return Challenge(candidate, [(cases[0], self.cap(candidate, cases[0], seconds))])
        return None

    def _instances(self, advice: Advice, index: int) -> list[int]:
        """One drawn at random, cheap ones likelier at first and dear ones in the end; then those
        nearest it in price, as the model learns how effects drift with hardness from whole rows.
        """
        evaluator, prices = self._evaluator, advice.plan.prices[index]
        shares = np.array([evaluator.budget.share_of(price, 1) for price in prices.tolist()])
        thrift = (self._settings.thrift + 1) * self._adviser.earliness - 1
        burdens = (shares / (shares.mean() or 1.0) + 0.15) ** thrift
        # A small budget cannot afford the dearest instances, however much they weigh.
        burdens *= np.maximum(shares / max(_DEAR_SHARE, float(np.median(shares))), 1) ** 6
        waits = [self._rng.expovariate(1) for _ in advice.instances]
        first = (burdens * waits).argmin()
        ranks = np.argsort(np.argsort(shares * (1 + 1e-6 * np.array(waits))))
        return [advice.instances[at] for at in np.argsort(abs(ranks - ranks[first]))]

    def _near(self, config: Config) -> Iterator[Config]:
        """The configuration, a random walk from it, and lastly whatever a small space has left."""
        yield config
        space, rng = self._problem.space, self._rng
        for _ in range(_ATTEMPTS):
            at = rng.randrange(len(config))
            value = space.sample(rng)[at] if space.parameters[at].is_numeric else None
            yield (config := self._exchanged(config, at, value))
        if self._grid is None:
            self._grid = space.enumerate(_ENUMERABLE) or []
        while self._grid:
            yield self._grid[-1]
            self._grid.pop()
        yield from (space.sample(rng) for _ in range(_ATTEMPTS))

    def reopen(self) -> None:
        """Look at the whole of a small space again, as capped runs may have left gaps."""
        self._grid = None

    def _exchanged(self, config: Config, at: int, value: Value | None) -> Config:
        space = self._problem.space
        value = self._rng.choice(space.grid(at)) if value is None else value
        return space.exchange(config, at, value) or config

    def _open_cases(self, config: Config, instances: list[int], wanted: int) -> list[Case]:
        problem, history = self._problem, self._history
        if history.is_barred(config):
            return []
        seeds = 1 if problem.deterministic else max(self._adviser.pool // problem.train_count, 1)
        first = self._rng.randrange(seeds)
        cases = chain((Case(instance, first) for instance in instances), self._cases)
        known = history.of(config)
        # A capped run comes last, as its cap triples each time that it is tried again.
        fresh = (case for case in cases if case not in known)
        capped = (case for case in known if not history.has_run(config, case))
        found: dict[Case, None] = {}
        for case in chain(fresh, capped):
            if (config, case) not in self.booked:
                found[case] = None
                if len(found) == wanted:
                    break
        return list(found)

    def cap(self, config: Config, case: Case, seconds: float) -> float | None:
        """The cap for a run that is worth `seconds`, or None where it should have none."""
        problem, evaluator = self._problem, self._evaluator
        if not problem.options.capping or timed_objective(problem) is None:
            return None
        # Where the budget counts runs, a cap saves none of it, and loses what the run would tell.
        if evaluator.budget.share_of(seconds, 0) < evaluator.budget.share_of(0, 1):
            seconds *= 3
        earlier = self._history.of(config).get(case)
        seconds = max(float(seconds), _LEAST_CAP, 3 * earlier.runtime if earlier else 0)
        return seconds if seconds < problem.cutoff else None

    def _seconds_worth(self, share: float) -> float:
        per_second = self._evaluator.budget.share_of(1, 0)
        return share / per_second if per_second else inf
