"""Commands for per-instance configuration."""

import math
import os
import subprocess
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from paretune.protocol import current_caller
from paretune.protocol.learning import Advice
from paretune.protocol.methods import (
    MOST_CUTOFF_SECONDS,
    MOST_SEARCH_SECONDS,
    ExportModel,
    Recommend,
)
from paretune.protocol.offline import recommend_from_file
from paretune.tui.assignments import is_whole_number, pin, weight
from paretune.tui.cli.arguments import connect_for, scenario_argument, seconds, session_argument
from paretune.tui.cli.output import JSON, CommandError, json_option, say, show
from paretune.tui.cli.run import run_options, start_session
from paretune.tui.following.interrupts import SIGNAL_STATUS
from paretune.tui.views import learning
from paretune.tui.views.text import count, inert

_MINLP_FORMATS = (".nl", ".gms", ".bar")
_MOST_EXPLANATIONS = 20
_OUTPUT = click.Path(dir_okay=False, writable=True, path_type=Path)


@click.command("learn")
@scenario_argument
@run_options
@click.option(
    "--weight",
    "weights",
    type=weight,
    multiple=True,
    metavar="NAME[=W]",
    help="With several objectives: the one to learn, or, repeated, the weight of each.",
)
@json_option
def learn_command(weights: tuple[tuple[str, float], ...], **options: Any) -> int:
    """Learn which configuration suits which instance.

    It is a session like those of `run`. Its model then serves `paretune recommend`. A scenario
    with no target is learnt from what `paretune import` has added to it.

    \b
    Examples:
      paretune learn mixed
      paretune learn scenario.toml --budget 12h --weight runtime
    """
    return start_session(kind="learn", weights=dict(weights), **options)


@click.command("recommend")
@click.argument("model", metavar="ID")
@click.argument("instances", nargs=-1, metavar="[INSTANCE]...", type=click.Path())
@click.option("--features", metavar="CSV", help="Take features from this table.")
@click.option(
    "--pin", "pins", type=pin, multiple=True, metavar="NAME=VALUE", help="Fix a parameter."
)
@click.option(
    "--constraint", "constraints", multiple=True, metavar="RULE", help='As in "a + 2*b <= 10".'
)
@click.option(
    "--solver",
    default="auto",
    metavar="NAME",
    help="auto (the default), enumerate, local, scip, or another solver that Pyomo finds.",
)
@click.option(
    "--time-limit",
    type=click.FloatRange(0, MOST_SEARCH_SECONDS, min_open=True),
    default=10.0,
    metavar="SECONDS",
    help="For each instance's search. Default: 10.",
)
@click.option("--no-fallback", is_flag=True, help="Follow the model even where it is not trusted.")
@click.option("--minlp", type=_OUTPUT, help="Write the search problem to a .nl, .gms or .bar file.")
@click.option("--run", is_flag=True, help="Run the recommendation, and exit with its status.")
@click.option(
    "--cutoff",
    type=seconds,
    metavar="TIME",
    help="What --run tells the target. Default: as learnt.",
)
@click.option("--trust", is_flag=True, help="Let a model file run its feature code or probe.")
@json_option
def recommend_command(
    model: str,
    instances: tuple[str, ...],
    pins: tuple[tuple[str, str], ...],
    constraints: tuple[str, ...],
    no_fallback: bool,
    minlp: Path | None,
    run: bool,
    trust: bool,
    **options: Any,
) -> int:
    """Print the target's arguments for new instances.

    ID is a session of `paretune learn`, or a file from `paretune model`, which needs no daemon.
    With --features and no INSTANCE, every row of the table gets a recommendation.

    \b
    Examples:
      paretune recommend 7 new.mps
      paretune recommend 7 new.mps --pin presolve=off --run
      paretune recommend 7 --features new.csv --json
      paretune recommend model.json new.mps
    """
    if not instances and not options["features"]:
        raise click.UsageError("Name instances, or give --features.")
    if minlp and minlp.suffix not in _MINLP_FORMATS:
        raise click.UsageError(f"--minlp takes a file that ends in {', '.join(_MINLP_FORMATS)}.")
    if math.isnan(options["time_limit"]):
        raise click.UsageError("--time-limit takes a number.")
    if options["cutoff"] is not None and not 0 < options["cutoff"] <= MOST_CUTOFF_SECONDS:
        raise click.UsageError(
            f"--cutoff takes a time above zero, up to {MOST_CUTOFF_SECONDS:g} s."
        )
    request = Recommend(
        instances=list(instances),
        pins=dict(pins),
        constraints=list(constraints),
        fall_back=not no_fallback,
        caller=current_caller(),
        **options,
    )
    advice = _ask(model, replace(request, minlp=minlp and minlp.suffix[1:]), trust)
    if minlp:
        minlp.write_text(advice.recommendations[0].minlp or "")
        advice.recommendations[0].minlp = None
    as_json = click.get_current_context().obj[JSON]
    if not as_json:
        _explain(advice)
    show(advice, lambda _: [] if run else learning.arguments(advice))
    return _run(advice, as_json) if run else 0


def _ask(model: str, request: Recommend, trust: bool) -> Advice:
    if is_whole_number(model):
        with connect_for(int(model)) as client:
            return client.call(replace(request, session=int(model)))
    if not os.path.exists(model):
        raise CommandError(
            "bad_input", f"{model} is neither a session's ID nor a model file", status=2
        )
    return recommend_from_file(model, request, trust=trust)


def _explain(advice: Advice) -> None:
    answers = advice.recommendations
    if len(answers) <= _MOST_EXPLANATIONS:
        say(*map(learning.explanation, answers))
    else:
        modelled, proved = (
            sum(a.source == "model" for a in answers),
            sum(a.optimal for a in answers),
        )
        say(f"{count(len(answers), 'instance')}: {modelled:,} modelled, {proved:,} proved optimal.")


def _run(advice: Advice, as_json: bool) -> int:
    """The first status that is not zero. Under --json the target's output goes to stderr."""
    if not all(each.command for each in advice.recommendations):
        raise CommandError("bad_input", "the model's scenario has no target to run", status=2)
    statuses = []
    for each in advice.recommendations:
        say(inert(each.command))
        status = subprocess.call(each.command, shell=True, stdout=2 if as_json else None)
        statuses.append(status if status >= 0 else SIGNAL_STATUS - status)
    return next(filter(None, statuses), 0)


@click.command("model")
@session_argument
@click.option("-o", "--output", type=_OUTPUT, default="model.json", help="Default: model.json.")
@click.option("--force", is_flag=True, help="Overwrite the file if it exists.")
@json_option
def model_command(session: int, output: Path, force: bool) -> None:
    """Save a learnt model as a file that recommends anywhere.

    \b
    Example:
      paretune model 7 -o model.json && paretune recommend model.json new.mps
    """
    if output.exists() and not force:
        raise CommandError("bad_input", f"{output} exists; overwrite it with --force", status=2)
    with connect_for(session) as client:
        output.write_text(client.call(ExportModel(session)).text, "utf-8")
    show({"session": session, "path": str(output)}, lambda _: [f"Wrote {inert(output)}."])
