"""HiGHS on MPS and LP files, for as many CPU seconds as the parameter `cutoff` says.

HiGHS's own limit runs on the wall clock, and it asks whether to stop only now and then: never in
presolve or a sub-MIP. So it solves in a thread, and the result is what it had announced in time.
"""

import math
from threading import Thread
from time import process_time
from typing import Any

import numpy as np
from highspy import HighsSolution

from paretune.scenarios.solvers import highs, results
from paretune.scenarios.solvers.highs.solve import Solve
from paretune.scenarios.solvers.interface import Config, Result
from paretune.scenarios.solvers.programs import Start
from paretune.scenarios.solvers.progress import Progress, reported

_SHORTEST_WAIT, _LONGEST_WAIT = 0.001, 60.0

option_file = highs.option_file  # there, the cutoff becomes HiGHS's own limit


def run(
    config: Config, instance: str, seed: int, cutoff: float, start: Start | None = None
) -> Result:
    options = dict(config)
    seconds = float(options.pop("cutoff", cutoff))
    solve = Solve(options, instance, seed)
    if start:
        solution = HighsSolution()
        solution.col_value = [start.get(name, 0) for name in solve.highs.getLp().col_names_]
        solve.highs.setSolution(solution)
    return reported({**_Timed(solve, seconds).result(), **results.known(cutoff=seconds)})


class _Timed:
    def __init__(self, solve: Solve, seconds: float) -> None:
        self._solve = solve
        self._deadline = process_time() + seconds
        self._ended = math.inf
        self._best: tuple[float, Any] | None = None  # its value, and the solution
        self._bound: float | None = None

    def result(self) -> Result:
        """A solve that is still going ends with the process, or at its next question."""
        self._solve.highs.cbMipImprovingSolution.subscribe(self._on_solution)
        self._solve.highs.cbMipInterrupt.subscribe(self._on_question)
        with Progress() as progress:
            thread = Thread(target=self._run, args=[progress])
            thread.start()
            while thread.is_alive() and (left := self._deadline - process_time()) > 0:
                # One thread cannot use CPU time any faster.
                thread.join(min(max(left, _SHORTEST_WAIT), _LONGEST_WAIT))
        if self._ended <= self._deadline:
            return self._solve.result()
        if self._best is None:
            return results.without_solution(self._bound)
        return self._solve.model.result(*self._best, self._bound)

    def _run(self, progress: Progress) -> None:
        self._solve.run(progress)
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
