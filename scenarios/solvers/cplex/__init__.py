"""CPLEX, on MPS and LP files."""

try:
    from cplex import __version__
except ModuleNotFoundError:
    raise ImportError("CPLEX is not installed: pip install 'paretune[cplex]'") from None

from paretune.scenarios.solvers.cplex import model, options
from paretune.scenarios.solvers.cplex.solve import solve
from paretune.scenarios.solvers.files import SPACES, is_program
from paretune.scenarios.solvers.interface import Config, Result, Solver
from paretune.scenarios.solvers.linear_features import features_of
from paretune.scenarios.solvers.programs import Start
from paretune.scenarios.solvers.progress import reported
from paretune.scenarios.solvers.summaries import Features


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    with model.silent() as cplex:
        model.load(cplex, instance)
        options.apply(cplex, {"randomseed": seed % cplex.parameters.randomseed.max()})
        options.apply(cplex, options.settings(config))
        return reported(solve(cplex, start))


def features(instance: str) -> Features:
    with model.silent() as cplex:
        model.load(cplex, instance)
        return features_of(model.linear_model(cplex))


SOLVER = Solver(
    description="Linear, quadratic and mixed-integer programs, as MPS or LP files",
    version=__version__,
    reads=is_program,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    suffix=".prm",
    space=[SPACES / "cplex.pcs"],
    stopping=SPACES / "cplex-stopping.pcs",
    prior=SPACES / "cplex" / "prior.json",
    features=f"{__name__}:features",
    threaded=True,
    anytime=True,
)
option_file = SOLVER.option_file
