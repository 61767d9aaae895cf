"""Gurobi, on MPS and LP files."""

try:
    from gurobipy import gurobi
except ModuleNotFoundError:
    raise ImportError("Gurobi is not installed: pip install 'paretune[gurobi]'") from None

from paretune.scenarios.solvers.files import SPACES, is_program
from paretune.scenarios.solvers.gurobi import model, options
from paretune.scenarios.solvers.gurobi.solve import solve
from paretune.scenarios.solvers.interface import Config, Result, Solver
from paretune.scenarios.solvers.linear_features import features_of
from paretune.scenarios.solvers.progress import reported
from paretune.scenarios.solvers.summaries import Features

_LARGEST_SEED = 2 * 10**9


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    with model.loaded(instance) as problem:
        options.apply(problem, {"Seed": seed % _LARGEST_SEED, **config})
        return reported(solve(problem))


def features(instance: str) -> Features:
    with model.loaded(instance) as problem:
        return features_of(model.linear_model(problem))


SOLVER = Solver(
    description="Linear, quadratic and mixed-integer programs, as MPS or LP files",
    version=".".join(map(str, gurobi.version())),
    reads=is_program,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    arguments=options.arguments,
    suffix=".prm",
    space=[SPACES / "gurobi.pcs"],
    stopping=SPACES / "gurobi-stopping.pcs",
    prior=SPACES / "gurobi" / "prior.json",
    features=f"{__name__}:features",
    threaded=True,
    anytime=True,
)
