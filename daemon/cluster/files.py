"""Whether a worker has the same files as this machine, whose files the cache key is made of."""

import hashlib
import os
import re
from collections.abc import Awaitable, Callable, Collection, Iterable

from paretune.daemon.cache.digests import MISSING, digest

Digests = dict[str, str]
DigestFiles = Callable[[Iterable[str]], Awaitable[Digests]]

_FOLDER = "folder"
_SYSTEM_LIBRARY = re.compile(r"(/usr)?/lib(32|64)?/.*\.so(\.[\w.]+)?")
_LIBRARIES = " with system libraries "


def existing(paths: Iterable[str]) -> list[str]:
    """Those that exist. A folder, which runs may write into, gets a slash: it need only exist."""
    return [path + "/" * os.path.isdir(path) for path in paths if os.path.exists(path)]


def read_digests(paths: Iterable[str]) -> Digests:
    return {
        path: (_FOLDER if os.path.isdir(path) else MISSING) if path.endswith("/") else digest(path)
        for path in paths
    }


def is_system_library(path: str) -> bool:
    return bool(_SYSTEM_LIBRARY.fullmatch(path))


def cpu_model_of(platform: str) -> str:
    return platform.partition(_LIBRARIES)[0]


class ReferenceFiles:
    """The files of one kind of run, as this machine has them.

    System libraries often differ between login and compute nodes. They need not match ours, but
    all workers of a session must agree on them.
    """

    def __init__(self, digest_files: DigestFiles) -> None:
        self._digest_files = digest_files
        self._ours: Digests = {}
        self._libraries: Digests = {}
        self._changed_here: set[str] = set()

    async def load(self, paths: Collection[str]) -> None:
        if unknown := [path for path in paths if path not in self._ours]:
            folders = {path: _FOLDER for path in unknown if path.endswith("/")}
            found = await self._digest_files(path for path in unknown if path not in folders)
            self._ours = found | folders | self._ours

    def platform(self, cpu: str, seen: Digests) -> str:
        """What a worker's times are comparable on: its CPU, and any libraries that are not ours."""
        other = sorted(
            (path, found)
            for path, found in seen.items()
            if is_system_library(path) and found != self._ours[path]
        )
        if not other:
            return cpu
        return cpu + _LIBRARIES + hashlib.sha256(ascii(other).encode()).hexdigest()[:12]

    async def difference(self, seen: Digests, *, admitted: bool) -> tuple[str, str] | None:
        """A path that is not right on a worker, and what is wrong, to follow the worker's name."""
        await self.load(seen)
        for path, found in seen.items():
            ours = self._ours[path]
            if is_system_library(path) and found != MISSING:
                if admitted and self._libraries.setdefault(path, found) != found:
                    return path, f"has another version of {path} than the session's other workers"
            elif found != ours and not await self._has_changed_here(path):
                return path, _describe(path, found, ours)
        return None

    async def _has_changed_here(self, path: str) -> bool:
        """That is no fault of a worker. The session's own watch on its files deals with it."""
        if path not in self._changed_here and not path.endswith("/"):
            now = await self._digest_files([path])
            if now[path] != self._ours[path]:
                self._changed_here.add(path)
        return path in self._changed_here


def _describe(path: str, found: str, ours: str) -> str:
    if found == MISSING:
        return f"lacks {path}"
    if ours == MISSING:
        return f"uses {path}, which the daemon's machine lacks"
    return f"has another version of {path}"
