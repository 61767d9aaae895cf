"""A script's way to the daemon, which it does not leave behind."""

import atexit
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from paretune.protocol import Client, DaemonError, ErrorCode, Home, RequestError
from paretune.protocol.launch import release_daemon

_USERS_MISTAKES = (
    ErrorCode.ALREADY_TOLD,
    ErrorCode.BAD_INPUT,
    ErrorCode.INVALID_PARAMS,
    ErrorCode.NO_SUCH_SESSION,
    ErrorCode.WRONG_STATE,
)


@contextmanager
def connected() -> Iterator[Client]:
    """What the daemon refuses becomes a ValueError. Start sessions `attached`, so that they end
    with the block and the daemon with the script.
    """
    with connect() as client, refusals_as_errors():
        yield client


def connect() -> Client:
    client = Client.connect()
    _release_at_exit(client.home.folder, os.getpid())
    return client


@contextmanager
def refusals_as_errors() -> Iterator[None]:
    try:
        yield
    except RequestError as error:
        if error.code in _USERS_MISTAKES:
            raise ValueError(str(error)) from None
        raise


@cache
def _release_at_exit(folder: Path, process: int) -> None:
    def release() -> None:
        if os.getpid() == process:  # not in a fork
            with suppress(DaemonError):
                release_daemon(Home(folder))

    atexit.register(release)
