"""Messages that describe sessions and their results."""

from enum import StrEnum
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from paretune.protocol.comparison import Comparison
from paretune.protocol.learning import Learning
from paretune.protocol.runs import Value

Costs = dict[str, float]
Kind = Literal["tune", "learn", "compare", "evaluate"]
Phase = Literal["timing", "features", "search", "fit", "confirm", "validate", "test", "done"]
TIMES = ("runtime", "wall_time")
MEASURED = (*TIMES, "memory")  # the metrics that a target does not report


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    PAUSED = "paused"
    FINISHED = "finished"
    STOPPED = "stopped"
    FAILED = "failed"

    @property
    def is_active(self) -> bool:
        return self in (State.QUEUED, State.RUNNING)

    @property
    def has_ended(self) -> bool:
        return self in (State.FINISHED, State.STOPPED, State.FAILED)


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    """Seconds and runs. The first limit reached ends a session."""

    target_time: Annotated[float, Meta(gt=0)] | None = None
    wall_time: Annotated[float, Meta(gt=0)] | None = None
    runs: Annotated[int, Meta(gt=0)] | None = None


class Spent(Struct):
    """`runs` were paid for, and `capped` and `failed` are among them; `cached` ones were free."""

    target_time: float = 0.0
    runs: int = 0
    wall_time: float = 0.0
    cached: int = 0
    capped: int = 0
    failed: int = 0
    capped_time: Annotated[float, Meta(description="Their part of `target_time`")] = 0.0
    failed_time: Annotated[float, Meta(description="Their part of `target_time`")] = 0.0
    control: Annotated[int, Meta(description="Those of `runs` that checked the machine")] = 0
    control_time: Annotated[float, Meta(description="Their part of `target_time`")] = 0.0


class ObjectiveInfo(Struct):
    name: str
    statistic: str
    maximize: bool = False
    limit: Annotated[float | None, Meta(description="No member of the front is worse")] = None


class Difference(Struct):
    """A cost less the default's, with its paired 95% interval if there are enough runs for one.

    On the side of a gain, the interval is widened for the number of candidates and objectives.
    """

    difference: float
    low: float | None = None
    high: float | None = None
    verdict: Literal["better", "worse", "same", "unclear"] = "unclear"
    p: Annotated[float | None, Meta(description="Of so large a gain by luck, taken alone")] = None


class Point(Struct, kw_only=True):
    """A configuration with its costs, in the user's own units and signs."""

    name: Annotated[str, Meta(description="In an evaluation, as it was given")] = ""
    config: dict[str, Value]
    costs: Costs
    runs: int
    unsolved: Annotated[float, Meta(description="The share of its runs that failed")] = 0.0
    test_costs: Costs | None = None
    test_runs: int = 0
    test_unsolved: float | None = None
    versus_default: Annotated[
        dict[str, Difference], Meta(description="On the test set, or else on unused seeds")
    ] = {}
    changes: Annotated[
        dict[str, Value], Meta(description="The part of `config` that is not the default")
    ] = {}
    arguments: Annotated[
        list[str],
        Meta(description="`config` as the target gets it, or a known solver's own changes"),
    ] = []


class Recommended(Struct, kw_only=True):
    """What plain `pick` gives."""

    config: dict[str, Value]
    changes: dict[str, Value]
    beats_default: bool


class SessionSummary(Struct, kw_only=True):
    session: int
    kind: Kind = "tune"
    name: str
    state: State
    phase: Phase = "search"
    step: Annotated[str, Meta(description="Within a phase that makes no runs")] = ""
    strategy: str
    created: Annotated[float, Meta(description="Unix time")]
    budget: Budget
    spent: Spent = field(default_factory=Spent)
    progress: Annotated[float, Meta(description="The share of the budget that is used")] = 0.0
    running: Annotated[int, Meta(description="Runs in flight")] = 0
    best: Annotated[Costs, Meta(description="Each objective's best value on the front")] = {}
    reason: Annotated[str, Meta(description="Why it ended, paused or waits")] = ""


class Session(SessionSummary, kw_only=True):
    """An extended session shows its last results until it has new ones."""

    scenario: Annotated[str, Meta(description="Its file, if it has one")]
    solver: Annotated[str | None, Meta(description="If it tunes a known one")] = None
    ask_and_tell: Annotated[bool, Meta(description="The caller makes its runs")] = False
    seed: int
    cores: int | None = None
    objectives: list[ObjectiveInfo]
    test_spent: Annotated[Spent, Meta(description="With a comparison's validation")] = field(
        default_factory=Spent
    )
    configurations: Annotated[int, Meta(description="How many were tried")] = 0
    front: Annotated[list[Point], Meta(description="Sorted by the first objective")] = []
    default: Point | None = None
    alternatives: Annotated[
        list[Point], Meta(description="Trade costs against fewer or more changes")
    ] = []
    recommended: Recommended | None = None
    validated: Annotated[bool, Meta(description="Until then the front is provisional")] = False
    test_plan: Annotated[str, Meta(description="What the test adds to the budget")] = ""
    verdict: Annotated[str, Meta(description="Whether anything beats the default")] = ""
    output: Annotated[str, Meta(description="What became of its parameter file")] = ""
    output_failed: Annotated[bool, Meta(description="That file could not be written")] = False
    notices: Annotated[list[str], Meta(description="About the scenario and its files")] = []
    warnings: Annotated[list[str], Meta(description="About the results as they stand")] = []
    learning: Annotated[Learning | None, Meta(description="In place of a front")] = None
    comparison: Annotated[Comparison | None, Meta(description="In place of a front")] = None


class SessionList(Struct):
    sessions: list[SessionSummary]


class Event(Struct, kw_only=True):
    """`progress` events are not stored: they repeat the last cursor and may be skipped."""

    cursor: int
    session: int
    time: float
    kind: Literal["state", "front", "notice", "removed", "progress"]
    message: str = ""
    summary: SessionSummary | None = None
    costs: Annotated[list[Costs], Meta(description="Of a `front` event: its points")] = []
