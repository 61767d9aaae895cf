"""Files and packages that change under a session, or after it has finished."""

import shutil
import subprocess
import sys

import pytest

from tests.daemon.sessions.test_learn import scenario_in
from tests.daemons import TRADE_OFF, Refused, ledger, write_scenario

EDITED = TRADE_OFF.replace("extra=1", "extra=2")
KINDS = {
    "tune": {"budget": {"runs": 16}},
    "learn": {"kind": "learn", "strategy": None, "budget": {"runs": 40}},
    "compare": {
        "kind": "compare",
        "strategy": None,
        "test": False,
        "budget": {"runs": 6},
        "procedure": {"repeats": 1, "strategies": ["focused"]},
    },
}


def resume(daemon, session, **more):
    daemon.call("session.resume", session=session, **more)
    return daemon.call("session.wait", session=session)


def results(daemon, session):
    view = daemon.call("session.get", session=session)
    found = {name: view[name] for name in view.keys() - {"spent", "test_spent", "reason"}}
    if view["kind"] == "tune":
        found["pick"] = daemon.call("session.pick", session=session)
    if view["kind"] == "learn":
        found["model"] = daemon.call("model.export", session=session)
    return found


@pytest.mark.parametrize("kind", KINDS)
def test_a_finished_result_outlives_a_change_before_or_during_an_extension(daemon, tmp_path, kind):
    scenario = scenario_in(tmp_path) if kind == "learn" else write_scenario(tmp_path)
    solver = tmp_path / "solver.sh"
    # Well into the extension, the solver edits itself.
    sound = (
        '[ -e trap ] && [ $(wc -l < ledger) -ge $(cat trap) ] && echo >> "$0" && exit 1\n'
        + solver.read_text()
    )
    solver.write_text(sound)
    session = daemon.tune(scenario, **KINDS[kind])["session"]
    finished = results(daemon, session)
    assert finished["state"] == "finished"

    (tmp_path / "trap").write_text(str(len(ledger(tmp_path)) + 4))
    assert "solver.sh has changed" in resume(daemon, session, budget={"runs": 40})["reason"]
    assert results(daemon, session) == finished
    for _ in range(2):
        with pytest.raises(Refused, match=r"solver\.sh has changed.*new session"):
            resume(daemon, session, budget={"runs": 40})
    assert results(daemon, session) == finished
    assert daemon.call("session.export", session=session, folder=str(tmp_path / "out"))["runs"]

    solver.write_text(sound)
    (tmp_path / "trap").unlink()
    extended = resume(daemon, session, budget={"runs": 8})
    assert extended["state"] == "finished" and extended["budget"] != finished["budget"]


def test_a_paused_extension_gives_way_to_the_finished_result_after_a_change(daemon, tmp_path):
    scenario = write_scenario(tmp_path, "sleep 0.01\n" + TRADE_OFF, budget="runs = 10")
    session = daemon.tune(scenario)["session"]
    finished = results(daemon, session)
    daemon.call("session.resume", session=session, budget={"runs": 9999})
    daemon.wait_for_runs(session, 20)
    daemon.call("session.pause", session=session)
    write_scenario(tmp_path, EDITED)
    with pytest.raises(Refused, match="new session"):
        resume(daemon, session)
    assert results(daemon, session) == finished
    assert daemon.call("session.report", session=session)["html"]


def test_an_unfinished_session_whose_solver_changed_asks_before_starting_over(daemon, tmp_path):
    session = daemon.create(write_scenario(tmp_path, "sleep 0.02\n" + TRADE_OFF))
    daemon.wait_for_runs(session, 2)
    daemon.call("session.pause", session=session)
    write_scenario(tmp_path, EDITED)
    paused = resume(daemon, session)
    assert paused["state"] == "paused" and "solver.sh" in paused["reason"]
    view = resume(daemon, session)
    assert view["state"] == "finished" and view["default"]["costs"]["size"] == 5


@pytest.mark.parametrize("log", ["notes", "{instance}.notes"])
def test_a_log_in_the_arguments_never_halts_a_session(daemon, tmp_path, log):
    script = 'echo "$*" >> "$5"; [ "$x" = 2 ] && exit 1\n' + TRADE_OFF
    scenario = write_scenario(tmp_path, script, budget="runs = 12")
    scenario.write_text(scenario.read_text().replace('"{seed}"', f'"{{seed}}", "{log}"'))
    first, second = (daemon.tune(scenario) for _ in range(2))
    views = [first, second, resume(daemon, first["session"], budget={"runs": 6})]
    for file in tmp_path.glob("*notes"):
        file.unlink()
    views.append(resume(daemon, second["session"], budget={"runs": 6}))
    assert {view["state"] for view in views} == {"finished"}
    assert all(view["spent"]["runs"] > 12 for view in views[2:])


def install(site, name, code="", version=1, requires=""):
    """What pip leaves behind."""
    for old in site.glob(f"{name}-*"):
        shutil.rmtree(old)
    (site / f"{name}.py").write_text(code)
    info = site / f"{name}-{version}.dist-info"
    info.mkdir()
    (info / "RECORD").write_text(f"{name}.py,,\n")
    (info / "METADATA").write_text(f"Name: {name}\n{requires}\n")


def test_only_packages_that_the_target_may_import_count(daemon, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "v"], check=True)
    (site,) = tmp_path.glob("v/lib/*/site-packages")
    requires = 'Requires-Dist: Fast.Core>=1\nRequires-Dist: plots; extra == "plot"'
    install(site, "engine", "import undeclared\ndef plot():\n import plots", requires=requires)
    for name in ("fast_core", "undeclared", "plots"):
        install(site, name)
    (tmp_path / "wrapper.py").write_text("import engine\nprint('{\"size\": 1}')")
    script = "exec v/bin/python wrapper.py"
    scenario = write_scenario(tmp_path, script, objectives=["size"], budget="runs = 4")
    session = daemon.tune(scenario)["session"]

    install(site, "unrelated")
    install(site, "plots", version=2)
    assert resume(daemon, session, budget={"runs": 2})["state"] == "finished"
    assert daemon.tune(scenario)["spent"]["cached"]
    for name in ("fast_core", "undeclared"):
        install(site, name, version=2)
        with pytest.raises(Refused, match=f"The package {name}-1 in"):
            resume(daemon, session, budget={"runs": 2})
        assert not daemon.tune(scenario)["spent"]["cached"]
        install(site, name)
