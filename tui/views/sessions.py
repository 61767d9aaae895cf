"""Sessions: one in full, one in a line, and all in a table."""

import time
from collections.abc import Sequence

from click import style

from paretune.protocol.durations import duration
from paretune.protocol.sessions import Budget, Costs, Session, SessionSummary, Spent, State
from paretune.tui.views import comparison, front, learning
from paretune.tui.views.text import (
    GAP,
    Lines,
    bold,
    cells,
    count,
    hang,
    inert,
    inert_lines,
    notes,
    number,
    paragraphs,
    percent,
    shorten,
    table,
    wrap,
)

_COLOURS = {
    State.RUNNING: "cyan",
    State.PAUSED: "yellow",
    State.FINISHED: "green",
    State.FAILED: "red",
}
_LEAST_NAME_WIDTH, _LEAST_BEST_WIDTH = 16, 12
_PHASES = {
    "timing": "timing the default",
    "features": "computing features",
    "fit": "fitting",
    "search": "searching",
    "confirm": "validating",
    "validate": "validating",
    "test": "testing",
    "done": "starting",  # running again, with more budget
}


def activity(session: SessionSummary) -> str:
    """The state, or while it runs, what it is doing."""
    word = _PHASES[session.phase] if session.state is State.RUNNING else session.state.value
    word += f" ({session.step})" * bool(session.step)
    return style(word, fg=_COLOURS.get(session.state))


def headline(session: SessionSummary) -> str:
    return f"{bold(f'Session {session.session}')} ({inert(session.name)}): {activity(session)}"


def limits(budget: Budget) -> str:
    parts = [
        budget.target_time and f"{duration(budget.target_time)} of target time",
        budget.wall_time and f"{duration(budget.wall_time)} of wall time",
        budget.runs and count(budget.runs, "run"),
    ]
    return " or ".join(part for part in parts if isinstance(part, str)) or "none"


def times(session: SessionSummary) -> str:
    """Target and wall time, each against its limit if it has one."""
    spent, budget = session.spent, session.budget
    target = _against(spent.target_time, budget.target_time)
    return f"{target} target time, {_against(spent.wall_time, budget.wall_time)} wall time"


def _against(spent: float, limit: float | None) -> str:
    return duration(spent) + (f" of {duration(limit)}" if limit else "")


def runs(spent: Spent, limit: int | None = None) -> str:
    text = f"{spent.runs:,} of {count(limit, 'run')}" if limit else count(spent.runs, "run")
    kinds = {"capped": spent.capped, "failed": spent.failed, "control": spent.control}
    if among := ", ".join(f"{amount:,} {kind}" for kind, amount in kinds.items() if amount):
        text += f" ({among})"
    return text + (f", {spent.cached:,} more from the cache" if spent.cached else "")


def best(costs: Costs) -> str:
    return ", ".join(f"{inert(name)} {number(value)}" for name, value in costs.items())


def progress_line(session: SessionSummary) -> str:
    line = f"[{duration(session.spent.wall_time)}] {activity(session)}"
    if session.budget != Budget():  # learning from a table alone needs none
        line += f", {session.progress:.0%} of the budget, {count(session.spent.runs, 'run')}"
    return line + (f"; best {best(session.best)}" if session.best else "")


def details(session: Session, width: int) -> Lines:
    """Everything that is known of a session."""
    # A failure's further lines hold a command and its output, which folding would spoil.
    reason, _, evidence = session.reason.partition("\n")
    found = session.comparison
    tried = f"{comparison.plan(found) if found else session.strategy}, seed {session.seed}, "
    head = [
        headline(session),
        *wrap(reason, width, "Reason  "),
        *(hang("        ", inert_lines(evidence)) if evidence else []),
        *wrap(f"{tried}{count(session.configurations, 'configuration')} tried", width, "Search  "),
        *wrap(times(session), width, "Spent   "),
        *wrap(runs(session.spent, session.budget.runs), width, "        "),
    ]
    if session.test_spent.runs or session.test_spent.cached:
        test = f"{duration(session.test_spent.target_time)} on top, {runs(session.test_spent)}"
        head += wrap(f"with validation, {test}" if found else test, width, "Test    ")
    if found:
        head += comparison.charged(found, width)
    costs = front.cost_tables(session, width)
    if session.front and not session.validated:
        costs.append(front.PROVISIONAL)
    return paragraphs(
        head,
        costs,
        learning.findings(session, width),
        comparison.findings(session, width),
        front.differences(session, width),
        front.changes(session, width),
        front.alternatives(session),
        [bold(line) for line in wrap(session.verdict, width)]
        + wrap(front.recommendation(session), width),
        notes([*session.notices, *session.warnings], width),
        wrap(session.output, width),
    )


def listing(sessions: Sequence[SessionSummary], width: int) -> Lines:
    """The last column takes what room is left."""
    rows = [["ID", "SCENARIO", "STATE", "USED", "RUNS", "AGE"]]
    rows += [
        [
            str(session.session),
            shorten(inert(session.name), max(_LEAST_NAME_WIDTH, width // 5)),
            style(session.state.value, fg=_COLOURS.get(session.state)),
            percent(min(session.progress, 1.0)),
            f"{session.spent.runs:,}",
            duration(max(1, round(time.time() - session.created))),
        ]
        for session in sessions
    ]
    room = max(_LEAST_BEST_WIDTH, width - max(map(cells, table(rows, "><<>>>"))) - len(GAP))
    bests = ["BEST", *(shorten(best(session.best), room) for session in sessions)]
    head, *body = table(([*row, last] for row, last in zip(rows, bests, strict=True)), "><<>>><")
    return [bold(head), *body]
