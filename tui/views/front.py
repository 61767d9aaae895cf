"""A session's front beside its default: costs, differences and changed parameters."""

import shlex
import textwrap
from collections.abc import Mapping, Sequence
from itertools import zip_longest

from click import style

from paretune.protocol.runs import Value, same_config, value_text
from paretune.protocol.sessions import Costs, Difference, ObjectiveInfo, Point, Session
from paretune.tui.views.text import (
    GAP,
    Lines,
    bold,
    cells,
    count,
    dim,
    hang,
    inert,
    number,
    numbers,
    paragraphs,
    percent,
    shorten,
    table,
)

VERDICT_COLOURS = {"better": "green", "worse": "red"}
PROVISIONAL = "This front is provisional: it has not been validated."
_LABEL_AND_UNSOLVED = len("default") + len("  unsolved")
LONGEST_HEADING, _SHORTEST_HEADING = 16, 8  # a longer name is folded
_LEAST_NAME_WIDTH = 12
_LEAST_RELATIVE, MOST_RELATIVE = 1e-4, 100  # differences that are also shown as a percentage


def members(session: Session) -> dict[str, Point]:
    """The front's points by the labels that every table uses."""
    return {inert(point.name) or f"#{rank}": point for rank, point in enumerate(session.front, 1)}


def recommendation(session: Session) -> str:
    """Names what plain `pick` gives."""
    if not (chosen := session.recommended):
        return ""
    labels = (
        k for k, point in members(session).items() if same_config(point.config, chosen.config)
    )
    name = next(labels, "") if chosen.changes else "the default"
    unproven = ", which is not shown to beat the default" * bool(
        chosen.changes and not chosen.beats_default
    )
    return f"Recommended{' so far' * (not session.validated)}: {name}{unproven}."


def cost_tables(session: Session, width: int) -> Lines:
    """Training and test costs: side by side if they fit, or else one under the other."""
    points = ({"default": session.default} if session.default else {}) | members(session)
    if not points:
        return []
    rows, objectives = list(points.values()), session.objectives
    fold = min(
        LONGEST_HEADING,
        max(_SHORTEST_HEADING, (width - _LABEL_AND_UNSOLVED) // len(objectives) - len(GAP)),
    )
    training = [(point.costs, point.unsolved, point.runs) for point in rows]
    blocks = [
        cost_block(
            "Fresh runs" if session.kind == "evaluate" else "Training", objectives, training, fold
        )
    ]
    if any(point.test_costs for point in rows):
        test = [(point.test_costs or {}, point.test_unsolved, point.test_runs) for point in rows]
        blocks.append(cost_block("Test", objectives, test, fold))
    labels = [""] * (len(blocks[0]) - len(points)) + list(points)
    apart = [blocks[0], *([GAP + line for line in block] for block in blocks[1:])]
    beside = table(zip(labels, *apart, strict=True), "<<<")
    if max(map(cells, beside)) <= width:
        return beside
    return paragraphs(*(table(zip(labels, block, strict=True), "<<") for block in blocks))


def cost_block(
    title: str,
    objectives: Sequence[ObjectiveInfo],
    rows: Sequence[tuple[Costs, float | None, int]],
    fold: int,
) -> Lines:
    names = zip_longest(
        *(_fold(inert(o.name), fold) for o in objectives), ["unsolved"], fillvalue=""
    )
    statistics = [dim(("max " if o.maximize else "") + o.statistic) for o in objectives]
    columns = [numbers([costs.get(o.name) for costs, _, _ in rows]) for o in objectives]
    columns.append([_unsolved(share) for _, share, _ in rows])
    lines = table([*names, statistics, *zip(*columns, strict=True)], ">" * len(columns))
    runs = sorted({runs for _, _, runs in rows if runs}) or [0]
    each = count(runs[-1], "run") if len(runs) == 1 else f"{runs[0]:,}-{runs[-1]:,} runs"
    return [f"{bold(title)}, {each} each", *lines]


def _fold(name: str, width: int) -> Lines:
    """Broken after underscores where it can be."""
    if len(name) <= width:
        return [name]
    lines = textwrap.wrap(name.replace("_", "_\v"), width, replace_whitespace=False)
    return [line.replace("\v", "") for line in lines]


def _unsolved(share: float | None) -> str:
    if share is None:
        return "-"
    return style(percent(share), fg="yellow") if share else percent(share)


def differences(session: Session, width: int) -> Lines:
    """A line for each member and objective, so that any number of objectives fits."""
    if not session.default:
        return []
    tested = bool(session.default.test_costs)
    baseline = session.default.test_costs or session.default.costs
    rows = []
    for label, point in members(session).items():
        if same_config(point.config, session.default.config):
            continue
        for row, (name, difference) in enumerate(point.versus_default.items()):
            described = _difference(difference, baseline.get(name, 0.0))
            rows.append(["" if row else label, inert(name), *described])
    if not rows:
        return []
    excess = max(map(cells, table(rows, "<<>><<"))) - width
    room = max(_LEAST_NAME_WIDTH, max(len(name) for _, name, *_ in rows) - excess)
    rows = [[label, shorten(name, room), *rest] for label, name, *rest in rows]
    where = "test" if tested else "these" if session.kind == "evaluate" else "training"
    title = f"{bold('Difference from the default')} on {where} instances"
    title += ", with its 95% interval" * session.validated
    return [title, *table(rows, "<<>><<")]


def _difference(difference: Difference, baseline: float) -> Lines:
    change, low, high = difference.difference, difference.low, difference.high
    relative = change / abs(baseline) if baseline else 0.0
    interval = "too few runs"
    if low is not None and high is not None:
        interval = f"[{number(low, sign='+')}, {number(high, sign='+')}]"
    return [
        number(change, sign="+"),
        f"{number(100 * relative, 2, '+')}%"
        if _LEAST_RELATIVE <= abs(relative) < MOST_RELATIVE
        else "",
        interval,
        style(difference.verdict, fg=VERDICT_COLOURS.get(difference.verdict)),
    ]


def changes(session: Session, width: int) -> Lines:
    """What each member sets differently."""
    points = members(session)
    if not points:
        return []
    lines = [bold("Changes from the default")]
    indent = max(map(len, points)) + len(GAP)
    for label, point in points.items():
        changed = settings(point.changes, width - indent) or ["none: this is the default"]
        lines += hang(label.ljust(indent), changed)
    return lines


def alternatives(session: Session) -> Lines:
    """The trade-off between the number of changes and the costs."""
    if not (session.alternatives and session.default):
        return []
    labelled = [("default", session.default), *members(session).items()]
    labelled += [("", point) for point in session.alternatives]
    labelled.sort(key=lambda pair: len(pair[1].changes))
    columns = [numbers([point.costs[o.name] for _, point in labelled]) for o in session.objectives]
    rows = [["", "changes", *(inert(o.name) for o in session.objectives)]]
    for (label, point), *costs in zip(labelled, *columns, strict=True):
        rows.append([label, str(len(point.changes)), *costs])
    title = f"{bold('Changes against training costs')}; see `pick --max-changes N`"
    return [title, *table(rows, "<" + ">" * (1 + len(columns)))]


def settings(config: Mapping[str, Value], width: int) -> Lines:
    """`name=value` pairs, folded only between pairs."""
    lines: Lines = []
    for name, value in config.items():
        pair = inert(f"{name}={shlex.quote(value_text(value))}")
        if lines and cells(lines[-1] + GAP + pair) <= width:
            lines[-1] += GAP + pair
        else:
            lines.append(pair)
    return lines
