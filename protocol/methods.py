"""Every request: a class's fields are the method's parameters, and it names its result."""

from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from paretune.protocol.activity import Activity
from paretune.protocol.cache import CacheSize, Pruning
from paretune.protocol.cluster import ClusterInfo
from paretune.protocol.comparison import MOST_SIZE, Procedure
from paretune.protocol.decisions import Choice, Explanation, Export, Format, Page
from paretune.protocol.imports import Imported
from paretune.protocol.learning import Advice, ModelText
from paretune.protocol.runs import RunList, RunStatus, Value
from paretune.protocol.scenarios import CheckReport, ScenarioList, ScenarioText
from paretune.protocol.sessions import Budget, Kind, Session, SessionList
from paretune.protocol.solvers import SolverList
from paretune.protocol.trials import Offer, Receipt

PROTOCOL_VERSION = 1
MOST_CORES = 4096
MOST_ID = 2**62 - 1  # also of seeds and cursors
MOST_LISTED_RUNS = 1000
MOST_WEIGHT = 1e12
MOST_SEARCH_SECONDS = 1e6
MOST_CUTOFF_SECONDS = 1e9

Result = TypeVar("Result")
Id = Annotated[int, Meta(ge=0, lt=MOST_ID + 1)]
Cores = Annotated[int, Meta(ge=1, le=MOST_CORES)]
Fixed = Annotated[dict[str, Value], Meta(description="Parameters to hold at these values")]
Threads = Annotated[Cores | None, Meta(description="Of each run; above 1, cutoffs are wall time")]
Attached = Annotated[
    bool,
    Meta(description="Pause it when this connection closes, and leave a dormant daemon dormant"),
]


class Request(Struct, Generic[Result], forbid_unknown_fields=True):
    method: ClassVar[str]

    @classmethod
    def result_type(cls) -> Any:
        return cls.__orig_bases__[0].__args__[0]  # type: ignore[attr-defined]


class Caller(Struct, forbid_unknown_fields=True):
    """Whose Python, environment and working folder to use. Each defaults to the daemon's."""

    python: str | None = None
    env: dict[str, str] | None = None
    cwd: str | None = None


class DaemonInfo(Struct, kw_only=True):
    """A `dormant` daemon is idle: its interrupted sessions wait for `daemon.wake`."""

    protocol: int = PROTOCOL_VERSION
    version: str
    pid: int
    socket: str
    home: str
    cores: int
    busy: int
    active_sessions: int
    dormant: bool
    cluster: Annotated[ClusterInfo | None, Meta(description="If runs go to Dask")] = None


class Subscription(Struct):
    """Events after `cursor` follow, as notifications of the method `event`."""

    cursor: int


class Removal(Struct):
    session: int
    removed: bool = True


class Released(Struct):
    stops: bool


class GetInfo(Request[DaemonInfo]):
    """The daemon's versions, process and load."""

    method = "daemon.info"


class GetActivity(Request[Activity]):
    """What each busy core is running now."""

    method = "daemon.activity"


class Wake(Request[DaemonInfo]):
    """Carry on with interrupted sessions. Every method that starts or awaits work does so too."""

    method = "daemon.wake"


class SetCores(Request[DaemonInfo]):
    """Change the number of slots. Runs in flight finish."""

    method = "daemon.set_cores"
    cores: Cores


class StopDaemon(Request[DaemonInfo]):
    """Save and exit. Runs in flight are killed; their sessions carry on at the next start."""

    method = "daemon.stop"


class Release(Request[Released]):
    """Let a dormant daemon exit now, unless it has another client or a running session."""

    method = "daemon.release"


class ListScenarios(Request[ScenarioList]):
    """The bundled scenarios."""

    method = "scenario.list"


class ListSolvers(Request[SolverList], kw_only=True):
    """The solver plug-ins of the caller's Python."""

    method = "solver.list"
    caller: Caller | None = None


class CheckScenario(Request[CheckReport], kw_only=True):
    """Read a scenario or a space file; with `trial`, run the default on one instance."""

    method = "scenario.check"
    scenario: str
    trial: bool = True
    objectives: list[str] = []
    fixed: Fixed = {}
    threads: Threads = None
    caller: Caller | None = None


