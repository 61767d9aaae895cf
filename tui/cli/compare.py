"""Commands that compare search strategies, on one scenario or several."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click
from msgspec.structs import replace

from paretune.protocol import Client, RequestError, Session, State
from paretune.protocol.comparison import APPROACHES, MOST_REPEATS, Procedure
from paretune.protocol.methods import (
    CreateSession,
    GetSession,
    RemoveSession,
    ResumeSession,
    StopSession,
)
from paretune.tui.cli.arguments import COUNT, connect_for, scenarios_argument, sessions_argument
from paretune.tui.cli.follow import follow
from paretune.tui.cli.foreground import command_prefix, foreground_client, job_key, with_key
from paretune.tui.cli.output import CommandError, json_option, say, show
from paretune.tui.cli.run import announce, create_request, session_options, start_session
from paretune.tui.following.interrupts import Interrupts
from paretune.tui.views import comparison
from paretune.tui.views.sessions import headline
from paretune.tui.views.text import inert_lines


@click.command("compare")
@scenarios_argument
@click.option(
    "--strategy",
    "strategies",
    multiple=True,
    metavar="NAME,...",
    help=f"Some of {', '.join(APPROACHES)}; by default all. May be repeated.",
)
@click.option(
    "--repeats",
    type=click.IntRange(1, MOST_REPEATS),
    metavar="N",
    help="Independent runs of each strategy; the paper has 25.",
)
@click.option(
    "--validation-size", type=COUNT, metavar="N", help="Training instances to validate on."
)
@click.option("--test-size", type=COUNT, metavar="N", help="Test instances to use; by default all.")
@click.option("--basic-runs", type=COUNT, metavar="N", help="The n of basic; else fits the budget.")
@click.option(
    "--solved-only/--count-failures",
    default=None,
    help="Leave failed runs out of the indicators, as the paper does.",
)
@session_options
@json_option
def compare_command(scenarios: tuple[str, ...], strategies: tuple[str, ...], **options: Any) -> int:
    """Compare search strategies, as the MO-ParamILS paper does.

    Each strategy searches several times, each time with the whole budget. Its fronts are merged,
    validated, tested and assessed beside the default. Each scenario is one session.

    \b
    Examples:
      paretune compare queens --repeats 3 --budget 3m
      paretune compare scenario.toml --strategy guided,focused --repeats 25
      paretune compare regions-cutoff corridors-cutoff queens
    """
    procedure = Procedure(
        strategies=[name for names in strategies for name in names.split(",")] or None,
        **{name: options.pop(name) for name in Procedure.__struct_fields__ if name in options},
    )
    first, *others = dict.fromkeys(scenarios)
    if not others:
        return start_session(kind="compare", scenario=first, procedure=procedure, **options)
    detach, foreground = options["detach"], options["foreground"]
    request = create_request(kind="compare", scenario=first, procedure=procedure, **options)
    requests = [replace(request, scenario=scenario) for scenario in [first, *others]]
    if foreground:
        job = replace(request, scenario=" ".join(map(job_key, requests)))
        with Interrupts(on_sigterm=True) as interrupts, foreground_client(job) as client:
            sessions = [client.call(with_key(each)) for each in requests]
            paretune = command_prefix(client.home)
            say(f"Look at them with: {paretune} table {_numbers(sessions)}")
            return _follow_all(client, sessions, interrupts, "the same command")
    with Client.connect() as client, Interrupts() as interrupts:
        sessions = _create_all(client, requests)
        if not detach:
            return _follow_all(client, sessions, interrupts)
    show(_as_json(sessions), lambda _: list(map(headline, sessions)))
    say(f"Follow them with: {_carry_on(sessions)}")
    return 0


@click.command("table")
@sessions_argument
@click.option("--resume", is_flag=True, help="First carry on with those that have not finished.")
@json_option
def table_command(sessions: tuple[int, ...], resume: bool) -> int:
    """Show comparisons side by side, with each strategy's mean rank.

    \b
    Examples:
      paretune table 3 4 5
      paretune table 3 4 5 --resume
    """
    with connect_for(sessions[0]) as client:
        found = [client.call(GetSession(number)) for number in dict.fromkeys(sessions)]
        for each in found:
            if each.kind != "compare":
                raise CommandError(
                    "wrong_state", f"session {each.session} is not from `paretune compare`"
                )
        if not resume:
            show(_as_json(found), lambda width: comparison.overview(found, width))
            return 0
        with Interrupts() as interrupts:
            found = [
                each if each.state is State.FINISHED else client.call(ResumeSession(each.session))
                for each in found
            ]
            return _follow_all(client, found, interrupts)


def _create_all(client: Client, requests: Sequence[CreateSession]) -> list[Session]:
    """All or none."""
    sessions: list[Session] = []
    try:
        for request in requests:
            sessions.append(client.call(request))
    except RequestError:
        for session in sessions:
            with suppress(RequestError):  # it has ended by itself
                client.call(StopSession(session.session))
            client.call(RemoveSession(session.session))
        raise
    return sessions


def _follow_all(
    client: Client, sessions: list[Session], interrupts: Interrupts, again: str = ""
) -> int:
    """They share the cores, so they end at about the same time. Returns the exit status."""
    again = again or _carry_on(sessions)
    for session in sessions:
        announce(session)
    for at, session in enumerate(sessions):
        if interrupts.terminated:  # a private daemon saves the others as it ends
            break
        if session.state.is_active:
            say(f"Following session {session.session}.")
        with Client.connect(client.home, "never") as own:  # for this session's events alone
            sessions[at] = follow(own, session, interrupts, again)
        if sessions[at].state is State.FAILED:
            say(headline(sessions[at]), *inert_lines(sessions[at].reason))
    show(_as_json(sessions), lambda width: comparison.overview(sessions, width))
    if any(each.state.is_active or each.state is State.PAUSED for each in sessions):
        say(f"\nNot all have ended. Carry on with: {again}")
        return interrupts.status
    return int(any(each.state is State.FAILED for each in sessions))


def _as_json(sessions: Sequence[Session]) -> dict[str, object]:
    return {"sessions": sessions, "mean_ranks": comparison.mean_ranks(sessions)}


def _numbers(sessions: Sequence[Session]) -> str:
    return " ".join(str(each.session) for each in sessions)


def _carry_on(sessions: Sequence[Session]) -> str:
    return f"paretune table {_numbers(sessions)} --resume"
