"""HiGHS on MPS and LP files, for as many CPU seconds as the parameter `cutoff` says.

HiGHS's own limit runs on the wall clock, and it asks whether to stop only now and then: never in
presolve or a sub-MIP. So it solves in a thread, and the result is what it had announced in time.
"""

import math
from threading import Thread
from time import process_time
from typing import Any

import numpy as np
from highspy import Highs, HighsSolution, HighsStatus, ObjSense

from paretune.scenarios.solvers import highs, mip
from paretune.scenarios.solvers.files import Config, Result, written
from paretune.scenarios.solvers.programs import Start

_SHORTEST_WAIT = 0.001


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    options = dict(config)
    seconds = float(options.pop("cutoff", cutoff))
    solver = Highs()
    solver.setOptionValue("output_flag", False)
    with written(".txt", [highs.option_file({"random_seed": seed % 2**31, **options})]) as path:
        if solver.readOptions(path) == HighsStatus.kError:
            raise ValueError(f"HiGHS refuses one of {options}")
    model = highs.read_model(solver, instance)
    if start:
        solution = HighsSolution()
        solution.col_value = [start.get(name, 0) for name in solver.getLp().col_names_]
        solver.setSolution(solution)
    return {**_Solve(solver, model, seconds).result(), "cutoff": seconds}


def option_file(config: Config) -> str:
    """The cutoff becomes HiGHS's own limit."""
    return highs.option_file({"time_limit" if n == "cutoff" else n: v for n, v in config.items()})


class _Solve:
    def __init__(self, solver: Highs, model: mip.LinearModel, seconds: float) -> None:
        self._solver, self._model = solver, model
        self._maximize = solver.getObjectiveSense()[1] == ObjSense.kMaximize
        self._deadline = process_time() + seconds
        self._ended = math.inf
        self._best: tuple[float, Any] | None = None  # its value, and the solution
        self._bound: float | None = None

    def result(self) -> Result:
        """A solve that is still going ends with the process, or at its next question."""
        self._solver.cbMipImprovingSolution.subscribe(self._on_solution)
        self._solver.cbMipInterrupt.subscribe(self._on_question)
        thread = Thread(target=self._solve)
        thread.start()
        while thread.is_alive() and (left := self._deadline - process_time()) > 0:
            thread.join(max(left, _SHORTEST_WAIT))  # one thread cannot use CPU time any faster
        if self._ended <= self._deadline:
            if highs.has_no_optimum(self._solver):
                return mip.without_optimum()
            if highs.is_optimal(self._solver):
                optimum = self._solver.getInfo().objective_function_value
                self._best = optimum, self._solver.getSolution().col_value
            self._bound = highs.final_bound(self._solver, self._model)
        if self._best is None:
            return mip.without_solution()
        value, solution = self._best
        checked = self._model.objective(solution)
        return mip.solved(value, checked, self._bound, maximize=self._maximize)

    def _solve(self) -> None:
        self._solver.run()
        self._ended = process_time()

    def _on_solution(self, event: Any) -> None:
        if process_time() <= self._deadline:
            found = event.data_out
            self._best = found.objective_function_value, np.array(found.mip_solution)
            self._bound = found.mip_dual_bound

    def _on_question(self, event: Any) -> None:
        if process_time() <= self._deadline:
            self._bound = event.data_out.mip_dual_bound
        else:
            event.interrupt()
