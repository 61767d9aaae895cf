"""Words, numbers and tables."""

import os
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest

import click
from click import style, unstyle

Lines = list[str]
GAP = "  "
_LEAST_SCREEN_WIDTH, _LEAST_WRAP_WIDTH = 40, 20


def inert(text: object) -> str:
    """One line that a terminal only shows: control characters are spelled out, as in `\\x1b`."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def inert_lines(text: str) -> Lines:
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    return [inert(line.expandtabs()) for line in lines]


def bold(text: str) -> str:
    return style(text, bold=True)


def dim(text: str) -> str:
    return style(text, dim=True)


def echo(lines: Lines, err: bool) -> None:
    click.echo("\n".join(lines), err=err, color=False if os.environ.get("NO_COLOR") else None)


def screen_width() -> int:
    return max(_LEAST_SCREEN_WIDTH, shutil.get_terminal_size().columns)


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def number(value: float, digits: int = 3, sign: str = "-") -> str:
    """At least `digits` significant digits; whole numbers are written out up to a billion."""
    if value == 0:
        return "0"
    if 10**digits - 0.5 <= abs(value) < 1e9:
        return f"{value:{sign}.0f}"
    return f"{value:{sign}.{digits}g}"


def numbers(values: Sequence[float | None]) -> Lines:
    """A column of values, with enough digits (up to six) to tell different ones apart."""
    distinct = {value for value in values if value is not None}
    enough = (d for d in (3, 4, 5) if len({number(v, d) for v in distinct}) == len(distinct))
    digits = next(enough, 6)
    return ["-" if value is None else number(value, digits) for value in values]


def percent(share: float) -> str:
    """Only none and all are shown as 0% and 100%."""
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."


def wrap(text: str, width: int, label: str = "") -> Lines:
    """Users' text folded at blanks, hanging beside `label`. Paths are never broken."""
    room = max(width - cells(label), _LEAST_WRAP_WIDTH)
    lines = [
        part
        for line in inert_lines(text)
        for part in textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False)
    ]
    return hang(label, lines)


def notes(texts: Iterable[str], width: int) -> Lines:
    return [line for text in texts for line in wrap(text, width, style("Note: ", fg="yellow"))]


def hang(label: str, lines: Lines) -> Lines:
    """`label` before the first line, and as many blanks before the others."""
    return [(" " * cells(label) if i else label) + line for i, line in enumerate(lines)]


def cells(text: str) -> int:
    """The columns that styled text takes on a terminal."""
    text = unstyle(text)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def table(rows: Iterable[Sequence[str]], align: str) -> Lines:
    """Columns of styled text. `align` has `<` or `>` for each."""
    rows = list(rows)
    widths = [max(map(cells, column)) for column in zip_longest(*rows, fillvalue="")]

    def pad(text: str, width: int, side: str) -> str:
        blanks = " " * (width - cells(text))
        return text + blanks if side == "<" else blanks + text

    return [GAP.join(map(pad, row, widths, align)).rstrip() for row in rows]


def paragraphs(*blocks: Lines) -> Lines:
    """The blocks that are not empty, with a blank line between them."""
    return [line for block in blocks if block for line in ("", *block)][1:]
