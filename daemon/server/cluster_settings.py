"""A home remembers its cluster, so that no restart moves runs to the machine of the daemon."""

import os
from functools import partial
from pathlib import Path

import msgspec
from anyio.abc import TaskGroup

from paretune.daemon.cluster.cluster import Cluster
from paretune.daemon.server.home_lock import private_file
from paretune.protocol.cluster import ClusterSettings
from paretune.protocol.home import Home


def open_cluster(
    home: Home, wish: str | None, cores: int | None, tasks: TaskGroup
) -> Cluster | None:
    """`wish` is settings as JSON, or "null" for no cluster. Without one, all stays as it was."""
    file = home.folder / "cluster.json"
    settings = msgspec.json.decode(wish, type=ClusterSettings | None) if wish else _recall(file)
    if settings is None:
        file.unlink(missing_ok=True)
        return None
    if wish or cores:
        settings = msgspec.structs.replace(settings, cores=cores)
        _remember(file, settings)
    return Cluster(settings, partial(_remember, file), tasks)


def _remember(file: Path, settings: ClusterSettings) -> None:
    with open(draft := file.with_suffix(".new"), "wb", opener=private_file) as out:
        out.write(msgspec.json.encode(settings))
        out.flush()
        os.fsync(out.fileno())
    draft.replace(file)


def _recall(file: Path) -> ClusterSettings | None:
    try:
        with open(file, "rb", opener=private_file) as stored:
            return msgspec.json.decode(stored.read(), type=ClusterSettings)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError) as error:
        remedy = "run `paretune daemon start` with --dask or --local"
        raise OSError(f"{file} cannot be read ({error}); {remedy}") from None
