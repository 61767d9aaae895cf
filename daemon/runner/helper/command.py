"""Starting a run that is a command line."""

from __future__ import annotations

import errno
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NotStarted(Exception):
    """The run could not be started; the message says why."""


class CommandLauncher:
    yields = None

    def __init__(self, env: dict[bytes, bytes], folder: str) -> None:
        self._env, self._folder = env, folder
        os.putenv(b"PATH", env.get(b"PATH", os.fsencode(os.defpath)))  # where posix_spawnp looks

    def start(self, argv: list[bytes], streams: tuple[int, int, int], scratch: str) -> int:
        self._env[b"TMPDIR"] = os.fsencode(scratch)
        actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
        os.chdir(self._folder)  # each time, since it may have been replaced
        if not argv:
            raise NotStarted("the command is empty")
        try:
            return os.posix_spawnp(argv[0], argv, self._env, file_actions=actions, setpgroup=0)
        except (OSError, ValueError) as error:
            raise NotStarted(f"cannot run {os.fsdecode(argv[0])}: {_cause(argv, error)}") from None

    def finish(self) -> dict[str, Any]:
        """What only this kind of target knows of a run that has ended."""
        return {}


def _cause(argv: list[bytes], error: OSError | ValueError) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if error.errno == errno.ENOEXEC:
        return "not a program for this machine; a script needs a first line such as #!/bin/sh"
    if error.errno == errno.EACCES and os.path.isfile(argv[0]):
        return "permission denied; make it executable with chmod +x"
    if error.errno == errno.ENOENT and b"/" not in argv[0]:
        hint = "; write ./ before a file in this folder" if os.path.isfile(argv[0]) else ""
        return "not found on PATH" + hint
    if error.errno == errno.ENOENT and os.path.isfile(argv[0]):
        return "its interpreter is missing; check the #! line, also for Windows line ends"
    return str(error.strerror)
