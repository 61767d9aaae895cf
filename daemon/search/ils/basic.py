"""MO-BasicILS: the runs that a comparison gets."""

from collections.abc import Sequence

from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.ils.capping import cap_for
from paretune.daemon.search.ils.cost_table import Record
from paretune.daemon.search.ils.intensifier import Comparison


class Basic(Comparison):
    """Every configuration is judged on the same n cases."""

    def __init__(self, evaluator: Evaluator, seed: int) -> None:
        super().__init__(evaluator, seed)
        self.limit = min(self.limit, evaluator.problem.options.basic_runs)

    async def _race(self, conf: Record, rivals: Sequence[Record]) -> None:
        for rival in rivals:
            if rival.done < self.limit:
                await self._evaluate(rival, self.limit)
        await self._evaluate(conf, self.limit, rivals)

    def _forecast(self, conf: Record, rival: Record) -> float:
        if conf.asked >= self.limit:
            return 0.0
        bound = self._bound(conf, self.limit, [rival])
        if self._capping and conf.asked > 2 * conf.known:
            return 0.0  # any run may be the one that is capped
        return cap_for(self.ledger, conf, conf.known, self.limit, bound)
