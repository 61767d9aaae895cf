"""Messages about per-instance configuration."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from paretune.protocol.runs import RunStatus, Value

Policy = Literal["model", "single", "default"]
BaselinePolicy = Literal["single", "default"]
POLICIES: tuple[Policy, ...] = ("model", "single", "default")
BASELINES = {"single": "the best single configuration", "default": "the default"}


class Extraction(Struct, kw_only=True):
    """Where the features came from, and the CPU time that took, which the budget does not pay."""

    source: Literal["table", "command", "function", "built-in", "probe"]
    features: int
    instances: int
    seconds: float = 0.0
    failed: int = 0
    probe_seconds: Annotated[
        float | None, Meta(description="Of all probes. The budget pays for those in training")
    ] = None


class PolicyCosts(Struct):
    costs: dict[str, float]
    unsolved: float
    sample: Annotated[
        list[float], Meta(description="Of the first 200 cases, with the objectives weighted")
    ] = []


class PolicyComparison(Struct, kw_only=True):
    """Runs of the model's choices, the best single configuration and the default.

    None of them was chosen with knowledge of the instance that it ran on.
    """

    runs: Annotated[int, Meta(description="Of each of the three")]
    instances: int
    model: PolicyCosts
    single: PolicyCosts
    default: PolicyCosts
    confidence: Annotated[
        float | None, Meta(description="The share of resamples in which the model beats `fallback`")
    ] = None
    estimated: Annotated[
        float | None,
        Meta(description="If the runs are imported: the share of them that the table lacks"),
    ] = None


class Prediction(Struct):
    predicted: float
    actual: float


class Accuracy(Struct, kw_only=True):
    """Root mean squares on held-out instances, in natural logarithms of the cost."""

    folds: int
    runs: int
    error: Annotated[float, Meta(description="The generalisation error")]
    choice_error: Annotated[float, Meta(description="Its part among runs on one instance")]
    choice_spread: Annotated[float, Meta(description="The same with no model")]
    sample: Annotated[list[Prediction], Meta(description="Costs of some successful runs")] = []


class TestRun(Struct):
    status: RunStatus
    metrics: dict[str, float]


class TestedInstance(Struct):
    instance: str
    runs: Annotated[dict[str, TestRun], Meta(description="By `model`, `single` and `default`")]


class Learning(Struct, kw_only=True):
    """What a learning session has found. It can recommend once it is `fitted`."""

    weights: Annotated[dict[str, float], Meta(description="Of the objectives")]
    extraction: Extraction | None = None
    accuracy: Accuracy | None = None
    validation: Annotated[PolicyComparison | None, Meta(description="Cross-validated")] = None
    policy: Annotated[Policy | None, Meta(description="What recommendations follow")] = None
    fallback: Annotated[BaselinePolicy, Meta(description="The better baseline")] = "default"
    fitted: Annotated[float | None, Meta(description="Unix time")] = None
    single: Annotated[dict[str, Value], Meta(description="The best single configuration")] = {}
    single_changes: Annotated[
        dict[str, Value], Meta(description="Its part that is no default")
    ] = {}
    hyperparameters: dict[str, float] = {}
    support_vectors: Annotated[int, Meta(description="Of the paper's model")] = 0
    members: Annotated[int, Meta(description="Of a portfolio")] = 0
    test: PolicyComparison | None = None
    test_overhead: Annotated[
        float | None, Meta(description="Mean seconds for a test instance's features and choice")
    ] = None
    tested: Annotated[list[TestedInstance], Meta(description="The first 100")] = []


class Recommendation(Struct, kw_only=True):
    """`predicted` and `bound` are costs; with weights, nearly their weighted geometric mean."""

    instance: str
    config: dict[str, Value]
    predicted: float
    arguments: Annotated[list[str], Meta(description="`config` as the target gets it")]
    command: Annotated[str, Meta(description="A shell line that runs the target, if there is one")]
    source: Policy
    reason: Annotated[str, Meta(description="Why the source is not the model")] = ""
    method: Annotated[str, Meta(description="How the search problem was solved")] = ""
    optimal: Annotated[bool, Meta(description="Proved best for the model on its grid")] = False
    bound: Annotated[float | None, Meta(description="No prediction is better than this")] = None
    feature_seconds: float = 0.0
    search_seconds: float = 0.0
    minlp: Annotated[str | None, Meta(description="The search problem, if asked for")] = None


class Advice(Struct):
    recommendations: list[Recommendation]


class ModelText(Struct):
    """A model file's content: JSON, and never code."""

    text: str
