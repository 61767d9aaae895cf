"""Following one run until it ends: its output, its progress and its limits."""

from __future__ import annotations

import select
import time

from .framing import send
from .limits import Limits
from .meter import ResourceMeter
from .output import CHUNK, Capture
from .progress import ProgressLines, ProgressReader
from .system import SignalPipe
from .tree import ProcessTree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .stop_rule import StopRule

BEHIND = "behind"
_CHECKPOINT_PRECISION = 0.005  # seconds
_UPDATE_SECONDS = 0.5  # between two curves that are sent to the daemon
# Between two reads of progress. Stamps and the wall time may be late by so much.
_READ_PAUSE_SHARE, _LONGEST_READ_PAUSE = 0.005, 0.01


class RunWatch:
    def __init__(
        self,
        connection: int,
        signals: SignalPipe,
        tree: ProcessTree,
        meter: ResourceMeter,
        started: float,
        progress: ProgressReader | None,
    ) -> None:
        self._connection, self._signals, self._tree, self._meter = connection, signals, tree, meter
        self._started, self._progress = started, progress
        self._poll = select.poll()
        self._poll.register(connection, select.POLLIN)
        self._poll.register(signals.reader, select.POLLIN)
        self._streams: dict[int, tuple[Capture, ProgressLines | None]] = {}
        self._is_listening = False
        self._last_read = self._last_update = self._judged_at = 0.0
        self._sent_reports = 0

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    def follow(self, capture: Capture, lines: ProgressLines | None) -> None:
        self._streams[capture.reader] = capture, lines

    def listen(self) -> None:
        """A short run's output fits in its pipes, so this can wait for the first sample."""
        if not self._is_listening:
            self._is_listening = True
            for descriptor in self._streams:
                self._poll.register(descriptor, select.POLLIN)

    def wait(
        self, limits: Limits, rule: StopRule | None = None, *, for_all: bool = False
    ) -> str | None:
        """Until the first process or all end, the daemon cancels, or a limit is hit: its name.

        It is BEHIND for a run that breaks the rule.
        """
        tree, meter = self._tree, self._meter
        due = self.elapsed + limits.pause(meter, self.elapsed, 0.0)
        while True:
            for descriptor, _ in self._poll.poll(max(0.0, due - self.elapsed) * 1000):
                if descriptor in self._streams:
                    self._read(*self._streams[descriptor], due)
                elif descriptor == self._connection:
                    return None
                else:
                    self._signals.received()
                    tree.reap()
            if tree.status is not None and not (for_all and tree.is_alive()):
                return None
            elapsed = self.elapsed
            if elapsed >= due:
                self.listen()
                before = time.thread_time()
                meter.sample()
                ending = limits.exceeded(meter, elapsed)
                if ending:
                    return ending
                due = elapsed + limits.pause(meter, elapsed, time.thread_time() - before)
                if rule:
                    if self._is_behind(rule, elapsed):
                        return BEHIND
                    due = min(due, elapsed + self._until_checkpoint(rule))
                self._update_daemon(elapsed)

    def read_rest(self, elapsed: float, ends_line: bool) -> None:
        """Of a run that is over. If it `ends_line`, its last one counts without a newline too."""
        for capture, lines in self._streams.values():
            rest = capture.read_rest() + b"\n" * ends_line
            if lines and capture.total:
                lines.add(rest, lambda: (self._meter.cpu, elapsed))

    def _read(self, capture: Capture, lines: ProgressLines | None, due: float) -> None:
        chunk = capture.read()
        if not (chunk and lines and self._progress):
            return
        lines.add(chunk, self._stamp)
        if self._progress.reports:
            # Lines that come in a flood are cheaper in bulk, as long as the pipe does not fill.
            now = self.elapsed
            to_fill = (now - self._last_read) * (CHUNK / 4 / len(chunk) - 1)
            pause = min(now * _READ_PAUSE_SHARE, _LONGEST_READ_PAUSE, to_fill, due - now)
            self._last_read = now
            if pause > 0:
                time.sleep(pause)

    def _is_behind(self, rule: StopRule, elapsed: float) -> bool:
        latest = self._progress.recorder().latest if self._progress else {}
        values = {**latest, "runtime": self._meter.cpu, "wall_time": elapsed}
        before, self._judged_at = self._judged_at, values.get(rule.clock, 0.0)
        return rule.is_behind(values, before, self._judged_at)

    def _until_checkpoint(self, rule: StopRule) -> float:
        """In seconds, which a reported clock does not tell."""
        times = (at for at, _ in rule.checkpoints if rule.clock in ("runtime", "wall_time"))
        ahead = (at - self._judged_at for at in times if at > self._judged_at)
        return next(ahead, float("inf")) + _CHECKPOINT_PRECISION

    def _stamp(self) -> tuple[float, float]:
        return self._meter.cpu_now(), self.elapsed

    def _update_daemon(self, elapsed: float) -> None:
        progress = self._progress
        if not progress or progress.reports == self._sent_reports:
            return
        room = select.poll()  # a daemon that does not read must not keep us from the limits
        room.register(self._connection, select.POLLOUT)
        if elapsed >= self._last_update + _UPDATE_SECONDS and room.poll(0):
            self._last_update, self._sent_reports = elapsed, progress.reports
            send(self._connection, progress.points())
