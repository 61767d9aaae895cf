"""Messages that describe scenarios."""

from msgspec import Struct

from paretune.protocol.runs import Run, Value
from paretune.protocol.sessions import Budget, ObjectiveInfo


class SpaceInfo(Struct, kw_only=True):
    parameters: int
    conditional_parameters: int
    forbidden_clauses: int
    dialect: str
    defaults: dict[str, Value]


class ScenarioInfo(Struct, kw_only=True):
    name: str
    objectives: list[ObjectiveInfo]
    train_instances: int
    test_instances: int
    cutoff: float
    budget: Budget


class CheckReport(Struct, kw_only=True):
    """Of a space file alone, only `space` is given. `ok` is false if the trial run failed."""

    ok: bool = True
    space: SpaceInfo
    scenario: ScenarioInfo | None = None
    trial: Run | None = None
    notes: list[str] = []


NO_CUTOFF = 1e9  # seconds; of a scenario that has nothing to run and sets none


class BundledScenario(Struct):
    name: str
    description: str


class ScenarioList(Struct):
    scenarios: list[BundledScenario]


class ScenarioText(Struct):
    """A scenario in TOML, and what is left for the user to fill in or know."""

    text: str
    todo: list[str] = []
