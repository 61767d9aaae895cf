"""Disk space that is held back, and given up when the disk is full.

With it the last runs and the pause of their sessions can still be stored, and the cache pruned.
"""

import os
from contextlib import suppress
from pathlib import Path

import anyio

from paretune.daemon.server.home_lock import private_file

_BYTES = 8 * 2**20  # a full WAL, and as much again to fold it into the database
_RETRY_GAP = 60.0


class DiskReserve:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def keep(self) -> None:
        try:
            while True:
                if not self._path.exists():
                    await anyio.to_thread.run_sync(self._take)
                await anyio.sleep(_RETRY_GAP)
        finally:
            self.release()

    def release(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _take(self) -> None:
        """Only where as much again is left."""
        try:
            with open(self._path, "wb", opener=private_file) as file:
                os.posix_fallocate(file.fileno(), 0, 2 * _BYTES)
                file.truncate(_BYTES)
        except OSError:
            self.release()