class InitScenario(Request[ScenarioText], kw_only=True):
    """Draft a scenario for a command or a known solver, with paths as seen from `destination`.

    Without `space`, the command is run, to read its help and to try its options on an instance.
    """

    method = "scenario.init"
    command: list[str] = []
    solver: str | None = None
    instances: str
    space: str | None = None
    cutoff: Annotated[float, Meta(gt=0)] | None = None
    to_run: Annotated[bool, Meta(description="Refuse a draft with nothing to tune")] = False
    destination: str = "scenario.toml"
    caller: Caller | None = None


class ConvertScenario(Request[ScenarioText], kw_only=True):
    """Put another configurator's scenario into TOML, with paths as seen from `destination`."""

    method = "scenario.convert"
    scenario: str
    objectives: list[str] = []
    destination: str = "scenario.toml"
    caller: Caller | None = None


class ImportRuns(Request[Imported], kw_only=True):
    """Add the runs in a CSV file to those that later sessions of the scenario start from.

    With `forget`, they replace those imported before. A refused table changes nothing.
    """

    method = "scenario.import"
    scenario: str
    table: Annotated[str | None, Meta(description="An absolute path")] = None
    forget: bool = False
    caller: Caller | None = None


class Models(Struct, frozen=True, forbid_unknown_fields=True):
    """Files or folders for a known solver. What is null follows from them."""

    files: Annotated[list[str], Meta(min_length=1)]
    solver: str | None = None
    cutoff: Annotated[float, Meta(gt=0, le=MOST_CUTOFF_SECONDS)] | None = None


class ParameterFile(Struct, frozen=True, forbid_unknown_fields=True):
    """Where a known solver's recommended configuration is written when the session finishes."""

    file: Annotated[str, Meta(description="An absolute path")]
    overwrite: bool = False


