"""Requests about scenario files, which are read as their submitter sees them."""

import os
import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import anyio
import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.scheduler import Scheduler
from paretune.daemon.scenario.loading import bundled_scenarios, load_file, load_scenario
from paretune.daemon.scenario.model import Scenario
from paretune.daemon.search.problem import Case
from paretune.daemon.service.setup import Setup
from paretune.daemon.space import Space, SpaceSpec
from paretune.daemon.store.sessions import Plan
from paretune.protocol import methods
from paretune.protocol.runs import Run, RunStatus
from paretune.protocol.scenarios import (
    CheckReport,
    ScenarioInfo,
    ScenarioList,
    SpaceInfo,
)
from paretune.protocol.sessions import ObjectiveInfo

_NO_SESSION = 0


@dataclass(frozen=True, repr=False)
class Submitter:
    python: str
    env: dict[str, str]
    cwd: Path

    @classmethod
    def of(cls, caller: methods.Caller | None, own_env: dict[str, str]) -> "Submitter":
        caller = caller or methods.Caller()
        env = own_env if caller.env is None else caller.env
        if any("=" in name or "\0" in name + value or not name for name, value in env.items()):
            raise InputError("the environment has a name or value that no process can be given")
        return cls(caller.python or sys.executable, env, Path(caller.cwd or os.getcwd()))

    async def plan(self, request: methods.CreateSession) -> Plan:
        load = partial(load_scenario, env=self.env, objectives=request.objectives)
        scenario = await anyio.to_thread.run_sync(load, request.scenario, self.cwd)
        if not request.test:
            scenario = msgspec.structs.replace(scenario, test=())
        return Plan(scenario=scenario, python=self.python, env=self.env)


def objective_infos(scenario: Scenario) -> list[ObjectiveInfo]:
    return [ObjectiveInfo(goal.name, goal.statistic, goal.maximize) for goal in scenario.objectives]


async def list_bundled(request: methods.ListScenarios) -> ScenarioList:
    return ScenarioList(bundled_scenarios())


async def check(
    request: methods.CheckScenario, submitter: Submitter, scheduler: Scheduler
) -> CheckReport:
    load = partial(load_file, env=submitter.env, objectives=request.objectives)
    found = await anyio.to_thread.run_sync(load, request.scenario, submitter.cwd)
    if isinstance(found, SpaceSpec):
        return CheckReport(space=_space_info(Space(found)), notes=list(found.notes))
    setup = Setup(Plan(scenario=found, python=submitter.python, env=submitter.env))
    trial = await _try_default(setup, scheduler) if request.trial else None
    return CheckReport(
        ok=trial is None or trial.status is RunStatus.SUCCESS,
        space=_space_info(setup.space),
        scenario=ScenarioInfo(
            name=found.name,
            objectives=objective_infos(found),
            train_instances=len(found.train),
            test_instances=len(found.test),
            cutoff=found.target.cutoff,
            budget=found.budget,
        ),
        trial=trial,
        notes=list(found.notes),
    )


async def _try_default(setup: Setup, scheduler: Scheduler) -> Run:
    run = (setup.space.default, Case(0), setup.problem.cutoff)
    cores = setup.scenario.target.cores
    async with scheduler.slot(_NO_SESSION, cores), LocalExecutor(setup.context) as executor:
        return setup.report_result(*run, await setup.perform(executor.execute, *run))


def _space_info(space: Space) -> SpaceInfo:
    return SpaceInfo(
        parameters=len(space.parameters),
        conditional_parameters=space.conditional_parameters,
        forbidden_clauses=space.forbidden_clauses,
        dialect=space.spec.dialect,
        defaults=space.values(space.default),
    )
