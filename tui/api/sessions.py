"""Setting a session going from Python and waiting for it, and coming back to one."""

from paretune.protocol import Client, DaemonError, Session, State
from paretune.protocol.methods import CreateSession, GetSession, ResumeSession
from paretune.protocol.runs import RunStatus
from paretune.tui.api.connection import connected
from paretune.tui.api.notebook import NotebookProgress, is_notebook
from paretune.tui.api.result import Result
from paretune.tui.api.scenario import Duration, budget_of
from paretune.tui.api.space import Objects
from paretune.tui.following.follower import Follower, terminal_progress
from paretune.tui.following.interrupts import Interrupts
from paretune.tui.following.lines import ProgressLines
from paretune.tui.views.text import count

_objects: dict[float, Objects] = {}  # of this process's sessions, by the time of their creation


class TuningError(RuntimeError):
    """A session failed, or paused before its end. `session` is its number."""

    def __init__(self, message: str, session: int = 0) -> None:
        super().__init__(message)
        self.session = session


def open_session(number: int) -> Result:
    """What a session has found so far, whoever started it."""
    with connected() as client:
        return _read(client, client.call(GetSession(number)))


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
    return run_to_end(request, progress)


def run_to_end(
    request: CreateSession | ResumeSession, progress: bool, objects: Objects | None = None
) -> Result:
    """Ctrl-C pauses the session, and is then raised."""
    with connected() as client:
        with Interrupts() as interrupts:
            session = client.call(request)
            if objects:
                _objects[session.created] = objects
            display = _display(session) if progress else _Silent(session)
            follower = Follower(client, session, display)
            try:
                follower.run(interrupts)
            except DaemonError as error:
                error.add_note(_how_to_resume(session))
                raise
        if interrupts.urgency:
            raise KeyboardInterrupt(_how_to_resume(session))
        result = _read(client, require_result(follower.session))
    if causes := [row["cause"] for row in result.runs if RunStatus(row["status"]).is_failure]:
        display.notice(f"{count(len(causes), 'run')} failed. The first: {causes[0]}")
    return result


def _read(client: Client, session: Session) -> Result:
    return Result.read(client, session, _objects.get(session.created))


def _how_to_resume(session: Session) -> str:
    return f"Carry on with paretune.resume({session.session})"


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
        again = _how_to_resume(session)
        raise TuningError(f"session {number} is paused: {session.reason}\n{again}", number)
    return session
