"""A choice and an explanation as text."""

from itertools import islice, zip_longest

from paretune.protocol.decisions import (
    Ablation,
    Choice,
    Explanation,
    Hazard,
    Importance,
    Regression,
)
from paretune.protocol.durations import duration
from paretune.tui.views.front import settings
from paretune.tui.views.text import (
    Lines,
    bold,
    cells,
    count,
    dim,
    inert,
    notes,
    number,
    numbers,
    paragraphs,
    percent,
    table,
    wrap,
)

_RANKS_SHOWN = 8
_BAR_WIDTH = 20


def choice_details(choice: Choice, width: int) -> Lines:
    point = choice.point
    lines = wrap(
        choice.reason,
        width,
        bold(
            f"Member {choice.member}: "
            if choice.member
            else f"With {count(len(choice.point.changes), 'change')}: "
            if choice.point.changes
            else "The default: "
        ),
    )
    for label, costs in (("Training  ", point.costs), ("Test      ", point.test_costs)):
        if costs:
            lines += wrap(
                ", ".join(f"{n} {number(cost)}" for n, cost in costs.items()), width, label
            )
    against = []
    if not point.changes:
        against = ["It is the default."]
    elif found := choice.regressions:
        where = count(found[0].instances, f"{choice.compared_on} instance")
        against = [f"{bold('Against the default')} on {where}"]
        column = max(cells(inert(each.objective)) for each in found) + 2
        for each in found:
            against += wrap(_regression(each), width, inert(each.objective).ljust(column))
        if lost := found[0].newly_unsolved:
            against.append(f"It fails on {count(lost, 'instance')} that the default solves.")
    return [*paragraphs(lines, against, notes(choice.notices, width)), ""]


def _regression(found: Regression) -> str:
    text = f"better on {found.better}, worse on {found.worse}"
    if not found.worse:
        return text
    return (
        f"{text}: typically by {number(found.typical_loss)}, at most by {number(found.worst_loss)}"
        f" (on {inert(found.worst_instance)}, where the default has {number(found.worst_default)})"
    )


def explanation_details(explanation: Explanation, width: int) -> Lines:
    return paragraphs(
        *map(_importance, explanation.importance),
        [dim(f"Shares of the explained variation in {count(explanation.runs, 'run')}.")],
        _failure_correlates(explanation.hazards),
        _ablation(explanation.ablation, width) if explanation.ablation else [],
        notes(explanation.notices, width),
    )


def _importance(found: Importance) -> Lines:
    title = bold(f"What matters for {inert(found.objective)}")
    if not found.shares:
        return [title, "No parameter was seen to move it."]
    rows = [
        (inert(name), percent(share), "█" * round(_BAR_WIDTH * share))
        for name, share in islice(found.shares.items(), _RANKS_SHOWN)
    ]
    return [f"{title} {dim(f'(R² {found.explained:.2f})')}", *table(rows, "<><")]


def _failure_correlates(hazards: list[Hazard]) -> Lines:
    rows = [
        (
            inert(f"{each.parameter}={each.value}"),
            each.status.value,
            f"in {percent(each.rate)} of {count(each.runs, 'run')},"
            f" against {percent(each.rate_otherwise)} of the others",
        )
        for each in hazards
    ]
    return [bold("Values that go with failures"), *table(rows, "<<<")] if rows else []


def _ablation(path: Ablation, width: int) -> Lines:
    names = list(path.steps[0].costs)
    columns = [numbers([step.costs[name] for step in path.steps]) for name in names]
    rows = [("", *map(inert, names), "gain")]
    for step, *costs in zip(path.steps, *columns, strict=True):
        changes = settings(step.changes, width // 2) or ["default"]
        figures = ([figure] for figure in (*costs, f"{step.gain:.0%}"))
        rows += zip_longest(changes, *figures, fillvalue="")
    title = bold(f"From the default to member {path.member}")
    kept = f"The gain is kept with {len(path.changes)} of its {count(path.changed, 'change')}:"
    cost = f"This took {count(path.spent.runs, 'new run')} and {duration(path.spent.target_time)}"
    cost += " of target time, apart from the session's budget."
    if not path.complete:
        cost += (
            " Its own budget ended first, so fewer changes may do: try a larger --budget or --runs."
        )
    return paragraphs(
        [
            f"{title}, {count(path.runs, 'training run')} each",
            *table(rows, "<" + ">" * len(rows[0])),
        ],
        [bold(kept), *settings(path.changes, width)],
        wrap(cost, width),
    )
