"""Choosing a scenario to start. The one under the cursor is read, but not run."""

import os
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from click import style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content

from paretune.protocol import current_caller
from paretune.protocol.methods import CheckScenario, ListScenarios
from paretune.protocol.sessions import Kind
from paretune.tui.dashboard.base_screen import BaseScreen, DashboardState
from paretune.tui.dashboard.dialogs import questions
from paretune.tui.dashboard.link import Answered, Refused
from paretune.tui.dashboard.widgets.rows import Rows
from paretune.tui.dashboard.widgets.text_view import Panel
from paretune.tui.views.bundled import plain_name
from paretune.tui.views.runs import check_report
from paretune.tui.views.text import dim, inert, paragraphs, wrap


def _entries(folder: Path) -> list[Path]:
    """What looks like a scenario, and then the folders."""
    found: list[Path] = []
    with suppress(OSError):
        found = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    files = [p for p in found if p.suffix == ".toml" or "scenario" in p.name.lower()]
    return [*filter(os.path.isfile, files), *filter(os.path.isdir, found), folder / ".."]


class ScenarioPicker(BaseScreen):
    """Its result is the session that was started, or None."""

    AUTO_FOCUS = "#scenarios"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss", "Back"),
        Binding("enter", "choose", "Choose"),
        Binding("t", "start('tune')", "Tune"),
        Binding("l", "start('learn')", "Learn per instance"),
    ]

    def __init__(self, shared: DashboardState) -> None:
        super().__init__(shared)
        self._rows, self._report = Rows[str | Path]("scenarios"), Panel("", "report")
        self._folder = Path()
        self._bundled: dict[str, str] = {}
        self._checking: CheckScenario | None = None

    def compose_body(self) -> ComposeResult:
        self._rows.border_title = "Start a session"
        yield Container(self._rows, self._report, id="picker")

    def on_mount(self) -> None:
        self.shared.link.ask(self, ListScenarios())

    def _list(self) -> None:
        rows: dict[str | Path, str] = {}
        for path in _entries(self._folder):
            rows[path] = inert(path.name) + "/" * os.path.isdir(path)
        files = {key: line for key, line in rows.items() if not line.endswith("/")}
        bundled: dict[str | Path, str] = {
            name: f"{name} {dim('bundled')}" for name in self._bundled
        }
        plain: dict[str | Path, str] = {
            name: bundled[name] for name in self._bundled if plain_name(name) == name
        }
        # The many variants come last, where they push no folder out of sight.
        self._rows.fill(f"In {inert(self._folder)}/", {**files, **plain, **rows, **bundled})
        self._rows.move_to(0)
        self.on_rows_moved()

    @property
    def _scenario(self) -> str:
        """Blank for a folder."""
        chosen = self._rows.chosen
        if isinstance(chosen, Path):
            return "" if os.path.isdir(chosen) else str(chosen)
        return chosen or ""

    def on_rows_moved(self) -> None:
        self._report.border_title = Content(inert(self._rows.chosen))
        hint = "Reading..." if self._scenario else "A folder. Enter opens it."
        self._report.present(lambda _: [dim(hint)])
        self._check()

    def _check(self) -> None:
        """One at a time, so that scrolling past large scenarios does not queue them all."""
        if self._scenario and not self._checking:
            caller = current_caller()
            self._checking = CheckScenario(scenario=self._scenario, trial=False, caller=caller)
            self.shared.link.ask(self, self._checking)

    def _is_current(self) -> bool:
        checked, self._checking = self._checking, None
        if checked and checked.scenario == self._scenario:
            return True
        self._check()
        return False

    def on_answered(self, message: Answered) -> None:
        if isinstance(message.request, ListScenarios):
            self._bundled = {each.name: each.description for each in message.result.scenarios}
            self._list()
        elif isinstance(message.request, CheckScenario) and self._is_current():
            about = self._bundled.get(self._scenario, "")
            self._report.present(
                lambda width: paragraphs(wrap(about, width), check_report(message.result, width))
            )

    def on_refused(self, message: Refused) -> None:
        if isinstance(message.request, CheckScenario):
            message.prevent_default()
            if self._is_current():
                self._report.present(
                    lambda width: [style(line, fg="red") for line in wrap(message.cause, width)]
                )

    def on_rows_opened(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        if self._scenario:
            self.action_start("tune")
        elif folder := self._rows.chosen:
            self._folder = Path(os.path.normpath(folder))
            self._list()

    def action_start(self, kind: Kind) -> None:
        self.open_dialog(questions.start(kind, self._scenario), self._started)

    def _started(self, session: object) -> None:
        self.dismiss(session)
