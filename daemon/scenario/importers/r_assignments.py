"""The assignments of an R program, which is never run."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from paretune.daemon.inputs import InputError, finite, quoted
from paretune.daemon.scenario.importers.translation import Assignment
from paretune.daemon.space.binding import Binder
from paretune.daemon.space.evaluate import ConfigLeaves, compile_expression
from paretune.daemon.space.syntax import QUOTED, parse, unquoted
from paretune.daemon.target.template import number_text

_NAME = r"(?:[A-Za-z]|\.(?!\d))[\w.]*+"
_TOKEN = re.compile(rf"""{QUOTED}|#[^\n]*+|[^"'#;\n()\[\]{{}}]++|.""", re.DOTALL)
_ASSIGNMENT = re.compile(rf"({_NAME})\s*+(?:=(?!=)|<-)\s*+(.+)", re.DOTALL)
_LACKS_BODY = re.compile(r"(?:=|<-)\s*+(?:function|if)\s*+\([^()]*+\)$")
_CONTINUING = tuple("=+-*/^%&|<>,")


def assignments(path: Path, text: str) -> Iterator[Assignment]:
    """The text of each is R code. Anything but an assignment could set any key, and is refused."""
    for line, code in _statements(path, text):
        if not (match := _ASSIGNMENT.fullmatch(code)):
            raise not_run(code, path, line)
        yield Assignment(match[1], match[2], line)


def not_run(code: str, path: Path, line: int) -> InputError:
    cause = f'R code is not run; write name = "text" or name = 5, not {quoted(code)}'
    return InputError(cause, path, line)


def _statements(path: Path, text: str) -> Iterator[tuple[int, str]]:
    """They end at a semicolon or a line's end, unless a bracket or an operator is still open."""
    parts: list[str] = []
    start = line = 1
    depth, unfinished = 0, False
    for token in _TOKEN.findall(f"{text}\n"):
        if token in ('"', "'"):
            raise InputError("a quotation mark is not closed", path, line)
        depth += (token in "([{") - (token in ")]}")
        if token in ";\n":
            if parts and not depth and not unfinished:
                yield start, "".join(parts).strip()
                parts = []
        elif token.strip() and token[0] != "#":
            start = start if parts else line
            parts.append(token)
            headless = _LACKS_BODY.search("".join(parts[-4:]))
            unfinished = token.rstrip().endswith(_CONTINUING) or bool(headless)
        line += token.count("\n")
    if parts:
        raise InputError("the statement that starts here does not end", path, start)


def constant(code: str, variables: Mapping[str, str]) -> str | None:
    """The text of a literal, a variable or arithmetic on such. None for other code."""
    if re.fullmatch(QUOTED, code, re.DOTALL):
        return unquoted(code)
    if re.fullmatch(r"NULL|NA(_\w+_)?", code):
        return ""
    if code in variables or code in ("TRUE", "FALSE", "T", "F", "Inf"):
        return variables.get(code, code)

    def number_of(name: re.Match[str]) -> str:
        value = finite(variables.get(name[0]))
        return name[0] if value is None else f"({value})"

    code = re.sub(r"(?<![\w.])([\d.]++(?:[eE][-+]?\d++)?)L", r"\1", code)
    code = re.sub(rf"(?<![\w.]){_NAME}", number_of, code)
    try:
        formula = compile_expression(Binder({}).number(parse(code, {})), ConfigLeaves((), {}))
    except InputError:
        return None
    number = finite(float(formula(())))
    return None if number is None else number_text(number)
