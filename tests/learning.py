"""The steps of a learning session, against an evaluator in memory."""

from typing import NamedTuple

from paretune.daemon.per_instance.cssp.local_search import solve_quickly
from paretune.daemon.per_instance.grid import Grid
from paretune.daemon.per_instance.pmlp.cross_validation import CrossValidation, Fitted, summary_of
from paretune.daemon.per_instance.pmlp.data import Described, TrainingData
from paretune.daemon.per_instance.pmlp.fitter import Fitter
from paretune.daemon.per_instance.pmlp.learner import (
    FEW_CHOICES,
    MANY_CHOICES,
    TRAINING_SHARE,
    Learner,
    starts_of,
)
from paretune.daemon.per_instance.pmlp.policy_evaluation import (
    PolicyDecision,
    PolicyRuns,
    choose_policy,
)
from paretune.daemon.per_instance.scaling import Scaling, fit_scaling


class Learnt(NamedTuple):
    scaling: Scaling
    data: TrainingData
    cross_validation: CrossValidation
    decision: PolicyDecision
    fitted: Fitted | None

    def choices(self, features):
        """The map's own, as codes."""
        predictor = self.fitted.performance.predictor(self.data.grid)
        return [solve_quickly(predictor.problem(row)).codes for row in self.scaling(features)]

    def recommendations(self, features):
        """With the fallback, where the model is not trusted."""
        grid, (_, policy, fallback) = self.data.grid, self.decision
        baseline = self.fitted.single if fallback == "single" else grid.codes(grid.space.default)
        return [
            choice if policy == "model" and not self.scaling.why_unfamiliar(row) else baseline
            for row, choice in zip(features, self.choices(features), strict=True)
        ]


async def learn(evaluator, features, weights=None, strategy="steered", seed=1, imported=None):
    problem, scaling = evaluator.problem, fit_scaling(features)
    grid, described = (
        Grid.of(problem.space, starts_of(problem)),
        Described.of(scaling(features), seed),
    )
    weights = weights or {problem.objectives[0].name: 1}
    learner = Learner(evaluator, grid, described, weights, seed, strategy, imported)
    fitter = Fitter(evaluator, seed)
    await evaluator.recall()
    choices = FEW_CHOICES if await learner.train(TRAINING_SHARE) else MANY_CHOICES
    data = await learner.training_data()
    cross_validation = summary_of(data, await fitter.cross_validate(data, choices))
    held_out = await learner.run_held_out(cross_validation.choices)
    await learner.train(1.0)
    data, runs = await learner.training_data(), PolicyRuns.of(evaluator.history, held_out)
    decision = choose_policy(problem, data.labelling, runs, described.groups)
    return Learnt(scaling, data, cross_validation, decision, await fitter.fit(data))
