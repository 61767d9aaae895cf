"""What a strategy knows of a scenario, and the terms in which it asks for runs."""

import random
from collections.abc import Iterable, Iterator, Sequence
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
from paretune.daemon.target.spec import Answer, Cores
from paretune.protocol.runs import CurvePoint, RunStatus

HELD_OUT = 10**6  # the first repeat of the seeds that no search uses


class Case(NamedTuple):
    """An instance with its `repeat`-th seed. Test instances are numbered after training ones."""

    instance: int
    repeat: int = 0


class Outcome(NamedTuple):
    status: RunStatus
    runtime: float  # seconds on the problem's clock; of a capped run, a lower bound
    costs: tuple[float, ...] = ()  # one per objective, lower is better; empty unless it succeeded
    answer: Answer | None = None
    took: float = inf  # of a timeout: a target may give up well before its limit
    curve: Curve | None = None  # up to the cutoff
    unsolved: bool = False  # it has costs, yet counts in the unsolved share
    wall_time: float = 0.0  # with threads, less than its CPU time
    is_own: bool = True  # or else another session made it
    clock: str = "runtime"  # of `runtime` and `took`
    cpu_per_second: float = 1.0  # of that clock

    @property
    def is_solved(self) -> bool:
        return self.status is RunStatus.SUCCESS and not self.unsolved

    @property
    def paid(self) -> float:
        """The CPU seconds that a budget pays for it."""
        return min(self.runtime, self.took) * self.cpu_per_second

    def reached(self, time: str) -> float:
        """Of a run that was cut short: the lower bound on `runtime` or on `wall_time`."""
        return self.wall_time if time == "wall_time" else self.runtime * self.cpu_per_second

    def cut_short(self, cap: float | None, rule: StopRule | None) -> "Outcome | None":
        """What would be known of this run, had the cap or the rule stopped it. None if neither."""
        points = self.curve.points() if self.curve else []
        wall_rate = self.wall_time / self.runtime if self.runtime else 1.0
        stops = [cap] if cap is not None and cap <= self.runtime else []
        if rule:
            stops += [at for at in self._stops(rule, points) if at < self.runtime]
        if not stops:
            return None
        stop = min(stops)
        curve = Curve.of(until(points, stop, self.clock))
        cut = Outcome(RunStatus.CAPPED, stop, took=self.took, curve=curve, clock=self.clock)
        return cut._replace(wall_time=wall_rate * stop, cpu_per_second=self.cpu_per_second)

    def _stops(self, rule: StopRule, points: list[CurvePoint]) -> Iterator[float]:
        """On its own clock, the checkpoints at which it is behind."""
        for time, worst in rule.checkpoints:
            seen = until(points, time, rule.clock)
            if rule.standing(seen[-1] if seen else {}) > worst:
                if rule.clock not in TIMES:
                    yield from (point[self.clock] for point in points[len(seen) :][:1])
                elif reached := self.reached(rule.clock):
                    yield time * (self.runtime / reached)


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
    clock: str = "runtime"  # of the cutoff and of caps. Budgets count CPU time on either.
    cores: Cores = Cores()  # noqa: RUF009 (frozen)
    cutoff_parameter: str | None = None  # as in `Target`

    def cores_of(self, config: Config) -> int:
        is_tuned = self.cores.threads.parameter
        return self.cores.of(self.space.values(config)) if is_tuned else self.cores.most

    def most_cpu_per_second(self, config: Config | None = None) -> int:
        """The CPU time that fits in a second of the clock, for this configuration or for any."""
        if self.clock == "runtime":
            return 1
        return self.cores.most if config is None else self.cores_of(config)

    def cutoff_for(self, objective: Objective) -> float:
        """In the objective's own seconds."""
        clock = objective.curve.clock if objective.curve else objective.name
        return self.cutoff * self.most_cpu_per_second() if clock == "runtime" else self.cutoff

    def cutoff_of(self, config: Config) -> float:
        return self.space.seconds(config, self.cutoff_parameter) or self.cutoff

    def with_each_cutoff(self, config: Config) -> list[Config]:
        """The configurations that make the same run and differ only in when it is stopped."""
        if not self.cutoff_parameter:
            return [config]
        at = self.space.index[self.cutoff_parameter]
        others = (self.space.exchange(config, at, value) for value in self.space.grid(at))
        return [config, *filter(None, others)]

    def longest_of(self, configs: Iterable[Config]) -> list[Config]:
        """Without those whose runs are answered by another's with a longer cutoff."""
        configs = list(configs)
        return [
            config
            for config in configs
            if not any(
                other in configs and self.cutoff_of(other) > self.cutoff_of(config)
                for other in self.with_each_cutoff(config)
            )
        ]

    def stopped_at(self, config: Config, limit: float) -> Config:
        """Of those, the one that a run with this limit was made for, or that it comes nearest."""
        *shorter, longest = sorted(self.with_each_cutoff(config), key=self.cutoff_of)
        return next((each for each in shorter if self.cutoff_of(each) >= limit), longest)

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
