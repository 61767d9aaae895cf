"""A helper's first process. It runs no foreign code, so it is always there to clean up.

It ends every descendant and removes the scratch folder when the daemon hangs up or dies, and when
the supervisor is killed or stopped.
"""

from __future__ import annotations

import os
import resource
import select
import sys

from .framing import receive
from .scratch import remove_folder
from .supervisor import Supervisor
from .system import SignalPipe, adopt_orphans, reset_signals, signal
from .tree import ProcessTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def main(connection: int) -> NoReturn:
    """Exits with the supervisor's code, or with 128 plus the signal that ended it."""
    os.set_inheritable(connection, False)
    settings = receive(connection)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (settings["open_files"], most_files))
    reset_signals()
    adopt_orphans()
    signals = SignalPipe(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    os.mkdir(settings["scratch"], 0o700)
    try:
        supervisor = os.fork()
        if not supervisor:
            signals.close()
            _supervise(connection, settings)
        code = _watch(connection, signals, supervisor)
    finally:
        ProcessTree().kill()
        remove_folder(settings["scratch"])
    os._exit(code)


def _supervise(connection: int, settings: dict[str, Any]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        adopt_orphans()
        Supervisor(connection, settings).serve()
    except (EOFError, ConnectionError):
        remove_folder(settings["scratch"])  # in case the guardian was killed
    except BaseException:
        sys.__excepthook__(*sys.exc_info())
        sys.stderr.flush()
    finally:
        os._exit(1)


def _watch(connection: int, signals: SignalPipe, supervisor: int) -> int:
    poll = select.poll()
    poll.register(connection, select.POLLRDHUP)
    poll.register(signals.reader, select.POLLIN)
    while connection not in dict(poll.poll()):
        for number in signals.received():
            if number != signal.SIGCHLD:
                return 128 + number
        ended = os.waitid(os.P_PID, supervisor, os.WEXITED | os.WSTOPPED | os.WNOHANG)
        if ended:
            return ended.si_status + (0 if ended.si_code == os.CLD_EXITED else 128)
    return 0
