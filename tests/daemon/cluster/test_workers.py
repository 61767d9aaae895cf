"""Sessions on a cluster whose workers are not all alike."""

import json
import os
from itertools import combinations

import pytest

from tests.clusters import Cluster, ClusterDaemon
from tests.daemon.sessions.test_learn import scenario_in
from tests.daemons import TRADE_OFF, ledger, wait_until, write_scenario

AGENT = "from paretune.daemon.cluster import agent; agent."
# A worker's own value of this variable reaches its runs, which so know where they are.
NAME = "CUDA_VISIBLE_DEVICES"
SIGNED = f'echo "${NAME}" >> places\n'


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """Each process finds its own `solver.bin` behind /proc/self/cwd, as on a disk of its own."""
    root = tmp_path_factory.mktemp("cluster")
    for name in ("usual", "odd"):
        (root / name).mkdir()
        (root / name / "solver.bin").write_text(f"the {name} build")
    (root / "usual" / "only.cnf").write_text("p cnf 0 0")
    return root


@pytest.fixture(scope="module")
def daemon(root):
    own = ClusterDaemon(root / "home")
    with Cluster(root / "dask") as cluster:
        cluster.add_worker(2, cwd=root / "usual", **{NAME: "usual"})
        cluster.add_worker(1, cwd=root / "odd", **{NAME: "odd"})
        cluster.add_worker(
            1, AGENT + "cpu_model = lambda: 'Other Chip'", root / "usual", **{NAME: "chip"}
        )
        cluster.add_worker(1, AGENT + "BUILD = '0.0.1'", root / "usual", **{NAME: "old"})
        try:
            own.join(cluster, cwd=root / "usual").wait_for_cores(4)
            yield own
        finally:
            own.stop()


def places(folder):
    return set((folder / "places").read_text().split())


def finished(daemon, scenario, **options):
    view = daemon.tune(scenario, **options)
    assert view["state"] == "finished", view["reason"]
    return view


def test_a_session_keeps_to_one_cpu_model_and_one_paretune(daemon, tmp_path):
    view = finished(daemon, write_scenario(tmp_path, SIGNED + TRADE_OFF, budget="runs = 30"))
    assert "usual" in places(tmp_path) <= {"usual", "odd"}
    assert any("has the CPU Other Chip" in notice for notice in view["notices"])
    wait_until(lambda: "has Paretune 0.0.1" in str(daemon.cluster()["workers"]))


def test_a_worker_with_another_build_makes_no_run(daemon, tmp_path):
    (tmp_path / "solver.bin").symlink_to("/proc/self/cwd/solver.bin")
    options = {"target": 'files = ["solver.bin"]', "budget": "runs = 20"}
    view = finished(daemon, write_scenario(tmp_path, SIGNED + TRADE_OFF, **options))
    assert places(tmp_path) == {"usual"}
    assert any("has another version of" in notice for notice in view["notices"])


def test_runs_on_a_worker_that_lacks_their_instance_do_not_count(daemon, tmp_path):
    (tmp_path / "first.cnf").touch()
    names = ["first.cnf", *(f"{n}.cnf" for n in range(5))]
    for name in names[1:]:
        (tmp_path / name).symlink_to("/proc/self/cwd/only.cnf")
    wrong = f'[ "${NAME}" = odd ] && [ "${{instance##*/}}" != first.cnf ] && x=-9\n'
    options = {"instances": f"train = {json.dumps(names)}", "budget": "runs = 30"}
    view = finished(daemon, write_scenario(tmp_path, wrong + TRADE_OFF, **options))
    assert any("lacks" in notice for notice in view["notices"])
    assert min(run["metrics"]["size"] for run in daemon.runs(view["session"])) >= 0


def test_crashes_count_against_a_configuration_only_where_they_are_its_own(daemon, tmp_path):
    script = f'{SIGNED}[ "${NAME}" = odd ] && exit 7\n[ "$x" = 4 ] && exit 1\n{TRADE_OFF}'
    view = finished(daemon, write_scenario(tmp_path, script, budget="runs = 40"))
    runs = [run for run in daemon.runs(view["session"]) if not run["control"]]
    assert any("fails a run that has succeeded before" in each for each in view["notices"])
    assert "odd" in places(tmp_path) and view["spent"]["failed"]
    assert all((run["status"] == "crashed") == (run["config"]["x"] == "4") for run in runs)


def test_limits_hold_and_wide_runs_go_alone_to_a_worker_that_has_the_threads(daemon, tmp_path):
    script = f"""{SIGNED}start=$(date +%s%N)
[ "$x" = 3 ] && [ "$instance" = i1 ] && echo '{{"size": 9}}' && while :; do :; done
echo $start $(date +%s%N) >> spans
{TRADE_OFF}"""
    options = {"target": "cores = 2\npin = true", "budget": "runs = 12", "cutoff": 0.2}
    view = finished(daemon, write_scenario(tmp_path, script, instances='train = ["i1"]', **options))
    spans = [[*map(int, line.split())] for line in (tmp_path / "spans").read_text().splitlines()]
    assert places(tmp_path) == {"usual"}
    assert all(one[1] <= other[0] for one, other in combinations(sorted(spans), 2))
    timeouts = daemon.runs(view["session"], statuses=["timeout"])
    assert timeouts and all(run["curve"][0]["size"] == 9 for run in timeouts)


def test_learning_computes_its_features_on_the_workers(daemon, tmp_path):
    scenario, script = scenario_in(tmp_path, budget="runs = 60"), tmp_path / "features.sh"
    script.write_text(f'{SIGNED}[ "${NAME}" = odd ] && exit 7\n{script.read_text()}')
    caller = {"env": os.environ | {NAME: "submitter"}}
    view = finished(daemon, scenario, kind="learn", strategy=None, caller=caller)
    assert view["learning"]["extraction"]["failed"] == 0
    assert "usual" in places(tmp_path) <= {"usual", "odd"}
    assert len(ledger(tmp_path)) == view["spent"]["runs"] + view["test_spent"]["runs"]
