"""The guided strategy: keep every slot busy with challengers, and consult the model meanwhile."""

from itertools import islice
from typing import ClassVar

import anyio
import msgspec

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.guided.intensifier import Flights
from paretune.daemon.search.guided.incumbents import Finals
from paretune.daemon.search.guided.challengers import Challenges
from paretune.daemon.search.guided.model_updater import Adviser
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.strategy import resume
from paretune.daemon.space import Value

_VERSION = 1
_FIRST_HEAT = 30  # runs
_HEAT_SHARE = 0.025  # of the budget that is spent by then
_LAST_HEAT = 0.6  # progress, after which the final is near enough
_STRETCH = 2.2  # how far the reserve may grow to afford a final with confidence intervals


class _State(msgspec.Struct):
    """The model is fitted anew from the cached runs."""

    version: int
    members: list[dict[str, Value]] = []
    cases: list[Case] = []


class Guided:
    settings: ClassVar[Settings] = Settings()

    def __init__(self, evaluator: Evaluator, seed: int, state: bytes | None) -> None:
        self._evaluator, self._unread_state, self._started = evaluator, state, False
        problem, settings = evaluator.problem, self.settings
        self._cases = cases = list(islice(problem.training_cases(seed), problem.options.max_runs))
        self._adviser = Adviser(evaluator, settings, cases, seed)
        self._challenges = Challenges(evaluator, self._adviser, settings, cases, seed)
        self._finals = Finals(evaluator, cases, self._challenges.cap)
        self._next_heat = _FIRST_HEAT

    async def search(self) -> None:
        await self._start()
        async with anyio.create_task_group() as group:
            flights = Flights(group, self._evaluator, self._adviser, self._challenges.booked)
            with self._evaluator.watching_slots(flights.wake):
                await self._keep_busy(flights)

    async def confirm(self) -> Front:
        await self._start()
        evaluator, adviser, finals = self._evaluator, self._adviser, self._finals
        finalists = finals.front().members or evaluator.problem.initial_configs()
        if self._reserve > 0:
            await adviser.consult()
            if adviser.latest:
                finalists = finals.finalists(adviser.latest, self._reserve)
        await finals.final(finalists, adviser.latest.pitfall if adviser.latest else None)
        return finals.front()

    def front(self) -> Front:
        return self._finals.front()

    def save(self) -> bytes:
        members, cases = self.front()
        values = list(map(self._evaluator.problem.space.values, members))
        return self._unread_state or msgspec.json.encode(_State(_VERSION, values, cases))

    @property
    def _reserve(self) -> float:
        return self._evaluator.budget.left

    async def _start(self) -> None:
        if self._started:
            return
        if state := await resume(self._evaluator, self._unread_state, _State, _VERSION):
            members = list(map(self._evaluator.problem.space.config, state.members))
            self._finals.restore(Front(members, state.cases))
        self._adviser.runs = self._adviser.window.adopt(self.front().members)
        self._unread_state, self._started = None, True

    async def _keep_busy(self, flights: Flights) -> None:
        adviser, challenges, reopened = self._adviser, self._challenges, False
        for opener in challenges.openers():
            flights.launch(opener)
            await flights.free_slot()
        while True:
            await flights.free_slot()
            self._mind_reserve()
            if adviser.is_due:
                await flights.see_to(adviser.consult)
            if adviser.latest and adviser.runs >= self._next_heat:
                await flights.see_to(self._heat)
            if challenge := challenges.next():
                flights.launch(challenge)
                reopened = False
            elif flights.are_under_way:
                await flights.landing()
            elif reopened:
                return
            else:
                challenges.reopen()
                reopened = True

    def _mind_reserve(self) -> None:
        left, advice = 1 - self._evaluator.budget.progress, self._adviser.latest
        may_end = left < _STRETCH * (1 - self._evaluator.budget.stop_at)
        if may_end and advice and left < self._finals.least_share(advice):
            raise BudgetSpent

    async def _heat(self) -> None:
        """Keeps the front fresh, and shows the model how its favourites do on hard instances."""
        self._next_heat, progress = 2 * self._adviser.runs, self._evaluator.budget.progress
        if self._adviser.latest and progress < _LAST_HEAT:
            await self._finals.heat(self._adviser.latest, _HEAT_SHARE * progress)
