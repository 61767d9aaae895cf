"""Setting a session going from Python and waiting for it, and coming back to one."""

from paretune.protocol import Client, Session, State
from paretune.protocol.methods import CreateSession, GetSession, ResumeSession
from paretune.tui.api.connection import connected
from paretune.tui.api.notebook import NotebookProgress, is_notebook
from paretune.tui.api.result import Result
from paretune.tui.api.scenario import Duration, budget_of
from paretune.tui.following.follower import Follower, terminal_progress
from paretune.tui.following.interrupts import Interrupts
from paretune.tui.following.lines import ProgressLines


class TuningError(RuntimeError):
    """A session failed, or paused before its end. `session` is its number."""

    def __init__(self, message: str, session: int = 0) -> None:
        super().__init__(message)
        self.session = session


def open_session(number: int) -> Result:
    """What a session has found so far, whoever started it."""
    with connected() as client:
        return Result.read(client, client.call(GetSession(number)))


def resume(
    number: int,
    *,
    runs: int | None = None,
    budget: Duration | None = None,
    wall_time: Duration | None = None,
    progress: bool = True,
) -> Result:
    """Carry on with a session, or extend a finished one. The limits are added to its own."""
    request = ResumeSession(number, budget_of(runs, budget, wall_time), attached=True)
    with connected() as client:
        return Result.read(client, run_to_end(client, request, progress))


def run_to_end(client: Client, request: CreateSession | ResumeSession, progress: bool) -> Session:
    """Ctrl-C pauses the session, and is then raised."""
    with Interrupts() as interrupts:
        session = client.call(request)
        follower = Follower(client, session, _display(session) if progress else _Silent(session))
        follower.run(interrupts)
    session, number = follower.session, session.session
    if interrupts.urgency:
        raise KeyboardInterrupt(f"carry on with paretune.resume({number})")
    return require_result(session)


def _display(session: Session) -> ProgressLines:
    return NotebookProgress(session) if is_notebook() else terminal_progress(session)


class _Silent(ProgressLines):
    def announce(self, line: str) -> None:
        pass


def require_result(session: Session) -> Session:
    number = session.session
    if session.state is State.FAILED:
        raise TuningError(f"session {number} failed: {session.reason}", number)
    if session.state is State.PAUSED:
        again = f"Carry on with paretune.resume({number})"
        raise TuningError(f"session {number} is paused: {session.reason}\n{again}", number)
    return session
