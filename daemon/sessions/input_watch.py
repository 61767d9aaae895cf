"""Keeping a session from mixing runs made with different files, or on different CPUs."""

import os
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

import anyio
from msgspec.structs import replace

from paretune.daemon.cache.dependencies import Files
from paretune.daemon.cache.digests import DISTRIBUTIONS
from paretune.daemon.cache.programs import is_code
from paretune.daemon.cache.run_cache import TargetCache, changed_files
from paretune.daemon.cache.side_files import SideFiles
from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.evaluation.bound_scenario import Setup
from paretune.daemon.evaluation.session_runs import Ledger
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.record import Record
from paretune.daemon.sessions.services import Shared
from paretune.daemon.store.runs import short_hash
from paretune.daemon.store.sessions import Footing, Plan

_LOOK_GAP = 3.0  # seconds, at least
_LOOK_COST_SHARE = 0.005  # of the time, at most
_LAST_LOOK = 10.0  # seconds that it may delay a pause or a shutdown


class Outdated(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} has changed since this session's runs were made. Undo that and resume to "
            "carry on, or resume as it is to start again with the whole budget."
        )


class Survey:
    """A scenario's files as they are now."""

    def __init__(
        self, setup: Setup, cpu: str, identity: bytes, files: Files, instances: dict[str, str]
    ) -> None:
        self._setup, self._cpu, self.identity = setup, cpu, identity
        self.needed, self.instances = files.needed, instances
        self.side = SideFiles(files.named, instances)
        # A folder is left out, as a target may write into it.
        self._instance_files = {path for path in instances if os.path.isfile(path)}

    @classmethod
    async def take(cls, shared: Shared, setup: Setup, cpu: str) -> "Survey":
        """`cpu` is that of the runs so far. A cluster keeps to it, but this machine has its own."""
        cpu = cpu if shared.cluster else cpu_model()
        paths = await anyio.to_thread.run_sync(
            lambda: {path for each in setup.instances for path in setup.instance_files(each)}
        )
        digests = await digest_files(shared.database, paths)
        return await anyio.to_thread.run_sync(cls, setup, cpu, *await setup.identify(cpu), digests)

    def footing(self, cache: TargetCache) -> Footing:
        contents = [self.instances[path] for path in sorted(self._instance_files)]
        return Footing(cache.target, self._cpu, short_hash(contents))

    def instance_ids(self) -> list[int]:
        setup = self._setup
        return [
            short_hash(instance, [self.instances.get(p) for p in setup.instance_files(instance)])
            for instance in setup.instances
        ]

    async def departure(self, footing: Footing, cache: TargetCache) -> str | None:
        """What is no longer as it was."""
        now = self.footing(cache)
        if now.cpu != footing.cpu:
            return "The CPU model"
        if now.instances != footing.instances:
            return "An instance file"
        changed = await cache.changed_files(self.needed)
        edited = () if footing.overwrites else self.side.paths.intersection(changed)
        return self.first_input(changed) or min(edited, default=None)

    def own_inputs(self) -> list[str]:
        """The target's inputs that are quick to check. This blocks."""
        return [path for path in self.needed if os.path.isfile(path) and self.first_input([path])]

    def instance_inputs(self, case: Case) -> dict[str, str]:
        files = self._setup.instance_files(self._setup.instances[case.instance])
        return {path: self.instances[path] for path in self._instance_files.intersection(files)}

    def first_input(self, changed: Iterable[str]) -> str | None:
        """Other files that a command names may be its own output."""
        declared = self._setup.scenario.target.files
        for path in changed:
            if os.path.basename(path) == DISTRIBUTIONS:
                return f"The set of packages in {os.path.dirname(path)}"
            if path in declared or path in self._instance_files or is_code(path):
                return path
            if not os.path.exists(path) and path not in self.side.paths:
                return path
        return None


async def still_holds(shared: Shared, session: int, plan: Plan) -> bool:
    """Whether submitting `plan` now asks for the same as the session did."""
    if (await shared.sessions.plan(session)).scenario != plan.scenario:
        return False
    if not (footing := await shared.sessions.footing(session)):
        return True
    survey = await Survey.take(shared, Setup(plan), footing.cpu)
    return not await survey.departure(footing, await shared.cache.reopen(footing.target))


@asynccontextmanager
async def watched_ledger(
    shared: Shared, record: Record, setup: Setup, cpu: str
) -> AsyncIterator[Ledger]:
    """Raises Outdated, on entry or by cancelling the block, if what the runs rest on changes."""
    survey, session = await Survey.take(shared, setup, cpu), record.view.session
    cache = None
    if footing := await shared.sessions.footing(session):
        cache = await shared.cache.reopen(footing.target)
        if what := await survey.departure(footing, cache):
            if not footing.warned:
                shared.sessions.save_footing(session, replace(footing, warned=True))
                raise Outdated(what)
            record.start_over()
            cache = None
    overwrites = bool(cache and footing and footing.overwrites)
    cache = cache or await shared.cache.open(survey.identity, survey.needed, survey.side.present)
    footing = replace(survey.footing(cache), overwrites=overwrites)
    shared.sessions.save_footing(session, footing)
    instance_ids = await anyio.to_thread.run_sync(survey.instance_ids)
    shared.sessions.save_instance_ids(session, instance_ids)
    ledger = Ledger(shared, record.view, setup, cache, instance_ids)
    watch = _Watch(shared, record, survey, ledger)
    inputs = await digest_files(shared.database, await anyio.to_thread.run_sync(survey.own_inputs))

    async def require_inputs(case: Case) -> None:
        changed = await changed_files(shared.database, inputs | survey.instance_inputs(case))
        if changed or not os.path.isdir(setup.context.folder):
            watch.change = changed[0] if changed else setup.context.folder
            raise Outdated(watch.change)

    ledger.require_inputs = require_inputs
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch.cancel_on_change, tasks.cancel_scope)
            yield ledger
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(_LAST_LOOK, shield=True):
            await watch.look()
        if watch.change:
            cache.forget(ledger.unverified)
            shared.sessions.save_footing(session, replace(footing, warned=True))
            raise Outdated(watch.change)


class _Watch:
    def __init__(self, shared: Shared, record: Record, survey: Survey, ledger: Ledger) -> None:
        self._shared, self._record, self._survey, self._ledger = shared, record, survey, ledger
        self.change: str | None = None
        self._retired = False

    async def cancel_on_change(self, scope: anyio.CancelScope) -> None:
        gap = _LOOK_GAP
        while not self.change:
            await anyio.sleep(gap)
            start = time.monotonic()
            await self.look()
            gap = max(_LOOK_GAP, (time.monotonic() - start) / _LOOK_COST_SHARE)
        scope.cancel()

    async def look(self) -> None:
        ledger, ended = self._ledger, len(self._ledger.unverified)
        if self.change or not ended:
            return
        changed = await ledger.cache.changed_files()
        changed += await changed_files(self._shared.database, self._survey.instances)
        self.change = self.change or self._survey.first_input(changed)
        if self.change:
            return
        if not self._survey.side.is_sorted and ledger.evidence.has_success:
            changed += await self._survey.side.sort(ledger.cache)
        del ledger.unverified[:ended]
        if changed and not self._retired:
            self._retired = True
            ledger.cache.retire()
            self._shared.sessions.save_footing(
                self._record.view.session,
                replace(self._survey.footing(ledger.cache), overwrites=True),
            )
            self._record.notice(f"{changed[0]} has changed, so later sessions will reuse no runs.")
