"""Which words of a command or a script may name something that it reads. Text only, no files."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import PurePosixPath

_OUTPUT_WORDS = frozenset(
    """o out output outfile outdir log logs logfile logdir ledger journal trace result results
    report save write dump append stdout stderr tmp temp tmpdir scratch workdir""".split()  # noqa: SIM905
)
_FILLERS = frozenset({"file", "path", "dir", "directory", "folder", "name", "to"})
_OUTPUT_SUFFIXES = (".log", ".out", ".err", ".tmp", ".lock", ".pid")
_LONGEST_WORD = 4096

_COMMENT = re.compile(r"(?:^|(?<=\s))#.*")
_REDIRECTION = re.compile(r""">>?[ \t]*(?:"[^"\n]*"|'[^'\n]*'|[^\s;|&)]+)""")
_ASSIGNMENT = re.compile(r"""(?<![\w-])(\w+)=("[^"\n]*"|'[^'\n]*'|[^\s;]*)""")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}\n]*))?\})")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_WORD = re.compile(r"[\w./+*~@-]+")
_SOURCED = re.compile(r"(?:^|[;&|]|\bthen|\bdo)[ \t]*(?:\.|source)[ \t]+([^\n;&|]+)", re.MULTILINE)
_WRITTEN = re.compile(
    r""">>?[ \t]*"?\$\{?(\w+)\}?"?(?![^\s;|&)])"""
    r"""|\bopen\(\s*(?:sys\.argv\[(\d+)\]|(\w+))\s*,\s*(?:mode=)?["'][aw]"""
)
_POSITIONAL = re.compile(r"""\b(\w+) ?= ?(?:"?\$\{?(\d+)\}?"?|sys\.argv\[(\d+)\])(?![^\s;])""")


def arguments(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each value with the option that it follows, or "": `--a=b` and `--a b` give ("--a", "b")."""
    for before, word in pairwise(["", *words]):
        option = before if before.startswith("-") and "=" not in before else ""
        yield option, word
        if "=" in word:
            yield word.partition("=")[0], word.partition("=")[2]
        elif word.startswith("@"):
            yield option, word[1:]


def is_output(option: str, path: str) -> bool:
    """Whether the option or the file's name says that the target writes there."""
    file = PurePosixPath(path)
    names = (_last_word(option), _last_word(file.stem))
    return file.suffix.lower() in _OUTPUT_SUFFIXES or not _OUTPUT_WORDS.isdisjoint(names)


def written_positions(script: str) -> set[int]:
    """The arguments that shell or Python code plainly writes to, as in `>> "$1"`."""
    unshifted = re.split(r"\bshift\b", script, maxsplit=1)[0]
    named = {name: shell or python for name, shell, python in _POSITIONAL.findall(unshifted)}
    direct = ["".join(groups) for groups in _WRITTEN.findall(unshifted)]
    by_name = [named.get("".join(groups), "") for groups in _WRITTEN.findall(script)]
    return {int(position) for position in direct + by_name if position.isdecimal()}


def _last_word(name: str) -> str:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)]
    return next((word for word in reversed(words) if word not in _FILLERS), "")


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
