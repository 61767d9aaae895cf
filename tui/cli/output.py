"""Results go to stdout, as text or as one JSON object; everything else goes to stderr."""

from collections.abc import Callable

import click
import msgspec

from paretune.tui.views.text import Lines, echo, screen_width

JSON = "json"

json_option = click.option(
    "--json", is_flag=True, expose_value=False, help="Print one JSON object on stdout."
)


class CommandError(click.ClickException):
    """A command could not do its job. `facts` join the kind and message in the JSON error."""

    def __init__(self, kind: str, message: str, status: int = 1, **facts: object) -> None:
        super().__init__(message)
        self.kind, self.status, self.facts = kind, status, facts


def show(result: object, view: Callable[[int], Lines]) -> None:
    """Print a command's result. `view` makes its text for a given width."""
    if click.get_current_context().obj[JSON]:
        print_json(result)
    elif lines := view(screen_width()):
        echo(lines, err=False)


def print_json(result: object) -> None:
    click.echo(msgspec.json.encode(result))


def say(*lines: str) -> None:
    """A message for the person, never part of the result. Users' text in it must be inert."""
    echo(list(lines), err=True)
