"""The features of a learning session's instances, which are found once and kept."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio
import msgspec
import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.evaluation.giving_up import SessionFailed
from paretune.daemon.inputs import InputError
from paretune.daemon.per_instance.features import (
    MAX_FEATURES,
    Extracted,
    Extractor,
    as_matrix,
    source_of,
    status_of,
)
from paretune.daemon.runner.backend import Backend, Lease, Requirements, RunLost, RunRequest
from paretune.daemon.runner.jobs import Job, Measurement
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.sessions.backends import earlier_cpu, most_runs, open_backend, wait_reporter
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.target.spec import Instance
from paretune.protocol.learning import Extraction

_FIRST_TRIES = 10  # if all of these fail, the others are not tried
_BATCHES = 50  # at most; a pause loses the one under way


class Features(msgspec.Struct, frozen=True):
    """By instance, training before test. Stored, a missing value is null."""

    names: tuple[str, ...]
    rows: list[list[float | None]]
    seconds: list[float]
    extraction: Extraction

    def matrix(self) -> Floats:
        return np.array(self.rows, dtype=float)


def tabled_features(scenario: Scenario) -> Features:
    table, instances = read_features(Path(scenario.features or "")), scenario.train + scenario.test
    if len(table.names) > MAX_FEATURES:
        raise InputError(f"more than the limit of {MAX_FEATURES} features", table.path)
    extraction = Extraction(source="table", features=len(table.names), instances=len(instances))
    return Features(table.names, table.of(instances).tolist(), [0.0] * len(instances), extraction)


async def session_features(
    services: Services, record: SessionRecord, bound: BoundScenario
) -> Features:
    session = record.view.session
    if stored := await services.sessions.part(session, "features"):
        return msgspec.json.decode(stored, type=Features)
    if bound.scenario.features:
        features = await anyio.to_thread.run_sync(tabled_features, bound.scenario)
    else:
        record.enter("features")
        features = await _computed(services, record, bound)
    services.sessions.save_part(session, "features", msgspec.json.encode(features))
    return features


async def _computed(services: Services, record: SessionRecord, bound: BoundScenario) -> Features:
    instances, found = bound.instances, await _extracted(services, record, bound)
    failed = {
        i.name: each.failure for i, each in zip(instances, found, strict=False) if each.failure
    }
    if failed:
        cause = f"No features for {some(failed)}. The first: {next(iter(failed.values()))}"
        if 2 * len(failed) > len(found):
            raise SessionFailed(cause)
        record.notice(f"{cause}. They count as missing values.")
    names = tuple(dict.fromkeys(name for each in found for name in each.values))
    if len(names) > MAX_FEATURES:
        raise SessionFailed(f"The instances have more than the limit of {MAX_FEATURES} features.")
    seconds = [each.seconds for each in found]
    extraction = Extraction(
        source=source_of(bound.scenario),
        features=len(names),
        instances=len(found),
        seconds=sum(seconds),
        failed=len(failed),
    )
    rows = as_matrix([each.values for each in found], names).tolist()
    return Features(names, rows, seconds, extraction)


async def _extracted(
    services: Services, record: SessionRecord, bound: BoundScenario
) -> list[Extracted]:
    extractor = Extractor(bound.scenario, bound.context.python, bound.context.env)
    instances, session = bound.instances, record.view.session
    requirements = Requirements(
        session=session,
        context=extractor.context,
        words=extractor.words,
        sample=bound.keys.instance_files(instances[0]),
        most_runs=most_runs(record.view, bound),
        cpu=await earlier_cpu(services, session),
        any_libraries=True,
    )
    stored = await services.sessions.part(session, "extracted")
    found = msgspec.msgpack.decode(stored, type=list[Extracted]) if stored else []
    async with open_backend(services, requirements, wait_reporter(record)) as backend:
        execute = _ExtractionRuns(backend, bound).execute
        while waiting := instances[len(found) :]:
            slots = backend.slots
            batch = max(_FIRST_TRIES, 4 * slots, len(instances) // _BATCHES)
            found += await extractor.of(waiting[: batch if found else _FIRST_TRIES], slots, execute)
            if all(each.failure for each in found):
                break
            services.sessions.save_part(session, "extracted", msgspec.msgpack.encode(found))
    services.sessions.save_part(session, "extracted", b"")
    return found


class _ExtractionRuns:
    """On a cluster, a failure is the instance's only if the worker can repeat a success."""

    def __init__(self, backend: Backend, bound: BoundScenario) -> None:
        self._backend, self._bound = backend, bound
        self._control: RunRequest[Measurement] | None = None
        self._executing, self._one_ended = 0, asyncio.Event()

    async def execute(self, instance: Instance, job: Job) -> Measurement:
        files = partial(self._bound.keys.instance_files, instance)
        request = RunRequest(lambda execute: execute(job), status_of, files)
        while True:
            with suppress(RunLost):
                async with self._backend.lease(instance) as lease:
                    found = await self._perform(lease, request)
                    if lease.machine and status_of(found).is_failure:
                        await self._require_success(lease)
                    return found

    async def _perform(self, lease: Lease, request: RunRequest[Measurement]) -> Measurement:
        self._executing += 1
        try:
            found = await lease.perform(request)
            if not (self._control or status_of(found).is_failure):
                self._control = request
            return found
        finally:
            self._executing -= 1
            self._one_ended.set()

    async def _require_success(self, lease: Lease) -> None:
        while self._executing and not self._control:  # one of those may serve
            self._one_ended.clear()
            await self._one_ended.wait()
        if self._control and status_of(await lease.perform(self._control)).is_failure:
            lease.give_up_machine("fails to compute features that were computed before")
