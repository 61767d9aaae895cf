"""Workers, schedulers and daemons that come and go under a session."""

import os
import subprocess
import sys

import psutil
import pytest

from tests.clusters import Cluster, ClusterDaemon
from tests.daemons import TRADE_OFF, ledger, wait_until, write_scenario

SECRET = "do-not-tell-8f3a"
# While `gate` exists, a run waits with a child in another session.
GATED = f"""\
[ "$TOKEN" = "$(cat token)" ] || exit 9
if [ -e gate ]; then
  setsid sleep 600 & echo $$ $! >> pids
  while [ -e gate ]; do sleep 0.1; done
fi
{TRADE_OFF}"""


@pytest.fixture
def daemon(tmp_path):
    own = ClusterDaemon(tmp_path / "home")
    yield own
    own.stop()


class Gate:
    def __init__(self, folder):
        self._gate, self._pids = folder / "gate", folder / "pids"
        self._gate.touch()
        self._pids.touch()

    def living(self):
        found = []
        for pid in map(int, self._pids.read_text().split()):
            try:
                found += [pid] * (psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
            except psutil.NoSuchProcess:
                continue
        return len(found)

    def wait_for_runs(self, runs):
        wait_until(lambda: self.living() == 2 * runs)

    def open(self):
        self._gate.unlink()


def test_a_session_outlives_every_part_of_its_cluster_and_pays_for_no_lost_run(daemon, tmp_path):
    folder = tmp_path / "scenario"
    scenario = write_scenario(folder, GATED, budget="runs = 24", cutoff=100)
    (folder / "token").write_text(SECRET)
    gate = Gate(folder)
    with Cluster(tmp_path / "dask") as cluster:
        daemon.join(cluster)
        session = daemon.create(scenario, caller={"env": os.environ | {"TOKEN": SECRET}})
        daemon.wait_for_reason(session, "the cluster has no workers")
        wait_until(lambda: daemon.cluster()["asking"])

        victim, _ = cluster.add_worker(), cluster.add_worker()
        daemon.wait_for_cores(2)
        wait_until(gate.living)
        daemon.call("session.pause", session=session, now=True)
        assert gate.living() == 0
        daemon.call("session.resume", session=session)
        gate.wait_for_runs(2)
        assert daemon.call("session.get", session=session)["reason"] == ""

        cluster.kill(victim)
        gate.wait_for_runs(1)
        daemon.wait_for_cores(1)

        daemon.kill()
        gate.wait_for_runs(0)
        daemon.start(cores=8)  # as any later command would, knowing of no cluster
        gate.wait_for_runs(1)
        assert [worker["busy"] for worker in daemon.cluster()["workers"]] == [1]

        cluster.kill(cluster.scheduler)
        gate.wait_for_runs(0)
        daemon.wait_for_reason(session, "cannot use the Dask scheduler")
        assert daemon.call("session.get", session=session)["spent"]["runs"] == 0
        lost = len(ledger(folder))

        gate.open()
        cluster.start_scheduler()  # at another address
        cluster.add_worker(threads=2)
        view = daemon.call("session.wait", session=session)
    assert (view["state"], view["spent"]["failed"]) == ("finished", 0)
    assert view["front"] and 0 < view["spent"]["runs"] == len(ledger(folder)) - lost <= 24
    assert SECRET not in cluster.log.read_text() + daemon.home.log.read_text()


def test_the_daemon_imports_dask_only_for_a_cluster():
    code = "import sys, paretune.daemon.server.startup; print('dask' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


def test_crashes_on_a_sole_broken_worker_are_void_once_a_sound_one_joins(daemon, tmp_path):
    script = f'[ "$CUDA_VISIBLE_DEVICES" = broken ] && sleep 0.3 && exit 7\n{TRADE_OFF}'
    scenario = write_scenario(tmp_path / "scenario", script, budget="runs = 16")
    with Cluster(tmp_path / "dask") as cluster:
        broken = cluster.add_worker(CUDA_VISIBLE_DEVICES="broken")
        daemon.join(cluster)
        session = daemon.create(scenario)
        assert daemon.wait_for_runs(session, 1)["spent"]["failed"]
        cluster.kill(broken)
        cluster.add_worker()
        view = daemon.call("session.wait", session=session)
    assert view["state"] == "finished" and view["default"]["unsolved"] == 0
