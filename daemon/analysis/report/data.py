"""What a report is made from."""

from typing import NamedTuple

from paretune.daemon.analysis.instance_costs import InstanceCosts
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.decisions import Choice, Explanation
from paretune.protocol.runs import Value
from paretune.protocol.sessions import Session

Bounds = dict[str, tuple[float | None, float | None]]  # by feature: above, and at most


class Plots(NamedTuple):
    fronts: list[str]
    progress: list[str]
    scatters: list[str]
    over_time: list[str]


class ReportData(NamedTuple):
    view: Session
    scenario: Scenario
    version: str
    cpu: str
    choice: Choice | None
    pairs: InstanceCosts | None
    explanation: Explanation
    plots: Plots


class Chosen(NamedTuple):
    changes: dict[str, Value]
    instances: list[str]


class Rule(NamedTuple):
    bounds: Bounds
    choice: int  # the commonest among the instances within them
    instances: int
    agreeing: int


class Decisions(NamedTuple):
    """What a learnt model chooses for a session's instances."""

    instances: int
    chosen: list[Chosen]  # the commonest first
    importance: dict[str, float]  # by feature, the largest share first
    rules: list[Rule]
