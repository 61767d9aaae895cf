"""Commands that look at sessions or halt them. None of them sets runs going."""

import click

from paretune.protocol import State
from paretune.protocol.methods import (
    MOST_LISTED_RUNS,
    GetSession,
    ListRuns,
    PauseSession,
    RemoveSession,
    StopSession,
)
from paretune.protocol.runs import RunStatus
from paretune.tui.cli.arguments import all_sessions, connect_for, session_argument
from paretune.tui.cli.output import json_option, say, show
from paretune.tui.views.runs import run_details
from paretune.tui.views.sessions import details, headline, listing
from paretune.tui.views.text import count, paragraphs

_FAILURES = [status for status in RunStatus if status.is_failure]


@click.command("list")
@json_option
def list_command() -> None:
    """List all sessions.

    USED is the share of the budget, and BEST each objective's best value on the front.
    """
    found = all_sessions()
    empty = ["No sessions yet. Try: paretune run regions"]
    show(found, lambda width: listing(found.sessions, width) if found.sessions else empty)


@click.command("show")
@session_argument
@json_option
def show_command(session: int) -> None:
    """Show a session's front beside the default.

    \b
    Examples:
      paretune show 7
      paretune show 7 --json | jq '.front[0].config'
    """
    with connect_for(session) as client:
        found = client.call(GetSession(session))
    show(found, lambda width: details(found, width))
    if found.state is State.QUEUED and client.identity.dormant:
        say(f"\nIt was interrupted. Carry on with: paretune wait {session}")


@click.command("logs")
@session_argument
@click.option("--all", "everything", is_flag=True, help="Successful and capped runs too.")
@click.option(
    "--limit",
    type=click.IntRange(1, MOST_LISTED_RUNS),
    default=10,
    show_default=True,
    metavar="N",
    help=f"Show the latest N, up to {MOST_LISTED_RUNS}.",
)
@json_option
def logs_command(session: int, everything: bool, limit: int) -> None:
    """Show failed runs, and how to repeat each.

    A run has failed if it crashed, gave a wrong answer, or ran out of time or memory.

    \b
    Examples:
      paretune logs 7
      paretune logs 7 --all --limit 100 --json
    """
    request = ListRuns(session=session, statuses=[] if everything else _FAILURES, limit=limit)
    with connect_for(session) as client:
        found = client.call(request)
    total = count(found.total, "run" if everything else "failed run")
    footer = f"Session {session} has {total}"
    footer += f"; these are the latest {len(found.runs)}." if found.total > len(found.runs) else "."
    show(found, lambda w: paragraphs(*(run_details(r, w) for r in reversed(found.runs)), [footer]))


@click.command("pause")
@session_argument
@click.option("--now", is_flag=True, help="Kill runs in flight; they are repeated on resuming.")
@json_option
def pause_command(session: int, now: bool) -> None:
    """Pause a session once its runs in flight end.

    Paused time is not charged, and the session stays paused until `paretune resume`.
    """
    with connect_for(session) as client:
        if not now and (running := client.call(GetSession(session)).running):
            say(f"Waiting for {count(running, 'run')} in flight; --now would kill them.")
        paused = client.call(PauseSession(session, now))
    show(paused, lambda _: [headline(paused)])
    if paused.state is State.PAUSED:
        say(f"Carry on with: paretune resume {session}")


@click.command("stop")
@session_argument
@json_option
def stop_command(session: int) -> None:
    """End a session now, with the front found so far."""
    with connect_for(session) as client:
        stopped = client.call(StopSession(session))
    show(stopped, lambda width: details(stopped, width))


@click.command("remove")
@session_argument
@json_option
def remove_command(session: int) -> None:
    """Forget a session that is not running.

    Its runs stay in the cache, where later sessions find them.
    """
    with connect_for(session) as client:
        removal = client.call(RemoveSession(session))
    show(removal, lambda _: [f"Removed session {session}."])
