"""What the results mean, in plain words."""

from collections.abc import Sequence

from paretune.daemon.search.problem import Case, Problem
from paretune.daemon.search.run_history import RunHistory
from paretune.protocol.sessions import Point


def verdict_for(
    front: list[Point], default: Point, default_is_wrong: bool, judged: Sequence[Case]
) -> str:
    """Whether anything beats the default, by `versus_default` on the `judged` cases."""
    if not front:
        return "Every candidate gave wrong answers, the default included."
    if all(point.unsolved == 1 and point.costs == default.costs for point in front):
        return "Nothing beats the default, which solved no instance."
    rivals = [point for point in front if point.versus_default]
    if not rivals:
        return f"Nothing beats the default on {_count(default.runs, 'training run')}."
    if default_is_wrong:
        return "The default gives wrong answers, so any configuration on the front beats it."
    if not judged:
        return "Nothing is shown to beat the default: too few runs were left to validate the front."
    if not default.test_runs:
        return _judge(rivals, f"on {_count(len(judged), 'fresh training run')}")
    return _judge(rivals, _where(judged, "test instance"))


def verdict_on_candidates(candidates: list[Point], cases: Sequence[Case]) -> str:
    """For configurations that were given, which are named where they win or lose."""
    if not (rivals := [point for point in candidates if point.versus_default]):
        return "Nothing beats the default: what was given is the default."
    named = (("Better", beats_default), ("Worse", loses_to_default))
    lists = [(word, [p.name for p in rivals if holds(p)]) for word, holds in named]
    names = "".join(f" {word}: {', '.join(found)}." for word, found in lists if found)
    return _judge(rivals, _where(cases, "instance")) + names


def _where(cases: Sequence[Case], noun: str) -> str:
    instances = len({case.instance for case in cases})
    return f"on {_count(instances, noun)}" + f" in {len(cases)} runs each" * (
        len(cases) > instances
    )


def beats_default(point: Point) -> bool:
    return bool(_objectives(point, "better")) and not _objectives(point, "worse")


def loses_to_default(point: Point) -> bool:
    return bool(_objectives(point, "worse")) and not _objectives(point, "better")


def nearest_to_limits(nearest: Point, problem: Problem) -> str:
    values = ", ".join(
        f"{goal.name} {nearest.costs[goal.name]:.4g} against {goal.limit:g}"
        for goal in problem.objectives
        if goal.limit is not None
    )
    return f"Nothing was found within the scenario's limits. The nearest has {values}."


def _judge(rivals: list[Point], where: str) -> str:
    if all(d.low is None for point in rivals for d in point.versus_default.values()):
        return f"Nothing is shown to beat the default {where}: too few for a confidence interval."
    gainers = [point for point in rivals if _objectives(point, "better")]
    winners = list(filter(beats_default, rivals))
    if winners:
        gains = " or ".join(dict.fromkeys(n for p in winners for n in _objectives(p, "better")))
        subject = _count(len(winners), "configuration") + (
            " beats" if len(winners) == 1 else " beat"
        )
        return f"{subject} the default {where}: better in {gains}, and clearly worse in nothing."
    if gainers:
        gains = " or ".join(dict.fromkeys(n for p in gainers for n in _objectives(p, "better")))
        return (
            f"Nothing beats the default outright {where}; the front offers"
            f" {_count(len(gainers), 'trade-off')} with better {gains} at a cost elsewhere."
        )
    return f"Nothing beats the default {where}: no gain is clear at 95% confidence."


def notices_for(
    history: RunHistory, problem: Problem, default: Point, dropped: int | None
) -> list[str]:
    """`dropped` counts the members that left the front for a wrong answer. None if none can."""
    answer_check, notices = history.answer_check, []
    if problem.space.default in answer_check.rejected:
        notices.append("The default gave a wrong answer, so all its runs count as failed.")
    elif history.is_barred(problem.space.default):
        notices.append(
            "The default's answers are overruled by those of other configurations, so all its runs"
            " count as failed. Check them, or give the known answers."
        )
    elif default.unsolved:
        failed = round(default.unsolved * default.runs)
        verb = "did not solve" if any(goal.curve for goal in problem.objectives) else "failed"
        notices.append(
            f"The default {verb} {failed} of its {_count(default.runs, 'training run')}."
        )
    if dropped is not None and answer_check.rejected - {problem.space.default}:
        wrong = _count(len(answer_check.rejected), "configuration")
        notices.append(f"The front leaves out {wrong} with a wrong answer.")
    if dropped:
        notices.append(f"{_count(dropped, 'member')} left the front for a wrong answer.")
    return notices


def _objectives(point: Point, verdict: str) -> list[str]:
    return [name for name, found in point.versus_default.items() if found.verdict == verdict]


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
