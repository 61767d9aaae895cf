"""Control runs: repeating a run whose result is known shows what no list of files could."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from itertools import count
from typing import Literal, NamedTuple

import anyio
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.evaluation.session_runs import KnownRun
from paretune.daemon.search.answer_check import answers_agree
from paretune.daemon.search.problem import Outcome, Problem

Repeat = Callable[[KnownRun], Awaitable[Outcome]]

_KEPT = 2  # of the oldest successes, which predate any change, and of the quickest
_RETRY_DELAYS = (0.0, 0.5, 2.0)  # seconds before each further try of a control run that fails
_REPEATS = 3  # of a run that seems to differ, to learn its noise
_NOISE_RANGES = 3.0  # a change is further off than this many times the range of the repeats
_TIME_SHARE, _TIME_SECONDS = 0.3, 0.02  # and a change of time is larger than both of these
_OUTPUT_SHARE = 1e-9


class Change(NamedTuple):
    words: str  # that follow "a repeated run"
    kind: Literal["failure", "output", "time"]


class ControlRuns:
    """Knows a few successes, and how much their results vary when nothing has changed."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._outputs = [at for at, o in enumerate(problem.objectives) if not o.is_measured]
        self._noise = np.zeros(1 + len(self._outputs))  # relative; of the time and each output
        defaults = problem.with_each_cutoff(problem.space.default)
        self._least_cutoff = min(map(problem.cutoff_of, defaults))
        self._oldest: list[KnownRun] = []
        self._quickest: list[KnownRun] = []
        self._turn = count()

    @property
    def known(self) -> list[KnownRun]:
        """The quickest first."""
        return self._quickest + [run for run in self._oldest if run not in self._quickest]

    def note_success(self, run: KnownRun) -> None:
        if len(self._oldest) < _KEPT:
            self._oldest.append(run)
        quickest = self._quickest
        if len(quickest) < _KEPT or run.outcome.runtime < quickest[-1].outcome.runtime:
            self._quickest = sorted([*quickest, run], key=lambda each: each.outcome.runtime)[:_KEPT]

    def in_turn(self) -> KnownRun:
        known = self.known
        return known[next(self._turn) % len(known)]

    async def any_succeeds(self, repeat: Repeat) -> bool:
        """Each try takes another run, as a target may also fail at random."""
        known = self.known
        for turn, delay in enumerate(_RETRY_DELAYS):
            await anyio.sleep(delay)
            if (await repeat(known[turn % len(known)])).costs:
                return True
        return False

    async def change_in(self, run: KnownRun, repeat: Repeat) -> Change | None:
        """How repeats differ from `run` beyond their noise. One slow run may be mere bad luck."""
        change = await self._compare(run, repeat)
        if change and change.kind == "time":
            other = next((each for each in self.known if each != run), None)
            return await self._compare(other, repeat) if other else None
        return change

    async def _compare(self, run: KnownRun, repeat: Repeat) -> Change | None:
        old, fresh = self._values(run.outcome), list[Outcome]()
        margin = np.abs(old) * np.maximum(self._noise, _OUTPUT_SHARE)
        margin[0] = max(margin[0], _TIME_SHARE * old[0], _TIME_SECONDS)
        for _ in range(_REPEATS):
            if not (outcome := await repeat(run)).costs:
                continue
            fresh.append(outcome)
            if self._same_answer(run.outcome, outcome) and np.all(
                np.abs(self._values(outcome) - old) <= margin
            ):
                self._learn_noise(old, fresh)
                return None
        if not fresh:
            return Change(f"ends as {outcome.status} where it succeeded before", "failure")
        if change := next(self._changes(run.outcome, fresh, margin), None):
            return change
        self._learn_noise(old, fresh)
        return None

    def _changes(self, old: Outcome, fresh: Sequence[Outcome], margin: Floats) -> Iterator[Change]:
        if not any(self._same_answer(old, each) for each in fresh) and all(
            self._same_answer(fresh[0], each) for each in fresh
        ):
            yield Change(f"answers {fresh[0].answer} where it answered {old.answer}", "output")
        before, now = self._values(old), np.array([self._values(each) for each in fresh])
        beyond = np.abs(now - before).min(axis=0) > np.maximum(
            margin, _NOISE_RANGES * np.ptp(now, axis=0)
        )
        for column, at in enumerate(self._outputs, 1):
            if beyond[column]:
                goal = self._problem.objectives[at]
                new, was = goal.sign * now[-1, column], goal.sign * before[column]
                yield Change(f"gives {goal.name} {new:.6g} where it gave {was:.6g}", "output")
        if beyond[0]:
            yield Change(f"takes {now[-1, 0]:.3g} s where it took {before[0]:.3g} s", "time")

    def _learn_noise(self, old: Floats, fresh: Sequence[Outcome]) -> None:
        """So that a noisy target does not pay for all the repeats each time."""
        if len(fresh) > 1:
            values = np.array([self._values(each) for each in fresh])
            size = np.maximum(np.abs([old, *values]).max(axis=0), 1e-300)
            self._noise = np.maximum(self._noise, _NOISE_RANGES * np.ptp(values, axis=0) / size)

    def _values(self, outcome: Outcome) -> Floats:
        """What a run that was stopped has reached by then depends on the machine's speed."""
        is_stopped = outcome.unsolved or outcome.runtime >= self._least_cutoff
        return np.array(
            [outcome.runtime, *(0.0 if is_stopped else outcome.costs[at] for at in self._outputs)]
        )

    def _same_answer(self, first: Outcome, second: Outcome) -> bool:
        if first.answer is None or second.answer is None:
            return True
        return answers_agree(first.answer, second.answer, self._problem.answer_tolerance)
