"""Commands that find, write and try scenarios."""

import shlex
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from paretune.protocol import Client, current_caller
from paretune.protocol.methods import (
    CheckScenario,
    ConvertScenario,
    InitScenario,
    ListScenarios,
    ListSolvers,
)
from paretune.protocol.scenarios import ScenarioText
from paretune.tui.cli.arguments import (
    fix_option,
    objective_option,
    scenario_argument,
    seconds,
    threads_option,
)
from paretune.tui.cli.output import CommandError, json_option, say, show
from paretune.tui.cli.run import run_options, start_session
from paretune.tui.views.bundled import listing
from paretune.tui.views.runs import check_report
from paretune.tui.views.solvers import solver_listing
from paretune.tui.views.text import Lines, bold, inert, notes, paragraphs, screen_width, wrap

_FILE = click.Path(dir_okay=False, path_type=Path)
_force_option = click.option("--force", is_flag=True, help="Overwrite the file if it exists.")


@click.command("scenarios")
@json_option
def scenarios_command() -> None:
    """List the bundled scenarios.

    `paretune run` and `paretune check` take their names in place of a file.
    """
    with Client.connect() as client:
        found = client.call(ListScenarios())
    show(found, lambda width: listing(found.scenarios, width))


@click.command("solvers")
@json_option
def solvers_command() -> None:
    """List the known solvers.

    Each has its installed version, or how to install it.
    """
    with Client.connect() as client:
        found = client.call(ListSolvers(caller=current_caller()))
    show(found, lambda width: solver_listing(found.solvers, width))


@click.command("check")
@scenario_argument
@click.option("--no-run", is_flag=True, help="Only read the files.")
@objective_option
@fix_option
@threads_option
@json_option
def check_command(
    scenario: str,
    no_run: bool,
    objectives: tuple[str, ...],
    fixed: tuple[tuple[str, str], ...],
    threads: int | None,
) -> int:
    """Read a scenario and try its default once.

    Shows the exact command and what was read from its output, and exits with 1 if that run fails.
    SCENARIO may also be a bundled name, or a parameter space file alone.

    \b
    Examples:
      paretune check scenario.toml
      paretune check params.pcs --json
    """
    request = CheckScenario(
        scenario=scenario,
        trial=not no_run,
        objectives=list(objectives),
        fixed=dict(fixed),
        threads=threads,
        caller=current_caller(),
    )
    with Client.connect() as client:
        report = client.call(request)
    show(report, lambda width: check_report(report, width))
    return 0 if report.ok else 1


@click.command("init")
@click.argument("command", nargs=-1, metavar="[-- COMMAND...]")
@click.option(
    "--instances", required=True, type=click.Path(), metavar="DIR", help="The folder of instances."
)
@click.option(
    "--solver",
    metavar="NAME",
    help="One of `paretune solvers`, in place of COMMAND.",
)
@click.option("--space", type=click.Path(dir_okay=False), help="A parameter space file.")
@click.option("--cutoff", type=seconds, metavar="TIME", help="CPU time for one run. Default: 60s.")
@click.option(
    "-o", "--output", type=_FILE, default="scenario.toml", show_default=True, help="Where to write."
)
@_force_option
@click.option("--run", is_flag=True, help="Then tune it, with the options below.")
@run_options
@json_option
def init_command(
    command: tuple[str, ...],
    instances: str,
    solver: str | None,
    space: str | None,
    cutoff: float | None,
    output: Path,
    force: bool,
    run: bool,
    **options: Any,
) -> int:
    """Write a scenario for a solver and its instances.

    COMMAND is how you call the solver. It may hold {instance}, {params}, {seed} and {cutoff}.
    Without --space, it is run to read its --help and to try those options on an instance.

    \b
    Examples:
      paretune init --solver highs --instances models/ --run --budget 2h
      paretune init --instances cnf/ --run -- minisat
      paretune init --instances cnf/ --space cadical.pcs -- cadical -q
      paretune init --instances cnf/ -- ./solve --seed={seed} {params} {instance}
    """
    if bool(command) == bool(solver):
        raise click.UsageError("Give either --solver or, after --, the solver's command.")
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is not ParameterSource.DEFAULT
        if option.name in options and given and not run:
            raise click.UsageError(f"{option.opts[0]} needs --run.")
    request = InitScenario(
        command=list(command),
        solver=solver,
        instances=instances,
        space=space,
        cutoff=cutoff,
        to_run=run,
        destination=str(output.absolute()),
        caller=current_caller(),
    )
    written = _write_scenario(request, output, force)
    if not run:
        _show_written(written, output)
        return 0
    say(f"Wrote {inert(output)}.", *notes(written.todo, screen_width()))
    return start_session(scenario=request.destination, **options)


@click.command("convert")
@click.argument("scenario", type=click.Path(dir_okay=False))
@objective_option
@click.option("-o", "--output", type=_FILE, help="Where to write. Default: SCENARIO as .toml.")
@_force_option
@json_option
def convert_command(
    scenario: str, objectives: tuple[str, ...], output: Path | None, force: bool
) -> None:
    """Write another tool's scenario as TOML.

    `paretune run` takes ParamILS, MO-ParamILS, SMAC, AClib and irace scenarios as they are.
    Convert one to use what only the TOML form can say.

    \b
    Example:
      paretune convert scenario.txt --objective memory -o scenario.toml
    """
    output = output or Path(scenario).parent / f"{Path(scenario).stem}.toml"
    request = ConvertScenario(
        scenario=scenario,
        objectives=list(objectives),
        destination=str(output.absolute()),
        caller=current_caller(),
    )
    _show_written(_write_scenario(request, output, force), output)


def _write_scenario(
    request: InitScenario | ConvertScenario, path: Path, force: bool
) -> ScenarioText:
    with Client.connect() as client:
        written = client.call(request)
    try:
        if path.is_file() and path.read_bytes() == written.text.encode():
            return written  # so that the same command can be given again
        with path.open("w" if force else "x", encoding="utf-8") as file:
            file.write(written.text)
    except FileExistsError:
        message = f"{path} exists; choose another file with -o, or overwrite it with --force"
        raise CommandError("bad_input", message, status=2) from None
    except OSError as error:
        raise CommandError(
            "bad_input", f"cannot write {path}: {error.strerror}", status=2
        ) from None
    return written


def _show_written(written: ScenarioText, path: Path) -> None:
    def view(width: int) -> Lines:
        todo = [line for item in written.todo for line in wrap(item, width, "  - ")]
        return paragraphs(
            [f"Wrote {inert(path)}."],
            [bold("Still to do:"), *todo] if todo else [],
            [f"Try it with: paretune check {inert(shlex.quote(str(path)))}"],
        )

    show({"path": str(path.absolute()), "text": written.text, "todo": written.todo}, view)
