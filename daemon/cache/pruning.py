"""Taking from the cache what no session uses. Other work goes on between its small steps."""

import math
import os
import time
from collections.abc import AsyncIterator, Iterable

import anyio

from paretune.daemon.cache.run_cache import RunCache
from paretune.daemon.store.database import Database
from paretune.daemon.store.sessions import SessionStore
from paretune.protocol.cache import CacheSize, Pruning

_READ_STEP, _WRITE_STEP = 5000, 500  # rows
_VACUUM_STEP = 100  # pages
_NO_TARGET = 0


class Pruner:
    """A session uses the runs that it paid for and, as it may have borrowed any, its target's."""

    def __init__(self, database: Database, sessions: SessionStore, cache: RunCache) -> None:
        self._database, self._sessions, self._cache = database, sessions, cache
        self._turn = anyio.Lock()

    async def size(self) -> CacheSize:
        runs, unused = await self._count(await self._unused_targets(None))
        return CacheSize(bytes=await self._bytes(), runs=runs, unused_runs=unused)

    async def prune(self, older_than: float | None, *, dry_run: bool) -> Pruning:
        async with self._turn:
            before = await self._bytes()
            async with self._cache.opening:
                targets = await self._unused_targets(older_than)
                if not dry_run:  # from here on no session can meet them, even if we are cut short
                    retire = f"UPDATE targets SET current = 0 WHERE id IN {_listed(targets)}"
                    await self._database.maintain(retire)
            runs, unused = await self._count(targets)
            if not dry_run:
                await self._remove_runs(targets)
                await self._remove_configs()
                await self._remove_digests()
                await self._return_room()
            after = await self._bytes()
        return Pruning(
            removed_runs=unused,
            kept_runs=runs - unused,
            freed_bytes=max(before - after, 0),
            bytes=after,
            dry_run=dry_run,
        )

    async def _unused_targets(self, older_than: float | None) -> set[int]:
        """Age spares none whose files have changed, as its runs can never be reused."""
        held = await self._sessions.targets()
        rows = await self._database.read(
            "SELECT id FROM targets WHERE NOT current OR used <= ?",
            time.time() - older_than if older_than else math.inf,
        )
        return {_NO_TARGET, *(target for (target,) in rows)} - held

    async def _count(self, targets: set[int]) -> tuple[int, int]:
        runs = unused = 0
        query = f"SELECT count(*), total({_is_unused(targets)}) FROM runs WHERE "
        async for step in self._steps("runs", _READ_STEP):
            [(found, matching)] = await self._database.read(query + step)
            runs, unused = runs + found, unused + int(matching)
        return runs, unused

    async def _remove_runs(self, targets: set[int]) -> None:
        unused, listed = _is_unused(targets), _listed(targets)
        async for step in self._steps("runs", _WRITE_STEP):
            await self._database.maintain(f"DELETE FROM runs WHERE {step} AND {unused}")
        for target in targets:
            await self._database.maintain(f"DELETE FROM dependencies WHERE target = {target}")
        # One whose runs a session has paid for stays, or they would never be found again.
        await self._database.maintain(
            f"DELETE FROM targets WHERE id IN {listed}"
            " AND NOT EXISTS (SELECT 1 FROM runs WHERE target = targets.id)"
        )

    async def _remove_configs(self) -> None:
        """Targets share configurations, and no index leads from one to all its runs."""
        read, used = self._database.read, set[int]()
        [(newest,)] = await read("SELECT coalesce(max(id), 0) FROM runs")
        async for step in self._steps("runs", _READ_STEP):
            used.update(config for (config,) in await read(f"SELECT config FROM runs WHERE {step}"))
        async for step in self._steps("configs", _WRITE_STEP):
            found = {config for (config,) in await read(f"SELECT id FROM configs WHERE {step}")}
            if unused := found - used:
                await self._database.maintain(
                    f"DELETE FROM configs WHERE id IN {_listed(unused)}"
                    f" AND id NOT IN (SELECT config FROM runs WHERE id > {newest})"
                )

    async def _remove_digests(self) -> None:
        """Those of files that are gone."""
        query, last = f"SELECT path FROM digests WHERE path > ? ORDER BY 1 LIMIT {_WRITE_STEP}", b""
        while paths := [path for (path,) in await self._database.read(query, last)]:
            for path in await anyio.to_thread.run_sync(_missing, paths):
                self._database.write("DELETE FROM digests WHERE path = ?", (path,))
            last = paths[-1]

    async def _return_room(self) -> None:
        await self._database.flush()
        [(free,)] = await self._database.read("PRAGMA freelist_count")
        for _ in range(0, free, _VACUUM_STEP):
            await self._database.maintain(f"PRAGMA incremental_vacuum({_VACUUM_STEP})")
        await self._database.maintain("PRAGMA wal_checkpoint(TRUNCATE)")

    async def _steps(self, table: str, rows: int) -> AsyncIterator[str]:
        """Conditions that each select so many rows, and together all that there are now."""
        [(low, end)] = await self._database.read(
            f"SELECT (SELECT min(id) FROM {table}), (SELECT max(id) FROM {table})"
        )
        while low is not None and low <= end:
            query = f"SELECT id FROM {table} WHERE id >= ? ORDER BY id LIMIT 1 OFFSET {rows}"
            following = await self._database.read(query, low)
            high = following[0][0] - 1 if following else end
            yield f"id BETWEEN {low} AND {high}"
            low = high + 1

    async def _bytes(self) -> int:
        query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        [(size,)] = await self._database.read(query)
        return int(size)


def _is_unused(targets: set[int]) -> str:
    # The plus keeps SQLite to the range of ids, and off the index of all the targets' runs.
    return f"+target IN {_listed(targets)} AND session NOT IN (SELECT id FROM sessions)"


def _listed(ids: Iterable[int]) -> str:
    return f"({', '.join(map(str, ids))})"


def _missing(paths: list[bytes]) -> list[bytes]:
    return [path for path in paths if not os.path.exists(path)]
