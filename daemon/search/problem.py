"""What a strategy knows of a scenario, and the terms in which it asks for runs."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from math import inf
from typing import NamedTuple

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.scenario.spec import SearchOptions
from paretune.daemon.space import Config, Space
from paretune.daemon.stats.bootstrap import Bootstrap
from paretune.daemon.stats.curves import Curve, until
from paretune.daemon.stats.objectives import TIMES, Objective, summarise_all
from paretune.daemon.target.spec import Answer
from paretune.protocol.runs import CurvePoint, RunStatus

HELD_OUT = 10**6  # the first repeat of the seeds that no search uses


class Case(NamedTuple):
    """An instance with its `repeat`-th seed. Test instances are numbered after training ones."""

    instance: int
    repeat: int = 0


class Outcome(NamedTuple):
    status: RunStatus
    runtime: float  # CPU seconds; of a capped run, a lower bound
    costs: tuple[float, ...] = ()  # one per objective, lower is better; empty unless it succeeded
    answer: Answer | None = None
    took: float = inf  # of a timeout: a target may give up well before its limit
    curve: Curve | None = None  # up to the cutoff
    unsolved: bool = False  # it has costs, yet counts in the unsolved share
    wall_time: float = 0.0  # with threads, less than its CPU time
    is_own: bool = True  # or else another session made it

    @property
    def is_solved(self) -> bool:
        return self.status is RunStatus.SUCCESS and not self.unsolved

    @property
    def paid(self) -> float:
        """What a budget pays for it."""
        return min(self.runtime, self.took)

    def reached(self, time: str) -> float:
        """Of a run that was cut short: the lower bound on `runtime` or on `wall_time`."""
        return self.wall_time if time == "wall_time" else self.runtime

    def cut_short(self, cap: float | None, rule: StopRule | None) -> "Outcome | None":
        """What would be known of this run, had the cap or the rule stopped it. None if neither."""
        points = self.curve.points() if self.curve else []
        wall_rate = self.wall_time / self.runtime if self.runtime else 1.0
        stops = [cap] if cap is not None and cap <= self.runtime else []
        if rule:
            stops += [at for at in _stops(rule, points, wall_rate) if at < self.runtime]
        if not stops:
            return None
        stop = min(stops)
        curve = Curve.of(until(points, stop))
        return Outcome(
            RunStatus.CAPPED, stop, took=self.took, curve=curve, wall_time=wall_rate * stop
        )


def _stops(rule: StopRule, points: list[CurvePoint], wall_rate: float) -> Iterator[float]:
    """The CPU times of the checkpoints at which a run with this curve is behind."""
    for time, worst in rule.checkpoints:
        seen = until(points, time, rule.clock)
        if rule.standing(seen[-1] if seen else {}) > worst:
            if rule.clock in TIMES:
                yield time / wall_rate if rule.clock == "wall_time" else time
            else:
                yield from (point["runtime"] for point in points[len(seen) :][:1])


class Front(NamedTuple):
    """Configurations that, like the default, all have a full run on every one of `cases`."""

    members: list[Config]
    cases: list[Case]


@dataclass(frozen=True)
class Problem:
    space: Space
    objectives: tuple[Objective, ...]
    cutoff: float
    train_count: int
    test_count: int = 0
    deterministic: bool = False
    answer_tolerance: float = 1e-4
    options: SearchOptions = SearchOptions()  # noqa: RUF009 (frozen)
    simulated: bool = False  # times and memory are reported, not measured

    def is_held_out(self, case: Case) -> bool:
        """Whether its runs judge configurations, so that only a session's own will do."""
        return case.repeat >= HELD_OUT or case.instance >= self.train_count

    def initial_configs(self) -> list[Config]:
        given = map(self.space.config, self.options.initial)
        return list(dict.fromkeys([self.space.default, *given]))

    def resolutions(self) -> Floats:
        """By objective, the difference in cost that is too small to measure."""
        return np.array([0.0 if self.simulated else goal.resolution for goal in self.objectives])

    def summarise(self, run_costs: Floats) -> Floats:
        return summarise_all(self.objectives, run_costs)

    def bootstrap(self, cases: Sequence[Case], resamples: int) -> Bootstrap:
        return Bootstrap(self.objectives, [case.instance for case in cases], resamples)

    def training_cases(self, seed: int) -> Iterator[Case]:
        """Shuffled passes over the training instances; just one if the target is deterministic."""
        rng, instances = random.Random(seed), list(range(self.train_count))
        for repeat in range(1) if self.deterministic else count():
            rng.shuffle(instances)
            yield from [Case(instance, repeat) for instance in instances]
