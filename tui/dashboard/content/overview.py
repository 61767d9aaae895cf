"""Sessions and cores, a line each."""

from collections.abc import Iterable, Mapping

from click import style

from paretune.protocol.activity import Activity, BusySlot
from paretune.protocol.durations import duration
from paretune.protocol.runs import Value, value_text
from paretune.protocol.sessions import SessionSummary, State
from paretune.tui.views.sessions import activity, best
from paretune.tui.views.text import GAP, Lines, bold, cells, dim, inert, percent, shorten, table

WELCOME = [
    bold("No sessions yet."),
    "",
    f"Press {style('n', fg='yellow', bold=True)} to tune a bundled scenario, or one of your own.",
    "To describe your solver, run `paretune init` in a shell.",
]
_LEAST_PROGRESS = 0.005  # for a guess at the time left
_WIDE_SCREEN = 110  # columns, from which on a session's line has all its fields
_WIDE_BAR, _NARROW_BAR = 20, 6
_MOST_IDLE_LINES = 8


def bar(share: float, width: int, colour: str = "cyan") -> str:
    full = round(min(share, 1.0) * width)
    return style("━" * full, fg=colour) + style("─" * (width - full), fg="bright_black")


def budget_bar(session: SessionSummary, width: int) -> str:
    colour = "cyan" if session.state is State.RUNNING else "white"
    return f"{bar(session.progress, width, colour)} {percent(session.progress):>4}"


def time_left(session: SessionSummary) -> str:
    """On the clock, until the budget is spent at the pace so far."""
    if session.state is not State.RUNNING or not _LEAST_PROGRESS <= session.progress < 1:
        return ""
    return duration(max(1, round(session.spent.wall_time * (1 / session.progress - 1))))


def session_rows(sessions: Iterable[SessionSummary], width: int) -> tuple[str, dict[int, str]]:
    """Those that have not ended come first, and the newest among equals."""
    ordered = sorted(sessions, key=lambda s: (s.state.has_ended, -s.session))
    wide = width >= _WIDE_SCREEN
    rows = [["ID", "SCENARIO", "KIND", "STATE", "BUDGET", "  LEFT", "RUNS"]]
    rows += [
        [
            str(each.session),
            shorten(inert(each.name), width // 6),
            each.kind,
            activity(each),
            budget_bar(each, _WIDE_BAR if wide else _NARROW_BAR),
            time_left(each),
            f"{each.spent.runs:,}",
        ]
        for each in ordered
    ]
    lines = table(rows, "><<<<>>") if wide else table([r[:2] + r[3:-1] for r in rows], "><<<>")
    used = max(map(cells, lines))
    bests = ["BEST", *(best(s.best) or inert(s.reason.partition("\n")[0]) for s in ordered)]
    heading, *body = (
        line + " " * (used - cells(line)) + GAP + shorten(last, max(8, width - used - len(GAP)))
        for line, last in zip(lines, bests, strict=True)
    )
    return heading, {each.session: line for each, line in zip(ordered, body, strict=True)}


def core_lines(load: Activity, sessions: Mapping[int, SessionSummary], width: int) -> Lines:
    """Many idle cores share a line."""
    slots = {core: slot for slot in load.slots for core in slot.cores}
    cores = sorted({*slots, *range(load.cores if load.cores <= _MOST_IDLE_LINES else 0)})
    rows = [[dim(word) for word in ("CORE", "SESSION", "INSTANCE", "   FOR", " LIMIT")]]
    rows += [[str(core + 1), *_slot(slots.get(core), sessions, width // 5)] for core in cores]
    lines = table(rows, "><<>>")
    room = width - cells(lines[0]) - len(GAP)
    lines[0] += GAP + dim(shorten("CHANGES", room))
    for row, core in enumerate(cores, 1):
        if core in slots and (run := slots[core].run):
            lines[row] += GAP + changes_within(run.changes, room)
    if load.cores > len(cores):
        lines.append(dim(f"{load.cores - len(cores)} idle"))
    return lines


def changes_within(changes: Mapping[str, Value], room: int) -> str:
    pairs = " ".join(f"{name}={value_text(value)}" for name, value in changes.items())
    return shorten(inert(pairs) or "none", max(room, len("none")))


def _slot(slot: BusySlot | None, sessions: Mapping[int, SessionSummary], room: int) -> Lines:
    if slot is None:
        return [dim("idle"), "", "", ""]
    owner = sessions.get(slot.session)
    name = shorten(f"{owner.session} {inert(owner.name)}", room) if owner else "a trial"
    if (run := slot.run) is None:
        return [name, "", duration(slot.seconds), ""]
    instance = "test " * run.test + inert(run.instance.rpartition("/")[2])
    return [name, shorten(instance, room), duration(round(slot.seconds, 1)), duration(run.limit)]


def status(load: Activity | None, sessions: Iterable[SessionSummary], trouble: str) -> str:
    if trouble:
        gone = trouble.startswith(("no daemon is running", "the daemon has gone"))
        cause = "No daemon; w starts one." if gone else inert(trouble)
        return style(f"Reconnecting. {cause}", fg="red", bold=True)
    if load is None:
        return "Connecting..."
    states = [each.state for each in sessions]
    if load.dormant and State.QUEUED in states:
        return style(f"{states.count(State.QUEUED)} interrupted; w carries on.", fg="yellow")
    busy = sum(len(slot.cores) for slot in load.slots)
    counts = [f"{states.count(state)} {state}" for state in State if state in states]
    return dim(" · ").join([f"{busy}/{load.cores} cores busy", *counts])
