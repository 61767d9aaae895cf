"""The command that sets up shell completion."""

import click
from click.shell_completion import get_completion_class

from paretune.tui.cli.output import json_option, show


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@json_option
@click.pass_context
def completion_command(ctx: click.Context, shell: str) -> None:
    """Print a shell's completion script.

    It completes commands, options, session ids and bundled scenarios.

    \b
    Examples:
      eval "$(paretune completion bash)"     in ~/.bashrc
      eval "$(paretune completion zsh)"      in ~/.zshrc, after compinit
      paretune completion fish | source      in ~/.config/fish/config.fish
    """
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(ctx.find_root().command, {}, "paretune", "_PARETUNE_COMPLETE").source()
    show({"shell": shell, "script": script}, lambda _: script.splitlines())
