"""Which configuration runs next, on which cases, and under which caps."""

from collections.abc import Iterator, Set
from itertools import chain, count, islice, pairwise
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.capping import cap_for
from paretune.daemon.search.guided.model_updater import ModelUpdater, Proposals
from paretune.daemon.search.guided.schedule import Schedule
from paretune.daemon.search.guided.settings import (
    EXPENSIVE_RUN_POWER,
    EXPENSIVE_RUN_SHARE,
    FAILURES_PER_CAP_DOUBLING,
    INITIAL_DEFAULT_SHARE,
    INITIAL_DESIGN_END,
    INITIAL_RUNS_PER_PARAMETER,
    INSTANCE_COST_OFFSET,
    MAX_CAP_DOUBLINGS,
    MAX_ENUMERATED_CONFIGS,
    MAX_WALK_STEPS,
    RANDOM_CAP_FACTOR,
    RANDOM_CHANGES,
    RANDOM_CHANGES_PER_FAILURE,
    SECOND_DEFAULT_SHARE,
    SKIP_KNOWN_CHANCE,
    UNSOLVED_CAP_SHARE,
)
from paretune.daemon.search.guided.starts import Starts
from paretune.daemon.search.guided.surrogate.encoding import sparsity_of
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config, Value
from paretune.daemon.stats.bootstrap import MIN_UNITS

Pending = Set[tuple[Config, Case]]


class Challenge(NamedTuple):
    """Runs in order, which end early once most of them were capped or failed."""

    config: Config
    runs: list[tuple[Case, float | None]]


