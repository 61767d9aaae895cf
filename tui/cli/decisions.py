"""Commands that turn a front into a decision."""

import os
import sys
from pathlib import Path
from typing import Literal, get_args

import click

from paretune.protocol import Budget
from paretune.protocol.decisions import Format
from paretune.protocol.methods import Explain, ExportSession, Pick, ReportSession
from paretune.tui.cli.arguments import COUNT, connect_for, seconds, session_argument
from paretune.tui.cli.output import CommandError, json_option, say, show
from paretune.tui.views.decisions import choice_details, explanation_details
from paretune.tui.views.text import count, inert, inert_lines, screen_width

_force_option = click.option("--force", is_flag=True, help="Replace files that exist.")


@click.command("pick")
@session_argument
@click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="LIMIT",
    help="Such as 'memory<=500', in quotes. May be repeated.",
)
@click.option(
    "--best", metavar="OBJECTIVE", help="The configuration that is best in this objective."
)
@click.option("--member", type=COUNT, metavar="N", help="Configuration #N of the front.")
@click.option("--max-changes", type=click.IntRange(0), metavar="N", help="With at most N changes.")
@click.option("--knee", is_flag=True, help="The member that gives up least in its worst objective.")
@click.option(
    "--format",
    "form",
    type=click.Choice(get_args(Format)),
    default="arguments",
    show_default=True,
    help="`options` is the solver's own option file.",
)
@json_option
def pick_command(
    session: int,
    limits: tuple[str, ...],
    best: str | None,
    member: int | None,
    max_changes: int | None,
    knee: bool,
    form: Format,
) -> None:
    """Choose one configuration from the front.

    Without options it is the recommendation: a member that beats the default, or else the
    default. The configuration goes to stdout, and how it compares with the default to stderr.

    \b
    Examples:
      paretune pick 7
      paretune pick 7 --limit 'memory<=500' --best runtime
      paretune pick 7 --format options > highs.opt
    """
    request = Pick(
        session=session,
        limits=list(limits),
        best=best,
        member=member,
        knee=knee,
        max_changes=max_changes,
        format=form,
    )
    with connect_for(session) as client:
        choice = client.call(request)
    say(*choice_details(choice, screen_width()))
    for_a_person = sys.stdout.isatty()
    show(choice, lambda _: inert_lines(choice.text) if for_a_person else [choice.text])


@click.command("explain")
@session_argument
@click.option("--member", type=COUNT, metavar="N", help="Where the path leads; else the pick.")
@click.option("--budget", type=seconds, metavar="TIME", help="Target time for the path's runs.")
@click.option("--runs", type=COUNT, metavar="N", help="Number of runs for the path.")
@click.option("--no-runs", is_flag=True, help="Leave out the path, and run nothing.")
@json_option
def explain_command(
    session: int, member: int | None, budget: float | None, runs: int | None, no_runs: bool
) -> None:
    """Show which parameters matter, and the fewest changes that keep the gain.

    The path from the default takes new runs, by default up to a quarter of what the session
    spent. They are cached, and not charged to the session.

    \b
    Examples:
      paretune explain 7
      paretune explain 7 --member 2 --budget 10m
      paretune explain 7 --no-runs
    """
    limits = Budget(target_time=budget, runs=runs)
    request = Explain(session=session, member=member, runs=not no_runs, budget=limits)
    with connect_for(session) as client:
        if not no_runs:
            say("Studying the runs, then making more. Ctrl-C stops; --no-runs makes none.")
        explanation = client.call(request)
    show(explanation, lambda width: explanation_details(explanation, width))


@click.command("export")
@session_argument
@click.option("-o", "--output", type=click.Path(), metavar="FOLDER", help="By default session-ID.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["csv", "json", "both"]),
    default="both",
    show_default=True,
)
@_force_option
@json_option
def export_command(
    session: int, output: str | None, form: Literal["csv", "json", "both"], force: bool
) -> None:
    """Write the front, the trajectory and the runs as CSV and JSON."""
    folder = os.path.abspath(output or f"session-{session}")
    request = ExportSession(session=session, folder=folder, format=form, overwrite=force)
    with connect_for(session) as client:
        export = client.call(request)
    show(export, lambda _: [inert(os.path.relpath(file)) for file in export.files])
    say(f"Exported {count(export.runs, 'run')}.")


@click.command("report")
@session_argument
@click.option(
    "-o", "--output", type=click.Path(), metavar="FILE", help="By default session-ID.html."
)
@_force_option
@json_option
def report_command(session: int, output: str | None, force: bool) -> None:
    """Write one HTML page about a session, which works offline.

    It makes no runs, and shows the path of the latest `paretune explain` if there was one.
    """
    path = Path(output or f"session-{session}.html")
    if path.exists() and not force:
        raise CommandError(
            "bad_input", f"{path} exists; choose another file, or pass --force", status=2
        )
    with connect_for(session) as client:
        page = client.call(ReportSession(session))
    path.write_text(page.html, "utf-8")
    show({"session": session, "file": os.path.abspath(path)}, lambda _: [inert(path)])
