"""Lines of styled text that are laid out for the width at hand."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.widgets import Static

from paretune.tui.views.text import Lines, cells

View = Callable[[int], Lines]


class TextView(Static):
    """Its styles are ANSI codes, so nothing in it is ever read as markup."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id, markup=False)
        self._view: View = lambda _: []
        self.lines: Lines = []

    def present(self, view: View) -> None:
        self._view = view
        width = self.size.width or self.app.size.width
        old, self.lines = self.lines, view(width)
        if old != self.lines:
            same_height = len(old) == len(self.lines) and all(
                cells(line) <= width for line in old + self.lines
            )
            self.update(Text.from_ansi("\n".join(self.lines)), layout=not same_height)

    def on_resize(self) -> None:
        self.present(self._view)


class Panel(VerticalScroll):
    """A text view that scrolls, in a frame."""

    def __init__(self, title: str, id: str) -> None:
        super().__init__(id=id)
        self.border_title, self._text = title, TextView()

    def compose(self) -> ComposeResult:
        yield self._text

    def present(self, view: View) -> None:
        self._text.present(view)
