"""The features of a learning session's instances, which are found once and kept."""

import asyncio
import os
from contextlib import suppress
from functools import partial
from pathlib import Path

import anyio
import msgspec
import numpy as np
from msgspec.structs import replace

from paretune.daemon.arrays import Floats, Indices
from paretune.daemon.cache.stored_digests import digest_files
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
from paretune.daemon.per_instance.probes import probe_features
from paretune.daemon.runner.backend import Backend, Lease, Requirements, RunLost, RunRequest
from paretune.daemon.runner.jobs import Job, Measurement
from paretune.daemon.scenario.instances.features import read_features
from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.backends import earlier_cpu, most_runs, open_backend, wait_reporter
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.target.spec import Instance
from paretune.protocol.learning import Extraction

LEAST_INSTANCES = 4  # one for each fold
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


async def stored_features(services: Services, session: int) -> Features | None:
    stored = await services.sessions.part(session, "features")
    return msgspec.json.decode(stored, type=Features) if stored else None


async def session_features(
    services: Services, record: SessionRecord, bound: BoundScenario, evaluator: Evaluator
) -> Features:
    def kept(features: Features) -> Features:
        services.sessions.save_part(record.view.session, "features", msgspec.json.encode(features))
        return features

    features = await stored_features(services, record.view.session)
    features = features or kept(await _without_probes(services, record, bound))
    if bound.scenario.learn.probe and features.extraction.probe_seconds is None:
        record.enter("features", "probes")
        features = kept(await _with_probes(features, bound, evaluator))
    return features


async def _without_probes(
    services: Services, record: SessionRecord, bound: BoundScenario
) -> Features:
    if bound.scenario.features:
        return await anyio.to_thread.run_sync(tabled_features, bound.scenario)
    if source_of(bound.scenario) == "probe":
        count = len(bound.instances)
        extraction = Extraction(source="probe", features=0, instances=count)
        return Features((), [[]] * count, [0.0] * count, extraction)
    record.enter("features")
    return await _computed(services, record, bound)


async def _with_probes(features: Features, bound: BoundScenario, evaluator: Evaluator) -> Features:
    """A probe is a capped run like any other, so it is charged, stored and learnt from."""
    default, limit = bound.space.default, bound.scenario.learn.probe
    cases = list(map(Case, range(len(bound.instances))))
    if not await run_all(evaluator, ((default, case, limit) for case in cases)):
        raise SessionFailed("The budget ended while instances were probed. Resume with more.")
    runs = [evaluator.history.of(default)[case] for case in cases]
    runs = [run.cut_short(limit, None) or run for run in runs]
    found = [
        probe_features(run.curve, run.runtime if run.costs else limit, limit, run.clock)
        for run in runs
    ]
    names = tuple(dict.fromkeys(name for each in found for name in each))
    seconds = [run.paid for run in runs]
    return Features(
        features.names + names,
        np.hstack([features.matrix(), as_matrix(found, names)]).tolist(),
        np.add(features.seconds, seconds).tolist(),
        replace(
            features.extraction, features=len(features.names + names), probe_seconds=sum(seconds)
        ),
    )


async def instance_groups(services: Services, bound: BoundScenario) -> Indices:
    """Equal numbers for training instances with the same content, or else the same name."""
    train = bound.scenario.train
    files = await anyio.to_thread.run_sync(
        lambda: [list(filter(os.path.isfile, bound.keys.instance_files(each))) for each in train]
    )
    digests = await digest_files(services.database, {path for paths in files for path in paths})
    names = [each.name for each in train]
    contents = [
        " ".join(digests.get(path, path) for path in paths) or name
        for name, paths in zip(names, files, strict=True)
    ]
    # Files that are nearly all alike only stand in for instances that go by their names.
    keys = contents if len(set(contents)) >= LEAST_INSTANCES else names
    return np.unique(keys, return_inverse=True)[1]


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
