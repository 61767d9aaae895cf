"""One solve by SCIP."""

from pyscipopt import SCIP_EVENTTYPE, Model

from paretune.scenarios.solvers import mip, results
from paretune.scenarios.solvers.interface import Result
from paretune.scenarios.solvers.progress import Progress
from paretune.scenarios.solvers.scip.model import linear_model

_NO_OPTIMUM = ("infeasible", "unbounded", "inforunbd")
_EVENTS = [SCIP_EVENTTYPE.BESTSOLFOUND, SCIP_EVENTTYPE.DUALBOUNDIMPROVED]


def solve(scip: Model) -> Result:
    """`work` is SCIP's deterministic time, which it works out from its counters."""

    def on_event(scip: Model, event: object) -> None:
        # The primal bound follows a new solution only after the event.
        objective = scip.getSolObjVal(scip.getBestSol()) if scip.getNSols() else None
        progress.update(objective, scip.getDualbound(), scip.getDeterministicTime())

    scip.attachEventHandlerCallback(on_event, _EVENTS)
    with Progress() as progress:
        scip.optimizeNogil()
    return {"work": scip.getDeterministicTime(), **_ending(scip)}


def _ending(scip: Model) -> Result:
    status = scip.getStatus()
    if status in _NO_OPTIMUM:
        return results.without_optimum()
    if status != "optimal" and not status.endswith("limit"):
        raise RuntimeError(f"SCIP ended with: {status}")
    if not scip.getNSols():
        return results.without_solution(scip.getDualbound())
    solution = scip.getBestSol()
    scip.setParam("numerics/checkfeastolfac", mip.TOLERANCE / scip.feastol())
    if not scip.checkSol(solution, printreason=False, original=True):  # for what is not linear
        return {"status": "wrong"}
    x = [scip.getSolVal(solution, variable) for variable in scip.getVars(transformed=False)]
    return linear_model(scip).result(scip.getPrimalbound(), x, scip.getDualbound())
