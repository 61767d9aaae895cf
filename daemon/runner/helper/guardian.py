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
from .system import Alarm, adopt_orphans, reset_signals, signal
from .tree import Tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn


def main(channel: int) -> NoReturn:
    """Exits with the supervisor's code, or with 128 plus the signal that ended it."""
    os.set_inheritable(channel, False)
    settings = receive(channel)
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (settings["open_files"], most_files))
    reset_signals()
    adopt_orphans()
    alarm = Alarm(signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
    os.mkdir(settings["scratch"], 0o700)
    try:
        supervisor = os.fork()
        if not supervisor:
            alarm.close()
            _supervise(channel, settings)
        code = _watch(channel, alarm, supervisor)
    finally:
        Tree().kill()
        remove_folder(settings["scratch"])
    os._exit(code)


def _supervise(channel: int, settings: dict[str, Any]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        adopt_orphans()
        Supervisor(channel, settings).serve()
    except (EOFError, ConnectionError):
        remove_folder(settings["scratch"])  # in case the guardian was killed
    except BaseException:
        sys.__excepthook__(*sys.exc_info())
        sys.stderr.flush()
    finally:
        os._exit(1)


def _watch(channel: int, alarm: Alarm, supervisor: int) -> int:
    poll = select.poll()
    poll.register(channel, select.POLLRDHUP)
    poll.register(alarm.reader, select.POLLIN)
    while channel not in dict(poll.poll()):
        for number in alarm.heard():
            if number != signal.SIGCHLD:
                return 128 + number
        ended = os.waitid(os.P_PID, supervisor, os.WEXITED | os.WSTOPPED | os.WNOHANG)
        if ended:
            return ended.si_status + (0 if ended.si_code == os.CLD_EXITED else 128)
    return 0
