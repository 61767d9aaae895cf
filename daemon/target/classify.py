"""The rules by which a measurement and a target's report become a result."""

import re
import signal
from collections.abc import Sequence

from msgspec.structs import replace

from paretune.daemon.inputs import finite, printable, quoted
from paretune.daemon.runner.jobs import Measurement, StampedValues, Termination
from paretune.daemon.stats.curves import Curve
from paretune.daemon.stats.objectives import LARGEST_VALUE, MEASURED, Objective
from paretune.daemon.target.parse import OBJECT_LINE, OutputReader
from paretune.daemon.target.result import Report, RunResult
from paretune.daemon.target.spec import Target
from paretune.daemon.target.wrappers import COSTS, IRACE_PROTOCOLS, WRAPPERS
from paretune.protocol.runs import RunStatus

TAIL = 2000  # characters of output that are kept
_MOST_METRICS = 32
_TIME_LIMITS = (Termination.CPU_LIMIT, Termination.WALL_LIMIT)
_NEARLY = 0.95  # of the cutoff: solvers that watch the clock stop a little early
WALL_PER_CPU_SECOND = 3  # a run that takes longer has been starved, or has waited
_OUT_OF_MEMORY = re.compile(r"MemoryError|bad_alloc|out of memory|Cannot allocate memory", re.I)

Classification = tuple[RunStatus, str]


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2].strip()[:200]


def cost_names(target: Target, objectives: Sequence[Objective]) -> tuple[str, ...]:
    """The metrics that a wrapper's costs stand for: by default, the unmeasured objectives."""
    others = (
        o.name for o in objectives if o.is_reported and o.name != "runlength" and not o.pattern
    )
    return target.costs or tuple(others)


