"""HiGHS, on one thread, on MPS and LP files."""

from highspy import Highs

from paretune.scenarios.solvers.files import SPACES, is_program
from paretune.scenarios.solvers.highs import options
from paretune.scenarios.solvers.highs.solve import Solve
from paretune.scenarios.solvers.interface import Config, Result, Solver
from paretune.scenarios.solvers.progress import Progress, reported

_NO_SUB_MIPS = dict.fromkeys(
    ("mip_heuristic_run_rins", "mip_heuristic_run_rens", "mip_heuristic_run_root_reduced_cost"),
    "false",
)
# Each saves on another part of the work: heuristics and restarts, cuts, strong branching, presolve.
_STARTS: list[Config] = [
    {**_NO_SUB_MIPS, "mip_allow_restart": "false"},
    {"mip_allow_cut_separation_at_nodes": "false", "mip_pool_soft_limit": 10},
    _NO_SUB_MIPS,
    {"mip_pscost_minreliable": "0"},
    {"presolve": "off"},
]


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
    starts=_STARTS,
    stopping=SPACES / "highs-stopping.pcs",
    features="paretune.scenarios.solvers.mip_features:features",
    anytime=True,
    preference=2,  # it is always there, and has no size limit
)
option_file = SOLVER.option_file
