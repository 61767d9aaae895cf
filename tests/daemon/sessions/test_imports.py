"""Function targets whose import misbehaves."""

from tests.daemons import wait_until, write_scenario

SCENARIO = """\
[parameters]
x = [1, 2]
[target]
function = "target.py:run"
cutoff = 10
[budget]
runs = 4
"""


def function_scenario(folder, on_import):
    (folder / "target.py").write_text(f"{on_import}\ndef run(*_): return {{}}\n")
    (folder / "scenario.toml").write_text(SCENARIO)
    return folder / "scenario.toml"


def test_an_import_that_starts_a_session_fails_with_the_cure(daemon, tmp_path):
    client = f"from paretune.protocol import Client; Client.connect({str(daemon.home.folder)!r})"
    view = daemon.tune(function_scenario(tmp_path, f"{client}.tune('scenario.toml')"))
    assert view["state"] == "failed" and 'if __name__ == "__main__":' in view["reason"]
    assert daemon.call("session.list")["sessions"][-1]["session"] == view["session"]


def test_a_slow_import_leaves_its_cores_to_others(daemon, tmp_path):
    waiting = """
import os, pathlib, time
pathlib.Path(f"began{os.getpid()}").touch()
while not os.path.exists("go"): time.sleep(0.05)
"""
    slow = daemon.create(function_scenario(tmp_path, waiting), strategy="random")
    wait_until(lambda: list(tmp_path.glob("began*")))
    wide = write_scenario(tmp_path / "other", budget="runs = 4", target="cores = 2")
    assert daemon.tune(wide)["state"] == "finished"
    (tmp_path / "go").touch()
    assert daemon.call("session.wait", session=slow)["state"] == "finished"
