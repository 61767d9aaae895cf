"""The paper's `dominates`, `archive` and `update`, as far as both variants share them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from heapq import nlargest
from math import inf

from anyio.lowlevel import checkpoint

from paretune.daemon.search.batch import default_runs_on_disputes
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.capping import can_cap, cap_for
from paretune.daemon.search.ils.cost_table import Ledger, Record
from paretune.daemon.search.ils.speculation import Lookahead
from paretune.daemon.stats import pareto
from paretune.protocol.runs import RunStatus

Archive = list[Record]

BOUND_MULTIPLIER = 2.0  # of aggressive capping
TIE_PATIENCE = 8  # equal costs on this many cases are taken for a parameter without effect
_DEFAULT_SHARE = 0.08  # of the runs and of the time, at most, to keep the default comparable
_ARCHIVE_SIZE = 100


class Comparison(ABC):
    """Makes the runs that comparisons need, and keeps the archive of incumbents."""

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        self.evaluator = evaluator
        self.ledger = Ledger(evaluator, seed)
        self.lookahead = Lookahead(evaluator, self.ledger, self._forecast, self._leaders)
        self.incumbents: Archive = []
        self.limit = len(self.ledger.cases)  # the highest level
        self.updates = self.steps = 0  # the latter counts rises in level
        self._capping = can_cap(evaluator.problem)
        self._archive_size = max(_ARCHIVE_SIZE, 2 * evaluator.problem.options.front_size)
        self._runs, self._time, self._default_time, self._disputes = 0, 0.0, 0.0, 0

    @abstractmethod
    async def _race(self, conf: Record, rivals: Sequence[Record]) -> None:
        """Make the runs after which `dominates` can tell `conf` and each rival apart."""

    @abstractmethod
    def _forecast(self, conf: Record, rival: Record) -> float:
        """See `Forecast`."""

    async def intensify(self, conf: Record) -> None:  # noqa: B027 (BasicILS has none)
        """Procedure 4."""

    async def _challenge(self, conf: Record, rivals: Sequence[Record]) -> None:
        """The race, with whatever a variant adds when the search itself asks for one."""
        await self._race(conf, rivals)

    def raise_limit(self) -> bool:
        """Allow twice as many cases, if there are more."""
        before, self.limit = self.limit, min(2 * self.limit, len(self.ledger.cases))
        return self.limit > before

    async def probe(self, starts: Sequence[Record]) -> None:
        """One run each until one succeeds, which tells a broken default from a broken target."""
        for conf in starts:
            await self._evaluate(conf, 1)
            if conf.has_succeeded:
                return

    async def update(self, conf: Record, rivals: Sequence[Record]) -> None:
        """Make `conf` comparable with `rivals`, and keep the incumbents up to date."""
        self.updates += 1
        self.lookahead.reach(conf.config)
        if self.updates % 16 == 0:
            await checkpoint()  # comparisons of known runs await nothing
        await self._challenge(conf, [rival for rival in rivals if rival is not conf])
        await self._attend_to_default()
        if not any(self.dominates(rival, conf) for rival in rivals):
            await self.nominate(conf)

    async def nominate(self, conf: Record) -> None:
        """Let `conf` join the incumbents, if it stands up to them."""
        nominees = [conf]
        if any(map(self.ledger.is_barred, self.incumbents)):
            # Those whom a wrong incumbent displaced get another chance.
            self.incumbents = [old for old in self.incumbents if not self.ledger.is_barred(old)]
            right = (old for old in self.ledger.records.values() if not self.ledger.is_barred(old))
            nominees += [old for old in nlargest(8, right, lambda old: old.done) if old.done]
        for nominee in nominees:
            await self._race(nominee, [old for old in self.incumbents if old is not nominee])
            self.archive(nominee, self.incumbents)

    def dominates(self, first: Record, second: Record) -> bool:
        """Whether `first` has all the runs of `second`, and is better on them."""
        if first is second or self.ledger.is_barred(first):
            return False
        if self.ledger.is_barred(second):
            return True
        return first.level >= second.level > 0 and self._beats(first, second, second.level)

    def archive(self, new: Record, archive: Archive) -> None:
        """Function 2."""
        others = [conf for conf in archive if conf is not new and not self.ledger.is_barred(conf)]
        if not self.ledger.is_barred(new) and not any(self.dominates(conf, new) for conf in others):
            others = [*(conf for conf in others if not self.dominates(new, conf)), new]
        archive[:] = others if len(others) <= self._archive_size * 1.25 else self._thinned(others)

    def _thinned(self, archive: Archive) -> Archive:
        costs = {conf.config: self.ledger.cost(conf, conf.done) for conf in archive if conf.done}
        return list(map(self.ledger.record, pareto.thin(costs, self._archive_size)))

    def _beats(self, first: Record, second: Record, count: int) -> bool:
        """Whether `first` is better on the first `count` cases. Ties go to the simpler one."""
        if first.done < count or second.done < count:
            # Capped: the one that got further is better, or else the one nearer the incumbent.
            if first.done != second.done:
                return first.done > second.done
            leader = self._leaders()[0].config
            return pareto.distance(first.config, leader) <= pareto.distance(second.config, leader)
        ours, theirs = self.ledger.rank(first, count), self.ledger.rank(second, count)
        if ours != theirs:
            return pareto.dominates(ours, theirs)
        patient = count < min(TIE_PATIENCE, first.level) and first.has_succeeded
        return not patient and first.changes <= second.changes

    def _leaders(self) -> Archive:
        return self.incumbents or [self.ledger.default]

    def _bound(self, conf: Record, count: int, rivals: Sequence[Record]) -> float:
        """The cost on `count` cases above which `conf` is of no further interest."""
        if not self._capping:
            return inf
        # Trajectory-preserving capping, then aggressive capping.
        limits = [(1.0, rival) for rival in rivals]
        limits += [
            (BOUND_MULTIPLIER, best) for best in self.incumbents if conf not in self.incumbents
        ]
        return min(
            (
                factor * self.ledger.cost(other, count)[0]
                for factor, other in limits
                if other.done >= count and not self.ledger.is_barred(other)
            ),
            default=inf,
        )

    async def _evaluate(
        self, conf: Record, level: int, rivals: Sequence[Record] = (), horizon: int = 0
    ) -> None:
        """Raise `conf` to `level`, unless it is capped on the way or proves wrong."""
        if conf.done >= level or self.ledger.is_barred(conf):
            return
        bound = self._bound(conf, level, rivals)
        while conf.done < level and not self.ledger.is_barred(conf):
            cap = cap_for(self.ledger, conf, conf.done, level, bound)
            if cap <= conf.floor:
                break
            # Doubling keeps the cost of repeating a capped run within that of its last attempt.
            await self._run(conf, max(cap, 2 * conf.floor), max(level, horizon))
        self.steps += level > conf.level
        conf.level = max(conf.level, level)

    async def _run(self, conf: Record, cap: float, horizon: int) -> None:
        cap = cap if cap < self.ledger.problem.cutoff else inf
        outcome = await self.lookahead.run(conf, cap, min(horizon, self.limit))
        time = min(outcome.runtime, cap)
        self._runs, self._time, self.steps = self._runs + 1, self._time + time, self.steps + 1
        self._default_time += time * (conf is self.ledger.default)
        # A result that happens to be known in full must count as it would have under the cap.
        if outcome.status is RunStatus.CAPPED or outcome.runtime >= cap:
            conf.floor = cap
        else:
            self.ledger.accept(conf, outcome)

    async def _attend_to_default(self) -> None:
        """Runs that validation needs anyway. Made early, they expose wrong answers in time."""
        default, evaluator = self.ledger.default, self.evaluator
        if len(evaluator.history.answer_check.disputed) > self._disputes:
            disputes = len(evaluator.history.answer_check.disputed)
            for config, case in default_runs_on_disputes(evaluator):
                await evaluator.run(config, case)
            self._disputes = disputes
        while (
            default.done <= _DEFAULT_SHARE * self._runs
            and self._default_time <= _DEFAULT_SHARE * self._time
            and default.done < min(conf.done for conf in self._leaders())
        ):
            await self._run(default, inf, 0)
