import csv
import gzip
from pathlib import Path
from random import Random

import pytest
from highspy import Highs, HighsStatus

EASY = "Maximize\n obj: x + y\nSubject To\n a: 2 x + 3 y <= 7\nGeneral\n x y\nEnd\n"


def market_split():
    """Forty binaries that no solver settles in seconds, though any choice is a solution."""
    rng, rows = Random(0), []
    for row in range(5):
        weights = [rng.randrange(100) for _ in range(40)]
        terms = " + ".join(f"{weight} x{at}" for at, weight in enumerate(weights))
        rows.append(f" r{row}: {terms} + s{row} = {sum(weights) // 2}\n")
    names = " ".join(f"x{at}" for at in range(40))
    return f"Minimize\n obj: s0+s1+s2+s3+s4\nSubject To\n{''.join(rows)}Binary\n {names}\nEnd\n"


def test_a_model_is_tuned_and_configurations_are_evaluated(paretune, shared_home):
    Path("easy.gz").write_bytes(gzip.compress(EASY.encode()))
    words = "tune easy.gz --strategy random --runs 6 --fix presolve=off -o out.opt --detach --json"
    number = paretune(*words.split()).json["session"]
    session = paretune("wait", number, "--json").json
    assert session["state"] == "finished" and session["spent"]["runs"] <= 6
    assert [goal["name"] for goal in session["objectives"]] == ["time_then_gap"]
    assert sorted(path.name for path in Path().iterdir()) == ["easy.gz", "out.opt"]
    highs = Highs()
    assert highs.readOptions("out.opt") == HighsStatus.kOk
    assert highs.getOptionValue("presolve")[1] == "off"

    Path("mine.opt").write_text("mip_max_nodes = 1000\n")  # not in the space
    Path("same.opt").write_text("")
    words = f"evaluate {number} --config mine.opt same.opt --seeds 6 --json"
    found = paretune(*words.split()).json
    changes = {point["name"]: point["changes"] for point in found["front"]}
    assert changes == {"mine.opt": {"mip_max_nodes": 1000}, "same.opt": {}}
    assert found["front"][0]["versus_default"]["time_then_gap"]["low"] is not None
    assert (found["spent"]["runs"], found["spent"]["cached"]) == (12, 0)
    extended = paretune("resume", found["session"], "--runs", 2, "--json").json
    assert (extended["spent"]["runs"], extended["default"]["runs"]) == (14, 7)
    paretune("export", found["session"], "-o", "export")
    with open("export/front.csv") as rows:
        assert [row["name"] for row in csv.DictReader(rows)] == ["mine.opt", "same.opt", ""]


def test_a_parameter_file_that_was_edited_is_kept_and_the_command_fails(paretune, shared_home):
    Path("easy.lp").write_text(EASY)
    words = "tune easy.lp --solver highs --strategy random --runs 3 -o o --json"
    first = paretune(*words.split())
    Path("o").write_text("mine")
    extended = paretune("resume", first.json["session"], "--runs", 3, "--json")
    assert (first.status, extended.status, extended.json["state"]) == (0, 1, "finished")
    assert Path("o").read_text() == "mine"


def test_a_model_that_the_default_cannot_finish_does_not_eat_the_budget(paretune, shared_home):
    Path("hard.lp").write_text(market_split())
    words = "tune hard.lp --solver highs --strategy random --budget 2.5 --runs 4 --json"
    session = paretune(*words.split()).json
    assert session["state"] == "finished" and session["recommended"]
    runs = paretune("logs", session["session"], "--all", "--json").json["runs"]
    assert runs[-1]["stopped"] and runs[-1]["changes"] == {} and len(runs) > 1
    assert "does not finish hard.lp" in session["notices"][0]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tune absent.mps", "absent.mps: no such file"),
        ("tune a.lp a.cnf --solver highs", "but not a.cnf"),
        ("tune a.lp --solver highs -o a.cnf", "a.cnf: exists"),
        ("tune a.lp --solver highs -o no/such.opt", "cannot be written"),
    ],
)
def test_bad_input_is_refused_before_anything_is_spent(paretune, shared_home, words, cause):
    Path("a.lp").write_text(EASY)
    Path("a.cnf").write_text("p cnf 1 1\n1 0\n")
    refused = paretune(*words.split(), "--json")
    assert refused.status == 2 and cause in refused.json["error"]["message"]
    assert Path("a.cnf").read_text().startswith("p cnf")
