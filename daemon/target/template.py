"""Command templates: words with placeholders, which become a run's arguments."""

import difflib
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

_REMEMBERED_SETTINGS = 4096  # configurations in a row share most of their values
RUN_PLACEHOLDERS = ("params", "instance", "seed", "cutoff", "info")
_BRACES = re.compile(r"\{(\{[^{}\s]+\})\}|(?<!\$)\{([^{}\s]+)\}")
_FORMAT_FIELD = re.compile(r"\{(name|value)\}")
_SHELLS = {"sh", "bash", "dash", "zsh", "ksh"}
_SHELL_TOKEN = re.compile(r"""\\[^']|\$\(|['"()]""")


class _Placeholder(NamedTuple):
    name: str
    quote: str | None  # inside a shell script: the quote that is open there, or ""


def number_text(number: float) -> str:
    """Whole numbers without a point, as solvers that take whole seconds need them."""
    return str(int(number)) if float(number).is_integer() else repr(number)


def filled(param_format: str, name: str, value: str) -> str:
    return _FORMAT_FIELD.sub(lambda field: name if field[1] == "name" else value, param_format)


@lru_cache(_REMEMBERED_SETTINGS)
def format_parameter(param_format: str, name: str, value: str) -> tuple[str, ...]:
    """Blanks in the format separate words; blanks in the value do not."""
    return tuple(word for part in param_format.split() if (word := filled(part, name, value)))


def shell_words(text: str) -> list[str]:
    """Split by a shell's rules for quotes, but with nothing expanded or run."""
    try:
        return shlex.split(text)
    except ValueError:  # a lone quotation mark is text
        return text.split()


class Template:
    """Braces around anything but a known name are text, so scripts and JSON need no escaping.

    Raises ValueError for what looks like a mistyped placeholder.
    """

    def __init__(self, words: Sequence[str], names: Collection[str]) -> None:
        self._known = {*names, *RUN_PLACEHOLDERS}
        script = _script_position(words)
        self._words = [self._parse(word, index == script) for index, word in enumerate(words)]
        self.used = {p.name for word in self._words for p in word if isinstance(p, _Placeholder)}

    def _parse(self, word: str, is_script: bool) -> list[str | _Placeholder]:
        pieces: list[str | _Placeholder] = []
        text, position = "", 0
        for match in _BRACES.finditer(word):
            text += word[position : match.start()]
            position = match.end()
            if match[2] in self._known:
                quote = _open_quote(word[: match.start()]) if is_script else None
                pieces += [text, _Placeholder(match[2], quote)]
                text = ""
            elif match[1] and (match[1][1:-1] in self._known or match[1][1:-1].isidentifier()):
                text += match[1]
            else:
                self._refuse_typo(match[2], word)
                text += match[0]
        pieces.append(text + word[position:])
        return [piece for piece in pieces if piece] or [""]

    def _refuse_typo(self, name: str | None, word: str) -> None:
        if not name or not name.replace("-", "_").isidentifier():
            return
        is_code = " " in word or "\n" in word
        candidates = RUN_PLACEHOLDERS if is_code else self._known
        near = difflib.get_close_matches(name.lower(), candidates, 1, 0.85 if is_code else 0.6)
        if near or not is_code:
            hint = f"did you mean {{{near[0]}}}? " if near else ""
            raise ValueError(
                f"{{{name}}} is neither a parameter nor one of {', '.join(RUN_PLACEHOLDERS)}; "
                f"{hint}To keep the braces, write {{{{{name}}}}}"
            )

    def fixed_words(self) -> list[str]:
        """The text around the placeholders."""
        return [piece for word in self._words for piece in word if isinstance(piece, str)]

    def render(
        self, values: Mapping[str, str], params: Sequence[str], after_instance: Sequence[str] = ()
    ) -> list[str]:
        """A word that names an inactive parameter is left out, and so is a flag of that name."""
        argv: list[str] = []
        for word in self._words:
            first = word[0]
            if len(word) > 1 or (isinstance(first, _Placeholder) and first.quote is not None):
                argv += _joined(word, values, params, after_instance)
            elif isinstance(first, str):
                argv.append(first)
            elif first.name == "params":
                argv += params
            elif first.name in values:
                argv.append(values[first.name])
            elif argv and argv[-1] in (f"-{first.name}", f"--{first.name}"):
                argv.pop()
            if after_instance and _Placeholder("instance", None) in word:
                argv += after_instance
        return argv


def _joined(
    word: list[str | _Placeholder],
    values: Mapping[str, str],
    params: Sequence[str],
    after_instance: Sequence[str],
) -> list[str]:
    text = ""
    for piece in word:
        if isinstance(piece, str):
            text += piece
        elif piece.name == "params":
            text += " ".join(_escaped(param, piece.quote) for param in params)
        elif piece.name in values:
            text += _escaped(values[piece.name], piece.quote)
            if piece.name == "instance" and piece.quote is not None:
                text += "".join(f" {_escaped(more, piece.quote)}" for more in after_instance)
        elif piece.quote is None:
            return []
    return [text]


def _escaped(text: str, quote: str | None) -> str:
    if quote is None:
        return text
    safe = shlex.quote(text)
    return text if safe == text else f"{quote}{safe}{quote}"


def _script_position(words: Sequence[str]) -> int | None:
    """Which word a shell will read as its script, as in `sh -c SCRIPT`."""
    shell = next((i for i, word in enumerate(words) if PurePath(word).name in _SHELLS), len(words))
    for index in range(shell + 1, len(words)):
        if re.fullmatch(r"-[a-z]*c[a-z]*", words[index]):
            return index + 1
        if not words[index].startswith("-") and not words[index - 1].endswith("o"):
            break
    return None


def _open_quote(script: str) -> str:
    """The quote that is open at the end of a piece of shell script."""
    open_marks = [""]
    for token in _SHELL_TOKEN.findall(script):
        inner = open_marks[-1]
        if (token == inner and token != "(") or (token == ")" and inner == "("):
            open_marks.pop()
        elif inner != "'" and token == "$(":
            open_marks.append("(")
        elif inner in ("", "(") and token in ("'", '"', "("):
            open_marks.append(token)
    return open_marks[-1].replace("(", "")
