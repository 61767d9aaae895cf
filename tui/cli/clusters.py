"""The options that give a daemon a Dask cluster, or take it away."""

import os
import time
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, NamedTuple, TypeVar

import click
import msgspec
from click.core import ParameterSource

from paretune.protocol import Client, Home
from paretune.protocol.cluster import NEEDS_EXTRA, ClusterSettings
from paretune.protocol.launch import find_daemon, stop_daemon
from paretune.protocol.methods import DaemonInfo, GetInfo
from paretune.tui.cli.output import CommandError

Decorated = TypeVar("Decorated", bound=Callable[..., Any])

_CONNECT_SECONDS = 15.0
_POLL_SECONDS = 0.1
_TLS = {  # with the names that Dask reads them by
    "tls_ca_file": ("CA_FILE", "The cluster's certificate authority."),
    "tls_cert": ("CLIENT__CERT", "A client certificate that it has signed."),
    "tls_key": ("CLIENT__KEY", "That certificate's private key."),
}


class BackendChoice(NamedTuple):
    """Where runs are to be made: on a cluster, or without one on this machine."""

    cluster: ClusterSettings | None

    @property
    def flag(self) -> str:
        return f"--cluster={msgspec.json.encode(self.cluster).decode()}"

    def is_met(self, info: DaemonInfo) -> bool:
        if self.cluster is None or info.cluster is None:
            return self.cluster is None and info.cluster is None
        return self.cluster == msgspec.structs.replace(info.cluster.settings, cores=None)


def cluster_options(command: Decorated) -> Decorated:
    """Pass what they give to `backend_choice`."""
    options = [
        click.option(
            "--dask",
            metavar="ADDRESS",
            help="Make runs on the Dask cluster with this scheduler address or file, from now on.",
        ),
        click.option("--local", is_flag=True, help="Make runs on this machine again."),
        *(
            click.option(
                f"--{name.replace('_', '-')}",
                metavar="FILE",
                envvar=f"DASK_DISTRIBUTED__COMM__TLS__{variable}",
                help=text,
            )
            for name, (variable, text) in _TLS.items()
        ),
        click.option(
            "--trust-network",
            is_flag=True,
            help="Allow a cluster without TLS beyond this machine. It sees your environment.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def backend_choice(
    dask: str | None, local: bool, trust_network: bool, **tls: str | None
) -> BackendChoice | None:
    """None leaves the home as it is."""
    if dask is None:
        source = click.get_current_context().get_parameter_source
        for name in (*tls, "trust_network"):
            if source(name) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"--{name.replace('_', '-')} needs --dask")
        return BackendChoice(None) if local else None
    if local:
        raise click.UsageError("give either --dask or --local")
    if not find_spec("distributed"):
        raise CommandError("bad_input", NEEDS_EXTRA, status=2)
    from paretune.protocol.addresses import BadAddress, scheduler_address, scheduler_place

    files = {name: os.path.abspath(path) for name, path in tls.items() if path}
    for path in files.values():
        if not os.path.isfile(path):
            raise CommandError("bad_input", f"{path}: no such file", status=2)
    try:
        place = scheduler_place(dask, tls=bool(files))
        settings = ClusterSettings(
            scheduler=place, cores=None, trust_network=trust_network, **files
        )
        scheduler_address(settings)
    except BadAddress as error:
        raise CommandError("bad_input", str(error), status=2) from None
    except OSError:
        pass  # the daemon waits for a scheduler file
    return BackendChoice(settings)


def stop_other_daemon(home: Home, choice: BackendChoice) -> None:
    """Stop a daemon that makes its runs elsewhere, unless it is at work."""
    if not find_daemon(home):
        return
    with Client.connect(home, "never") as client:
        info = client.call(GetInfo())
    if choice.is_met(info):
        return
    if info.busy or (info.active_sessions and not info.dormant):
        raise daemon_busy(info)
    stop_daemon(home)


def daemon_busy(info: DaemonInfo) -> CommandError:
    where = f"for {info.cluster.settings.scheduler}" if info.cluster else "on this machine"
    message = (
        f"a daemon (process {info.pid}) is at work {where}. Run `paretune daemon stop` and try "
        "again; its sessions are saved."
    )
    return CommandError("daemon", message)


def wait_for_cluster(client: Client, info: DaemonInfo) -> DaemonInfo:
    """When the scheduler and its workers have answered, or have had a while to."""
    deadline = time.monotonic() + _CONNECT_SECONDS
    while (cluster := info.cluster) and time.monotonic() < deadline:
        if cluster.connected and all(each.cpu or each.troubles for each in cluster.workers):
            break
        time.sleep(_POLL_SECONDS)
        info = client.call(GetInfo())
    return info
