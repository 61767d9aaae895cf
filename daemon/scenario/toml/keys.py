"""The keys of a TOML scenario, and the values that each may take."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from paretune.daemon.stats.objectives import LARGEST_VALUE
from paretune.daemon.target.spec import Answer
from paretune.protocol.comparison import Repeats

Duration = float | str
Positive = Annotated[float, Meta(gt=0, le=1e12)]
Number = Annotated[float, Meta(ge=-LARGEST_VALUE, le=LARGEST_VALUE)]
Count = Annotated[int, Meta(ge=1, le=2**40)]
Small = Annotated[int, Meta(ge=1, le=4096)]
Code = Annotated[int, Meta(ge=0, le=255)]
Text = Annotated[str, Meta(min_length=1)]
Words = tuple[str, ...] | str
TomlTable = dict[str, Any]
Sources = Text | list[Text | int | TomlTable]


class SpaceKeys(Struct, kw_only=True):
    space: Text | tuple[Text, ...] | None = None
    parameters: TomlTable | None = None
    fixed: TomlTable = {}
    forbidden: list[str] | Text = []
    defaults: Text | None = None
    digits: Annotated[int, Meta(ge=1, le=15)] | None = None


class ScenarioKeys(SpaceKeys, kw_only=True):
    extends: Text | None = None  # resolved when the file is read
    name: Text | None = None
    description: str = ""
    target: TomlTable = {}
    instances: TomlTable = {}
    objectives: TomlTable = {}
    budget: TomlTable = {}
    search: TomlTable = {}
    learn: TomlTable = {}
    compare: TomlTable = {}


class ThreadsKey(Struct, kw_only=True):
    threads: Small | Text | None = None  # their number, or the parameter that gives it


class TargetKeys(ThreadsKey, kw_only=True):
    """A key that is left out takes the default of `Target`."""

    command: Words | None = None
    function: Text | None = None
    solver: Text | None = None
    python: Text | None = None
    folder: Text = "."
    protocol: str = "plain"
    param_format: str | None = None
    param_formats: dict[str, str] | None = None
    cutoff: Duration
    wall_limit: Duration | None = None
    memory_limit: Positive | None = None
    cutoff_length: Count | None = None
    deterministic: bool | Literal["auto"] | None = None
    simulated: bool | None = None
    anytime: bool | None = None
    progress: Text | bool | None = None
    stop_signal: Text | None = None
    tell_cutoff: bool | None = None
    cutoff_parameter: Text | None = None
    metrics: tuple[Text, ...] | None = None
    costs: tuple[Text, ...] | None = None
    success_codes: tuple[Code, ...] | None = None
    answer_codes: dict[Code, Text] | None = None
    answer_pattern: Text | None = None
    answer_tolerance: Annotated[float, Meta(ge=0, le=1)] | None = None
    checker: Words | None = None
    retry_codes: tuple[Code, ...] | None = None
    retries: Annotated[int, Meta(ge=0, le=1000)] | None = None
    crash_retries: Annotated[int, Meta(ge=0, le=1000)] | None = None
    retry_delay: Duration | None = None
    files: tuple[Text, ...] | None = None
    env: tuple[Text, ...] | None = None
    cores: Small | None = None
    max_parallel: Small | None = None
    pin: bool | None = None


class InstanceKeys(Struct, kw_only=True):
    train: Sources | None = None
    test: Sources | Annotated[float, Meta(gt=0, lt=1)] | None = None
    train_folder: Text | None = None
    test_folder: Text | None = None
    seeds: bool = True  # whether a list's lines may start with one
    split_seed: int = 0
    must_exist: bool | None = None
    answers: Text | None = None
    features: Text | None = None


class OneInstance(Struct, kw_only=True):
    name: Text
    seed: Annotated[int, Meta(ge=-1, le=2**62)] | None = None
    info: str = ""
    answer: Answer | None = None


class ObjectiveKeys(Struct, kw_only=True):
    statistic: str | None = None
    maximize: bool = False
    pattern: Text | None = None
    failure: Number | None = None
    limit: Number | None = None
    curve: Text | None = None
    metric: Text | None = None
    clock: Text | None = None
    at: Positive | str | None = None
    horizon: Positive | str | None = None
    at_most: Number | None = None
    at_least: Number | None = None
    solved_gap: Annotated[float, Meta(ge=0, lt=100)] | None = None


class BudgetKeys(Struct, kw_only=True):
    target_time: Duration | None = None
    wall_time: Duration | None = None
    runs: Count | None = None


class LearnKeys(Struct, kw_only=True):
    feature_command: Words | None = None
    feature_function: Text | None = None
    feature_cutoff: Duration = 300.0
    probe: Duration | None = None
    weights: dict[str, Annotated[float, Meta(ge=0, le=1e12)]] = {}
    constraints: tuple[Text, ...] = ()


class CompareKeys(Struct, kw_only=True):
    """A key that is left out takes the default of `CompareOptions`."""

    cutoff_parameter: Text | None = None
    quality: Text | None = None
    strategies: tuple[Text, ...] | None = None
    repeats: Repeats | None = None
    validation_size: Count | None = None
    test_size: Count | None = None
    basic_runs: Count | None = None
    solved_only: bool | None = None


class SearchKeys(Struct, kw_only=True):
    """A key that is left out takes the default of `SearchOptions`."""

    strategy: Text | None = None
    initial: Text | list[dict[str, str | bool | int | float]] | None = None
    beliefs: dict[str, Any] | None = None
    priors: bool | None = None
    random_starts: Annotated[int, Meta(ge=0, le=10**6)] | None = None
    perturbation: Small | None = None
    restart_probability: Annotated[float, Meta(ge=0, le=1)] | None = None
    basic_runs: Count | None = None
    max_runs: Count | None = None
    capping: bool | None = None
    early_stopping: bool | None = None
    front_size: Small | None = None
