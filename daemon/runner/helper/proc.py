"""Facts about processes, from /proc. Any process may be gone by the time it is asked about."""

from __future__ import annotations

import os
import time

_TICK = 1 / os.sysconf("SC_CLK_TCK")
_FORKED_WITHOUT_EXEC = 0x40
LISTS_CHILDREN = os.path.exists("/proc/thread-self/children")  # an option of the kernel's build


def read(path: str) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, 32768)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def kilobytes(text: bytes, label: bytes) -> int:
    """A figure from `status` or `smaps_rollup`; 0 if it is not there."""
    start = text.find(b"\n" + label + b":")
    return 0 if start < 0 else int(text[start + len(label) + 2 : text.index(b"kB", start)])


def all_pids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit()]


def descendants() -> list[int]:
    """Those of this process, given LISTS_CHILDREN. The cost grows with their threads alone."""
    found = [os.getpid()]
    for pid in found:
        # Twice, since a list may skip the entry after one that goes while it is read.
        if children := _children(pid):
            found += children | _children(pid)
    return list(dict.fromkeys(found[1:]))


def _children(pid: int) -> set[int]:
    children: set[int] = set()
    try:
        threads = os.listdir(f"/proc/{pid}/task")
    except OSError:
        return children
    for thread in threads:
        try:
            with open(f"/proc/{pid}/task/{thread}/children", "rb", buffering=0) as file:
                children.update(map(int, file.readall().split()))
        except OSError:
            pass
    return children


def cpu_time(pid: int) -> float | None:
    """Of all its threads, finer than /proc tells it. None for a thread's id or a lost process."""
    try:
        return time.clock_gettime(~pid << 3 | 2)  # the id that clock_getcpuclockid(3) gives
    except OSError:
        return None


class ProcessStat:
    """The fields of /proc/PID/stat that we use; proc_pid_stat(5) numbers them from 3 here."""

    def __init__(self, fields: list[bytes]) -> None:
        self.parent = int(fields[1])
        self.group = int(fields[2])
        self.only_forked = bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)
        self.children_cpu = (int(fields[13]) + int(fields[14])) * _TICK
        self.threads = int(fields[17])
        self.started = fields[19]
        self.size = fields[20], fields[21]


def stat(pid: int) -> ProcessStat | None:
    fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split(None, 22)
    return ProcessStat(fields) if fields else None
