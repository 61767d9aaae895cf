"""Keeping a session from mixing runs made with different files, or on different CPUs."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from msgspec.structs import replace

from paretune.daemon.cache.invalidation import InputFiles, name_first
from paretune.daemon.cache.run_cache import changed_files
from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.health import InputCheck
from paretune.daemon.evaluation.session_runs import SessionRuns
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.store.sessions import Fingerprint, SessionSpec

_LEAST_CHECK_GAP_SECONDS = 3.0
_CHECK_COST_SHARE = 0.005  # of the time, at most
_LAST_CHECK_SECONDS = 10.0  # that it may delay a pause or a shutdown


class Outdated(Exception):
    """New runs would not compare with the session's earlier ones."""

    def __init__(self, what: str) -> None:
        self.cause = f"{what} has changed since this session's runs were made."
        super().__init__(
            f"{self.cause} Undo that and resume to carry on, or resume as it is to start again "
            "with the whole budget."
        )

    @property
    def with_results_kept(self) -> str:
        return (
            f"{self.cause} It keeps the results that it last ended with. Start a new session, or "
            "undo the change to extend this one."
        )


async def current_files(services: Services, bound: BoundScenario, cpu: str) -> InputFiles:
    """`cpu` is that of the runs so far. Other backends keep to it, but this machine has its own."""
    is_local = not (services.cluster or bound.scenario.target.is_external)
    return await InputFiles.take(services.database, bound.keys, cpu_model() if is_local else cpu)


async def changed_input(services: Services, session: int, spec: SessionSpec) -> str | None:
    """What would be different under `spec` from when the session's runs were made."""
    if not (fingerprint := await services.sessions.fingerprint(session)):
        return None
    files = await current_files(services, BoundScenario(spec), fingerprint.cpu)
    return await files.first_change(fingerprint, await services.cache.reopen(fingerprint.target))


async def still_holds(services: Services, session: int, spec: SessionSpec) -> bool:
    """Whether submitting `spec` now asks for the same as the session did."""
    stored = await services.sessions.spec(session)
    if (stored.untimed or stored.scenario) != spec.scenario:
        return False
    return not await changed_input(services, session, replace(spec, scenario=stored.scenario))


@asynccontextmanager
async def watched_runs(
    services: Services, record: SessionRecord, bound: BoundScenario, cpu: str
) -> AsyncIterator[tuple[SessionRuns, InputCheck]]:
    """Raises Outdated, on entry or by cancelling the block, if what the runs rest on changes."""
    files, session = await current_files(services, bound, cpu), record.view.session
    earlier = await _valid_fingerprint(services, record, files)
    instance_ids = await anyio.to_thread.run_sync(files.instance_ids)
    if earlier:
        cache = await services.cache.reopen(earlier.target)
        await cache.depend_on(files.inputs)
        earlier_ids = await services.sessions.instance_ids(session) or instance_ids
        if earlier_ids != instance_ids:  # data that is named after an instance has changed
            cache.retire()
        instance_ids = earlier_ids
    else:
        cache = await services.cache.open(files.identity, files.needed)
    fingerprint = files.fingerprint(cache, earlier)
    services.sessions.save_fingerprint(session, fingerprint)
    services.sessions.save_instance_ids(session, instance_ids)
    session_runs = SessionRuns(record.payer(bound), bound, cache, instance_ids)
    watch = _Watch(services, record, files, set(fingerprint.data or ()), session_runs)
    # Not declared folders, which take too long to check after every crash.
    plain_files = await anyio.to_thread.run_sync(list, filter(os.path.isfile, files.inputs))
    inputs = await digest_files(services.database, plain_files)

    async def require_inputs(case: Case) -> None:
        changed = await changed_files(services.database, inputs | files.instance_inputs(case))
        if changed or not os.path.isdir(bound.context.folder):
            watch.change = name_first(changed) or bound.context.folder
            raise Outdated(watch.change)

    try:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(watch.cancel_on_change, tasks.cancel_scope)
            yield session_runs, require_inputs
            tasks.cancel_scope.cancel()
    finally:
        with anyio.move_on_after(_LAST_CHECK_SECONDS, shield=True):
            await watch.check()
        if watch.change:
            cache.forget(session_runs.unverified)
            services.sessions.save_fingerprint(session, replace(fingerprint, warned=True))
            raise Outdated(watch.change)


async def _valid_fingerprint(
    services: Services, record: SessionRecord, files: InputFiles
) -> Fingerprint | None:
    """None if the session has no runs, or starts over. One that has ever ended does not."""
    sessions, session = services.sessions, record.view.session
    if not (fingerprint := await sessions.fingerprint(session)):
        return None
    cache = await services.cache.reopen(fingerprint.target)
    if not (what := await files.first_change(fingerprint, cache)):
        return fingerprint
    if not fingerprint.warned or await sessions.kept(session):
        sessions.save_fingerprint(session, replace(fingerprint, warned=True))
        raise Outdated(what)
    record.start_over()
    return None


class _Watch:
    def __init__(
        self,
        services: Services,
        record: SessionRecord,
        files: InputFiles,
        data: set[str],
        session_runs: SessionRuns,
    ) -> None:
        self._database, self._record, self._runs = services.database, record, session_runs
        self._instances = files.instances
        self._data = data | (files.instances.keys() - files.instance_files - set(files.inputs))
        self._ignored: set[str] = set()  # the data, once the cache is retired
        self.change: str | None = None

    async def cancel_on_change(self, scope: anyio.CancelScope) -> None:
        gap = _LEAST_CHECK_GAP_SECONDS
        while not self.change:
            await anyio.sleep(gap)
            start = time.monotonic()
            await self.check()
            gap = max(_LEAST_CHECK_GAP_SECONDS, (time.monotonic() - start) / _CHECK_COST_SHARE)
        scope.cancel()

    async def check(self) -> None:
        runs, ended = self._runs, len(self._runs.unverified)
        if self.change or not ended:
            return
        instances = {p: digest for p, digest in self._instances.items() if p not in self._ignored}
        changed = await runs.cache.changed_files(ignored=self._ignored)
        changed += await changed_files(self._database, instances)
        self.change = self.change or name_first(p for p in changed if p not in self._data)
        if self.change:
            return
        del runs.unverified[:ended]
        if changed:
            self._ignored = self._data
            runs.cache.retire()
            self._record.notice(f"{changed[0]} has changed, so later sessions will reuse no runs.")
