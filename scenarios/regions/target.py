"""HiGHS on the auction `regions-GOODS-BIDS-NUMBER`."""

from paretune.scenarios.regions import auctions
from paretune.scenarios.solvers import highs
from paretune.scenarios.solvers.files import written
from paretune.scenarios.solvers.interface import Config, Result

option_file = highs.option_file


def run(config: Config, instance: str, seed: int, cutoff: float) -> Result:
    auction = auctions.generate(*map(int, instance.split("-")[1:]))
    with written(".lp", auctions.as_lp(auction)) as path:
        return highs.run(config, path, seed, cutoff)
