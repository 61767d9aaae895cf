"""Lines around a list of instances that are none themselves: a header, a title or a total."""

import re
from collections.abc import Sequence

Line = tuple[int, str]  # with its number

_WORD = r"(instances?|problems?|files?|(file)?names?|paths?|id|seed|info)"
_HEADER = re.compile(rf'"?{_WORD}([\s_,;"]+{_WORD}){{0,3}}[\s:,;"]*', re.IGNORECASE)
_MOST_TITLE_LINES = 3
_TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?:?", re.IGNORECASE)
SUMMARY = re.compile(rf"{_TOTAL.pattern}|(sum|mean|average):?", re.IGNORECASE)


def has_header(lines: Sequence[Line]) -> bool:
    return len(lines) > 1 and is_header(lines[0][1]) and not is_header(lines[1][1])


def is_total(last: str, above: Sequence[str]) -> bool:
    """Among plain words, `sum` or `mean` may well name an instance."""
    if not above or not SUMMARY.fullmatch(last):
        return False
    return bool(_TOTAL.fullmatch(last)) or not any(name.isalpha() for name in above)


def may_have_title(lines: Sequence[Line]) -> bool:
    """Any text can name an instance, so a title shows only by being unlike the lines below."""
    for count in range(1, min(_MOST_TITLE_LINES, len(lines) - 2) + 1):
        above, below = [text for _, text in lines[:count]], [text for _, text in lines[count:]]
        if all(map(_has_blanks, above)):
            first, last = lines[count][0], lines[-1][0]
            set_apart = first > lines[count - 1][0] + 1 and last - first < len(below)
            if set_apart or is_header(below[0]) or not any(map(_has_blanks, below)):
                return True
        elif all(map(_is_word, above)) and len(below) > 2 and all(map(_is_code, below)):
            return True
    return False


def is_header(text: str) -> bool:
    return bool(_HEADER.fullmatch(text))


def _has_blanks(text: str) -> bool:
    return len(text.split()) > 1


def _is_word(text: str) -> bool:
    return (text.istitle() or text.isupper()) and text.rstrip(":,;").isalpha()


def _is_code(text: str) -> bool:
    return not text[0].isupper() and any(map(str.isdigit, text))
