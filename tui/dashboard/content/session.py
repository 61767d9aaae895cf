"""The parts of one session's screen."""

import shlex
from collections.abc import Sequence

from click import style

from paretune.protocol.activity import ActiveRun, BusySlot
from paretune.protocol.durations import duration
from paretune.protocol.learning import Advice
from paretune.protocol.runs import Run, value_text
from paretune.protocol.sessions import Point, Session, SessionSummary
from paretune.tui.dashboard.content.charts import objective_name
from paretune.tui.dashboard.content.overview import bar, budget_bar, changes_within, time_left
from paretune.tui.views import front, learning
from paretune.tui.views.runs import coloured
from paretune.tui.views.sessions import headline, limits
from paretune.tui.views.text import (
    GAP,
    Lines,
    bold,
    cells,
    count,
    dim,
    inert,
    number,
    numbers,
    paragraphs,
    percent,
    shorten,
    table,
    wrap,
)

_HEADING_WIDTH = 12
_FRAME = 5  # columns, with the scroll bar
_LEAST_RELATIVE = 0.005  # a smaller change would show as 0%
_SHORTEST_BAR, _LONGEST_BUDGET_BAR, _LONGEST_SPENDING_BAR = 4, 40, 50
_BESIDE_BUDGET_BAR, _BESIDE_SPENDING_BAR, _BESIDE_COST_BAR = 8, 44, 24  # columns


def heading(summary: SessionSummary, session: Session | None, width: int) -> Lines:
    """Who it is and how far, and then what most needs saying."""
    left = time_left(summary)
    first, rest = headline(summary), f"  {left} left" * bool(left)
    room = max(
        _SHORTEST_BAR,
        min(_LONGEST_BUDGET_BAR, width - cells(first) - len(rest) - _BESIDE_BUDGET_BAR),
    )
    word = inert(summary.reason.partition("\n")[0])
    if session and session.warnings:
        word = style(shorten(inert(session.warnings[0]), width), fg="yellow")
    elif session and session.phase == "done" and session.verdict:
        word = shorten(inert(f"{front.recommendation(session)} {session.verdict}".strip()), width)
    elif session and session.front and not (session.validated or word or summary.state.is_active):
        word = shorten(front.PROVISIONAL, width)
    else:
        spent = f"{count(summary.spent.runs, 'run')} in {duration(summary.spent.wall_time)}"
        word = shorten(word or f"{spent}; the budget is {limits(summary.budget)}", width)
    return [f"{first}  {budget_bar(summary, room)}{rest}", word]


def points(session: Session) -> dict[str, Point]:
    return front.members(session) | ({"default": session.default} if session.default else {})


def front_rows(session: Session) -> tuple[str, dict[str, str]]:
    labelled = points(session)
    columns = [["", *labelled]]
    for objective in session.objectives:
        costs = numbers([point.costs.get(objective.name) for point in labelled.values()])
        columns.append([shorten(inert(objective.name), _HEADING_WIDTH), *costs])
    columns.append(["unsolved", *(percent(point.unsolved) for point in labelled.values())])
    head, *body = table(zip(*columns, strict=True), "<" + ">" * len(columns))
    return head, dict(zip(labelled, body, strict=True))


def point_details(session: Session, label: str | None, width: int) -> Lines:
    """Its changes, and beside them if there is room, what they bring."""
    if not (point := points(session).get(label or "")) or not (default := session.default):
        return []
    rows = [
        [
            inert(name),
            dim(inert(value_text(default.config.get(name, "inactive")))),
            "→",
            bold(inert(value_text(value))),
        ]
        for name, value in point.changes.items()
    ]
    changes = table(rows, "<><<") or ["This is the default configuration."]
    effects = _effects(session, point, default)
    arguments = [dim("Arguments  ") + inert(shlex.join(point.arguments))]
    blanks = max(len(changes), len(effects))
    sides = [side + [""] * (blanks - len(side)) for side in (changes, [GAP + e for e in effects])]
    beside = table(zip(*sides, strict=True), "<<")
    if max(map(cells, beside)) <= width:
        return paragraphs(beside, arguments)
    return paragraphs(changes, effects, arguments)


def _effects(session: Session, point: Point, default: Point) -> Lines:
    tested = bool(point.test_costs and default.test_costs)
    before, after = ((p.test_costs if tested else None) or p.costs for p in (default, point))
    rows = []
    for name in (objective.name for objective in session.objectives):
        difference = point.versus_default.get(name)
        verdict = difference.verdict if difference and difference.low is not None else ""
        word = style(verdict, fg=front.VERDICT_COLOURS.get(verdict))
        old, new = numbers([before.get(name), after.get(name)])
        ratio = after.get(name, 0) / before[name] if before.get(name, 0) > 0 else 1
        change = (
            f"{ratio - 1:+.0%}" if _LEAST_RELATIVE < abs(ratio - 1) < front.MOST_RELATIVE else ""
        )
        rows.append([inert(name), dim(old), "→", bold(new), change, word * bool(point.changes)])
    basis = count(point.test_runs, "test run") if tested else count(point.runs, "training run")
    return [*table(rows, "<><>><"), dim(f"on {basis}")]


