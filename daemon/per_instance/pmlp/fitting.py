"""From runs to a performance map and the best single configuration."""

import numpy as np

from paretune.daemon.per_instance.model import PerformanceMap
from paretune.daemon.per_instance.pmlp.cost_table import candidates, completed
from paretune.daemon.per_instance.pmlp.cross_validation import Fitted
from paretune.daemon.per_instance.pmlp.data import TrainingData
from paretune.daemon.per_instance.pmlp.portfolio import fit_portfolio
from paretune.daemon.per_instance.pmlp.posterior import fit_posterior
from paretune.daemon.per_instance.pmlp.svr import fit_svr

_MOST_INSTANCES = 2000


def fit(data: TrainingData, rng: np.random.Generator) -> Fitted | None:
    """None if no run succeeded."""
    # An instance that nothing solves favours no configuration.
    solvable = rng.permutation(np.unique(data.runs.instances[data.runs.solved]))[:_MOST_INSTANCES]
    if not len(solvable):
        return None
    telling = data._replace(runs=data.runs.where(np.isin(data.runs.instances, solvable)))
    posterior = fit_posterior(telling, rng)
    table = completed(telling, posterior, candidates(telling, posterior, rng))
    single = int(data.labelling.summarise(table.costs.T).argmin())
    found: tuple[PerformanceMap, dict[str, float]]
    if data.strategy == "paper":
        found = fit_svr(data, rng)
    else:
        found = fit_portfolio(telling, posterior, table, single, rng)
    return Fitted(found[0], table.configs[single], found[1], data.labelling.unit)
