"""The live display of a session on a terminal."""

from typing import Self

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from paretune.protocol import Session
from paretune.tui.following.lines import ProgressLines
from paretune.tui.views.comparison import step_share
from paretune.tui.views.front import cost_tables
from paretune.tui.views.sessions import activity, runs, times
from paretune.tui.views.text import count

_OTHER_LINES = 8  # of the screen, beside the table of costs
_LEAST_TABLE_LINES = 4
_BAR_WIDTH, _BESIDE_BAR = 50, 20


class LiveProgress(ProgressLines):
    """The budget as a bar, what has been spent, and the front so far beside the default."""

    refresh = 1.0

    def __init__(self, session: Session) -> None:
        self._console = Console(stderr=True)
        self._live = Live(
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._shown: Session | None = None

    def __enter__(self) -> Self:
        self._live.start()
        # Left visible, since nothing could bring it back after a SIGTERM or Ctrl-Z.
        self._console.show_cursor()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self, session: Session) -> None:
        if session is not self._shown:
            self._shown = session
            self._live.update(self._render(session), refresh=True)

    def announce(self, line: str) -> None:
        self._console.print(Text.from_ansi(line))

    def _render(self, session: Session) -> Group:
        bar = Table.grid(padding=(0, 1))
        bar.add_row(
            Text.from_ansi(activity(session)),
            ProgressBar(
                total=1,
                completed=session.progress,
                width=min(_BAR_WIDTH, self._console.width - _BESIDE_BAR),
            ),
            Text(f"{session.progress:.0%}"),
        )
        table = cost_tables(session, self._console.width)
        room = max(self._console.height - _OTHER_LINES, _LEAST_TABLE_LINES)
        if len(table) > room:
            table[room - 1 :] = [f"and {count(len(table) - room + 1, 'more line')}"]
        lines = [
            f"{times(session)}, {session.running} in flight",
            runs(session.spent, session.budget.runs),
            *(
                [f"On test instances: {runs(session.test_spent)}"]
                if session.phase == "test"
                else []
            ),
            *filter(None, [step_share(session)]),
            *([""] if table else []),
            *table,
            "",  # where the terminal echoes ^C
        ]
        return Group(bar, *(Text.from_ansi(line, no_wrap=True, overflow="crop") for line in lines))
