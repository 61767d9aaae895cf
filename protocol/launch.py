"""Starting and stopping daemon processes."""

import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paretune.protocol.connection import (
    REPLY_SECONDS,
    Connection,
    ConnectionLost,
    DaemonError,
    Identity,
    NotRunning,
)
from paretune.protocol.home import EXIT_HOME_TAKEN, Home
from paretune.protocol.methods import Release, StopDaemon

_POLL_SECONDS = 0.02
_START_SECONDS = 300.0  # it reads the whole database first, perhaps over a network
_HANDOVER_SECONDS = 15.0  # a daemon that starts or exits holds the lock without answering
_POLLS_BETWEEN_STARTS = 25
_MOST_STDERR_CHARACTERS = 4000


class HomeTaken(DaemonError):
    """Another daemon holds the home's lock."""


def daemon_argv(home: Home, cores: int | None, *flags: str) -> list[str]:
    command = [sys.executable, "-P", "-m", "paretune.daemon", "--home", str(home.folder), *flags]
    return [*command, "--cores", str(cores)] if cores else command


def find_daemon(home: Home) -> Identity | None:
    """Who answers on the home's socket."""
    with suppress(NotRunning), Connection(home) as connection:
        return connection.identity
    return None


def start_daemon(home: Home, *flags: str, dormant: bool = False, cores: int | None = None) -> None:
    """Return once a daemon answers: a new, detached one, or one that won the race to start."""
    command = daemon_argv(home, cores, *flags, *(["--dormant"] if dormant else []))
    try:
        process = _launch(home, command, stdin=subprocess.DEVNULL)
    except HomeTaken:
        if not find_daemon(home):
            raise
    else:
        # A caller that outlives the daemon must not be left with a zombie.
        threading.Thread(target=process.wait, daemon=True).start()


@contextmanager
def private_daemon(home: Home, cores: int | None = None) -> Iterator[None]:
    """A daemon that saves and exits when the block or this process ends. May raise `HomeTaken`."""
    stop_idle_daemon(home)
    # Leaving a Popen's block closes its stdin and waits for it.
    with _launch(home, daemon_argv(home, cores, "--private"), stdin=subprocess.PIPE):
        yield


def stop_idle_daemon(home: Home) -> None:
    """Make way for another daemon: one that was started only to look has no work to lose."""
    with suppress(NotRunning), Connection(home) as connection:
        if not connection.identity.dormant:
            raise _taken_by(connection.identity, home)
        _stop(connection)


def stop_daemon(home: Home) -> int | None:
    """Stop a daemon of any version and wait until it is gone. Its process id, if there was one."""
    with suppress(NotRunning), Connection(home) as connection:
        _stop(connection)
        return connection.identity.pid
    return None


def release_daemon(home: Home) -> None:
    """If nobody else needs the daemon, stop it and wait until it is gone."""
    with suppress(NotRunning), Connection(home) as connection:
        with suppress(ConnectionLost):
            if not connection.call(Release(), REPLY_SECONDS).stops:
                return
        _await_exit(connection)


def _stop(connection: Connection) -> None:
    with suppress(ConnectionLost):
        connection.exchange(StopDaemon(), REPLY_SECONDS)
    _await_exit(connection)


def _await_exit(connection: Connection) -> None:
    pid, deadline = connection.identity.pid, time.monotonic() + REPLY_SECONDS
    while _is_alive(pid):
        if time.monotonic() > deadline:
            raise DaemonError(
                f"the daemon (process {pid}) does not exit; see {connection.home.log}"
            )
        time.sleep(_POLL_SECONDS)


def _launch(home: Home, command: list[str], stdin: int) -> subprocess.Popen[bytes]:
    """Start a daemon that answers, trying again while the lock is held by one that does not."""
    home.create()
    deadline = time.monotonic() + _HANDOVER_SECONDS
    while True:
        try:
            return _launch_once(home, command, stdin)
        except HomeTaken as error:
            if _is_elsewhere(error):
                remedy = "work on that host, or set PARETUNE_HOME to another folder"
                raise HomeTaken(f"{error}; {remedy}") from None
            for _ in range(_POLLS_BETWEEN_STARTS):
                if other := find_daemon(home):
                    raise _taken_by(other, home) from None
                time.sleep(_POLL_SECONDS)
            if time.monotonic() > deadline:
                raise


def _launch_once(home: Home, command: list[str], stdin: int) -> subprocess.Popen[bytes]:
    # It shares no descriptor and no terminal with us: `$(paretune ...)` would wait for a shared
    # pipe to close, and Ctrl-C would reach it. It lets go of stderr once it listens.
    process = subprocess.Popen(
        command,
        stdin=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        cwd="/",
        start_new_session=True,
    )
    assert process.stderr
    with process.stderr:
        deadline = time.monotonic() + _START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            daemon = find_daemon(home)
            if daemon and daemon.pid == process.pid:
                return process
            time.sleep(_POLL_SECONDS)
        status = process.poll()
        process.kill()
        cause = process.communicate()[1].decode(errors="replace").strip()[-_MOST_STDERR_CHARACTERS:]
    if status == EXIT_HOME_TAKEN:
        raise HomeTaken(cause or f"another daemon holds {home.lock}")
    how = f"no answer in {_START_SECONDS:g} s" if status is None else f"exit status {status}"
    raise DaemonError(f"the daemon did not start ({how}): {cause or f'see {home.log}'}")


def _is_elsewhere(error: HomeTaken) -> bool:
    """Hosts may share a home, but a socket works on one of them only."""
    holder = re.search(r"\(process \d+ on (\S+)\)", str(error))
    return holder is not None and holder[1] != socket.gethostname()


def _taken_by(daemon: Identity, home: Home) -> HomeTaken:
    return HomeTaken(f"a daemon (process {daemon.pid}) is already running in {home.folder}")


def _is_alive(pid: int) -> bool:
    """A zombie counts as gone: containers often have no init to collect it."""
    try:
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1] not in b"ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False
