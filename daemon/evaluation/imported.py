"""What imported runs mean under a session's scenario, which may have been edited since."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache, partial

import msgspec

from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.run_tables.table import GivenValues, ImportedRun, RunTable
from paretune.daemon.search.imported import ImportedRuns
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.space import Config, ConfigValue, Parameter, Space
from paretune.daemon.space.values import checked
from paretune.daemon.stats.objectives import TIMES
from paretune.protocol.runs import RunStatus

_NEARLY = 0.9  # of the cutoff: a timeout that took less was made under a shorter one


def imported_outcomes(
    tables: list[bytes], problem: Problem, instances: list[str]
) -> Iterator[tuple[Config, Case, Outcome]]:
    """The runs that still fit the space, the instances and the objectives, also on test instances.

    `tables` are from `store.imports.imported_tables`, and `instances` are the names of all the
    scenario's. It blocks for seconds on large tables, so call it in a compute worker.
    """
    positions = {name: at for at, name in reversed(list(enumerate(instances)))}
    repeats = Counter[tuple[Config, int]]()
    for encoded in tables:
        table = msgspec.json.decode(encoded, type=RunTable)
        config_of = cache(_ConfigReader(problem.space, table).config)
        for run in table.runs:
            position, config = positions.get(run.instance), config_of(run.values)
            if position is None or config is None:
                continue
            pairs = zip(table.metrics, run.metrics, strict=True)
            metrics = {name: value for name, value in pairs if value is not None}
            if outcome := _outcome(run, metrics, problem, problem.cutoff_of(config)):
                yield config, Case(position, repeats[config, position]), outcome
                repeats[config, position] += not problem.deterministic


def imported_for_search(
    tables: list[bytes], problem: Problem, instances: list[str], seed: int
) -> ImportedRuns:
    """For a compute worker."""
    runs = imported_outcomes(tables, problem, instances[: problem.train_count])
    return ImportedRuns.chosen_from(list(runs), seed)


class _ConfigReader:
    def __init__(self, space: Space, table: RunTable) -> None:
        parameters = {parameter.name: parameter for parameter in space.parameters}
        # Where a default has changed since, the runs still had the old one.
        former = {
            name: value
            for name, value in table.defaults.items()
            if name in parameters and parameters[name].default != value
        }
        self._space, self._former = space, tuple(former.values())
        self._columns = [
            (space.index.get(name, -1), cache(partial(_checked, parameters.get(name))))
            for name in [*table.parameters, *former]
        ]

    def config(self, values: GivenValues) -> Config | None:
        pairs = zip(self._columns, values + self._former, strict=True)
        try:
            return self._space.completed(
                {at: check(v) for (at, check), v in pairs if v is not None}
            )
        except InputError:
            return None


def _checked(parameter: Parameter | None, value: ConfigValue) -> ConfigValue:
    if parameter is None:
        raise InputError("the space has lost this parameter")
    return checked(parameter, value)


def _outcome(
    run: ImportedRun, metrics: Mapping[str, float], problem: Problem, cutoff: float
) -> Outcome | None:
    """None if it lacks an objective. A time that it lacks is 0."""
    runtime = metrics.get("runtime", metrics.get("wall_time", 0.0))
    wall_time = metrics.get("wall_time", runtime)
    seconds = wall_time if problem.clock == "wall_time" else runtime
    status, costs = run.status, tuple[float, ...]()
    if status in (RunStatus.TIMEOUT, RunStatus.CAPPED):
        limit = run.time_limit or seconds or cutoff
        is_capped = limit < (_NEARLY if status is RunStatus.TIMEOUT else 1) * cutoff
        status, seconds = (RunStatus.CAPPED, limit) if is_capped else (RunStatus.TIMEOUT, cutoff)
    elif status is RunStatus.SUCCESS:
        goals = problem.objectives
        if seconds > cutoff and any(goal.name in TIMES for goal in goals):
            status = RunStatus.TIMEOUT
        elif all(goal.name in metrics and goal.admits(metrics[goal.name]) for goal in goals):
            costs = tuple([goal.sign * metrics[goal.name] for goal in goals])
        else:
            return None
    seconds = min(seconds, cutoff)
    if problem.clock == "runtime":
        return Outcome(status, seconds, costs, wall_time=wall_time or seconds, is_own=False)
    outcome = Outcome(status, seconds, costs, wall_time=seconds, is_own=False, clock=problem.clock)
    return outcome._replace(cpu_per_second=runtime / wall_time if wall_time else 1.0)
