"""Sessions of every kind under a daemon that is killed again and again, and an audit of them.

Each start of a target notes itself in a ledger and reports its own mark as a metric. So every
stored run can be traced to the one process that made it.
"""

import json
import sqlite3
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import closing, suppress

import psutil

from tests.daemons import wait_until, write_scenario
from tests.faults.size import FULL

TARGET = """\
read -r uptime _ < /proc/uptime; mark=$((${uptime%.*} % 1000))$(printf %07d $$)
echo "$mark $x $mode $instance $seed" >> marks
setsid sleep 600 &
: > "$TMPDIR/litter"
sleep 0.04
[ "$x$mode" = 0c ] && { echo "$mark" >&2; exit 1; }
best=b; [ "${instance#i}" -ge 5 ] && best=c
extra=3; [ "$mode" = "$best" ] && extra=$((seed % 2))
echo "{\\"size\\": $((x + extra)), \\"error\\": $((5 - x + extra)), \\"mark\\": $mark}"
"""
INSTANCES = f"""\
train = {json.dumps([f"i{n}" for n in range(1, 9)])}
test = ["i0", "i9"]
features = "features.csv"
"""
BUDGET = 60 if FULL else 30
PROCEDURE = {"repeats": 2, "validation_size": 4}
KINDS = {
    "guided": {"strategy": "guided"},
    "learn": {"kind": "learn", "strategy": None, "weights": {"error": 1}},
    "compare": {
        "kind": "compare",
        "strategy": None,
        "procedure": PROCEDURE,
        "budget": {"runs": BUDGET // 3},
    },
    "focused": {"strategy": "focused"},
    "basic": {"strategy": "basic"},
}


class Ordeal:
    def __init__(self, daemon, folder, rng):
        self.daemon, self.folder, self.rng = daemon, folder, rng
        self.folders = {}  # by session
        self.reported = defaultdict(dict)  # by session and id, every run that a reply has named
        self.charged = Counter()  # by session, the most runs that a reply has counted
        self.kills = Counter()  # by the kind and phase of each session at work
        self._active = {}  # by kind
        self._lives = 0
        self.scratch = folder / "scratch"
        self.scratch.mkdir()
        daemon.extra_env = {"ORDEAL": str(folder), "TMPDIR": str(self.scratch)}

    def round(self, longest):
        """One life of the daemon, which ends at a random moment."""
        self._lives += 1
        if self.rng.random() < 0.15:  # while it starts, or recovers from the last kill
            env = self.daemon.env | self.daemon.extra_env
            self.daemon.process = subprocess.Popen(self.daemon.command(), env=env)
            time.sleep(self.rng.uniform(0, 0.8))
            self.kills["start-up"] += 1
        else:
            self.daemon.start(cores=4)
            self._check_reports(self._active.values())
            self._keep_every_kind_going()
            if FULL and self.rng.random() < 0.3:
                self._await_next_phase(self._active[self.rng.choice(["learn", "compare"])])
                time.sleep(self.rng.uniform(0, 0.3))
            else:
                time.sleep(self.rng.uniform(0, longest))
            self._note_reports()
            time.sleep(self.rng.choice([0, self.rng.uniform(0, 0.1)]))
        self.daemon.kill()
        self._check_leftovers()

    def finish(self):
        self.daemon.start(cores=4)
        views = [self.daemon.call("session.wait", session=session) for session in self.folders]
        self._check_reports(self.folders)
        for view in views:
            self._audit(view)
        self.daemon.stop()
        self._check_leftovers()
        return views

    def _keep_every_kind_going(self):
        for kind, options in KINDS.items():
            session = self._active.get(kind)
            if not session or self._view(session)["state"] != "running":
                folder = self.folder / f"{kind}{len(self.folders)}"
                scenario = write_scenario(
                    folder, TARGET, budget=f"runs = {BUDGET}", instances=INSTANCES
                )
                rows = "".join(f"i{n},{int(n >= 5)}\n" for n in range(10))
                (folder / "features.csv").write_text(f"instance,kind\n{rows}")
                self._active[kind] = self.daemon.create(scenario, seed=len(self.folders), **options)
                self.folders[self._active[kind]] = folder

    def _await_next_phase(self, session):
        """So that kills reach the late phases on a slow machine too."""
        phase = self._view(session)["phase"]
        wait_until(lambda: phase == "done" or self._view(session)["phase"] != phase, 300)

    def _view(self, session):
        return self.daemon.call("session.get", session=session)

    def _note_reports(self):
        for kind, session in self._active.items():
            view = self._view(session)
            self.charged[session] = view["spent"]["runs"] + view["test_spent"]["runs"]
            self.reported[session] |= {run["run"]: run for run in self.daemon.runs(session)}
            if view["state"] == "running":
                self.kills[f"{kind} {view['phase']}"] += 1

    def _check_reports(self, sessions):
        for session in sessions:
            view, reported = self._view(session), self.reported[session]
            assert view["state"] in ("running", "finished"), view["reason"]
            assert view["spent"]["runs"] + view["test_spent"]["runs"] >= self.charged[session]
            stored = {run["run"]: run for run in self.daemon.runs(session)}
            assert {number: stored.get(number) for number in reported} == reported

    def _check_leftovers(self):
        with suppress(AssertionError):
            wait_until(lambda: not self._survivors(), 10)
        assert self._survivors() == []
        assert list(self.scratch.iterdir()) == []
        # On a copy, so that recovery is left to the next daemon.
        (copy := self.folder / "copy").mkdir(exist_ok=True)
        for path in self.daemon.home.folder.glob("paretune.db*"):
            (copy / path.name).write_bytes(path.read_bytes())
        with closing(sqlite3.connect(copy / "paretune.db")) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]

    def _survivors(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("ORDEAL") == str(self.folder):
                    found.append(process.cmdline())
        return found

    def _audit(self, view):
        assert view["state"] == "finished", view["reason"]
        runs = self.daemon.runs(view["session"])
        spent, on_top = view["spent"], view["test_spent"]
        assert spent["runs"] + on_top["runs"] == len(runs) > on_top["runs"] > 0
        seconds = sum(run["runtime"] for run in runs)
        unlisted = spent["target_time"] + on_top["target_time"] - seconds  # a failure's first try
        assert (
            -1e-9
            < unlisted
            <= (spent["failed"] + 1 + self._lives) * 3 * max(run["runtime"] for run in runs)
        )
        assert spent["runs"] <= view["budget"]["runs"]

        starts = defaultdict(list)
        for line in (self.folders[view["session"]] / "marks").read_text().splitlines():
            mark, *words = line.split()
            starts[tuple(words)].append(int(mark))
        repeated = 0
        controls = {run["metrics"]["mark"] for run in runs if run["control"]}
        for run in (run for run in runs if not run["control"]):
            words = (run["config"]["x"], run["config"]["mode"], run["instance"], str(run["seed"]))
            if run["status"] != "success":
                assert words[:2] == ("0", "c"), run  # a kill is never held against a configuration
            mark = run["metrics"].get("mark") or int(run["stderr"])
            # It was made, it is stored once, and it was not made again once it was stored.
            marks = starts.pop(words)
            # Only a success serves as a control run, and a kill may have lost that one.
            later = set(marks[marks.index(mark) + 1 :]) - controls
            assert not later or run["status"] == "success", run
            repeated += len(later)
        assert repeated <= 4 * self._lives + 1  # those in flight, and one beyond the budget
