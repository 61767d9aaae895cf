import csv
import json
from collections import Counter
from html.parser import HTMLParser
from pathlib import Path

import pytest

from tests.daemons import ledger, write_scenario

pytestmark = pytest.mark.usefixtures("shared_home")

NASTY = "=1+1 <b>'$(x)[red]"
SPACE = """\
x ordinal {0, 1, 2, 3, 4, 5} [3]
mode categorical {a, b, c} [a]
"""
# Mode b is best except on one test instance, and mode c crashes.
SCRIPT = """\
[ "$mode" = c ] && exit 3
extra=4; [ "$mode" = b ] && extra=1
case "$mode$instance" in b=*) extra=9;; esac
echo "{\\"size\\": $((x + extra)), \\"error\\": $((5 - x + extra))}"
"""
INSTANCES = f'train = ["i1", "i2", "i3"]\ntest = ["t1", "t2", "{NASTY}"]'


def scenario_in(folder, **options):
    options = {"instances": INSTANCES, "target": "deterministic = true"} | options
    return write_scenario(folder, SCRIPT, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("decide")


@pytest.fixture(scope="module")
def tuned(daemon, folder):
    caller = {"env": {"PATH": "/usr/bin:/bin", "TOKEN": "hush-hush"}}
    return daemon.tune(scenario_in(folder), strategy="basic", caller=caller)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_pick_gives_the_knee_and_says_what_gets_worse(paretune, tuned):
    choice = paretune("pick", tuned["session"], "--member=4", "--json").json
    assert choice["point"]["config"] == {"x": "3", "mode": "b"}
    assert choice["compared_on"] == "test"
    size = choice["regressions"][0]
    assert (size["better"], size["worse"], size["worst_loss"]) == (2, 1, 5)
    assert (size["worst_instance"], size["worst_default"]) == (NASTY, 7)

    knee = paretune("pick", tuned["session"], "--knee", "--format=json")
    assert knee.json["x"] in ("2", "3")
    assert "the knee" in knee.err and "worse on 1" in knee.err


def test_pick_keeps_limits_or_says_why_it_cannot(paretune, tuned):
    def pick(*words):
        return paretune("pick", tuned["session"], *words)

    limited = pick("--limit", "size <= 2")
    assert limited.out == "--x=1 --mode=b\n"
    assert "On the test instances it breaks size <= 2" in limited.err
    assert pick("--limit=size<2").out == pick("--best=size").out == "--x=0 --mode=b\n"
    unmet = pick("--limit=size<1")
    assert unmet.status == 1 and "size runs from 1 to 6" in unmet.err
    for bad in ("--limit=size", "--limit=sise<3", "--best=x", "--member=9", "--format=options"):
        assert pick(bad).status == 2, bad


def test_a_session_from_the_cache_is_as_well_known(paretune, daemon, tuned, folder):
    again = daemon.tune(folder / "scenario.toml", strategy="basic")
    repeated = set(daemon.searched(again)) & set(daemon.searched(tuned))
    assert all(" c " in start for start in repeated)  # crashes from before anything had worked
    first, second = (paretune("pick", s["session"], "--json").json for s in (tuned, again))
    assert second["regressions"] == first["regressions"] != []
    assert paretune("export", again["session"], "-o", "out").status == 0
    kinds = Counter((row["cached"], row["control"]) for row in rows("out/runs.csv"))
    assert (
        kinds["False", "False"] == 7 * 6 + len(daemon.searched(again))
        and kinds["True", "False"] >= 7 * 3
    )
    assert kinds["False", "True"] == again["spent"]["control"] > 0


def test_export_holds_every_run_and_keeps_text_as_text(paretune, tuned):
    export = paretune("export", tuned["session"], "-o", "out", "--json").json
    assert sorted(export["files"]) == sorted(map(str, Path("out").absolute().iterdir()))
    runs, records = rows("out/runs.csv"), json.loads(Path("out/runs.json").read_text())
    assert len(runs) == len(records) == tuned["spent"]["runs"] + tuned["test_spent"]["runs"]
    assert "'" + NASTY in {row["instance"] for row in runs}
    assert NASTY in {record["instance"] for record in records}
    assert {row["status"] for row in runs if row["config.mode"] == "c"} == {"crashed"}
    sizes = [point["costs"]["size"] for point in tuned["front"]]
    assert [float(row["costs.size"]) for row in rows("out/front.csv")] == [*sizes, 7]
    assert [float(row["costs.size"]) for row in rows("out/trajectory.csv")][-6:] == sizes
    assert paretune("export", tuned["session"], "-o", "out").status == 2
    assert paretune("export", tuned["session"], "-o", "out/runs.csv").status == 2
    assert paretune("export", tuned["session"], "-o", "out", "--force").status == 0


def test_explain_names_what_crashes_and_the_report_shows_it(paretune, tuned):
    text = paretune("explain", tuned["session"], "--member=4").out
    assert "mode=c  crashed  in 100%" in text
    assert "The gain is kept with 1 of its 1 change:\nmode=b" in text

    page = Path(paretune("report", tuned["session"], "--json").json["file"]).read_text()
    tags, words = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = words.append
    parser.feed(page)
    assert [tag for tag, _ in tags].count("svg") == 6
    assert not {"b", "script", "link", "img"} & {tag for tag, _ in tags}
    links = [v for _, found in tags for name, v in found.items() if name.endswith(("href", "src"))]
    assert all(link.startswith("#") for link in links)
    assert {NASTY, "mode=c", "From the default to member 4"} <= set(words)
    assert "hush-hush" not in page
    assert paretune("report", tuned["session"]).status == 2


def test_ablation_pays_from_its_own_budget_while_the_target_is_unchanged(
    paretune, daemon, tmp_path
):
    folder = tmp_path / "own"
    start = '[search]\ninitial = [{x = "0", mode = "b"}]\nrandom_starts = 0'
    scenario = scenario_in(folder, objectives=["size"], budget=f"runs = 9\n{start}")
    before = daemon.tune(scenario, strategy="basic")
    session, started = before["session"], len(ledger(folder))
    assert paretune("explain", session, "--no-runs", "--json").json["ablation"] is None
    assert len(ledger(folder)) == started

    short = paretune("explain", session, "--runs=1", "--json").json["ablation"]
    assert (short["spent"]["runs"], short["complete"]) == (1, False)
    path = paretune("explain", session, "--runs=20", "--json").json["ablation"]
    assert path["complete"] and [step["costs"]["size"] for step in path["steps"]] == [7, 4, 1]
    assert len(ledger(folder)) == started + 1 + path["spent"]["runs"]
    assert daemon.call("session.get", session=session) == before
    assert len(daemon.runs(session)) == started

    (folder / "solver.sh").write_text("exit 1\n")
    stale = paretune("explain", session, "--json").json
    assert stale["ablation"] is None and "solver.sh has changed" in stale["notices"][-1]


def test_a_limit_in_the_scenario_bounds_the_front(paretune, daemon, tuned, folder):
    def tune(limit):
        text = (folder / "scenario.toml").read_text()
        (folder / "limited.toml").write_text(text.replace("size = {", f"size = {{ {limit},"))
        return daemon.tune(folder / "limited.toml", strategy="basic")

    limited = tune("limit = 2")
    assert [point["costs"]["size"] for point in limited["front"]] == [1, 2]
    assert "The default is beyond" in limited["warnings"][-2]
    impossible = tune("limit = 0.5")
    assert impossible["front"] == [] and "size 1 against 0.5" in impossible["verdict"]
    assert paretune("pick", impossible["session"]).status == 1
    assert paretune("report", impossible["session"]).status == 0
    assert paretune("learn", folder / "limited.toml").status == 2


FUNCTIONS = """\
def run(config, instance, seed, cutoff):
    return {"size": int(config["x"]) + len(instance)}

def option_file(config):
    print("noise")
    return f"x\\t{config['x']}\\n"
"""


def function_scenario(folder):
    (folder / "target.py").write_text(FUNCTIONS)
    (folder / "features.csv").write_text("instance,length\na,1\nbb,2\nccc,3\nd,1\n")
    (folder / "space.pcs").write_text("x ordinal {0, 1, 2} [2]")
    (folder / "scenario.toml").write_text(
        'space = "space.pcs"\nobjectives.size = "mean"\nbudget.runs = 20\n'
        'target = { function = "target.py:run", cutoff = 10, deterministic = true }\n'
        'instances = { train = ["a", "bb", "ccc", "d"], features = "features.csv" }'
    )
    return folder / "scenario.toml"


def test_a_function_target_writes_its_own_option_file(paretune, daemon, tmp_path):
    session = daemon.tune(function_scenario(tmp_path))["session"]
    assert paretune("pick", session, "--format=options").out == "x\t0\n"


def test_a_learning_session_is_explained_and_exported_but_has_no_front(paretune, daemon, tmp_path):
    learnt = daemon.tune(function_scenario(tmp_path), kind="learn", strategy=None)
    session = learnt["session"]
    assert paretune("explain", session, "--json").json["importance"][0]["shares"] == {"x": 1}
    assert paretune("export", session, "--json").json["runs"] == learnt["spent"]["runs"] > 0
    refusal = paretune("pick", session)
    assert refusal.status == 1 and "paretune recommend" in refusal.err
