"""The command that imports runs made elsewhere."""

import os

import click

from paretune.protocol import Client, current_caller
from paretune.protocol.imports import Imported
from paretune.protocol.methods import ImportRuns
from paretune.tui.cli.arguments import scenario_argument
from paretune.tui.cli.output import json_option, show
from paretune.tui.views.text import Lines, count, notes


@click.command("import")
@scenario_argument
@click.argument("table", metavar="RUNS.csv", required=False, type=click.Path(dir_okay=False))
@click.option("--forget", is_flag=True, help="Drop the runs that were imported before.")
@json_option
def import_command(scenario: str, table: str | None, forget: bool) -> None:
    """Add runs made elsewhere, for `run` and `learn` to start from.

    The table has a row for each run, and columns named after the parameters, the objectives and
    `instance`, with `status` if some failed. The runs.csv of `paretune export` and Optuna's
    trials_dataframe are read as they are. Imported runs steer; they never count as a result.

    \b
    Examples:
      paretune import scenario.toml runs.csv
      paretune import scenario.toml --forget
    """
    if not (table or forget):
        raise click.UsageError("Missing argument 'RUNS.csv'.")
    path = os.path.abspath(table) if table else None
    request = ImportRuns(scenario=scenario, table=path, forget=forget, caller=current_caller())
    with Client.connect() as client:
        done = client.call(request)
    show(done, lambda width: _outcome(done, bool(table), forget) + notes(done.notes, width))


def _outcome(done: Imported, has_table: bool, forget: bool) -> Lines:
    lines = [f"Forgot {count(done.forgotten, 'imported run')}."] * forget
    if has_table:
        lines.append(
            f"Imported {count(done.added, 'run')}; the scenario has {done.total:,} in all."
        )
    if done.known:
        lines.append(f"Left out {count(done.known, 'row')} that had been imported before.")
    if done.skipped:
        lines.append(f"Left out {count(done.skipped, 'row')} of unfinished trials or control runs.")
    return lines
