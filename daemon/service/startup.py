"""Taking a home, serving it, and leaving it in order."""

import fcntl
import logging.handlers
import os
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import anyio
import structlog

from paretune.daemon.runner.scheduler import available_cores
from paretune.daemon.service.daemon import Daemon
from paretune.daemon.service.registry import Registry
from paretune.daemon.service.server import Server
from paretune.daemon.service.shared import Shared
from paretune.daemon.store.database import open_database
from paretune.protocol.home import Home

log = structlog.get_logger()

_DORMANT_SECONDS = 60
_LOG_BYTES = 5 * 2**20


class HomeTaken(Exception):
    """Another daemon holds the lock."""


@dataclass(frozen=True)
class Options:
    cores: int | None = None
    dormant: bool = False
    private: bool = False
    log_stderr: bool = False


def run_daemon(home: Home, options: Options, env: dict[str, str]) -> None:
    """`env` is for sessions whose submitter sends none."""
    home.create()
    with _locked(home):
        _set_up_logging(home, options.log_stderr)
        try:
            anyio.run(_serve, home, options, env)
        except Exception:
            log.exception("daemon failed")  # nobody reads a detached daemon's stderr
            raise


def _private_file(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


@contextmanager
def _locked(home: Home) -> Iterator[None]:
    """The lock comes first because binding silently replaces a live socket."""
    with open(home.lock, "a+", opener=_private_file) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise HomeTaken(f"{home.folder} is in use by a daemon ({lock.read()})") from None
        lock.truncate(0)
        print(f"process {os.getpid()} on {socket.gethostname()}", end="", file=lock, flush=True)
        yield


class _PrivateLog(logging.handlers.RotatingFileHandler):
    def _open(self):  # type: ignore[no-untyped-def]
        return open(self.baseFilename, "a", encoding="utf-8", opener=_private_file)


def _set_up_logging(home: Home, to_stderr: bool) -> None:
    handlers: list[logging.Handler] = [_PrivateLog(home.log, maxBytes=_LOG_BYTES, backupCount=2)]
    if to_stderr:
        handlers.append(logging.StreamHandler())
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=handlers)
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,  # no local variables: they hold environments
            structlog.processors.JSONRenderer(),
        ],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )


async def _serve(home: Home, options: Options, env: dict[str, str]) -> None:
    with anyio.open_signal_receiver(signal.SIGTERM, signal.SIGINT) as signals:
        async with open_database(home.database) as database, anyio.create_task_group() as tasks:
            shared = await Shared.open(database, options.cores or available_cores())
            registry = Registry(shared, tasks, await shared.sessions.views())
            daemon = Daemon(home, shared, registry, env, private=options.private)
            server = Server(daemon)

            async def stop_after(wait: Callable[[], Awaitable[object]]) -> None:
                await wait()
                daemon.stopping.set()

            tasks.start_soon(database.keep_flushed, registry.pause_all)
            tasks.start_soon(stop_after, partial(anext, signals))
            if options.private:
                tasks.start_soon(stop_after, _stdin_closed)
            if options.dormant:
                tasks.start_soon(_stop_if_unused, daemon, server)
            else:
                daemon.wake()
            try:
                listener = await anyio.create_unix_listener(home.socket, mode=0o600)
                log.info("started", pid=os.getpid(), cores=shared.scheduler.cores)
                async with listener, anyio.create_task_group() as clients:
                    clients.start_soon(listener.serve, server.serve)
                    await daemon.stopping.wait()
                    clients.cancel_scope.cancel()
            finally:
                home.socket.unlink(missing_ok=True)
                tasks.cancel_scope.cancel()
    log.info("stopped")


async def _stdin_closed() -> None:
    while True:
        await anyio.wait_readable(sys.stdin.fileno())
        if not os.read(sys.stdin.fileno(), 4096):
            return


async def _stop_if_unused(daemon: Daemon, server: Server) -> None:
    while daemon.dormant:
        if server.idle_seconds >= _DORMANT_SECONDS:
            daemon.stopping.set()
            return
        await anyio.sleep(_DORMANT_SECONDS - server.idle_seconds)
