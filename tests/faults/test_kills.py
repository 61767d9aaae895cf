"""`kill -9` of the daemon at random moments. With `-s`, pytest shows where they fell."""

import random
import subprocess
import sys

import psutil
import pytest

from tests.daemon.sessions.test_lifecycle import all_gone
from tests.daemons import wait_until
from tests.faults.kills import Ordeal
from tests.faults.size import FULL

KILLS, LONGEST_LIFE = (100, 3.0) if FULL else (3, 1.0)


def test_a_worker_in_the_middle_of_a_job_dies_with_its_daemon(tmp_path):
    job = "import time; open('busy', 'w').close(); time.sleep(600)"
    source = "import sys, anyio; from paretune.daemon.runner.compute_pool import run_in_worker\n"
    source += "anyio.run(run_in_worker, exec, sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", source, job], cwd=tmp_path) as parent:
        try:
            wait_until((tmp_path / "busy").exists)
            workers = psutil.Process(parent.pid).children()
        finally:
            parent.kill()
    assert workers and wait_until(lambda: all_gone(workers))


@pytest.mark.timeout(180 + 30 * KILLS)
def test_no_kill_loses_a_run_charges_one_twice_or_leaves_anything(own_daemon, tmp_path):
    ordeal = Ordeal(own_daemon, tmp_path, random.Random(1))
    for _ in range(KILLS):
        ordeal.round(LONGEST_LIFE)
    views = ordeal.finish()

    runs = sum(view["spent"]["runs"] + view["test_spent"]["runs"] for view in views)
    print(f"{KILLS} kills, {len(views)} sessions, {runs} runs:", sorted(ordeal.kills.items()))
