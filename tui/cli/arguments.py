"""Arguments and options that several commands share, with their shell completion."""

import os
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from paretune.protocol import Client, DaemonError, ErrorCode, Home, RequestError
from paretune.protocol.comparison import MOST_SIZE
from paretune.protocol.methods import MOST_CORES, MOST_ID, ListScenarios, ListSessions
from paretune.protocol.sessions import SessionList
from paretune.tui.assignments import pin
from paretune.tui.views.text import inert

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

CORES = click.IntRange(1, MOST_CORES)
COUNT = click.IntRange(1, MOST_SIZE)
ID = click.IntRange(0, MOST_ID)


def seconds(text: str) -> float:
    """The type of an option such as `--budget 2h`; click reports a ValueError as a usage error."""
    from paretune.protocol.durations import parse_duration

    return parse_duration(text)


def all_sessions() -> SessionList:
    """A home without a database has none, which takes no daemon to find out."""
    home = Home()
    if not home.database.exists():
        return SessionList([])
    with Client.connect(home) as client:
        return client.call(ListSessions())


def connect_for(session: int) -> Client:
    """A client to ask about a session, without setting any work going."""
    home = Home()
    if not home.database.exists():
        message = f"there is no session {session}: {home.folder} has none yet"
        raise RequestError(ErrorCode.NO_SUCH_SESSION, message)
    return Client.connect(home)


def _complete_session(_: click.Context, __: click.Parameter, start: str) -> "list[CompletionItem]":
    from click.shell_completion import CompletionItem

    with suppress(DaemonError, RequestError, OSError):
        return [
            CompletionItem(str(session.session), help=f"{inert(session.name)}, {session.state}")
            for session in all_sessions().sessions
            if str(session.session).startswith(start)
        ]
    return []


def _complete_scenario(_: click.Context, __: click.Parameter, start: str) -> "list[CompletionItem]":
    from click.shell_completion import CompletionItem

    bundled = []
    if "/" not in start and "." not in start:
        with suppress(DaemonError, RequestError, OSError), Client.connect() as client:
            bundled = [
                CompletionItem(scenario.name, help=scenario.description)
                for scenario in client.call(ListScenarios()).scenarios
                if scenario.name.startswith(start)
            ]
    if not bundled:
        return [CompletionItem(start, type="file")]
    # Bash offers either our words or its own files, never both.
    files = [name for name in sorted(os.listdir()) if name.startswith(start) and name[0] != "."]
    return bundled + [CompletionItem(name) for name in files if name.isprintable()]


session_argument = click.argument(
    "session", metavar="ID", type=ID, shell_complete=_complete_session
)
sessions_argument = click.argument(
    "sessions", metavar="ID...", nargs=-1, required=True, type=ID, shell_complete=_complete_session
)
scenario_argument = click.argument("scenario", shell_complete=_complete_scenario)
scenarios_argument = click.argument(
    "scenarios", metavar="SCENARIO...", nargs=-1, required=True, shell_complete=_complete_scenario
)
threads_option = click.option(
    "--threads",
    type=CORES,
    metavar="N",
    help="Give each run N threads and cores. Above 1, cutoffs and times are on the wall clock.",
)
objective_option = click.option(
    "--objective",
    "objectives",
    multiple=True,
    metavar="NAME[:STAT]",
    help="Add an objective, such as memory or memory:q90. May be repeated.",
)
fix_option = click.option(
    "--fix",
    "fixed",
    multiple=True,
    type=pin,
    metavar="NAME=VALUE",
    help="Hold a parameter at this value. May be repeated.",
)
