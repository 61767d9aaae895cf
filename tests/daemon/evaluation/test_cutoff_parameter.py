"""One run answers every shorter value of a cutoff parameter."""

import pytest

from paretune.daemon.inputs import InputError
from tests.daemons import Daemon, ledger, write_scenario

IMPROVES = """\
for gap in 50 40 30 20 10 5 2 1; do
    echo "{\\"gap\\": $((gap + x))}"
    i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done
done
while :; do :; done
"""
LIMITS = "[parameters]\nlimit = { values = [1, 2] }\n"
DECLARED = 'progress = true\ncutoff_parameter = "limit"\n'


def test_a_session_has_a_front_of_cutoffs_from_one_run_each(tmp_path):
    path = write_scenario(
        tmp_path / "scenario",
        IMPROVES,
        objectives=["gap", "limit"],
        budget="runs = 12",
        target=DECLARED + "deterministic = true",
        instances='train = ["i"]',
        space="x ordinal {0} [0]\nmode categorical {a} [a]\nlimit ordinal {0.02, 0.06, 0.2} [0.2]",
    )
    daemon = Daemon(tmp_path / "home").start(cores=1)
    try:
        view = daemon.tune(path)
        runs = daemon.runs(view["session"])
    finally:
        daemon.stop()
    assert view["state"] == "finished"
    assert {"0.02", "0.2"} <= {member["config"]["limit"] for member in view["front"]}
    first = min(runs, key=lambda run: run["run"])
    assert (first["config"]["limit"], first["metrics"]["limit"]) == ("0.2", 0.2)
    assert [run["seed"] for run in runs].count(first["seed"]) == len(ledger(path.parent))
    assert all(run["runtime"] < float(run["config"]["limit"]) + 0.1 for run in runs)


@pytest.mark.parametrize(
    ("target", "is_withheld"),
    [
        ('command = ["true", "{params}"]\n' + DECLARED, True),
        ('command = ["true", "{params}", "{limit}"]\n' + DECLARED, False),
        ('command = ["true", "{params}"]\ncutoff_parameter = "limit"', False),
    ],
)
def test_only_a_target_that_need_not_know_its_limit_is_not_given_it(project, target, is_withheld):
    scenario = project.load(target, LIMITS + "[objectives]\ngap = {}")
    assert scenario.compare.cutoff_parameter == "limit"
    assert bool(scenario.target.cutoff_parameter) == is_withheld


@pytest.mark.parametrize(
    ("head", "cutoff", "cause"),
    [("", 1, "at least 2 s"), ('forbidden = ["limit == 2 && mode == fast"]\n', 5, "names")],
)
def test_what_cannot_be_stopped_so(project, head, cutoff, cause):
    target = f'[target]\ncutoff = {cutoff}\ncommand = ["true", "{{params}}"]\n{DECLARED}'
    project.write("scenario.toml", f'{head}space = "space.pcs"\n{target}{LIMITS}')
    with pytest.raises(InputError, match=cause):
        project.read()
