"""Learning sessions and their advice, through a real daemon and the command line."""

import json
import re
import subprocess
import sys
from itertools import takewhile

import pytest

from paretune.protocol import Client, RequestError
from paretune.protocol.methods import Recommend
from paretune.protocol.offline import recommend_from_file
from tests.daemons import Refused, ledger, write_scenario

# Mode b suits the instances i0 to i9, and mode c those from i10 on.
TWO_KINDS = """\
best=b; [ "${instance#i}" -ge 10 ] && best=c
error=8; [ "$mode" = "$best" ] && error=1
echo "{\\"error\\": $((error * (4 + x))), \\"size\\": $x}"
"""
FEATURES = """\
[ "$1" = broken ] && { echo "cannot read it" >&2; exit 3; }
n=${1#i}; echo "some chatter"; echo "kind, number, unknown"; echo "$((n >= 10)), $n, -512"
"""
TRAIN = [f"i{n}" for n in range(20) if n % 10 != 9]


def scenario_in(folder, learn='feature_command = ["sh", "features.sh"]', table="", **options):
    instances = f'train = {json.dumps(TRAIN)}\ntest = ["i9", "i19"]\n{table}\n[learn]\n{learn}'
    options = {"objectives": ["error"], "budget": "runs = 200", "instances": instances} | options
    path = write_scenario(folder, TWO_KINDS, target="deterministic = true", **options)
    (folder / "features.sh").write_text(FEATURES)
    return path


