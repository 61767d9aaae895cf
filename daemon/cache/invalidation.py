"""Whether the files that stored runs were made with are still the same.

An *input* is code, a declared file or an instance: a session cannot go on once one has changed.
Any other file that an argument names is *data*, which the target may as well write as read. Its
change keeps the runs from later sessions, and control runs show whether it matters to this one.
"""

import os
import re
from collections.abc import Iterable

import anyio

from paretune.daemon.cache.dependencies import Dependencies
from paretune.daemon.cache.keys import RunKeys
from paretune.daemon.cache.run_cache import TargetCache
from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.search.problem import Case
from paretune.daemon.store.database import Database
from paretune.daemon.store.runs import short_hash
from paretune.daemon.store.sessions import Fingerprint

_DISTRIBUTION = re.compile(r"(.*)/([^/]+)\.(?:dist|egg)-info(?:/RECORD)?")


class InputFiles:
    """A scenario's files as they are now. Making one blocks."""

    def __init__(
        self,
        keys: RunKeys,
        cpu: str,
        identity: bytes,
        files: Dependencies,
        instances: dict[str, str],
    ) -> None:
        self._keys, self._cpu, self.identity = keys, cpu, identity
        self.needed, self._data, self.instances = files.needed, files.data, instances
        self.inputs = [path for path in files.needed if path not in files.data]
        # An instance that is a folder is data, as a target may write into it.
        paths = (path for each in keys.instances for path in keys.instance_files(each))
        self.instance_files = set(filter(os.path.isfile, paths))

    @classmethod
    async def take(cls, database: Database, keys: RunKeys, cpu: str) -> "InputFiles":
        paths = await anyio.to_thread.run_sync(
            lambda: {path for each in keys.instances for path in keys.instance_paths(each)}
        )
        digests = await digest_files(database, paths)
        return await anyio.to_thread.run_sync(cls, keys, cpu, *await keys.identify(cpu), digests)

    def fingerprint(self, cache: TargetCache, earlier: Fingerprint | None) -> Fingerprint:
        """What was data in an `earlier` one stays so, even if the target has removed it since."""
        contents = [self.instances[path] for path in sorted(self.instance_files)]
        data = self._data.union((earlier and earlier.data) or ())
        return Fingerprint(cache.target, self._cpu, short_hash(contents), data=sorted(data))

    def instance_ids(self) -> list[int]:
        keys = self._keys
        return [
            short_hash(instance, [self.instances.get(p) for p in keys.instance_paths(instance)])
            for instance in keys.instances
        ]

    def instance_inputs(self, case: Case) -> dict[str, str]:
        files = self._keys.instance_files(self._keys.instances[case.instance])
        return {path: self.instances[path] for path in self.instance_files.intersection(files)}

    async def first_change(self, fingerprint: Fingerprint, cache: TargetCache) -> str | None:
        """The input that is no longer as it was. If only data has changed, retires the cache."""
        now = self.fingerprint(cache, fingerprint)
        # Paretune 0.1 listed other files, so only those that it did list can be compared.
        same_rules = fingerprint.data is not None
        if now.cpu != fingerprint.cpu:
            return "The CPU model"
        if now.instances != fingerprint.instances and (
            same_rules or not self._keys.has_instance_data
        ):
            return "An instance file"
        changed = await cache.changed_files(self.needed if same_rules else ())
        what = name_first(path for path in changed if path not in (now.data or ()))
        if changed and not what:
            cache.retire()
        return what


def name_first(paths: Iterable[str]) -> str | None:
    """As the subject of a sentence."""
    path = next(iter(paths), None)
    package = _DISTRIBUTION.fullmatch(path or "")
    return f"The package {package[2]} in {package[1]}" if package else path
