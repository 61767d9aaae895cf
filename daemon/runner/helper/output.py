"""Keeping a bounded part of an unbounded stream."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from .excerpts import Excerpts

STDOUT_HEAD = 16 * 1024
STDOUT_TAIL = 256 * 1024
STDERR_TAIL = 16 * 1024
CHUNK = 64 * 1024  # what a pipe holds


class Capture:
    """What was written to a pipe. Of more than `head` and `tail` bytes it keeps `Excerpts`."""

    def __init__(self, head: int, tail: int, patterns: Sequence[str] = ()) -> None:
        self.reader, self.writer = os.pipe()
        os.set_blocking(self.reader, False)
        self._head, self._tail, self._patterns = head, tail, patterns
        self._data = bytearray()
        self._excerpts: Excerpts | None = None
        self.total = 0

    def read(self) -> bytes:
        """Takes in one chunk, if there is one."""
        try:
            chunk = os.read(self.reader, CHUNK)
        except BlockingIOError:
            return b""
        self.total += len(chunk)
        self._data += chunk
        if not self._tail:
            self._data.clear()
        elif self.total > self._head + self._tail:
            if self._excerpts is None:
                from .excerpts import Excerpts  # large, so only where it is needed

                self._excerpts = Excerpts(self._head, self._tail, self._patterns)
            self._excerpts.add(self._data)
            self._data.clear()
        return chunk

    def close_writer(self) -> None:
        if self.writer >= 0:
            os.close(self.writer)
            self.writer = -1

    def read_rest(self) -> bytes:
        rest = b""
        # More than a pipe holds, yet finite if a writer could not be killed.
        while len(rest) < 64 * CHUNK and (chunk := self.read()):
            rest += chunk
        return rest

    def close(self) -> None:
        self.close_writer()
        os.close(self.reader)

    def text(self) -> str:
        return self._excerpts.text() if self._excerpts else self._data.decode(errors="replace")
