"""A scenario as read from any format. It is plain data, so a session keeps its own copy."""

import msgspec

from paretune.daemon.scenario.priors import Priors
from paretune.daemon.space import Space, SpaceSpec, Value
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.target.runner import TargetRunner
from paretune.daemon.target.spec import Instance, Target
from paretune.protocol.sessions import Budget, ObjectiveInfo

STRATEGY_NAMES = ("guided", "focused", "basic", "random")


class SearchOptions(msgspec.Struct, frozen=True, kw_only=True):
    strategy: str | None = None
    initial: tuple[dict[str, Value], ...] = ()  # tried at the start, beside the default
    starts: tuple[dict[str, Value], ...] = ()  # a known solver's suggestions, tried under caps
    priors: Priors = msgspec.field(default_factory=Priors)
    uses_priors: bool = True  # of the solver and from earlier sessions
    random_starts: int = 10  # the paper's r
    perturbation: int = 3  # s
    restart_probability: float = 0.01
    basic_runs: int = 100  # n
    max_runs: int = 2000  # of one configuration
    capping: bool = True
    early_stopping: bool = True
    front_size: int = 12


class LearnOptions(msgspec.Struct, frozen=True, kw_only=True):
    feature_command: tuple[str, ...] = ()
    feature_function: str | None = None
    feature_cutoff: float = 300.0
    probe: float = 0.0  # seconds for which the default runs, to give further features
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


class Timing(msgspec.Struct, frozen=True, kw_only=True):
    """What a session chooses once it has timed the default."""

    cutoff: bool
    budget: bool


class Candidate(msgspec.Struct, frozen=True):
    """A configuration to evaluate, under the name that the user gave it."""

    name: str
    config: dict[str, Value]


class Scenario(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    source: str  # the file that it was read from, if any
    description: str = ""
    space: SpaceSpec
    target: Target
    solver: str | None = None  # the plug-in that says what its parameters mean
    train: tuple[Instance, ...]
    test: tuple[Instance, ...] = ()
    features: str | None = None  # path of a feature table
    objectives: tuple[Objective, ...]
    budget: Budget
    search: SearchOptions = SearchOptions()
    learn: LearnOptions = msgspec.field(default_factory=LearnOptions)
    compare: CompareOptions = CompareOptions()
    notes: tuple[str, ...] = ()  # what the reader wants the user to know
    costs_uncounted: bool = False  # only a run tells their number: see `objective_count`
    assumes_determinism: bool = False  # tuning checks that, and may correct the target
    candidates: tuple[Candidate, ...] = ()
    invocation: tuple[str, ...] = ()  # the subcommand and words that stand in for a file
    timing: Timing | None = None  # until that is done

    @property
    def instances(self) -> tuple[Instance, ...]:
        return self.train + self.test

    def target_runner(self, space: Space) -> TargetRunner:
        return TargetRunner(self.target, self.objectives, self.instances, space)

    def objective_infos(self) -> list[ObjectiveInfo]:
        return [ObjectiveInfo(o.name, o.statistic, o.maximize, o.limit) for o in self.objectives]
