"""An MO-ParamILS scenario does not say how many objectives it has. Only a result line does."""

from collections.abc import Mapping

from msgspec.structs import replace

from paretune.daemon.runner.jobs import Job, Measurement
from paretune.daemon.runner.local import LocalExecutor
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.objectives import MAX_OBJECTIVES
from paretune.daemon.space import Space
from paretune.daemon.stats.objectives import MEASURED, Objective
from paretune.daemon.target.wrappers import COSTS, WRAPPERS

_PROBE_CUTOFF = 10.0  # such wrappers report all their costs on a timeout too


async def with_counted_costs(scenario: Scenario, python: str, env: Mapping[str, str]) -> Scenario:
    """The scenario with an objective for each cost of one short run of the default.

    It is returned as it is, without a run, unless `costs_uncounted` is set.
    """
    if not scenario.costs_uncounted:
        return scenario
    cutoff, space = min(scenario.target.cutoff, _PROBE_CUTOFF), Space(scenario.space)
    probe = replace(scenario.target, cutoff=cutoff, checker=(), retries=0)
    runner, runs = replace(scenario, target=probe).target_runner(space), []
    async with LocalExecutor(runner.context(python, env)) as executor:

        async def execute(job: Job) -> Measurement:
            run = await executor.execute(job)
            runs.append(run)
            return run

        await runner.perform(execute, space.default, scenario.train[0], 1, cutoff)
    report = WRAPPERS["moparamils"].read(runs[0])
    costs = report.values.get(COSTS)
    usable = report.status in ("success", "timeout")
    if not usable or not isinstance(costs, list) or not 0 < len(costs) <= MAX_OBJECTIVES:
        return scenario  # its first runs will show what is wrong
    given = {objective.name: objective for objective in scenario.objectives}
    names = [f"cost{k}" for k in range(1, len(costs) + 1)] + [n for n in given if n in MEASURED]
    objectives = tuple(given.get(name, Objective(name)) for name in names)
    return replace(scenario, objectives=objectives, costs_uncounted=False)
