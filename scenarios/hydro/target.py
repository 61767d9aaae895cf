"""SCIP on the plant `hydro-NUMBER`, for as much CPU time as the cutoff."""

from paretune.scenarios.hydro import plants
from paretune.scenarios.solvers import scip
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result

_CPU_CLOCK = 1


def features(instance: str) -> dict[str, float]:
    return plants.features_of(plants.named(instance))


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    limit = {"timing/clocktype": _CPU_CLOCK, "limits/time": cutoff}
    with written(".lp", plants.as_lp(plants.named(instance))) as path:
        return plants.with_bounds(scip.run({**config, **limit}, path, seed, cutoff))
