"""A line of keys with what they do. A click is as good as the key."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content
from textual.style import Style
from textual.widgets import Static


class KeyHint(NamedTuple):
    key: str
    shown: str
    label: str
    current: bool = False


class KeyBar(Static):
    """One widget, where a Footer mounts one for each key whenever any of them changes."""

    ALLOW_SELECT = False

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.auto_links = False
        self.hints: list[KeyHint] = []

    def present(self, hints: Iterable[KeyHint]) -> None:
        if self.hints != (hints := list(hints)):
            self.hints = hints
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        lines = [Content()]
        for hint in self.hints:
            item = Content.assemble((f" {hint.shown} ", "bold $text-accent"), f"{hint.label} ")
            if hint.current:
                item = item.stylize_before("bold on $primary-muted")
            item = item.stylize(Style.from_meta({"@click": f"app.simulate_key({hint.key!r})"}))
            if lines[-1].cell_length + item.cell_length > self.app.size.width:
                lines.append(Content())
            lines[-1] += item
        self.update(Content("\n").join(lines), layout=len(lines) != self.size.height)
