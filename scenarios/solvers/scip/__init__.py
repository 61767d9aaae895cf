"""SCIP, on MPS and LP files."""

from paretune.scenarios.solvers.files import SPACES, is_program
from paretune.scenarios.solvers.interface import Config, Result, Solver
from paretune.scenarios.solvers.linear_features import features_of
from paretune.scenarios.solvers.progress import reported
from paretune.scenarios.solvers.scip import model, options
from paretune.scenarios.solvers.scip.solve import solve
from paretune.scenarios.solvers.summaries import Features


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    scip = model.loaded(instance)
    options.apply(scip, {**config, "randomization/randomseedshift": seed % 2**31})
    return reported(solve(scip))


def features(instance: str) -> Features:
    return features_of(model.linear_model(model.loaded(instance)))


def _version() -> str:
    scip = model.silent()
    return f"{scip.getMajorVersion()}.{scip.getMinorVersion()}.{scip.getTechVersion()}"


SOLVER = Solver(
    description="Mixed-integer programs, also quadratic ones, as MPS or LP files",
    version=_version(),
    reads=is_program,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    suffix=".set",
    space=[SPACES / "scip.pcs"],
    stopping=SPACES / "scip-stopping.pcs",
    prior=SPACES / "scip" / "prior.json",
    features=f"{__name__}:features",
    anytime=True,
    preference=1,
)
option_file = SOLVER.option_file
