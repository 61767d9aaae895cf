"""Taking a home, serving it, and leaving it in order."""

import os
import signal
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

import anyio
import msgspec
import structlog

from paretune.daemon.errors import first_error
from paretune.daemon.runner.scheduler import available_cores
from paretune.daemon.server.cluster_settings import open_cluster
from paretune.daemon.server.disk_reserve import DiskReserve
from paretune.daemon.server.dispatch import Daemon
from paretune.daemon.server.garbage_collection import collect_less_often
from paretune.daemon.server.home_lock import HomeLocked as HomeLocked
from paretune.daemon.server.home_lock import home_lock
from paretune.daemon.server.listener import Listener
from paretune.daemon.server.logs import set_up_logging
from paretune.daemon.server.rpc import serve
from paretune.daemon.sessions.registry import Registry
from paretune.daemon.sessions.services import Services
from paretune.daemon.store.database import StoreError, open_database
from paretune.protocol.home import Home

log = structlog.get_logger()

# How long a dormant daemon waits for a client: after a command, and after a script that has ended
# without releasing it.
_DORMANT_SECONDS, _DORMANT_SECONDS_AFTER_SCRIPT = 60, 5
_IDLE_POLL_SECONDS = 1


@dataclass(frozen=True)
class Options:
    cores: int | None = None
    dormant: bool = False
    private: bool = False
    log_stderr: bool = False
    cluster: str | None = None


def run_daemon(home: Home, options: Options, env: dict[str, str]) -> None:
    """`env` is for sessions whose submitter sends none."""
    with home_lock(home):
        set_up_logging(home, options.log_stderr)
        collect_less_often()
        try:
            anyio.run(_serve, home, options, env)
        except Exception as error:
            log.exception("daemon failed")  # nobody reads a detached daemon's stderr
            raise first_error(error) from None


async def _serve(home: Home, options: Options, env: dict[str, str]) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with open_database(home.database) as database, anyio.create_task_group() as tasks:
            cluster = None
            if not options.private:  # that one serves a batch job, on the cores of the job
                cluster = open_cluster(home, options.cluster, options.cores, tasks)
            services = await Services.open(database, options.cores or available_cores(), cluster)
            try:
                registry = Registry(services, tasks, await services.sessions.views())
            except (msgspec.DecodeError, UnicodeError) as error:
                cause = f"has a session that cannot be read ({error}). It was left as it is."
                raise StoreError(f"{home.database} {cause}") from None
            daemon = Daemon(home, services, registry, tasks, env, private=options.private)
            listener, reserve = (
                Listener(home, partial(serve, daemon)),
                DiskReserve(home.folder / "reserve"),
            )

            async def stop_after(wait: Callable[[], Awaitable[object]]) -> None:
                await wait()
                daemon.stopping.set()

            def on_full_disk(error: StoreError) -> None:
                reserve.release()
                registry.pause_all(error)

            tasks.start_soon(reserve.keep)
            tasks.start_soon(database.keep_flushed, on_full_disk)
            tasks.start_soon(daemon.collector.run)
            tasks.start_soon(stop_after, partial(anext, signals))
            if options.private:
                tasks.start_soon(stop_after, _stdin_closed)
            async with anyio.create_task_group() as clients:
                await clients.start(listener.keep_open)
                if not options.log_stderr:
                    _let_go_of_stderr()
                log.info("started", pid=os.getpid(), cores=services.scheduler.cores)
                if options.dormant:
                    tasks.start_soon(_stop_if_unused, daemon, listener)
                else:
                    daemon.wake()
                await daemon.stopping.wait()
                clients.cancel_scope.cancel()
            tasks.cancel_scope.cancel()
    log.info("stopped")


def _let_go_of_stderr() -> None:
    """It leads to whoever started us, who reads it only if we fail to start."""
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), sys.stderr.fileno())


async def _stdin_closed() -> None:
    while True:
        await anyio.wait_readable(sys.stdin.fileno())
        if not os.read(sys.stdin.fileno(), 4096):
            return


async def _stop_if_unused(daemon: Daemon, listener: Listener) -> None:
    while not daemon.is_awake:
        patience = _DORMANT_SECONDS_AFTER_SCRIPT if daemon.has_served_a_script else _DORMANT_SECONDS
        if daemon.dormant and listener.idle_seconds >= patience:
            daemon.stopping.set()
            return
        await anyio.sleep(_IDLE_POLL_SECONDS)
