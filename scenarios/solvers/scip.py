"""SCIP, on MPS and LP files."""

from pathlib import Path

from pyscipopt import SCIP_PARAMSETTING, Model

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import Config, Result, unpacked, written

# These parameters are SCIP's emphasis settings, each of which sets a whole group of its options.
_GROUPS = {
    "presolving": Model.setPresolve,
    "heuristics": Model.setHeuristics,
    "separating": Model.setSeparating,
}
_NO_OPTIMUM = ("infeasible", "unbounded", "inforunbd")


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    return result(solve(config, instance, seed))


def solve(config: Config, instance: str, seed: int) -> Model:
    scip = Model()
    scip.hideOutput()
    with unpacked(instance) as path:
        scip.readProblem(path)
    if not scip.getNVars():
        raise ValueError(f"SCIP finds no model in {instance}")
    _configure(scip, config)
    scip.setParam("randomization/randomseedshift", seed % 2**31)
    scip.optimize()
    return scip


def option_file(config: Config) -> str:
    """For `scip -s FILE` and `Model.readParams`, with the emphasis settings spelled out."""
    scip = Model()
    scip.hideOutput()
    _configure(scip, config)
    with written(".set", []) as path:
        scip.writeParams(path, comments=False, onlychanged=True, verbose=False)
        return Path(path).read_text("utf-8")


def _configure(scip: Model, config: Config) -> None:
    for group, emphasise in _GROUPS.items():
        emphasise(scip, getattr(SCIP_PARAMSETTING, str(config.get(group, "default")).upper()))
    scip.setParams({name: value for name, value in config.items() if name not in _GROUPS})


def result(scip: Model) -> Result:
    status = scip.getStatus()
    if status in _NO_OPTIMUM:
        return mip.without_optimum()
    if status != "optimal" and not status.endswith("limit"):
        raise RuntimeError(f"SCIP ended with: {status}")
    if not scip.getNSols():
        return mip.without_solution()
    claimed, bound = scip.getPrimalbound(), scip.getDualbound()
    return mip.solved(
        claimed,
        _objective(scip),
        None if scip.isInfinity(abs(bound)) else bound,
        maximize=scip.getObjectiveSense() == "maximize",
    )


def _objective(scip: Model) -> float | None:
    """The best solution's value in the model as it was read, or None if it is infeasible there."""
    solution = scip.getBestSol()
    scip.setParam("numerics/checkfeastolfac", mip.TOLERANCE / scip.feastol())
    if not scip.checkSol(solution, printreason=False, original=True):
        return None
    variables = scip.getVars(transformed=False)
    return _model(scip).objective([scip.getSolVal(solution, x) for x in variables])


def _model(scip: Model) -> mip.LinearModel:
    variables = scip.getVars(transformed=False)
    place = {x.name: at for at, x in enumerate(variables)}
    linear = [each for each in scip.getConss(transformed=False) if each.isLinear()]
    rows = [scip.getValsLinear(each) for each in linear]
    return mip.LinearModel(
        maximize=scip.getObjectiveSense() == "maximize",
        costs=[x.getObj() for x in variables],
        offset=scip.getObjoffset(original=True),
        lower=[x.getLbOriginal() for x in variables],
        upper=[x.getUbOriginal() for x in variables],
        integer=[x.vtype() != "CONTINUOUS" for x in variables],
        semi=[False] * len(variables),  # SCIP makes a constraint of it
        row_lower=[scip.getLhs(each) for each in linear],
        row_upper=[scip.getRhs(each) for each in linear],
        rows=[at for at, row in enumerate(rows) for _ in row],
        columns=[place[name] for row in rows for name in row],
        values=[value for row in rows for value in row.values()],
    )
