"""What the guardian and the supervisor both need from the operating system."""

from __future__ import annotations

import ctypes
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` would bring in enum and a megabyte more

__all__ = [
    "SignalPipe",
    "adopt_orphans",
    "flush_output",
    "reset_signals",
    "shrink",
    "signal",
    "trim_heap",
]

_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


def adopt_orphans() -> None:
    """From now on, a descendant whose parent dies becomes our child, so none can slip away."""
    if _libc.prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def reset_signals() -> None:
    """Ignored and blocked signals are inherited, from `nohup` for one; targets expect neither."""
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        if stream is not None and not getattr(stream, "closed", False):
            stream.flush()
    _libc.fflush(None)


def trim_heap() -> None:
    """Gives freed memory back to the system."""
    if hasattr(_libc, "malloc_trim"):  # other C libraries than GNU's do so by themselves
        _libc.malloc_trim(ctypes.c_size_t(0))


def shrink() -> None:
    """Gives back freed memory and forgets our peak, which the next run would inherit."""
    trim_heap()
    if os.access("/proc/self/clear_refs", os.W_OK):
        with open("/proc/self/clear_refs", "wb", buffering=0) as file:
            file.write(b"5")


class SignalPipe:
    """Makes signals visible to `poll`. Unlike a pidfd, this works on the kernels of clusters."""

    def __init__(self, *numbers: int) -> None:
        self.reader, self._writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        self._numbers = numbers
        signal.set_wakeup_fd(self._writer, warn_on_full_buffer=False)
        for number in numbers:
            signal.signal(number, lambda *_: None)

    def received(self) -> bytes:
        return os.read(self.reader, 4096)

    def close(self) -> None:
        signal.set_wakeup_fd(-1)
        for number in self._numbers:
            signal.signal(number, signal.SIG_DFL)
        os.close(self.reader)
        os.close(self._writer)
