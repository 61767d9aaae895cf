"""What a report is made from."""

from typing import NamedTuple

from paretune.daemon.analysis.instance_costs import InstanceCosts
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.decisions import Choice, Explanation
from paretune.protocol.sessions import Session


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
