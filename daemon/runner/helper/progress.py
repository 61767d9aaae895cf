"""Turning what a run prints or yields into a curve of bounded size."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .curve import CurveRecorder, RawPoint, Stamp

_LONGEST_LINE = 64 * 1024  # bytes; what follows is ignored


class ProgressLines:
    """One stream of a run. Reads whole lines only, since half a number could pass for a value."""

    def __init__(self, progress: ProgressReader, *, objects: bool, matches: bool) -> None:
        self._progress, self._objects, self._matches = progress, objects, matches
        self._unfinished = b""

    def add(self, chunk: bytes, stamp: Stamp) -> None:
        if len(self._unfinished) > _LONGEST_LINE:
            _, newline, rest = chunk.partition(b"\n")
            chunk = newline + rest
        lines, _, self._unfinished = (
            (self._unfinished + chunk).replace(b"\r", b"\n").rpartition(b"\n")
        )
        if self._objects and b"{" in lines:
            objects = [line for line in lines.split(b"\n") if line.lstrip()[:1] == b"{"]
            if objects:
                self._progress.add_objects(objects, stamp())
        if self._matches and lines:
            self._progress.recorder().add_matches(lines, stamp)


class ProgressReader:
    """Unless progress is `declared`, one JSON line is no curve but a result, and is not parsed."""

    def __init__(self, pattern: str | None, declared: bool) -> None:
        self._pattern, self.declared = pattern, declared
        self._recorder: CurveRecorder | None = None
        self._first: tuple[list[bytes], tuple[float, float]] | None = None
        self.stdout = ProgressLines(self, objects=True, matches=bool(pattern))
        self.stderr = ProgressLines(self, objects=False, matches=bool(pattern))
        self.yields = ProgressLines(self, objects=True, matches=False)

    @property
    def reports(self) -> int:
        return self._recorder.reports if self._recorder else 0

    def add_objects(self, lines: list[bytes], times: tuple[float, float]) -> None:
        if self.declared or self._recorder or self._first or len(lines) > 1:
            self.recorder().add_objects(lines, times)
        else:
            self._first = lines, times

    def recorder(self) -> CurveRecorder:
        if self._recorder is None:
            from .curve import CurveRecorder  # large, so only where it is needed

            self._recorder = CurveRecorder(self._pattern)
            if self._first:
                self._recorder.add_objects(*self._first)
        return self._recorder

    def points(self, first_is_result: bool = True) -> list[RawPoint]:
        wanted = self._recorder or (self._first and not first_is_result)
        return self.recorder().points() if wanted else []
