"""Comparisons of strategies: one in full, and several scenarios in one table."""

from collections.abc import Callable, Sequence
from statistics import fmean

from paretune.protocol.comparison import Approach, Assessment, Comparison, Effort, Standing
from paretune.protocol.durations import duration
from paretune.protocol.sessions import Session
from paretune.tui.views.text import (
    GAP,
    Lines,
    bold,
    cells,
    count,
    dim,
    inert,
    paragraphs,
    shorten,
    table,
    wrap,
)

INDICATORS = {"hypervolume": "Hypervolume difference", "epsilon": "Epsilon indicator"}
_NAME_WIDTH = 20
Column = dict[str, float | None]  # by approach


def plan(found: Comparison) -> str:
    limits = [
        found.target_time and duration(found.target_time),
        found.runs and count(found.runs, "run"),
    ]
    each = " or ".join(limit for limit in limits if isinstance(limit, str))
    n = f" (n = {found.basic_runs})" if found.basic_runs else ""
    names = ", ".join(name + n * (name == "basic") for name in found.strategies)
    return f"{count(found.repeats, 'repeat')} of {each} for each of {names}"


def charged(found: Comparison, width: int) -> Lines:
    """What each step was charged, cache hits included."""

    def text(effort: Effort) -> str:
        return f"{duration(effort.target_time)} in {count(effort.runs, 'run')}"

    lines = wrap(f"training {text(found.training)}", width, "Charged ")
    if done := found.assessment:
        lines += wrap(f"validation {text(done.validation)}", width, " " * 8)
        lines += wrap(f"test {text(done.test)}", width, " " * 8) if done.test_size else []
    return lines


def step_share(session: Session) -> str:
    """How far validation or the test has come."""
    if session.comparison and session.phase in ("validate", "test"):
        step = "Test" if session.phase == "test" else "Validation"
        return f"{step}: {session.comparison.checked:.0%} done"
    return ""


def findings(session: Session, width: int) -> Lines:
    if not (found := session.comparison):
        return []
    if not (done := found.assessment):
        stand = step_share(session) or f"Training: {found.trained:.0%} done"
        return wrap(f"{stand}. The tables come when all steps have ended.", width)
    failures = "are left out, except under PAR" if found.solved_only else "count at their penalty"
    legend = f"Lower is better; 0 is the best of all fronts together. Failed runs {failures}."
    dimmed = [dim(line) for line in wrap(legend, width)]
    return paragraphs(_merged(done, width), _repeats(done), dimmed)


def _merged(done: Assessment, width: int) -> Lines:
    steps = {f"Validation, {count(done.validation_size, 'instance')}": False}
    steps |= {f"Test, {count(done.test_size, 'instance')}": True} if done.test_size else {}
    blocks = [["", "", *(each.name for each in done.approaches)]]
    blocks.append(["", "size", *(str(len(each.front)) for each in done.approaches)])
    for title, tested in steps.items():
        standings = [_final(each) if tested else each.validation for each in done.approaches]
        columns = [
            ["hypervol.", *_marked([each.hypervolume for each in standings])],
            ["epsilon", *_marked([each.epsilon for each in standings])],
            ["unsolved", *(_share(each.unsolved) for each in standings)],
        ]
        blocks.append([title, *table(zip(*columns, strict=True), ">>>")])
    lines = table(zip(*blocks, strict=True), "<><<")
    if max(map(cells, lines)) > width:
        lines = paragraphs(
            *(table(zip(*blocks[:2], step, strict=True), "<><") for step in blocks[2:])
        )
    return [bold("Merged fronts"), *lines]


def _repeats(done: Assessment) -> Lines:
    where = count(done.repeat_size, "test instance" if done.test_size else "validation instance")
    rows = [["", "tried", "hypervol.", "quartiles", "epsilon", "quartiles"]]
    for each in done.approaches:
        rows.append([each.name, f"{each.configurations:,.0f}"])
        for name in INDICATORS:
            low, median, high = (getattr(quartile, name) for quartile in each.quartiles)
            rows[-1] += [_value(median), dim(f"{low:.3f}-{high:.3f}") * (len(each.repeats) > 1)]
    return [f"{bold('Median repeat')}, on {where}", *table(rows, "<>><><")]


