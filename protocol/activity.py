"""Messages about what the daemon's cores are doing."""

from typing import Annotated

from msgspec import Meta, Struct

from paretune.protocol.runs import CurvePoint, CurvePoints, Value


class ActiveRun(Struct, kw_only=True):
    instance: str
    test: bool = False
    limit: Annotated[float, Meta(description="Its cap, or else the cutoff")]
    changes: Annotated[dict[str, Value], Meta(description="From the default configuration")] = {}
    curve: CurvePoints = []
    default_curve: Annotated[
        list[CurvePoint], Meta(description="Of a run of the default on this instance")
    ] = []


class BusySlot(Struct, kw_only=True):
    """Without a `run` it computes features, or with session 0 tries a scenario."""

    cores: Annotated[list[int], Meta(description="Counted from 0")]
    session: int
    seconds: Annotated[float, Meta(description="On the clock, so far")]
    run: ActiveRun | None = None


class Activity(Struct, kw_only=True):
    cores: int
    dormant: bool = False
    slots: list[BusySlot] = []
