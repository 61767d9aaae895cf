"""CPLEX on MPS and LP files, for as many CPU seconds as the parameter `cutoff` says."""

from paretune.scenarios.solvers import cplex, results
from paretune.scenarios.solvers.interface import Config, Result
from paretune.scenarios.solvers.programs import Start

option_file = cplex.option_file  # there, the cutoff becomes CPLEX's own limit


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    limit = results.known(cutoff=float(config.get("cutoff", cutoff)))
    return {**cplex.run({**config, **limit}, instance, seed, cutoff, start), **limit}
