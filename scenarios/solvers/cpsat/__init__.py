"""OR-Tools CP-SAT, on models saved as binary or text protocol buffers."""

try:
    from ortools import __version__
except ModuleNotFoundError:
    raise ImportError("CP-SAT is not installed: pip install 'paretune[cpsat]'") from None

from paretune.scenarios.solvers.cpsat import model, options
from paretune.scenarios.solvers.cpsat.solve import solve
from paretune.scenarios.solvers.files import SPACES
from paretune.scenarios.solvers.interface import Config, Result, Solver


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    return solve(model.loaded(instance), config, seed)


SOLVER = Solver(
    description="Constraint programs, as OR-Tools exports them to .pb or .pbtxt files",
    version=__version__,
    reads=model.is_model,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    arguments=options.arguments,
    suffix=".pbtxt",
    space=[SPACES / "cpsat.pcs"],
    stopping=SPACES / "cpsat-stopping.pcs",
    prior=SPACES / "cpsat" / "prior.json",
    features=f"{__name__}.model:features",
    threaded=True,
    anytime=True,
)
