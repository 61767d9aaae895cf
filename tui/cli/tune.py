"""Tuning a known solver on model files, with no scenario."""

import os
from typing import Any

import click

from paretune.protocol.methods import Models, ParameterFile
from paretune.tui.cli.arguments import seconds
from paretune.tui.cli.output import json_option
from paretune.tui.cli.run import run_options, start_session


@click.command("tune")
@click.argument(
    "files", metavar="FILE_OR_FOLDER...", nargs=-1, required=True, type=click.Path(readable=False)
)
@click.option("--solver", metavar="NAME", help="One of `paretune solvers`. Else the files tell.")
@click.option("--cutoff", type=seconds, metavar="TIME", help="For one run. Else it is chosen.")
@click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    metavar="FILE",
    help="Write the solver's parameter file.",
)
@click.option("--force", is_flag=True, help="Replace that file if it exists.")
@run_options
@json_option
def tune_command(
    files: tuple[str, ...],
    solver: str | None,
    cutoff: float | None,
    output: str | None,
    force: bool,
    **options: Any,
) -> int:
    """Make a known solver faster on your models.

    It times the default, chooses a cutoff, tunes, and judges the result on unused seeds or on
    models that it held out. Without a budget it spends about 50 solves, and an hour at most.

    \b
    Examples:
      paretune tune model.mps -o highs.opt
      paretune tune models/ --solver scip --budget 2h -o scip.set --detach
    """
    return start_session(
        models=Models([os.path.abspath(file) for file in files], solver, cutoff),
        output=ParameterFile(os.path.abspath(output), force) if output else None,
        **options,
    )
