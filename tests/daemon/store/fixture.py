"""Homes of released versions, kept as SQL so that later versions can prove that they open them.

`python -m tests.daemon.store.fixture` adds this version's to fixtures/. Never change an older one.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import msgspec

from paretune.daemon.cache.digests import digest
from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.runner.machine import cpu_model
from paretune.daemon.store.sessions import SessionSpec
from tests.daemons import Daemon, write_scenario

FIXTURES = Path(__file__).parent / "fixtures"
_TARGET = """\
[ -e slow ] && sleep 0.15
[ "$x$mode" = 0c ] && { echo "no basis" >&2; exit 1; }
best=b; [ "${instance#i}" -ge 3 ] && best=c
extra=3; [ "$mode" = "$best" ] && extra=$((seed % 2))
echo "{\\"size\\": $((x + extra)), \\"error\\": $((5 - x + extra))}"
"""
_INSTANCES = 'train = ["i1", "i2", "i3", "i4"]\ntest = ["i0", "i5"]\nfeatures = "features.csv"'
_LEARN = {"kind": "learn", "strategy": None, "weights": {"error": 1}}
_COMPARE = {
    "kind": "compare",
    "strategy": None,
    "budget": {"runs": 12},
    "procedure": {"repeats": 2, "strategies": ["basic", "focused"]},
}
_SESSIONS = [
    ("paused", _COMPARE),
    ("paused", _LEARN),
    ("paused", {"strategy": "guided"}),
    ("paused", {"strategy": "focused"}),
    ("finished", {"strategy": "guided"}),
    ("finished", _LEARN),
    ("finished", _COMPARE),
]


def _write_project(folder):
    scenario = write_scenario(folder, _TARGET, budget="runs = 24", instances=_INSTANCES)
    rows = "".join(f"i{n},{int(n >= 3)}\n" for n in range(6))
    (folder / "features.csv").write_text(f"instance,kind\n{rows}")
    return scenario


def _of_this_machine(project):
    """What a dump leaves out, by what stands in its place."""
    return {"<project>": str(project), "<python>": sys.executable, "<cpu>": cpu_model()}


def make(folder):
    project, daemon = folder / "project", Daemon(folder / "home").start(cores=1)
    scenario, caller = _write_project(project), {"env": {"PATH": "/usr/bin:/bin"}}
    try:
        (project / "slow").touch()
        for seed, (state, options) in enumerate(_SESSIONS):
            if state == "finished":
                (project / "slow").unlink(missing_ok=True)
            session = daemon.create(scenario, seed=seed, caller=caller, **options)
            if state == "paused":
                daemon.wait_for_runs(session, 8)
                daemon.call("session.pause", session=session)
            assert daemon.call("session.wait", session=session)["state"] == state
    finally:
        daemon.stop()
    with closing(sqlite3.connect(daemon.home.database)) as database:
        # The system's programs and libraries, which `restore` looks up afresh.
        for table in ("dependencies", "digests"):
            database.execute(f"DELETE FROM {table} WHERE NOT instr(path, ?)", (bytes(project),))
        text = "".join(f"{statement};\n" for statement in _dump(database))
    for mark, value in _of_this_machine(project).items():
        assert value.encode().hex() not in text
        text = text.replace(value, mark)
    return text


def _dump(database):
    """Unlike `iterdump`, it keeps JSON readable and has the pragmas."""
    for pragma in ("auto_vacuum", "application_id", "user_version"):
        yield f"PRAGMA {pragma} = {database.execute(f'PRAGMA {pragma}').fetchone()[0]}"
    schema = database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL")
    schema = sorted(schema, key=lambda entry: entry[1] == "sqlite_sequence")
    yield "BEGIN"
    for kind, name, statement in schema:
        yield f"DELETE FROM {name}" if name == "sqlite_sequence" else statement
        if kind == "table" and (rows := database.execute(f"SELECT * FROM {name}").fetchall()):
            values = ",\n".join(f"({','.join(map(_literal, row))})" for row in rows)
            yield f"INSERT INTO {name} VALUES\n{values}"
    yield "COMMIT"


def _literal(value):
    if isinstance(value, bytes):
        is_text = value.isascii() and value.decode().isprintable()
        return f"CAST({_literal(value.decode())} AS BLOB)" if is_text else f"x'{value.hex()}'"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else repr(value)


async def restore(text, home, project):
    """As if the dump had been made here."""
    _write_project(project)
    for mark, value in _of_this_machine(project).items():
        text = text.replace(mark, json.dumps(value)[1:-1].replace("'", "''"))
    home.create()
    with closing(sqlite3.connect(home.database)) as database, database:
        database.executescript(text)
        (spec,) = database.execute("SELECT plan FROM sessions").fetchone()
        _, files = await BoundScenario(msgspec.json.decode(spec, type=SessionSpec)).keys.identify(
            cpu_model()
        )
        database.executemany(
            "INSERT OR IGNORE INTO dependencies SELECT id, ?, ? FROM targets",
            [(path.encode(), digest(path)) for path in files.needed],
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        dump = make(Path(scratch).resolve())
    (FIXTURES / f"{version('paretune')}.sql").write_text(dump)
