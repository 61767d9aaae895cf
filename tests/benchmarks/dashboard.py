"""The dashboard on a large home: python -m tests.benchmarks.dashboard

The real command runs in a 160x50 pseudo-terminal. Run it on an idle machine; it takes under 45 s.
"""

import fcntl
import os
import select
import sqlite3
import statistics
import struct
import sys
import tempfile
import termios
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil

from tests.daemons import RUN_COLUMNS, TRADE_OFF, Daemon, write_scenario

SESSIONS, RUNS, LIVE = 50, 1_000_000, 4
WATCH_SECONDS = 5
UP, DOWN = "\x1b[A", "\x1b[B"


def fill(daemon, folder):
    """One real session, copied. The newest copy gets half of all runs."""
    daemon.start().tune(write_scenario(folder / "done"), strategy="focused")
    daemon.stop()
    last = SESSIONS - LIVE
    with closing(sqlite3.connect(daemon.home.database)) as database, database:
        for n in range(2, last + 1):
            database.execute("INSERT INTO sessions SELECT ?, NULL, plan FROM sessions LIMIT 1", [n])
            database.execute(
                "INSERT INTO session_parts SELECT ?1, part, CASE part WHEN 'view' THEN"
                " CAST(json_set(CAST(value AS TEXT), '$.session', ?1) AS BLOB) ELSE value END"
                " FROM session_parts WHERE session = 1",
                [n],
            )
        database.execute(
            "WITH RECURSIVE n(i) AS (SELECT count(*) FROM runs"
            " UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)"
            f" INSERT INTO runs ({RUN_COLUMNS})"
            " SELECT NULL, 0, config, instance, i, repeat, time_limit, status,"
            " runtime, metrics, answer, min(?2, 1 + 2 * i * (?2 - 1) / ?1), position, failure"
            " FROM (SELECT * FROM runs LIMIT 1), n",
            [RUNS, last],
        )
        assert database.execute("SELECT count(*) FROM runs").fetchone() == (RUNS,)


class Terminal:
    def __init__(self, env):
        self._screen, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        env = env | {"TERM": "xterm-256color", "COLUMNS": "160", "LINES": "50"}
        command = [sys.executable, "-m", "paretune.tui.cli", "tui"]
        self.process = psutil.Popen(command, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def read(self, seconds, until=None):
        deadline, seen = time.monotonic() + seconds, b""
        while select.select([self._screen], [], [], max(0, deadline - time.monotonic()))[0]:
            seen += os.read(self._screen, 2**16)
            if until and until.encode() in seen:
                return
        assert not until, f"{until!r} never showed"

    def cpu(self):
        """Of all its threads, to the nanosecond."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        total = 0
        for task in tasks:
            with suppress(OSError):
                total += int((task / "schedstat").read_text().split()[0])
        return total / 1e9

    def answer(self, key, shown):
        """Seconds on the clock, and of CPU, from a key until its effect is written."""
        self.read(0.25)
        start, used = time.monotonic(), self.cpu()
        os.write(self._screen, key.encode())
        self.read(20, shown)
        return time.monotonic() - start, self.cpu() - used

    def load(self):
        self.read(0.5)
        used = self.cpu()
        self.read(WATCH_SECONDS)
        return (self.cpu() - used) / WATCH_SECONDS

    def close(self):
        self.process.terminate()
        os.close(self._screen)
        self.process.wait()


@contextmanager
def opened(daemon, times):
    start = time.monotonic()
    with closing(Terminal(daemon.env)) as terminal:
        terminal.read(30, "SCENARIO")
        times.append((time.monotonic() - start, terminal.cpu()))
        yield terminal


def report(what, times):
    wall, cpu = ([1000 * each for each in column] for column in zip(*times, strict=True))
    print(
        f"{what:42} median {statistics.median(wall):4.0f} ms, worst {max(wall):4.0f} ms"
        f" (CPU: median {statistics.median(cpu):4.0f} ms) of {len(wall)}"
    )


def measure(daemon):
    starts = []
    for _ in range(2):
        with opened(daemon, starts):
            pass
    with opened(daemon, starts) as terminal:
        report("First screen", starts)
        print(f"Watching all sessions: {terminal.load():.1%} of a core")
        answer = terminal.answer
        report("Open a session for the first time, in full", [answer("\r", "Arguments")])
        print(f"Watching a running session: {terminal.load():.1%} of a core")
        answer("\x1b", "SCENARIO")
        moves = [answer(DOWN, "live") for _ in range(LIVE - 1)] + [answer(DOWN, "done")]
        report("Move among sessions", moves + [answer(key, "done") for key in [DOWN, UP] * 3])
        there_and_back = [("\r", "Session 4"), ("\x1b", "SCENARIO")] * 3
        report("Open a session: its heading", [answer(*each) for each in there_and_back][::2])
        report("Open a session: in full", [answer("\r", "Arguments")])
        report("Move along the front", [answer(*each) for each in [(DOWN, "#2"), (UP, "#1")] * 3])
        report("Change the axes", [answer("x", "↑") for _ in range(4)])
        tabs = [("2", "cached"), ("4", "Spent"), ("1", "Arguments")]
        report("Change tabs", [answer(*each) for each in tabs * 2])
        report(f"List a session's {RUNS // 2:,} runs", [answer("3", "1-50 of")])
        report("Open a dialog", [answer("e", "Cancel")])


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        daemon = Daemon(folder / "home")
        try:
            fill(daemon, folder)
            daemon.start(cores=LIVE)
            for seed in range(LIVE):
                script = "sleep 0.5\n" + TRADE_OFF
                scenario = write_scenario(folder / f"live{seed}", script, budget="runs = 1000")
                daemon.create(scenario, seed=seed)
            assert len(daemon.call("session.list")["sessions"]) == SESSIONS
            daemon.wait_for_runs(SESSIONS, 3)
            print(f"{SESSIONS} sessions, {LIVE} of them running; {RUNS:,} stored runs")
            measure(daemon)
        finally:
            daemon.stop()


if __name__ == "__main__":
    main()
