"""A dialog that makes a request of its fields, and stays open to show what is wrong with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from click import style
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, Label

from paretune.protocol.methods import Request
from paretune.tui.dashboard.link import Answered, DaemonLink, Refused
from paretune.tui.dashboard.widgets.text_view import TextView
from paretune.tui.views.text import dim, wrap


class FormField(NamedTuple):
    label: str
    hint: str = ""
    value: str = ""


@dataclass(frozen=True)
class Question:
    """`request` raises ValueError for bad input. With no fields, the question is a warning."""

    title: str
    text: str
    verb: str
    request: Callable[[Mapping[str, str]], Request[Any]]
    fields: Mapping[str, FormField] = field(default_factory=dict)


class Form(ModalScreen[Any]):
    """Its result is the daemon's answer, or None."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,n", "cancel"),
        Binding("y", "submit"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def __init__(self, link: DaemonLink, question: Question) -> None:
        super().__init__()
        self._link, self._question, self._waiting = link, question, False
        self._outcome = TextView("outcome")

    def compose(self) -> ComposeResult:
        question = self._question
        with VerticalScroll(id="dialog", can_focus=False) as dialog:
            dialog.border_title = Content(question.title)
            yield Label(question.text, id="question", markup=False)
            for name, (label, hint, value) in question.fields.items():
                entry = Input(value, hint, name=name, compact=True)
                entry.cursor_blink = False
                yield Horizontal(Label(label), entry, classes="field")
            yield self._outcome
            with Horizontal(id="buttons"):
                if question.fields:
                    yield Button(f"{question.verb} (enter)", "primary", id="submit", compact=True)
                yield Button("Cancel (esc)", id="cancel", compact=True)
                if not question.fields:  # second, so that a stray Enter does no harm
                    yield Button(f"{question.verb} (y)", "error", id="submit", compact=True)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        if event.button.id == "submit":
            self.action_submit()
        else:
            self.action_cancel()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_cancel(self) -> None:
        self._close(None)

    def action_submit(self) -> None:
        if self._waiting:
            return
        values = {str(entry.name): entry.value.strip() for entry in self.query(Input)}
        try:
            request = self._question.request(values)
        except ValueError as error:
            self._complain(str(error))
        else:
            self._waiting = True
            self._outcome.present(lambda _: [dim("Waiting for the daemon...")])
            self._link.ask(self, request)

    def on_answered(self, message: Answered) -> None:
        self._close(message.result)

    def on_refused(self, message: Refused) -> None:
        self._waiting = False
        self._complain(message.cause)

    def _complain(self, cause: str) -> None:
        self._outcome.present(lambda width: [style(line, fg="red") for line in wrap(cause, width)])

    def _close(self, result: object) -> None:
        if self.app.screen is self:
            self.dismiss(result)
