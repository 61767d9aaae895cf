"""The challenges and chores that are under way."""

from collections.abc import Awaitable, Callable

import anyio
from anyio.abc import TaskGroup

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.challengers import Challenge
from paretune.daemon.search.guided.model_updater import Adviser
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

Chore = Callable[[], Awaitable[None]]


class Flights:
    """Lives as long as its task group. `booked` is kept to the runs that may still be made."""

    def __init__(
        self,
        group: TaskGroup,
        evaluator: Evaluator,
        adviser: Adviser,
        booked: set[tuple[Config, Case]],
    ) -> None:
        self._group, self._evaluator, self._adviser = group, evaluator, adviser
        self._booked, self._races, self._landed = booked, 0, anyio.Event()
        self._chores: set[Chore] = set()
        booked.clear()

    @property
    def are_under_way(self) -> bool:
        return bool(self._races or self._chores)

    def launch(self, challenge: Challenge) -> None:
        self._races += 1
        self._adviser.window.add(challenge.config)
        self._adviser.window.admit(case.instance for case, _ in challenge.runs)
        self._booked.update((challenge.config, case) for case, _ in challenge.runs)
        self._group.start_soon(self._race, challenge)

    async def see_to(self, chore: Chore) -> None:
        """Beside the runs; but with one slot, nothing may depend on how long a chore takes."""
        if self._evaluator.slots <= 1 and chore not in self._chores:
            await chore()
        elif chore not in self._chores:
            self._chores.add(chore)
            self._group.start_soon(self._do, chore)

    async def free_slot(self) -> None:
        while self._races >= max(self._evaluator.slots, 1):
            await self.landing()

    async def landing(self) -> None:
        self._landed = anyio.Event()
        await self._landed.wait()

    def wake(self) -> None:
        self._landed.set()

    async def _do(self, chore: Chore) -> None:
        await chore()
        self._chores.remove(chore)
        self.wake()

    async def _race(self, challenge: Challenge) -> None:
        (config, runs), lead = challenge, 0
        for case, cap in runs:
            outcome = await self._evaluator.run(config, case, cap)
            self._adviser.runs += 1
            lead += 1 if outcome.status is RunStatus.SUCCESS else -1
            if lead < 0:
                break
        self._booked.difference_update((config, case) for case, _ in runs)
        self._races -= 1
        self.wake()
