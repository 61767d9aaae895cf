"""A solver's progress, as JSON lines on standard output."""

import json
import os
import signal
from threading import Lock, Thread
from time import monotonic
from typing import Self

from paretune.scenarios.solvers.interface import Result
from paretune.scenarios.solvers.results import gap, known

_SHORTEST_INTERVAL = 0.01  # seconds between lines that bring no new solution,
_INTERVAL_SHARE = 0.02  # or this share of the time so far
_KEYS = ("objective", "bound", "gap", "work")


class Progress:
    """Within `with`, SIGTERM prints a last line and ends the process.

    A thread waits for the signal, since Python's handlers cannot run during a solve. So the solver
    must release the GIL, and a program must be started before, or it inherits the blocked signal.
    """

    def __init__(self) -> None:
        self._latest: dict[str, float] = {}
        self._printed: dict[str, float] = {}
        self._start = self._due = monotonic()
        self._lock = Lock()  # solvers call back from their own threads
        self._watcher = Thread(target=self._await_signal)
        self._is_over = False

    def __enter__(self) -> Self:
        self._mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        self._watcher.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_over = True
        signal.pthread_kill(self._watcher.ident or 0, signal.SIGTERM)
        self._watcher.join()
        signal.pthread_sigmask(signal.SIG_SETMASK, self._mask)

    def update(
        self, objective: float | None = None, bound: float | None = None, work: float | None = None
    ) -> None:
        """Cheap enough for every node. What is None or infinite stays as it was."""
        with self._lock:
            self._latest |= known(objective=objective, bound=bound, work=work)
            improved = self._latest.get("objective") != self._printed.get("objective")
            if not self._is_over and (improved or monotonic() >= self._due):
                self._print()

    def _print(self) -> None:
        if self._latest == self._printed:
            return
        self._printed, line, now = dict(self._latest), dict(self._latest), monotonic()
        self._due = now + max(_SHORTEST_INTERVAL, _INTERVAL_SHARE * (now - self._start))
        if "objective" in line:
            line["gap"] = gap(line["objective"], line["bound"]) if "bound" in line else 100.0
        reported(line)

    def _await_signal(self) -> None:
        signal.sigwait([signal.SIGTERM])
        if self._is_over:
            return
        with self._lock:
            self._print()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])
        signal.raise_signal(signal.SIGTERM)


def reported(result: Result) -> Result:
    """The result, once it has been printed as a line of progress."""
    line = {key: result[key] for key in _KEYS if key in result}
    os.write(1, f"{json.dumps(line)}\n".encode())
    return result
