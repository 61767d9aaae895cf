"""One solve by HiGHS."""

import re
from typing import Any

from highspy import HighsModelStatus, HighsStatus, kSolutionStatusFeasible

from paretune.scenarios.solvers import results
from paretune.scenarios.solvers.highs.model import has_integers, read_model, silent
from paretune.scenarios.solvers.highs.options import settings
from paretune.scenarios.solvers.interface import Config, Result, as_text
from paretune.scenarios.solvers.progress import Progress

_NO_OPTIMUM = (
    HighsModelStatus.kInfeasible,
    HighsModelStatus.kUnbounded,
    HighsModelStatus.kUnboundedOrInfeasible,
)
_LIMITS = (HighsModelStatus.kSolutionLimit, HighsModelStatus.kTimeLimit)
_LOG_SECONDS = 0.1  # between the rows of its log, beside those for new solutions
# A row ends in the LP iterations so far and the time. No callback is told the iterations.
_LOG_ROW = re.compile(r"%.* (\d+)([km]?) +[\d.]+s$")
_UNITS = {"": 1, "k": 10**3, "m": 10**6}


class Solve:
    def __init__(self, config: Config, instance: str, seed: int) -> None:
        self.highs = silent()
        ours = {"random_seed": seed % 2**31, "mip_min_logging_interval": _LOG_SECONDS}
        for name, value in {**ours, **settings(config)}.items():
            if self.highs.setOptionValue(name, as_text(value)) == HighsStatus.kError:
                raise ValueError(f"HiGHS refuses {name} = {value}")
        self.model = read_model(self.highs, instance)

    def run(self, progress: Progress) -> None:
        objective = bound = None

        def on_solution(event: Any) -> None:  # its row of the log follows
            nonlocal objective, bound
            found = event.data_out
            objective, bound = found.objective_function_value, found.mip_dual_bound

        def on_question(event: Any) -> None:
            nonlocal bound
            bound = event.data_out.mip_dual_bound
            progress.update(objective, bound)

        def on_log(event: Any) -> None:
            if row := _LOG_ROW.search(event.message):
                progress.update(objective, bound, int(row[1]) * _UNITS[row[2]])

        self.highs.cbMipImprovingSolution.subscribe(on_solution)
        self.highs.cbMipInterrupt.subscribe(on_question)
        self.highs.cbLogging.subscribe(on_log)
        self.highs.run()

    def result(self) -> Result:
        info = self.highs.getInfo()
        counts = info.simplex_iteration_count, info.ipm_iteration_count  # -1 where unused
        return {**self._ending(info), "work": sum(max(count, 0) for count in counts)}

    def _ending(self, info: Any) -> Result:
        status, value = self.highs.getModelStatus(), info.objective_function_value
        if status in _NO_OPTIMUM:
            return results.without_optimum()
        optimal = status == HighsModelStatus.kOptimal
        if not optimal and status not in _LIMITS:
            raise RuntimeError(f"HiGHS ended with: {self.highs.modelStatusToString(status)}")
        bound = info.mip_dual_bound if has_integers(self.model) else value if optimal else None
        if not optimal and info.primal_solution_status != kSolutionStatusFeasible:
            return results.without_solution(bound)
        return self.model.result(value, self.highs.getSolution().col_value, bound)
