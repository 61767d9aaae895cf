"""The programs, libraries and modules that runs are seen to load."""

from __future__ import annotations

import os

from . import proc

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class LoadedFiles:
    """Reports each file once. Files in `scratch`, or changed after `since`, are runs' products."""

    def __init__(self, scratch: str, since: float) -> None:
        self.images: set[tuple[str, int]] = set()
        self._ignored = ("/dev/", "/proc/", "/sys/", scratch + "/", os.path.dirname(__file__) + "/")
        self._since = since
        self._seen: set[str] = set()
        self._new: list[str] = []

    def inspect(self, pid: int, status: bytes) -> None:
        """Reads a process's mappings, unless its program was met with as much library code."""
        image = image_of(pid, status)
        if image and image not in self.images and not image[0].startswith(self._ignored):
            files = mapped_code(pid)
            if files:
                self.images.add(image)
                self.add(files)

    def add(self, paths: Iterable[str]) -> None:
        for path in paths:
            if path not in self._seen and not path.startswith(self._ignored):
                self._seen.add(path)
                self._new.append(path)

    def take(self) -> list[str]:
        new, self._new = self._new, []
        return [path for path in new if self._is_input(path)]

    def _is_input(self, path: str) -> bool:
        try:
            return os.stat(path).st_ctime < self._since
        except OSError:
            return False


def image_of(pid: int, status: bytes) -> tuple[str, int] | None:
    try:
        return os.readlink(f"/proc/{pid}/exe"), proc.kilobytes(status, b"VmLib")
    except OSError:
        return None


def mapped_code(pid: int) -> list[str]:
    try:
        with open(f"/proc/{pid}/maps", "rb") as maps:
            rows = (line.rstrip(b"\n").split(None, 5) for line in maps)
            return [os.fsdecode(row[5]) for row in rows if b"x" in row[1] and row[-1][:1] == b"/"]
    except OSError:
        return []
