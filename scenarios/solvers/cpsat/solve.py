"""One solve by CP-SAT."""

from collections.abc import Sequence

from ortools.sat.python import cp_model

from paretune.scenarios.solvers import results
from paretune.scenarios.solvers.cpsat import options
from paretune.scenarios.solvers.interface import Config, Result
from paretune.scenarios.solvers.progress import Progress, reported


class _Reporter(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
    def __init__(self, progress: Progress) -> None:
        super().__init__()
        self._progress = progress

    def on_solution_callback(self) -> None:
        # Its deterministic time stands still until the search ends.
        self._progress.update(self.objective_value, self.best_objective_bound)


def solve(model: cp_model.CpModel, config: Config, seed: int) -> Result:
    """`work` is CP-SAT's deterministic time, which repeats only on one thread."""
    solver = _solver({"random_seed": seed % 2**31, **config})
    with Progress() as progress:
        if _optimises(model):
            solver.best_bound_callback = lambda bound: progress.update(bound=bound)
        status = solver.solve(model, _Reporter(progress) if _optimises(model) else None)
    if status == cp_model.MODEL_INVALID:
        raise ValueError(f"CP-SAT refuses: {solver.solution_info()}")
    return reported({**_ending(model, solver, status), "work": solver.deterministic_time})


def _solver(config: Config) -> cp_model.CpSolver:
    solver, text = cp_model.CpSolver(), options.write(options.settings(config))
    if not solver.parameters.parse_text_format(text):
        raise ValueError(f"CP-SAT refuses one of: {' '.join(text.split())}")
    return solver


def _optimises(model: cp_model.CpModel) -> bool:
    return bool(model.proto.has_objective() or model.proto.has_floating_point_objective())


def _ending(model: cp_model.CpModel, solver: cp_model.CpSolver, status: object) -> Result:
    if status == cp_model.INFEASIBLE:
        return results.without_optimum()
    if status == cp_model.UNKNOWN:
        return results.without_solution()
    value = checked_value(model, solver.response_proto.solution)
    if not _optimises(model):
        return {"status": "wrong"} if value is None else {"gap": 0.0, "answer": "SAT"}
    if model.proto.has_objective():
        maximize = model.proto.objective.scaling_factor < 0
    else:
        maximize = model.proto.floating_point_objective.maximize
    claimed, bound = solver.objective_value, solver.best_objective_bound
    return results.solved(claimed, value, bound, maximize=maximize)


def checked_value(model: cp_model.CpModel, solution: Sequence[int]) -> float | None:
    """What a solver with default parameters makes of the model with every variable fixed so."""
    fixed = model.clone()
    fixed.clear_hints()
    fixed.proto.solution_hint.vars.extend(range(len(solution)))
    fixed.proto.solution_hint.values.extend(solution)
    checker = _solver({"fix_variables_to_their_hinted_value": True})
    return checker.objective_value if checker.solve(fixed) == cp_model.OPTIMAL else None
