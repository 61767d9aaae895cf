"""Lengths of time as people write them."""

import re

_SECONDS = {
    **dict.fromkeys(("ms",), 0.001),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 3600.0),
    **dict.fromkeys(("d", "day", "days"), 86400.0),
}
_NUMBER = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?"
_PART = re.compile(rf"({_NUMBER})\s*([a-z]+)\s*")
_LONGEST_TEXT = 64
MAX_SECONDS = 1e12


def parse_duration(text: str) -> float:
    """The positive number of seconds meant by "90", "1.5h" or "1h 30m"."""
    written = text.strip().lower() if len(text) <= _LONGEST_TEXT else ""
    parts = _PART.findall(written)
    if re.fullmatch(_NUMBER, written):
        seconds = float(written)
    elif parts and not _PART.sub("", written) and all(unit in _SECONDS for _, unit in parts):
        seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    else:
        raise ValueError(
            f"{text[:_LONGEST_TEXT]!r} is not a duration; write it like 90, 45s, 10m, 1h30m or 2d"
        )
    if not 0 < seconds <= MAX_SECONDS:
        raise ValueError(f"a duration must be above 0 and at most {MAX_SECONDS:g} seconds")
    return seconds


def duration(seconds: float) -> str:
    """The two largest units, as in `1h05m`."""
    if seconds < 59.5:
        return f"{seconds:.2g}s"
    for size, unit, part, subunit in ((60, "m", 1, "s"), (60, "h", 60, "m"), (24, "d", 3600, "h")):
        whole, rest = divmod(round(seconds / part), size)
        text = f"{whole}{unit}{rest:02}{subunit}" if rest else f"{whole}{unit}"
        if whole < (60 if unit == "m" else 48):
            break
    return text
