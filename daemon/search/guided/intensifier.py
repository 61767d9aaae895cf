"""Runs challenges side by side, each for as long as it holds up, and knows what is under way."""

from collections.abc import AsyncIterator, Awaitable, Callable, Set
from contextlib import asynccontextmanager

import anyio

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.challengers import Challenge
from paretune.daemon.search.guided.early_stopping import stop_rule_for
from paretune.daemon.search.problem import Case
from paretune.daemon.space import Config
from paretune.protocol.runs import RunStatus

BackgroundTask = Callable[[], Awaitable[None]]


class GuidedIntensifier:
    """`runs` counts those of its challenges, on top of the run history that it starts from."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self.runs = evaluator, 0

    def resume(self) -> None:
        self.runs = sum(map(len, self._evaluator.history.outcomes.values()))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """What follows below works only within this."""
        self._pending: set[tuple[Config, Case]] = set()
        self._background: set[BackgroundTask] = set()
        self._challenges, self._changed = 0, anyio.Event()
        async with anyio.create_task_group() as self._group:
            with self._evaluator.watching_slots(self._notify):
                yield

    @property
    def pending(self) -> Set[tuple[Config, Case]]:
        """The runs of the challenges that are under way."""
        return self._pending

    @property
    def is_busy(self) -> bool:
        return bool(self._challenges or self._background)

    def start(self, challenge: Challenge) -> None:
        self._challenges += 1
        self._pending.update((challenge.config, case) for case, _ in challenge.runs)
        self._group.start_soon(self._run, challenge)

    async def run_in_background(self, task: BackgroundTask) -> None:
        """Unless it is running. With one slot it is awaited, so that nothing depends on timing."""
        if task in self._background:
            return
        if self._evaluator.slots <= 1:
            await task()
        else:
            self._background.add(task)
            self._group.start_soon(self._run_task, task)

    def is_running(self, task: BackgroundTask) -> bool:
        return task in self._background

    async def wait_for_slot(self) -> None:
        while self._challenges >= max(self._evaluator.slots, 1):
            await self.wait_for_change()

    async def wait_for_change(self) -> None:
        """Until a challenge or a background task ends, or the number of slots changes."""
        self._changed = anyio.Event()
        await self._changed.wait()

    def _notify(self) -> None:
        self._changed.set()

    async def _run_task(self, task: BackgroundTask) -> None:
        await task()
        self._background.remove(task)
        self._notify()

    async def _try_default(self, case: Case) -> None:
        """Until some run succeeds on an instance, its crashes are put down to the instance."""
        default = self._evaluator.problem.space.default
        if all(each.instance != case.instance for each in self._evaluator.history.of(default)):
            await self._evaluator.run(default, case)
            self.runs += 1

    async def _run(self, challenge: Challenge) -> None:
        (config, runs), lead = challenge, 0
        for case, cap in runs:
            rule = stop_rule_for(self._evaluator, config, case)
            outcome = await self._evaluator.run(config, case, cap, rule)
            self.runs += 1
            if outcome.status is RunStatus.CRASHED:
                await self._try_default(case)
            lead += 1 if outcome.status is RunStatus.SUCCESS else -1
            if lead < 0:
                break
        self._pending.difference_update((config, case) for case, _ in runs)
        self._challenges -= 1
        self._notify()
