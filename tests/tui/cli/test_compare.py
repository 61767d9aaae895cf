import csv

import pytest

from tests.daemons import TRADE_OFF, ledger, wait_until, write_scenario

INSTANCES = 'train = ["i1", "i2", "i3"]\ntest = ["t1", "t2"]'
QUICK = ("--strategy", "focused,baseline", "--repeats", 2)


def scenario_in(folder, script=TRADE_OFF, compare="", **keys):
    path = write_scenario(folder, script, **{"instances": INSTANCES, "budget": "runs = 24"} | keys)
    path.write_text(f"{path.read_text()}[compare]\n{compare}\n")
    return path


def test_from_two_scenarios_to_a_table_a_page_and_files(paretune, shared_home, tmp_path):
    scenarios = [scenario_in(tmp_path / name) for name in ("one", "<b>two")]
    done = paretune("compare", *scenarios, *QUICK, "--json")
    assert done.status == 0, done.err
    first, second = done.json["sessions"]
    assert done.json["mean_ranks"]["hypervolume"]["default"] == 3
    assert "Too few repeats" in first["verdict"]
    found = first["comparison"]
    assert first["spent"]["runs"] < found["training"]["runs"] <= first["budget"]["runs"] == 96
    assert first["spent"]["runs"] + first["test_spent"]["runs"] == len(ledger(tmp_path / "one"))

    numbers = first["session"], second["session"]
    assert paretune("table", *numbers, "--json").json["mean_ranks"] == done.json["mean_ranks"]
    assert "mean rank" in paretune("table", *numbers).out
    assert "Merged fronts" in paretune("show", numbers[0]).out
    assert "no one front" in paretune("pick", numbers[0]).err
    assert paretune("report", numbers[1], "-o", "page.html").status == 0
    page = (tmp_path / "page.html").read_text()
    assert page.count("<svg") == 4 and "<b>two" not in page
    assert paretune("export", numbers[0], "-o", "out").status == 0
    with (tmp_path / "out/repeats.csv").open() as rows:
        default, *charged = (int(row["charged.runs"]) for row in csv.DictReader(rows))
    assert (default, len(charged), max(charged)) == (0, 4, 24)
    assert sum(charged) == found["training"]["runs"]

    more = paretune("resume", numbers[0], "--runs", 6, "--json").json
    assert more["comparison"]["runs"] == 30 and 96 < more["comparison"]["training"]["runs"] <= 120


def test_a_run_that_gives_up_early_is_charged_its_time_and_not_the_cutoff(own_daemon, tmp_path):
    script = """[ $instance = i2 ] && echo '{"status": "timeout"}' && exit\n""" + TRADE_OFF
    scenario = scenario_in(tmp_path, script, cutoff=600)
    procedure = {"strategies": ["random"], "repeats": 1}
    view = own_daemon.start().tune(scenario, kind="compare", procedure=procedure)
    found = view["comparison"]
    assert view["spent"]["failed"] > 0
    assert found["training"]["target_time"] == pytest.approx(view["spent"]["target_time"], abs=10)
    assert found["assessment"]["validation"]["target_time"] < 600


def test_a_comparison_survives_a_pause_and_a_kill(own_daemon, tmp_path):
    # By its name the file is no input, so changing it does not outdate the runs.
    gate = "while [ $(wc -l < ledger) -gt $(cat most.tmp) ]; do sleep 0.05; done\n"
    scenario = scenario_in(tmp_path / "gated", gate + TRADE_OFF, cutoff=600)
    options = {"kind": "compare", "procedure": {"strategies": ["random"], "repeats": 2}}
    daemon, most = own_daemon.start(), tmp_path / "gated/most.tmp"
    most.write_text("8")
    session = daemon.create(scenario, **options)
    wait_until(lambda: len(ledger(scenario.parent)) > 8)
    assert daemon.call("session.pause", session=session, now=True)["state"] == "paused"
    most.write_text("25")
    daemon.call("session.resume", session=session)
    wait_until(lambda: len(ledger(scenario.parent)) > 25)
    daemon.kill()
    most.write_text("9999")
    broken = daemon.start(cores=1).call("session.wait", session=session)
    whole = daemon.tune(scenario, **options)
    assert daemon.searched(whole) == []

    def results(view):
        approaches = view["comparison"]["assessment"]["approaches"]
        for repeat in (repeat for each in approaches for repeat in each["repeats"]):
            repeat["charged"]["target_time"] = 0  # each times its own validation runs
        return approaches

    assert results(broken) == results(whole)
    assert [each["name"] for each in results(whole)] == ["default", "focused", "random"]


@pytest.mark.parametrize(
    ("keys", "options", "cause"),
    [
        ({"instances": 'train = ["i1"]'}, (), "needs test instances"),
        ({}, ("--strategy", "focussed"), "did you mean 'focused'"),
        ({}, ("--strategy", "default"), "name a strategy"),
        ({"compare": 'cutoff_parameter = "mod"'}, (), ":15: no parameter 'mod'; did you mean"),
        ({"compare": 'cutoff_parameter = "mode"'}, (), "'a', which is not seconds"),
        ({"compare": 'quality = "size"'}, (), "goes with cutoff_parameter"),
    ],
)
def test_bad_input_starts_nothing(paretune, shared_home, tmp_path, keys, options, cause):
    before = paretune("list", "--json").json["sessions"]
    scenarios = scenario_in(tmp_path / "good"), scenario_in(tmp_path / "bad", **keys)
    refused = paretune("compare", *scenarios, *options, "--json")
    assert refused.status == 2 and cause in refused.json["error"]["message"]
    assert len(paretune("list", "--json").json["sessions"]) == len(before)


def test_one_objective_and_no_test_in_the_foreground(paretune, tmp_path):
    scenario = scenario_in(tmp_path / "solo", objectives=["size"], instances='train = ["i1"]')
    words = "compare", scenario, "--strategy=basic", "--repeats=1", "--no-test", "--foreground"
    done = paretune(*words, "--json").json
    default, basic = done["comparison"]["assessment"]["approaches"]
    assert (default["validation"]["epsilon"], basic["validation"]["epsilon"]) == (1, 0)
    assert basic["test"] is None and "on the validation instances" in done["verdict"]


def test_a_broken_target_fails_the_comparison(paretune, shared_home, tmp_path):
    failed = paretune("compare", scenario_in(tmp_path / "broken", "echo why >&2; exit 3"), *QUICK)
    assert failed.status == 1 and "why" in failed.out
