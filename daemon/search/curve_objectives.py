"""The values of objectives that are read from a run's curve."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from paretune.daemon.runner.helper.stop_rule import distance, gap
from paretune.daemon.search.answer_check import answers_agree
from paretune.daemon.stats.curves import until
from paretune.daemon.stats.objectives import NO_SOLUTION_PENALTY, CurveMeasure, Objective
from paretune.protocol.runs import CurvePoint

_ABSOLUTE_GAP_PENALTY = 0.9  # at most, in horizons


class Course(NamedTuple):
    """How a run went, up to the cutoff."""

    points: list[CurvePoint]  # the last is its end
    finished: bool  # it ended by itself, and well
    answered: bool
    optimum: float | None  # the instance's known answer
    answer_tolerance: float


class Reading(NamedTuple):
    value: float
    unsolved: bool | None = None  # if the objective has a notion of that


class NotReported(Exception):
    """The run does not tell the objective's value. The message says what it lacks."""


def read(objective: Objective, course: Course, cutoff: float) -> Reading:
    measure = objective.curve
    assert measure
    end = course.points[-1]
    if measure.clock not in end and (course.finished or measure.metric in end):
        raise NotReported(f"it reported no {measure.clock}")
    horizon = measure.horizon_under(cutoff)
    points = until(course.points, horizon, measure.clock)
    solved = len(points) == len(course.points) and _is_solved(measure, course)
    last = points[-1] if points else {}
    match measure.kind:
        case "value_at":
            if measure.metric not in last:
                raise NotReported(f"it reported no {measure.metric} by {measure.clock} {horizon:g}")
            return Reading(last[measure.metric])
        case "time_to":
            reached = (p.get(measure.clock, 0.0) for p in points if _reaches(measure, course, p))
            time = next(reached, None)
            return (
                Reading(objective.penalty * horizon, True) if time is None else Reading(time, False)
            )
        case "time_then_gap" if solved:
            return Reading(last[measure.clock], False)
        case "time_then_gap":
            return Reading(horizon * _unsolved_penalty(measure, last), True)
        case "primal_dual_integral":
            stop = last[measure.clock] if solved else horizon
            return Reading(
                _integral(measure, points, stop, lambda point: gap(point, measure.metric))
            )
        case "primal_integral":
            best = _reference(measure, course, last)
            return Reading(
                _integral(measure, points, horizon, lambda p: distance(p.get(measure.metric), best))
            )


def _is_solved(measure: CurveMeasure, course: Course) -> bool:
    """A run that stops early with a gap, at a limit of its own, must not pass for a fast one."""
    end = course.points[-1]
    has_gap = "gap" in end or "bound" in end
    closed = not has_gap or 100 * gap(end, measure.metric) <= measure.solved_gap
    return course.finished and (course.answered or closed)


def _unsolved_penalty(measure: CurveMeasure, point: CurvePoint) -> float:
    """From 1 to less than for no solution. The root keeps small gaps apart."""
    if (left := gap(point, measure.metric)) < 1:
        return 1 + (NO_SOLUTION_PENALTY - 2) * math.sqrt(left)
    if measure.metric not in point:
        return NO_SOLUTION_PENALTY
    # Against a bound of 0 every solution has a gap of 100%, so the absolute gap ranks them.
    absolute = abs(point[measure.metric] - point.get("bound", math.inf))
    return NO_SOLUTION_PENALTY - 1 + _ABSOLUTE_GAP_PENALTY * (1 - 1 / (1 + math.log1p(absolute)))


def _reaches(measure: CurveMeasure, course: Course, point: CurvePoint) -> bool:
    if (value := point.get(measure.metric)) is None:
        return False
    if measure.at_most is not None:
        return value <= measure.at_most
    if measure.at_least is not None:
        return value >= measure.at_least
    optimum = course.optimum
    return optimum is not None and answers_agree(value, optimum, course.answer_tolerance)


def _reference(measure: CurveMeasure, course: Course, last: CurvePoint) -> float | None:
    """Never the best value of other runs, with which a stored run's cost would change."""
    if course.optimum is not None or measure.metric not in last:
        return course.optimum
    if course.answered and last is course.points[-1]:
        return last[measure.metric]
    if "bound" not in last and course.finished and "bound" not in course.points[-1]:
        raise NotReported("it reported no bound, and the instance has no known answer")
    return last.get("bound")


def _integral(
    measure: CurveMeasure,
    points: list[CurvePoint],
    stop: float,
    share: Callable[[CurvePoint], float],
) -> float:
    """Of a step function that is 1 until the first point."""
    times = [0.0, *(point.get(measure.clock, 0.0) for point in points), stop]
    steps = zip(pairwise(times), [1.0, *map(share, points)], strict=True)
    return sum(max(end - start, 0.0) * height for (start, end), height in steps)
