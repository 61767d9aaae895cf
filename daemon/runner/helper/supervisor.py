"""Carries out one run at a time: starts it, holds it to its limits, and reports on it."""

from __future__ import annotations

import os
import time

from .command import CommandLauncher, NotStarted
from .framing import receive, send
from .limits import Limits
from .loaded import LoadedFiles
from .meter import ResourceMeter
from .output import STDERR_TAIL, STDOUT_HEAD, STDOUT_TAIL, Capture
from .progress import ProgressReader
from .scratch import Scratch, open_input
from .system import SignalPipe, shrink, signal
from .tree import ProcessTree
from .watch import BEHIND, RunWatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .function import FunctionLauncher

_TIME_LIMITS = ("cpu_limit", "wall_limit")
_BULKY_BYTES = STDERR_TAIL  # of input or output; more leaves this process larger than it was


class Supervisor:
    def __init__(self, connection: int, settings: dict[str, Any]) -> None:
        self._connection = connection
        self._scratch = Scratch(settings["scratch"])
        self._loaded = LoadedFiles(settings["scratch"], settings["since"])
        self._all_cpus = self._cpus = os.sched_getaffinity(0)
        self._spared: set[int] = set()
        self._grown = self._yields = False  # as the last run has shown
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
            stderr.read()
            fields: dict[str, Any] = {"ending": "not_started"}
        else:
            fields = self._measure(job, pid, started)
        if self._stdin is not None:
            os.close(self._stdin)
        stdout.close()
        stderr.close()
        fields.update(stdout=stdout.text(), stderr=stderr.text())
        fields.update(files=self._scratch.clear(), loaded=self._loaded.take())
        self._grown = max(stdout.total, stderr.total) > _BULKY_BYTES
        return fields

    def _measure(self, job: dict[str, Any], pid: int, started: float) -> dict[str, Any]:
        tree = ProcessTree(pid, self._spared)
        meter = ResourceMeter(tree, self._loaded)
        cpu, wall, memory = job["limits"]
        limits = Limits(cpu, wall, memory, len(self._cpus))
        progress = ProgressReader(*job["progress"]) if job["progress"] else None
        watch = RunWatch(self._connection, self._signals, tree, meter, started, progress)
        stdout, stderr = self._captures
        watch.follow(stdout, progress.stdout if progress else None)
        watch.follow(stderr, progress.stderr if progress else None)
        if yields := self._target.yields:
            yields.total = 0
            watch.follow(yields, progress.yields if progress else None)
        if self._grown or (progress and (progress.declared or self._yields)):
            watch.listen()
        rule = behind_at = None
        if job["stop_rule"]:
            from .stop_rule import StopRule  # large, so only where it is needed

            rule = StopRule(*job["stop_rule"])
        ending = watch.wait(limits, rule)
        if ending == BEHIND and cpu == float("inf"):  # only the wall clock limits it
            ending, behind_at = "wall_limit", watch.elapsed
            limits = Limits(cpu, behind_at, memory, len(self._cpus))
        elif ending == BEHIND:
            ending, behind_at = "cpu_limit", meter.cpu
            limits = Limits(behind_at, wall, memory, len(self._cpus))
        if ending in _TIME_LIMITS and job["stop_signal"] != signal.SIGKILL:
            tree.send_signal(job["stop_signal"])
            watch.wait(limits.with_grace(meter, watch.elapsed), for_all=True)
        elapsed = watch.elapsed
        tree.kill()
        watch.read_rest(elapsed, ends_line=not ending)
        if isinstance(self._target, CommandLauncher):
            meter.disown_inheritance()
        status = signal.SIGKILL if tree.status is None else tree.status
        exited = os.WIFEXITED(status)
        fields = {
            "ending": "exited" if exited else "signalled",
            "code": os.WEXITSTATUS(status) if exited else os.WTERMSIG(status),
            "cpu": meter.cpu,
            "wall": elapsed,
            "memory": meter.memory,
            "fell_behind_at": behind_at,
            **self._target.finish(),
        }
        # A run that passed a limit between two samples ends as it would have had we seen it.
        fields["ending"] = ending or limits.exceeded(meter, 0.0) or fields["ending"]
        if progress:
            fields["curve"] = progress.points(first_is_result=not (ending or "value" in fields))
            fields["yielded"] = self._yields = bool(yields and yields.total)
        return fields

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
