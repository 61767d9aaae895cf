"""Requests about scenario files, which are read as their submitter sees them."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

import anyio
import msgspec

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.inputs import InputError
from paretune.daemon.runner.backend import execute_in
from paretune.daemon.runner.jobs import RunContext
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.runner.scheduler import Scheduler
from paretune.daemon.scenario.candidates import scenario_to_evaluate
from paretune.daemon.scenario.convert import convert
from paretune.daemon.scenario.drafting.program import TrialRunner
from paretune.daemon.scenario.init import starter
from paretune.daemon.scenario.load import bundled_scenarios, load_file, load_scenario
from paretune.daemon.scenario.models import scenario_of_models
from paretune.daemon.scenario.objective_count import with_counted_costs
from paretune.daemon.scenario.solvers import Solvers
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.problem import Case
from paretune.daemon.sessions.kinds.learn import for_learning
from paretune.daemon.space import Space, SpaceSpec
from paretune.daemon.store.sessions import SessionSpec
from paretune.protocol import methods
from paretune.protocol.methods import Caller
from paretune.protocol.runs import Run, RunStatus
from paretune.protocol.scenarios import (
    CheckReport,
    ScenarioInfo,
    ScenarioList,
    ScenarioText,
    SpaceInfo,
)
from paretune.protocol.sessions import Session
from paretune.protocol.solvers import SolverList

Result = TypeVar("Result")
_NO_SESSION = 0  # owns the slots of trial runs


class ScenarioHandlers:
    """`env` is for callers who send none."""

    def __init__(self, scheduler: Scheduler, env: dict[str, str]) -> None:
        self._scheduler, self._env = scheduler, env

    async def bundled(self, request: methods.ListScenarios) -> ScenarioList:
        return ScenarioList(bundled_scenarios())

    async def solvers(self, request: methods.ListSolvers) -> SolverList:
        return SolverList(await _in_thread(self._solvers(request.caller).known))

    async def spec(self, request: methods.CreateSession) -> SessionSpec:
        if sum(map(bool, (request.scenario, request.tables, request.models))) != 1:
            raise InputError("give either a scenario, its tables or models")
        if request.kind != "tune" and (request.models or request.output):
            raise InputError("only a tuning session takes models or writes a parameter file")
        if request.models:
            place = _folder(request.caller), self._solvers(request.caller)
            scenario = await _in_thread(partial(scenario_of_models, request, *place))
        else:
            scenario = await self._load(load_scenario, request.tables or request.scenario, request)
        if not request.test:
            scenario = msgspec.structs.replace(scenario, test=())
        spec = await self._spec(scenario, request.caller)
        if request.kind == "learn":
            scenario = await _in_thread(partial(for_learning, spec.scenario, request.weights))
            return msgspec.structs.replace(spec, scenario=scenario)
        return msgspec.structs.replace(spec, output=request.output)

    async def to_evaluate(
        self, spec: SessionSpec, request: methods.CreateSession, origin: Session | None
    ) -> SessionSpec:
        """`spec` is that of the request's scenario, or else of the session `origin`."""
        assert request.evaluation
        if request.budget:
            raise InputError("an evaluation has no budget; its seeds and instances set its cost")
        if origin and spec.scenario.timing:
            raise InputError(f"session {origin.session} has not timed the default yet")
        place = _folder(request.caller), spec.solvers
        build = partial(scenario_to_evaluate, spec.scenario, request.evaluation, origin, *place)
        return SessionSpec(scenario=await _in_thread(build), python=spec.python, env=spec.env)

    async def check(self, request: methods.CheckScenario) -> CheckReport:
        found = await self._load(load_file, request.scenario, request)
        if isinstance(found, SpaceSpec):
            return CheckReport(space=_space_info(Space(found)), notes=list(found.notes))
        trial, notes = None, list(found.notes)
        if found.target.is_external:
            notes.append("[target] has no command, function or solver, so no run was tried.")
        elif request.trial:
            bound = BoundScenario(await self._spec(found, request.caller))
            found, trial = bound.scenario, await self._try_default(bound)
        return CheckReport(
            ok=trial is None or (trial.status is RunStatus.SUCCESS and not trial.cause),
            space=_space_info(Space(found.space)),
            scenario=ScenarioInfo(
                name=found.name,
                objectives=found.objective_infos(),
                train_instances=len(found.train),
                test_instances=len(found.test),
                cutoff=found.target.cutoff,
                budget=found.budget,
            ),
            trial=trial,
            notes=notes,
        )

    async def init(self, request: methods.InitScenario) -> ScenarioText:
        draft = partial(
            starter,
            command=request.command,
            solver=request.solver,
            instances=request.instances,
            space=request.space,
            cutoff=request.cutoff,
            to_run=request.to_run,
            cwd=_folder(request.caller),
            destination=Path(request.destination),
            solvers=self._solvers(request.caller),
        )
        if request.space or not request.command:
            return ScenarioText(*await _in_thread(draft))
        caller = request.caller
        context = RunContext(
            python=_python(caller), env=self._environment(caller), folder=str(_folder(caller))
        )
        async with self._scheduler.slot(_NO_SESSION), LocalExecutor(context) as executor:
            program = TrialRunner(executor, context)
            return ScenarioText(*await _in_thread(partial(draft, program=program)))

    async def convert(self, request: methods.ConvertScenario) -> ScenarioText:
        arguments = request.scenario, _folder(request.caller), request.objectives
        return ScenarioText(
            await _in_thread(partial(convert, *arguments, Path(request.destination)))
        )

    async def _load(
        self,
        load: Callable[..., Result],
        source: object,
        request: methods.CreateSession | methods.CheckScenario,
    ) -> Result:
        folder, env = _folder(request.caller), self._environment(request.caller)
        load = partial(
            load, objectives=request.objectives, fixed=request.fixed, python=_python(request.caller)
        )
        load = partial(load, env=env, threads=request.threads)
        return await _in_thread(partial(load, source, folder))

    def _solvers(self, caller: Caller | None) -> Solvers:
        return Solvers(_python(caller), self._environment(caller))

    async def _spec(self, scenario: Scenario, caller: Caller | None) -> SessionSpec:
        python, env = _python(caller), self._environment(caller)
        if scenario.costs_uncounted:
            async with self._scheduler.slot(_NO_SESSION, scenario.target.run_cores.most):
                scenario = await with_counted_costs(scenario, python, env)
        return SessionSpec(scenario=scenario, python=python, env=env)

    async def _try_default(self, bound: BoundScenario) -> Run:
        run = (bound.space.default, Case(0), bound.problem.cutoff)
        slot = self._scheduler.slot(_NO_SESSION, bound.problem.cores_of(bound.space.default))
        async with slot, LocalExecutor(bound.context) as executor:
            execute = partial(execute_in, slot, executor)
            return bound.report_result(*run, await bound.perform(execute, *run))

    def _environment(self, caller: Caller | None) -> dict[str, str]:
        env = self._env if caller is None or caller.env is None else caller.env
        if any("=" in name or "\0" in name + value or not name for name, value in env.items()):
            raise InputError("the environment has a name or value that no process can be given")
        return env


def _python(caller: Caller | None) -> str:
    if "\0" in (python := (caller and caller.python) or sys.executable):
        raise InputError("the caller's Python has a name that no file can have")
    return python


def _folder(caller: Caller | None) -> Path:
    return Path((caller and caller.cwd) or ".").absolute()


async def _in_thread(read: Callable[[], Result]) -> Result:
    return await anyio.to_thread.run_sync(read, abandon_on_cancel=True)


def _space_info(space: Space) -> SpaceInfo:
    return SpaceInfo(
        parameters=len(space.parameters),
        conditional_parameters=space.conditional_parameters,
        forbidden_clauses=space.forbidden_clauses,
        dialect=space.spec.dialect,
        defaults=space.values(space.default),
    )