def spending(session: Session, width: int) -> Lines:
    """Where the budget went."""
    spent, test = session.spent, session.test_spent
    others = [
        ("capped", spent.capped, spent.capped_time, "yellow"),
        ("failed", spent.failed, spent.failed_time, "red"),
        ("control", spent.control, spent.control_time, "cyan"),
    ]
    solved = spent.runs - sum(runs for _, runs, _, _ in others)
    solved_time = max(0.0, spent.target_time - sum(seconds for _, _, seconds, _ in others))
    kinds = [("solved", solved, solved_time, "green"), *others]
    rows = [["", dim("runs"), dim("target time"), "", ""]]
    for name, runs, seconds, colour in kinds:
        share = seconds / spent.target_time if spent.target_time else 0.0
        picture = bar(
            share,
            max(_SHORTEST_BAR, min(_LONGEST_SPENDING_BAR, width - _BESIDE_SPENDING_BAR)),
            colour,
        )
        rows.append([name, f"{runs:,}", duration(seconds * bool(runs)), percent(share), picture])
    rows.append(["cached", f"{spent.cached:,}", "free", "", ""])
    if test.runs:
        rows.append(["test", f"{test.runs:,}", duration(test.target_time), "", "on top"])
    return table(rows, "<>>><")


def run_rows(session: Session, runs: Sequence[Run], width: int) -> tuple[str, dict[int, str]]:
    names = [objective.name for objective in session.objectives if objective.name != "runtime"]
    rows = [
        ["RUN", "STATUS", "INSTANCE", "TIME", *(shorten(inert(n), _HEADING_WIDTH) for n in names)]
    ]
    rows += [
        [
            str(run.run),
            coloured(run.status),
            _instance(run, width),
            duration(run.runtime),
            *(number(run.metrics[name]) if name in run.metrics else "-" for name in names),
        ]
        for run in runs
    ]
    head, *body = _with_changes(table(rows, "><<>" + ">" * len(names)), runs, width)
    return head, {run.run: line for run, line in zip(runs, body, strict=True)}


def active_rows(slots: Sequence[BusySlot], width: int) -> tuple[str, dict[int, str]]:
    """By core."""
    runs = {slot.cores[0]: (slot.seconds, slot.run) for slot in slots if slot.run}
    rows = [["CORE", "INSTANCE", "   FOR"]]
    rows += [
        [str(core + 1), _instance(run, width), duration(round(seconds, 1))]
        for core, (seconds, run) in runs.items()
    ]
    head, *body = _with_changes(table(rows, "><>"), [run for _, run in runs.values()], width)
    return head, dict(zip(runs, body, strict=True))


def _instance(run: Run | ActiveRun, width: int) -> str:
    marks = "control " * (isinstance(run, Run) and run.control) + "test " * run.test
    return shorten(marks + inert(run.instance.rpartition("/")[2]), width // 3)


def _with_changes(lines: Lines, runs: Sequence[Run | ActiveRun], width: int) -> Lines:
    """A last column, which takes the room that is left."""
    room = width - cells(lines[0]) - len(GAP) - _FRAME
    column = ["CHANGES", *(changes_within(run.changes, room) for run in runs)]
    return [line + GAP + last for line, last in zip(lines, column, strict=True)]


def recommendation_lines(advice: Advice, width: int) -> Lines:
    return paragraphs(
        *(
            [*wrap(learning.explanation(each), width), bold(inert(shlex.join(each.arguments)))]
            for each in advice.recommendations
        )
    )


def quality(session: Session, width: int) -> Lines:
    """The mean cost of each way of choosing, as bars."""
    found, blocks = session.learning, []
    if found is None or not (found.validation or found.test):
        return wrap("The comparison comes once most of the budget is spent.", width)
    for title, compared in (("Cross-validated", found.validation), ("Test", found.test)):
        if compared is None:
            continue
        policies = {"model": compared.model, "best single": compared.single}
        policies["default"] = compared.default
        for objective in session.objectives:
            costs = [each.costs.get(objective.name) for each in policies.values()]
            longest = max(abs(cost or 0) for cost in costs) or 1
            rows = [
                [
                    label,
                    text,
                    bar(
                        abs(cost or 0) / longest,
                        max(_SHORTEST_BAR, width - _BESIDE_COST_BAR),
                        colour,
                    ),
                ]
                for label, cost, text, colour in zip(
                    policies, costs, numbers(costs), ("cyan", "white", "yellow"), strict=True
                )
            ]
            unsolved = ", ".join(percent(each.unsolved) for each in policies.values())
            blocks.append(
                [
                    f"{bold(title)} {objective_name(objective)}",
                    *table(rows, "<><"),
                    dim(f"{count(compared.runs, 'run')} each; unsolved {unsolved}"),
                ]
            )
    return paragraphs(*blocks, wrap(session.verdict, width))
