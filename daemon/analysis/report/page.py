"""Filling in the page. The template escapes everything but the plots."""

import shlex
from datetime import UTC, datetime
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from paretune.daemon.analysis.instance_costs import TOLERANCE
from paretune.daemon.analysis.report.data import ReportData
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.sessions import Session


def page(data: ReportData) -> str:
    values = data._asdict() | data.plots._asdict()
    return fill(
        "page.html", **values, command=command_for(data.view, data.scenario), tolerance=TOLERANCE
    )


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


def command_for(view: Session, scenario: Scenario) -> list[str]:
    budget, verb = view.budget, "learn" if view.kind == "learn" else "run"
    options = {
        "--strategy": view.strategy,
        "--seed": view.seed,
        "--cores": view.cores,
        "--budget": budget.target_time and f"{budget.target_time:.10g}",
        "--wall-time": budget.wall_time and f"{budget.wall_time:.10g}",
        "--runs": budget.runs,
    }
    if view.ask_and_tell or not (scenario.invocation or view.scenario):  # a program's
        return []
    words = ["paretune", *(scenario.invocation or (verb, view.scenario))]
    if view.kind == "evaluate":
        return [*words, f"--seed={view.seed}"]
    words += [f"{option}={value}" for option, value in options.items() if value is not None]
    words += [f"--objective={goal.name}:{goal.statistic}" for goal in view.objectives]
    if view.learning and len(view.objectives) > 1:
        words += [
            f"--weight={name}={weight:.10g}" for name, weight in view.learning.weights.items()
        ]
    return words + ["--no-test"] * (not scenario.test)
