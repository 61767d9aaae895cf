"""A list of styled lines under a fixed heading, one of which is chosen."""

from collections.abc import Mapping
from functools import lru_cache
from typing import ClassVar, Generic, TypeVar

from rich.console import Console
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from paretune.tui.views.text import cells

Key = TypeVar("Key")
_ALL_ROWS = 10**9


@lru_cache(maxsize=512)
def strip_of(line: str, console: Console) -> Strip:
    return Strip(Text.from_ansi(line, end="").render(console))


class Rows(ScrollView, Generic[Key], can_focus=True):
    """Unlike a DataTable it repaints only the lines that changed, so watching stays cheap."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {"rows--heading", "rows--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home", f"move({-_ALL_ROWS})", show=False),
        Binding("end", f"move({_ALL_ROWS})", show=False),
    ]

    class Moved(Message):
        """The cursor is on another row."""

    class Opened(Message):
        """A row was clicked twice."""

    class Resized(Message):
        """Its lines may want another width."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.keys: list[Key] = []
        self.lines = [""]
        self.cursor = 0

    @property
    def chosen(self) -> Key | None:
        return self.keys[self.cursor] if self.keys else None

    def fill(self, heading: str, rows: Mapping[Key, str]) -> None:
        """The cursor stays with its key."""
        old, chosen, cursor = self.lines, self.chosen, self.cursor
        self.keys, self.lines = list(rows), [f" {line} " for line in (heading, *rows.values())]
        self.virtual_size = Size(max(map(cells, self.lines)), len(self.lines))
        if len(old) != len(self.lines) or old[0] != self.lines[0]:
            self.refresh()
        else:
            for y, (before, after) in enumerate(zip(old, self.lines, strict=True)):
                if before != after:
                    self.refresh_line(y)
        stays = chosen is not None and chosen in rows
        place = self.keys.index(chosen) if chosen is not None and stays else cursor
        if place != cursor or not stays:
            self.move_to(place)

    def move_to(self, place: int) -> None:
        self.refresh_line(self.cursor + 1)
        self.cursor = max(0, min(place, len(self.keys) - 1))
        self.refresh_line(self.cursor + 1)
        lowest = self.cursor + 2 - max(self.scrollable_content_region.height, 2)
        self.scroll_to(y=min(self.cursor, max(self.scroll_y, lowest)), animate=False)

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)
        self.post_message(self.Moved())

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(self.size.height - 1, 1))

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and spot.y and (place := spot.y + self.scroll_offset.y - 1) < len(self.keys):
            self.action_move(place - self.cursor)
            if event.chain == 2:
                self.post_message(self.Opened())

    def on_resize(self) -> None:
        self.post_message(self.Resized())

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        index, style = y and y + top, self.rich_style
        if index >= len(self.lines):
            return Strip.blank(self.size.width, style)
        if index == 0:
            style = self.get_component_rich_style("rows--heading")
        elif index == self.cursor + 1:
            style = self.get_component_rich_style("rows--cursor")
        strip = strip_of(self.lines[index], self.app.console)
        return strip.crop_extend(left, left + self.size.width, style).apply_style(style)
