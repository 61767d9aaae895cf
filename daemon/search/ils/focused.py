"""MO-FocusedILS: the runs that a comparison gets."""

from collections.abc import Sequence
from operator import le

from paretune.daemon.search.ils.capping import cap_for
from paretune.daemon.search.ils.cost_table import ConfigStats
from paretune.daemon.search.ils.intensifier import RUNS_FOR_TIE, Intensifier
from paretune.daemon.stats import pareto

_MAX_INTENSIFICATION = 10  # runs
_WORSE_OBJECTIVES = 2  # end it by getting no better; the paper says all, but more rarely do at once
_LEVEL_PER_BATCH_RUN = 4  # a race compares after 1 run, and 1 more for each so many already made
_EXPECTED_SURVIVAL = 2  # times the runs that a configuration has survived
_SLOTS_PER_EXTRA_RUN = 16  # of speculation beyond that


class FocusedIntensifier(Intensifier):
    """A configuration gets runs only while it is not dominated."""

    async def _challenge(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        if all(conf.level < rival.level for rival in rivals):
            # One more run in every comparison, so that no early bad luck is final.
            await self._add_run(conf, rivals)
        await self._race(conf, rivals)
        for rival in rivals:
            if rival.level == conf.level:
                await self.intensify(rival if self.dominates(rival, conf) else conf)
                break

    async def _race(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        # Either side may have been capped under a tighter bound than holds now.
        for rival in rivals:
            if rival.done < rival.level:
                await self._evaluate(rival, rival.level)
        await self._evaluate(conf, max(conf.level, 1), rivals)
        while not self.table.is_barred(conf) and not any(self.dominates(r, conf) for r in rivals):
            if (pair := self._unsettled(conf, rivals)) is None:
                break
            behind, ahead = pair
            # Looking at many rivals takes time, so they are looked at after several runs.
            batch = min(len(rivals), 1 + behind.level // _LEVEL_PER_BATCH_RUN)
            for _ in range(min(batch, ahead.level - behind.level)):
                await self._add_run(behind, [ahead])

    def _unsettled(
        self, conf: ConfigStats, rivals: Sequence[ConfigStats]
    ) -> tuple[ConfigStats, ConfigStats] | None:
        """A configuration that needs more runs, and one that has them."""
        rivals = [rival for rival in rivals if not self.table.is_barred(rival)]
        if rivals and conf.level < (least := min(rivals, key=lambda rival: rival.level)).level:
            return conf, least
        for rival in rivals:
            behind, ahead = (conf, rival) if conf.level < rival.level else (rival, conf)
            if behind.level < ahead.level and not self._is_settled(behind, ahead):
                return behind, ahead
        return None

    def _is_settled(self, behind: ConfigStats, ahead: ConfigStats) -> bool:
        """Whether the one with fewer runs is dominated, or is a real trade-off."""
        count = behind.level
        if count == 0 or min(behind.done, ahead.done) < count:
            return self.dominates(ahead, behind)
        ours, theirs = self.table.ranked_cost(behind, count), self.table.ranked_cost(ahead, count)
        return not pareto.dominates(ours, theirs) and (
            ours != theirs or self.dominates(ahead, behind)
        )

    async def _add_run(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        if conf.level < self.limit:
            likely = _EXPECTED_SURVIVAL * conf.done + self.evaluator.slots // _SLOTS_PER_EXTRA_RUN
            horizon = min([likely, *(rival.level for rival in rivals)])
            await self._evaluate(conf, conf.level + 1, rivals, horizon)

    async def intensify(self, conf: ConfigStats) -> None:
        """Procedure 4: new runs until a lucky streak ends, which would flatter the estimate."""
        for _ in range(_MAX_INTENSIFICATION):
            before = conf.done
            await self._add_run(conf, [])
            if conf.done == before or conf.done < conf.level:
                return  # the cases are used up, or it is capped or wrong
            if before:
                old_cost = self.table.cost(conf, before)
                new_cost = self.table.cost(conf, conf.done)
                if sum(map(le, old_cost, new_cost)) >= min(len(old_cost), _WORSE_OBJECTIVES):
                    return

    def _next_cap(self, conf: ConfigStats, rival: ConfigStats) -> float:
        count = conf.requested
        if count > conf.known or count >= max(rival.done, 1):
            return 0.0
        if count > conf.level:
            ours, theirs = self.table.cost(conf, count), self.table.cost(rival, count)
            if pareto.dominates(theirs, ours) or (ours == theirs and count >= RUNS_FOR_TIE):
                return 0.0
        return cap_for(self.table, conf, count, count + 1, self._bound(conf, count + 1, [rival]))
