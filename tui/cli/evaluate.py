"""Running given configurations beside the default."""

import os
from typing import Any

import click

from paretune.protocol import current_caller
from paretune.protocol.methods import MOST_ID, CreateSession, Evaluation
from paretune.tui.cli.arguments import COUNT, scenario_argument
from paretune.tui.cli.output import json_option
from paretune.tui.cli.run import placing_options, submit


@click.command("evaluate")
@scenario_argument
@click.argument("further", nargs=-1, metavar="[--config C...]")
@click.option(
    "--config",
    "configs",
    multiple=True,
    metavar="C...",
    help="A member's number, or a file: a list of configurations, or the solver's own.",
)
@click.option("--instances", metavar="PATH", help="A folder, model or list of instances.")
@click.option("--seeds", type=COUNT, metavar="N", help="For each instance. Default: for 10 runs.")
@placing_options
@json_option
def evaluate_command(
    scenario: str,
    further: tuple[str, ...],
    configs: tuple[str, ...],
    instances: str | None,
    seeds: int | None,
    detach: bool,
    foreground: bool,
    **options: Any,
) -> int:
    """Compare given configurations with the default.

    SCENARIO may also be a session's ID, whose recommendation is taken if there is no --config.
    They run on fresh seeds, and on the test instances if there are any.

    \b
    Examples:
      paretune evaluate 7 --instances next-week/
      paretune evaluate 7 --config 1 mine.opt --seeds 20
      paretune evaluate scenario.toml --config candidates.csv
    """
    if further and not configs:
        raise click.UsageError(f"Put --config before {further[0]!r}.")
    is_session = scenario.isdecimal() and not os.path.isfile(scenario)
    evaluation = Evaluation(
        session=min(int(scenario), MOST_ID) if is_session else None,
        configs=[*configs, *further],
        instances=instances,
        seeds=seeds,
    )
    request = CreateSession(
        kind="evaluate",
        scenario="" if is_session else scenario,
        evaluation=evaluation,
        caller=current_caller(),
        **options,
    )
    return submit(request, detach=detach, foreground=foreground)
