"""An evaluator with no processes: a plain function is the target, and the clock is virtual."""

import asyncio
import selectors
from contextlib import nullcontext

from paretune.daemon.search.budget import Account, BudgetMeter
from paretune.daemon.search.evaluator import BudgetSpent
from paretune.daemon.search.problem import Outcome
from paretune.daemon.search.run_history import RunHistory
from paretune.daemon.stats.curves import Curve, until
from paretune.protocol.runs import RunStatus
from paretune.protocol.sessions import Budget


class _SkippingSelector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits and no run is in flight"
        self.now += timeout
        return []


class VirtualLoop(asyncio.SelectorEventLoop):
    """Skips ahead instead of sleeping, so slow runs finish late at no cost."""

    def __init__(self):
        super().__init__(_SkippingSelector())
        self._clock_resolution = 1e-6

    def time(self):
        return self._selector.now


def run_virtually(coroutine):
    with asyncio.Runner(loop_factory=VirtualLoop) as runner:
        return runner.run(coroutine)


class MemoryEvaluator:
    """`target(values, case)` returns metrics with a `runtime`, and maybe `status` and `answer`.

    With a `curve`, which is a list of points, a run that ends at the cutoff is a result.
    Give one `cache` dict to several evaluators to play a restart or a second session.
    """

    def __init__(self, problem, target, *, seconds=None, runs=None, slots=1, cache=None):
        self.problem, self.history, self.slots = problem, RunHistory(problem), slots
        self.account = Account(Budget(target_time=seconds, runs=runs))
        self.budget = BudgetMeter(self.account)
        self.cache = {} if cache is None else cache
        self.paid = []  # (config, case, outcome) of training runs, as they ended
        self._target, self._free, self._flights = target, asyncio.Semaphore(slots), {}

    @property
    def spent(self):
        return self.account.spent.target_time

    def watching_slots(self, gained):
        return nullcontext()

    async def run_in_worker(self, function, *args):
        return function(*args)

    async def recall(self):
        for (config, case), outcome in self.cache.items():
            if case.instance < self.problem.train_count:
                self.history.add(config, case, outcome)

    async def run(self, config, case, cap=None, rule=None):
        assert cap is None or 0 < cap < float("inf")
        key, limit = (config, case), min(cap or self.problem.cutoff, self.problem.cutoff)
        needed = 0 if rule else limit
        await asyncio.sleep(0)
        while not self._knows(key, needed):
            if key not in self._flights:
                is_paid = case.instance < self.problem.train_count
                if is_paid:
                    await self.budget.uncommitted()
                await self._free.acquire()
                if (
                    key in self._flights
                    or self._knows(key, needed)
                    or (is_paid and self.budget.is_committed)
                ):
                    self._free.release()
                    continue
                if is_paid and self.budget.left <= 0:
                    self._free.release()
                    raise BudgetSpent
                self.budget.start_run(limit)
                self._flights[key] = asyncio.ensure_future(self._fly(config, case, limit, rule))
            await asyncio.shield(self._flights[key])
        self.history.add(config, case, self.cache[key])
        return self.cache[key]

    def _knows(self, key, limit):
        known = self.cache.get(key)
        return known and (known.status is not RunStatus.CAPPED or known.runtime >= limit)

    def _measure(self, config, case, limit, rule):
        metrics = self._target(self.problem.space.values(config), case)
        outcome = self._outcome(metrics, limit)
        if "curve" in metrics:
            outcome = outcome._replace(curve=Curve.of(until(metrics["curve"], limit)))
            outcome = outcome.cut_short(None, rule) or outcome
        return outcome

    async def _fly(self, config, case, limit, rule):
        outcome = self._measure(config, case, limit, rule)
        await asyncio.sleep(outcome.runtime)
        self.cache[config, case] = outcome
        self.history.add(config, case, outcome)
        if case.instance < self.problem.train_count:
            self.paid.append((config, case, outcome))
            self.account.spent.target_time += outcome.runtime
            self.account.spent.runs += 1
        self.budget.end_run(limit, outcome.runtime)
        del self._flights[config, case]
        self._free.release()

    def _outcome(self, metrics, limit):
        is_result = "curve" in metrics and metrics["runtime"] == limit == self.problem.cutoff
        if metrics["runtime"] >= limit and not is_result:
            capped = limit < self.problem.cutoff
            wall_time = limit * metrics.get("wall_time", metrics["runtime"]) / metrics["runtime"]
            return Outcome(
                RunStatus.CAPPED if capped else RunStatus.TIMEOUT, limit, wall_time=wall_time
            )
        status = RunStatus(metrics.get("status", "success"))
        if status is not RunStatus.SUCCESS:
            return Outcome(status, metrics["runtime"])
        costs = tuple(o.sign * metrics[o.name] for o in self.problem.objectives)
        known = {"unsolved": is_result, "wall_time": metrics.get("wall_time", metrics["runtime"])}
        return Outcome(status, metrics["runtime"], costs, metrics.get("answer"), **known)
