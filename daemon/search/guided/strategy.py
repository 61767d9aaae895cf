"""The guided strategy: keep every slot busy with challengers, and refit the surrogate meanwhile."""

from itertools import islice
from typing import ClassVar

import msgspec

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.challengers import Challenge, ChallengerSelector
from paretune.daemon.search.guided.incumbents import Incumbents
from paretune.daemon.search.guided.intensifier import GuidedIntensifier
from paretune.daemon.search.guided.model_updater import ModelUpdater
from paretune.daemon.search.guided.schedule import Schedule
from paretune.daemon.search.guided.settings import (
    FIRST_INTERIM_RACE_RUNS,
    INTERIM_RACE_GROWTH,
    INTERIM_RACE_SHARE,
    LAG_PER_SLOT,
    LAST_INTERIM_RACE_PROGRESS,
    GuidedSettings,
)
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.strategy import Shortlist, plain_shortlist, resume
from paretune.daemon.space import Value

_VERSION = 1


class _GuidedState(msgspec.Struct):
    """The surrogate is fitted anew from the cached runs."""

    version: int
    members: list[dict[str, Value]] = []
    cases: list[Case] = []


class Guided:
    settings: ClassVar[GuidedSettings] = GuidedSettings()

    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        self._evaluator, self._unread_state, self._started = evaluator, state, False
        problem = evaluator.problem
        cases = list(islice(problem.training_cases(seed), problem.options.max_runs))
        self._intensifier = GuidedIntensifier(evaluator)
        self._updater = ModelUpdater(evaluator, self._schedule, cases, seed)
        self._selector = ChallengerSelector(evaluator, self._updater, cases, seed)
        self._incumbents = Incumbents(evaluator, cases)
        self._next_race = FIRST_INTERIM_RACE_RUNS

    async def search(self) -> None:
        await self._start()
        async with self._intensifier.running():
            await self._keep_busy()

    async def shortlist(self, *, is_final: bool = True) -> Shortlist:
        await self._start()
        if self._evaluator.history.has_success and (is_final or not self._updater.latest):
            await self._updater.update(self._schedule, is_final=is_final)
        latest = self._updater.latest
        return (
            latest.shortlist if latest else plain_shortlist(self._evaluator, self.front().members)
        )

    def front(self) -> Front:
        return self._incumbents.front()

    def save(self) -> bytes:
        members, cases = self.front()
        values = list(map(self._evaluator.problem.space.values, members))
        return self._unread_state or msgspec.json.encode(_GuidedState(_VERSION, values, cases))

    @property
    def _schedule(self) -> Schedule:
        return Schedule(self.settings, self._intensifier.runs, self._evaluator.budget.progress)

    async def _start(self) -> None:
        if self._started:
            return
        if state := await resume(self._evaluator, self._unread_state, _GuidedState, _VERSION):
            members = list(map(self._evaluator.problem.space.config, state.members))
            self._incumbents.restore(Front(members, state.cases))
        self._updater.resume(self.front().members)
        self._intensifier.resume()
        self._unread_state, self._started = None, True

    async def _keep_busy(self) -> None:
        intensifier, updater, selector = self._intensifier, self._updater, self._selector
        for initial in selector.initial():
            self._start_challenge(initial)
            await intensifier.wait_for_slot()
        reopened = False
        while True:
            await intensifier.wait_for_slot()
            while intensifier.is_running(self._update_model) and self._must_wait_for_model():
                await intensifier.wait_for_change()
            if updater.is_due(intensifier.runs):
                await intensifier.run_in_background(self._update_model)
            if updater.latest and intensifier.runs >= self._next_race:
                await intensifier.run_in_background(self._interim_race)
            if challenge := selector.next(self._schedule, intensifier.pending):
                self._start_challenge(challenge)
                reopened = False
            elif intensifier.is_busy:
                await intensifier.wait_for_change()
            elif reopened:
                return
            else:
                selector.reopen()
                reopened = True

    def _start_challenge(self, challenge: Challenge) -> None:
        self._updater.include(challenge.config, (case for case, _ in challenge.runs))
        self._intensifier.start(challenge)

    def _must_wait_for_model(self) -> bool:
        """Runs that outpace the fits would be blind. That beats idle cores only against a clock."""
        is_behind = self._updater.is_due(
            self._intensifier.runs - LAG_PER_SLOT * self._evaluator.slots
        )
        return is_behind and not self._evaluator.budget.is_timed_by_the_wall

    async def _update_model(self) -> None:
        await self._updater.update(self._schedule)

    async def _interim_race(self) -> None:
        """Keeps the front fresh, and shows the surrogate how its best do on hard instances."""
        self._next_race = INTERIM_RACE_GROWTH * self._intensifier.runs
        proposals, progress = self._updater.latest, self._evaluator.budget.progress
        if proposals and progress < LAST_INTERIM_RACE_PROGRESS:
            await self._incumbents.race(proposals.shortlist, INTERIM_RACE_SHARE * progress)
