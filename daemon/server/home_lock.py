"""Holding a home against other daemons, on this host or another, and against other users."""

import fcntl
import os
import socket
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from paretune.protocol.home import Home

_HEARTBEAT_PREFIX = "alive."
_BEAT = 3.0  # seconds between two touches of a daemon's heartbeat file
_SILENCE = 15.0  # of another host's heartbeat, after which its daemon counts as dead
_CLOCK_SKEW = 600.0
_LOOK_GAP = 0.2


class HomeLocked(Exception):
    """Another daemon holds the home."""


def private_file(path: str | Path, flags: int) -> int:
    """An `opener` for files that only this user may read, also if they were restored by hand."""
    descriptor = os.open(path, flags, 0o600)
    found = os.fstat(descriptor)
    if found.st_uid != os.geteuid():
        os.close(descriptor)
        raise PermissionError(f"{path} belongs to another user; set PARETUNE_HOME to your own")
    if stat.S_ISREG(found.st_mode) and found.st_mode & 0o077:
        os.fchmod(descriptor, 0o600)
    return descriptor


@contextmanager
def home_lock(home: Home) -> Iterator[None]:
    """It comes before all else, since binding silently replaces a live socket."""
    home.create()
    for suffix in ("", "-wal", "-journal"):
        with suppress(FileNotFoundError):
            os.close(private_file(f"{home.database}{suffix}", os.O_RDONLY))
    with _locked(home), _heartbeat(home):
        yield


@contextmanager
def _locked(home: Home) -> Iterator[None]:
    with open(home.lock, "a+b", buffering=0, opener=private_file) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            raise _taken(home, lock.read().decode(errors="replace")) from None
        except OSError as error:
            raise OSError(
                f"cannot lock {home.lock}: {error.strerror}. Set PARETUNE_HOME to a folder on a "
                "file system that has locks."
            ) from None
        with suppress(OSError):  # a full disk must not keep anyone from looking
            lock.truncate(0)
            lock.write(f"process {os.getpid()} on {socket.gethostname()}".encode())
        yield


@contextmanager
def _heartbeat(home: Home) -> Iterator[None]:
    """Network file systems can be mounted so that a lock holds on one host only.

    So a daemon also keeps touching an empty file that bears its host's name. It puts that up before
    it looks for others, so that of two which start together at least one sees the other.
    """
    here = socket.gethostname()
    heartbeat = home.folder / f"{_HEARTBEAT_PREFIX}{os.getpid()}@{here}"
    heartbeat.touch(0o600)
    leaving = threading.Event()
    beating = threading.Thread(target=_beat, args=(heartbeat, leaving), daemon=True)
    beating.start()
    try:
        for other in set(home.folder.glob(f"{_HEARTBEAT_PREFIX}*")) - {heartbeat}:
            process, _, host = other.name.removeprefix(_HEARTBEAT_PREFIX).partition("@")
            if host != here and _is_beating(other):
                raise _taken(home, f"process {process} on {host}")
            other.unlink(missing_ok=True)
        yield
    finally:
        leaving.set()
        beating.join()
        heartbeat.unlink(missing_ok=True)


def _beat(heartbeat: Path, leaving: threading.Event) -> None:
    while not leaving.wait(_BEAT):
        try:
            os.utime(heartbeat)
        except FileNotFoundError:
            # The home was deleted, or taken over while this host stood still. Leaving in order
            # would write to a database that is no longer ours.
            os._exit(1)
        except OSError:
            continue


def _is_beating(heartbeat: Path) -> bool:
    def touched() -> float:
        with heartbeat.open() as file:  # opening makes NFS ask the server
            return os.fstat(file.fileno()).st_mtime

    with suppress(FileNotFoundError):
        first, deadline = touched(), time.monotonic() + _SILENCE
        while time.time() - first < _CLOCK_SKEW and time.monotonic() < deadline:
            time.sleep(_LOOK_GAP)
            if touched() != first:
                return True
    return False


def _taken(home: Home, holder: str) -> HomeLocked:
    return HomeLocked(f"{home.folder} is in use by a daemon ({holder})")