class Classifier:
    def __init__(self, target: Target, objectives: Sequence[Objective], told: bool) -> None:
        self._target, self._told = target, told
        self._on_wall = target.clock == "wall_time"
        self._at_limit = Termination.WALL_LIMIT if self._on_wall else Termination.CPU_LIMIT
        objectives = [o for o in objectives if not (o.curve or o.counts_cores)]  # not reported
        objectives = [o for o in objectives if o.name != target.cutoff_parameter]
        self._wrapper = WRAPPERS.get(target.protocol)
        self._reader = OutputReader(target, objectives)
        self.patterns = self._reader.patterns + (
            self._wrapper.patterns if self._wrapper else (OBJECT_LINE,)
        )
        self.costs = cost_names(target, objectives) if self._wrapper else ()
        self.qualities = sorted(o.name for o in objectives if o.name not in MEASURED)
        self.geometric = [o for o in objectives if o.name in self.qualities and not o.admits(-1)]
        timed = target.simulated and any(o.name == "runtime" for o in objectives)
        promised = {*self.qualities, *target.metrics}.difference(
            MEASURED, [target.cutoff_parameter]
        )
        self.needed = sorted(promised) + ["runtime"] * timed
        self._good_codes = {*target.success_codes, *target.answer_codes}
        self._trusted: tuple[str, ...] = MEASURED if target.simulated else ()  # over our measure
        if self._wrapper and not target.simulated:
            self._trusted = tuple(n for n in MEASURED if n == "runtime" or n in self.costs)
        # Such a target stops itself at the limit, so running out of time is an answer of its own.
        self.anytime = told and bool(self.qualities) and not target.simulated

    def report(self, run: Measurement) -> Report:
        if run.ending in _TIME_LIMITS:  # half a number could pass for a result
            stdout, stderr = (text[: text.rfind("\n") + 1] for text in (run.stdout, run.stderr))
            run = replace(run, stdout=stdout, stderr=stderr)
        if self._wrapper is None:
            report = self._reader.read(run)
        else:
            report = self._reader.add_matches(self._wrapper.read(run), run)
        if run.curve and not report.is_garbled:
            report.values = run.curve[-1].values | report.values
        return report

    def classify(self, run: Measurement, report: Report, limit: float, told: float) -> RunResult:
        """`limit` is what the run was allowed, and `told` what the target was given to believe."""
        target = self._target
        miscount = self._name_costs(report)
        metrics = self._metrics(run, report)
        runtime, timed_out = metrics["runtime"], report.status == "timeout"
        status, cause = (
            self._stopped(run, report, metrics, limit, told)
            or self._failed(run, report)
            or self._incomplete(report, metrics, miscount)
            or (RunStatus.SUCCESS, "")
        )
        misfit = self._misfit(metrics) if status is RunStatus.SUCCESS else ""
        if misfit:
            status, cause = RunStatus.CRASHED, misfit
        # No configuration is to blame for a module that cannot be imported.
        unusable = target.function is not None and run.ending is Termination.NOT_STARTED
        if self._wrapper and report.status == "timeout":  # some report 0, and some their penalty
            runtime = min(runtime, max(told, run.cpu)) or told
        starved = run.ending is Termination.WALL_LIMIT and (
            not self._on_wall
            or (status is RunStatus.TIMEOUT and WALL_PER_CPU_SECOND * run.cpu < run.wall)
        )
        if status is RunStatus.CAPPED and not self._on_wall:
            runtime = limit if target.simulated else max(runtime, limit)
        elif target.simulated:
            unreported = {RunStatus.TIMEOUT: limit, RunStatus.SUCCESS: runtime}.get(status, 0.0)
            runtime = min(runtime, limit) if self._reported(report, "runtime") else unreported
        elif starved:
            runtime = max(runtime, limit)  # it held a core, and a budget must run out
        elif self._wrapper:
            runtime = runtime or run.cpu  # wrappers that do not measure report 0
        solved = status is RunStatus.SUCCESS and run.ending not in _TIME_LIMITS
        unfinished = status in (RunStatus.CAPPED, RunStatus.TIMEOUT) or (
            status is RunStatus.SUCCESS and (timed_out or not solved)
        )
        return RunResult(
            status=status,
            runtime=runtime,
            metrics=metrics,
            answer=report.answer if solved else None,
            cause=cause,
            stdout=run.stdout[-TAIL:],
            stderr=run.stderr[-TAIL:],
            files=run.files,
            curve=self._curve(run, metrics, limit) if run.curve else None,
            stopped=unfinished and not self._hung(run),
            anytime=target.anytime or run.yielded,
            loaded=run.loaded,
            hit_wall_limit=starved,
            abort=report.status == "abort" or bool(misfit) or unusable,
        )

    def _hung(self, run: Measurement) -> bool:
        """Whether it was stopped by a limit that is only there as a safeguard."""
        if self._target.simulated:
            return run.ending in _TIME_LIMITS
        is_safeguard = not self._on_wall and self._target.wall_limit is None
        return run.ending is Termination.WALL_LIMIT and is_safeguard

    def _curve(self, run: Measurement, metrics: dict[str, float], limit: float) -> Curve | None:
        """With its result as the last point. What it said in its grace counts as at the limit."""
        steps, last = list(run.curve), run.curve[-1].values
        final = last | {name: metrics[name] for name in metrics if name not in MEASURED}
        if final != last:
            steps.append(StampedValues(run.cpu, run.wall, final | {"runtime": metrics["runtime"]}))
        points = [step.point() for step in steps]
        for point, step in zip(points, steps, strict=True):
            if self._target.simulated:
                point["runtime"] = step.values.get("runtime", metrics["runtime"])
            else:
                point["runtime"] = min(point["runtime"], run.cpu)
                point[self._target.clock] = min(point[self._target.clock], limit)
        return Curve.of(points)

    def _misfit(self, metrics: dict[str, float]) -> str:
        """Why the scenario's statistics do not suit what the target reports, if so."""
        for objective in self.geometric:
            if not objective.admits(value := metrics[objective.name]):
                return f"its {objective.name} is {value:g}, and negative values have no geomean"
        return ""

    def _name_costs(self, report: Report) -> str:
        """Give a wrapper's costs their names, or say why that cannot be done."""
        costs = report.values.pop(COSTS, None) if self._wrapper else None
        if not isinstance(costs, list) or not self.costs:
            return ""
        if len(costs) == len(self.costs):
            report.values.update(zip(self.costs, costs, strict=True))
        elif costs or not all(name in report.values for name in self.costs):
            names = ", ".join(self.costs)
            multi = len(costs) > 1 and self._target.protocol in ("paramils", "smac2")
            hint = "; an MO-ParamILS scenario needs the line MO = true" if multi else ""
            return f"it reported {len(costs)} costs where the scenario has {names}{hint}"
        return ""

    def _reported(self, report: Report, name: str) -> bool:
        value = finite(report.values.get(name))
        return name in self._trusted and value is not None and 0 <= value <= LARGEST_VALUE

    def _metrics(self, run: Measurement, report: Report) -> dict[str, float]:
        metrics = {"runtime": run.cpu, "wall_time": run.wall, "memory": run.memory}
        for name, value in report.values.items():
            if name in MEASURED:
                wanted = self._reported(report, name)
            else:
                wanted = name in self.needed or (len(metrics) < _MOST_METRICS and len(name) < 64)
            if wanted and (number := finite(value)) is not None and abs(number) <= LARGEST_VALUE:
                metrics[printable(name)] = number
        return metrics

    def _stopped(
        self, run: Measurement, report: Report, metrics: dict[str, float], limit: float, told: float
    ) -> Classification | None:
        """Whether it ran into a limit, by our measure or its own account."""
        target, cutoff = self._target, self._target.cutoff
        timeout = RunStatus.TIMEOUT, f"not done within the cutoff of {cutoff:g} s"
        capped = RunStatus.CAPPED, f"capped at {limit:.3g} s"
        if report.status in ("abort", "wrong") or run.ending is Termination.NOT_STARTED:
            return None
        too_large = target.memory_limit is not None and metrics["memory"] > target.memory_limit
        if run.ending is Termination.MEMORY_LIMIT or too_large:
            return RunStatus.MEMOUT, f"over the memory limit of {target.memory_limit or 0:g} MB"
        has_result = bool(self.qualities) and all(name in metrics for name in self.needed)
        counts = has_result and (target.anytime or run.yielded)
        is_capped = run.ending is self._at_limit and limit < cutoff
        if run.ending in _TIME_LIMITS and counts and not (is_capped or self._hung(run)):
            return RunStatus.SUCCESS, ""
        if run.ending is Termination.WALL_LIMIT and not self._on_wall:
            return RunStatus.TIMEOUT, f"stopped at the wall limit, after {run.wall:.1f} s"
        if run.ending is self._at_limit:
            if target.simulated:
                return RunStatus.TIMEOUT, f"a simulated run really took {run.cpu:.0f} s of CPU"
            if has_result and run.curve and not is_capped:
                return RunStatus.TIMEOUT, f"{timeout[1]}; with anytime = true its progress counts"
            return capped if is_capped else timeout
        if report.status == "success" and self._wrapper and self._told and not self.qualities:
            # irace's runners have no status: they report the bound when they reach it.
            reached = metrics[target.clock] >= (told if target.protocol == "irace" else cutoff)
            report.status = "timeout" if reached else "success"
        if report.status == "timeout":
            if told < cutoff:
                return capped
            if not counts:
                early = max(metrics["runtime"], run.wall) < _NEARLY * cutoff
                return (RunStatus.TIMEOUT, "it reported a timeout") if early else timeout
            report.status = "success"
        elif target.simulated:
            if self._reported(report, "runtime") and metrics["runtime"] > limit:
                return capped if limit < cutoff else timeout
        elif target.protocol in IRACE_PROTOCOLS and not self._told:
            return None  # without a bound, the time that it reports may be in any unit
        elif metrics[target.clock] > cutoff and not self.anytime:
            return timeout
        elif self._told and not self._wrapper and report.status is None and report.answer is None:
            # A solver that watches the clock gives up quietly, often with exit code 0.
            unsuccessful = run.code not in self._good_codes or target.answer_pattern is not None
            if target.command and not self.qualities and run.ending is Termination.EXITED:
                used = run.wall if self._on_wall else max(run.cpu, run.wall)
                gave_up = used >= cutoff * (_NEARLY if unsuccessful else 1)
                return timeout if gave_up else None
        return None

    def _failed(self, run: Measurement, report: Report) -> Classification | None:
        detail = last_line(run.stderr) if run.stderr else ""
        code_counts = self._wrapper is None or self._wrapper.exit_code_counts
        if run.ending is Termination.NOT_STARTED:
            return RunStatus.CRASHED, f"could not be started: {detail}"
        if report.status == "wrong":
            return RunStatus.WRONG, "it reported a wrong answer"
        if report.status == "memout":
            return RunStatus.MEMOUT, "it reported running out of memory"
        if report.status == "abort":
            cause, detail = "the target asked to abort the session", report.remark or detail
        elif run.ending is Termination.SIGNALLED:
            cause = f"killed by signal {run.code} ({signal.strsignal(run.code)})"
        elif code_counts and self._target.function and run.code:
            cause = "the function failed"
        elif code_counts and self._target.command and run.code not in self._good_codes:
            cause = f"exit code {run.code}"
            if run.code in (10, 20):
                cause += " (if that means SAT or UNSAT, list it in success_codes)"
        elif report.status == "crashed":
            cause, detail = "failed", report.remark or detail or "it reported a crash"
        else:
            return None
        status = RunStatus.MEMOUT if _OUT_OF_MEMORY.search(run.stderr[-500:]) else RunStatus.CRASHED
        return status, f"{cause}: {detail}" if detail else cause

    def _incomplete(
        self, report: Report, metrics: dict[str, float], miscount: str
    ) -> Classification | None:
        if miscount:
            return RunStatus.CRASHED, miscount
        claimed = report.values.get("runtime") if self._wrapper else None
        if claimed is not None and finite(claimed) is None:
            return RunStatus.CRASHED, f"its runtime is {quoted(claimed)}, not a finite number"
        for name in (*self.needed, *self.costs):
            if name not in report.values:
                why = f": {report.remark}" if report.remark else ""
                return RunStatus.CRASHED, f"it reported no {name}{why}"
            if not (self._reported(report, name) if name in MEASURED else name in metrics):
                value = quoted(report.values[name])
                return RunStatus.CRASHED, f"its {name} is {value}, not a usable finite number"
        # With only time and memory at stake, giving up early would look like solving quickly.
        if self._target.answer_pattern and report.answer is None and not self.qualities:
            return RunStatus.CRASHED, "it gave no answer that matches answer_pattern"
        return None
