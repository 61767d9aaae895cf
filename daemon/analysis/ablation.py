"""A path from the default to a member by real paired runs, to the fewest changes that suffice."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from paretune.daemon.analysis.results import user_costs
from paretune.daemon.inputs import InputError
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.gain import GainMeasure
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.protocol.decisions import Step

Changes = frozenset[str]  # the parameters that have the member's value

_LEAST_CASES, _MOST_CASES = 4, 200
_USUAL_STEPS = 8
_CONFIGS_PER_STEP = 3  # that the budget should pay for, which decides the number of cases
_FORWARD_SHARE = 0.5  # of the budget; the rest is for pruning


class AblationPath(NamedTuple):
    steps: list[Step]
    end: Config
    changed: Changes
    of: int  # how many changes the member has
    runs: int
    complete: bool


class Ablator:
    """`predicted_gains` gives each change's share of the gain, and decides what is run first."""

    def __init__(
        self, evaluator: Evaluator, member: Config, predicted_gains: Mapping[str, float]
    ) -> None:
        self._evaluator, self._member, self._space = evaluator, member, evaluator.problem.space
        self._values = {
            parameter.name: value
            for parameter, value in zip(self._space.parameters, member, strict=True)
            if value not in (None, parameter.default)
        }
        self._predicted_gains = {name: predicted_gains.get(name, 0.0) for name in self._values}
        self._all = frozenset(self._values)

    async def run(self, cases: Sequence[Case]) -> AblationPath | None:
        """None if the member gains nothing on `cases`, those on which the front was chosen."""
        if not await self._calibrate(cases):
            return None
        path, complete = [Changes()], False
        with suppress(BudgetSpent):
            await self._climb(path, self._all)
            climbed, shorter = path[-1], [Changes()]
            await self._prune(path)
            if path[-1] != climbed:
                await self._climb(shorter, path[-1])
                path = shorter
            complete = True
        if not self._gain_measure.is_kept_by(self._config(path[-1])) and path[-1] != self._all:
            path.append(self._all)
        configs = list(map(self._config, path))
        steps = list(map(self._step, configs[:1] + configs[:-1], configs))
        return AblationPath(
            steps, configs[-1], path[-1], len(self._all), len(self._gain_measure.cases), complete
        )

    async def _calibrate(self, cases: Sequence[Case]) -> bool:
        """Share the budget between cases and changes tried."""
        evaluator, ends = self._evaluator, (self._space.default, self._member)
        if not await run_all(evaluator, ((c, case) for case in cases for c in ends)):
            raise BudgetSpent
        times = [evaluator.history.of(c)[case].paid for c in ends for case in cases]
        runs = 1 / max(evaluator.budget.share_of(float(np.mean(times)), 1), 1e-9)
        steps = max(min(len(self._all), _USUAL_STEPS), 1)
        count = min(
            max(int(runs / (_CONFIGS_PER_STEP * steps)), _LEAST_CASES), _MOST_CASES, len(cases)
        )
        self._width = max(int(_FORWARD_SHARE * runs / count / steps), 1)
        for chosen in (cases[:count], cases):
            self._gain_measure = GainMeasure(evaluator, self._member, chosen)
            if self._gain_measure.gained.any():
                return True
        return False

    async def _climb(self, path: list[Changes], goal: Changes) -> None:
        """Each step runs the most promising changes, and takes the best."""
        gain_measure = self._gain_measure
        while path[-1] != goal and not gain_measure.is_kept_by(self._config(path[-1])):
            names = sorted(goal - path[-1], key=lambda name: (-self._predicted_gains[name], name))
            moves = [(n, m) for n in names if (m := self._move(path[-1], n, goal))][: self._width]
            await self._measure(move for _, move in moves)
            before = gain_measure.merit(self._config(path[-1]))
            for name, move in moves:
                self._predicted_gains[name] = gain_measure.merit(self._config(move)) - before
            best = max(moves, key=lambda move: self._predicted_gains[move[0]], default=("", goal))
            path.append(best[1])

    async def _prune(self, path: list[Changes]) -> None:
        """A later step can make an earlier one needless."""
        kept, last = path[-1], path[-1] - path[-2:][0]
        for name in sorted(kept - last if len(last) == 1 else kept, key=self._least_first):
            if (fewer := kept - {name}) and self._is_legal(fewer):
                await self._measure([fewer])
                if self._gain_measure.is_kept_by(self._config(fewer)):
                    kept = fewer
                    path.append(kept)

    def _least_first(self, name: str) -> tuple[float, str]:
        return self._predicted_gains[name], name

    def _move(self, made: Changes, name: str, goal: Changes) -> Changes | None:
        """With the changes that it needs to be active. None if that is forbidden."""
        move, parents = made | {name}, [name]
        while parents and not self._is_legal(move):
            parents = [p for n in parents for p in self._parents(n)]
            move |= goal.intersection(parents)
        return move if self._is_legal(move) else None

    def _parents(self, name: str) -> list[str]:
        return self._space.parameters[self._space.index[name]].parents()

    def _is_legal(self, changes: Changes) -> bool:
        try:
            return changes <= self._space.values(self._config(changes)).keys()
        except InputError:
            return False

    def _config(self, changes: Changes) -> Config:
        return self._space.config({name: self._values[name] for name in changes})

    async def _measure(self, moves: Iterable[Changes]) -> None:
        configs, cases = list(map(self._config, moves)), self._gain_measure.cases
        if not await run_all(self._evaluator, ((c, case) for c in configs for case in cases)):
            raise BudgetSpent

    def _step(self, before: Config, config: Config) -> Step:
        evaluator = self._evaluator
        run_costs = evaluator.history.run_costs(config, self._gain_measure.cases)
        changes = {
            each.name: each.typed_value(value)
            for each, value, old in zip(self._space.parameters, config, before, strict=True)
            if each.name in self._values
            and value is not None
            and value != (each.default if old is None else old)
        }
        costs = user_costs(evaluator.problem, run_costs)
        return Step(changes=changes, costs=costs, gain=self._gain_measure.share(config) + 0.0)
