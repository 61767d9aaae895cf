"""What each dialog asks, and the request that the answers become."""

import os
import shlex
from collections.abc import Mapping

from paretune.protocol import Budget, current_caller, methods
from paretune.protocol.durations import parse_duration
from paretune.protocol.sessions import Kind, SessionSummary
from paretune.tui.assignments import is_whole_number, pin, weight
from paretune.tui.dashboard.dialogs.form import FormField, Question
from paretune.tui.views.sessions import limits
from paretune.tui.views.text import inert

Values = Mapping[str, str]


def _whole(values: Values, name: str, least: int = 1) -> int | None:
    if not (text := values[name]):
        return None
    if not (is_whole_number(text) and int(text) >= least):
        raise ValueError(f"{name} must be a whole number from {least} up, not {text!r}")
    return int(text)


def _budget(values: Values) -> Budget | None:
    times = (parse_duration(values[name]) if values[name] else None for name in ("time", "wall"))
    budget = Budget(next(times), next(times), _whole(values, "runs"))
    return None if budget == Budget() else budget


_BUDGET_FIELDS = {
    "time": FormField("Target time", "as in 30m or 2h"),
    "wall": FormField("Wall time", "on the clock"),
    "runs": FormField("Runs", "a number"),
}


def _named(verb: str, session: SessionSummary) -> str:
    return f"{verb} session {session.session} ({inert(session.name)})"


def start(kind: Kind, scenario: str) -> Question:
    def request(values: Values) -> methods.CreateSession:
        if not values["scenario"]:
            raise ValueError("name a scenario file or a bundled scenario")
        seed = _whole(values, "seed", least=0)
        return methods.CreateSession(
            kind=kind,
            scenario=os.path.expanduser(values["scenario"]),
            budget=_budget(values),
            cores=_whole(values, "cores"),
            seed=1 if seed is None else seed,
            strategy=values["strategy"].lower() or None,
            weights=dict(map(weight, values.get("weights", "").replace(",", " ").split())),
            caller=current_caller(),
        )

    strategies = "guided, focused, basic or random" if kind == "tune" else "steered or uniform"
    fields = {
        "scenario": FormField("Scenario", "a file or a bundled name", scenario),
        **_BUDGET_FIELDS,
        "cores": FormField("Cores", "all of the daemon's"),
        "seed": FormField("Seed", "1"),
        "strategy": FormField("Strategy", strategies),
    }
    if kind == "learn":
        fields["weights"] = FormField("Weights", "with several objectives: runtime=3 memory=1")
    title = "Tune a scenario" if kind == "tune" else "Learn a configuration for each instance"
    return Question(title, "What is left blank is as the scenario says.", "Start", request, fields)


def extend(session: SessionSummary) -> Question:
    def request(values: Values) -> methods.ResumeSession:
        if (more := _budget(values)) is None:
            raise ValueError("say how much to add")
        return methods.ResumeSession(session.session, more)

    text = f"Its budget is {limits(session.budget)}. Add:"
    return Question(_named("Extend", session), text, "Extend", request, _BUDGET_FIELDS)


def stop(session: SessionSummary) -> Question:
    text = "Runs in flight are killed, and it ends with what it has found so far."
    request = methods.StopSession(session.session)
    return Question(_named("Stop", session) + "?", text, "Stop", lambda _: request)


def pause_now(session: SessionSummary) -> Question:
    text = "Runs in flight are killed, and repeated when it resumes."
    request = methods.PauseSession(session.session, now=True)
    return Question(_named("Pause", session) + " now?", text, "Pause now", lambda _: request)


def remove(session: SessionSummary) -> Question:
    text = "Its results are forgotten for good. Its runs stay in the cache."
    request = methods.RemoveSession(session.session)
    return Question(_named("Remove", session) + "?", text, "Remove", lambda _: request)


def cores(now: int) -> Question:
    def request(values: Values) -> methods.SetCores:
        return methods.SetCores(_whole(values, "cores") or now)

    text = "How many may all sessions use together? Runs in flight finish."
    fields = {"cores": FormField("Cores", value=str(now))}
    return Question("The daemon's cores", text, "Set", request, fields)


def recommend(session: int) -> Question:
    def request(values: Values) -> methods.Recommend:
        if not values["instance"] and not values["features"]:
            raise ValueError("name an instance, or a table of features")
        return methods.Recommend(
            session=session,
            instances=[os.path.expanduser(values["instance"])] if values["instance"] else [],
            features=os.path.expanduser(values["features"]) or None,
            pins=dict(map(pin, shlex.split(values["pins"]))),
            caller=current_caller(),
        )

    fields = {
        "instance": FormField("Instance", "a file or a name"),
        "features": FormField("Features", "optional: a CSV file"),
        "pins": FormField("Pins", "optional: presolve=off threads=1"),
    }
    text = "Which configuration suits this instance?"
    return Question("Ask for a recommendation", text, "Ask", request, fields)
