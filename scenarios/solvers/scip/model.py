"""Reading a model with SCIP."""

from pyscipopt import Model

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import unpacked


def silent() -> Model:
    scip = Model()
    scip.hideOutput()
    return scip


def loaded(instance: str) -> Model:
    scip = silent()
    with unpacked(instance) as path:
        scip.readProblem(path)
    if not scip.getNVars():
        raise ValueError(f"SCIP finds no model in {instance}")
    return scip


def linear_model(scip: Model) -> mip.LinearModel:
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
