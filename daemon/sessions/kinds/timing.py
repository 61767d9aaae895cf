"""Before tuning on bare models: timing the default, to choose a cutoff and a budget."""

from collections.abc import Iterable, Sequence
from itertools import islice
from math import ceil, inf, sqrt
from statistics import fmean

import anyio
from msgspec.structs import replace

from paretune.daemon.scenario.instances.lists import some
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.problem import Outcome
from paretune.daemon.search.validation import MOST_RESERVE
from paretune.daemon.sessions.kinds.base import SessionKind
from paretune.daemon.sessions.kinds.tune import Tune, plan_of_test
from paretune.daemon.stats.bootstrap import MIN_UNITS
from paretune.daemon.stats.comparison import student_quantile
from paretune.protocol.durations import duration
from paretune.protocol.methods import CreateSession
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget, Session

_TIMING_SHARE = 0.2  # of the budget, after which no further model is timed
_MOST_TIMED = 20  # models
_USUAL_SOLVES = 50  # in a budget that is not given, times the root of the number of models
_LEAST_BUDGET, _MOST_BUDGET = 10.0, 3600.0  # seconds, where none is given
_CUTOFF_FACTOR = 5.0  # times the default's time, as another seed may well need several times that
_LEAST_CUTOFF_FACTOR = 2.0  # where the budget is tight
_LEAST_CUTOFF = 0.2  # seconds
# What a budget buys if the default is stopped.
_UNFINISHED_RUNS, _UNFINISHED_RUNS_PER_MODEL = 40, 10
_SEED_SPREAD = 0.3  # assumed: the standard deviation of a time between seeds, over its mean
_CLAIM_RATE = 0.02  # about what the verdict allows each finalist


class TimeDefault(SessionKind):
    """The first step of a tuning session. Its runs are paid for once, and the search gets them."""

    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        assert scenario.timing
        view.phase = "timing"
        if scenario.timing.budget:
            view.budget = Budget(target_time=_MOST_BUDGET)
            view.notices.append("No budget is given, so it follows from the default's time.")
        if scenario.timing.cutoff:
            scenario = _with_cutoff(scenario, _longest_cutoff(view.budget, scenario))
        scenario = Tune.admit(view, request, scenario)
        view.test_plan = ""  # it depends on the cutoff
        return scenario

    async def run(self, checkpoint: bytes | None) -> str:
        timed = await self._time()
        view, sessions, scenario = self._record.view, self._services.sessions, self._bound.scenario
        assert scenario.timing
        spec, runs = await sessions.spec(view.session), list(timed.values())
        if all(run.status is RunStatus.CRASHED for run in runs):
            raise self._evaluator.health.nothing_succeeded()
        seconds = [run.paid for run in runs if run.status is not RunStatus.CRASHED]
        if scenario.timing.budget and view.budget == Budget(target_time=_MOST_BUDGET):
            view.budget = Budget(target_time=_usual_budget(fmean(seconds), len(scenario.train)))
        if scenario.timing.cutoff:
            scenario = _with_cutoff(scenario, _cutoff(runs, view.budget, scenario))
        scenario = replace(scenario, timing=None)
        sessions.save_spec(view.session, replace(spec, scenario=scenario, untimed=spec.scenario))
        view.test_plan = plan_of_test(scenario, view.budget)
        most = scenario.target.cutoff * scenario.target.most_cpu_per_second
        solve = fmean(min(each, most) for each in seconds)
        outlook = _outlook(view.budget, solve, scenario, self._evaluator.slots)
        for message in filter(None, [*_findings(timed, scenario), outlook, view.test_plan]):
            self._record.notice(message)
        self._record.enter("search")
        return ""

    async def _time(self) -> dict[str, Outcome]:
        """By model, on the cases with which a search begins."""
        evaluator, view = self._evaluator, self._record.view
        problem, default = evaluator.problem, evaluator.problem.space.default
        count = min(problem.train_count, _MOST_TIMED)
        cases = list(islice(problem.training_cases(view.seed), count))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                await run_all(evaluator, [(default, cases[0])])
                with evaluator.budget.stopping_at(_TIMING_SHARE):
                    await run_all(evaluator, ((default, case) for case in cases[1:]))
                await evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
        runs = evaluator.history.of(default)
        return {self._bound.instances[c.instance].as_listed: runs[c] for c in cases if c in runs}

    def _report_progress(self) -> None:
        self._record.save_view()


def _with_cutoff(scenario: Scenario, cutoff: float) -> Scenario:
    return replace(scenario, target=replace(scenario.target, cutoff=float(f"{cutoff:.3g}")))


def _seconds(budget: Budget, scenario: Scenario, slots: int = 1) -> float:
    """The target time that the budget allows, if it limits any time."""
    wall = (budget.wall_time or inf) * slots * scenario.target.run_cores.most
    return min(budget.target_time or inf, wall)


