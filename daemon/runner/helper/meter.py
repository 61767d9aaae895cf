"""The CPU time and peak memory of a process tree, while it runs and when it has ended."""

from __future__ import annotations

import time

from . import proc
from .loaded import LoadedFiles
from .tree import ProcessTree

_THOROUGH_SECONDS = 2.0
_NEGLIGIBLE_SHARE = 0.02
# A run inherits its helper's peak, which creeps up with use. Were that reported, small targets
# would seem to differ in memory by when they were run.
_LEAST_KILOBYTES = 9 * 1024
_COUNTER_SLACK = 256  # kB; the kernel counts pages in batches


class ResourceMeter:
    def __init__(self, tree: ProcessTree, loaded: LoadedFiles) -> None:
        self.threads = 1
        self._tree, self._loaded = tree, loaded
        self._cpu = self._latest = 0.0
        self._kilobytes = _LEAST_KILOBYTES
        self._clocks: dict[int, float | None] | None = None
        self._last_seen: dict[int, float] = {}
        self._departed_cpu = 0.0
        self._thorough_at = time.monotonic() + _THOROUGH_SECONDS

    @property
    def cpu(self) -> float:
        return max(self._cpu, self._tree.reaped_cpu)

    @property
    def memory(self) -> float:
        return max(self._kilobytes, self._tree.reaped_kilobytes) / 1024

    def cpu_now(self) -> float:
        """Much cheaper than a sample, as it looks for no new process."""
        seen = self._last_seen or {self._tree.root or 0: 0.0}
        since = sum(max((proc.cpu_time(pid) or 0.0) - cpu, 0.0) for pid, cpu in seen.items())
        self._latest = max(self._latest, self._cpu + since, self._tree.reaped_cpu)
        return self._latest

    def disown_inheritance(self) -> None:
        """For a command that has ended. A helper may outgrow the least size, as by compiling."""
        peak = max(self._kilobytes, self._tree.reaped_kilobytes)
        if _LEAST_KILOBYTES < peak < 2 * _LEAST_KILOBYTES:
            own = proc.kilobytes(proc.read("/proc/self/status"), b"VmHWM")
            if peak <= own + _COUNTER_SLACK:
                self._tree.reaped_kilobytes = _LEAST_KILOBYTES  # what samples saw was its own

    def sample(self) -> None:
        clocks = {pid: proc.cpu_time(pid) for pid in self._tree.members}
        if clocks and clocks == self._clocks:
            return  # nothing has run, so nothing has forked or grown
        self._clocks = clocks
        thorough = time.monotonic() > self._thorough_at
        if thorough:
            self._thorough_at = time.monotonic() + _THOROUGH_SECONDS
        new = self._tree.refresh(thorough)
        self.threads = max(1, sum(member.threads for member in self._tree.members.values()))
        self._sample_cpu()
        self._sample_memory(set(new))

    def _sample_cpu(self) -> None:
        members = self._tree.members
        own = {pid: proc.cpu_time(pid) or 0.0 for pid in members}
        self._departed_cpu += sum(cpu for pid, cpu in self._last_seen.items() if not own.get(pid))
        self._last_seen = own
        # The kernel forgets the children of a parent that ignores SIGCHLD; our samples do not.
        waited_for = self._tree.reaped_cpu + sum(each.children_cpu for each in members.values())
        self._cpu = max(self._cpu, sum(own.values()) + max(waited_for, self._departed_cpu))

    def _sample_memory(self, new: set[int]) -> None:
        members = self._tree.members
        private: dict[int, int] = {}
        files = 0
        for pid, member in members.items():
            parent = members.get(member.parent)
            if member.only_forked and parent and (pid in new or member.size == parent.size):
                continue  # it may be a vfork, which shows its parent's memory as its own
            status = proc.read(f"/proc/{pid}/status")
            private[pid] = proc.kilobytes(status, b"RssAnon") + proc.kilobytes(status, b"RssShmem")
            files = max(files, proc.kilobytes(status, b"RssFile"))
            self._kilobytes = max(self._kilobytes, proc.kilobytes(status, b"VmHWM"))
            self._loaded.inspect(pid, status)
        total = sum(private.values())
        if total + files > self._kilobytes * (1 + _NEGLIGIBLE_SHARE):
            # Twice, since a process that ends between two readings leaves its share to the others.
            for _ in range(2):
                if total + files > self._kilobytes:
                    total = min(total, sum(_share(pid, size) for pid, size in private.items()))
            self._kilobytes = max(self._kilobytes, total + files)


def _share(pid: int, resident: int) -> int:
    """Its private memory, with pages that forks have in common divided among them. Slow."""
    rollup = proc.read(f"/proc/{pid}/smaps_rollup")
    if b"Pss_Anon" in rollup:
        return proc.kilobytes(rollup, b"Pss_Anon") + proc.kilobytes(rollup, b"Pss_Shmem")
    if rollup:  # before Linux 5.3
        return min(resident, proc.kilobytes(rollup, b"Pss"))
    return resident if proc.kilobytes(proc.read(f"/proc/{pid}/status"), b"VmRSS") else 0
