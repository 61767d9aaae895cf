"""The command that opens the dashboard."""

import gc
import sys

import click

from paretune.protocol import Home
from paretune.tui.cli.arguments import ID
from paretune.tui.cli.output import JSON, json_option


@click.command("tui")
@click.argument("session", metavar="[ID]", type=ID, required=False)
@json_option
def tui_command(session: int | None) -> int:
    """Watch and steer all sessions in a dashboard.

    With ID, that session opens at once. Looking sets no runs going, and leaving ends none.
    """
    if click.get_current_context().obj[JSON] or not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise click.UsageError("The dashboard needs a terminal; scripts have `list` and `show`.")
    from paretune.tui.dashboard.app import Dashboard  # only now is Textual needed
    from paretune.tui.dashboard.link import DaemonLink

    app = Dashboard(DaemonLink(Home()), session)
    gc.freeze()  # a collection that walks all modules would delay a key's answer
    app.run()
    return app.return_code or 0
