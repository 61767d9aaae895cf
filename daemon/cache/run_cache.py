"""The run cache. It is good for as long as every file that the target was seen to use is."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Collection, Hashable, Iterable
from weakref import WeakValueDictionary

import anyio
import msgspec

from paretune.daemon.cache.stored_digests import digest_files
from paretune.daemon.search.problem import HELD_OUT
from paretune.daemon.store.database import Database
from paretune.daemon.store.runs import (
    STORED_RUN_COLUMNS,
    Failure,
    ListedRun,
    RunKey,
    StoredRun,
    decode_config,
    held_out_runs,
)
from paretune.protocol.runs import Value

Runs = dict[RunKey, StoredRun]
_PAGE = 500
_RUN_COLUMNS = f"target, config, instance, seed, {STORED_RUN_COLUMNS}, position, failure"
_INSERT_RUN = f"INSERT INTO runs ({_RUN_COLUMNS}) VALUES (?{', ?' * _RUN_COLUMNS.count(',')})"


class TargetCache:
    """The runs of one target, shared by the sessions that use it and read as they are needed."""

    def __init__(
        self, database: Database, target: int, files: dict[str, str], configs: set[int]
    ) -> None:
        self._database, self.target, self._files, self._unread = database, target, files, configs
        self._runs: dict[int, Runs] = {}
        self.in_flight: dict[Hashable, asyncio.Event] = {}  # each is set when its run has ended

    async def runs_of(self, config: int) -> Runs:
        """A live view: it gains the runs that are added later. Held-out seeds are not shared."""
        runs = self._runs.setdefault(config, {})
        if config in self._unread:
            rows = await self._database.read(
                f"SELECT instance, seed, {STORED_RUN_COLUMNS} FROM runs"
                " WHERE target = ? AND config = ? AND repeat < ? ORDER BY id",
                *(self.target, config, HELD_OUT),
            )
            for instance, seed, *run in rows:
                _keep(runs, RunKey(config, instance, seed), StoredRun(*run))
            self._unread.discard(config)
        return runs

    async def configs(self) -> AsyncIterator[tuple[int, dict[str, Value]]]:
        """Every configuration that has a run, with its id."""
        await self._database.flush()
        ids = sorted(self._unread | self._runs.keys())
        for start in range(0, len(ids), _PAGE):
            for config, encoded in await self._database.read(
                "SELECT * FROM configs WHERE id IN (SELECT value FROM json_each(?)) ORDER BY id",
                str(ids[start : start + _PAGE]),
            ):
                yield config, decode_config(encoded)

    async def held_out_by(self, session: int, train_count: int) -> list[ListedRun]:
        return await held_out_runs(self._database, session, self.target, HELD_OUT, train_count)

    def add(
        self,
        key: RunKey,
        values: Callable[[], dict[str, Value]],
        run: StoredRun,
        position: int,
        failure: Failure | None,
        *,
        reusable: bool = True,
    ) -> None:
        runs = self._runs.setdefault(key.config, {})
        if not runs:
            row = (key.config, msgspec.json.encode(values()))
            self._database.write("INSERT OR IGNORE INTO configs VALUES (?, ?)", row)
        if reusable and run.repeat < HELD_OUT:
            _keep(runs, key, run)
        self._database.write(
            _INSERT_RUN,
            (
                self.target * reusable,
                *key,
                *run,
                position,
                failure and msgspec.json.encode(failure),
            ),
        )

    def forget(self, keys: Iterable[RunKey]) -> None:
        """These runs stay in their sessions' logs, but are never reused."""
        for key in keys:
            self._runs.get(key.config, {}).pop(key, None)
            self._database.write(
                "UPDATE runs SET target = 0"
                " WHERE target = ? AND config = ? AND instance = ? AND seed = ?",
                (self.target, *key),
            )

    async def depend_on(self, paths: Iterable[str]) -> None:
        """What is known of a file already stands."""
        digests = await digest_files(self._database, set(paths) - self._files.keys())
        for path, digest in digests.items():
            self._database.write(
                "INSERT OR IGNORE INTO dependencies VALUES (?, ?, ?)",
                (self.target, os.fsencode(path), self._files.setdefault(path, digest)),
            )

    async def changed_files(
        self, needed: Iterable[str] = (), *, ignored: Collection[str] = ()
    ) -> list[str]:
        """Those that have changed, and those of `needed` that it did not depend on before."""
        new = [path for path in needed if path not in self._files]
        known = {path: digest for path, digest in self._files.items() if path not in ignored}
        return await changed_files(self._database, known) + new

    def retire(self) -> None:
        """Keep these runs from every session that starts later."""
        self._database.write("UPDATE targets SET current = 0 WHERE id = ?", (self.target,))


def _keep(runs: Runs, key: RunKey, run: StoredRun) -> None:
    if key not in runs or not runs[key].says_more_than(run):
        runs[key] = run


async def changed_files(database: Database, digests: dict[str, str]) -> list[str]:
    now = await digest_files(database, digests)
    return [path for path, digest in now.items() if digest != digests[path]]


class RunCache:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._in_use: WeakValueDictionary[int, TargetCache] = WeakValueDictionary()
        self.opening = anyio.Lock()  # while it is held, no session takes up a target

    async def open(self, identity: bytes, files: Collection[str]) -> TargetCache:
        """The target's cache. It is a new one if a file has changed."""
        async with self.opening:
            await self._database.flush()
            query = "SELECT id FROM targets WHERE identity = ? AND current"
            for (target,) in await self._database.read(query, identity):
                cache = await self.reopen(target)
                if not await cache.changed_files(files):
                    return cache
                cache.retire()
            statement = "INSERT INTO targets (identity) VALUES (?)"
            cache = await self.reopen(await self._database.insert(statement, identity))
            await cache.depend_on(files)
            return cache

    async def reopen(self, target: int) -> TargetCache:
        """A cache as it was, current or not."""
        if cache := self._in_use.get(target):
            return cache
        await self._database.flush()  # its last user may have ended only now
        read = self._database.read
        files = await read("SELECT path, digest FROM dependencies WHERE target = ?", target)
        configs = await read("SELECT DISTINCT config FROM runs WHERE target = ?", target)
        digests = {os.fsdecode(path): digest for path, digest in files}
        cache = TargetCache(self._database, target, digests, {config for (config,) in configs})
        return self._in_use.setdefault(target, cache)
