import pytest

from tests.daemons import Refused

TABLES = {
    "parameters": {"x": {"range": [0, 1000], "default": 900}},
    "objectives": {"loss": {}},
}


class Caller:
    def __init__(self, daemon, runs=20, tables=TABLES, strategy="guided"):
        self.daemon = daemon
        self.session = daemon.create(
            "", tables=tables, ask_and_tell=True, budget={"runs": runs}, strategy=strategy
        )

    def call(self, method, **params):
        return self.daemon.call(method, session=self.session, **params)

    def ask(self):
        return self.call("trial.ask")["trial"]

    def tell(self, trial, **params):
        params.setdefault("metrics", {"loss": trial["config"]["x"]})
        return self.call("trial.tell", trial=trial["trial"], **params)

    def finish(self):
        while (offer := self.call("trial.ask"))["state"] != "finished":
            if offer["trial"]:
                self.tell(offer["trial"])
        return self.call("session.get")


@pytest.mark.parametrize("strategy", ["guided", "focused"])
def test_batches_are_told_in_any_order_and_take_no_cores(daemon, strategy):
    caller, sizes = Caller(daemon, runs=30, strategy=strategy), []
    while batch := [trial for _ in range(5) if (trial := caller.ask())]:
        sizes.append(len({trial["trial"] for trial in batch}))
        assert daemon.call("daemon.info")["busy"] == 0 and not any(t["again"] for t in batch)
        for trial in reversed(batch):
            caller.tell(trial)
    view = caller.call("session.get")
    assert view["state"] == "finished" and view["recommended"]["config"]["x"] < 900
    assert sizes[0] == 5 and view["spent"]["runs"] == sum(sizes) <= 30
    assert view["spent"]["control"] == view["spent"]["cached"] == 0


def test_a_bad_tell_harms_nothing(daemon):
    caller = Caller(daemon)
    trial, failing, late = caller.ask(), caller.ask(), caller.ask()
    for bad, cause in [
        ({"metrics": {"los": 1}}, "needs a value for 'loss', but is told 'los'"),
        ({"metrics": {"loss": None}}, "no finite number"),
        ({"metrics": {"loss": 1, "runtime": -1}}, "negative"),
        ({"metrics": {"loss": "low"}}, "Expected `float"),
        ({"status": "abort"}, "Invalid enum value"),
    ]:
        with pytest.raises(Refused, match=cause):
            caller.tell(trial, **bad)
    with pytest.raises(Refused, match="offered no trial 99"):
        caller.tell(trial | {"trial": 99})
    assert caller.tell(trial, metrics={"loss": 7})["open"] == 2
    with pytest.raises(Refused, match="told already"):
        caller.tell(trial)
    caller.tell(failing, metrics={}, status="crashed", cause="the oven was cold")
    crashed, good = daemon.runs(caller.session)
    assert good["metrics"]["loss"] == 7 and "the oven was cold" in crashed["cause"]
    caller.call("session.stop")
    with pytest.raises(Refused, match="is stopped; trial 3 is too late"):
        caller.tell(late)
    assert caller.call("trial.ask") == {"trial": None, "state": "stopped", "open": 1}


def test_open_trials_outlast_a_pause_and_a_killed_daemon(own_daemon):
    caller = Caller(own_daemon.start(), runs=12, strategy="random")
    first, second, third = caller.ask(), caller.ask(), caller.ask()
    assert caller.call("session.pause")["state"] == "paused" and caller.ask() is None
    caller.tell(first)
    caller.call("session.resume")
    own_daemon.kill()
    own_daemon.start("--dormant")
    caller.tell(third)
    assert caller.ask() == second | {"again": True}
    caller.tell(second)
    assert caller.finish()["spent"]["runs"] == len(runs := own_daemon.runs(caller.session)) <= 12
    for trial in first, second, third:
        assert sum((r["config"], r["seed"]) == (trial["config"], trial["seed"]) for r in runs) == 1


def test_a_result_beyond_its_cap_is_kept_and_a_timeout_there_is_capped(daemon):
    timed = TABLES | {"objectives": {"runtime": {}}, "target": {"cutoff": 5000}}
    caller, statuses = Caller(daemon, runs=200, tables=timed, strategy="focused"), []
    while len(statuses) < 2:
        trial = caller.ask()
        seconds = trial["config"]["x"] + 1
        is_over = seconds > trial["cutoff"]
        status = "timeout" if is_over and statuses else "success"
        caller.tell(trial, metrics={"runtime": seconds}, status=status)
        statuses += [daemon.runs(caller.session)[0]["status"]] * is_over
    assert statuses == ["success", "capped"]
    caller.call("session.stop")


def test_only_a_scenario_without_a_target_is_asked(daemon):
    with_target = TABLES | {"target": {"command": ["true", "{params}"], "cutoff": 1}}
    with pytest.raises(Refused, match="has no target"):
        Caller(daemon, tables=with_target)
