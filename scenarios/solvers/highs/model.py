"""Reading a model with HiGHS."""

import numpy as np
from highspy import Highs, HighsStatus, HighsVarType, ObjSense

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import unpacked

_INTEGER = (HighsVarType.kInteger, HighsVarType.kSemiInteger)
_SEMI = (HighsVarType.kSemiContinuous, HighsVarType.kSemiInteger)


def silent() -> Highs:
    highs = Highs()
    highs.setOptionValue("log_to_console", False)
    return highs


def has_integers(model: mip.LinearModel) -> bool:
    return bool(np.any(model.integer) or np.any(model.semi))


def read_model(highs: Highs, instance: str) -> mip.LinearModel:
    with unpacked(instance) as path:
        if highs.readModel(path) == HighsStatus.kError or not highs.getNumCol():
            raise ValueError(f"HiGHS finds no model in {instance}")
    highs.ensureColwise()
    lp = highs.getLp()
    if highs.getHessianNumNz():
        raise ValueError("the objective is quadratic, and only linear ones can be checked")
    kinds, matrix = lp.integrality_ or [HighsVarType.kContinuous] * lp.num_col_, lp.a_matrix_
    return mip.LinearModel(
        maximize=lp.sense_ == ObjSense.kMaximize,
        costs=lp.col_cost_,
        offset=lp.offset_,
        lower=lp.col_lower_,
        upper=lp.col_upper_,
        integer=[kind in _INTEGER for kind in kinds],
        semi=[kind in _SEMI for kind in kinds],
        row_lower=lp.row_lower_,
        row_upper=lp.row_upper_,
        rows=matrix.index_,
        columns=np.repeat(np.arange(lp.num_col_), np.diff(matrix.start_)),
        values=matrix.value_,
    )
