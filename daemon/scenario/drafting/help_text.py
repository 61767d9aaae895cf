"""The options that a help text lists. These forms are read, among their like:

--margin=0..1e2          a range, and the default in brackets [10]
-decay = <double> (0 .. 1) (default: 0.95)
-luby, -no-luby          (default: on)
-m [ --mult ] arg (=3)   Boost
--mode {fast,safe}       argparse (default: safe)
--depth INTEGER RANGE    click  [default: 3; 1<=x<=9]
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from paretune.daemon.space.options import Option
from paretune.daemon.space.spec import Value
from paretune.daemon.space.values import as_number

_DEEPEST_ENTRY = 8  # columns; what is indented further continues a description
_LONGEST_ENTRY = 2000  # characters
_LARGEST_WHOLE = 2**53
_OPEN_MARGIN = 0.1  # of the way to the default, by which an excluded bound is avoided

_STYLE = re.compile(r"\x1b\[[\d;]*m")
_FLAG = r"--?(?:\[no-\])?[A-Za-z?][\w.-]*"
_VALUE = (
    r" += <\w+>(?: +[\[(][^\])]*\.\.[^\])]*[\])])?"
    r"| arg\b(?: \(=[^)]*\))?"
    r"|\[=[^\]]*\]|=\S*[^\s,]|<[^>]*>"
    r"| (?:\{[^}]*\}|\[[^\] ]*\]|<[^>]*>|[A-Z][A-Z\d_.-]*(?: RANGE)?(?![a-z])|[a-z]+(?=,|  |$))"
)
_SPELLING = re.compile(rf"(?:^|, ?| / | \| | \[ )({_FLAG})(?: \])?({_VALUE})?")
_TWO_NAMES = re.compile(rf"({_FLAG}) / (?:-\w, )?({_FLAG})")  # of a switch, for on and off
_MORE_VALUES = re.compile(r" (\[\S+ \.\.\.\]|[A-Z\d_]+(?=,|  |$))|\.\.\.")
_NUMBER = r"-?(?:\d+(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?"
_BOUND = rf"{_NUMBER}|-?inf|imin|imax"
_RANGES = (
    rf"(?P<opens>[\[(=]) *(?P<low>{_BOUND}) *\.\. *(?P<high>{_BOUND})? *(?P<closes>[\])]|$)",
    rf"\[(?P<low>{_NUMBER})-(?P<high>{_NUMBER})\]",
    rf"(?:(?P<low>{_NUMBER})(?P<opens><=?))?\bx(?P<closes><=?)(?P<high>{_NUMBER})",
    rf"\bx(?P<opens>>=?)(?P<low>{_NUMBER})",
    rf"\bbetween (?P<low>{_NUMBER}) and (?P<high>{_NUMBER})",
)
_DEFAULTS = (
    r"\(=([^)]*)\)",
    r"""(?i)\bdefaults?(?: value)?(?: is| to|:| ?=) *['"]?([^\s\])'";,]*[^\s\])'";,.])""",
    r"""(?i)[\[(]default ['"]?([^\s\])'"]+)['"]?[\])]""",
)
_CHOICES = (r"\{([^{}]+[,|][^{}]+)\}", r"^[ =]\[([^\] ]+\|[^\] ]+)\]")
_CHOICES_IN_WORDS = r"(?i)(?:allowed values|choices|one of):? ([\w+-]+(?:, [\w+-]+)+)"
_REAL_TYPE = re.compile(r"<(double|float)>|\bFLOAT\b| float$")
# Boost shows a switch as it does a number, so the description must tell them apart.
_QUANTITY = re.compile(r"(?i)number of|multipl|how m(any|uch)|\b(max|every|limit|size|level|type)")


class Entry(NamedTuple):
    option: Option
    spellings: tuple[str, ...]
    description: str
    value: str = ""  # how the text shows its value; empty for a flag
    format: str = ""  # of one that takes a value
    flags: tuple[str, str] | None = None  # for off and on; the first is empty if there is none


def read_help(text: str) -> list[Entry]:
    entries: dict[str, Entry] = {}
    for head, more in _paragraphs(_STYLE.sub("", text)):
        if entry := _entry(head, more):
            entries.setdefault(entry.option.name, entry)
    return list(entries.values())


def _paragraphs(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each line that starts with an option, and the more deeply indented ones below it."""
    head, depth, more = "", 0, list[str]()
    for line in [*text.expandtabs().splitlines(), "end"]:
        if not (words := line.strip()[:_LONGEST_ENTRY]):
            continue
        indent = len(line) - len(line.lstrip())
        starts = indent <= _DEEPEST_ENTRY and re.match(_FLAG, words)
        if head and indent > depth and not starts:
            more.append(words)
            continue
        if head:
            yield head, more
        head, depth, more = words if starts else "", indent, []


