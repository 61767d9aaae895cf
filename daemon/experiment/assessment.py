"""From validated fronts and their scores to indicators, spread and a verdict."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from paretune.daemon.experiment.design import Design
from paretune.daemon.experiment.indicators import SIGNIFICANCE_LEVEL, contrasts, indicators
from paretune.daemon.experiment.scores import Scores
from paretune.daemon.experiment.training import SearchResult
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Problem
from paretune.daemon.space import Config
from paretune.daemon.stats.pareto import Cost
from paretune.protocol.comparison import (
    Approach,
    Assessment,
    Contrast,
    Finalist,
    Indicators,
    Repeat,
    Standing,
)


class ValidatedApproach(NamedTuple):
    """An approach after validation."""

    repeats: list[SearchResult]
    fronts: list[list[Config]]  # of each repeat
    merged: list[Config]


class PhaseScores(NamedTuple):
    """The scores on each set of instances."""

    validation: Scores
    test: Scores | None
    repeats: Scores  # on which each repeat's front is assessed


async def assess(
    evaluator: Evaluator,
    design: Design,
    validated: Mapping[str, ValidatedApproach],
    scores: PhaseScores,
) -> tuple[list[Approach], list[Contrast]]:
    merged = [approach.merged for approach in validated.values()]
    validation = await _standings(evaluator, scores.validation, merged)
    test = None if scores.test is None else await _standings(evaluator, scores.test, merged)
    fronts = [
        scores.repeats.front(front) for approach in validated.values() for front in approach.fronts
    ]
    found, approaches = iter(await evaluator.run_in_worker(indicators, fronts)), []
    for at, (name, approach) in enumerate(validated.items()):
        repeats = [
            Repeat(
                each.hypervolume,
                each.epsilon,
                seed=design.seed_of(k),
                configurations=result.configurations,
                charged=result.charged,
            )
            for k, (result, each) in enumerate(zip(approach.repeats, found, strict=False))
        ]
        values = [(each.hypervolume, each.epsilon) for each in repeats]
        quartiles = np.quantile(values, [0.25, 0.5, 0.75], axis=0).tolist()
        front = [_finalist(design.problem, config, scores) for config in approach.merged]
        first = design.problem.objectives[0].name
        approaches.append(
            Approach(
                name=name,
                front=sorted(front, key=lambda finalist: finalist.costs[first]),
                validation=validation[at],
                test=test[at] if test else None,
                repeats=repeats,
                quartiles=[Indicators(*row) for row in quartiles],
                configurations=fmean(each.configurations for each in repeats),
            )
        )
    count = design.options.repeats
    paired = {  # the default's one value stands for every repeat
        each.name: [repeat.hypervolume for repeat in each.repeats] * (count // len(each.repeats))
        for each in approaches
    }
    return approaches, await evaluator.run_in_worker(contrasts, paired)


async def _standings(
    evaluator: Evaluator, scores: Scores, fronts: Sequence[list[Config]]
) -> list[Standing]:
    found = await evaluator.run_in_worker(indicators, [scores.front(front) for front in fronts])
    shares = (fmean(scores[c].unsolved for c in front) if front else None for front in fronts)
    pairs = zip(found, shares, strict=True)
    return [Standing(each.hypervolume, each.epsilon, share) for each, share in pairs]


def _finalist(problem: Problem, config: Config, scores: PhaseScores) -> Finalist:
    def named(cost: Cost) -> dict[str, float]:
        pairs = zip(problem.objectives, cost, strict=True)
        return {goal.name: goal.sign * value + 0.0 for goal, value in pairs}

    validated = scores.validation[config]
    tested = None if scores.test is None else scores.test[config]
    return Finalist(
        config=problem.space.values(config),
        changes=problem.space.changes(config),
        costs=named(validated.cost),
        unsolved=validated.unsolved,
        test_costs=named(tested.cost) if tested else None,
        test_unsolved=tested.unsolved if tested else None,
    )


def verdict_for(assessment: Assessment, repeats: int) -> str:
    approaches = assessment.approaches
    if not any(each.front for each in approaches):
        return "No configuration solved an instance rightly and within the limits."
    losses = {each.name: (each.test or each.validation).hypervolume for each in approaches}
    leaders = [name for name, loss in losses.items() if loss == min(losses.values())]
    where = "test" if assessment.test_size else "validation"
    lead = f"By hypervolume on the {where} instances, the best merged front is that of "
    lead += " and ".join(filter(None, [", ".join(leaders[:-1]), leaders[-1]])) + "."
    if not assessment.contrasts:
        return (
            f"{lead} Too few repeats to call any difference significant: "
            f"that takes {assessment.repeats_needed}, not {repeats}."
        )
    beaten: dict[str, list[str]] = {}
    for contrast in assessment.contrasts:
        if contrast.significant:
            beaten.setdefault(contrast.better, []).append(contrast.worse)
    ranked = sorted(beaten.items(), key=lambda item: -len(item[1]))
    wins = "; ".join(f"{name} beats {', '.join(sorted(others))}" for name, others in ranked)
    level = f"{SIGNIFICANCE_LEVEL:.0%}"
    return f"{lead} Over {repeats} repeats, at the {level} level, {wins or 'no two differ'}."
