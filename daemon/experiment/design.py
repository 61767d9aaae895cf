"""What an experiment consists of: its searches, their shares of the budget, and the defaults."""

import random
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil, inf
from typing import NamedTuple

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.spec import CompareOptions
from paretune.daemon.search.problem import HELD_OUT, Case, Problem
from paretune.daemon.space import Config, Space
from paretune.daemon.space.spec import Clause, Expression
from paretune.protocol.comparison import APPROACHES, MOST_REPEATS
from paretune.protocol.sessions import Budget

_BASIC_CONFIGS = 100  # that `basic` should afford; the paper's tried 166 on average
_VALIDATION_SIZES = 10, 100  # the latter is the paper's
_VALIDATION_REPEAT = 2 * HELD_OUT  # beyond those of each search's own validation
_VALIDATION_SHARE = 0.25  # of the cost of training
_LEAST_SECONDS = 1e-9  # to divide by
_SEED_RANGE = 2**62


class Search(NamedTuple):
    """One repeat of an approach is one search, or for the baseline several."""

    approach: str
    repeat: int
    part: int
    strategy: str
    problem: Problem
    budget: Budget

    @property
    def key(self) -> str:
        return f"{self.approach}/{self.repeat}/{self.part}"


def strategies_of(options: CompareOptions, objectives: int) -> tuple[str, ...]:
    """With one objective and one cutoff the baseline would only repeat `focused`."""
    has_baseline = objectives > 1 or options.cutoff_parameter
    return options.strategies or tuple(n for n in APPROACHES if n != "baseline" or has_baseline)


@dataclass(frozen=True)
class Design:
    problem: Problem
    options: CompareOptions
    budget: Budget  # of each repeat, in target time or runs
    seed: int

    @property
    def strategies(self) -> tuple[str, ...]:
        return strategies_of(self.options, len(self.problem.objectives))

    def seed_of(self, repeat: int) -> int:
        """The same for every strategy, so that they meet the instances in the same order."""
        return (self.seed * MOST_REPEATS + repeat) % _SEED_RANGE

    def searches(self, basic_runs: int) -> list[Search]:
        """The baseline's are short, so they come last and fill cores that fall idle.

        It starts from the default at every cutoff, so the others do too.
        """
        problem, repeats = self.problem, range(self.options.repeats)
        initial = (*map(problem.space.values, self.defaults()), *problem.options.initial)
        options = msgspec.structs.replace(problem.options, basic_runs=basic_runs, initial=initial)
        problem = replace(problem, options=options)
        whole = [name for name in self.strategies if name != "baseline"]
        parts = list(self._baseline()) if "baseline" in self.strategies else []
        return [
            *(Search(name, k, 0, name, problem, self.budget) for k in repeats for name in whole),
            *(
                Search("baseline", k, at, "focused", *part)
                for k in repeats
                for at, part in enumerate(parts)
            ),
        ]

    def defaults(self) -> list[Config]:
        """The default, with each cutoff if they vary."""
        space, name = self.problem.space, self.options.cutoff_parameter
        return [space.config({name: each}) for each in self._cutoffs] if name else [space.default]

    def basic_runs(self, run_seconds: float) -> int:
        """The paper's n, scaled down until the budget reaches enough configurations."""
        by_time = (self.budget.target_time or inf) / max(run_seconds, _LEAST_SECONDS)
        runs = min(by_time, self.budget.runs or inf) / _BASIC_CONFIGS
        return max(round(min(runs, self.problem.options.basic_runs)), 1)

    def validation_cases(self, training_seconds: float, case_seconds: float) -> list[Case]:
        """`case_seconds` is what one instance takes for all candidates together."""
        least, most = _VALIDATION_SIZES
        affordable = _VALIDATION_SHARE * training_seconds / max(case_seconds, _LEAST_SECONDS)
        size = self.options.validation_size or max(round(min(affordable, most)), least)
        cases = self._shuffled(0, self.problem.train_count)[:size]
        return [Case(case.instance, _VALIDATION_REPEAT) for case in cases]

    def test_cases(self) -> list[Case]:
        problem = self.problem
        return self._shuffled(problem.train_count, problem.test_count)[: self.options.test_size]

    def _shuffled(self, first: int, count: int) -> list[Case]:
        cases = [Case(first + index) for index in range(count)]
        random.Random(f"{self.seed}/assessment").shuffle(cases)
        return cases

    @property
    def _cutoffs(self) -> tuple[str, ...]:
        space, name = self.problem.space, self.options.cutoff_parameter
        return space.parameters[space.index[name]].values if name else ()

    def _baseline(self) -> Iterator[tuple[Problem, Budget]]:
        """Time is split in proportion to the cutoffs, which gives each about as many runs."""
        problem, name = self.problem, self.options.cutoff_parameter
        if name is None:
            parts = [(replace(problem, objectives=(goal,)), 1.0) for goal in problem.objectives]
        else:
            quality = tuple(g for g in problem.objectives if g.name == self.options.quality)
            problem = replace(problem, objectives=quality)
            parts = [(_pinned(problem, name, value), float(value)) for value in self._cutoffs]
        seconds, runs, total = self.budget.target_time, self.budget.runs, sum(w for _, w in parts)
        for part, weight in parts:
            time = seconds and seconds * weight / total
            yield part, Budget(target_time=time, runs=runs and ceil(runs / len(parts)))


def _pinned(problem: Problem, name: str, value: str) -> Problem:
    """Other values are forbidden, not removed, as expressions refer to them by position."""
    spec, at, change = problem.space.spec, problem.space.index[name], msgspec.structs.replace
    parameters = list(spec.parameters)
    parameters[at] = change(parameters[at], default=value)
    others = tuple(other for other in parameters[at].values if other != value)
    pin = Clause(f"{name} != {value}", Expression("is", name=name, labels=others))
    space = Space(change(spec, parameters=tuple(parameters), forbidden=(*spec.forbidden, pin)))
    initial = []
    for values in problem.options.initial:
        with suppress(InputError):  # it is forbidden with this cutoff
            initial.append(space.values(space.config(values | {name: value})))
    return replace(problem, space=space, options=change(problem.options, initial=tuple(initial)))
