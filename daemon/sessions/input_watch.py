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
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.store.runs import short_hash
from paretune.daemon.store.sessions import Fingerprint, SessionSpec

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
        self, bound: BoundScenario, cpu: str, identity: bytes, files: Files, instances: dict[str, str]
    ) -> None:
        self._bound, self._cpu, self.identity = bound, cpu, identity
        self.needed, self.instances = files.needed, instances
        self.side = SideFiles(files.named, instances)
        # A folder is left out, as a target may write into it.
        self._instance_files = {path for path in instances if os.path.isfile(path)}

    @classmethod
    async def take(cls, services: Services, bound: BoundScenario, cpu: str) -> "Survey":
        """`cpu` is that of the runs so far. A cluster keeps to it, but this machine has its own."""
        cpu = cpu if services.cluster else cpu_model()
        paths = await anyio.to_thread.run_sync(
            lambda: {path for each in bound.instances for path in bound.instance_files(each)}
        )
        digests = await digest_files(services.database, paths)
        return await anyio.to_thread.run_sync(cls, bound, cpu, *await bound.identify(cpu), digests)

    def fingerprint(self, cache: TargetCache) -> Fingerprint:
        contents = [self.instances[path] for path in sorted(self._instance_files)]
        return Fingerprint(cache.target, self._cpu, short_hash(contents))

    def instance_ids(self) -> list[int]:
        bound = self._bound
        return [
            short_hash(instance, [self.instances.get(p) for p in bound.instance_files(instance)])
            for instance in bound.instances
        ]

    async def departure(self, fingerprint: Fingerprint, cache: TargetCache) -> str | None:
        """What is no longer as it was."""
        now = self.fingerprint(cache)
        if now.cpu != fingerprint.cpu:
            return "The CPU model"
        if now.instances != fingerprint.instances:
            return "An instance file"
        changed = await cache.changed_files(self.needed)
        edited = () if fingerprint.overwrites else self.side.paths.intersection(changed)
        return self.first_input(changed) or min(edited, default=None)

    def own_inputs(self) -> list[str]:
        """The target's inputs that are quick to check. This blocks."""
        return [path for path in self.needed if os.path.isfile(path) and self.first_input([path])]

    def instance_inputs(self, case: Case) -> dict[str, str]:
        files = self._bound.instance_files(self._bound.instances[case.instance])
        return {path: self.instances[path] for path in self._instance_files.intersection(files)}

    def first_input(self, changed: Iterable[str]) -> str | None:
        """Other files that a command names may be its own output."""
        declared = self._bound.scenario.target.files
        for path in changed:
            if os.path.basename(path) == DISTRIBUTIONS:
                return f"The set of packages in {os.path.dirname(path)}"
            if path in declared or path in self._instance_files or is_code(path):
                return path
            if not os.path.exists(path) and path not in self.side.paths:
                return path
        return None


async def still_holds(services: Services, session: int, plan: SessionSpec) -> bool:
    """Whether submitting `plan` now asks for the same as the session did."""
    if (await services.sessions.plan(session)).scenario != plan.scenario:
        return False
    if not (fingerprint := await services.sessions.fingerprint(session)):
        return True
    survey = await Survey.take(services, BoundScenario(plan), fingerprint.cpu)
    return not await survey.departure(fingerprint, await services.cache.reopen(fingerprint.target))


@asynccontextmanager
async def watched_ledger(
    services: Services, record: SessionRecord, bound: BoundScenario, cpu: str
) -> AsyncIterator[SessionRuns]:
    """Raises Outdated, on entry or by cancelling the block, if what the runs rest on changes."""
    survey, session = await Survey.take(services, bound, cpu), record.view.session
    cache = None
    if fingerprint := await services.sessions.fingerprint(session):
        cache = await services.cache.reopen(fingerprint.target)
        if what := await survey.departure(fingerprint, cache):
            if not fingerprint.warned:
                services.sessions.save_fingerprint(session, replace(fingerprint, warned=True))
                raise Outdated(what)
            record.start_over()
            cache = None
    overwrites = bool(cache and fingerprint and fingerprint.overwrites)
    cache = cache or await services.cache.open(survey.identity, survey.needed, survey.side.present)
    fingerprint = replace(survey.fingerprint(cache), overwrites=overwrites)
    services.sessions.save_fingerprint(session, fingerprint)
    instance_ids = await anyio.to_thread.run_sync(survey.instance_ids)
    services.sessions.save_instance_ids(session, instance_ids)
    session_runs = SessionRuns(services, record.view, bound, cache, instance_ids)
    watch = _Watch(services, record, survey, session_runs)
    inputs = await digest_files(services.database, await anyio.to_thread.run_sync(survey.own_inputs))

    async def require_inputs(case: Case) -> None:
        changed = await changed_files(services.database, inputs | survey.instance_inputs(case))
        if changed or not os.path.isdir(bound.context.folder):
            watch.change = changed[0] if changed else bound.context.folder
            raise Outdated(watch.change)

    session_runs.require_inputs = require_inputs
    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch.cancel_on_change, tasks.cancel_scope)
            yield session_runs
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(_LAST_LOOK, shield=True):
            await watch.look()
        if watch.change:
            cache.forget(session_runs.unverified)
            services.sessions.save_fingerprint(session, replace(fingerprint, warned=True))
            raise Outdated(watch.change)


class _Watch:
    def __init__(self, services: Services, record: SessionRecord, survey: Survey, session_runs: SessionRuns) -> None:
        self._services, self._record, self._survey, self._session_runs = services, record, survey, session_runs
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
        session_runs, ended = self._session_runs, len(self._session_runs.unverified)
        if self.change or not ended:
            return
        changed = await session_runs.cache.changed_files()
        changed += await changed_files(self._services.database, self._survey.instances)
        self.change = self.change or self._survey.first_input(changed)
        if self.change:
            return
        if not self._survey.side.is_sorted and session_runs.history.has_success:
            changed += await self._survey.side.sort(session_runs.cache)
        del session_runs.unverified[:ended]
        if changed and not self._retired:
            self._retired = True
            session_runs.cache.retire()
            self._services.sessions.save_fingerprint(
                self._record.view.session,
                replace(self._survey.fingerprint(session_runs.cache), overwrites=True),
            )
            self._record.notice(f"{changed[0]} has changed, so later sessions will reuse no runs.")
