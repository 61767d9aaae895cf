"""HiGHS, on one thread, on MPS and LP files."""

import numpy as np
from highspy import (
    Highs,
    HighsModelStatus,
    HighsStatus,
    HighsVarType,
    ObjSense,
    kSolutionStatusFeasible,
)

from paretune.scenarios.solvers import mip
from paretune.scenarios.solvers.files import Config, Result, unpacked

# Each of these parameters is a bit of the option `presolve_rule_off`.
_PRESOLVE_RULES = {
    "presolve_dominated_columns": 5,
    "presolve_free_column_substitution": 8,
    "presolve_doubleton_equations": 9,
    "presolve_dependent_equations": 10,
    "presolve_aggregator": 12,
    "presolve_parallel_rows_and_columns": 13,
    "presolve_sparsify": 14,
    "presolve_probing": 15,
    "presolve_enumeration": 16,
    "presolve_dual_fixing": 17,
}
_NO_OPTIMUM = (
    HighsModelStatus.kInfeasible,
    HighsModelStatus.kUnbounded,
    HighsModelStatus.kUnboundedOrInfeasible,
)
_INTEGER = (HighsVarType.kInteger, HighsVarType.kSemiInteger)
_SEMI = (HighsVarType.kSemiContinuous, HighsVarType.kSemiInteger)
_LIMITS = (HighsModelStatus.kSolutionLimit, HighsModelStatus.kTimeLimit)


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    """Solve the file. HiGHS is not told the cutoff, since its time limit runs on the wall clock."""
    highs = Highs()
    fixed: Config = {"output_flag": "false", "random_seed": seed % 2**31}
    for name, value in {**fixed, **_options(config)}.items():
        if highs.setOptionValue(name, str(value)) == HighsStatus.kError:
            raise ValueError(f"HiGHS refuses {name} = {value}")
    model = read_model(highs, instance)
    highs.run()

    info = highs.getInfo()
    if has_no_optimum(highs):
        return mip.without_optimum()
    optimal = is_optimal(highs)
    if not optimal and info.primal_solution_status != kSolutionStatusFeasible:
        return mip.without_solution()
    return mip.solved(
        info.objective_function_value,
        model.objective(highs.getSolution().col_value),
        final_bound(highs, model),
        maximize=model.maximize,
    )


def has_no_optimum(highs: Highs) -> bool:
    return highs.getModelStatus() in _NO_OPTIMUM


def is_optimal(highs: Highs) -> bool:
    """False if a limit has ended the solve. Any other ending is an error."""
    status = highs.getModelStatus()
    if status != HighsModelStatus.kOptimal and status not in _LIMITS:
        raise RuntimeError(f"HiGHS ended with: {highs.modelStatusToString(status)}")
    return status not in _LIMITS


def final_bound(highs: Highs, model: mip.LinearModel) -> float | None:
    info = highs.getInfo()
    if np.any(model.integer) or np.any(model.semi):
        return float(info.mip_dual_bound)
    return info.objective_function_value if is_optimal(highs) else None


def option_file(config: Config) -> str:
    """For `highs --options_file FILE` and `Highs.readOptions`."""
    return "".join(f"{name} = {value}\n" for name, value in _options(config).items())


def _options(config: Config) -> Config:
    rules_off = sum(1 << bit for rule, bit in _PRESOLVE_RULES.items() if config.get(rule) == "off")
    return {
        "threads": 1,
        "presolve_rule_off": rules_off,
        **{name: value for name, value in config.items() if name not in _PRESOLVE_RULES},
    }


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
