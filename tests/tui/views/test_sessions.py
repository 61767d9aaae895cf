import re

import pytest
from click import unstyle

from paretune.protocol.runs import Run, RunStatus
from paretune.protocol.sessions import (
    Budget,
    Difference,
    ObjectiveInfo,
    Point,
    Recommended,
    Session,
    Spent,
    State,
)
from paretune.tui.following.lines import ProgressLines
from paretune.tui.following.live import LiveProgress
from paretune.tui.views.runs import run_details
from paretune.tui.views.sessions import details, listing, progress_line

NAMES = ["runtime", "relative_optimality_gap", "memory", "solution_quality", "energy"]
HOSTILE = "[red]$(x) <b>\x1b[2J\x1b[31m\x9b\r\u202e"


def finished(names, scale=1.0, text="plain"):
    def point(cost, **facts):
        return Point(
            costs=dict.fromkeys(names, cost * scale),
            test_costs=dict.fromkeys(names, 2 * cost * scale),
            runs=48,
            test_runs=20,
            **{"test_unsolved": 0.0} | facts,
        )

    changes = {f"parameter_{k}": "value" for k in range(12)} | {text: text}
    difference = Difference(-1.02 * scale, -1.23 * scale, -0.811 * scale, "better")
    member = point(
        0.111,
        config=changes,
        changes=changes,
        test_unsolved=0.05,
        versus_default=dict.fromkeys(names, difference),
    )
    return Session(
        session=7,
        name=text,
        state=State.FINISHED,
        phase="done",
        validated=True,
        strategy="focused",
        created=0,
        budget=Budget(target_time=120),
        spent=Spent(120.4, 913, 65, 40, 12, 3),
        best=member.costs,
        reason=text,
        scenario="scenario.toml",
        seed=1,
        objectives=[ObjectiveInfo(name, "geomean", maximize=name == "energy") for name in names],
        front=[member],
        default=point(0.621, config={}),
        verdict=f"One configuration beats the default {text}. " * 3,
        notices=[text],
    )


@pytest.mark.parametrize("scale", [1, 1e-7, -1e-7, 1e8, 1e14])
@pytest.mark.parametrize("objectives", range(1, 6))
def test_everything_fits_80_columns(objectives, scale):
    session = finished(NAMES[:objectives], scale)
    lines = [unstyle(line) for line in details(session, 80) + listing([session], 80)]
    assert [line for line in lines if len(line) > 80] == []
    assert sum(line.endswith("better") for line in lines) == objectives


def test_the_front_stands_beside_the_default():
    lines = [" ".join(unstyle(line).split()) for line in details(finished(["runtime"]), 80)]
    assert "Training, 48 runs each Test, 20 runs each" in lines
    assert "default 0.621 0% 1.24 0%" in lines
    assert "#1 0.111 0% 0.222 5%" in lines
    assert "#1 runtime -1.02 -82% [-1.23, -0.811] better" in lines
    assert "Spent 2m of 2m target time, 1m05s wall time" in lines
    assert "913 runs (12 capped, 3 failed), 40 more from the cache" in lines


def test_an_unvalidated_front_is_called_provisional():
    session = finished(["runtime"])
    assert "provisional" not in "".join(details(session, 80))
    session.state, session.validated = State.STOPPED, False
    assert "provisional" in "".join(details(session, 80))


def test_control_runs_are_counted_and_the_recommendation_is_named():
    session = finished(["runtime"])
    [member], session.spent.control = session.front, 9

    def shown(point, beats):
        facts = {"config": point.config, "changes": point.changes, "beats_default": beats}
        session.recommended = Recommended(**facts)
        return unstyle("\n".join(details(session, 80)))

    assert "(12 capped, 3 failed, 9 control)" in shown(member, True)
    assert "Recommended: #1." in shown(member, True)
    assert "Recommended: #1, which is not shown to beat the default." in shown(member, False)
    assert "Recommended: the default." in shown(session.default, False)


def test_users_text_stays_text():
    session = finished([HOSTILE], text=HOSTILE)
    texts = dict.fromkeys(["instance", "answer", "cause", "folder", "command", "stdout"], HOSTILE)
    run = Run(run=1, status=RunStatus.CRASHED, config={}, seed=1, runtime=1, **texts)
    views = details(session, 200), listing([session], 200), run_details(run, 200)
    for lines in (*views, [progress_line(session)]):
        shown = re.sub(r"\x1b\[\d+m", "", " ".join(lines))
        assert shown.isprintable()
        assert r"[red]$(x) <b>\x1b[2J\x1b[31m" in shown


def test_the_live_display_takes_no_markup(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    session = finished(["[red]x[/b]"])
    with LiveProgress(session) as progress:
        progress.update(session)
        progress.notice("[blink]careful[/]")
    shown = capsys.readouterr().err
    assert "[red]x[/b]" in shown
    assert "[blink]careful[/]" in shown


def test_plain_progress_is_sparse(capsys, monkeypatch):
    session = finished(["runtime"])
    session.state, session.phase = State.RUNNING, "search"
    monkeypatch.setattr("time.monotonic", lambda: 100 * session.progress)
    progress = ProgressLines(session)
    for step in range(1000):
        session.progress, session.phase = step / 1000, "search" if step < 950 else "confirm"
        progress.update(session)
    lines = capsys.readouterr().err.splitlines()
    assert len(lines) == 10
    assert "validating, 95% of the budget" in lines[-1]
