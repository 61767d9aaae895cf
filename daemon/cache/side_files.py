"""Data files that a target may open by itself. Its first runs show which of them it writes."""

import os
from collections.abc import Collection, Iterable
from itertools import islice
from pathlib import Path

import anyio

from paretune.daemon.cache.dependencies import MOST_FILES
from paretune.daemon.cache.digests import files_under
from paretune.daemon.cache.run_cache import TargetCache

_Marks = list[tuple[str, int, int]]


class SideFiles:
    """`paths` are those that the target's code or parameter values name. Making one blocks."""

    def __init__(self, paths: Collection[str], covered: Collection[str]) -> None:
        """`covered` are in the key one by one, so a folder that holds one is left out too."""
        parents = {os.path.dirname(path) for path in covered}
        holders = {str(above) for parent in parents for above in Path(parent, "_").parents}
        self.paths = set(paths).difference(covered, holders)
        self._before = _marks(self.paths)
        self.is_sorted = False

    @property
    def present(self) -> Iterable[str]:
        return self._before.keys()

    async def sort(self, cache: TargetCache) -> list[str]:
        """Call once runs have been made. Returns inputs that the cache has taken for outputs."""
        now = await anyio.to_thread.run_sync(_marks, self.paths)
        untouched = {path for path, marks in now.items() if marks == self._before.get(path)}
        await cache.depend_on(untouched)
        cache.note_outputs(now.keys() - untouched)
        cache.is_new, self.is_sorted = False, True
        return sorted(filter(cache.is_output, untouched))


def _marks(paths: Iterable[str]) -> dict[str, _Marks]:
    """Of those that hold data; an empty file is a flag or a lock. Any write changes the marks."""
    found = {}
    for path in filter(os.path.exists, paths):
        files = list(islice(files_under(path), MOST_FILES + 1)) if os.path.isdir(path) else [path]
        try:
            facts = {file: os.stat(file) for file in files if os.path.isfile(file)}
        except OSError:  # a run has just removed one
            continue
        if len(files) <= MOST_FILES and any(each.st_size for each in facts.values()):
            found[path] = [(file, each.st_size, each.st_ctime_ns) for file, each in facts.items()]
    return found
