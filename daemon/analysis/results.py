"""A front as the user sees it: costs in their signs, differences from the default, a verdict."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from paretune.daemon.analysis.verdict import nearest_to_limits, notices_for, verdict_for
from paretune.daemon.arrays import Floats
from paretune.daemon.search.driver import Findings
from paretune.daemon.search.objective_bounds import excess
from paretune.daemon.search.problem import Case, Front, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.search.versus_default import versus_default
from paretune.daemon.space import Config
from paretune.daemon.stats.comparison import Estimate
from paretune.daemon.stats.objectives import Objective
from paretune.protocol.sessions import Costs, Difference, Point


class Results(NamedTuple):
    front: list[Point]
    default: Point | None
    verdict: str
    notices: list[str]
    alternatives: Sequence[Point] = ()


def describe(
    history: RunHistory,
    problem: Problem,
    findings: Findings,
    arguments: Callable[[Config], list[str]],
    *,
    is_final: bool,
) -> Results:
    """Until it `is_final` there is no verdict, and it is quick enough for live progress."""
    front, _, judged, _, others = findings
    if not front.cases:
        return Results([], None, "No run of the default has ended." if is_final else "", [])
    space, members = problem.space, _right_members(history, problem, front)
    configs = list(dict.fromkeys([space.default, *members]))
    others = [config for config in others if not history.is_barred(config)]
    points = points_of(history, problem, configs, findings._replace(alternatives=others), arguments)
    first, default = problem.objectives[0], points[space.default]
    within = [points[config] for config in members if not _excess(problem, points[config].costs)]
    ranked = sorted(within, key=lambda p: p.costs[first.name])
    dropped = sum(map(history.gave_wrong_answer, front.members))
    verdict = (
        verdict_for(ranked, default, history.is_barred(space.default), judged) if is_final else ""
    )
    notices = notices_for(history, problem, default, dropped)
    if members and not within and is_final:
        verdict = nearest_to_limits(points[members[0]], problem)
    elif _excess(problem, default.costs):
        notices.append("The default is beyond the scenario's limits, so it is off the front.")
    if any(p.test_costs and _excess(problem, p.test_costs) for p in within):
        notices.append("On the test instances, a member is beyond the scenario's limits.")
    alternatives = [
        p for p in (points[config] for config in others) if not _excess(problem, p.costs)
    ]
    return Results(ranked, default, verdict, notices, alternatives)


def points_of(
    history: RunHistory,
    problem: Problem,
    configs: list[Config],
    findings: Findings,
    arguments: Callable[[Config], list[str]],
) -> dict[Config, Point]:
    """Of `configs`, which begin with the default, and of the alternatives in `findings`."""
    space, (front, tested, judged, candidates, others) = problem.space, findings
    training = {config: history.run_costs(config, front.cases) for config in [*configs, *others]}
    base = problem.summarise(training[space.default])
    gaps = {c: problem.summarise(training[c]) - base for c in [*configs[1:], *others]}
    estimates = {c: [Estimate(gap, 1.0) for gap in row.tolist()] for c, row in gaps.items()}
    if judged:  # only members are tested
        estimates |= versus_default(
            history, problem, configs if tested else [*configs, *others], judged, candidates
        )

    def point(config: Config, tested: Sequence[Case]) -> Point:
        return Point(
            config=space.values(config),
            costs=user_costs(problem, training[config]),
            runs=len(front.cases),
            unsolved=history.unsolved(config, front.cases),
            test_costs=user_costs(problem, history.run_costs(config, tested)) if tested else None,
            test_runs=len(tested),
            test_unsolved=history.unsolved(config, tested) if tested else None,
            versus_default=_differences(problem, estimates.get(config, [])),
            changes=space.changes(config),
            arguments=arguments(config),
        )

    return {c: point(c, ()) for c in others} | {c: point(c, tested) for c in configs}


def _excess(problem: Problem, costs: Costs) -> float:
    return excess(problem.objectives, tuple(o.sign * costs[o.name] for o in problem.objectives))


def _right_members(history: RunHistory, problem: Problem, front: Front) -> list[Config]:
    """A member that proved wrong leaves, which may let the default back in."""
    default = problem.space.default
    if not any(map(history.is_barred, front.members)):
        return front.members
    return history.front_of(dict.fromkeys([default, *front.members]), front.cases)


def user_costs(problem: Problem, run_costs: Floats) -> Costs:
    costs = zip(problem.objectives, problem.summarise(run_costs).tolist(), strict=True)
    return {objective.name: _signed(objective, cost) for objective, cost in costs}


def _signed(objective: Objective, cost: float) -> float:
    return objective.sign * cost + 0.0  # the sum turns -0.0 into 0.0


def _differences(problem: Problem, estimates: Sequence[Estimate]) -> dict[str, Difference]:
    found = {}
    for goal, resolution, (gap, p, low, high) in zip(
        problem.objectives, problem.resolutions(), estimates, strict=False
    ):
        found[goal.name] = difference = Difference(_signed(goal, gap), p=p)
        if low is not None and high is not None:
            difference.low, difference.high = sorted((_signed(goal, low), _signed(goal, high)))
            if high < 0 or low > 0:
                difference.verdict = "better" if high < 0 else "worse"
            elif max(-low, high) <= resolution:
                difference.verdict = "same"
    return found
