"""Opening the site for a session's runs: the daemon's cluster if it has one, else this machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.cluster.backend import Listener
from paretune.daemon.evaluation.bound_scenario import Setup
from paretune.daemon.runner.backend import LocalSite, Needs, Site
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.sessions.record import Record
from paretune.daemon.sessions.services import Shared
from paretune.protocol.sessions import Session


@asynccontextmanager
async def open_site(shared: Shared, needs: Needs, listener: Listener) -> AsyncIterator[Site]:
    if shared.cluster:
        digests = partial(digest_files, shared.database)
        async with shared.cluster.site(needs, digests, listener) as site:
            yield site
    else:
        async with LocalExecutor(needs.context) as executor:
            yield LocalSite(needs, shared.scheduler, executor)


@asynccontextmanager
async def target_site(
    shared: Shared, view: Session, setup: Setup, listener: Listener
) -> AsyncIterator[Site]:
    target = setup.scenario.target
    needs = Needs(
        session=view.session,
        context=setup.context,
        words=setup.driver.words(),
        declared=target.files,
        sample=setup.instance_files(setup.instances[0]),
        cores=target.cores,
        pin=target.pin,
        most_runs=most_runs(view, setup),
        cpu=await earlier_cpu(shared, view.session),
    )
    async with open_site(shared, needs, listener) as site:
        yield site


def most_runs(view: Session, setup: Setup) -> int | None:
    """The session's own limit on its runs in flight."""
    target = setup.scenario.target
    limits = (target.max_parallel, view.cores and max(view.cores // target.cores, 1))
    return min(filter(None, limits), default=None)


async def earlier_cpu(shared: Shared, session: int) -> str | None:
    footing = await shared.sessions.footing(session)
    return footing.cpu if footing else None


def listener_for(record: Record) -> Listener:
    def waits(reason: str) -> None:
        record.view.reason = reason
        record.publish_progress()

    return Listener(waits, record.notice)
