"""The `paretune` command: finds the subcommand, and turns every failure into an exit status."""

import atexit
import gc
import signal
import sys
from importlib import import_module
from itertools import takewhile
from typing import NoReturn

import click

from paretune.protocol import DaemonError, ErrorCode, RequestError
from paretune.tui.cli.output import (
    JSON,
    CommandError,
    json_option,
    print_json,
    say,
    show,
)
from paretune.tui.following.interrupts import SIGNAL_STATUS
from paretune.tui.views.text import inert_lines

# Each command's module, in the order of the help. Only the one that is called gets imported.
_MODULES = {
    "tune": "tune",
    "run": "run",
    "evaluate": "evaluate",
    "learn": "learn",
    "recommend": "learn",
    "model": "learn",
    "compare": "compare",
    "table": "compare",
    "wait": "run",
    "resume": "run",
    "list": "sessions",
    "show": "sessions",
    "logs": "sessions",
    "pick": "decisions",
    "explain": "decisions",
    "export": "decisions",
    "report": "decisions",
    "pause": "sessions",
    "stop": "sessions",
    "remove": "sessions",
    "scenarios": "scenarios",
    "solvers": "scenarios",
    "init": "scenarios",
    "check": "scenarios",
    "convert": "scenarios",
    "import": "imports",
    "tui": "dashboard",
    "cache": "cache",
    "daemon": "daemon",
    "completion": "completion",
}
_BAD_INPUT = (ErrorCode.BAD_INPUT, ErrorCode.INVALID_PARAMS)


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # After a slip all are loaded, so that click can suggest the nearest.
        for name in [cmd_name] if cmd_name in _MODULES else _MODULES:
            module = import_module(f"paretune.tui.cli.{_MODULES[name]}")
            self.add_command(getattr(module, f"{name}_command"))
        return self.commands.get(cmd_name)


def _print_version(ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted and not ctx.resilient_parsing:
        from importlib.metadata import version

        number = version("paretune")
        show({"version": number}, lambda _: [f"paretune {number}"])
        ctx.exit()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version", is_flag=True, expose_value=False, callback=_print_version, help="Show the version."
)
@json_option
def paretune() -> None:
    """Find a solver's best trade-offs between objectives such as time, quality and memory.

    \b
    Examples:
      paretune tune model.mps -o highs.opt       make a solver faster on one model
      paretune run regions                       tune HiGHS on a bundled scenario
      paretune init --solver highs --instances models/
      paretune check scenario.toml               try it before spending a budget
      paretune run scenario.toml --budget 2h

    Exit status: 0 success, 1 a failed session or request, 2 bad input. All state is kept in
    $PARETUNE_HOME, by default ~/.local/state/paretune.
    """


def main() -> NoReturn:
    atexit.register(gc.freeze)  # a last collection would take a tenth of `paretune list`'s time
    # Known before parsing, since a mistake in the arguments is to be reported as JSON too.
    as_json = "--json" in takewhile("--".__ne__, sys.argv[1:])
    try:
        sys.exit(paretune.main(prog_name="paretune", standalone_mode=False, obj={JSON: as_json}))
    except Exception as error:
        failure = _failure(error)
        if as_json:
            print_json({"error": {"kind": failure.kind, "message": str(failure), **failure.facts}})
        elif isinstance(error, click.exceptions.NoArgsIsHelpError):
            error.show()
        else:
            first, *rest = inert_lines(str(failure))
            say(f"{click.style('Error:', fg='red', bold=True)} {first}", *rest)
            if isinstance(error, click.UsageError) and error.ctx:
                say(f"Try '{error.ctx.command_path} --help'.")
        sys.exit(failure.status)


def _failure(error: Exception) -> CommandError:
    match error:
        case CommandError():
            return error
        case click.ClickException():
            return CommandError("usage", error.format_message(), status=2)
        case click.Abort():
            return CommandError("interrupted", "interrupted", status=SIGNAL_STATUS + signal.SIGINT)
        case RequestError(code=code):
            kind = {known.value: known.name.lower() for known in ErrorCode}.get(code, "request")
            return CommandError(kind, str(error), status=2 if code in _BAD_INPUT else 1, code=code)
        case UnicodeError():
            return CommandError("bad_input", f"a name or path is not UTF-8: {error}", status=2)
        case DaemonError():
            return CommandError("daemon", str(error))
        case OSError():
            return CommandError("system", str(error))
    sys.excepthook(type(error), error, error.__traceback__)
    return CommandError("internal_error", f"a fault in Paretune: {error!r}")
