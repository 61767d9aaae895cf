"""The words of a command or a script, which may name files. Text only."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

_LONGEST_WORD = 4096

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_REDIRECTION = re.compile(r""">>?[ \t]*(?:"[^"\n]*"|'[^'\n]*'|[^\s;|&)]+)""")
_ASSIGNMENT = re.compile(r"""(?<![\w-])(\w+)=("[^"\n]*"|'[^'\n]*'|[^\s;]*)""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}\n]*))?\})")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_WORD = re.compile(r"[\w./+*~@-]+")
_SOURCED = re.compile(r"(?:^|[;&|]|\bthen|\bdo)[ \t]*(?:\.|source)[ \t]+([^\n;&|]+)", re.MULTILINE)


def arguments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each value with the option that it follows, or "": `--a=b` and `--a b` give ("--a", "b")."""
    for before, word in pairwise(["", *words]):
        option = before if before.startswith("-") and "=" not in before else ""
        yield option, word
        if "=" in word:
            yield word.partition("=")[0], word.partition("=")[2]
        elif word.startswith("@"):
            yield option, word[1:]


class Script:
    """The words of a shell script, or of similar text, with plain variables filled in."""

    def __init__(self, text: str, env: Mapping[str, str]) -> None:
        self._variables = dict(env)
        self._text = _REDIRECTION.sub(" ", _COMMENT.sub("", text))
        for name, value in _ASSIGNMENT.findall(self._text):
            self._variables[name] = self._expand(value.strip("\"'"))

    def words(self) -> list[str]:
        return self._words(self._text)

    def sourced(self) -> list[str]:
        return [word for line in _SOURCED.findall(self._text) for word in self._words(line)]

    def _words(self, text: str) -> list[str]:
        text = self._expand_all(text)
        quoted = [double or single for double, single in _QUOTED.findall(text)]
        # Of `$(dirname "$0")/my solver`, the part that can be looked for beside the script.
        tails = [part.rpartition(")")[2] for part in re.findall(r'\)/[^"\n]{1,200}(?=")', text)]
        words = [*_WORD.findall(text.replace('"', "")), *quoted, *tails]
        return [word for word in words if len(word) < _LONGEST_WORD]

    def _expand(self, text: str) -> str:
        return self._expand_all(text)[:_LONGEST_WORD]

    def _expand_all(self, text: str) -> str:
        return _VARIABLE.sub(lambda at: self._variables.get(at[1] or at[2]) or at[3] or " ", text)
