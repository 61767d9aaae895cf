"""Carries out one run at a time: starts it, holds it to its limits, and reports on it."""

from __future__ import annotations

import os
import select
import time

from .command import CommandLauncher, NotStarted
from .framing import receive, send
from .limits import Limits
from .loaded import LoadedFiles
from .meter import ResourceMeter
from .output import STDERR_TAIL, STDOUT_HEAD, STDOUT_TAIL, Capture
from .scratch import Scratch, open_input
from .system import SignalPipe, shrink, signal
from .tree import ProcessTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .function import FunctionLauncher

_BULKY_BYTES = STDERR_TAIL  # of input or output; more leaves this process larger than it was


class Supervisor:
    def __init__(self, connection: int, settings: dict[str, Any]) -> None:
        self._connection = connection
        self._scratch = Scratch(settings["scratch"])
        self._loaded = LoadedFiles(settings["scratch"], settings["since"])
        self._all_cpus = self._cpus = os.sched_getaffinity(0)
        self._spared: set[int] = set()
        self._grown = False
        self._target: CommandLauncher | FunctionLauncher
        if settings["function"] is None:
            self._target = CommandLauncher(settings["env"], settings["folder"])
        else:
            from . import function  # large, so only where it is needed

            self._target = function.FunctionLauncher(settings, self._loaded, self._close_inherited)
            self._spared.update(ProcessTree().refresh())  # what the import started serves every run
        self._signals = SignalPipe(signal.SIGCHLD)

    def serve(self) -> None:
        send(self._connection, None)
        while True:
            job = receive(self._connection)
            if job is not None:
                send(self._connection, self._execute(job))

    def _execute(self, job: dict[str, Any]) -> dict[str, Any]:
        stdout = Capture(STDOUT_HEAD, max(STDOUT_TAIL, job["keep_stdout"]), job["patterns"])
        stderr = Capture(0, STDERR_TAIL, job["patterns"])
        self._stdin, self._captures = None, (stdout, stderr)
        self._grown |= len(job["stdin"] or b"") > _BULKY_BYTES
        try:
            self._pin(self._all_cpus.intersection(job["cpus"]) or self._all_cpus)
            scratch = self._scratch.take()
            self._stdin = open_input(job.pop("stdin"), scratch)
            if self._grown:
                shrink()
            streams = self._stdin, stdout.writer, stderr.writer
            started = time.monotonic()
            pid = self._target.start(job["arguments"], streams, scratch)
        except (NotStarted, OSError) as error:
            os.write(stderr.writer, os.fsencode(str(error))[:4096])
            fields: dict[str, Any] = {"ending": "not_started"}
        else:
            cpu, wall, memory = job["limits"]
            fields = self._measure(pid, started, Limits(cpu, wall, memory, len(self._cpus)))
        if self._stdin is not None:
            os.close(self._stdin)
        stdout.close()
        stderr.close()
        fields.update(stdout=stdout.text(), stderr=stderr.text())
        fields.update(files=self._scratch.clear(), loaded=self._loaded.take())
        self._grown = max(stdout.total, stderr.total) > _BULKY_BYTES
        return fields

    def _measure(self, pid: int, started: float, limits: Limits) -> dict[str, Any]:
        tree = ProcessTree(pid, self._spared)
        meter = ResourceMeter(tree, self._loaded)
        ending = self._watch(tree, meter, started, limits)
        wall = time.monotonic() - started
        tree.kill()
        if isinstance(self._target, CommandLauncher):
            meter.disown_inheritance()
        status = signal.SIGKILL if tree.status is None else tree.status
        exited = os.WIFEXITED(status)
        fields = {
            "ending": "exited" if exited else "signalled",
            "code": os.WEXITSTATUS(status) if exited else os.WTERMSIG(status),
            "cpu": meter.cpu,
            "wall": wall,
            "memory": meter.memory,
            **self._target.finish(),
        }
        # A run that passed a limit between two samples ends as it would have had we seen it.
        fields["ending"] = ending or limits.exceeded(meter, 0.0) or fields["ending"]
        return fields

    def _watch(
        self, tree: ProcessTree, meter: ResourceMeter, started: float, limits: Limits
    ) -> str | None:
        """Until the first process ends, the daemon cancels, or a limit, which it names, is hit."""
        poll = select.poll()
        poll.register(self._connection, select.POLLIN)
        poll.register(self._signals.reader, select.POLLIN)
        # A short run's output fits in its pipes, so it need not wake us before the first sample.
        captures = self._listen(poll) if self._grown else {}
        due = started + limits.pause(meter, 0.0, 0.0)
        while True:
            for descriptor, _ in poll.poll(max(0.0, due - time.monotonic()) * 1000):
                if descriptor in captures:
                    captures[descriptor].read()
                elif descriptor == self._connection:
                    return None
                else:
                    self._signals.received()
                    tree.reap()
            if tree.status is not None:
                return None
            now = time.monotonic()
            if now >= due:
                captures = captures or self._listen(poll)
                before = time.thread_time()
                meter.sample()
                ending = limits.exceeded(meter, now - started)
                if ending:
                    return ending
                due = now + limits.pause(meter, now - started, time.thread_time() - before)

    def _listen(self, poll: select.poll) -> dict[int, Capture]:
        for capture in self._captures:
            poll.register(capture.reader, select.POLLIN)
        return {capture.reader: capture for capture in self._captures}

    def _pin(self, cpus: set[int]) -> None:
        if cpus != self._cpus:
            os.sched_setaffinity(0, cpus)  # the run inherits it
            self._cpus = cpus

    def _close_inherited(self) -> None:
        self._signals.close()
        for capture in self._captures:
            os.close(capture.reader)
            os.close(capture.writer)
        os.close(self._connection)
        if self._stdin is not None:
            os.close(self._stdin)
