"""What Ctrl-C means while a session is followed."""

import signal
import threading
from types import FrameType
from typing import Self

SIGNAL_STATUS = 128  # plus its number: by the shell's custom, the exit status after a signal
PAUSE, KILL, LEAVE = 1, 2, 3


class Interrupts:
    """Counts Ctrl-Cs in place of raising, so that none cuts a message in half.

    The first asks for a pause, the second to kill runs in flight, the third to leave; without
    `pause` the first leaves. SIGTERM, if it is caught, is as urgent as the second.
    """

    def __init__(self, *, pause: bool = True, on_sigterm: bool = False) -> None:
        self.urgency = 0
        self.terminated = False
        self._first = PAUSE if pause else LEAVE
        self._signals = [signal.SIGINT, *([signal.SIGTERM] if on_sigterm else [])]
        if threading.current_thread() is not threading.main_thread():  # which alone gets signals
            self._signals = []

    def __enter__(self) -> Self:
        self._before = {number: signal.signal(number, self._note) for number in self._signals}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._before.items():
            signal.signal(number, handler)

    @property
    def status(self) -> int:
        """The exit status of a command that was cut short."""
        if self.terminated:
            return SIGNAL_STATUS + signal.SIGTERM
        return SIGNAL_STATUS + signal.SIGINT if self.urgency else 0

    def _note(self, number: int, _: FrameType | None) -> None:
        if number == signal.SIGTERM:
            self.terminated, self.urgency = True, max(self.urgency, KILL)
        elif self.urgency >= LEAVE:
            raise KeyboardInterrupt  # a request is holding us up
        else:
            self.urgency = max(self.urgency + 1, self._first)
