"""Commands that set a session going and follow it to its end."""

from collections.abc import Callable
from typing import Any

import click

from paretune.protocol import Budget, Client, Session, State, current_caller
from paretune.protocol.methods import (
    MOST_ID,
    CreateSession,
    GetInfo,
    GetSession,
    ResumeSession,
    WaitSession,
)
from paretune.tui.cli.arguments import (
    CORES,
    ID,
    connect_for,
    fix_option,
    objective_option,
    scenario_argument,
    seconds,
    session_argument,
    threads_option,
)
from paretune.tui.cli.follow import follow
from paretune.tui.cli.foreground import command_prefix, foreground_client, with_key
from paretune.tui.cli.output import json_option, say, show
from paretune.tui.following.interrupts import Interrupts
from paretune.tui.views.comparison import plan
from paretune.tui.views.sessions import details, headline, limits
from paretune.tui.views.text import count, inert, notes, screen_width

_RUNS = click.IntRange(1, MOST_ID + 1)
_detach_option = click.option(
    "--detach", is_flag=True, help="Return at once and leave the session to the daemon."
)
_strategy_option = click.option(
    "--strategy",
    type=str.lower,
    metavar="NAME",
    help="For run: guided (the default), focused, basic or random. "
    "For learn: steered (the default), uniform or paper.",
)
_cores_option = click.option("--cores", type=CORES, metavar="N", help="Use at most N cores.")
_seed_option = click.option("--seed", type=ID, default=1, metavar="N", help="Default: 1.")
_foreground_option = click.option(
    "--foreground",
    is_flag=True,
    help="Keep a private daemon inside this command, for batch jobs and CI. "
    "SIGTERM saves, and the same command carries on.",
)
_RUN_OPTIONS = (
    _cores_option,
    threads_option,
    _seed_option,
    click.option(
        "--budget", type=seconds, metavar="TIME", help="Target time, as in 90s, 10m or 2h."
    ),
    click.option("--wall-time", type=seconds, metavar="TIME", help="Time on the clock."),
    click.option("--runs", type=_RUNS, metavar="N", help="Number of target runs."),
    objective_option,
    fix_option,
    click.option("--no-test", is_flag=True, help="Skip the runs on test instances."),
    _detach_option,
    _foreground_option,
)


