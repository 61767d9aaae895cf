"""`run --foreground`: which home a batch job uses, and how it finds its session again."""

import hashlib
import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from paretune.protocol import Client, DaemonError, Home
from paretune.protocol.launch import HomeTaken, private_daemon
from paretune.protocol.methods import CreateSession, ListSessions
from paretune.tui.cli.output import say
from paretune.tui.views.text import inert

_KEY_DIGITS = 12


def job_key(request: CreateSession) -> str:
    """The same for the same scenario and options, from whichever folder or shell."""
    path = Path(request.scenario)
    scenario = str(path.resolve()) if path.is_file() else request.scenario
    job = msgspec.structs.replace(request, scenario=scenario, caller=None)
    return _digest(msgspec.json.encode(job))


def with_key(request: CreateSession) -> CreateSession:
    """An edited scenario file starts a new session, lest the old one's result pass for its own."""
    path = Path(request.scenario)
    content_digest = _digest(path.read_bytes()) if path.is_file() else "bundled"
    return msgspec.structs.replace(request, key=f"{job_key(request)}-{content_digest}")


@contextmanager
def foreground_client(request: CreateSession) -> Iterator[Client]:
    """A client of a private daemon in $PARETUNE_HOME if set and free, else in the job's folder."""
    shared = Home()
    home = Home(shared.folder / f"job-{job_key(request)}")
    began_here = shared.folder / f"unfinished-{home.folder.name}"
    with ExitStack() as stack:
        if os.environ.get("PARETUNE_HOME") and not home.folder.exists():
            try:
                stack.enter_context(private_daemon(shared, request.cores))
                home = shared
                began_here.touch(0o600)
            except HomeTaken:
                if began_here.exists():  # a folder of its own would spend the budget again
                    raise HomeTaken(
                        f"this job began in {shared.folder}, where another daemon is at work now. "
                        "Carry on there with `paretune resume ID`, or run `paretune daemon stop` "
                        "and then this command again."
                    ) from None
                say(f"{inert(shared.folder)} is in use, so this job gets a folder of its own.")
        if home is not shared:
            shared.create()
            stack.enter_context(private_daemon(home, request.cores))
        client = stack.enter_context(Client.connect(home, "never"))
        yield client
        with suppress(DaemonError):  # a batch system may have ended it already
            if all(session.state.has_ended for session in client.call(ListSessions()).sessions):
                began_here.unlink(missing_ok=True)


def command_prefix(home: Home) -> str:
    """The start of a shell command that addresses this home."""
    if home.folder == Home().folder:
        return "paretune"
    return f"PARETUNE_HOME={inert(shlex.quote(str(home.folder)))} paretune"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_KEY_DIGITS]
