"""Opening a session's backend: its caller, the daemon's cluster, or else this machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import partial

from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.cluster.backend import WaitReporter
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.backend import Backend, LocalBackend, Requirements
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.sessions.ask_tell.backend import TrialBackend
from paretune.daemon.sessions.record import SessionRecord
from paretune.daemon.sessions.services import Services
from paretune.daemon.target.spec import Target
from paretune.protocol.sessions import Session


@asynccontextmanager
async def open_backend(
    services: Services, requirements: Requirements, listener: WaitReporter
) -> AsyncIterator[Backend]:
    if services.cluster:
        digests = partial(digest_files, services.database)
        async with services.cluster.backend(requirements, digests, listener) as backend:
            yield backend
    else:
        async with LocalExecutor(requirements.context) as executor:
            yield LocalBackend(requirements, services.scheduler, executor)


@asynccontextmanager
async def target_backend(
    services: Services, view: Session, bound: BoundScenario, listener: WaitReporter
) -> AsyncIterator[Backend]:
    target = bound.scenario.target
    require_cores(services, view, target)
    requirements = Requirements(
        session=view.session,
        context=bound.context,
        words=bound.runner.words(),
        declared=target.files,
        sample=bound.keys.instance_files(bound.instances[0]),
        cores=target.run_cores.most,
        least_cores=target.run_cores.least,
        pin=target.pin,
        most_runs=most_runs(view, bound),
        cpu=await earlier_cpu(services, view.session),
    )
    async with open_backend(services, requirements, listener) as backend:
        yield backend


@asynccontextmanager
async def session_backend(
    services: Services, record: SessionRecord, bound: BoundScenario
) -> AsyncIterator[Backend]:
    view, reporter = record.view, wait_reporter(record)
    if view.ask_and_tell:
        reporter.waits("its caller makes the runs, by ask and tell")
        with closing(TrialBackend(view.session, bound, await record.exchange())) as trials:
            yield trials
    else:
        async with target_backend(services, view, bound, reporter) as backend:
            yield backend


def require_cores(services: Services, view: Session, target: Target) -> None:
    """Threads that had to share cores would give false wall times."""
    if not target.threads or target.clock != "wall_time":
        return
    threads, cores = target.threads.most, (services.cluster or services).scheduler.cores
    refusal = f"wall times would be false: a run may have {threads} threads, but"
    if threads > cores:
        more = f"`paretune daemon start --cores {threads}`, if the machine has them"
        raise InputError(f"{refusal} the daemon has cores for {cores}. Use fewer, or {more}")
    if view.cores and threads > view.cores:
        raise InputError(f"{refusal} --cores is {view.cores}")


def most_runs(view: Session, bound: BoundScenario) -> int | None:
    """The session's own limit on its runs in flight."""
    target = bound.scenario.target
    limits = (target.max_parallel, view.cores and max(view.cores // target.run_cores.most, 1))
    return min(filter(None, limits), default=None)


async def earlier_cpu(services: Services, session: int) -> str | None:
    fingerprint = await services.sessions.fingerprint(session)
    return fingerprint.cpu if fingerprint else None


def wait_reporter(record: SessionRecord) -> WaitReporter:
    def waits(reason: str) -> None:
        record.view.reason = reason
        record.publish_progress()

    return WaitReporter(waits, record.notice)
