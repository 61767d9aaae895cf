"""What a session tells of wrong answers: its warnings, and the causes that its logs show."""

from collections.abc import Sequence

from paretune.daemon.evaluation.bound_scenario import BoundScenario
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.search.unsafe_values import UnsafeValues, ValueRange
from paretune.daemon.space import Config, Space
from paretune.daemon.stats.pareto import distance
from paretune.daemon.store.runs import Overruled

_EXAMPLES = 3
_VALUES_SHOWN = 8


def overruled_answers(history: RunHistory, instance_ids: Sequence[int]) -> Overruled:
    check = history.answer_check
    return {
        instance_ids[instance]: {
            str(
                answer
            ): f"its answer {answer} is overruled by other runs' {check.accepted(instance)}"
            for answer in check.overruled_answers(instance)
        }
        for instance in check.disputed
    }


def wrong_answer_warnings(history: RunHistory, bound: BoundScenario) -> list[str]:
    check, space, warnings = history.answer_check, bound.space, []
    if check.disputed:
        examples = "; ".join(
            f"{bound.instances[instance].name}: {' or '.join(map(str, check.answers(instance)))}"
            for instance in sorted(check.disputed)[:_EXAMPLES]
        )
        warnings.append(
            f"RUNS DISAGREE on the answer to {len(check.disputed)} instance(s) ({examples}). "
            f"{len(check.overruled())} configuration(s) were judged wrong and kept off the front. "
            "Known answers or a checker would settle it."
        )
    unsafe = history.unsafe_values()
    warnings += [_of_values(space, each) for each in unsafe]
    wrong = [config for config in history.outcomes if history.gave_wrong_answer(config)]
    unexplained = [c for c in wrong if not any(each.held_by(space, c) for each in unsafe)]
    # The simplest show the cause best. One that is explained serves only if there is no other.
    simplest = sorted(unexplained or wrong, key=lambda config: distance(config, space.default))
    for config in simplest[: _EXAMPLES if unexplained else 1]:
        if config != space.default and (cases := history.wrong_cases(config)):
            name = bound.instances[cases[0].instance].name
            text = (
                f"A wrong answer on {name} came with {_differences(space, config, space.default)}."
            )
            right = history.right_on(cases[0])
            nearest = min(right, key=lambda other: distance(config, other), default=space.default)
            if nearest != space.default:
                differences = _differences(space, config, nearest)
                text += f" From the nearest that was right there, it differs in {differences}."
            warnings.append(text)
    return warnings


def _of_values(space: Space, unsafe: UnsafeValues) -> str:
    def words(ranges: list[ValueRange]) -> str:
        return _listed([each.text(space) for each in ranges])

    further = f", so far always beside {words(unsafe.shared)}" if unsafe.shared else ""
    return (
        f"WRONG ANSWERS come with {words(unsafe.responsible)}{further}. "
        "Other configurations with these values are kept off the front too."
    )


def _differences(space: Space, config: Config, other: Config) -> str:
    rows = zip(space.index, config, other, strict=True)
    return _listed([f"{name}={own}" for name, own, its in rows if own not in (its, None)])


def _listed(words: list[str]) -> str:
    more = len(words) - _VALUES_SHOWN
    return ", ".join(words[:_VALUES_SHOWN]) + (f" and {more} more" if more > 0 else "")
