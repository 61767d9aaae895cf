"""Train, validate, test and assess. Each step is safe to repeat."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from math import fsum, inf
from random import Random
from statistics import fmean

import msgspec
from anyio.lowlevel import checkpoint

from paretune.daemon.experiment.assessment import PhaseScores, ValidatedApproach, assess
from paretune.daemon.experiment.design import Design
from paretune.daemon.experiment.indicators import repeats_needed
from paretune.daemon.experiment.scores import Scores
from paretune.daemon.experiment.sub_evaluator import SharedRuns
from paretune.daemon.experiment.training import Searches, SearchResult, total
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.space import Config
from paretune.protocol.comparison import Assessment, Effort
from paretune.protocol.sessions import Budget, Phase

_PILOT_CASES = 5  # on which the time of a typical run is measured


class ExperimentState(msgspec.Struct):
    """What is saved. It holds for the budget under which it was made."""

    budget: Budget
    basic_runs: int | None = None
    results: dict[str, SearchResult] = msgspec.field(name="findings", default_factory=dict)
    contradicted_caps: list[tuple[Config, Case, float]] = msgspec.field(
        name="disproved", default_factory=list
    )
    version: int = 1


class Experiment:
    """`evaluator` is used without a budget: each search has its own."""

    def __init__(self, evaluator: Evaluator, design: Design, saved: bytes | None = None) -> None:
        self._evaluator, self._design = evaluator, design
        state = (
            msgspec.json.decode(saved, type=ExperimentState)
            if saved
            else ExperimentState(design.budget)
        )
        self._shared = SharedRuns(
            evaluator, {(config, case): cap for config, case, cap in state.contradicted_caps}
        )
        self.state = state if state.budget == design.budget else ExperimentState(design.budget)
        self.searches: Searches | None = None
        self.phase_progress = 0.0  # the share of the validation or test runs that has begun
        # Of validation and test only, so that nothing depends on what else was run.
        self.history = RunHistory(evaluator.problem)

    def save(self) -> bytes:
        self.state.contradicted_caps = [
            (*key, cap) for key, cap in self._shared.contradicted_caps.items()
        ]
        return msgspec.json.encode(self.state)

    @property
    def revision(self) -> tuple[int, int]:
        """Changes when there is more to save."""
        return len(self.state.results), len(self._shared.contradicted_caps)

    async def run(self, enter: Callable[[Phase], None] = lambda _: None) -> Assessment:
        with self._evaluator.budget.stopping_at(inf):  # each search has a budget of its own
            return await self._run_steps(enter)

    async def _run_steps(self, enter: Callable[[Phase], None]) -> Assessment:
        evaluator, design = self._evaluator, self._design
        enter("search")
        found = await self._train()

        enter("validate")
        results = [result for repeats in found.values() for result in repeats]
        seconds = {
            c: s for each in results for c, s in zip(each.members, each.seconds, strict=True)
        }
        training = total([result.charged for result in results])
        cases = design.validation_cases(training.target_time, fsum(seconds.values()))
        validation_effort = await self._run(dict.fromkeys(seconds, cases))
        validation = self._scores_on(cases)
        validated = {name: _validated(name, repeats, validation) for name, repeats in found.items()}

        scores, test_effort, common = PhaseScores(validation, None, validation), Effort(), cases
        if tests := design.test_cases():
            enter("test")
            # All instances for the merged fronts; the many repeats make do with fewer.
            common = tests[: len(cases)]
            plan = {c: common for e in validated.values() for front in e.fronts for c in front}
            plan |= {config: tests for approach in validated.values() for config in approach.merged}
            test_effort = await self._run(plan)
            scores = PhaseScores(validation, self._scores_on(tests), self._scores_on(common))

        approaches, contrasts = await assess(evaluator, design, validated, scores)
        return Assessment(
            approaches=approaches,
            validation_size=len(cases),
            test_size=len(tests),
            repeat_size=len(common),
            validation=validation_effort,
            test=test_effort,
            repeats_needed=repeats_needed(len(approaches)),
            contrasts=contrasts,
        )

    async def _train(self) -> dict[str, list[SearchResult]]:
        """Each approach's repeats, after the default as one that costs nothing."""
        design, state = self._design, self.state
        if "basic" in design.strategies and not state.basic_runs:
            state.basic_runs = design.options.basic_runs or design.basic_runs(await self._pilot())
        searches = design.searches(state.basic_runs or design.problem.options.basic_runs)
        self.searches = Searches(self._shared, design, searches, state.results)
        await self.searches.run()
        parts: dict[str, dict[int, list[SearchResult]]] = {name: {} for name in design.strategies}
        for search in searches:
            parts[search.approach].setdefault(search.repeat, []).append(state.results[search.key])
        defaults = design.defaults()
        found = {
            "default": [SearchResult(defaults, [0.0] * len(defaults), len(defaults), Effort())]
        }
        return found | {name: list(map(_joined, each.values())) for name, each in parts.items()}

    async def _pilot(self) -> float:
        """A typical run's time. Random configurations can take far longer than the default."""
        evaluator, design = self._evaluator, self._design
        space, seed = design.problem.space, design.seed_of(0)
        rng, cases = Random(seed), islice(evaluator.problem.training_cases(seed), _PILOT_CASES)
        runs = [(c, case) for case in cases for c in (space.default, space.sample_grid(rng))]
        await run_all(evaluator, runs)
        return fmean(evaluator.history.of(config)[case].paid for config, case in runs)

    async def _run(self, plan: dict[Config, list[Case]]) -> Effort:
        """Make the runs, and take them in an order that does not depend on when they ended."""
        count, times = sum(map(len, plan.values())), []

        def requests() -> Iterator[tuple[Config, Case]]:
            pairs = ((config, case) for config, cases in plan.items() for case in cases)
            for begun, pair in enumerate(pairs):
                self.phase_progress = begun / count
                yield pair

        await run_all(self._evaluator, requests())
        for config, cases in plan.items():
            runs = self._evaluator.history.of(config)
            for case in cases:
                self.history.add(config, case, runs[case])
                times.append(runs[case].paid)
            await checkpoint()
        self.phase_progress = 0.0
        return Effort(fsum(times), count)

    def _scores_on(self, cases: Sequence[Case]) -> Scores:
        design = self._design
        return Scores(design.problem, self.history, cases, design.options.solved_only)


def _joined(parts: Sequence[SearchResult]) -> SearchResult:
    return SearchResult(
        [config for part in parts for config in part.members],
        [seconds for part in parts for seconds in part.seconds],
        sum(part.configurations for part in parts),
        total([part.charged for part in parts]),
    )


def _validated(name: str, repeats: list[SearchResult], validation: Scores) -> ValidatedApproach:
    """The default keeps its whole curve."""
    select: Callable[[Iterable[Config]], list[Config]]
    select = validation.eligible if name == "default" else validation.select
    fronts = [select(result.members) for result in repeats]
    return ValidatedApproach(
        repeats, fronts, select(config for front in fronts for config in front)
    )
