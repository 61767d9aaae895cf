"""Telling a run that failed for want of disk space from one that its configuration failed."""

import errno
import os
import tempfile

import anyio

from paretune.daemon.runner.jobs import RunContext
from paretune.daemon.store.database import StoreError
from paretune.daemon.target.result import RunResult

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_LEAST_BYTES = 2**20
_AMPLE_BYTES = 64 * 2**20  # a run that complains, yet leaves this much, has filled the disk itself


async def require_room(context: RunContext, result: RunResult) -> None:
    """Raises StoreError, which pauses the session, rather than let this failure be recorded."""
    said = result.cause + result.stdout + result.stderr
    complains = any(os.strerror(number) in said for number in _NO_ROOM)
    folders = context.folder, context.env.get("TMPDIR") or "/tmp"
    await anyio.to_thread.run_sync(_probe, folders, _AMPLE_BYTES if complains else _LEAST_BYTES)


def _probe(folders: tuple[str, ...], size: int) -> None:
    """By taking the room, since the figures of a file system show no quota."""
    for folder in folders:
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                os.posix_fallocate(file.fileno(), 0, size)
        except OSError as error:
            if error.errno in _NO_ROOM:
                raise StoreError(
                    f"runs cannot write to {folder}: {error.strerror}. Make room, then resume."
                ) from None
