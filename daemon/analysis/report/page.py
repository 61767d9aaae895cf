"""Filling in the page. The template escapes everything but the plots."""

import shlex
from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from paretune.daemon.analysis.instance_costs import TOLERANCE
from paretune.daemon.analysis.report.data import ReportData
from paretune.protocol.sessions import Session


def page(data: ReportData) -> str:
    values = data._asdict() | data.plots._asdict()
    return fill("page.html", **values, command=_command(data), tolerance=TOLERANCE)


def fill(name: str, view: Session, **values: object) -> str:
    loader = FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8"))
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"number": _number, "percent": "{:.0%}".format, "shell": shlex.join}
    created = datetime.fromtimestamp(view.created, UTC).strftime("%Y-%m-%d %H:%M UTC")
    return environment.get_template(name).render(view=view, created=created, **values)


def _number(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0:.4g}"


def _command(data: ReportData) -> list[str]:
    view, budget = data.view, data.view.budget
    options = {
        "--strategy": view.strategy,
        "--seed": view.seed,
        "--cores": view.cores,
        "--budget": budget.target_time and f"{budget.target_time:.10g}",
        "--wall-time": budget.wall_time and f"{budget.wall_time:.10g}",
        "--runs": budget.runs,
    }
    if view.ask_and_tell or not (data.scenario.invocation or view.scenario):  # a program's
        return []
    words = ["paretune", *(data.scenario.invocation or ("run", view.scenario))]
    if view.kind == "evaluate":
        return [*words, f"--seed={view.seed}"]
    words += [f"{option}={value}" for option, value in options.items() if value is not None]
    words += [f"--objective={goal.name}:{goal.statistic}" for goal in view.objectives]
    return words + ["--no-test"] * (not data.scenario.test)