def paretune(daemon, *words, cwd=None):
    command = [sys.executable, "-m", "paretune.tui.cli", *map(str, words)]
    return subprocess.run(command, env=daemon.env, cwd=cwd, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("learning")


@pytest.fixture(scope="module")
def learnt(daemon, folder):
    done = paretune(daemon, "learn", scenario_in(folder), "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def recommend(daemon, learnt):
    with Client.connect(daemon.home, "never") as client:
        yield lambda *instances, **options: client.recommend(
            learnt["session"], *instances, **options
        )


def test_a_session_learns_within_its_budget_and_reports_all_three_policies(learnt, folder):
    found = learnt["learning"]
    assert (learnt["kind"], learnt["state"], found["policy"]) == ("learn", "finished", "model")
    assert learnt["spent"]["runs"] <= 200
    assert len(ledger(folder)) == learnt["spent"]["runs"] + learnt["test_spent"]["runs"]
    for compared in (found["validation"], found["test"]):
        costs = [compared[policy]["costs"]["error"] for policy in ("model", "single", "default")]
        assert costs[0] < costs[1] < costs[2]
    assert found["extraction"]["features"] == 3 and found["extraction"]["seconds"] > 0
    assert found["accuracy"]["sample"] and len(found["tested"]) == 2


def test_show_prints_the_comparison(daemon, learnt):
    shown = paretune(daemon, "show", learnt["session"]).stdout
    for words in ("Cross-validated", "model's choices", "best single", "follow the model"):
        assert words in shown


def test_the_report_says_which_configuration_goes_where_and_why(daemon, learnt):
    page = daemon.call("session.report", session=learnt["session"])["html"]
    choices, features = page.split("Which configuration goes where")[1].split("that decide")
    assert "mode=b" in choices and "mode=c" in choices and "<code>i19</code>" in choices
    assert re.search("(kind|number) ≤", features) and "unknown" not in features
    assert page.count("<svg") == 2 and "paretune learn" in page


def test_advice_is_proved_optimal_and_heeds_pins_and_constraints(recommend):
    low, high = recommend("i9", "i19")
    assert (low.config["mode"], high.config["mode"]) == ("b", "c")
    assert low.optimal and low.bound == low.predicted and low.feature_seconds > 0
    [bound] = recommend("i9", constraints=["x + (mode == b) >= 5"], pins={"mode": "b"})
    assert bound.config["mode"] == "b" and int(bound.config["x"]) >= 4
    with pytest.raises(RequestError, match="exit code 3: cannot read it"):
        recommend("broken")


def test_a_stranger_gets_the_legal_configuration_nearest_the_best_single_one(recommend, learnt):
    single = learnt["learning"]["single"]
    [plain] = recommend("i100000")
    assert (plain.source, plain.config, plain.optimal) == ("single", single, False)
    [moved] = recommend("i100000", constraints=["x >= 5"])
    assert moved.config == single | {"x": "5"}
    assert recommend("i100000", fall_back=False)[0].source == "model"


def test_a_table_may_have_its_columns_in_any_order_but_must_have_them(recommend, tmp_path):
    path = tmp_path / "new.csv"
    path.write_text("\ufeffname;Number;more;unknown;KIND\r\n$(a) [red];3;1;;0\r\n=b;15;1;;1\r\n")
    answers = recommend(features=str(path))
    assert {a.instance: a.config["mode"] for a in answers} == {"$(a) [red]": "b", "=b": "c"}
    assert "'$(a) [red]'" in answers[0].command
    with pytest.raises(RequestError, match="no row for c"):
        recommend("c", features=str(path))
    with pytest.raises(RequestError, match="needs the features number"):
        recommend(values={"new": {"kind": 1, "unknown": None}})


def test_the_command_prints_arguments_or_runs_the_target(daemon, learnt):
    words = "recommend", learnt["session"], "i19", "--pin", "x=0"
    assert paretune(daemon, *words).stdout == "0 c\n"  # the command places them by position
    assert json.loads(paretune(daemon, *words, "--run").stdout)["error"] == 4


def test_a_model_file_advises_with_no_daemon_and_runs_no_code_unasked(daemon, learnt, tmp_path):
    model = tmp_path / "model.json"
    assert paretune(daemon, "model", learnt["session"], "-o", model).returncode == 0
    assert daemon.env["PATH"] not in model.read_text()
    request = Recommend(instances=["i19"])
    with pytest.raises(RequestError, match="--trust"):
        recommend_from_file(model, request)
    [answer] = recommend_from_file(model, request, trust=True).recommendations
    assert answer.config["mode"] == "c"


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model["portfolio"]["alphas"].pop(),
        lambda model: model["portfolio"]["features"].__setitem__(0, 99),
        lambda model: model.update(portfolio=None),
        lambda model: model["single"].__setitem__(0, 99),
        lambda model: model["scaling"].update(centres=[[1], "a"]),
        lambda model: model.update(format="other"),
    ],
)
def test_a_damaged_model_is_refused(daemon, learnt, damage):
    from paretune.daemon.inputs import InputError
    from paretune.daemon.per_instance.model import decode_model

    model = json.loads(daemon.call("model.export", session=learnt["session"])["text"])
    damage(model)
    with pytest.raises(InputError, match=r"model\.json"):
        decode_model(json.dumps(model), "model.json")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"learn": ""}, "no features to learn from"),
        ({"learn": "", "table": 'features = "few.csv"'}, "has no row for i1, i2"),
        ({"objectives": ["error", "size"]}, "--weight"),
        ({"learn": 'constraints = ["x <= 1"]'}, r"scenario.toml:\d+: the default must meet"),
        ({"learn": "weights = { eror = 1 }"}, "did you mean 'error'"),
        ({"learn": "probe = 1e6"}, "less than its cutoff"),
        ({"instances": 'train = ["a", "b"]'}, "at least 4 training instances"),
    ],
)
def test_what_cannot_be_learnt_is_refused_before_any_run(daemon, tmp_path, options, cause):
    (tmp_path / "few.csv").write_text("instance,f\ni0,1\n")
    with pytest.raises(Refused, match=cause):
        daemon.call("session.create", scenario=str(scenario_in(tmp_path, **options)), kind="learn")


def test_a_feature_command_that_always_fails_ends_the_session(daemon, tmp_path):
    path = scenario_in(tmp_path, 'feature_command = ["sh", "-c", "echo no licence >&2; exit 1"]')
    view = daemon.tune(path, kind="learn", strategy=None)
    assert view["state"] == "failed" and "no licence" in view["reason"] and not ledger(tmp_path)
    with pytest.raises(Refused, match="no model yet"):
        daemon.call("model.recommend", session=view["session"], instances=["i1"])


