"""Shortening a long output so that patterns still find in it what they would in the whole."""

from __future__ import annotations

import codecs
import re
from collections import deque
from collections.abc import Sequence

GAP = "[output left out]"
_BLOCK = 1024 * 1024  # characters that are searched at once
_LONGEST_MATCH = 256 * 1024  # blocks overlap by this much
_SURROUNDINGS = 1000  # characters that are kept on each side of a match, at most
_KEPT_MATCHES = 8  # of each pattern: a wrapper may print its result in several forms
_FIRST_WINDOW = 4096
# A pattern that starts like `.*` or `(\S+)` takes quadratic time on a long line. To locate its
# matches, one repetition or none is enough.
_LEADING_REPEAT = re.compile(r"\A((?:\((?:\?P<\w+>|\?:)?|-\?)*(?:\.|\\[dwsS]|\[[^]]+]))([*+])\??")


class _Excerpt:
    def __init__(self, offset: int, text: str, starts_line: bool) -> None:
        self.offset, self.text, self.starts_line = offset, text, starts_line


class Excerpts:
    """The start and the end of a stream, and the lines around the last matches of each pattern."""

    def __init__(self, head: int, tail: int, patterns: Sequence[str]) -> None:
        self._head_size, self._tail_size = head, tail
        self._head: _Excerpt | None = None
        self._matches: dict[re.Pattern[str], deque[_Excerpt]] = {
            _locator(pattern): deque(maxlen=_KEPT_MATCHES) for pattern in patterns
        }
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._text = "\n"  # the latest part; this newline lets a pattern start with one
        self._offset = -1  # of `_text` in the stream
        self._searched = 0  # matches that start before this place in `_text` are known
        self._pending: list[str] = []
        self._pending_size = 0

    def add(self, chunk: bytearray) -> None:
        self._pending.append(self._decode(chunk))
        self._pending_size += len(chunk)
        if self._pending_size > max(_BLOCK, self._tail_size):
            self._take_pending()
            self._search(max(len(self._text) - _LONGEST_MATCH, self._searched))
            spare = min(self._searched, len(self._text) - self._tail_size) - 2 * _SURROUNDINGS
            if spare > 0:
                self._text, self._offset = self._text[spare:], self._offset + spare
                self._searched -= spare

    def text(self) -> str:
        """A line is whole, or else `GAP` stands in it where it is cut."""
        self._take_pending()
        self._search(len(self._text))
        size = len(self._text)
        tail = self._text.find("\n", max(size - self._tail_size - 1, 0), -1) + 1
        excerpts = [excerpt for matches in self._matches.values() for excerpt in matches]
        excerpts += [self._head] if self._head else []
        excerpts.append(self._excerpt(tail or max(size - _SURROUNDINGS, 1), size))
        parts, end = [], 0
        for excerpt in sorted(excerpts, key=lambda excerpt: excerpt.offset):
            if excerpt.offset > end:
                parts.append(GAP + "\n" * excerpt.starts_line)
            parts.append(excerpt.text[max(end - excerpt.offset, 0) :])
            end = max(end, excerpt.offset + len(excerpt.text))
        return "".join(parts)

    def _take_pending(self) -> None:
        self._text = (self._text + "".join(self._pending)).replace("\r\n", "\n")
        self._pending, self._pending_size = [], 0
        if self._head is None:
            self._head = self._excerpt(1, self._text.rfind("\n", 0, self._head_size + 1) + 1)

    def _search(self, end: int) -> None:
        for pattern, matches in self._matches.items():
            matches.extend(map(self._around, self._last_matches(pattern, end)))
        self._searched = end

    def _last_matches(self, pattern: re.Pattern[str], end: int) -> list[re.Match[str]]:
        """Those that start before `end`. Looking near it first spares a flood of matches."""
        for start in (max(end - _FIRST_WINDOW, self._searched), self._searched):
            found = []
            for match in pattern.finditer(self._text, start):
                if match.start() >= end:
                    break
                found.append(match)
            if len(found) > _KEPT_MATCHES or start == self._searched:
                break
        return found[-_KEPT_MATCHES:]

    def _around(self, match: re.Match[str]) -> _Excerpt:
        start, end = match.start(), min(match.end(), match.start() + _LONGEST_MATCH)
        before, after = max(start - _SURROUNDINGS, 0), end + _SURROUNDINGS
        first = self._text.find("\n", before, start + 1) + 1 or max(before, 1)
        return self._excerpt(first, self._text.rfind("\n", end, after) + 1 or after)

    def _excerpt(self, start: int, end: int) -> _Excerpt:
        return _Excerpt(self._offset + start, self._text[start:end], self._text[start - 1] == "\n")


def _locator(pattern: str) -> re.Pattern[str]:
    once = _LEADING_REPEAT.sub(lambda start: start[1] + "?" * (start[2] == "*"), pattern)
    return re.compile(once, re.M)
