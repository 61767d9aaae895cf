"""Data files that a target opens by itself, and that no argument names."""

import shutil
import subprocess

import pytest

from tests.daemon.cache.test_reuse import EXHAUSTIVE, default_size
from tests.daemons import write_scenario

ONE_CASE = {"objectives": ["size"], "instances": 'train = ["a"]', **EXHAUSTIVE}
SPACE = "x {1} [1]\nmode {a, presets/fast} [presets/fast]\n"
FROM_FILE = 'echo "{\\"size\\": $(cat %s)}"'


def sizes_and_runs(daemon, scenario, file):
    views = []
    for size in (1, 1, 22):
        file.parent.mkdir(exist_ok=True)
        file.write_text(str(size))
        views.append(daemon.tune(scenario))
    return [(default_size(view), view["spent"]["runs"] > 0) for view in views]


@pytest.mark.parametrize(
    ("word", "file"),
    [("weights.txt", "weights.txt"), ("tables/*", "tables/one"), ('"$mode"', "presets/fast")],
)
def test_editing_a_file_that_a_script_or_a_value_names_misses(daemon, tmp_path, word, file):
    script = "date +%N | tee -a calls.txt >/dev/null\n" + FROM_FILE % word
    scenario = write_scenario(tmp_path, script, space=SPACE, **ONE_CASE)
    assert sizes_and_runs(daemon, scenario, tmp_path / file) == [(1, True), (1, False), (22, True)]


def test_editing_a_file_that_a_function_opens_misses(daemon, tmp_path):
    (tmp_path / "target.py").write_text(
        "from pathlib import Path\n"
        "def run(config, instance, seed, cutoff):\n"
        "    print(config, file=open('calls.txt', 'a'), flush=True)\n"
        "    return {'size': int((Path(__file__).parent / 'data' / 'size.txt').read_text())}\n"
    )
    scenario = write_scenario(tmp_path, space=SPACE, **ONE_CASE)
    lines = [line for line in scenario.read_text().splitlines() if not line.startswith("command")]
    scenario.write_text("\n".join(lines).replace("cutoff", 'function = "target.py:run"\ncutoff'))
    found = sizes_and_runs(daemon, scenario, tmp_path / "data" / "size.txt")
    assert found == [(1, True), (1, False), (22, True)]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_settings_file_that_appears_beside_a_compiled_solver_misses(daemon, tmp_path):
    source = """#include <stdio.h>
    int main(void) {
        int size = 7; FILE *file = fopen("solver.opt", "r");
        if (file && fscanf(file, "%d", &size) < 1) return 1;
        printf("{\\"size\\": %d}\\n", size);
    }"""
    subprocess.run(["cc", "-xc", "-", "-o", tmp_path / "solver"], input=source.encode(), check=True)
    scenario = write_scenario(tmp_path, "./solver", space=SPACE, **ONE_CASE)
    assert default_size(daemon.tune(scenario)) == 7
    found = sizes_and_runs(daemon, scenario, tmp_path / "solver.opt")
    assert found == [(1, True), (1, False), (22, True)]


def test_a_session_does_not_carry_on_with_an_edited_file(daemon, tmp_path):
    scenario = write_scenario(tmp_path, FROM_FILE % "w.txt", objectives=["size"], budget="runs = 9")
    (tmp_path / "w.txt").write_text("1")
    session = daemon.tune(scenario)["session"]
    (tmp_path / "w.txt").write_text("2")
    daemon.call("session.resume", session=session, budget={"runs": 9})
    view = daemon.call("session.wait", session=session)
    assert view["state"] == "paused" and "w.txt" in view["reason"]
