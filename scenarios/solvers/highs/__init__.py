"""HiGHS, on one thread, on MPS and LP files."""

from highspy import Highs

from paretune.scenarios.solvers.files import SPACES, is_program
from paretune.scenarios.solvers.highs import options
from paretune.scenarios.solvers.highs.solve import Solve
from paretune.scenarios.solvers.interface import Config, Result, Solver
from paretune.scenarios.solvers.progress import Progress, reported


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    solve = Solve(config, instance, seed)
    with Progress() as progress:
        solve.run(progress)
    return reported(solve.result())


SOLVER = Solver(
    description="Linear and mixed-integer programs, as MPS or LP files",
    version=Highs().version(),
    reads=is_program,
    options=options.options,
    run=run,
    settings=options.settings,
    write=options.write,
    read=options.read,
    suffix=".opt",
    space=[SPACES / "highs.pcs", SPACES / "highs-lp.pcs"],
    stopping=SPACES / "highs-stopping.pcs",
    prior=SPACES / "highs" / "prior.json",
    features="paretune.scenarios.solvers.mip_features:features",
    anytime=True,
    preference=2,  # it is always there, and has no size limit
)
option_file = SOLVER.option_file
