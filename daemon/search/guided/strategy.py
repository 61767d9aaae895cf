"""The guided strategy: keep every slot busy with challengers, and consult the model meanwhile."""

from collections.abc import Awaitable, Callable
from itertools import islice
from typing import ClassVar

import anyio
import msgspec
from anyio.abc import TaskGroup

from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.guided.adviser import Adviser
from paretune.daemon.search.guided.challenges import Challenge, Challenges
from paretune.daemon.search.guided.finals import Finals
from paretune.daemon.search.guided.settings import Settings
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.space import Value
from paretune.protocol.runs import RunStatus

_VERSION = 1
_FIRST_HEAT = 30  # runs
_HEAT_SHARE = 0.06  # of the budget that is spent by then
_LAST_HEAT = 0.6  # progress, after which the final is near enough
_AUDITION_SHARE = 0.25  # of the reserve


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
        self._finals = Finals(evaluator, settings, cases)
        self._next_heat = _FIRST_HEAT
        self._flights, self._chores, self._landed = 0, set[str](), anyio.Event()

    async def search(self) -> None:
        await self._start()
        challenges, openers, reopened = self._challenges, self._challenges.openers(), False
        self._flights, self._chores = 0, set()
        challenges.booked.clear()
        async with anyio.create_task_group() as group:
            while True:
                await self._await_slot()
                if opener := next(openers, None):
                    self._launch(group, opener)
                    continue
                for chore in self._due_chores():
                    # With one slot, nothing may depend on how long thinking takes.
                    if self._evaluator.slots > 1:
                        group.start_soon(self._do, chore)
                    else:
                        await self._do(chore)
                if challenge := challenges.next():
                    self._launch(group, challenge)
                    reopened = False
                elif self._flights or self._chores:
                    await self._await_landing()
                elif reopened:
                    return
                else:
                    challenges.reopen()
                    reopened = True

    async def confirm(self) -> Front:
        await self._start()
        evaluator, finals = self._evaluator, self._finals
        finalists = finals.front().members or evaluator.problem.initial_configs()
        if evaluator.progress < evaluator.allowance:
            if self.settings.polish:
                await self._audition()
            if advice := await self._adviser.consult(0.0, 1):
                finalists = finals.finalists(advice, evaluator.allowance - evaluator.progress)
        await finals.compare([*finalists, *finals.exact_front()], self._cases)
        return finals.front()

    def front(self) -> Front:
        return self._finals.front()

    def save(self) -> bytes:
        members, cases = self.front()
        values = list(map(self._evaluator.problem.space.values, members))
        return self._unread_state or msgspec.json.encode(_State(_VERSION, values, cases))

    async def _start(self) -> None:
        if self._started:
            return
        if not self._evaluator.evidence.outcomes:
            await self._evaluator.recall()
        if (
            self._unread_state
            and msgspec.json.decode(self._unread_state).get("version") == _VERSION
        ):
            state = msgspec.json.decode(self._unread_state, type=_State)
            members = list(map(self._evaluator.problem.space.config, state.members))
            self._finals.restore(Front(members, state.cases))
        self._adviser.runs = self._adviser.history.adopt(self.front().members)
        self._unread_state, self._started = None, True

    def _due_chores(self) -> list[Callable[[], Awaitable[None]]]:
        adviser, chores = self._adviser, []
        if adviser.is_due:
            chores.append(self._think)
        if adviser.latest and adviser.runs >= self._next_heat:
            chores.append(self._heat)
        chores = [chore for chore in chores if chore.__name__ not in self._chores]
        self._chores.update(chore.__name__ for chore in chores)
        return list(chores)

    async def _do(self, chore: Callable[[], Awaitable[None]]) -> None:
        await chore()
        self._chores.remove(chore.__name__)
        self._landed.set()

    async def _think(self) -> None:
        await self._adviser.consult(self.settings.optimism)

    async def _heat(self) -> None:
        """Keeps the front fresh, and shows the model how its favourites do on hard instances."""
        self._next_heat, progress = 2 * self._adviser.runs, self._evaluator.progress
        if self._adviser.latest and progress < _LAST_HEAT:
            await self._finals.heat(self._adviser.latest, _HEAT_SHARE * progress)

    async def _audition(self) -> None:
        """Try the model's own optima, which also drop the changes that buy nothing."""
        evaluator, adviser = self._evaluator, self._adviser
        share = _AUDITION_SHARE * (evaluator.allowance - evaluator.progress)
        if not (advice := adviser.latest or await adviser.consult(0.0, 1)):
            return
        count = len(self._finals.finalists(advice, share / _AUDITION_SHARE)) + 1
        if not (advice := await adviser.consult(0.0, count)):
            return
        optima = {config: index for index, config in enumerate(advice.plan.challengers)}
        seconds = advice.plan.allowances.mean(axis=1)[list(optima.values())].sum()
        price = evaluator.share_of_budget(float(seconds), len(optima))
        cases = self._cases[: max(int(min(share / price, 1e6)) if price else 1, 1)]
        self._flights = 0
        try:
            async with anyio.create_task_group() as group:
                for config, index in optima.items():
                    challenge = self._challenges.under_caps(config, cases, advice, index, slack=4)
                    self._launch(group, challenge)
        except* BudgetSpent:
            pass

    def _launch(self, group: TaskGroup, challenge: Challenge) -> None:
        group.start_soon(self._race, challenge)
        self._flights += 1
        self._adviser.history.add(challenge.config)
        self._adviser.history.admit(case.instance for case, _ in challenge.runs)
        self._challenges.booked.update((challenge.config, case) for case, _ in challenge.runs)

    async def _race(self, challenge: Challenge) -> None:
        (config, runs), lead = challenge, 0
        for case, cap in runs:
            outcome = await self._evaluator.run(config, case, cap)
            self._adviser.note(outcome.status)
            lead += 1 if outcome.status is RunStatus.SUCCESS else -1
            if lead < 0:
                break
        self._challenges.booked.difference_update((config, case) for case, _ in runs)
        self._flights -= 1
        self._landed.set()

    async def _await_slot(self) -> None:
        while self._flights >= max(self._evaluator.slots, 1):
            await self._await_landing()

    async def _await_landing(self) -> None:
        self._landed = anyio.Event()
        await self._landed.wait()
