"""The page of a learning session."""

import numpy as np

from paretune.daemon.analysis.report.data import Decisions
from paretune.daemon.analysis.report.page import command_for, fill
from paretune.daemon.analysis.report.plots import scatter
from paretune.daemon.scenario.spec import Scenario
from paretune.protocol.learning import BASELINES, Learning
from paretune.protocol.sessions import ObjectiveInfo, Session


def page(view: Session, scenario: Scenario, decisions: Decisions, version: str, cpu: str) -> str:
    assert view.learning
    return fill(
        "learning.html",
        view,
        scenario=scenario,
        decisions=decisions,
        scatters=_scatters(view, view.learning),
        command=command_for(view, scenario),
        version=version,
        cpu=cpu,
    )


def _scatters(view: Session, found: Learning) -> list[str]:
    compared = found.test or found.validation
    if not (compared and compared.model.sample):  # the first release kept none
        return []
    goal, *others = (goal for goal in view.objectives if goal.name in found.weights)
    goal = ObjectiveInfo("weighted cost", goal.statistic) if others else goal
    ours = {"the model's choice": np.array(compared.model.sample)}
    return [
        scatter(goal, {name: np.array(getattr(compared, policy).sample)} | ours)
        for policy, name in BASELINES.items()
    ]
