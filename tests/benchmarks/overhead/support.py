"""What the overhead benchmarks share: one trivial tuning problem, homes, and tables."""

import resource
import sqlite3
import tempfile
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.daemons import RUN_COLUMNS, Daemon

PARAMETERS = [f"p{i}" for i in range(30)]
VALUES, DEFAULT = ["1", "2", "4", "8", "16"], "4"
INSTANCES = [f"i{i}" for i in range(200)]
RESULT = 'echo "{\\"size\\": $(($$ * 31 % 97)), \\"error\\": $(($$ * 17 % 89))}"'


def write_target(folder, script):
    """It also adds a line to `ledger`, by which the runs of any tuner can be counted."""
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / "target.sh"
    target.write_text(f"#!/bin/sh\necho >> ledger\n{script}\n")
    target.chmod(0o755)
    return target


def write_scenario(folder, runs, script=RESULT, instances=INSTANCES):
    write_target(folder, script)
    domain = ", ".join(VALUES)
    space = "".join(f"{name} ordinal {{{domain}}} [{DEFAULT}]\n" for name in PARAMETERS)
    (folder / "space.pcs").write_text(space)
    goals = "".join(f'{name} = {{ statistic = "mean" }}\n' for name in ("size", "error"))
    (folder / "scenario.toml").write_text(
        'space = "space.pcs"\n[target]\ncutoff = 10\n'
        'command = ["./target.sh", "{instance}", "{seed}", "{params}"]\n'
        f"[instances]\ntrain = {instances}\n[objectives]\n{goals}[budget]\nruns = {runs}\n"
    )
    return folder / "scenario.toml"


@contextmanager
def workplace():
    """A daemon that is not started yet, and a folder for scenarios."""
    with tempfile.TemporaryDirectory() as name:
        daemon = Daemon(Path(name) / "home")
        try:
            yield daemon, Path(name)
        finally:
            daemon.stop()


def store_runs(daemon, total):
    """Copies the first run of a stopped daemon, ten times for each of many new configurations."""
    with closing(sqlite3.connect(daemon.home.database)) as database, database:
        database.execute("PRAGMA cache_size = -200000")
        (stored,) = database.execute("SELECT count(*) FROM runs").fetchone()
        database.execute(
            "CREATE TEMP TABLE fresh AS WITH RECURSIVE n(i) AS"
            " (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT random() AS id FROM n",
            [(total - stored) // 10],
        )
        database.execute(
            "INSERT INTO configs SELECT id, (SELECT config FROM configs) FROM fresh ORDER BY id"
        )
        database.execute(
            f"INSERT INTO runs ({RUN_COLUMNS})"
            " SELECT NULL, target, fresh.id, instance, value, repeat, time_limit,"
            " status, runtime, metrics, answer, session, position, failure"
            " FROM (SELECT * FROM runs LIMIT 1) CROSS JOIN fresh CROSS JOIN json_each(?)",
            [str(list(range(10)))],
        )


def own_cpu():
    """Seconds of this process and of the children that it has waited for."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def over_tree(daemon, figure):
    """A figure's sum over the daemon and all its descendants."""
    root, total = psutil.Process(daemon.process.pid), 0
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += figure(process)
    return total


def tree_cpu(daemon):
    return over_tree(daemon, lambda process: sum(process.cpu_times()[:4]))


def tree_megabytes(daemon):
    return over_tree(daemon, lambda process: process.memory_info().rss) / 2**20


def print_heading(first, *others):
    print()
    print_row(first, *others)
    print("|---|" + "--:|" * len(others))


def print_row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)
