"""What the old formats share: a flat list of settings, each known under several spellings."""

import difflib
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from paretune.daemon.inputs import InputError, finite, quoted
from paretune.daemon.scenario.instances.lists import MAX_LINE
from paretune.daemon.scenario.toml.document import Document

MAX_SETTINGS = 1000
NO_CUTOFF = 86400
_UNLIMITED = ("max", "inf", "infinity", "none", "2147483647", "2147483647.0")
_TRUTH = {
    **dict.fromkeys(("1", "true", "t", "yes", "on"), True),
    **dict.fromkeys(("0", "false", "f", "no", "off"), False),
}


class Assignment(NamedTuple):
    key: str  # as written
    text: str
    line: int


def statements(text: str) -> Iterator[tuple[int, str]]:
    lines = enumerate((line.strip() for line in text.split("\n")), 1)
    return ((number, line) for number, line in lines if line and not line.startswith("#"))


def normal(key: str) -> str:
    return re.sub(r"[-_]", "", key).lower()


def spellings(**meanings: str) -> dict[str, str]:
    """The meaning of each spelling, whatever its dashes and letter case."""
    return {normal(key): meaning for meaning, keys in meanings.items() for key in keys.split()}


def literal(word: str) -> str:
    """The word with nothing in it that a command template would take for a placeholder."""
    return re.sub(r"(?<!\$)\{(?!\d)[\w-]+\}", r"{\g<0>}", word)


class Translation:
    """Translation are read by meaning and put into `document`, which remembers their lines."""

    def __init__(self, path: Path, meanings: Mapping[str, str]) -> None:
        self.document = Document(path, {}, foreign=True)
        self._meanings = meanings
        self._given: dict[str, Assignment] = {}
        self._unused: dict[str, Assignment] = {}

    def take(self, setting: Assignment) -> None:
        meaning, path = self._meanings.get(normal(setting.key)), self.document.path
        if len(setting.text) > 16 * MAX_LINE or len(self._unused) == MAX_SETTINGS:
            cause = f"past the limit of {MAX_SETTINGS} settings of {16 * MAX_LINE} characters"
            raise InputError(cause, path, setting.line)
        if "\0" in setting.text:
            raise InputError("holds a NUL character", path, setting.line)
        self._unused.setdefault(meaning or setting.key, setting)
        if meaning is None:
            return
        first = self._given.pop(meaning, setting)
        number = finite(setting.text)
        same = first.text == setting.text or (number is not None and number == finite(first.text))
        if not same and first.key != setting.key:
            cause = f"{setting.key} contradicts {first.key} on line {first.line}"
            raise InputError(cause, path, setting.line)
        if not same:
            self.note(f"{setting.key} on line {setting.line} replaces that on line {first.line}.")
        if setting.text:
            self._given[meaning] = setting
        else:
            del self._unused[meaning]

    def refuse_typos(self) -> None:
        """A mistyped key would otherwise be ignored, and its default taken."""
        wanted = {key: meaning for key, meaning in self._meanings.items() if meaning not in self}
        for key, _, line in self._unused.values():
            near = difflib.get_close_matches(normal(key[:100]), wanted, 1, 0.9)
            if near and normal(key) not in self._meanings:
                cause = f"unknown key {quoted(key)}; did you mean {wanted[near[0]]!r}?"
                raise InputError(cause, self.document.path, line)

    def __contains__(self, meaning: str) -> bool:
        return meaning in self._given

    def written_keys(self) -> set[str]:
        return {setting.key.lower() for setting in (*self._given.values(), *self._unused.values())}

    def error(self, meaning: str, cause: str) -> InputError:
        key, text, line = self._given[meaning]
        return InputError(f"{key} = {quoted(text)}: {cause}", self.document.path, line)

    def text(self, meaning: str, default: str = "") -> str:
        self._unused.pop(meaning, None)
        return self._given[meaning].text if meaning in self else default

    def is_among(self, meaning: str, *texts: str) -> bool:
        """With any other text, the setting still counts as ignored."""
        return meaning in self and self._given[meaning].text in texts and bool(self.text(meaning))

    def words(self, meaning: str, default: str = "") -> list[str]:
        try:
            return shlex.split(self.text(meaning, default))
        except ValueError as error:
            raise self.error(meaning, str(error).lower()) from None

    def flag(self, meaning: str, default: bool = False) -> bool:
        truth = _TRUTH.get(self.text(meaning, str(default)).lower())
        if truth is None:
            raise self.error(meaning, "expected 0, 1, true or false")
        return truth

    def number(self, meaning: str) -> int | float | None:
        """None if it is absent or says that there is no limit."""
        text = self.text(meaning, "none")
        if text.lower() in _UNLIMITED:
            return None
        number = finite(text)
        if number is None or number < 0:
            raise self.error(
                meaning, "expected a number of at least 0, with a decimal point if any"
            )
        return None if number >= 1e12 else int(number) if number.is_integer() else number

    def put(self, dotted: str, value: object, meaning: str = "") -> None:
        """Set a key of the TOML scenario, unless the value is None."""
        if value is None:
            return
        *tables, key = keys = tuple(dotted.split(".", 1))
        table = self.document.root.setdefault(tables[0], {}) if tables else self.document.root
        table[key] = value
        if meaning in self:
            self.document.lines[keys] = self._given[meaning].line

    def put_numbers(self, places: Mapping[str, str], zero_is_none: bool = False) -> None:
        for meaning, dotted in places.items():
            number = self.number(meaning)
            self.put(dotted, None if zero_is_none and not number else number, meaning)

    def put_cutoff(self, cutoff: float | None, meaning: str) -> None:
        self.put("target.cutoff", NO_CUTOFF if cutoff is None else cutoff, meaning)
        if cutoff is None:
            self.note("The scenario sets no time limit for a run, so the limit is one day.")

    def note(self, text: str) -> None:
        self.document.notes.append(text)

    def finish(self) -> Document:
        if self._unused:
            keys = ", ".join(setting.key[:60] for setting in self._unused.values())
            self.note(f"These settings have no meaning in Paretune and are ignored: {keys}.")
        if not self.document.root.get("budget"):
            self.note("The scenario sets no budget; give one when you run it, as in --budget 2h.")
        return self.document
