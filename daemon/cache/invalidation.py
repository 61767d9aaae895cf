"""Whether the files that stored runs were made with are still the same."""

import os
from collections.abc import Iterable

import anyio

from paretune.daemon.cache.dependencies import Files
from paretune.daemon.cache.digests import DISTRIBUTIONS
from paretune.daemon.cache.keys import RunKeys
from paretune.daemon.cache.programs import is_code
from paretune.daemon.cache.run_cache import TargetCache
from paretune.daemon.cache.side_files import SideFiles
from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.search.problem import Case
from paretune.daemon.store.database import Database
from paretune.daemon.store.runs import short_hash
from paretune.daemon.store.sessions import Fingerprint


class InputFiles:
    """A scenario's files as they are now."""

    def __init__(
        self, keys: RunKeys, cpu: str, identity: bytes, files: Files, instances: dict[str, str]
    ) -> None:
        self._keys, self._cpu, self.identity = keys, cpu, identity
        self.needed, self.instances = files.needed, instances
        self.side = SideFiles(files.named, instances)
        # A folder is left out, as a target may write into it.
        self._instance_files = {path for path in instances if os.path.isfile(path)}

    @classmethod
    async def take(cls, database: Database, keys: RunKeys, cpu: str) -> "InputFiles":
        paths = await anyio.to_thread.run_sync(
            lambda: {path for each in keys.instances for path in keys.instance_files(each)}
        )
        digests = await digest_files(database, paths)
        return await anyio.to_thread.run_sync(cls, keys, cpu, *await keys.identify(cpu), digests)

    def fingerprint(self, cache: TargetCache) -> Fingerprint:
        contents = [self.instances[path] for path in sorted(self._instance_files)]
        return Fingerprint(cache.target, self._cpu, short_hash(contents))

    def instance_ids(self) -> list[int]:
        keys = self._keys
        return [
            short_hash(instance, [self.instances.get(p) for p in keys.instance_files(instance)])
            for instance in keys.instances
        ]

    async def first_change(self, fingerprint: Fingerprint, cache: TargetCache) -> str | None:
        """What is no longer as it was."""
        now = self.fingerprint(cache)
        if now.cpu != fingerprint.cpu:
            return "The CPU model"
        if now.instances != fingerprint.instances:
            return "An instance file"
        changed = await cache.changed_files(self.needed)
        edited = () if fingerprint.overwrites else self.side.paths.intersection(changed)
        return self.first_input(changed) or min(edited, default=None)

    def own_inputs(self) -> list[str]:
        """The target's inputs that are quick to check. This blocks."""
        return [path for path in self.needed if os.path.isfile(path) and self.first_input([path])]

    def instance_inputs(self, case: Case) -> dict[str, str]:
        files = self._keys.instance_files(self._keys.instances[case.instance])
        return {path: self.instances[path] for path in self._instance_files.intersection(files)}

    def first_input(self, changed: Iterable[str]) -> str | None:
        """Other files that a command names may be its own output."""
        declared = self._keys.scenario.target.files
        for path in changed:
            if os.path.basename(path) == DISTRIBUTIONS:
                return f"The set of packages in {os.path.dirname(path)}"
            if path in declared or path in self._instance_files or is_code(path):
                return path
            if not os.path.exists(path) and path not in self.side.paths:
                return path
        return None
