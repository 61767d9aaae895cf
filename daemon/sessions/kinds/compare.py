"""One attempt of a comparison of strategies."""

import anyio
from msgspec.structs import asdict, replace

from paretune.daemon.experiment.assessment import verdict_for
from paretune.daemon.experiment.design import Design, strategies_of
from paretune.daemon.experiment.experiment import Experiment
from paretune.daemon.experiment.indicators import MOST_OBJECTIVES
from paretune.daemon.inputs import InputError
from paretune.daemon.scenario.spec import Scenario
from paretune.daemon.scenario.toml.compare import checked_strategies
from paretune.daemon.search import budget
from paretune.daemon.sessions.kinds.base import SessionKind
from paretune.daemon.sessions.record import forget_assessment
from paretune.protocol.comparison import Comparison, Procedure
from paretune.protocol.methods import CreateSession
from paretune.protocol.sessions import Budget, Phase, Session, Spent


class Compare(SessionKind):
    """The session's budget is the sum of its repeats', and its spending what was really run."""

    @classmethod
    def admit(cls, view: Session, request: CreateSession, scenario: Scenario) -> Scenario:
        procedure = request.procedure or Procedure()
        given = {key: value for key, value in asdict(procedure).items() if value is not None}
        if names := [*filter(None, [request.strategy]), *(procedure.strategies or ())]:
            given["strategies"] = checked_strategies(names)
        options = replace(scenario.compare, **given)
        if request.test and not scenario.test:
            raise InputError(
                "a comparison needs test instances. Give `test` under [instances], such as 0.5 to "
                "set half aside, or pass --no-test to assess on training instances",
                scenario.source,
            )
        if (objectives := len(scenario.objectives)) > MOST_OBJECTIVES:
            cause = f"a comparison takes at most {MOST_OBJECTIVES} objectives, not {objectives}"
            raise InputError(cause, scenario.source)
        strategies = list(strategies_of(options, objectives))
        view.strategy = ", ".join(strategies)
        view.comparison = Comparison(
            strategies=strategies, repeats=options.repeats, solved_only=options.solved_only
        )
        if view.budget.wall_time:
            view.notices.append(
                "Each repeat is as on one core, so wall time counts as target time."
            )
        _allow(view, _on_one_core(view.budget))
        return replace(scenario, compare=options)

    @classmethod
    def extend(cls, view: Session, more: Budget) -> None:
        """Each repeat gets `more`, and starts again."""
        found = _comparison(view)
        count = found.repeats * len(found.strategies)
        each = Spent(found.training.target_time / count, found.training.runs // count)
        _allow(view, budget.extend(_allowed(found), each, _on_one_core(more)))
        forget_assessment(view)

    @classmethod
    def must_replan(cls, view: Session) -> bool:
        return True

    @classmethod
    def progress(cls, view: Session) -> float:
        return _comparison(view).trained

    async def run(self, checkpoint: bytes | None) -> str:
        view, evaluator = self._record.view, self._evaluator
        self._found = found = _comparison(view)
        design = Design(evaluator.problem, self._bound.scenario.compare, _allowed(found), view.seed)
        self._experiment, self._saved = Experiment(evaluator, design, checkpoint), (-1, -1)
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._keep_reporting)
                assessment = await self._experiment.run(self._enter)
                await evaluator.drain()
                tasks.cancel_scope.cancel()
        finally:
            self._note_spending()
            self._report_progress()
        if not evaluator.history.has_success:
            raise evaluator.health.nothing_succeeded()
        if self._is_current:
            found.assessment, view.verdict = assessment, verdict_for(assessment, found.repeats)
        view.warnings = self._wrong_answers()
        return "every repeat is assessed"

    @property
    def _is_current(self) -> bool:
        """Not so between an extension and the end of this attempt."""
        return self._experiment.state.budget == _allowed(self._found)

    def _enter(self, phase: Phase) -> None:
        self._note_spending()
        self._report_progress()
        self._record.enter(phase)

    def _note_spending(self) -> None:
        super()._note_spending()
        experiment, found = self._experiment, self._found
        if self._is_current and (searches := experiment.searches):
            found.basic_runs, found.checked = experiment.state.basic_runs, experiment.phase_progress
            if (progress := searches.progress) >= found.trained:  # not while it catches up
                found.trained, found.training = progress, searches.charged
            if experiment.revision != self._saved:
                self._saved = experiment.revision
                self._record.save(experiment.save())

    def _report_progress(self) -> None:
        self._record.save_view()


def _comparison(view: Session) -> Comparison:
    assert view.comparison
    return view.comparison


def _on_one_core(limits: Budget) -> Budget:
    seconds = min(filter(None, [limits.target_time, limits.wall_time]), default=None)
    return Budget(target_time=seconds, runs=limits.runs)


def _allowed(found: Comparison) -> Budget:
    return Budget(target_time=found.target_time, runs=found.runs)


def _allow(view: Session, each: Budget) -> None:
    found = _comparison(view)
    found.target_time, found.runs = each.target_time, each.runs
    view.budget = budget.part_of(each, found.repeats * len(found.strategies))
