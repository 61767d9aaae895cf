"""What choices would have cost, by imported runs on instances that the choices did not know."""

from collections.abc import Sequence

import numpy as np

from paretune.daemon.per_instance.pmlp.cost_table import completed
from paretune.daemon.per_instance.pmlp.cross_validation import HeldOutChoice
from paretune.daemon.per_instance.pmlp.data import MeasuredRuns, TrainingData, labelled
from paretune.daemon.per_instance.pmlp.policy_evaluation import PolicyRuns
from paretune.daemon.per_instance.pmlp.posterior import fit_posterior
from paretune.daemon.search.problem import Case, Problem


def costs_in_table(
    data: TrainingData,
    measured: MeasuredRuns,
    problem: Problem,
    choices: Sequence[HeldOutChoice],
    rng: np.random.Generator,
) -> PolicyRuns | None:
    """None if no run on their instances succeeded.

    A run that the table lacks is estimated from those instances alone. A surrogate that also knew
    the training runs would share the map's errors, and so confirm them.
    """
    finished = set(measured.instances[~measured.capped].tolist())
    judged = sorted((c for c in choices if c.instance in finished), key=lambda c: c.instance)
    measured = measured.where(np.isin(measured.instances, [each.instance for each in judged]))
    if not measured.solved.any():
        return None
    default = data.grid.codes(data.grid.space.default)
    chosen = [codes for each in judged for codes in (each.choice, each.single, default)]
    configs, columns = np.unique(np.array(chosen), axis=0, return_inverse=True)
    cells = np.arange(len(judged))[:, None], columns.reshape(len(judged), -1)
    tables = []
    for objective, alone in zip(problem.objectives, np.eye(len(problem.objectives)), strict=True):
        labelling, runs = labelled(measured, problem, alone)
        own = data._replace(labelling=labelling, runs=runs, cutoff=problem.cutoff_for(objective))
        tables.append(completed(own, fit_posterior(own, rng), configs, doubt=0))
    return PolicyRuns(
        cases=[Case(each.instance) for each in judged],
        costs=np.stack([table.costs[cells] for table in tables], axis=-1),
        failed=np.max([table.failed[cells] for table in tables], axis=0),
        estimated=~tables[0].known[cells],
    )
