"""Commands for the daemon itself."""

import os
from typing import Any

import click
import msgspec

from paretune.protocol import Client, Home, NotRunning
from paretune.protocol.launch import (
    daemon_argv,
    find_daemon,
    start_daemon,
    stop_daemon,
    stop_idle_daemon,
)
from paretune.protocol.methods import DaemonInfo, GetInfo, SetCores, Wake
from paretune.tui.cli.arguments import CORES
from paretune.tui.cli.clusters import (
    backend_choice,
    cluster_options,
    daemon_busy,
    stop_other_daemon,
    wait_for_cluster,
)
from paretune.tui.cli.output import CommandError, json_option, print_json, show
from paretune.tui.views.cluster import cluster_state, worker_lines
from paretune.tui.views.text import count, inert, paragraphs, table

_cores_option = click.option(
    "--cores",
    type=CORES,
    metavar="N",
    help="Slots for target runs. Default: the cores that this process may use, or a cluster's.",
)


@click.group("daemon")
@json_option
def daemon_command() -> None:
    """Start, stop or inspect the daemon.

    The daemon runs all sessions of one $PARETUNE_HOME. Other commands start it when they need it.
    """


@daemon_command.command()
@_cores_option
@cluster_options
@json_option
def start(cores: int | None, **where: Any) -> None:
    """Start it, and carry on with interrupted sessions.

    If it is running already, --cores changes its slots. A home remembers --dask until --local.

    \b
    Examples:
      paretune daemon start --cores 8
      paretune daemon start --dask scheduler.json
    """
    home, choice = Home(), backend_choice(**where)
    if choice:
        stop_other_daemon(home, choice)
    if not find_daemon(home):
        start_daemon(home, *([choice.flag] if choice else []), cores=cores)
    with Client.connect(home, "awake") as client:
        if choice and not choice.is_met(info := client.call(GetInfo())):
            raise daemon_busy(info)  # another command has started it meanwhile
        if cores:
            client.call(SetCores(cores))
        info = wait_for_cluster(client, client.call(Wake()))
    if (cluster := info.cluster) and not cluster.connected:
        message = (
            f"cannot use the Dask scheduler at {cluster.settings.scheduler}"
            f" ({cluster.trouble or 'no answer'}).\nThe daemon keeps trying, and sessions wait. "
            "To run on this machine instead: paretune daemon start --local"
        )
        raise CommandError("cluster", message, pid=info.pid)
    _show_running(info, home)


@daemon_command.command()
@json_option
def stop() -> None:
    """Save and stop it.

    Runs in flight are killed. Their sessions carry on when it is next started for work.
    """
    pid = stop_daemon(Home())
    text = f"Stopped the daemon (process {pid})." if pid else "The daemon is not running."
    show({"running": False, "stopped": pid is not None, "pid": pid}, lambda _: [text])


@daemon_command.command()
@json_option
def status() -> int:
    """Show its process, socket, load and cluster.

    Exits with 1 if it is not running, and never starts it.
    """
    home = Home()
    try:
        with Client.connect(home, "never") as client:
            _show_running(client.call(GetInfo()), home)
    except NotRunning:
        text = f"The daemon is not running in {inert(home.folder)}."
        show({"running": False, "pid": None, **_places(home)}, lambda _: [text])
        return 1
    return 0


@daemon_command.command()
@_cores_option
@cluster_options
@json_option
def run(cores: int | None, **where: Any) -> None:
    """Run it in the foreground, as for systemd.

    It logs to stderr, and saves and exits on SIGTERM or Ctrl-C.
    """
    home, choice = Home(), backend_choice(**where)
    stop_idle_daemon(home)
    show({"pid": os.getpid(), **_places(home)}, lambda _: [])
    command = daemon_argv(home, cores, "--log-stderr", *([choice.flag] if choice else []))
    os.execv(command[0], command)


@daemon_command.command()
@json_option
def schema() -> None:
    """Print the JSON schema of the socket protocol."""
    from paretune.protocol.schema import json_schema

    print_json(msgspec.Raw(msgspec.json.format(msgspec.json.encode(json_schema()))))


def _places(home: Home) -> dict[str, str]:
    return {"socket": str(home.socket), "home": str(home.folder), "log": str(home.log)}


def _show_running(info: DaemonInfo, home: Home) -> None:
    state = "idle until it is given work" if info.dormant else "running"
    rows = [
        ["Daemon", f"{state} (process {info.pid}, version {inert(info.version)})"],
        ["Load", f"{info.busy} of {count(info.cores, 'core')} busy"],
        *([["Cluster", cluster_state(info.cluster)]] if info.cluster else []),
        ["Sessions", f"{info.active_sessions} active"],
        *([name.capitalize(), inert(path)] for name, path in _places(home).items()),
    ]
    facts = {"running": True, **_places(home), **msgspec.structs.asdict(info)}
    show(facts, lambda width: paragraphs(table(rows, "<<"), worker_lines(info.cluster, width)))
