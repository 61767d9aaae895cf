"""Real daemons in temporary homes, and small scenarios to give them."""

import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from itertools import count
from tempfile import TemporaryDirectory

from paretune.daemon.search.problem import HELD_OUT
from paretune.protocol.home import Home


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


RUN_COLUMNS = (  # those without a default
    "id, target, config, instance, seed, repeat, time_limit, status, runtime, metrics, answer,"
    " session, position, failure"
)


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


class Daemon:
    """Speaks plain JSON to the socket, as a program in another language would."""

    def __init__(self, folder):
        self.home = Home(folder)
        self.env = os.environ | {"PARETUNE_HOME": str(folder)}
        self.extra_env = {}  # of the daemon, and so of its targets
        self.process = None

    def command(self, *options):
        return [sys.executable, "-P", "-m", "paretune.daemon", "--home", self.home.folder, *options]

    def start(self, *options, cores=2, under=(), cwd=None):
        """`under` is a command that ends by becoming the daemon."""
        command = [*under, *self.command(f"--cores={cores}", *options)]
        self.process = subprocess.Popen(command, env=os.environ | self.extra_env, cwd=cwd)
        wait_until(self._answers)
        return self

    def _answers(self):
        assert self.process.poll() is None, "the daemon exited"
        try:
            return self.call("daemon.info")
        except OSError:
            return None

    def connect(self, path=None):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(100)
            connection.connect(str(path or self.home.socket))
            return connection.makefile("rwb")

    def call(self, method, **params):
        with self.connect() as stream:
            return ask(stream, method, **params)

    def create(self, scenario, **params):
        params.setdefault("strategy", "focused")
        return self.call("session.create", scenario=str(scenario), **params)["session"]

    def tune(self, scenario, **params):
        return self.call("session.wait", session=self.create(scenario, **params))

    def wait_for_runs(self, session, runs):
        def enough():
            view = self.call("session.get", session=session)
            return view if view["spent"]["runs"] >= runs else None

        return wait_until(enough)

    def runs(self, session, **params):
        return self.call("session.runs", session=session, limit=1000, **params)["runs"]

    def searched(self, view):
        """The runs of its search, as the ledger has them. Only these are shared with others."""
        runs = [run for run in self.runs(view["session"]) if not (run["control"] or run["test"])]
        with TemporaryDirectory() as copy:  # the daemon keeps its database locked
            for path in self.home.folder.glob("paretune.db*"):
                shutil.copy(path, copy)
            with closing(sqlite3.connect(f"{copy}/paretune.db")) as database:
                ids = set(database.execute("SELECT id FROM runs WHERE repeat < ?", (HELD_OUT,)))
        return [start_of(run) for run in runs if (run["run"],) in ids]

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait(30)


_ids = count(1)


def ask(stream, method, **params):
    request = {"jsonrpc": "2.0", "id": next(_ids), "method": method, "params": params}
    stream.write(json.dumps(request).encode() + b"\n")
    stream.flush()
    reply = json.loads(stream.readline())
    if "error" in reply:
        raise Refused(reply["error"])
    return reply["result"]


SPACE = """\
x ordinal {0, 1, 2, 3, 4, 5} [3]
mode categorical {a, b, c} [a]
"""

# x trades `size` against `error`; mode b is best at both.
TRADE_OFF = """\
extra=1; [ "$mode" = b ] && extra=0
echo "{\\"size\\": $((x + extra)), \\"error\\": $((5 - x + extra))}"
"""


def write_scenario(
    folder,
    script=TRADE_OFF,
    *,
    objectives=("size", "error"),
    budget="runs = 60",
    target="",
    cutoff=10,
    instances='train = ["i1", "i2", "i3", "i4"]',
    space=SPACE,
):
    """A shell target that has $x, $mode, $instance and $seed, and notes each start in `ledger`."""
    folder.mkdir(exist_ok=True)
    (folder / "space.pcs").write_text(space)
    (folder / "solver.sh").write_text(
        'x=$1 mode=$2 instance=$3 seed=$4\necho "$*" >> ledger\n' + script + "\n"
    )
    goals = "\n".join(f'{name} = {{ statistic = "mean" }}' for name in objectives)
    (folder / "scenario.toml").write_text(
        f"""\
space = "space.pcs"
[target]
command = ["sh", "solver.sh", "{{x}}", "{{mode}}", "{{instance}}", "{{seed}}"]
cutoff = {cutoff}
{target}
[instances]
{instances}
[objectives]
{goals}
[budget]
{budget}
"""
    )
    return folder / "scenario.toml"


def ledger(folder):
    """The runs that the target itself has seen start."""
    path = folder / "ledger"
    return path.read_text().splitlines() if path.exists() else []


def own_runs(view):
    """How many runs of a session were no control runs."""
    return view["spent"]["runs"] - view["spent"]["control"]


def start_of(run):
    """A run as the ledger has it."""
    return "{x} {mode} {instance} {seed}".format(**run, **run["config"])
