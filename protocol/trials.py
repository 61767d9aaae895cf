"""Messages of ask and tell. A trial is a run that the caller makes."""

from typing import Annotated

from msgspec import Meta, Struct

from paretune.protocol.runs import Value
from paretune.protocol.sessions import State

MOST_OPEN_TRIALS = 1000  # of one session


class Trial(Struct, frozen=True, kw_only=True):
    """A run to make. It is open until it is told."""

    trial: int
    config: dict[str, Value]
    instance: Annotated[str | None, Meta(description="Null if the scenario has none")]
    seed: int
    cutoff: Annotated[
        float | None, Meta(description="Seconds after which it may be told as a timeout")
    ]
    again: Annotated[bool, Meta(description="It was offered before")] = False


class Offer(Struct, kw_only=True):
    """Without a trial, the session has ended, is paused, or first needs an open trial told."""

    trial: Trial | None
    state: State
    open: Annotated[int, Meta(description="How many trials are, this one included")]


class Receipt(Struct):
    """The result is stored."""

    trial: int
    open: int
