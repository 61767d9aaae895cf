import functools
import random
import threading

import numpy as np
import pytest

import paretune
from paretune.protocol import Client
from paretune.protocol.methods import ExportSession, RemoveSession

pytestmark = pytest.mark.usefixtures("shared_home")
tune = functools.partial(paretune.tune, strategy="random", progress=False)

SCALE = 1


def scaled(config):
    return SCALE * config["x"]


def test_a_closure_gets_objects_back_and_gives_rows_and_figures():
    weights = {"<b>": 1.0, "b": 2.0}

    def solve(config, instance, seed):
        assert isinstance(seed, int) and ("depth" in config) == (config["mode"] == "b")
        total = config["combine"](instance) * weights[config["mode"]]
        return {"loss": total, "score": -config.get("depth", 0)}

    space = {
        "mode": {"values": ["<b>", "b"], "default": "b"},
        "combine": {"values": [min, max], "default": max},
        "depth": {"range": (1, 2), "when": "mode == 'b'"},
    }
    goals = {"loss": "min", "score": "max"}
    result = tune(solve, space, goals, instances=[(1, 5), (2, 7)], runs=40)

    assert result.best == {"mode": "<b>", "combine": min} and result.beats_default
    assert [(row["loss"], row["score"]) for row in result.front] == [(1.5, 0)]
    assert result.default["loss"] == 12 and "beats the default" in result.verdict
    assert len(result.runs) == result.session.spent.runs
    assert len({tuple(row) for row in result.runs}) == 1
    assert {row["instance"] for row in result.runs} == {"(1, 5)", "(2, 7)"}
    assert "Recommended: #1" in repr(result)
    assert "&lt;b&gt;" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert len(result.plot_front().axes) == 1 and len(result.plot_runs().axes) == 2
    assert paretune.open_session(result.number).best == result.best


def test_a_changed_callable_meets_no_stale_runs_and_the_same_one_reuses_them(monkeypatch):
    space = {"x": [2, 1, 3]}
    assert tune(scaled, space).front[0]["value"] == 1
    assert tune(scaled, space).session.spent.cached
    monkeypatch.setitem(globals(), "SCALE", -1)
    changed = tune(scaled, space)
    assert changed.front[0]["value"] == -3 and not changed.session.spent.cached


def test_an_edited_module_that_the_callable_uses_meets_no_stale_runs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for sign, best in (("+", 1), ("- ", 3)):
        (tmp_path / "edited.py").write_text(f"def cost(x): return {sign}x")
        result = tune(lambda c: __import__("edited").cost(c["x"]), {"x": [2, 1, 3]})
        assert result.best == {"x": best} and not result.session.spent.cached


def test_runs_are_repeated_only_if_the_function_is_random():
    exact = tune(lambda config: config["x"], {"x": (0.0, 1.0)}, runs=30)
    assert exact.session.configurations >= 25 and exact.beats_default
    draw, generator = random.Random(0).random, np.random.default_rng(0)
    noisy = tune(
        lambda config: {"a": draw(), "b": generator.random()}, {"x": [1, 2]}, ["a", "b"], runs=30
    )
    assert len(noisy.runs) > 20
    assert all(len({row[name] for row in noisy.runs}) == len(noisy.runs) for name in "ab")


def test_a_session_is_extended_and_its_pickle_stays_in_the_home(daemon, tmp_path):
    secret = "a secret in a closure"
    first = tune(lambda config: config["x"] * len(secret), {"x": (0.0, 1.0)}, runs=8)
    assert len(paretune.resume(first.number, runs=8, progress=False).runs) == 16

    def holders(folder):
        files = (path for path in folder.rglob("*") if path.is_file())
        return [path.name for path in files if secret.encode() in path.read_bytes()]

    with Client.connect() as client:
        client.call(ExportSession(session=first.number, folder=str(tmp_path / "out")))
        assert holders(tmp_path / "out") == []
        assert holders(daemon.home.folder) == ["callable.pickle"]
        client.call(RemoveSession(first.number))
    assert holders(daemon.home.folder) == []


def test_what_cannot_be_sent_is_named():
    lock = threading.Lock()
    with pytest.raises(TypeError, match=r"it uses 'lock' \(cannot pickle.*paretune\.study"):
        tune(lambda config: lock.locked(), {"x": [1, 2]})


def test_what_cannot_be_loaded_fails_with_its_cause():
    class Broken:
        def __reduce__(self):
            return int, ("one",)

    broken = Broken()
    with pytest.raises(paretune.TuningError, match=r"(?s)invalid literal.*paretune\.study"):
        tune(lambda config: broken, {"x": [1, 2]})


def test_a_function_that_always_fails_shows_its_traceback():
    with pytest.raises(paretune.TuningError, match=r"(?s)test_functions\.py.*KeyError: 'y'"):
        tune(lambda config: config["y"], {"x": [1, 2]})


def test_failed_runs_are_told_of(capsys):
    assert tune(lambda c: 1 / c["x"], {"x": [1, 0, 2]}, progress=True).best == {"x": 2}
    assert "1 run failed. The first: the function failed: ZeroDivision" in capsys.readouterr().err


def test_bad_input_is_a_value_error():
    with pytest.raises(ValueError, match=r"^[^/]*'x'"):
        tune(scaled, {"x": (5, 1)})
    with pytest.raises(ValueError, match="no session 99999"):
        paretune.open_session(99999)