def _clock_seconds(budget: Budget, scenario: Scenario) -> float:
    """The same, on the clock of the cutoff."""
    return _seconds(budget, scenario) / scenario.target.most_cpu_per_second


def _longest_cutoff(budget: Budget, scenario: Scenario) -> float:
    seconds = _clock_seconds(budget, scenario)
    return (_MOST_BUDGET if seconds == inf else seconds) * min(
        _TIMING_SHARE, 1 / len(scenario.train)
    )


def _usual_budget(solve: float, models: int) -> float:
    return ceil(min(max(_USUAL_SOLVES * sqrt(models) * solve, _LEAST_BUDGET), _MOST_BUDGET))


def _cutoff(runs: Sequence[Outcome], budget: Budget, scenario: Scenario) -> float:
    """Runs that cannot finish are kept short, but long enough to have a gap to be ranked by."""
    longest = _longest_cutoff(budget, scenario)
    slowest = max((run.runtime for run in runs if not _is_unfinished(run)), default=0.0)
    if not (unfinished := list(filter(_is_unfinished, runs))):
        generous = max(_CUTOFF_FACTOR * slowest, _LEAST_CUTOFF)
        return max(min(generous, longest), _LEAST_CUTOFF_FACTOR * slowest)
    seconds = min(
        _clock_seconds(budget, scenario), longest * max(1 / _TIMING_SHARE, len(scenario.train))
    )
    wanted = max(_UNFINISHED_RUNS, _UNFINISHED_RUNS_PER_MODEL * len(scenario.train))
    needed = _LEAST_CUTOFF_FACTOR * max(slowest, _first_solution(unfinished, scenario))
    return min(max(seconds / wanted, needed, _LEAST_CUTOFF), scenario.target.cutoff)


def _is_unfinished(run: Outcome) -> bool:
    return run.unsolved or run.status is RunStatus.TIMEOUT


def _first_solution(runs: Iterable[Outcome], scenario: Scenario) -> float:
    points = (point for run in runs if run.curve for point in run.curve.points())
    return min((p[scenario.target.clock] for p in points if "objective" in p), default=inf)


def _findings(timed: dict[str, Outcome], scenario: Scenario) -> list[str]:
    solved = sorted(run.runtime for run in timed.values() if run.is_solved)
    cutoff, found = f"a run may take {duration(scenario.target.cutoff)}", []
    default = f"The default of {scenario.solver}"
    if solved:
        span = " to ".join(dict.fromkeys(map(duration, (solved[0], solved[-1]))))
        models = f" on {len(solved)} of {len(scenario.train)} models" * (len(scenario.train) > 1)
        found.append(f"{default} takes {span}{models}, and {cutoff}.")
    if unfinished := {name: run for name, run in timed.items() if _is_unfinished(run)}:
        limit = duration(max(run.runtime for run in unfinished.values()))
        ranking = "Runs that do not finish are ranked by their gap."
        if _first_solution(unfinished.values(), scenario) == inf:
            ranking = "It has no solution by then, so a gain shows only if a run gets further."
        then = f", and {cutoff}" * (not solved)
        found.append(f"{default} does not finish {some(unfinished)} in {limit}{then}. {ranking}")
    if failed := [name for name, run in timed.items() if not (run.costs or name in unfinished)]:
        found.append(f"{default} fails on {some(failed)}; see `paretune logs`.")
    worded = [name for name, run in timed.items() if isinstance(run.answer, str)]
    if worded and scenario.target.progress:  # an optimiser answers with a number if it can
        found.append(
            f"No optimum exists for {some(worded)} (infeasible or unbounded), so what is tuned is "
            "the time to prove that."
        )
    return found


def _outlook(budget: Budget, solve: float, scenario: Scenario, slots: int) -> str:
    """What the budget buys, and how much of a gain its validation could tell from luck."""
    seconds = _seconds(budget, scenario, slots)
    solves = round(min(seconds / max(solve, 1e-3), budget.runs or inf))
    what = "budget" if seconds != budget.target_time else f"budget of {duration(seconds)}"
    buys = f"The {what} buys about {solves:,} solve{'s' * (solves != 1)} of the default"
    if scenario.test:
        return f"{buys}. The verdict comes from {len(scenario.test)} models that are held out."
    if (pairs := int(MOST_RESERVE * solves / 2)) < MIN_UNITS:
        enough = ceil(2 * MIN_UNITS / MOST_RESERVE)
        return (
            f"{buys}. That can find a large gain, but hardly prove one: a verdict on unused seeds "
            f"takes about {enough}."
        )
    gain = student_quantile(_CLAIM_RATE, pairs - 1) * _SEED_SPREAD * sqrt(2 / pairs)
    return (
        f"{buys}. If times vary by {_SEED_SPREAD:.0%} between seeds, a gain of about "
        f"{max(gain, 0.01):.0%} or more can be shown on unused ones."
    )
