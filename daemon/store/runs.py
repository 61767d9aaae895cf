"""Stored runs: their identity, what they say about another time limit, and listing them."""

import hashlib
from collections.abc import AsyncIterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import msgspec

from paretune.daemon.stats.curves import Curve
from paretune.daemon.store.database import Database
from paretune.protocol.runs import RunStatus, ScratchFile, Value

# Why a session takes an answer for wrong, by instance id and the answer's text. Such a run is
# stored as the success that it claimed, since another session may come to another finding.
Overruled = dict[int, dict[str, str]]

_PAGE = 1000
_decode_metrics = msgspec.json.Decoder(dict[str, float]).decode
decode_config = msgspec.json.Decoder(dict[str, Value]).decode


def short_hash(*parts: object) -> int:
    digest = hashlib.blake2b(msgspec.json.encode(parts), digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)


class RunKey(NamedTuple):
    """With the target, all that a run's result depends on but its time limit."""

    config: int
    instance: int
    seed: int


class Purpose(IntEnum):
    """What a session made a run for."""

    SESSION = 0  # its own work
    EXPLAIN = 1  # neither paid from its budget nor shown in its logs
    CONTROL = 2


class StoredRun(NamedTuple):
    repeat: int
    time_limit: float  # on its target's clock
    status: str
    runtime: float
    encoded_metrics: bytes
    answer: str | float | None
    session: int
    purpose: int
    encoded_curve: bytes | None = None
    stopped: bool = False  # these two are as in `RunResult`
    anytime: bool = False

    @property
    def curve(self) -> Curve | None:
        return Curve(self.encoded_curve) if self.encoded_curve else None

    @property
    def metrics(self) -> dict[str, float]:
        return _decode_metrics(self.encoded_metrics)

    @property
    def wall_time(self) -> float:
        return self.metrics.get("wall_time", 0.0)

    def seconds_on(self, clock: str) -> float:
        return self.wall_time if clock == "wall_time" else self.runtime

    @property
    def was_cut_short(self) -> bool:
        return bool(self.stopped) or self.status in (RunStatus.CAPPED, RunStatus.TIMEOUT)

    def says_more_than(self, other: "StoredRun") -> bool:
        return other.was_cut_short and (
            not self.was_cut_short or self.time_limit > other.time_limit
        )


STORED_RUN_COLUMNS = (
    "repeat, time_limit, status, runtime, metrics, answer, session, purpose,"
    " curve, stopped, anytime"
)


class Failure(msgspec.Struct, omit_defaults=True):
    cause: str = ""
    stdout: str = ""
    stderr: str = ""
    files: tuple[ScratchFile, ...] = ()


class ListedRun(NamedTuple):
    id: int
    config: dict[str, Value]
    position: int
    seed: int
    failure: Failure
    run: StoredRun


async def list_runs(
    database: Database,
    session: int,
    statuses: Sequence[RunStatus],
    before: int | None,
    limit: int,
    overruled: Overruled,
) -> tuple[list[ListedRun], int]:
    """The newest of a session's runs, and how many match in all."""
    await database.flush()
    wrong, before = await _overruled_runs(database, session, overruled), before or 2**62
    matching = "FROM runs WHERE session = ?1 AND purpose != 1 AND status = wanted.value"
    if wrong:
        matching += f" AND id NOT IN ({', '.join(map(str, wrong))})"
    rows = await database.read(  # status by status, as the index is in id order for each
        f"SELECT (SELECT count(*) {matching}), (SELECT json_group_array(id) FROM"
        f" (SELECT id {matching} AND id < ?2 ORDER BY id DESC LIMIT ?3)) FROM json_each(?4) wanted",
        *(session, before, limit),
        msgspec.json.encode(set(statuses or RunStatus)).decode(),
    )
    ids = [run_id for _, newest in rows for run_id in msgspec.json.decode(newest)]
    total = sum(count for count, _ in rows)
    if not statuses or RunStatus.WRONG in statuses:
        ids += [run_id for run_id in wrong if run_id < before]
        total += len(wrong)
    return await _listed(database, sorted(ids)[-limit:], overruled), total


async def _overruled_runs(database: Database, session: int, overruled: Overruled) -> list[int]:
    if not overruled:
        return []
    rows = await database.read(
        "SELECT id, instance, answer FROM runs WHERE session = ? AND status = ? AND purpose != 1"
        " AND instance IN (SELECT value FROM json_each(?))",
        *(session, RunStatus.SUCCESS.value, str(list(overruled))),
    )
    return [run_id for run_id, instance, answer in rows if str(answer) in overruled[instance]]


async def paid_runs(
    database: Database, session: int, overruled: Overruled
) -> AsyncIterator[list[ListedRun]]:
    """All that a session has paid for so far, oldest first, a page at a time."""
    await database.flush()
    statuses = ", ".join(f"'{status}'" for status in RunStatus)  # so that the index leads to ids
    matching = f"FROM runs WHERE session = ? AND purpose != 1 AND status IN ({statuses}) AND id > ?"
    [(newest,)] = await database.read("SELECT coalesce(max(id), 0) FROM runs")
    for after in range(0, newest, _PAGE):
        last = min(after + _PAGE, newest)
        if rows := await database.read(f"SELECT id {matching} AND id <= ?", session, after, last):
            yield (await _listed(database, [run_id for (run_id,) in rows], overruled))[::-1]


async def held_out_runs(
    database: Database, session: int, target: int, repeat: int, position: int
) -> list[ListedRun]:
    """A session's reusable runs from this repeat on, or from this position on. Oldest first."""
    await database.flush()
    rows = await database.read(
        "SELECT id FROM runs WHERE session = ? AND +target = ? AND (repeat >= ? OR position >= ?)",
        *(session, target, repeat, position),
    )
    return (await _listed(database, [run_id for (run_id,) in rows], {}))[::-1]


async def borrowed_runs(
    database: Database,
    session: int,
    target: int,
    config: int,
    positions: dict[int, int],
    overruled: Overruled,
) -> list[ListedRun]:
    """A configuration's runs that other sessions paid for, on the instances of `positions`."""
    rows = await database.read(
        "SELECT id, instance FROM runs WHERE target = ? AND config = ? AND session != ?",
        *(target, config, session),
    )
    places = {run_id: positions[instance] for run_id, instance in rows if instance in positions}
    listed = await _listed(database, list(places), overruled)
    return [run._replace(position=places[run.id]) for run in reversed(listed)]


async def _listed(database: Database, ids: list[int], overruled: Overruled) -> list[ListedRun]:
    """Newest first."""
    rows = await database.read(
        f"SELECT runs.id, configs.config, position, instance, seed, failure, {STORED_RUN_COLUMNS}"
        " FROM runs JOIN configs ON configs.id = runs.config"
        " WHERE runs.id IN (SELECT value FROM json_each(?)) ORDER BY runs.id DESC",
        str(ids),
    )
    listed = []
    for run_id, config, position, instance, seed, output, *columns in rows:
        run, failure = StoredRun(*columns), msgspec.json.decode(output or b"{}", type=Failure)
        cause = overruled.get(instance, {}).get(str(run.answer))
        if cause and run.status == RunStatus.SUCCESS:
            run, failure = run._replace(status=RunStatus.WRONG.value), Failure(cause)
        listed.append(ListedRun(run_id, decode_config(config), position, seed, failure, run))
    return listed
