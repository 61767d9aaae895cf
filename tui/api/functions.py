"""Tuning a Python callable."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from paretune.protocol import current_caller
from paretune.protocol.methods import CreateSession
from paretune.protocol.sessions import MEASURED
from paretune.tui.api.adapter import function_target
from paretune.tui.api.imports import Runs, table_file
from paretune.tui.api.labels import unwrapped
from paretune.tui.api.result import Result
from paretune.tui.api.scenario import (
    LONGEST_CUTOFF,
    Duration,
    Instances,
    Objectives,
    declare_instances,
    first_budget,
    objective_tables,
    scenario_tables,
    seconds,
)
from paretune.tui.api.sending import send
from paretune.tui.api.sessions import run_to_end
from paretune.tui.api.signature import arguments_of
from paretune.tui.api.space import SpaceLike, declare_space


def tune(
    function: Callable[..., Any],
    space: SpaceLike,
    objectives: Objectives = "value",
    *,
    instances: Instances | None = None,
    test: Instances | float | None = None,
    runs: int | None = None,
    budget: Duration | None = None,
    wall_time: Duration | None = None,
    cutoff: Duration | None = None,
    memory_limit: float | None = None,
    deterministic: bool | None = None,
    forbidden: str | Iterable[str] = (),
    fixed: Mapping[str, Any] | None = None,
    initial: Iterable[Mapping[str, Any]] = (),
    imported: Runs | None = None,
    strategy: str | None = None,
    cores: int | None = None,
    threads: int | None = None,
    seed: int = 1,
    name: str | None = None,
    progress: bool = True,
) -> Result:
    """Find the best configurations of `function`. Each run is a process of its own.

    Args:
        function: Takes those of `config`, `instance`, `seed` and `cutoff` that it names. Returns
            a dict of metrics, or a number for each objective that Paretune does not measure.
        space: A space file, a ConfigurationSpace, or a dict of `(low, high)`, `(low, high, "log")`,
            a `range`, a list of choices, or a dict such as `{"range": (1, 9), "default": 3}`.
        objectives: Names to minimise, of which `runtime`, `wall_time` and `memory` are measured.
            Or a dict with "min", "max", a statistic or a scenario's table for each.
        instances: A list or dict of any objects, or a folder, glob or list file.
        test: Likewise, or a share of `instances`. They only judge the result.
        runs: The most runs. Without any limit, 100.
        budget: The most CPU time of all runs, as in "10m". Also the `wall_time`, if none is given.
        cutoff: The most CPU time of one run.
        memory_limit: The most MB of one run.
        deterministic: Whether a repeat gives the same metrics. Else a function that takes `seed`
            counts as random, and a repeat of the default tells of others.
        forbidden: Expressions such as "mode == 'a' and depth > 8".
        fixed: Parameters to hold at these values.
        initial: Configurations to try first.
        imported: Runs made elsewhere to start from, as `import_runs` takes them.
        cores: The most to use. With one, `seed` makes the search repeatable.
        threads: Of one run.

    Raises:
        TuningError: If the function never works, or the session is paused from elsewhere.
        KeyboardInterrupt: After pausing the session, which `resume` carries on.
    """
    declared, goals = declare_space(space), objective_tables(objectives)
    sets = declare_instances(instances, test)
    arguments = arguments_of(function, declared.keys.get("parameters", ()))
    if instances is not None and not arguments.has("instance"):
        raise TypeError("there are instances, but the function takes no argument `instance`")
    reported = [goal for goal, table in goals.items() if _is_reported(goal, table)]
    limits = first_budget(runs, budget, wall_time)
    objects = {"no_instance": None} if instances is None else sets.objects
    is_random = arguments.has("seed") or not reported
    target = {
        "cutoff": seconds(cutoff) or seconds(budget) or LONGEST_CUTOFF,
        "tell_cutoff": arguments.has("cutoff"),
        "memory_limit": memory_limit,
        "deterministic": (not is_random and "auto") if deterministic is None else deterministic,
        **send(
            function_target(function, *arguments, declared.objects, objects, reported), function
        ),
    }
    name = name or _name_of(function)
    with table_file(imported) as table:
        request = CreateSession(
            tables=scenario_tables(name, declared, target, sets, goals, forbidden, fixed, initial),
            budget=limits,
            strategy=strategy,
            cores=cores,
            threads=threads,
            seed=unwrapped(seed),
            imported=table,
            attached=True,
            caller=current_caller(),
        )
        return run_to_end(request, progress, declared.objects)


def _is_reported(objective: str, table: Mapping[str, Any]) -> bool:
    return objective not in MEASURED and "pattern" not in table


def _name_of(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # of a partial
    return str(getattr(inner, "__name__", type(inner).__name__))
