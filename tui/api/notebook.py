"""Progress and results in Jupyter. Users' text is escaped."""

import sys
from collections.abc import Mapping, Sequence
from html import escape
from importlib import import_module
from typing import Any

from click import unstyle

from paretune.protocol import Session
from paretune.tui.following.lines import ProgressLines
from paretune.tui.views.front import recommendation
from paretune.tui.views.sessions import headline, progress_line, runs, times
from paretune.tui.views.text import number


def is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class NotebookProgress(ProgressLines):
    """One output of the cell, which is redrawn."""

    def __init__(self, session: Session) -> None:
        self._shown = session
        self._output = import_module("IPython.display").display(
            _progress(session), raw=True, display_id=True
        )

    def update(self, session: Session) -> None:
        if session is not self._shown:
            self._shown = session
            self._output.update(_progress(session), raw=True)

    def finish(self, session: Session) -> None:
        self.update(session)


def _progress(session: Session) -> dict[str, str]:
    line = unstyle(progress_line(session))
    bar = f'<progress value="{session.progress:.3f}"></progress>'
    return {"text/plain": line, "text/html": f"{bar} {escape(line)}"}


def result_html(session: Session, rows: Sequence[Mapping[str, Any]]) -> str:
    spent = f"{runs(session.spent, session.budget.runs)}, {times(session)}"
    above = [f"{unstyle(headline(session))}. {spent}."]
    below = [
        session.reason * (session.state != "finished"),
        f"{session.verdict} {recommendation(session)}",
        *session.notices,
        *session.warnings,
    ]
    return _paragraphs(above) + _table(rows) + _paragraphs(below)


def _paragraphs(texts: Sequence[str]) -> str:
    style = "white-space: pre-wrap"
    return "".join(f'<p style="{style}">{escape(text)}</p>' for text in texts if text.strip())


def _table(rows: Sequence[Mapping[str, Any]]) -> str:
    if not rows:
        return ""
    head = "".join(f"<th>{escape(name)}</th>" for name in rows[0])
    body = ("".join(f"<td>{escape(_cell(value))}</td>" for value in row.values()) for row in rows)
    lines = "".join(f"<tr>{cells}</tr>" for cells in body)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{lines}</tbody></table>"


def _cell(value: object) -> str:
    return "" if value is None else number(value, 4) if isinstance(value, float) else str(value)
