"""Which changes of state a session may make."""

from paretune.protocol.sessions import Session, State
from paretune.protocol.wire import ErrorCode, RequestError

_NEXT = {
    State.QUEUED: {State.RUNNING, State.PAUSED, State.STOPPED, State.FAILED},
    State.RUNNING: {State.QUEUED, State.PAUSED, State.FINISHED, State.STOPPED, State.FAILED},
    State.PAUSED: {State.QUEUED, State.STOPPED},
    State.FINISHED: {State.QUEUED},
    State.STOPPED: {State.QUEUED},
    State.FAILED: {State.QUEUED},
}


def require_change(view: Session, state: State) -> None:
    if state not in _NEXT[view.state]:
        raise wrong_state(view, f"it cannot be {state}")


def wrong_state(view: Session, remedy: str) -> RequestError:
    return RequestError(ErrorCode.WRONG_STATE, f"session {view.session} is {view.state}; {remedy}")
