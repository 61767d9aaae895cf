"""Following a session from a command."""

import msgspec

from paretune.protocol import Client, ConnectionLost, NotRunning, Session, State
from paretune.tui.cli.output import CommandError
from paretune.tui.following.follower import Follower, terminal_progress
from paretune.tui.following.interrupts import Interrupts


def follow(client: Client, session: Session, interrupts: Interrupts, again: str = "") -> Session:
    """The session once it is no longer active, or as last seen if the user leaves.

    `again` says how to carry on after losing the daemon, if `wait` is not the way.
    """
    if not session.state.is_active:
        return session
    follower = Follower(client, session, terminal_progress(session))
    try:
        follower.run(interrupts)
    except (ConnectionLost, NotRunning) as error:
        # A batch system sends its SIGTERM to the daemon too, which then saves and exits.
        if not interrupts.terminated:
            number = session.session
            message = (
                f"{error} (its log is {client.home.log}). Session {number} keeps its recorded "
                f"runs.\nCarry on with: {again or f'paretune wait {number}'}"
            )
            raise CommandError("daemon", message, session=number) from None
        return msgspec.structs.replace(follower.session, state=State.QUEUED, running=0)
    return follower.session