def run_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives a command the options that `start_session` takes."""
    return _strategy_option(session_options(command))


def session_options(command: Callable[..., int]) -> Callable[..., int]:
    """All of them but the strategy."""
    for option in reversed(_RUN_OPTIONS):
        command = option(command)
    return command


def placing_options(command: Callable[..., int]) -> Callable[..., int]:
    """Those that a session with no budget of its own takes too."""
    return _cores_option(_seed_option(_detach_option(_foreground_option(command))))


@click.command("run")
@scenario_argument
@run_options
@json_option
def run_command(**options: Any) -> int:
    """Tune a scenario and show its Pareto front.

    SCENARIO is a file, or a name from `paretune scenarios`. Each of --budget, --wall-time and
    --runs replaces the scenario's limit of that kind; the first limit reached ends the session.
    Ctrl-C pauses it, while closing the terminal leaves it running.

    \b
    Examples:
      paretune run regions
      paretune run scenario.toml --budget 2h --cores 8 --detach
      paretune run scenario.txt --objective memory
      sbatch -c 16 --wrap 'paretune run scenario.toml --foreground'
    """
    return start_session(**options)


def create_request(
    budget: float | None,
    wall_time: float | None,
    runs: int | None,
    objectives: tuple[str, ...],
    fixed: tuple[tuple[str, str], ...],
    no_test: bool,
    detach: bool,
    foreground: bool,
    **options: Any,
) -> CreateSession:
    _require_one_place(detach, foreground)
    return CreateSession(
        budget=_budget(budget, wall_time, runs),
        objectives=list(objectives),
        fixed=dict(fixed),
        test=not no_test,
        caller=current_caller(),
        **options,
    )


def _require_one_place(detach: bool, foreground: bool) -> None:
    if detach and foreground:
        raise click.UsageError("--detach and --foreground exclude each other.")


def start_session(detach: bool, foreground: bool, **options: Any) -> int:
    """Start a session and follow it. Returns the exit status."""
    request = create_request(detach=detach, foreground=foreground, **options)
    return submit(request, detach=detach, foreground=foreground)


def submit(request: CreateSession, *, detach: bool, foreground: bool) -> int:
    _require_one_place(detach, foreground)
    if foreground:
        return _run_in_foreground(request)
    with Client.connect() as client, Interrupts() as interrupts:
        session = client.call(request)
        announce(session)
        info = client.call(GetInfo())
        slots = info.cluster.settings.cores if info.cluster else info.cores
        if request.cores and slots and request.cores > slots:
            more = f"paretune daemon start --cores {request.cores}"
            say(f"The daemon has only {count(slots, 'core')}. To give it more: {more}")
        if detach:
            return _leave(session)
        return _conclude(follow(client, session, interrupts), interrupts)


def _run_in_foreground(request: CreateSession) -> int:
    again = "the same command"
    with Interrupts(on_sigterm=True) as interrupts, foreground_client(request) as client:
        session = client.call(with_key(request))
        announce(session)
        paretune = command_prefix(client.home)
        say(f"Look at it with: {paretune} show {session.session}")
        return _conclude(follow(client, session, interrupts, again), interrupts, again, paretune)


@click.command("resume")
@session_argument
@click.option("--budget", type=seconds, metavar="MORE", help="Add target time, as in 30m.")
@click.option("--wall-time", type=seconds, metavar="MORE", help="Add time on the clock.")
@click.option("--runs", type=_RUNS, metavar="MORE", help="Add target runs.")
@_detach_option
@json_option
def resume_command(
    session: int, budget: float | None, wall_time: float | None, runs: int | None, detach: bool
) -> int:
    """Carry on with a session, or extend a finished one.

    \b
    Examples:
      paretune resume 7
      paretune resume 7 --budget 1h --detach
    """
    with connect_for(session) as client, Interrupts() as interrupts:
        resumed = client.call(ResumeSession(session, _budget(budget, wall_time, runs)))
        announce(resumed)
        if detach:
            return _leave(resumed)
        return _conclude(follow(client, resumed, interrupts), interrupts)


@click.command("wait")
@session_argument
@json_option
def wait_command(session: int) -> int:
    """Follow a session until it ends or pauses.

    A session that was interrupted carries on. Ctrl-C leaves it running.
    """
    with connect_for(session) as client, Interrupts(pause=False) as interrupts:
        found = client.call(GetSession(session))
        if found.state.is_active:
            client.send(WaitSession(session))  # sets it going; events tell the rest
        return _conclude(follow(client, found, interrupts), interrupts)


def _budget(target_time: float | None, wall_time: float | None, runs: int | None) -> Budget | None:
    budget = Budget(target_time, wall_time, runs)
    return None if budget == Budget() else budget


def announce(session: Session) -> None:
    name = f"Session {session.session} ({inert(session.name)})"
    if session.state.is_active:
        budget = f"{name} has a budget of {limits(session.budget)}."
        if session.budget == Budget():
            budget = f"{name} needs no budget."
        if session.comparison:
            budget = f"{name} makes {plan(session.comparison)}. Validation and test come on top."
        say(budget, *notes([*session.notices, *filter(None, [session.test_plan])], screen_width()))
    elif session.state is not State.FAILED:
        say(f"{name} is already {session.state}.")


def _leave(session: Session) -> int:
    show(session, lambda _: [headline(session)])
    if session.state.is_active:
        say(f"Follow it with: paretune wait {session.session}")
    return _exit_status(session)


def _conclude(
    session: Session, interrupts: Interrupts, again: str = "", paretune: str = "paretune"
) -> int:
    """Print the result and what to do next. Returns the exit status."""
    number = session.session
    if session.state.is_active:
        show(session, lambda _: [])
        say(f"Session {number} has not ended. Carry on with: {again or f'paretune wait {number}'}")
        return interrupts.status
    show(session, lambda width: details(session, width))
    if session.state is State.PAUSED:
        say(f"\nPaused. Carry on with: {again or f'paretune resume {number}'}")
        return interrupts.status
    if session.spent.failed or session.test_spent.failed:
        say(f"\nSee the failed runs with: {paretune} logs {number}")
    if session.learning and session.learning.fitted:
        say(f"\nGet a recommendation with: {paretune} recommend {number} INSTANCE")
    return _exit_status(session)


def _exit_status(session: Session) -> int:
    return int(session.state is State.FAILED or session.output_failed)
