"""Finding, reaping and killing the descendants of this process, which adopts their orphans."""

from __future__ import annotations

import os
import time

from . import proc
from .system import signal


class ProcessTree:
    """All descendants except those under `spared`. `root` is the oldest, if it is known."""

    def __init__(self, root: int | None = None, spared: set[int] | None = None) -> None:
        self.root = root
        self.status: int | None = None  # the root's, once it has ended
        self.members: dict[int, proc.ProcessStat] = {}  # parents come before their children
        self.reaped_cpu = 0.0
        self.reaped_kilobytes = 0
        self._spared = set() if spared is None else spared
        self._childless = False

    def reap(self) -> bool:
        """Collects the children that have ended, and tells whether any is left."""
        while not self._childless:
            try:
                pid, status, usage = os.wait4(-1, os.WNOHANG)
            except ChildProcessError:
                self._childless = True  # for good, since only a descendant can leave us an orphan
                break
            if not pid:
                return True
            if pid in self._spared:
                self._spared.remove(pid)
                continue
            if pid == self.root and self.status is None:
                self.status = status
            self.reaped_cpu += usage.ru_utime + usage.ru_stime
            self.reaped_kilobytes = max(self.reaped_kilobytes, usage.ru_maxrss)
        return False

    def refresh(self, thorough: bool = False) -> list[int]:
        """Brings `members` up to date, and returns the new ones."""
        known, self.members = self.members, {}
        for pid, before in known.items():
            now = proc.stat(pid)
            if now and now.started == before.started:
                self.members[pid] = now
        children: dict[int, list[tuple[int, proc.ProcessStat]]] = {}
        for pid in proc.descendants() if proc.LISTS_CHILDREN and not thorough else proc.all_pids():
            if pid not in self.members and pid not in self._spared:
                now = proc.stat(pid)
                if now:
                    children.setdefault(now.parent, []).append((pid, now))
        parents = [os.getpid(), *self.members]
        old = len(parents)
        for parent in parents:
            for pid, now in children.pop(parent, ()):
                self.members[pid] = now
                parents.append(pid)
        return parents[old:]

    def is_alive(self) -> bool:
        if self.reap() and self._spared:
            self.refresh()
            return bool(self.members)
        return not self._childless

    def send_signal(self, number: int) -> None:
        """To each process, once."""
        assert self.root
        self.refresh()
        _kill(-self.root, number)
        for pid, member in self.members.items():
            if member.group != self.root:
                _kill(pid, number)

    def kill(self) -> None:
        """Returns when all are dead and reaped, save those that we have no right to kill."""
        attempt = 0
        while self.reap():
            attempt += 1
            if attempt == 1 and self.root:
                _kill(-self.root)
            new = self.refresh(thorough=attempt % 32 == 0 or bool(self._spared))
            for pid, member in reversed(self.members.items()):
                if 1 < member.group != os.getpgrp():  # /proc shows -1 for one that is going
                    _kill(-member.group)  # no fork can outrun a signal to its group
                if not _kill(pid):
                    self._spared.add(pid)
            for pid in self._spared:
                self.members.pop(pid, None)
            if self._spared and not self.members:
                return
            if not new:
                time.sleep(min(0.0002 * attempt, 0.01))


def _kill(pid: int, number: int = signal.SIGKILL) -> bool:
    try:
        os.kill(pid, number)
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True
