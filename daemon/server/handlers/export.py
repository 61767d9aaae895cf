"""A session's front, trajectory and runs as files. Runs pass through a page at a time."""

import os
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import anyio
import msgspec

from paretune.daemon.analysis.tables import TableRecord, TableWriter
from paretune.daemon.inputs import InputError
from paretune.daemon.server.handlers.export_comparison import Layout, Tables, comparison_tables
from paretune.daemon.sessions.snapshot import Snapshot
from paretune.daemon.stats.objectives import MEASURED
from paretune.daemon.store.runs import ListedRun, Purpose, borrowed_runs, paid_runs
from paretune.protocol.comparison import Finalist
from paretune.protocol.decisions import Export, Milestone
from paretune.protocol.methods import ExportSession
from paretune.protocol.sessions import Point


async def export(snapshot: Snapshot, request: ExportSession) -> Export:
    folder, tables, runs = Path(request.folder), await _tables(snapshot), 0
    forms = ["csv", "json"] if request.format == "both" else [request.format]
    names = [f"{table}.{form}" for table in tables for form in forms]
    if not folder.is_absolute() or "\0" in request.folder:
        raise InputError("the folder must be an absolute path")
    try:
        for name in names:
            if not request.overwrite and os.path.lexists(folder / name):
                raise InputError("exists; choose another folder, or pass --force", folder / name)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".export-") as drafts:
            with ExitStack() as files:
                sheets = {
                    table: TableWriter(files, Path(drafts, table), forms, layout)
                    for table, (layout, _) in tables.items()
                }
                for table, (_, records) in tables.items():
                    await anyio.to_thread.run_sync(sheets[table].add, records)
                instances = snapshot.instance_names
                async for page in _pages(snapshot):
                    records = (_run(snapshot, instances, listed) for listed in page)
                    await anyio.to_thread.run_sync(sheets["runs"].add, records)
                    runs += len(page)
            for name in names:
                os.replace(Path(drafts, name), folder / name)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", folder) from None
    return Export(snapshot.view.session, [str(folder / name) for name in names], runs)


async def _tables(snapshot: Snapshot) -> Tables:
    """The runs are added later."""
    goals, parameters = [o.name for o in snapshot.view.objectives], list(snapshot.bound.space.index)
    plain = dict.fromkeys
    runs: Layout = {
        **plain(["run", "cached", "test", "instance", "seed", "status", "runtime"]),
        **plain(["time_limit", "answer", "cause", "control"]),
        "metrics": list(dict.fromkeys([*goals, *MEASURED])),
        "config": parameters,
    }
    if snapshot.view.comparison:
        done = snapshot.assessment
        tables = comparison_tables(done, goals, parameters) if done else {}
        return tables | {"runs": (runs, ())}
    front: Layout = {
        "member": None,
        **plain(["name"] * (snapshot.view.kind == "evaluate")),
        "costs": goals,
        **plain(["runs", "unsolved"]),
        "test_costs": goals,
        **plain(["test_runs", "test_unsolved"]),
        "config": parameters,
    }
    steps: Layout = {**plain(["step", "target_time", "wall_time", "runs"]), "costs": goals}
    return {
        "front": (front, _front(snapshot)),
        "trajectory": (steps, _steps(await snapshot.trajectory())),
        "runs": (runs, ()),
    }


def _front(snapshot: Snapshot) -> Iterator[TableRecord]:
    view = snapshot.view
    labelled: list[tuple[Any, object]] = [*enumerate(view.front, 1)]
    for label, point in labelled + [("default", view.default)] * (view.default is not None):
        yield {"member": label, **msgspec.to_builtins(point)}


def _steps(trajectory: list[Milestone]) -> Iterator[TableRecord]:
    for step, milestone in enumerate(trajectory, 1):
        for costs in milestone.costs:
            yield {"step": step, **msgspec.structs.asdict(milestone), "costs": costs}


async def _pages(snapshot: Snapshot) -> AsyncIterator[list[ListedRun]]:
    """What the session paid for, and what else its front and default rest on."""
    view, bound, database = snapshot.view, snapshot.bound, snapshot.services.database
    overruled = await snapshot.services.sessions.overruled(view.session)
    async for page in paid_runs(database, view.session, overruled):
        yield page
    points: list[Point | Finalist] = [view.default, *view.front] if view.default else []
    if done := snapshot.assessment:
        points += [member for each in done.approaches for member in each.front]
    if snapshot.fingerprint and (view.spent.cached or view.test_spent.cached):
        positions = {instance: at for at, instance in enumerate(snapshot.instance_ids)}
        configs = (bound.space.config(point.config) for point in points)
        for config in dict.fromkeys(map(bound.keys.config_id, configs)):
            yield await borrowed_runs(
                database, view.session, snapshot.fingerprint.target, config, positions, overruled
            )


def _run(snapshot: Snapshot, instances: list[str], listed: ListedRun) -> TableRecord:
    run = listed.run
    return {
        "run": listed.id,
        "cached": run.session != snapshot.view.session,
        "test": snapshot.bound.is_test(listed.position),
        "control": run.purpose == Purpose.CONTROL,
        "instance": instances[listed.position],
        "seed": listed.seed,
        "status": run.status,
        "runtime": run.runtime,
        "time_limit": run.time_limit,
        "answer": run.answer,
        "cause": listed.failure.cause,
        "metrics": snapshot.bound.valuation(listed).values,
        "config": snapshot.bound.values_of(listed),
        "stopped": bool(run.stopped),
        "curve": run.curve.points() if run.curve else [],
    }
