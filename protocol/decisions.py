"""Messages that turn a front into a decision."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from paretune.protocol.runs import RunStatus, Value
from paretune.protocol.sessions import Costs, Point, Spent

Format = Literal["arguments", "json", "options"]


class Regression(Struct, kw_only=True):
    """How one objective compares with the default's, instance by instance."""

    objective: str
    instances: int
    better: int
    worse: int
    typical_loss: Annotated[float, Meta(description="The median over the worse instances")] = 0.0
    worst_loss: float = 0.0
    worst_instance: str = ""
    worst_default: Annotated[float, Meta(description="The default's value there")] = 0.0
    newly_unsolved: Annotated[int, Meta(description="Where only the default never failed")] = 0


class Choice(Struct, kw_only=True):
    session: int
    member: Annotated[int, Meta(description="Its place on the front, from 1; 0 if it is not on it")]
    reason: str
    point: Point
    text: Annotated[str, Meta(description="The configuration in the format asked for")]
    compared_on: Literal["test", "training"]
    regressions: list[Regression]
    notices: list[str] = []


class Importance(Struct, kw_only=True):
    """`shares` are parts of the variation that parameters explain, largest first."""

    objective: str
    shares: dict[str, float]
    explained: Annotated[float, Meta(description="R² on configurations left out of the fit")]


class Hazard(Struct, kw_only=True):
    """A parameter's value, or range of values, that goes with crashes, memouts or wrong answers."""

    parameter: str
    value: str
    status: RunStatus
    runs: int
    rate: float
    rate_otherwise: float


class Step(Struct, kw_only=True):
    """One move on the way from the default. The first step is the default itself."""

    changes: Annotated[dict[str, Value], Meta(description="What this step sets")]
    costs: Costs
    gain: Annotated[float, Meta(description="The share of the member's gain that is kept")]


class Ablation(Struct, kw_only=True):
    member: int
    steps: list[Step]
    runs: Annotated[int, Meta(description="Training runs behind each step's costs")]
    complete: Annotated[bool, Meta(description="False if its budget ended first")]
    changed: Annotated[int, Meta(description="How many parameters the member changes")]
    config: Annotated[dict[str, Value], Meta(description="The fewest changes that keep the gain")]
    changes: Annotated[dict[str, Value], Meta(description="Its part that is not the default")]
    arguments: list[str]
    spent: Annotated[Spent, Meta(description="Not part of the session's")] = field(
        default_factory=Spent
    )


class Explanation(Struct, kw_only=True):
    session: int
    runs: Annotated[int, Meta(description="That importance and hazards rest on")]
    importance: list[Importance]
    hazards: list[Hazard]
    ablation: Ablation | None = None
    notices: list[str] = []


class Milestone(Struct, kw_only=True):
    """The front as it stood, provisional until the last, when this much had been spent."""

    target_time: float
    wall_time: float
    runs: int
    costs: list[Costs]


class Export(Struct):
    session: int
    files: list[str]
    runs: int


class Page(Struct):
    session: int
    html: str
