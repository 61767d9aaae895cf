import os
import sys
import time
from contextlib import suppress

import psutil

from paretune.daemon.runner.jobs import Job, RunContext

SPIN = "while :; do :; done"


def context(folder, function=None, **env):
    """Its processes carry a mark, and its temporary folders are under `folder`/scratch."""
    (folder / "scratch").mkdir(exist_ok=True)
    env = os.environ | {"MARK": str(folder), "TMPDIR": str(folder / "scratch")} | env
    return RunContext(python=sys.executable, env=env, folder=str(folder), function=function)


def job(*argv, **options):
    return Job(argv=argv, **{"cpu_limit": 30, "wall_limit": 60} | options)


def shell(script, **options):
    return job("sh", "-c", script, **options)


def python(source, **options):
    return job(sys.executable, "-I", "-S", "-c", source, **options)


def call(*arguments, **options):
    return job(call=arguments, **options)


def survivors(folder):
    """The marked processes: targets and function helpers."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("MARK") == str(folder):
                found.append(process.cmdline())
    return found


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)
