"""A session's runs, a page at a time, with the command and output of the chosen one."""

import time
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from paretune.protocol.methods import ListRuns
from paretune.protocol.runs import Run, RunList, RunStatus
from paretune.protocol.sessions import Session
from paretune.tui.dashboard.base_screen import BaseScreen
from paretune.tui.dashboard.content.session import run_rows
from paretune.tui.dashboard.link import Answered, Refused
from paretune.tui.dashboard.panes.pane import Pane
from paretune.tui.dashboard.widgets.rows import Rows
from paretune.tui.dashboard.widgets.text_view import Panel
from paretune.tui.views.runs import run_details
from paretune.tui.views.text import wrap

RUNS_PER_PAGE = 50
_REFRESH_SECONDS = 5.0
_FILTERS: list[tuple[str, list[RunStatus]]] = [
    ("all", []),
    ("failed", [status for status in RunStatus if status.is_failure]),
    *((status.value, [status]) for status in RunStatus),
]


class RunsPane(Pane):
    """It keeps up with new runs only while the cursor is on the newest."""

    LABEL = "Runs"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("f", "filter(1)", "Filter"),
        Binding("F", "filter(-1)", show=False),
        Binding("left_square_bracket", "newer", "Newer"),
        Binding("right_square_bracket", "older", "Older"),
        Binding("a", "copy", "Copy"),
    ]

    def __init__(self, host: BaseScreen) -> None:
        super().__init__(host)
        self._rows, self._details = Rows[int]("runs"), Panel("", "run")
        self._filter, self._listed = 0, RunList([], 0)
        self._page_starts: list[int] = []  # where each page after the first begins
        self._request: ListRuns | None = None
        self._fetched_at = -_REFRESH_SECONDS
        self._fetched_for: Session | None = None

    def compose(self) -> ComposeResult:
        yield from (self._rows, self._details)

    @property
    def _run(self) -> Run | None:
        return self._listed.runs[self._rows.cursor] if self._listed.runs else None

    def present(self, session: Session) -> None:
        due = time.monotonic() - self._fetched_at > _REFRESH_SECONDS or not session.state.is_active
        if (
            due
            and session is not self._fetched_for
            and not (self._request or self._page_starts or self._rows.cursor)
        ):
            self._fetch()

    def _fetch(self) -> None:
        if self.session:
            self._fetched_at, self._fetched_for = time.monotonic(), self.session
            self._request = ListRuns(
                session=self.session.session,
                statuses=_FILTERS[self._filter][1],
                before=self._page_starts[-1] if self._page_starts else None,
                limit=RUNS_PER_PAGE,
            )
            self.host.shared.link.ask(self, self._request)

    def on_answered(self, message: Answered) -> None:
        if message.request is self._request and self.session:
            self._request, self._listed = None, message.result
            runs, first = self._listed.runs, len(self._page_starts) * RUNS_PER_PAGE
            self._rows.fill(*run_rows(self.session, runs, self.size.width))
            self._rows.move_to(0)
            shown = f"{first + 1:,}-{first + len(runs):,} of {self._listed.total:,}"
            self._rows.border_title = f"Runs: {_FILTERS[self._filter][0]}"
            self._rows.border_subtitle = shown if runs else "none"
            self.on_rows_moved()
            self.host.present_keys()
            self.present_again()  # it may have ended meanwhile

    def on_refused(self, message: Refused) -> None:
        self._request = None
        self._details.present(lambda width: wrap(message.cause, width))

    def on_rows_moved(self) -> None:
        run, nothing = self._run, ["No such runs. Press f for another filter."]
        self._details.present(lambda width: run_details(run, width) if run else nothing)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "older":
            more = (len(self._page_starts) + 1) * RUNS_PER_PAGE < self._listed.total
            return more and len(self._listed.runs) == RUNS_PER_PAGE
        return action != "newer" or bool(self._page_starts)

    def action_filter(self, step: int) -> None:
        self._filter, self._page_starts = (self._filter + step) % len(_FILTERS), []
        self._fetch()

    def action_older(self) -> None:
        if (oldest := self._listed.runs[-1].run) not in self._page_starts:
            self._page_starts.append(oldest)
            self._fetch()

    def action_newer(self) -> None:
        self._page_starts.pop()
        self._fetch()

    def action_copy(self) -> None:
        if run := self._run:
            self.copy(run.command)
