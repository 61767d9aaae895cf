"""A front as the user sees it: costs in their signs, differences from the default, a verdict."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from paretune.daemon.analysis.verdict import nearest_to_limits, notices_for, verdict_for
from paretune.daemon.arrays import Floats
from paretune.daemon.search.objective_bounds import excess
from paretune.daemon.search.problem import Case, Front, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.daemon.stats.bootstrap import Bootstrap
from paretune.daemon.stats.objectives import Objective
from paretune.daemon.stats.pareto import non_dominated
from paretune.protocol.sessions import Costs, Difference, Point


class Results(NamedTuple):
    front: list[Point]
    default: Point | None
    verdict: str
    notices: list[str]


def describe(
    history: RunHistory,
    problem: Problem,
    front: Front,
    test_cases: Sequence[Case],
    arguments: Callable[[Config], list[str]],
    *,
    intervals: bool,
) -> Results:
    """Without `intervals` it is quick enough for live progress, and gives no verdict."""
    if not front.cases:
        return Results([], None, "No run of the default has ended." if intervals else "", [])
    space, members = problem.space, _right_members(history, problem, front)
    configs = list(dict.fromkeys([space.default, *members]))
    tested = [case for case in test_cases if all(history.has_run(c, case) for c in configs)]
    training = {config: history.run_costs(config, front.cases) for config in configs}
    compared = {c: history.run_costs(c, tested) for c in configs} if tested else training
    baseline = _Baseline(problem, tested or front.cases, compared[space.default], intervals)

    def point(config: Config) -> Point:
        return Point(
            config=space.values(config),
            costs=user_costs(problem, training[config]),
            runs=len(front.cases),
            unsolved=history.unsolved(config, front.cases),
            test_costs=user_costs(problem, compared[config]) if tested else None,
            test_runs=len(tested),
            test_unsolved=history.unsolved(config, tested) if tested else None,
            versus_default={} if config == space.default else baseline.compare(compared[config]),
            changes=space.changes(config),
            arguments=arguments(config),
        )

    points = {config: point(config) for config in configs}
    first, default = problem.objectives[0], points[space.default]
    within = [points[config] for config in members if not _excess(problem, points[config].costs)]
    ranked = sorted(within, key=lambda p: p.costs[first.name])
    dropped = sum(map(history.gave_wrong_answer, front.members))
    verdict = verdict_for(ranked, default, history.is_barred(space.default)) if intervals else ""
    notices = notices_for(history, problem, default, dropped)
    if members and not within and intervals:
        verdict = nearest_to_limits(points[members[0]], problem)
    elif _excess(problem, default.costs):
        notices.append("The default is beyond the scenario's limits, so it is off the front.")
    if any(p.test_costs and _excess(problem, p.test_costs) for p in within):
        notices.append("On the test instances, a member is beyond the scenario's limits.")
    return Results(ranked, default, verdict, notices)


def _excess(problem: Problem, costs: Costs) -> float:
    return excess(problem.objectives, tuple(o.sign * costs[o.name] for o in problem.objectives))


def _right_members(history: RunHistory, problem: Problem, front: Front) -> list[Config]:
    """A member that proved wrong leaves, which may let the default back in."""
    default = problem.space.default
    if not any(map(history.is_barred, front.members)):
        return front.members
    right = [config for config in [default, *front.members] if not history.is_barred(config)]
    return non_dominated({config: history.cost(config, front.cases) for config in right}, default)


def user_costs(problem: Problem, run_costs: Floats) -> Costs:
    costs = zip(problem.objectives, problem.summarise(run_costs).tolist(), strict=True)
    return {objective.name: _signed(objective, cost) for objective, cost in costs}


def _signed(objective: Objective, cost: float) -> float:
    return objective.sign * cost + 0.0  # the sum turns -0.0 into 0.0


class _Baseline:
    """The default's runs, with which others on the same cases are compared."""

    def __init__(
        self, problem: Problem, cases: Sequence[Case], run_costs: Floats, intervals: bool
    ) -> None:
        self._problem, self._run_costs = problem, run_costs
        self._cost = problem.summarise(run_costs)
        self._bootstrap: Bootstrap | None = None
        if intervals:
            bootstrap = problem.bootstrap(cases, max(400, min(4000, 400_000 // len(cases))))
            if bootstrap.has_enough_runs:
                self._bootstrap, self._resampled = bootstrap, bootstrap.statistics(run_costs)

    def compare(self, run_costs: Floats) -> dict[str, Difference]:
        objectives = self._problem.objectives
        gaps = (self._problem.summarise(run_costs) - self._cost).tolist()
        if self._bootstrap is None:
            pairs = zip(objectives, gaps, strict=True)
            return {objective.name: Difference(_signed(objective, gap)) for objective, gap in pairs}
        resampled = self._bootstrap.statistics(run_costs) - self._resampled
        resampled[np.abs(resampled) <= 1e-12 * np.abs(self._resampled)] = 0.0  # rounding errors
        differences = {}
        for objective, gap, row in zip(objectives, gaps, resampled, strict=True):
            low, high = self._bootstrap.interval(row)
            low, high = min(low, gap), max(high, gap)
            verdict: Literal["better", "worse", "same", "unclear"] = (
                "better"
                if high < 0
                else "worse"
                if low > 0
                else "unclear"
                if np.any(row)
                else "same"
            )
            low, high = sorted((_signed(objective, low), _signed(objective, high)))
            differences[objective.name] = Difference(_signed(objective, gap), low, high, verdict)
        return differences
