"""CPLEX on the plant `hydro-NUMBER`, for as much CPU time as the cutoff."""

from paretune.scenarios.hydro import plants
from paretune.scenarios.solvers import cplex
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    with written(".lp", plants.as_lp(plants.named(instance))) as path:
        return plants.with_bounds(cplex.run({**config, "cutoff": cutoff}, path, seed, cutoff))