class ChallengerSelector:
    def __init__(
        self, evaluator: Evaluator, updater: ModelUpdater, cases: list[Case], seed: int
    ) -> None:
        self._evaluator, self._updater = evaluator, updater
        self._problem, self._history, self._cases = evaluator.problem, evaluator.history, cases
        self._rng, self._turn = Random(seed), count()
        self._grid: list[Config] | None = None  # of a small space; what may have runs left
        self._starts, space = Starts(evaluator, cases), self._problem.space
        density = 1 - sparsity_of(space)
        self._design_runs = INITIAL_RUNS_PER_PARAMETER * density * len(space.parameters)

    def initial(self) -> Iterator[Challenge]:
        for config in self._problem.initial_configs():
            yield Challenge(config, [(self._cases[0], None)])
        for config, case in self._history.imported.leaders:
            yield Challenge(config, [(case, None)])
        # The final race needs these runs anyway, and now they also inform the surrogate.
        default, share = self._problem.space.default, 0.0
        for last, case in pairwise(self._cases[:MIN_UNITS]):
            if run := self._history.of(default).get(last):
                share += self._evaluator.budget.share_of(run.paid, 1)
            if share > (SECOND_DEFAULT_SHARE if last == self._cases[0] else INITIAL_DEFAULT_SHARE):
                return
            yield Challenge(default, [(case, None)])

    def next(self, schedule: Schedule, pending: Pending) -> Challenge | None:
        """None if all that is left to run is `pending`."""
        if start := self._starts.next(schedule):
            config, case, seconds = start
            return Challenge(config, [(case, cap_for(self._evaluator, config, case, seconds))])
        proposals = self._updater.latest
        spreads = schedule.runs < self._design_runs and schedule.progress < INITIAL_DESIGN_END
        if proposals is None or spreads:
            return self._random(schedule, pending)
        index = next(self._turn) % len(proposals.batch.challengers)
        proposed = proposals.batch.challengers[index]
        instances = self._instances(proposals, index, schedule)
        # A known configuration is mostly skipped, lest the search only confirm itself.
        skip = bool(self._history.of(proposed)) and self._rng.random() < SKIP_KNOWN_CHANCE
        for config in islice(self._near(proposed), skip, None):
            open_cases = self._open_cases(config, instances, schedule, pending)
            if cases := list(islice(open_cases, schedule.runs_per_challenger)):
                return self._capped(
                    config, cases, schedule.cap_factor * proposals.batch.cap_seconds[index]
                )
        return None

    def _capped(self, config: Config, cases: list[Case], seconds: Floats) -> Challenge:
        """An instance that is newer than `seconds` gets the most of them."""
        runs = []
        for case in cases:
            number = self._updater.instances.get(case.instance, len(seconds))
            worth = seconds[number] if number < len(seconds) else seconds.max()
            runs.append((case, cap_for(self._evaluator, config, case, worth)))
        return Challenge(config, runs)

    def _random(self, schedule: Schedule, pending: Pending) -> Challenge | None:
        """Before there is a surrogate: near the default, or anywhere in a small space, and on the
        instance that the default solved soonest.

        While nothing succeeds, ever farther from it and under ever looser caps.
        """
        space = self._problem.space
        failures = schedule.runs * (not self._history.has_success)
        config = space.sample(self._rng)
        changes = RANDOM_CHANGES + RANDOM_CHANGES_PER_FAILURE * failures
        if changes < len(config) and schedule.runs >= self._design_runs:
            donor, config = config, space.default
            for at in self._rng.sample(range(len(config)), changes):
                config = self._changed(config, at, donor[at])
        pool, usual = list(self._updater.instances), self._history.of(space.default)
        solved = {c: run.runtime for c, run in usual.items() if run.costs and c.instance in pool}
        if solved:
            soonest = min(solved, key=solved.__getitem__)
            seconds = RANDOM_CAP_FACTOR * schedule.settings.cap_factor * solved[soonest]
            instances = [soonest.instance]
        else:
            doublings = min(failures / FAILURES_PER_CAP_DOUBLING, MAX_CAP_DOUBLINGS)
            seconds = self._seconds_worth(config, UNSOLVED_CAP_SHARE) * 2**doublings
            instances = self._rng.sample(pool, len(pool))
        for near in self._near(config):
            for case in self._open_cases(near, instances, schedule, pending):
                return Challenge(near, [(case, cap_for(self._evaluator, near, case, seconds))])
        return None

    def _instances(self, proposals: Proposals, index: int, schedule: Schedule) -> list[int]:
        """One drawn at random, cheap ones likelier at first and expensive ones in the end; then
        those nearest it in cost, as the surrogate learns the hardness slope from whole rows.
        """
        budget, seconds = self._evaluator.budget, proposals.batch.sampled_seconds[index]
        cpu = seconds * self._history.cpu_per_second(proposals.batch.challengers[index])
        shares = np.array([budget.share_of(each, 1) for each in cpu.tolist()])
        relative = shares / (shares.mean() or 1.0) + INSTANCE_COST_OFFSET
        inverse_odds = relative**schedule.instance_cost_power
        # A small budget cannot afford the most expensive instances, however much they weigh.
        expensive = max(EXPENSIVE_RUN_SHARE, float(np.median(shares)))
        inverse_odds *= np.maximum(shares / expensive, 1) ** EXPENSIVE_RUN_POWER
        draws = [self._rng.expovariate(1) for _ in proposals.instances]
        first = (inverse_odds * draws).argmin()
        ranks = np.argsort(np.argsort(shares * (1 + 1e-6 * np.array(draws))))  # ties at random
        return [proposals.instances[at] for at in np.argsort(abs(ranks - ranks[first]))]

    def _near(self, config: Config) -> Iterator[Config]:
        """The configuration, a random walk from it, and lastly whatever a small space has left."""
        yield config
        space, rng = self._problem.space, self._rng
        for _ in range(MAX_WALK_STEPS):
            at = rng.randrange(len(config))
            value = space.sample(rng)[at] if space.parameters[at].is_numeric else None
            yield (config := self._changed(config, at, value))
        if self._grid is None:
            self._grid = space.enumerate(MAX_ENUMERATED_CONFIGS) or []
        while self._grid:
            yield self._grid[-1]
            self._grid.pop()
        yield from (space.sample(rng) for _ in range(MAX_WALK_STEPS))

    def reopen(self) -> None:
        """Look at the whole of a small space again, as capped runs may have left gaps."""
        self._grid = None

    def _changed(self, config: Config, at: int, value: Value | None) -> Config:
        space = self._problem.space
        value = self._rng.choice(space.grid(at)) if value is None else value
        return space.exchange(config, at, value) or config

    def _open_cases(
        self, config: Config, instances: list[int], schedule: Schedule, pending: Pending
    ) -> Iterator[Case]:
        problem, history = self._problem, self._history
        if history.is_barred(config):
            return
        seeds = 1 if problem.deterministic else max(schedule.case_pool // problem.train_count, 1)
        first = self._rng.randrange(seeds)
        cases = chain((Case(instance, first) for instance in instances), self._cases)
        known = history.of(config)
        # A capped run comes last, as its cap grows each time that it is tried again.
        fresh = (case for case in cases if case not in known)
        capped = (case for case in known if not history.has_run(config, case))
        taken: set[Case] = set()
        for case in chain(fresh, capped):
            if case not in taken and (config, case) not in pending:
                taken.add(case)
                yield case

    def _seconds_worth(self, config: Config, share: float) -> float:
        per_second = self._evaluator.budget.share_of(self._history.cpu_per_second(config), 0)
        return share / per_second if per_second else inf