def _entry(head: str, more: list[str]) -> Entry | None:
    spellings, value, end = list[str](), "", 0
    while found := _SPELLING.match(head, end):
        spelt = found[1]
        spellings += dict.fromkeys([spelt.replace("[no-]", ""), spelt.replace("[no-]", "no-")])
        value, end = found[2] or value, found.end()
    unwrapped = re.sub(r"(?<=\w-)\n", "", "\n".join([head[end:], *more])[:_LONGEST_ENTRY])
    description = " ".join(unwrapped.split())
    named = [each for each in spellings if each != "-?"]
    if not named:
        return None
    off = next((each for each in named if each.replace("-no-", "-", 1) in {*named} - {each}), "")
    flag = off.replace("-no-", "-", 1) or max(named, key=len)
    if pair := _TWO_NAMES.search(head[:end]):
        flag, off = pair.groups()
    name, stated = flag.lstrip("-"), _first(_DEFAULTS, f"{value} {description}")
    if not value:
        default = _switch(stated, name, off.lstrip("-")) if off else False
        option = Option(name, default, choices=(False, True))
        return Entry(option, tuple(spellings), description, flags=(off, flag))
    if value[0] == "=":
        stated = stated or _first([r"\[(\S+)\]$"], description)
    several = _MORE_VALUES.match(head, end)
    option = Option(name) if several else _option(name, value, description, stated)
    joint = " " if value[0] == " " else "=" if value[0] != "<" else ""
    joint = "=" if value.lstrip().startswith("=") else joint
    form = f"{flag.removesuffix(name)}{{name}}{joint}{{value}}"
    return Entry(option, tuple(spellings), description, value, form)


def _first(patterns: tuple[str, ...] | list[str], text: str) -> str:
    return next((found[1] for each in patterns if (found := re.search(each, text))), "")


def _switch(stated: str, name: str, opposite: str) -> bool | None:
    truths = {"true": True, "on": True, "yes": True, name.lower(): True}
    truths |= {"false": False, "off": False, "no": False, opposite.lower(): False}
    return truths.get(stated.lower())


def _option(name: str, value: str, description: str, stated: str) -> Option:
    listed = _first(_CHOICES, value) or _first([_CHOICES[0], _CHOICES_IN_WORDS], description)
    words = dict.fromkeys(re.split(r" *[,|] *", listed.strip()))
    if len(choices := tuple(word for word in words if not word.startswith("<"))) > 1:
        return Option(name, stated if stated in choices else None, choices=choices)
    if stated.lower() in ("true", "false"):
        return Option(name, stated.lower() == "true")
    if (default := as_number(stated)) is None or abs(default) > _LARGEST_WHOLE:
        return Option(name)
    ranges = (re.search(each, text) for text in (value, description) for each in _RANGES)
    limits = next((found.groupdict() for found in ranges if found), {})
    numbers = [stated, limits.get("low") or "", limits.get("high") or ""]
    whole = not _REAL_TYPE.search(value) and not re.search(r"\.|e-", " ".join(numbers))
    typed: Value = int(default) if whole else default
    low = _bound(limits.get("low"), limits.get("opens") in ("(", "<", ">"), default, whole)
    high = _bound(limits.get("high"), limits.get("closes") in (")", "<"), default, whole)
    if not limits and 0 < default < 1:
        high = 1.0  # most likely a share
    if not whole and high is not None and default <= high <= 1 and limits.get("closes") == ")":
        low = max(low or 0.0, round(1 - (1 - default) / _OPEN_MARGIN, 12))  # a decay: 1 - x counts
    if not limits and whole and " arg" in value:
        is_switch = default == 0 or (default == 1 and not _QUANTITY.search(description))
        return Option(name, typed, choices=(0, 1) if is_switch else ())
    return Option(name, typed, low, high, stated_range=bool(limits))


def _bound(written: str | None, excluded: bool, default: float, whole: bool) -> float | None:
    if (bound := as_number(written)) is None:
        return None
    if not excluded or bound == default:
        return bound
    if whole:
        return bound + (1 if default > bound else -1)
    return float(f"{bound + _OPEN_MARGIN * (default - bound):.12g}")
