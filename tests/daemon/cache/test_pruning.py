"""Pruning the cache, through a real daemon."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing

from tests.daemons import RUN_COLUMNS, TRADE_OFF, ledger, own_runs, write_scenario

EXHAUSTIVE = {"budget": "runs = 1000", "target": "deterministic = true"}


def paretune(daemon, *words):
    command = [sys.executable, "-m", "paretune.tui.cli", "cache", *words]
    return subprocess.check_output(command, env=daemon.env, text=True)


def tune_and_remove(daemon, scenario):
    view = daemon.tune(scenario)
    daemon.call("session.remove", session=view["session"])
    return view


def test_only_runs_that_no_session_uses_go(own_daemon, tmp_path):
    daemon = own_daemon.start()
    lent, unused = (write_scenario(tmp_path / name, **EXHAUSTIVE) for name in ("lent", "unused"))
    lender, other = tune_and_remove(daemon, lent), tune_and_remove(daemon, unused)
    kept, gone = own_runs(lender), other["spent"]["runs"] + lender["spent"]["control"]
    borrower = daemon.tune(lent)
    # This one has started over, so its first runs belong to a target that nobody rests on.
    folder = tmp_path / "edited"
    restarted = daemon.create(
        write_scenario(folder, "sleep 0.05\n" + TRADE_OFF, budget="runs = 30")
    )
    daemon.wait_for_runs(restarted, 1)
    daemon.call("session.pause", session=restarted)
    write_scenario(folder)
    for _ in range(2):
        daemon.call("session.resume", session=restarted)
        daemon.call("session.wait", session=restarted)
    runs = daemon.runs(restarted)
    kept += borrower["spent"]["runs"] + len(runs)

    size = json.loads(paretune(daemon, "--json"))
    assert (size["runs"], size["unused_runs"]) == (kept + gone, gone)
    assert f"Would delete {gone} runs and keep {kept}" in paretune(daemon, "prune", "--dry-run")
    controls = gone - own_runs(other)  # no age spares them, as they are never reused
    assert daemon.call("cache.prune", older_than=3600)["removed_runs"] == controls
    assert f"Deleted {gone - controls} runs" in paretune(daemon, "prune", "--older-than", "1ms")

    assert daemon.call("cache.size")["runs"] == kept and daemon.runs(restarted) == runs
    again = daemon.tune(lent)
    assert (again["front"], own_runs(again)) == (borrower["front"], own_runs(borrower))
    afresh = daemon.tune(unused)
    assert own_runs(afresh) == own_runs(other)
    assert len(ledger(unused.parent)) == other["spent"]["runs"] + afresh["spent"]["runs"]

    for view in daemon.call("session.list")["sessions"]:
        daemon.call("session.remove", session=view["session"])
    assert daemon.call("cache.prune")["kept_runs"] == 0


def test_a_large_prune_returns_the_room_beside_a_running_session(own_daemon, tmp_path):
    secret = "s3cr3t-t0ken"
    own_daemon.start().tune(write_scenario(tmp_path / "old", budget="runs = 3"))
    own_daemon.stop()
    with closing(sqlite3.connect(own_daemon.home.database)) as database:
        database.executescript(f"""
            INSERT INTO targets (id, identity, current, used) VALUES (99, 'x', 0, 1e12);
            WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
            INSERT INTO configs SELECT random(), zeroblob(200) FROM n;
            INSERT INTO runs ({RUN_COLUMNS})
            SELECT NULL, 99, c.id, 1, 1, 0, 1, 'success', 1, zeroblob(200), NULL,
                77, 0, NULL FROM configs c, (SELECT 1 FROM runs LIMIT 3);
            INSERT INTO digests VALUES (CAST('/gone/for/good' AS BLOB), '', '');
        """)
    daemon = own_daemon.start()
    caller = {"env": daemon.env | {"TOKEN": secret}}
    session = daemon.create(write_scenario(tmp_path, budget="runs = 9999"), caller=caller)
    daemon.wait_for_runs(session, 1)
    pruned = daemon.call("cache.prune", older_than=3600)
    view = daemon.call("session.stop", session=session)
    total = daemon.call("session.runs", session=session)["total"]
    assert view["spent"]["runs"] == total and len(daemon.runs(session)) == min(total, 1000)
    assert pruned["removed_runs"] > 12_000 and pruned["freed_bytes"] > 3 * 2**20

    daemon.call("session.remove", session=session)
    files = [path.read_bytes() for path in daemon.home.folder.glob("paretune.db*")]
    assert sum(map(len, files)) < 2**20
    assert not any(secret.encode() in file or b"/gone/for" in file for file in files)
