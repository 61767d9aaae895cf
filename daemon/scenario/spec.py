"""A scenario as read from any format. It is plain data, so a session keeps its own copy."""

from typing import Literal

import msgspec

from paretune.daemon.space import SpaceSpec, Value
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.sessions import Budget

Answer = str | float
Protocol = Literal["plain", "paramils", "smac2", "moparamils", "aclib", "smac3", "irace"]
STRATEGY_NAMES = ("guided", "focused", "basic", "random")


class Instance(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str  # as the target gets it: a path made absolute, any other name untouched
    info: str = ""
    seed: int | None = None  # for its first run; later runs get seeds derived from the name
    answer: Answer | None = None  # the known right answer
    listed: str = ""  # the name as its list has it, where that differs

    @property
    def as_listed(self) -> str:
        return self.listed or self.name


class Target(msgspec.Struct, frozen=True, kw_only=True):
    folder: str  # where it runs
    command: tuple[str, ...] = ()
    function: str | None = None
    param_format: str = "--{name}={value}"
    cutoff: float
    memory_limit: float | None = None
    deterministic: bool = False
    simulated: bool = False
    success_codes: tuple[int, ...] = (0,)
    answer_tolerance: float = 2e-4  # relative
    files: tuple[str, ...] = ()  # further files and folders that results depend on
    env: tuple[str, ...] = ()  # names of environment variables that results depend on
    cores: int = 1  # that one run takes
    max_parallel: int | None = None
    pin: bool = False
    wall_limit: float | None = None  # derived from the cutoff unless given
    anytime: bool = False  # a timeout that reports every metric is a result
    metrics: tuple[str, ...] = ()  # that a successful run must report, objectives or not
    answer_pattern: str | None = None
    answer_codes: dict[int, str] = {}  # exit codes that mean success with this answer
    checker: tuple[str, ...] = ()
    retry_codes: tuple[int, ...] = ()
    retries: int = 6
    retry_delay: float = 1.0  # before the first retry; it doubles each time
    protocol: Protocol = "plain"
    costs: tuple[str, ...] = ()  # the metrics that a wrapper's costs stand for, in order
    cutoff_length: int = 2**31 - 1
    param_formats: dict[str, str] = {}  # for single parameters, in place of `param_format`


class SearchOptions(msgspec.Struct, frozen=True, kw_only=True):
    strategy: str | None = None
    initial: tuple[dict[str, Value], ...] = ()  # tried at the start, beside the default
    random_starts: int = 10  # the paper's r
    perturbation: int = 3  # s
    restart_probability: float = 0.01
    basic_runs: int = 100  # n
    max_runs: int = 2000  # of one configuration
    capping: bool = True
    front_size: int = 12


class LearnOptions(msgspec.Struct, frozen=True, kw_only=True):
    feature_command: tuple[str, ...] = ()
    feature_function: str | None = None
    feature_cutoff: float = 300.0
    weights: dict[str, float] = {}  # by objective
    constraints: tuple[str, ...] = ()


class CompareOptions(msgspec.Struct, frozen=True, kw_only=True):
    """A size that is None is chosen to suit the budget."""

    cutoff_parameter: str | None = None  # its values are the seconds that a run is given
    quality: str | None = None  # the objective that the baseline optimises for each of them
    strategies: tuple[str, ...] = ()  # none means all
    repeats: int = 10
    validation_size: int | None = None
    test_size: int | None = None
    basic_runs: int | None = None
    solved_only: bool = False


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    source: str  # the file that it was read from
    description: str = ""
    space: SpaceSpec
    target: Target
    train: tuple[Instance, ...]
    test: tuple[Instance, ...] = ()
    features: str | None = None  # path of a feature table
    objectives: tuple[Objective, ...]
    budget: Budget
    search: SearchOptions = SearchOptions()
    learn: LearnOptions = msgspec.field(default_factory=LearnOptions)
    compare: CompareOptions = CompareOptions()
    notes: tuple[str, ...] = ()  # what the reader wants the user to know
    costs_uncounted: bool = False  # only a run tells the number of objectives: see `counting`
