"""HiGHS on a generated auction or corridor, until it is stopped or a given `cutoff` is up."""

from paretune.scenarios.paper import models
from paretune.scenarios.solvers import highs_timed
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result

option_file = highs_timed.option_file


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    lines, start = models.named(instance)
    with written(".lp", lines) as path:
        return highs_timed.run(config, path, seed, cutoff, start)
