"""The steps of a learning session, against any evaluator. Each is safe to repeat."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, product, takewhile

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp import jobs as worker
from paretune.daemon.per_instance.pmlp.data import Task, gather, weight_vector
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.plan import Examination
from paretune.daemon.per_instance.pmlp.policy_evaluation import Contest, Judgement, judge
from paretune.daemon.search.batch import BatchRun, default_runs_on_disputes, run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import Case

STRATEGIES = ("steered", "uniform")
TRAINING_SHARE = 0.75  # of the budget; what judging leaves of the rest is for training too

_FIRST_INSTANCES = 4
_GROWTH, _LEAST_ROUND, _LARGEST_ROUND = 0.15, 10, 2000
_LEAST_CONTESTS = 100  # fewer instances are run with further seeds


class Learner:
    def __init__(
        self,
        evaluator: Evaluator,
        grid: Grid,
        inputs: Floats,
        weights: Mapping[str, float],
        seed: int,
        strategy: str = STRATEGIES[0],
        twins: Codes | None = None,
    ) -> None:
        self._evaluator, self._problem, self._grid = evaluator, evaluator.problem, grid
        self._history, self._inputs, self._seed = evaluator.history, inputs, seed
        self._weights = weight_vector(self._problem, weights)
        self._steered = strategy == "steered"
        self._order = np.random.default_rng(seed).permutation(len(inputs))
        self._twins = np.arange(len(inputs)) if twins is None else twins
        self._draw: Draw | None = None

    async def task(self) -> Task:
        """What is known now. Configurations that gave a wrong answer are not on its grid."""
        problem, answer_check = self._problem, self._history.answer_check
        goal, runs = await gather(self._history, problem, self._grid, self._weights)
        wrong = [
            self._grid.codes(config).tolist()
            for config in answer_check.rejected | answer_check.overruled()
        ]
        known = self._inputs, self._order, self._twins, goal, runs
        return Task(self._grid.without(wrong), *known, problem.cutoff, problem.deterministic)

    async def train(self, stop_at: float) -> bool:
        """Make training runs up to this share of the budget. False if none is left to make."""
        with self._evaluator.budget.stopping_at(stop_at):
            return await self._train()

    async def _train(self) -> bool:
        evaluator = self._evaluator
        first = map(Case, self._order[:_FIRST_INSTANCES].tolist())
        await run_all(evaluator, product(self._problem.initial_configs(), first))
        while evaluator.budget.left > 0:
            await run_all(evaluator, default_runs_on_disputes(evaluator))
            task = await self.task()
            least = max(_LEAST_ROUND, 4 * evaluator.slots)
            size = max(min(int(_GROWTH * task.runs.size), _LARGEST_ROUND), least)
            self._draw, instances, codes, caps = await evaluator.run_in_worker(
                worker.next_runs, task, self._draw, size, self._steered, self._seed
            )
            requests = list(self._requests(task, instances, codes, caps))
            if not (requests := requests or list(islice(self._left_over(), size))):
                return False
            await run_all(evaluator, requests)
        return True

    def _requests(
        self, task: Task, instances: Codes, codes: Codes, caps: Floats
    ) -> Iterator[BatchRun]:
        only, taken = task.goal.only, set()
        may_cap = self._problem.options.capping and only is not None and only.name == "runtime"
        proposals = zip(instances.tolist(), self._grid.configs(codes), caps.tolist(), strict=True)
        for instance, config, cap in proposals:
            for repeat in range(1) if self._problem.deterministic else count():
                case = Case(instance, repeat)
                if (config, case) not in taken and not self._history.has_run(config, case):
                    taken.add((config, case))
                    if capped := self._history.of(config).get(case):
                        cap = max(cap, 3 * capped.runtime)
                    yield config, case, cap if may_cap and cap < task.cutoff else None
                    break

    def _left_over(self) -> Iterator[BatchRun]:
        """The gaps in the table of instances and configurations, once proposals run dry."""
        history = self._history
        configs = [config for config in history.outcomes if not history.is_barred(config)]
        for instance, config in product(self._order.tolist(), configs):
            if not history.has_run(config, Case(instance)):
                yield config, Case(instance), None

    async def cross_validate(self) -> Examination:
        return await self._evaluator.run_in_worker(
            worker.cross_validate, await self.task(), self._seed
        )

    async def try_out(self, examination: Examination) -> list[Contest]:
        """Run the cross-validated choices beside their rivals, as far as the budget goes."""
        trials = examination.trials
        if not trials:
            return []
        choices = self._grid.configs(np.array([trial.choice for trial in trials]))
        singles = self._grid.configs(np.array([trial.single for trial in trials]))
        repeats = 1 if self._problem.deterministic else -(-_LEAST_CONTESTS // len(trials))
        return await self.hold(
            [
                Contest(Case(trial.instance, repeat), (choice, single, self._problem.space.default))
                for repeat in range(repeats)
                for trial, choice, single in zip(trials, choices, singles, strict=True)
            ]
        )

    async def hold(self, contests: Sequence[Contest]) -> list[Contest]:
        """Those before the first that could not be paid for: later known ones would be biased."""
        runs = dict.fromkeys((config, case) for case, configs in contests for config in configs)
        await run_all(self._evaluator, runs)
        has_run = self._history.has_run
        return list(takewhile(lambda c: all(has_run(x, c.case) for x in c.configs), contests))

    def judge(self, task: Task, contests: Sequence[Contest]) -> Judgement:
        return judge(self._history, self._problem, task.goal, contests, task.twins)

    async def fit(self, task: Task, examination: Examination) -> worker.Fitted | None:
        return await self._evaluator.run_in_worker(
            worker.fit_all, task, examination.setting, self._seed
        )
