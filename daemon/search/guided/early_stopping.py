"""Holding a run's curve against those of the best runs on its instance."""

from collections.abc import Sequence
from itertools import dropwhile
from math import inf, nan

from msgspec.structs import replace

from paretune.daemon.runner.helper.stop_rule import StopRule
from paretune.daemon.search.curve_objectives import Course, NotReported, read
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.guided.capping import saves_budget
from paretune.daemon.search.guided.settings import (
    CHECKPOINT_SHARES,
    MIN_CAP_SECONDS,
    MIN_REFERENCE_RUNS,
    STOP_TIME_SLACK,
)
from paretune.daemon.search.problem import Case, Outcome, Problem
from paretune.daemon.space import Config
from paretune.daemon.stats.curves import until
from paretune.daemon.stats.objectives import TIMES, CurveMeasure, Objective
from paretune.protocol.runs import CurvePoint

Points = list[CurvePoint]


def stop_rule_for(evaluator: Evaluator, config: Config, case: Case) -> StopRule | None:
    """A run must get as far as the last of the best runs, if somewhat later.

    With several objectives, one that is behind may be trading that for something else.
    """
    problem, history = evaluator.problem, evaluator.history
    best = history.best_curves(case.instance)
    if len(best) < MIN_REFERENCE_RUNS or len(problem.objectives) > 1:
        return None
    is_spared = config == problem.space.default or any(config == each for each, _ in best)
    if not problem.options.early_stopping or is_spared or case in history.of(config):
        return None
    curves, measure = [_points(run) for _, run in best], _measure(problem, problem.objectives[0])
    rule = measure and _rule(problem.objectives[0], measure, curves)
    if not (measure and rule and saves_budget(evaluator, best[0][1].paid)):
        return None
    length = horizon = measure.horizon_under(problem.cutoff_for(problem.objectives[0]))
    if measure.kind != "value_at":  # there, a slow run loses nothing until the horizon
        length = min(horizon, max(curve[-1].get(rule.clock, 0.0) for curve in curves))
    earliest = MIN_CAP_SECONDS if rule.clock in TIMES else 0.0
    checkpoints = [
        (time, max(_standing(rule, curve, time / STOP_TIME_SLACK) for curve in curves))
        for time in (share * length for share in CHECKPOINT_SHARES)
        if earliest < time < horizon
    ]
    return rule._replace(checkpoints=tuple(checkpoints)) if checkpoints else None


def least_cost(problem: Problem, at: int, run: Outcome, best: Outcome) -> float:
    """What a capped run would cost in objective `at`, had it gone on as the best run did from the
    same standing. That is hopeful, so it serves as a lower bound. NaN if the curves do not tell.
    """
    goal, own, lead = problem.objectives[at], _points(run), _points(best)
    measure = _measure(problem, goal)
    if not (measure and (rule := _rule(goal, measure, [lead]))):
        return nan
    standing = rule.standing(own[-1])
    if standing < rule.standing(lead[-1]):
        return nan
    # Where the best run stood still, this one may be as near the end of that as time allows.
    ahead = list(dropwhile(lambda point: rule.standing(point) >= standing, lead)) or lead[-1:]
    delays = {c: max(own[-1].get(c, 0) - ahead[0].get(c, 0), 0) for c in (*TIMES, rule.clock)}
    rest = [p | {c: p.get(c, 0) + delay for c, delay in delays.items()} for p in ahead]
    optimum, goal = lead[-1].get(measure.metric), replace(goal, curve=measure)

    def cost(points: Points) -> float:
        seen = until(points, problem.cutoff, problem.clock)
        solved = best.is_solved and len(seen) == len(points)
        course = Course(seen, solved, solved, optimum, problem.answer_tolerance)
        return goal.sign * read(goal, course, problem.cutoff_for(goal)).value

    try:
        return best.costs[at] + cost(own + rest) - cost(lead)
    except NotReported:
        return nan


def _measure(problem: Problem, goal: Objective) -> CurveMeasure | None:
    """A plain metric that is reported as the run goes counts with its value at the cutoff."""
    if not goal.is_reported:
        return goal.curve
    return CurveMeasure(kind="value_at", metric=goal.name, clock=problem.clock)


def _rule(goal: Objective, measure: CurveMeasure, curves: Sequence[Points]) -> StopRule | None:
    """Without checkpoints. None unless the runs improve as they go, which a count would not."""
    if measure.kind in ("time_then_gap", "primal_dual_integral"):
        signs = [0]
    else:
        signs = [goal.sign] if measure.kind == "value_at" else [1, -1]
    for sign in signs:
        rule = StopRule(measure.metric, sign, measure.clock)
        standings = ([s for s in map(rule.standing, curve) if s < inf] for curve in curves)
        gains = [each[0] - each[-1] for each in standings if each]
        if gains and min(gains) >= 0 < max(gains):
            return rule
    return None


def _points(run: Outcome) -> Points:
    """With one for its end."""
    points = run.curve.points() if run.curve else []
    last = points[-1] if points else {}
    return [*points, last | {time: run.reached(time) for time in TIMES}]


def _standing(rule: StopRule, points: Points, time: float) -> float:
    seen = until(points, time, rule.clock)
    return rule.standing(seen[-1] if seen else {})
