import pytest

from paretune import import_runs
from tests.daemons import ledger, write_scenario

pytestmark = pytest.mark.usefixtures("shared_home")

SPACE = "x integer [0, 1000000] [3]\nmode categorical {a, b, c} [a]\n"
NEEDLE = 'size=9; [ "$x" = 777777 ] && size=1; echo "{\\"size\\": $size}"'


@pytest.fixture
def scenario(tmp_path):
    return write_scenario(
        tmp_path / "needle", NEEDLE, objectives=["size"], space=SPACE, budget="runs = 40"
    )


def table(tmp_path, *rows):
    (tmp_path / "runs.csv").write_text("instance,x,mode,size\n" + "\n".join(rows))
    return "runs.csv"


@pytest.mark.parametrize("strategy", ["guided", "focused"])
def test_imported_runs_steer_and_only_fresh_ones_testify(paretune, scenario, tmp_path, strategy):
    lies = ["i1,3,a,1000", "i1,5,a,-50", "i1,777777,b,0"]
    paretune("import", scenario, table(tmp_path, *lies, *(f"i1,{x},c,9" for x in range(10, 30))))
    found = paretune("run", scenario, "--strategy", strategy, "--cores=1", "--json").json
    assert found["recommended"]["config"]["x"] == 777777
    assert (found["front"][0]["costs"], found["default"]["costs"]) == ({"size": 1}, {"size": 9})
    assert found["spent"]["runs"] == len(ledger(scenario.parent)) and not found["spent"]["cached"]
    assert not any("repeated" in notice for notice in found["notices"])

    if strategy == "focused":
        paretune("export", found["session"], "-o", "out")
        again = paretune("import", scenario, "out/runs.csv", "--json").json
        assert again["added"] == found["spent"]["runs"] - found["spent"]["control"]
        assert not again["notes"]


def test_a_table_is_imported_once_and_whole(paretune, tmp_path):
    (tmp_path / "space.pcs").write_text(SPACE)
    scenario = tmp_path / "lab.toml"
    scenario.write_text('space = "space.pcs"\ninstances.train = ["i1"]\n[objectives]\nsize = {}\n')
    refused = paretune("import", scenario, table(tmp_path, "i1,1,a,1", "i1,2,z,1"))
    assert refused.status == 2 and "runs.csv:3: 'z' is not a value" in refused.err
    runs = table(tmp_path, "i1,1,a,1", "i1,2,b,1")
    assert "Imported 2 runs; the scenario has 2" in paretune("import", scenario, runs).out
    assert paretune("import", "lab.toml", runs, "--json").json["total"] == 2
    assert paretune("import", scenario, "--forget", "--json").json["forgotten"] == 2
    assert paretune("check", scenario).status == 0
    assert "nothing to run" in paretune("run", scenario, "--runs", 5).err


def test_python_imports_dataframes_and_rows(scenario):
    pandas = pytest.importorskip("pandas")
    rows = [{"instance": "i1", "x": 1, "mode": "a", "size": 2.5}, {"instance": "i2", "x": 2}]
    with pytest.raises(ValueError, match=r"^row 1: no value for 'mode'"):
        import_runs(scenario, rows)
    frame = pandas.DataFrame(rows[:1]).set_index("instance")
    assert import_runs(scenario, frame.assign(duration=pandas.Timedelta("1.5s"))).added == 1
