"""MO-BasicILS: the runs that a comparison gets."""

from collections.abc import Sequence

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.capping import cap_for
from paretune.daemon.search.ils.cost_table import ConfigStats
from paretune.daemon.search.ils.intensifier import Intensifier

_SPECULATION_AHEAD = 2  # under capping, runs requested per run known


class BasicIntensifier(Intensifier):
    """Every configuration is judged on the same n cases."""

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        super().__init__(evaluator, seed)
        self.limit = min(self.limit, evaluator.problem.options.basic_runs)

    async def _race(self, conf: ConfigStats, rivals: Sequence[ConfigStats]) -> None:
        for rival in rivals:
            if rival.done < self.limit:
                await self._evaluate(rival, self.limit)
        await self._evaluate(conf, self.limit, rivals)

    def _next_cap(self, conf: ConfigStats, rival: ConfigStats) -> float:
        if conf.requested >= self.limit:
            return 0.0
        bound = self._bound(conf, self.limit, [rival])
        if self._capping and conf.requested > _SPECULATION_AHEAD * conf.known:
            return 0.0  # any run may be the one that is capped
        return cap_for(self.table, conf, conf.known, self.limit, bound)
