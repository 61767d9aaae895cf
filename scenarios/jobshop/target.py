"""CP-SAT on the generated shop `jobshop-JOBS-MACHINES-NUMBER`, or on a job-shop file."""

import re

from paretune.scenarios.jobshop import shops
from paretune.scenarios.solvers.cpsat.solve import solve
from paretune.scenarios.solvers.interface import Config, Result


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    name = re.fullmatch(r"jobshop-(\d+)-(\d+)-(\d+)", instance)
    shop = shops.generate(*map(int, name.groups())) if name else shops.read(instance)
    return solve(shops.as_model(shop), config, seed)
