"""Keeping a session from mixing runs made with different files, or on different CPUs."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from msgspec.structs import replace

from paretune.daemon.cache.invalidation import InputFiles
from paretune.daemon.cache.run_cache import changed_files
from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.health import HealthCheck
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.store.sessions import SessionSpec

_LOOK_GAP = 3.0  # seconds, at least
_LOOK_COST_SHARE = 0.005  # of the time, at most
_LAST_LOOK = 10.0  # seconds that it may delay a pause or a shutdown


class Outdated(Exception):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} has changed since this session's runs were made. Undo that and resume to "
            "carry on, or resume as it is to start again with the whole budget."
        )


async def current_files(services: Services, bound: BoundScenario, cpu: str) -> InputFiles:
    """`cpu` is that of the runs so far. A cluster keeps to it, but this machine has its own."""
    return await InputFiles.take(
        services.database, bound.keys, cpu if services.cluster else cpu_model()
    )


async def still_holds(services: Services, session: int, spec: SessionSpec) -> bool:
    """Whether submitting `spec` now asks for the same as the session did."""
    if (await services.sessions.spec(session)).scenario != spec.scenario:
        return False
    if not (fingerprint := await services.sessions.fingerprint(session)):
        return True
    inputs_now = await current_files(services, BoundScenario(spec), fingerprint.cpu)
    return not await inputs_now.first_change(
        fingerprint, await services.cache.reopen(fingerprint.target)
    )


@asynccontextmanager
async def watched_runs(
    services: Services, record: SessionRecord, bound: BoundScenario, cpu: str
) -> AsyncIterator[tuple[SessionRuns, HealthCheck]]:
    """Raises Outdated, on entry or by cancelling the block, if what the runs rest on changes."""
    inputs_now, session = await current_files(services, bound, cpu), record.view.session
    cache = None
    if fingerprint := await services.sessions.fingerprint(session):
        cache = await services.cache.reopen(fingerprint.target)
        if what := await inputs_now.first_change(fingerprint, cache):
            if not fingerprint.warned:
                services.sessions.save_fingerprint(session, replace(fingerprint, warned=True))
                raise Outdated(what)
            record.start_over()
            cache = None
    overwrites = bool(cache and fingerprint and fingerprint.overwrites)
    cache = cache or await services.cache.open(
        inputs_now.identity, inputs_now.needed, inputs_now.side.present
    )
    fingerprint = replace(inputs_now.fingerprint(cache), overwrites=overwrites)
    services.sessions.save_fingerprint(session, fingerprint)
    instance_ids = await anyio.to_thread.run_sync(inputs_now.instance_ids)
    services.sessions.save_instance_ids(session, instance_ids)
    session_runs = SessionRuns(record.payer(bound), bound, cache, instance_ids)
    watch = _Watch(services, record, inputs_now, session_runs)
    inputs = await digest_files(
        services.database, await anyio.to_thread.run_sync(inputs_now.own_inputs)
    )

    async def require_inputs(case: Case) -> None:
        changed = await changed_files(services.database, inputs | inputs_now.instance_inputs(case))
        if changed or not os.path.isdir(bound.context.folder):
            watch.change = changed[0] if changed else bound.context.folder
            raise Outdated(watch.change)

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch.cancel_on_change, tasks.cancel_scope)
            yield session_runs, HealthCheck(bound, session_runs, require_inputs)
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(_LAST_LOOK, shield=True):
            await watch.look()
        if watch.change:
            cache.forget(session_runs.unverified)
            services.sessions.save_fingerprint(session, replace(fingerprint, warned=True))
            raise Outdated(watch.change)


class _Watch:
    def __init__(
        self,
        services: Services,
        record: SessionRecord,
        inputs_now: InputFiles,
        session_runs: SessionRuns,
    ) -> None:
        self._services, self._record, self._inputs_now, self._session_runs = (
            services,
            record,
            inputs_now,
            session_runs,
        )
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
        changed += await changed_files(self._services.database, self._inputs_now.instances)
        self.change = self.change or self._inputs_now.first_input(changed)
        if self.change:
            return
        if not self._inputs_now.side.is_sorted and session_runs.history.has_success:
            changed += await self._inputs_now.side.sort(session_runs.cache)
        del session_runs.unverified[:ended]
        if changed and not self._retired:
            self._retired = True
            session_runs.cache.retire()
            self._services.sessions.save_fingerprint(
                self._record.view.session,
                replace(self._inputs_now.fingerprint(session_runs.cache), overwrites=True),
            )
            self._record.notice(f"{changed[0]} has changed, so later sessions will reuse no runs.")
