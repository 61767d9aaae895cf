"""What a stored run means under a scenario's cutoff and objectives, which need not be its own."""

import math
from typing import NamedTuple

from paretune.daemon.search.curve_objectives import Course, NotReported, read
from paretune.daemon.search.problem import Outcome, Problem
from paretune.daemon.stats.curves import Curve, until
from paretune.daemon.stats.objectives import TIMES
from paretune.daemon.store.runs import StoredRun
from paretune.daemon.target.spec import Answer
from paretune.protocol.runs import CurvePoint, RunStatus


class Valuation(NamedTuple):
    values: dict[str, float]  # by objective
    unsolved: bool = False
    lacking: str = ""  # why an objective has no value


def outcome_of(run: StoredRun, problem: Problem, known: Answer | None) -> Outcome:
    """`known` is the instance's answer."""
    seconds = run.seconds_on(problem.clock)
    outcome = _on_the_clock(run, seconds, problem, known)
    if problem.clock == "runtime":
        return outcome
    rate = run.runtime / seconds if seconds else 1.0
    return outcome._replace(clock=problem.clock, cpu_per_second=rate, wall_time=outcome.runtime)


def _on_the_clock(
    run: StoredRun, seconds: float, problem: Problem, known: Answer | None
) -> Outcome:
    cutoff, curve = problem.cutoff, run.curve
    took = seconds if run.status == RunStatus.TIMEOUT else math.inf
    if run.was_cut_short and run.time_limit < cutoff:
        return Outcome(
            RunStatus.CAPPED, run.time_limit, took=took, wall_time=run.wall_time, curve=curve
        )
    is_longer = run.time_limit > cutoff < seconds
    if run.status != RunStatus.SUCCESS and not (run.was_cut_short or is_longer):
        return Outcome(RunStatus(run.status), seconds, curve=curve)
    wall_time = run.wall_time * (cutoff / seconds if is_longer else 1)
    if is_longer and curve:
        curve = Curve.of(until(curve.points(), cutoff, problem.clock))
    found = valuation(run, problem, known)
    if found is None or found.lacking:
        took = seconds if found else took
        return Outcome(RunStatus.TIMEOUT, cutoff, took=took, wall_time=wall_time, curve=curve)
    costs = tuple(goal.sign * found.values[goal.name] for goal in problem.objectives)
    runtime, answer = (cutoff, None) if is_longer else (seconds, run.answer)
    return Outcome(
        RunStatus.SUCCESS,
        runtime,
        costs,
        answer,
        curve=curve,
        unsolved=found.unsolved,
        wall_time=wall_time,
    )


def valuation(run: StoredRun, problem: Problem, known: Answer | None) -> Valuation | None:
    """None if the run is no result: it failed, or did not finish and nothing lets that count."""
    cutoff, objectives = problem.cutoff, problem.objectives
    is_longer = run.time_limit > cutoff < run.seconds_on(problem.clock)
    finished = run.status == RunStatus.SUCCESS and not (run.stopped or is_longer)
    from_curve = any(goal.curve for goal in objectives)
    given = {problem.cutoff_parameter: cutoff} if problem.cutoff_parameter else {}
    if finished and not from_curve:
        return Valuation(run.metrics | given)
    anytime = run.anytime and any(goal.is_reported for goal in objectives)
    reached_cutoff = is_longer or run.time_limit >= cutoff
    is_sound = run.stopped or run.status == RunStatus.SUCCESS
    if not (finished or (is_sound and reached_cutoff and (anytime or from_curve))):
        return None
    points = _points(run, cutoff, problem.clock, is_longer)
    course = Course(
        points,
        finished,
        answered=finished and run.answer is not None,
        optimum=None if isinstance(known, str) else known,
        answer_tolerance=problem.answer_tolerance,
    )
    ended = (points[-1] if is_longer else run.metrics) | given
    values, verdicts, lacking = {}, [], ""
    for goal in objectives:
        if goal.curve:
            try:
                values[goal.name], unsolved = read(goal, course, problem.cutoff_for(goal))
                verdicts += [] if unsolved is None else [unsolved]
            except NotReported as error:
                lacking = f"{goal.name} has no value: {error}"
        elif goal.name in TIMES and not (finished or anytime):
            values[goal.name] = goal.penalty * problem.cutoff_for(goal)
        elif goal.counts_cores:
            values[goal.name] = run.metrics[goal.name]
        elif goal.name in ended:
            values[goal.name] = ended[goal.name]
        else:
            lacking = f"it reported no {goal.name} within the cutoff"
    return Valuation(values, any(verdicts) if verdicts else not (finished or anytime), lacking)


def _points(run: StoredRun, cutoff: float, clock: str, is_longer: bool) -> list[CurvePoint]:
    """Those up to the cutoff, and one for the end. Of memory only the peak of all is known."""
    points, metrics = run.curve.points() if run.curve else [], run.metrics
    if not is_longer:
        return [*points, metrics | {clock: min(metrics[clock], cutoff)}]
    points, share = until(points, cutoff, clock), cutoff / run.seconds_on(clock)
    end = {time: metrics[time] * share for time in TIMES}
    end |= {clock: cutoff, "memory": metrics["memory"]}
    return [*points, (points[-1] if points else {}) | end]
