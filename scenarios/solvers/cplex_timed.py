"""CPLEX on MPS and LP files, for as many CPU seconds as the parameter `cutoff` says."""

from paretune.scenarios.solvers import cplex
from paretune.scenarios.solvers.interface import Config, Result
from paretune.scenarios.solvers.programs import Start

option_file = cplex.option_file  # there, the cutoff becomes CPLEX's own limit


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    timed = {"cutoff": cutoff, **config}
    return {**cplex.run(timed, instance, seed, cutoff, start), "cutoff": float(timed["cutoff"])}
