"""MO-FocusedILS: the runs that a comparison gets."""

from collections.abc import Sequence
from operator import le

from paretune.daemon.search.ils.capping import cap_for
from paretune.daemon.search.ils.cost_table import Record
from paretune.daemon.search.ils.intensifier import TIE_PATIENCE, Comparison
from paretune.daemon.stats import pareto

_MAX_INTENSIFICATION = 10  # runs


class Focused(Comparison):
    """A configuration gets runs only while it is not dominated."""

    async def _challenge(self, conf: Record, rivals: Sequence[Record]) -> None:
        if all(conf.level < rival.level for rival in rivals):
            # One more run at every meeting, so that no early bad luck is final.
            await self._raise(conf, rivals)
        await self._race(conf, rivals)
        for rival in rivals:
            if rival.level == conf.level:
                await self.intensify(rival if self.dominates(rival, conf) else conf)
                break

    async def _race(self, conf: Record, rivals: Sequence[Record]) -> None:
        # Either side may have been capped under a tighter bound than holds now.
        for rival in rivals:
            if rival.done < rival.level:
                await self._evaluate(rival, rival.level)
        await self._evaluate(conf, max(conf.level, 1), rivals)
        while not self.ledger.is_barred(conf) and not any(self.dominates(r, conf) for r in rivals):
            if (pair := self._unsettled(conf, rivals)) is None:
                break
            behind, ahead = pair
            # Looking at many rivals takes time, so they are looked at after several runs.
            for _ in range(min(len(rivals), 1 + behind.level // 4, ahead.level - behind.level)):
                await self._raise(behind, [ahead])

    def _unsettled(self, conf: Record, rivals: Sequence[Record]) -> tuple[Record, Record] | None:
        """A configuration that needs more runs, and one that has them."""
        rivals = [rival for rival in rivals if not self.ledger.is_barred(rival)]
        if rivals and conf.level < (least := min(rivals, key=lambda rival: rival.level)).level:
            return conf, least
        for rival in rivals:
            behind, ahead = (conf, rival) if conf.level < rival.level else (rival, conf)
            if behind.level < ahead.level and not self._is_settled(behind, ahead):
                return behind, ahead
        return None

    def _is_settled(self, behind: Record, ahead: Record) -> bool:
        """Whether the one with fewer runs is dominated, or is a real trade-off."""
        count = behind.level
        if count == 0 or min(behind.done, ahead.done) < count:
            return self.dominates(ahead, behind)
        ours, theirs = self.ledger.rank(behind, count), self.ledger.rank(ahead, count)
        return not pareto.dominates(ours, theirs) and (
            ours != theirs or self.dominates(ahead, behind)
        )

    async def _raise(self, conf: Record, rivals: Sequence[Record]) -> None:
        if conf.level < self.limit:
            # One that has survived n runs will probably survive as many again.
            likely = 2 * conf.done + self.evaluator.slots // 16
            horizon = min([likely, *(rival.level for rival in rivals)])
            await self._evaluate(conf, conf.level + 1, rivals, horizon)

    async def intensify(self, conf: Record) -> None:
        """Procedure 4: new runs until a lucky streak ends, which would flatter the estimate."""
        for _ in range(_MAX_INTENSIFICATION):
            before = conf.done
            await self._raise(conf, [])
            if conf.done == before or conf.done < conf.level:
                return  # the cases are used up, or it is capped or wrong
            if before:
                old_cost = self.ledger.cost(conf, before)
                new_cost = self.ledger.cost(conf, conf.done)
                # The paper's test, for up to two objectives. More rarely all worsen at once.
                if sum(map(le, old_cost, new_cost)) >= min(len(old_cost), 2):
                    return

    def _forecast(self, conf: Record, rival: Record) -> float:
        count = conf.asked
        if count > conf.known or count >= max(rival.done, 1):
            return 0.0
        if count > conf.level:
            ours, theirs = self.ledger.cost(conf, count), self.ledger.cost(rival, count)
            if pareto.dominates(theirs, ours) or (ours == theirs and count >= TIE_PATIENCE):
                return 0.0
        return cap_for(self.ledger, conf, count, count + 1, self._bound(conf, count + 1, [rival]))