def test_a_killed_session_carries_on_and_can_be_extended(own_daemon, tmp_path):
    rows = "".join(f"i{n},{int(n >= 10)}\n" for n in range(20))
    (tmp_path / "table.csv").write_text(f"instance,kind\n{rows}")
    path = scenario_in(tmp_path, "", 'features = "table.csv"', budget="runs = 100")
    session = own_daemon.start().create(path, kind="learn", strategy=None)
    own_daemon.wait_for_runs(session, 4)
    own_daemon.kill()
    view = own_daemon.start().call("session.wait", session=session)
    assert (view["state"], view["spent"]["runs"]) == ("finished", 100)
    own_daemon.call("session.resume", session=session, budget={"runs": 40})
    longer = own_daemon.call("session.wait", session=session)
    assert longer["spent"]["runs"] == 140
    assert longer["learning"]["fitted"] > view["learning"]["fitted"]
    advice = own_daemon.call("model.recommend", session=session, instances=["i19"])
    assert advice["recommendations"][0]["config"]["mode"] == "c"
    with open(f"/proc/{own_daemon.process.pid}/maps") as maps:
        assert not any("sklearn" in line or "/scipy/" in line for line in maps)


def test_a_moved_model_file_speaks_as_its_command_does(daemon, learnt, tmp_path, monkeypatch):
    model = json.loads(daemon.call("model.export", session=learnt["session"])["text"])
    gone, scenario = tmp_path / "gone", model["scenario"]
    command = [f"{gone}/solve", "-q", "-t", "{x}", "{params}", "{cutoff}", "{instance}"]
    scenario["target"].update(folder=str(gone), command=command)
    scenario["learn"]["feature_command"] = ["sh", f"{gone}/features.sh", "{instance}"]
    (tmp_path / "features.sh").write_text(FEATURES)
    (tmp_path / "model.json").write_text(json.dumps(model))
    monkeypatch.chdir(tmp_path)
    request = Recommend(instances=["i19"], pins={"x": "0"}, cutoff=7200)
    [answer] = recommend_from_file("model.json", request, trust=True).recommendations
    assert answer.arguments == ["-t", "0", "--mode=c"]
    assert answer.command.endswith(f"{tmp_path}/solve -q -t 0 --mode=c 7200 i19")


def test_what_is_wrong_on_a_test_instance_is_not_advised(daemon, tmp_path):
    checker = json.dumps(["sh", "-c", '[ "$0 $1" != "i19 c" ]', "{instance}", "{mode}"])
    path = scenario_in(tmp_path)
    path.write_text(path.read_text().replace("[target]", f"[target]\nchecker = {checker}"))
    view = daemon.tune(path, kind="learn", strategy=None)
    assert view["state"] == "finished" and any("fitted again" in n for n in view["notices"])
    assert json.loads(daemon.call("model.export", session=view["session"])["text"])["excluded"]


def test_a_probe_gives_features_and_is_charged_and_fits_show_their_progress(daemon, tmp_path):
    path = scenario_in(tmp_path, "probe = 0.5", budget="runs = 120")
    solver = tmp_path / "solver.sh"
    reports = 'echo "{\\"rows\\": $((${instance#i} >= 10))}"\nbest=b;'
    solver.write_text(solver.read_text().replace("best=b;", reports))
    path.write_text(path.read_text().replace("[target]", "[target]\nprogress = true"))
    with Client.connect(daemon.home, "never") as client:
        events, session = client.events(), daemon.create(path, kind="learn", strategy=None)
        active = takewhile(lambda event: event.summary.state.is_active, events)
        assert any(event.summary.step.startswith("fold") for event in active)
    view = daemon.call("session.wait", session=session)
    found = view["learning"]
    assert found["extraction"]["source"] == "probe" and found["policy"] == "model"
    assert len(ledger(tmp_path)) == view["spent"]["runs"] + view["test_spent"]["runs"]
    model = tmp_path / "model.json"
    model.write_text(daemon.call("model.export", session=view["session"])["text"])
    request = Recommend(instances=["i9", "i19"], fall_back=False)
    with pytest.raises(RequestError, match="--trust"):
        recommend_from_file(model, request)
    answers = recommend_from_file(model, request, trust=True).recommendations
    assert [each.config["mode"] for each in answers] == ["b", "c"] and answers[0].feature_seconds
