"""How the search shifts, as runs add up, from cheap and fast lessons to the real goal."""

from math import sqrt
from typing import NamedTuple

from paretune.daemon.search.guided.messages import AcquisitionSettings
from paretune.daemon.search.guided.settings import (
    CASE_POOL_GROWTH,
    EARLY_CAP_SLACK_CUT,
    EARLY_END_PROGRESS,
    EARLY_HALF_RUNS,
    EXPLOIT_PEAK_PROGRESS,
    EXPLOIT_RAMP_POWER,
    EXTRA_RUNS_PER_WINDOW,
    LATE_HALF_RUNS,
    LATE_THOMPSON_GAIN,
    MAX_RUNS_PER_CHALLENGER,
    PRUNING_PROGRESS,
    GuidedSettings,
)


class Schedule(NamedTuple):
    """What holds after so many `runs`, and that much `progress` through the budget."""

    settings: GuidedSettings
    runs: int
    progress: float

    @property
    def case_pool(self) -> int:
        """How many cases the search draws on. Few, so that their hardness is known well."""
        return self.settings.min_case_pool + int(CASE_POOL_GROWTH * sqrt(self.runs))

    @property
    def runs_per_challenger(self) -> int:
        """More runs for each let a surrogate of bounded size take in a long run history."""
        extra = int(EXTRA_RUNS_PER_WINDOW * self.runs / self.settings.window_size)
        return min(1 + extra, MAX_RUNS_PER_CHALLENGER)

    @property
    def early_weight(self) -> float:
        """From 1, when cheap runs teach most, to 0, when they must bear on the real goal."""
        by_budget = max(1 - (self.progress / EARLY_END_PROGRESS) ** 2, 0.0)
        return by_budget / (1 + (self.runs / EARLY_HALF_RUNS) ** 2)

    @property
    def late_weight(self) -> float:
        """From 0 to 1, as runs grow plentiful, so that more exploration and looser caps pay."""
        return 1 - 1 / (1 + (self.runs / LATE_HALF_RUNS) ** 2)

    @property
    def cap_factor(self) -> float:
        return self.settings.cap_factor * (1 + self.late_weight)

    @property
    def instance_cost_power(self) -> float:
        """An instance's chance goes with its cost to minus this power, which ends at -1."""
        return (self.settings.cheap_instance_bias + 1) * self.early_weight - 1

    @property
    def acquisition(self) -> AcquisitionSettings:
        settings = self.settings
        ramp = min(self.progress, EXPLOIT_PEAK_PROGRESS) ** EXPLOIT_RAMP_POWER
        return AcquisitionSettings(
            max_changes=settings.max_changes,
            candidates_per_challenger=settings.candidates_per_challenger,
            thompson_scale=settings.thompson_scale * (1 + LATE_THOMPSON_GAIN * self.late_weight),
            exploit_share=settings.exploit_share * ramp,
            fast_config_bias=settings.fast_config_bias * self.early_weight,
            cap_slack=1 - EARLY_CAP_SLACK_CUT * self.early_weight,
            prunes=self.progress >= PRUNING_PROGRESS,
        )
