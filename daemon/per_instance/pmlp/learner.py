"""The steps of a learning session, against any evaluator. Each is safe to repeat."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, islice, product, takewhile

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.grid import Codes, Grid
from paretune.daemon.per_instance.pmlp import jobs
from paretune.daemon.per_instance.pmlp.data import TrainingData, gather, weight_vector
from paretune.daemon.per_instance.pmlp.draw import Draw
from paretune.daemon.per_instance.pmlp.policy_evaluation import (
    CrossValidation,
    PolicyCase,
    PolicyDecision,
    choose_policy,
)
from paretune.daemon.search.batch import BatchRun, default_runs_on_disputes, run_all
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.problem import HELD_OUT, Case

STRATEGIES = ("steered", "uniform")
TRAINING_SHARE = (
    0.75  # of the budget; what the policy evaluation leaves of the rest is for training too
)

_FIRST_INSTANCES = 4
_ROUND_SHARE = 0.15  # of the runs so far, that are proposed at once
_LEAST_ROUND, _LARGEST_ROUND, _LEAST_RUNS_PER_SLOT = 10, 2000, 4
_CAP_GROWTH = 3  # when a capped run is made again
_LEAST_POLICY_CASES = 100  # fewer instances are run with further seeds


class Learner:
    def __init__(
        self,
        evaluator: Evaluator,
        grid: Grid,
        inputs: Floats,
        weights: Mapping[str, float],
        seed: int,
        strategy: str = STRATEGIES[0],
        instance_groups: Codes | None = None,
    ) -> None:
        self._evaluator, self._problem, self._grid = evaluator, evaluator.problem, grid
        self._history, self._inputs, self._seed = evaluator.history, inputs, seed
        self._weights = weight_vector(self._problem, weights)
        self._steered = strategy == "steered"
        self._order = np.random.default_rng(seed).permutation(len(inputs))
        self._instance_groups = (
            np.arange(len(inputs)) if instance_groups is None else instance_groups
        )
        self._draw: Draw | None = None

    async def training_data(self) -> TrainingData:
        """What is known now. Wrong configurations and unsafe values are not on its grid."""
        problem, history = self._problem, self._history
        labelling, runs = await gather(self._history, problem, self._grid, self._weights)
        wrong = [
            self._grid.codes(config).tolist()
            for config in history.outcomes
            if history.gave_wrong_answer(config)
        ]
        unsafe = [each.clause(problem.space) for each in history.unsafe_values()]
        known = self._inputs, self._order, self._instance_groups, labelling, runs
        cutoff = problem.cutoff_for(labelling.only) if labelling.only else problem.cutoff
        return TrainingData(
            self._grid.without(wrong, unsafe), *known, cutoff, problem.deterministic
        )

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
            data = await self.training_data()
            least = max(_LEAST_ROUND, _LEAST_RUNS_PER_SLOT * evaluator.slots)
            size = max(min(int(_ROUND_SHARE * data.runs.size), _LARGEST_ROUND), least)
            self._draw, instances, codes, caps = await evaluator.run_in_worker(
                jobs.next_runs, data, self._draw, size, self._steered, self._seed
            )
            requests = list(self._requests(data, instances, codes, caps))
            if not (requests := requests or list(islice(self._left_over(), size))):
                return False
            await run_all(evaluator, requests)
        return True

    def _requests(
        self, data: TrainingData, instances: Codes, codes: Codes, caps: Floats
    ) -> Iterator[BatchRun]:
        only, taken = data.labelling.only, set()
        may_cap = (
            self._problem.options.capping and only is not None and only.name == self._problem.clock
        )
        proposals = zip(instances.tolist(), self._grid.configs(codes), caps.tolist(), strict=True)
        for instance, config, cap in proposals:
            for repeat in range(1) if self._problem.deterministic else count():
                case = Case(instance, repeat)
                if (config, case) not in taken and not self._history.has_run(config, case):
                    taken.add((config, case))
                    if capped := self._history.of(config).get(case):
                        cap = max(cap, _CAP_GROWTH * capped.runtime)
                    yield config, case, cap if may_cap and cap < data.cutoff else None
                    break

    def _left_over(self) -> Iterator[BatchRun]:
        """The gaps in the table of instances and configurations, once proposals run dry."""
        history = self._history
        configs = [config for config in history.outcomes if not history.is_barred(config)]
        for instance, config in product(self._order.tolist(), configs):
            if not history.has_run(config, Case(instance)):
                yield config, Case(instance), None

    async def cross_validate(self) -> CrossValidation:
        return await self._evaluator.run_in_worker(
            jobs.cross_validate, await self.training_data(), self._seed
        )

    async def run_held_out(self, cross_validation: CrossValidation) -> list[PolicyCase]:
        """Run the cross-validated choices beside the fallbacks, as far as the budget goes."""
        choices = cross_validation.choices
        if not choices:
            return []
        chosen = self._grid.configs(np.array([held_out.choice for held_out in choices]))
        singles = self._grid.configs(np.array([held_out.single for held_out in choices]))
        repeats = 1 if self._problem.deterministic else -(-_LEAST_POLICY_CASES // len(choices))
        return await self.run_policies(
            [
                PolicyCase(
                    Case(held_out.instance, HELD_OUT + repeat),
                    (choice, single, self._problem.space.default),
                )
                for repeat in range(repeats)
                for held_out, choice, single in zip(choices, chosen, singles, strict=True)
            ]
        )

    async def run_policies(self, policy_cases: Sequence[PolicyCase]) -> list[PolicyCase]:
        """Those before the first that could not be paid for: later known ones would be biased."""
        runs = dict.fromkeys((config, case) for case, configs in policy_cases for config in configs)
        await run_all(self._evaluator, runs)
        has_run = self._history.has_run
        return list(takewhile(lambda c: all(has_run(x, c.case) for x in c.configs), policy_cases))

    def choose_policy(
        self, data: TrainingData, policy_cases: Sequence[PolicyCase]
    ) -> PolicyDecision:
        return choose_policy(
            self._history, self._problem, data.labelling, policy_cases, data.instance_groups
        )

    async def fit(
        self, data: TrainingData, cross_validation: CrossValidation
    ) -> jobs.Fitted | None:
        return await self._evaluator.run_in_worker(
            jobs.fit_all, data, cross_validation.setting, self._seed
        )
