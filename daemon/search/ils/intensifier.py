"""The paper's `dominates`, `archive` and `update`, as far as both variants share them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from heapq import nlargest
from math import inf

from anyio.lowlevel import checkpoint

from paretune.daemon.search.batch import default_runs_on_disputes
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.capping import can_cap, cap_for
from paretune.daemon.search.ils.cost_table import ConfigStats, CostTable
from paretune.daemon.search.ils.speculation import Speculator
from paretune.daemon.stats import pareto
from paretune.protocol.runs import RunStatus

Archive = list[ConfigStats]

RUNS_FOR_TIE = 8  # equal costs on this many cases are taken for a parameter without effect
_DEFAULT_SHARE = 0.08  # of the runs and of the time, at most, to keep the default comparable
_BOUND_MULTIPLIER = 2.0  # times an incumbent's cost, for aggressive capping
_CAP_GROWTH = 2  # so that all capped attempts at a run cost no more than its last one
_ARCHIVE_SIZE = 100  # to which an archive is thinned
_ARCHIVE_PER_FRONT = 2  # times `front_size`, if that is more
_ARCHIVE_OVERFLOW = 1.25  # times that size, above which it is thinned
_REINSTATED = 8  # how many of the most-run configurations may replace a barred incumbent
_UPDATES_PER_YIELD = 16  # to other tasks, as comparisons of known runs await nothing


class Intensifier(ABC):
    """Makes the runs that comparisons need, and keeps the archive of incumbents."""

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        self.evaluator = evaluator
        self.table = CostTable(evaluator, seed)
        self.speculator = Speculator(
            evaluator, self.table, self._next_cap, self._incumbents_or_default
        )
        self.incumbents: Archive = []
        self.limit = len(self.table.cases)  # the highest level
        self.updates = 0  # comparisons
        self.steps = 0  # of progress: runs, and rises in level
        self._capping = can_cap(evaluator.problem)
        front_size = evaluator.problem.options.front_size
        self._archive_size = max(_ARCHIVE_SIZE, _ARCHIVE_PER_FRONT * front_size)
        self._runs, self._time, self._default_time, self._disputes = 0, 0.0, 0.0, 0

    @abstractmethod
    async def _race(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        """Make the runs after which `dominates` can tell `conf` and each rival apart."""

    @abstractmethod
    def _next_cap(self, conf: ConfigStats, rival: ConfigStats) -> float:
        """See `NextCap`."""

    async def intensify(self, conf: ConfigStats) -> None:  # noqa: B027 (BasicILS has none)
        """Procedure 4."""

    async def _challenge(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        """The race, with whatever a variant adds when the search itself asks for one."""
        await self._race(conf, rivals)

    def raise_limit(self) -> bool:
        """Allow twice as many cases, if there are more."""
        before, self.limit = self.limit, min(2 * self.limit, len(self.table.cases))
        return self.limit > before

    async def run_until_success(self, starts: Sequence[ConfigStats]) -> None:
        """One run each until one succeeds, which tells a broken default from a broken target."""
        for conf in starts:
            await self._evaluate(conf, 1)
            if conf.has_succeeded:
                return

    async def update(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        """Make `conf` comparable with `rivals`, and keep the incumbents up to date."""
        self.updates += 1
        self.speculator.reach(conf.config)
        if self.updates % _UPDATES_PER_YIELD == 0:
            await checkpoint()
        await self._challenge(conf, [rival for rival in rivals if rival is not conf])
        await self._run_default()
        if not any(self.dominates(rival, conf) for rival in rivals):
            await self.update_incumbents(conf)

    async def update_incumbents(self, conf: ConfigStats) -> None:
        """Let `conf` join the incumbents, if it stands up to them."""
        challengers = [conf]
        if any(map(self.table.is_barred, self.incumbents)):
            # Those that a barred incumbent displaced get another chance.
            self.incumbents = [old for old in self.incumbents if not self.table.is_barred(old)]
            eligible = (old for old in self.table.rows.values() if not self.table.is_barred(old))
            most_run = nlargest(_REINSTATED, eligible, lambda old: old.done)
            challengers += [old for old in most_run if old.done]
        for challenger in challengers:
            await self._race(challenger, [old for old in self.incumbents if old is not challenger])
            self.archive(challenger, self.incumbents)

    def dominates(self, first: ConfigStats, second: ConfigStats) -> bool:
        """Whether `first` has all the runs of `second`, and is better on them."""
        if first is second or self.table.is_barred(first):
            return False
        if self.table.is_barred(second):
            return True
        return first.level >= second.level > 0 and self._beats(first, second, second.level)

    def archive(self, new: ConfigStats, archive: Archive) -> None:
        """Function 2."""
        others = [conf for conf in archive if conf is not new and not self.table.is_barred(conf)]
        if not self.table.is_barred(new) and not any(self.dominates(conf, new) for conf in others):
            others = [*(conf for conf in others if not self.dominates(new, conf)), new]
        overflows = len(others) > _ARCHIVE_OVERFLOW * self._archive_size
        archive[:] = self._thinned(others) if overflows else others

    def _thinned(self, archive: Archive) -> Archive:
        costs = {conf.config: self.table.cost(conf, conf.done) for conf in archive if conf.done}
        return list(map(self.table.row, pareto.thin(costs, self._archive_size)))

    def _beats(self, first: ConfigStats, second: ConfigStats, count: int) -> bool:
        """Whether `first` is better on the first `count` cases. Ties go to the simpler one."""
        if first.done < count or second.done < count:
            # Capped: the one that got further is better, or else the one nearer the incumbent.
            if first.done != second.done:
                return first.done > second.done
            best = self._incumbents_or_default()[0].config
            return pareto.distance(first.config, best) <= pareto.distance(second.config, best)
        ours, theirs = self.table.ranked_cost(first, count), self.table.ranked_cost(second, count)
        if ours != theirs:
            return pareto.dominates(ours, theirs)
        undecided = count < min(RUNS_FOR_TIE, first.level) and first.has_succeeded
        return not undecided and first.changes <= second.changes

    def _incumbents_or_default(self) -> Archive:
        return self.incumbents or [self.table.default]

    def _bound(self, conf: ConfigStats, count: int, rivals: Sequence[ConfigStats]) -> float:
        """The cost on `count` cases above which `conf` is of no further interest."""
        if not self._capping:
            return inf
        # Trajectory-preserving capping, then aggressive capping.
        limits = [(1.0, rival) for rival in rivals]
        limits += [
            (_BOUND_MULTIPLIER, best) for best in self.incumbents if conf not in self.incumbents
        ]
        return min(
            (
                factor * self.table.cost(other, count)[0]
                for factor, other in limits
                if other.done >= count and not self.table.is_barred(other)
            ),
            default=inf,
        )

    async def _evaluate(
        self, conf: ConfigStats, level: int, rivals: Sequence[ConfigStats] = (), horizon: int = 0
    ) -> None:
        """Raise `conf` to `level`, unless it is capped on the way or proves wrong.

        Its runs up to `horizon` will probably be needed too.
        """
        if conf.done >= level or self.table.is_barred(conf):
            return
        bound = self._bound(conf, level, rivals)
        while conf.done < level and not self.table.is_barred(conf):
            cap = cap_for(self.table, conf, conf.done, level, bound)
            if cap <= conf.exceeded_cap:
                break
            await self._run(conf, max(cap, _CAP_GROWTH * conf.exceeded_cap), max(level, horizon))
        self.steps += level > conf.level
        conf.level = max(conf.level, level)

    async def _run(self, conf: ConfigStats, cap: float, horizon: int) -> None:
        cap = cap if cap < self.table.problem.cutoff else inf
        outcome = await self.speculator.run(conf, cap, min(horizon, self.limit))
        time = min(outcome.runtime, cap)
        self._runs, self._time, self.steps = self._runs + 1, self._time + time, self.steps + 1
        self._default_time += time * (conf is self.table.default)
        # A result that happens to be known in full must count as it would have under the cap.
        if outcome.status is RunStatus.CAPPED or outcome.runtime >= cap:
            conf.exceeded_cap = cap
        else:
            self.table.accept(conf, outcome)

    async def _run_default(self) -> None:
        """Runs that validation needs anyway. Made early, they expose wrong answers in time."""
        default, evaluator = self.table.default, self.evaluator
        if len(evaluator.history.answer_check.disputed) > self._disputes:
            disputes = len(evaluator.history.answer_check.disputed)
            for config, case in default_runs_on_disputes(evaluator):
                await evaluator.run(config, case)
            self._disputes = disputes
        while (
            default.done <= _DEFAULT_SHARE * self._runs
            and self._default_time <= _DEFAULT_SHARE * self._time
            and default.done < min(conf.done for conf in self._incumbents_or_default())
        ):
            await self._run(default, inf, 0)