def _final(approach: Approach) -> Standing:
    return approach.test or approach.validation


def _value(value: float | None) -> str:
    return "-" if value is None else f"{value:.2e}"


def _marked(values: Sequence[float | None]) -> Lines:
    least = min((value for value in values if value is not None), default=None)
    return [bold(f"*{_value(v)}") if v is not None and v == least else _value(v) for v in values]


def _share(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _columns(sessions: Sequence[Session], read: Callable[[Approach], float | None]) -> list[Column]:
    found = (session.comparison and session.comparison.assessment for session in sessions)
    return [{each.name: read(each) for each in done.approaches} if done else {} for done in found]


def _indicator(sessions: Sequence[Session], name: str) -> list[Column]:
    return _columns(sessions, lambda each: getattr(_final(each), name))


def mean_ranks(sessions: Sequence[Session]) -> dict[str, dict[str, float]]:
    """By indicator, among the approaches that every assessed session has. Ties share a rank."""
    ranks = {}
    for indicator in INDICATORS:
        columns = [column for column in _indicator(sessions, indicator) if column]
        names = [name for name in next(iter(columns), {}) if all(name in c for c in columns)]
        values = [[column[name] or 0.0 for name in names] for column in columns]
        ranks[indicator] = {
            name: fmean(sorted(row).index(row[at]) + (row.count(row[at]) + 1) / 2 for row in values)
            for at, name in enumerate(names)
        }
    return ranks


def overview(sessions: Sequence[Session], width: int) -> Lines:
    """The paper's Tables 3 and 4, with a column for each scenario."""
    ranks, blocks = mean_ranks(sessions), []

    def block(
        title: str, columns: list[Column], form: Callable[[list[float | None]], Lines]
    ) -> Lines:
        return _across(title, sessions, columns, form, {}, width)

    for name, title in INDICATORS.items():
        columns = _indicator(sessions, name)
        blocks.append(
            _across(f"{title} of the merged fronts", sessions, columns, _marked, ranks[name], width)
        )
    medians = _columns(sessions, lambda each: each.quartiles[1].hypervolume)
    blocks.append(block("Hypervolume difference of the median repeat", medians, _marked))
    validated = _columns(sessions, lambda each: each.validation.unsolved)
    tested = _columns(sessions, lambda each: each.test.unsolved if each.test else None)
    for title, shares in ("Unsolved in validation", validated), ("Unsolved in the test", tested):
        blocks.append(block(title, shares, lambda values: list(map(_share, values))))
    tried = _columns(sessions, lambda each: each.configurations)
    blocks.append(block("Configurations tried in a repeat", tried, _whole))
    verdicts = [
        wrap(f"{each.name} (session {each.session}): {each.verdict or each.state.value}", width)
        for each in sessions
    ]
    return paragraphs(*blocks, *verdicts)


def _whole(values: list[float | None]) -> Lines:
    return ["-" if value is None else f"{value:,.0f}" for value in values]


def _across(
    title: str,
    sessions: Sequence[Session],
    columns: list[Column],
    form: Callable[[list[float | None]], Lines],
    ranks: dict[str, float],
    width: int,
) -> Lines:
    """Columns that do not fit go into a further table below."""
    if all(value is None for column in columns for value in column.values()):
        return []
    names = list(dict.fromkeys(name for column in columns for name in column))
    texts = [
        [shorten(inert(session.name), _NAME_WIDTH), *form([column.get(name) for name in names])]
        for session, column in zip(sessions, columns, strict=True)
    ]
    if ranks:
        texts.append(["mean rank", *(f"{ranks[n]:.2f}" if n in ranks else "-" for n in names)])
    parts = [[["", *names]]]
    for text in texts:
        needed = sum(max(map(cells, column)) + len(GAP) for column in [*parts[-1], text])
        if needed - len(GAP) > width and len(parts[-1]) > 1:
            parts.append([["", *names]])
        parts[-1].append(text)
    tables = (table(zip(*part, strict=True), "<" + ">" * len(part)) for part in parts)
    return [bold(title), *paragraphs(*tables)]
