from paretune.daemon.scenario.spec import STRATEGY_NAMES
from paretune.daemon.search.driver import STRATEGIES
from paretune.protocol.comparison import APPROACHES


def test_scenarios_and_comparisons_can_name_every_strategy():
    assert set(STRATEGIES) == set(STRATEGY_NAMES) == set(APPROACHES) - {"baseline"}
