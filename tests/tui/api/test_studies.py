import math
from itertools import islice

import pytest

import paretune
from paretune.protocol import Client
from paretune.protocol.launch import stop_daemon
from paretune.protocol.methods import Explain, ReportSession

SPACE = {"x": (0.0, 1.0), "combine": [min, max]}


def loss(trial):
    return trial.config["combine"](trial.config["x"], 0.3)


@pytest.mark.usefixtures("shared_home")
def test_a_trial_that_is_never_told_comes_again():
    earlier = [{"x": 0.0123, "combine": min, "loss": 0.0123, "runtime": 1}]
    seen = []
    with paretune.study(SPACE, ["loss", "runtime"], runs=20, imported=earlier) as study:
        for trial in study:
            seen.append(trial)
            if len(seen) != 4:
                trial.tell(loss=loss(trial))
    assert [(each.number, each.config) for each in seen if each.again] == [(4, seen[3].config)]
    assert seen[1].config == {"x": 0.0123, "combine": min} and seen[1].instance is None
    result = study.result
    assert result.session.state == "finished" and len(result.runs) == len(seen) - 1
    with Client.connect() as client:
        assert "only the session's caller" in client.call(Explain(session=study.number)).notices[-1]
        assert "caller" in client.call(ReportSession(study.number)).html


@pytest.mark.usefixtures("shared_home")
def test_mistakes_are_value_errors_and_leave_the_trial_open():
    with paretune.study(SPACE, ["loss", "runtime"], instances=[(1, 2)]) as study:
        first, second = islice(study, 2)
        assert first.instance == (1, 2)
        for told, cause in [
            ({"loss": math.nan, "runtime": 1}, "no finite number"),
            ({"loss": "1"}, "must be a number"),
            ({"status": "fine"}, "none of success"),
            ((1, 2, 3), "3 values are told for loss, runtime"),
            (1, "needs a value for 'runtime'"),  # another trial came in between
        ]:
            with pytest.raises(ValueError, match=cause):
                first.tell(told)
        first.tell((1, 2))
        with pytest.raises(ValueError, match="told already"):
            first.tell((1, 2))
    with pytest.raises(ValueError, match="the study is closed"):
        second.tell((1, 2))
    assert study.result.session.state == "paused"
    with paretune.open_study(study.number) as study:
        study.tell(second.number, status="memout")
        study.ask()
        assert [row["status"] for row in study.result.runs] == ["success", "memout"]


def test_a_study_outlasts_its_daemon_and_ends_with_its_last_tell(home):
    with paretune.study(SPACE, runs=8, strategy="random") as study:
        for number in range(8):
            trial = study.ask()
            if number == 2:
                stop_daemon(home)
            trial.tell(loss(trial))
    assert study.result.session.state == "finished" and len(study.result.runs) == 8
