"""Messages about a comparison of search strategies."""

from typing import Annotated

from msgspec import Meta, Struct, field

from paretune.protocol.runs import Value

APPROACHES = ("random", "baseline", "basic", "focused", "guided")  # beside the default
MOST_REPEATS = 1000
MOST_SIZE = 2**40

Repeats = Annotated[int, Meta(ge=1, le=MOST_REPEATS)]
Size = Annotated[int, Meta(ge=1, le=MOST_SIZE)]


class Procedure(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to compare. What is left out comes from the scenario's `[compare]` table."""

    strategies: list[str] | None = None
    repeats: Annotated[Repeats | None, Meta(description="Independent runs of each")] = None
    validation_size: Size | None = None
    test_size: Size | None = None
    basic_runs: Size | None = None
    solved_only: Annotated[bool | None, Meta(description="Indicators ignore failed runs")] = None


class Effort(Struct):
    """What was charged, cache hits included."""

    target_time: float = 0.0
    runs: int = 0


class Indicators(Struct):
    """Distances from the reference front, on objectives normalised to [1, 2]. Zero is best."""

    hypervolume: float
    epsilon: float


class Standing(Indicators):
    """Of a strategy's merged front in one step."""

    unsolved: Annotated[float | None, Meta(description="The mean share over its members")]


class Finalist(Struct, kw_only=True):
    """A member of a strategy's merged, validated front. Its costs are those that are assessed."""

    config: dict[str, Value]
    changes: Annotated[dict[str, Value], Meta(description="From the default configuration")]
    costs: Annotated[dict[str, float], Meta(description="On the validation instances")]
    unsolved: float
    test_costs: dict[str, float] | None = None
    test_unsolved: float | None = None


class Repeat(Indicators, kw_only=True):
    """One independent run, assessed by its own validated front."""

    seed: int
    configurations: Annotated[int, Meta(description="How many it tried")]
    charged: Effort


class Approach(Struct, kw_only=True):
    """A strategy's results, or the default's, which has one repeat."""

    name: str
    front: list[Finalist]
    validation: Standing
    test: Standing | None = None
    repeats: list[Repeat]
    quartiles: Annotated[list[Indicators], Meta(description="The three, over its repeats")]
    configurations: Annotated[float, Meta(description="Tried in a mean repeat")]


class Contrast(Struct):
    """Wilcoxon's signed-rank test on the repeats' hypervolume differences."""

    better: str
    worse: str
    p: Annotated[float, Meta(description="Two-sided, with Holm's correction over all pairs")]
    significant: Annotated[bool, Meta(description="At the 5% level")]


class Assessment(Struct, kw_only=True):
    approaches: list[Approach]
    validation_size: int
    test_size: int
    repeat_size: Annotated[int, Meta(description="Instances on which repeats are assessed")]
    validation: Effort
    test: Effort
    repeats_needed: Annotated[int, Meta(description="For any contrast to be significant")]
    contrasts: Annotated[list[Contrast], Meta(description="None with fewer repeats")]


class Comparison(Struct, kw_only=True):
    strategies: list[str]
    repeats: int
    target_time: Annotated[float | None, Meta(description="The budget of each repeat")] = None
    runs: Annotated[int | None, Meta(description="The budget of each repeat")] = None
    solved_only: bool = False
    basic_runs: Annotated[int | None, Meta(description="The n of `basic`, once known")] = None
    trained: Annotated[float, Meta(description="The share of training that is done")] = 0.0
    checked: Annotated[float, Meta(description="That of validation, and then of the test")] = 0.0
    training: Effort = field(default_factory=Effort)
    assessment: Assessment | None = None
