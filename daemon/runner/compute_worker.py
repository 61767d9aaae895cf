"""The program of a worker process: pickled calls come in on stdin, and results go out on stdout.

Its arguments are the daemon's process id and `sys.path`.
"""

import gc
import os
import pickle
import signal
import sys
import traceback

HEADER_BYTES = 8
_PR_SET_PDEATHSIG = 1
_YOUNG_OBJECTS = 50_000  # between collections; Python's 700 make imports a fifth slower


def framed(message: bytes) -> bytes:
    return len(message).to_bytes(HEADER_BYTES) + message


def _tie_to(daemon: int) -> None:
    """By itself, a worker would notice that the daemon was killed only when its job is done."""
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != daemon:
        sys.exit(1)


def _carry_out(job: bytes) -> bytes:
    try:
        function, args = pickle.loads(job)
        return pickle.dumps((True, function(*args)), pickle.HIGHEST_PROTOCOL)
    except Exception as error:
        error.add_note(f"In the worker process:\n{traceback.format_exc()}")
        return pickle.dumps((False, error))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal's Ctrl-C is for the daemon
    with open(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # what a library prints must not pass for a reply
        while header := sys.stdin.buffer.read(HEADER_BYTES):
            replies.write(framed(_carry_out(sys.stdin.buffer.read(int.from_bytes(header)))))
            replies.flush()


if __name__ == "__main__":
    _tie_to(int(sys.argv[1]))
    sys.path[:] = sys.argv[2:]
    gc.set_threshold(_YOUNG_OBJECTS)
    _serve()