class Evaluation(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Each of `configs` is a file or a member's number. None means the session's recommendation."""

    session: Annotated[Id | None, Meta(description="Whose scenario to take")] = None
    configs: list[str] = []
    instances: Annotated[str | None, Meta(description="In place of the scenario's")] = None
    seeds: Annotated[int, Meta(ge=1, le=MOST_SIZE)] | None = None


class CreateSession(Request[Session], kw_only=True):
    """Start tuning, learning a model or comparing strategies on a scenario file or bundled name.

    Each limit in `budget` replaces the scenario's limit of that kind. `objectives` adds to its
    own, as `NAME[:STATISTIC]`. A session with the same `key`, scenario and files is carried on
    instead. A comparison gives the budget to each repeat of each strategy.
    """

    method = "session.create"
    scenario: str = ""
    tables: Annotated[
        dict[str, Any] | None,
        Meta(description="What a scenario file holds, with paths from the caller's folder"),
    ] = None
    models: Annotated[Models | None, Meta(description="To tune on, in place of a scenario")] = None
    output: ParameterFile | None = None
    strategy: str | None = None
    cores: Cores | None = None
    threads: Threads = None
    seed: Id = 1
    budget: Budget | None = None
    objectives: list[str] = []
    fixed: Fixed = {}
    test: bool = True
    key: str | None = None
    kind: Kind = "tune"
    weights: Annotated[
        dict[str, Annotated[float, Meta(ge=0, le=MOST_WEIGHT)]],
        Meta(description="Of objectives to learn"),
    ] = {}
    evaluation: Annotated[Evaluation | None, Meta(description="Of the kind `evaluate`")] = None
    procedure: Annotated[Procedure | None, Meta(description="Of a comparison")] = None
    ask_and_tell: Annotated[
        bool, Meta(description="The caller makes the runs of a scenario that has no target")
    ] = False
    imported: Annotated[
        str | None, Meta(description="The absolute path of runs to import for this session alone")
    ] = None
    attached: Attached = False
    caller: Caller | None = None


class ListSessions(Request[SessionList]):
    """All sessions, oldest first."""

    method = "session.list"


class GetSession(Request[Session]):
    """A session with its front."""

    method = "session.get"
    session: Id


class WaitSession(Request[Session]):
    """Answer once the session is neither queued nor running."""

    method = "session.wait"
    session: Id


class PauseSession(Request[Session]):
    """Answer once runs in flight have ended; with `now` they are killed, to be repeated later."""

    method = "session.pause"
    session: Id
    now: bool = False


class ResumeSession(Request[Session]):
    """Carry on. `budget` is added to the session's, which also extends a finished one."""

    method = "session.resume"
    session: Id
    budget: Budget | None = None
    attached: Attached = False


class StopSession(Request[Session]):
    """End now, with the front that the runs so far support."""

    method = "session.stop"
    session: Id


class RemoveSession(Request[Removal]):
    """Forget a session that is not running. Its runs stay in the cache."""

    method = "session.remove"
    session: Id


class Ask(Request[Offer]):
    """A run to make, of a session that was created with `ask_and_tell`.

    It waits for the search to propose one, but never for a tell.
    """

    method = "trial.ask"
    session: Id


class Tell(Request[Receipt], kw_only=True):
    """The result of an open trial. A success needs each objective among its `metrics`.

    If the tell is refused, the trial stays as it was.
    """

    method = "trial.tell"
    session: Id
    trial: Id
    metrics: dict[str, float | None] = {}
    status: RunStatus = RunStatus.SUCCESS
    answer: str | float | None = None
    cause: Annotated[str, Meta(description="Of a failure")] = ""


class ListRuns(Request[RunList], kw_only=True):
    """The runs that a session paid for, with any of `statuses` if given, before run `before`."""

    method = "session.runs"
    session: Id
    statuses: list[RunStatus] = []
    before: Id | None = None
    limit: Annotated[int, Meta(ge=1, le=MOST_LISTED_RUNS)] = 20


class Pick(Request[Choice], kw_only=True):
    """One member of the front: by its place, the `best` in one objective, or the `knee`.

    With none of these it is the session's recommendation, which may be the default.

    Only members within `limits`, each as `memory<=500` or `score>=0.9`, are considered.
    """

    method = "session.pick"
    session: Id
    limits: list[str] = []
    best: str | None = None
    member: Annotated[int, Meta(ge=1)] | None = None
    knee: bool = False
    max_changes: Annotated[int, Meta(ge=0)] | None = None
    format: Format = "arguments"


class Explain(Request[Explanation], kw_only=True):
    """What mattered. With `runs`, also a path from the default to `member`, or else to the knee.

    The path's runs are paid from `budget`, by default a quarter of what the session spent.
    """

    method = "session.explain"
    session: Id
    member: Annotated[int, Meta(ge=1)] | None = None
    runs: bool = True
    budget: Budget | None = None


class ExportSession(Request[Export], kw_only=True):
    """Write the front, the trajectory and the runs into `folder`, an absolute path."""

    method = "session.export"
    session: Id
    folder: str
    format: Literal["csv", "json", "both"] = "both"
    overwrite: bool = False


class ReportSession(Request[Page]):
    """One self-contained HTML page about a session."""

    method = "session.report"
    session: Id


class Recommend(Request[Advice], kw_only=True):
    """Configurations from a learnt model, for `instances`, the rows of a table, or `values`.

    `solver` is `auto`, `enumerate`, `local`, `scip` or another name that Pyomo knows.
    """

    method = "model.recommend"
    session: Id = 0
    instances: list[str] = []
    features: Annotated[str | None, Meta(description="The path of a feature table")] = None
    values: Annotated[
        dict[str, dict[str, float | None]], Meta(description="Features by instance and name")
    ] = {}
    pins: dict[str, Value] = {}
    constraints: list[str] = []
    solver: str = "auto"
    time_limit: Annotated[
        float, Meta(gt=0, le=MOST_SEARCH_SECONDS, description="Seconds an instance")
    ] = 10.0
    fall_back: bool = True
    cutoff: (
        Annotated[float, Meta(gt=0, le=MOST_CUTOFF_SECONDS, description="Seconds, for `command`")]
        | None
    ) = None
    minlp: Literal["nl", "gms", "bar"] | None = None
    caller: Caller | None = None


class ExportModel(Request[ModelText]):
    """A learnt model, as a file that gives recommendations with no daemon."""

    method = "model.export"
    session: Id


class GetCacheSize(Request[CacheSize]):
    """How much the cache holds, and how much of that no session uses."""

    method = "cache.size"


class PruneCache(Request[Pruning], kw_only=True):
    """Delete the runs that no session uses, and give their room back.

    `older_than` spares the targets that a session has worked on within so many seconds.
    """

    method = "cache.prune"
    older_than: Annotated[float, Meta(gt=0)] | None = None
    dry_run: bool = False


class Subscribe(Request[Subscription], kw_only=True):
    """Push the events of one session or all, from `cursor` or else from now."""

    method = "events.subscribe"
    session: Id | None = None
    cursor: Id | None = None


METHODS: dict[str, type[Request[Any]]] = {kind.method: kind for kind in Request.__subclasses__()}
