"""The strategies by name, and the steps of a tuning session: search, validation and test."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice, product, starmap
from typing import NamedTuple

import msgspec

from paretune.daemon.scenario.priors import Effects
from paretune.daemon.search.batch import run_all
from paretune.daemon.search.evaluator import BudgetSpent, Evaluator
from paretune.daemon.search.gain import with_fewest_changes
from paretune.daemon.search.guided import Guided
from paretune.daemon.search.ils import BasicILS, FocusedILS, RandomSearch
from paretune.daemon.search.problem import HELD_OUT, Case, Front
from paretune.daemon.search.race import Race
from paretune.daemon.search.strategy import Shortlist, Strategy
from paretune.daemon.search.testing import passes_of_test, run_test
from paretune.daemon.search.validation import (
    MOST_RESERVE,
    REPEATED_FINALISTS,
    cases_of,
    exact_run,
    plan_validation,
    reserve_for,
)
from paretune.daemon.space import Config, Value
from paretune.protocol.sessions import Budget, Phase

STRATEGIES: dict[str, type[Strategy]] = {
    "guided": Guided,
    "focused": FocusedILS,
    "basic": BasicILS,
    "random": RandomSearch,
}
DEFAULT_STRATEGY = "guided"

_SEARCH_STEP = 0.15  # of the budget, after which the reserve is worked out again
_LEAST_SEARCH_STEP = 0.01
_MOST_TEST_WALL_SHARE = 0.35
_EXTENSION_FOR_A_SEARCH = 1.5  # times the cost of the last validation


class Validation(msgspec.Struct):
    """One validation and its test, as stored."""

    budget: Budget  # for which it was planned
    reason: str  # why the search ended
    finalists: list[dict[str, Value]]
    instances: list[int]
    unused: list[int]
    cases: int
    first_repeat: int
    test_wall_share: float = 0.0
    members: list[dict[str, Value]] | None = None  # once it has ended, on so many `cases_run`
    cases_run: int = 0
    tested: list[dict[str, Value]] | None = None  # the members of the test that began
    test_repeat: int = 0
    effects: Effects = {}  # as the search left them


class Findings(NamedTuple):
    """`judged` are the cases that had no part in choosing the `candidates` that ran on them."""

    front: Front
    tested: Sequence[Case] = ()
    judged: Sequence[Case] = ()
    candidates: int = 0
    alternatives: Sequence[Config] = ()  # with other numbers of changes


class Tuner:
    """Search, validation and test. After a restart, runs that were made are free."""

    def __init__(
        self, evaluator: Evaluator, strategy: Strategy, seed: int, saved: Validation | None = None
    ) -> None:
        self._evaluator, self._strategy, self._seed = evaluator, strategy, seed
        self._problem, self._budget = evaluator.problem, evaluator.budget
        self.validation = saved
        self._race: Race | None = None

    def front(self) -> Front:
        """As the runs stand. Valid at any await."""
        front = self._race.front() if self._race else None
        return front if front and front.cases else self._strategy.front()

    async def tune(self, enter: Callable[[Phase], None] = lambda _: None) -> Findings:
        """All but the test."""
        plan = self.validation
        if plan is None or (plan.budget != self._budget.limits and self._affords_a_search(plan)):
            enter("search")
            plan = self.validation = await self._search()
        elif plan.budget != self._budget.limits:  # a small extension buys more cases
            plan.budget, plan.members = self._budget.limits, None
        enter("confirm")
        front = await self._validate(plan)
        if not front.cases:
            return Findings(self._strategy.front())
        front, alternatives = with_fewest_changes(
            self._evaluator, front, self._configs(plan.finalists)
        )
        judged, problem = front.cases, self._problem
        if problem.deterministic and len(judged) < problem.train_count:
            judged = [case for case in judged if case.instance in plan.unused]  # seeds are no help
        rivals = [each for each in self._configs(plan.finalists) if each != problem.space.default]
        return Findings(front, (), judged, len(rivals), alternatives)

    async def test(
        self, findings: Findings, enter: Callable[[Phase], None] = lambda _: None
    ) -> Findings:
        plan, members, space = self.validation, findings.front.members, self._problem.space
        assert plan
        if plan.tested != (values := list(map(space.values, members))):
            tested = any(case.instance >= self._problem.train_count for case in self._cases())
            plan.tested, plan.test_repeat = values, self._unused_repeat() if tested else 0
        enter("test")
        cases = await run_test(self._evaluator, members, plan.test_repeat)
        rivals = sum(config != space.default for config in members)
        return (
            findings._replace(tested=cases, judged=cases, candidates=rivals) if cases else findings
        )

    async def _search(self) -> Validation:
        """In steps, as what validation needs depends on what has been found."""
        evaluator, budget, more_is_left = self._evaluator, self._budget, True
        # After an extension, the reserve of the whole budget could swallow all that was added.
        most_reserve = 2 * (1 - budget.progress) / 3 if self.validation else MOST_RESERVE
        stop_at = 1 - min(most_reserve, MOST_RESERVE) - _SEARCH_STEP / 2
        test_share = _MOST_TEST_WALL_SHARE * bool(self._problem.test_count)
        while True:
            with budget.keeping_wall_time(test_share):
                more_is_left = await self._search_until(stop_at)
            shortlist = await self._strategy.shortlist(is_final=False)
            test_share = self._test_wall_share(shortlist)
            with budget.keeping_wall_time(test_share):
                end = 1 - min(reserve_for(evaluator, shortlist), most_reserve)
                if not more_is_left or budget.progress >= end - _LEAST_SEARCH_STEP:
                    shortlist = await self._strategy.shortlist()
                    finalists, instances, unused, cases = plan_validation(
                        evaluator, shortlist, self._seed
                    )
                    break
                stop_at = min(end, budget.progress + _SEARCH_STEP)
        return Validation(
            budget.limits,
            "the budget is spent" if more_is_left else self._why_nothing_is_left(),
            list(map(self._problem.space.values, finalists)),
            instances,
            unused,
            cases,
            self._unused_repeat(),
            test_share,
            effects=shortlist.effects or {},
        )

    async def _search_until(self, progress: float) -> bool:
        """Whether it was the budget that ended the search."""
        spent = False
        try:
            with self._budget.stopping_at(progress):
                await self._strategy.search()
        except* BudgetSpent:
            spent = True
        return spent

    def _why_nothing_is_left(self) -> str:
        if self._problem.space.all_configs(len(self._evaluator.history.outcomes) * 2) is None:
            return "the strategy has run all that it can reach, which is not the whole space"
        return "nothing is left to try: every configuration has all the runs that could matter"

    def _test_wall_share(self, shortlist: Shortlist) -> float:
        problem = self._problem
        if not problem.test_count:
            return 0.0
        configs = {problem.space.default, *shortlist.configs[: 2 * shortlist.ends - 1]}
        cases = passes_of_test(problem)[0] * problem.test_count
        seconds = cases * sum(shortlist.seconds[config] for config in configs)
        return min(self._budget.wall_share_of(seconds, cases * len(configs)), _MOST_TEST_WALL_SHARE)

    async def _validate(self, plan: Validation) -> Front:
        history, space = self._evaluator.history, self._problem.space
        cases = cases_of(plan.instances, plan.first_repeat, plan.cases)
        finalists = self._configs(plan.finalists)
        front = Front(self._configs(plan.members or []), cases[: plan.cases_run])
        with self._budget.keeping_wall_time(plan.test_wall_share):
            if self._problem.deterministic:
                await self._reuse_exact_runs(finalists, cases)
            runs = product([space.default, *front.members], front.cases)
            if plan.members is None or not all(starmap(history.has_run, runs)):
                self._race = Race(self._evaluator, finalists, cases)
                front = await self._race.run()
        plan.members, plan.cases_run = list(map(space.values, front.members)), len(front.cases)
        return front

    async def _reuse_exact_runs(self, finalists: list[Config], cases: list[Case]) -> None:
        """Once repeats bear out that nothing is random, the session's own runs need no more."""
        history, default = self._evaluator.history, self._problem.space.default
        if not self._problem.resolutions().any():
            repeated = list(dict.fromkeys([default, *finalists[:REPEATED_FINALISTS]]))
            known = (case for case in cases if exact_run(history, repeated[-1], case.instance))
            runs = list(product(repeated, islice(known, 1)))
            if len(runs) == 2:  # a sole finalist may owe its place to luck, and be lucky once more
                config, case = runs[-1]
                runs.append((config, case._replace(repeat=case.repeat + 1)))
            await run_all(self._evaluator, runs)
        if history.exact_objectives([default, *finalists]).all():
            for config, case in product([default, *finalists], cases):
                if outcome := exact_run(history, config, case.instance):
                    history.add(config, case, outcome)

    def _affords_a_search(self, last: Validation) -> bool:
        """One whose validation is no weaker than the last, whose result it will replace."""
        history, configs = (
            self._evaluator.history,
            {self._problem.space.default, *self._configs(last.finalists)},
        )
        runs = [
            run
            for c in configs
            for case, run in history.of(c).items()
            if case.repeat >= last.first_repeat and case.instance < self._problem.train_count
        ]
        cost = self._budget.share_of(sum(run.paid for run in runs), len(runs))
        return self._budget.left >= _EXTENSION_FOR_A_SEARCH * cost

    def _unused_repeat(self) -> int:
        return max([HELD_OUT, *{case.repeat + 1 for case in self._cases()}])

    def _cases(self) -> Iterator[Case]:
        return chain.from_iterable(self._evaluator.history.outcomes.values())

    def _configs(self, values: list[dict[str, Value]]) -> list[Config]:
        return list(map(self._problem.space.config, values))
