"""Single runs, and the report on a scenario that was tried."""

from click import style

from paretune.protocol.durations import duration
from paretune.protocol.runs import Run, RunStatus
from paretune.protocol.scenarios import NO_CUTOFF, CheckReport, ScenarioInfo, SpaceInfo
from paretune.tui.views.front import settings
from paretune.tui.views.sessions import limits
from paretune.tui.views.text import (
    Lines,
    bold,
    count,
    dim,
    hang,
    inert,
    inert_lines,
    notes,
    number,
    paragraphs,
    wrap,
)

_LABEL_WIDTH = len("Objectives  ")
_COLOURS = {RunStatus.SUCCESS: "green", RunStatus.CAPPED: "yellow"}
_OUTPUT_LINES = 20
_METRIC_DIGITS, _ANSWER_DIGITS = 6, 10


def _label(word: str) -> str:
    return word.ljust(_LABEL_WIDTH)


def coloured(status: RunStatus) -> str:
    return style(status.value, fg=_COLOURS.get(status, "red"))


def run_details(run: Run, width: int, title: str = "") -> Lines:
    """What ran and how it ended. The command stays on one line, to be copied."""
    kind = "Control run" if run.control else "Test run" if run.test else "Run"
    title = title or f"{kind} {run.run}"
    read = {name: number(value, _METRIC_DIGITS) for name, value in run.metrics.items()}
    if run.answer is not None:
        read["answer"] = (
            run.answer if isinstance(run.answer, str) else number(run.answer, _ANSWER_DIGITS)
        )
    lines = [
        f"{bold(title)}: {coloured(run.status)} after {duration(run.runtime)}"
        + ", stopped at the cutoff" * (run.stopped and run.status is RunStatus.SUCCESS),
        *wrap(run.cause, width, _label("Cause")),
        f"{_label('Instance')}{inert(run.instance)} (seed {run.seed})",
        *hang(_label("Changes"), settings(run.changes, width - _LABEL_WIDTH)),
        *hang(_label("Metrics"), settings(read, width - _LABEL_WIDTH)),
    ]
    if run.curve:
        first, last = (duration(run.curve[at]["runtime"]) for at in (0, -1))
        names = ", ".join(name for name in run.curve[-1] if name not in ("runtime", "wall_time"))
        points = f"{count(len(run.curve), 'point')} of {names}, from {first} to {last}"
        lines += wrap(points, width, _label("Progress"))
    if run.folder:
        lines.append(_label("Folder") + inert(run.folder))
    if run.command:
        lines += hang(_label("Command"), inert_lines(run.command))
    else:
        lines += hang(_label("Config"), settings(run.config, width - _LABEL_WIDTH))
    lines += _output("Stdout", run.stdout) + _output("Stderr", run.stderr)
    for file in run.files:
        lines.append(f"{_label('File')}$TMPDIR/{inert(file.name)} ({count(file.size, 'byte')})")
        lines += _output("", file.end)
    if run.files:
        lines += wrap(
            "The command above makes these files again, and keeps them.", width, _label("")
        )
    return lines


def _output(name: str, text: str) -> Lines:
    lines = inert_lines(text) if text.strip() else []
    shown = [dim("| ") + line for line in lines[-_OUTPUT_LINES:]]
    if hidden := len(lines) - len(shown):
        shown.insert(0, dim(f"({count(hidden, 'earlier line')} in --json)"))
    return hang(_label(name), shown)


def check_report(report: CheckReport, width: int) -> Lines:
    facts = _space_facts(report.space)
    if report.scenario:
        facts = {"Scenario": report.scenario.name} | facts | _scenario_facts(report.scenario)
    lines = [line for name, fact in facts.items() for line in wrap(fact, width, _label(name))]
    if not report.scenario:
        lines += hang(_label("Defaults"), settings(report.space.defaults, width - _LABEL_WIDTH))
    return paragraphs(
        lines,
        run_details(report.trial, width, "Trial of the default") if report.trial else [],
        notes(report.notes, width),
    )


def _space_facts(space: SpaceInfo) -> dict[str, str]:
    return {
        "Space": f"{count(space.parameters, 'parameter')}, {space.conditional_parameters} "
        f"conditional, {count(space.forbidden_clauses, 'forbidden clause')} ({space.dialect})"
    }


def _scenario_facts(scenario: ScenarioInfo) -> dict[str, str]:
    objectives = (
        f"{o.name} ({o.statistic}{', maximised' if o.maximize else ''})"
        for o in scenario.objectives
    )
    return {
        "Objectives": ", ".join(objectives),
        "Instances": f"{scenario.train_instances:,} training, {scenario.test_instances:,} test",
        "Cutoff": f"{duration(scenario.cutoff)} a run" if scenario.cutoff < NO_CUTOFF else "none",
        "Budget": limits(scenario.budget),
    }
