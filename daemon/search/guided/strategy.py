"""The guided strategy: keep every slot busy with challengers, and consult the model meanwhile."""

from itertools import islice
from typing import ClassVar

import anyio
import msgspec

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.guided.adviser import Advice, Adviser
from paretune.daemon.search.guided.challenges import Challenges
from paretune.daemon.search.guided.finals import Finals
from paretune.daemon.search.guided.flights import Flights
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.search.resuming import resume
from paretune.daemon.space import Value

_VERSION = 1
_FIRST_HEAT = 30  # runs
_HEAT_SHARE = 0.06  # of the budget that is spent by then
_LAST_HEAT = 0.6  # progress, after which the final is near enough
_AUDITION_SHARE = 0.25  # of the reserve
_AUDITION_SLACK = 4.0  # times the caps of the search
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
        self._finals = Finals(evaluator, cases)
        self._next_heat = _FIRST_HEAT

    async def search(self) -> None:
        await self._start()
        adviser, challenges, reopened = self._adviser, self._challenges, False
        async with anyio.create_task_group() as group:
            flights = Flights(group, self._evaluator, adviser, challenges.booked)
            for opener in challenges.openers():
                flights.launch(opener)
                await flights.free_slot()
            while True:
                await flights.free_slot()
                self._mind_reserve()
                if adviser.is_due:
                    await flights.see_to(adviser.explore)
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

    async def confirm(self) -> Front:
        await self._start()
        evaluator, adviser, finals = self._evaluator, self._adviser, self._finals
        finalists = finals.front().members or evaluator.problem.initial_configs()
        if self._reserve > 0:
            if self.settings.polish and (advice := adviser.latest or await adviser.conclude(1)):
                await self._audition(advice)
            if self._reserve > 0 and (advice := await adviser.conclude(1)):
                finalists = finals.finalists(advice, self._reserve)
        await finals.final(finalists)
        return finals.front()

    def front(self) -> Front:
        return self._finals.front()

    def save(self) -> bytes:
        members, cases = self.front()
        values = list(map(self._evaluator.problem.space.values, members))
        return self._unread_state or msgspec.json.encode(_State(_VERSION, values, cases))

    @property
    def _reserve(self) -> float:
        return self._evaluator.allowance - self._evaluator.progress

    async def _start(self) -> None:
        if self._started:
            return
        if state := await resume(self._evaluator, self._unread_state, _State, _VERSION):
            members = list(map(self._evaluator.problem.space.config, state.members))
            self._finals.restore(Front(members, state.cases))
        self._adviser.runs = self._adviser.history.adopt(self.front().members)
        self._unread_state, self._started = None, True

    def _mind_reserve(self) -> None:
        left, advice = 1 - self._evaluator.progress, self._adviser.latest
        may_end = left < _STRETCH * (1 - self._evaluator.allowance)
        if may_end and advice and left * (0.9 - _AUDITION_SHARE) < self._finals.least_share(advice):
            raise BudgetSpent

    async def _heat(self) -> None:
        """Keeps the front fresh, and shows the model how its favourites do on hard instances."""
        self._next_heat, progress = 2 * self._adviser.runs, self._evaluator.progress
        if self._adviser.latest and progress < _LAST_HEAT:
            await self._finals.heat(self._adviser.latest, _HEAT_SHARE * progress)

    async def _audition(self, latest: Advice) -> None:
        """Try the model's own optima, which also drop the changes that buy nothing."""
        evaluator, challenges = self._evaluator, self._challenges
        count = len(self._finals.finalists(latest, self._reserve)) + 1
        if not (advice := await self._adviser.conclude(count)):
            return
        optima = {config: index for index, config in enumerate(advice.plan.challengers)}
        seconds = advice.plan.allowances.mean(axis=1)[list(optima.values())].sum()
        price = max(evaluator.share_of_budget(float(seconds), len(optima)), 1e-9)
        cases = self._cases[: max(int(_AUDITION_SHARE * self._reserve / price), 1)]
        try:
            async with anyio.create_task_group() as group:
                flights = Flights(group, evaluator, self._adviser, challenges.booked)
                for config, at in optima.items():
                    flights.launch(challenges.capped(config, cases, advice, at, _AUDITION_SLACK))
        except* BudgetSpent:
            pass
