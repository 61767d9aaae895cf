"""Importing runs that were made elsewhere."""

from pathlib import Path

import anyio

from paretune.daemon.inputs import InputError
from paretune.daemon.runner.compute_pool import run_in_worker
from paretune.daemon.scenario.run_tables.new_runs import DIGEST_BYTES, new_runs
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.server.handlers.scenarios import ScenarioHandlers
from paretune.daemon.store.database import Database
from paretune.daemon.store.imports import add_table, forget_tables, imported_digests
from paretune.protocol.imports import Imported
from paretune.protocol.methods import CreateSession, ImportRuns


class Importer:
    def __init__(self, database: Database, scenarios: ScenarioHandlers) -> None:
        self._database, self._scenarios = database, scenarios
        self._turn = anyio.Lock()  # two imports of one table would both find it new

    async def add(self, request: ImportRuns) -> Imported:
        if request.table is None and not request.forget:
            raise InputError("give a table to import, or ask to forget the earlier ones")
        reading = CreateSession(scenario=request.scenario, caller=request.caller)
        scenario, database = (await self._scenarios.spec(reading)).scenario, self._database
        async with self._turn:
            earlier = await imported_digests(database, scenario.source)
            report, table, digests = Imported(scenario=scenario.source, total=0), b"", b""
            if request.table is not None:
                table, digests, report = await run_in_worker(
                    new_runs, _path(request.table), scenario, b"" if request.forget else earlier
                )
            with anyio.CancelScope(shield=True):
                added = await add_table(database, scenario.source, digests, table) if digests else 0
                if request.forget:
                    report.forgotten = len(earlier) // DIGEST_BYTES
                    forget_tables(database, scenario.source, but=added)
                    await database.flush()
        return report


async def table_for_session(request: CreateSession, scenario: Scenario) -> bytes:
    """For a scenario that has no file by which to find imported runs."""
    if request.imported is None:
        return b""
    if request.kind in ("compare", "evaluate"):
        raise InputError(f"a session of the kind {request.kind} uses no imported runs")
    return (await run_in_worker(new_runs, _path(request.imported), scenario, b"")).table


def _path(table: str) -> Path:
    if "\0" in table or not table.startswith("/"):
        raise InputError("the table of runs must be an absolute path")
    return Path(table)
