"""What it means to keep a configuration's gain over the default with fewer changes."""

from collections.abc import Sequence

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.search.evaluator import Evaluator
from paretune.daemon.search.objective_bounds import excess
from paretune.daemon.search.problem import Case, Front
from paretune.daemon.space import Config
from paretune.daemon.stats.pareto import distance, non_dominated

_RESAMPLES = 200
_FLOOR_SHARE = 1e-3  # of the lesser of the two costs, below which ratios cease to count
_NOISE_DEVIATIONS = 2
_SLACK = (0.05, 0.15)  # the share of a gain that may be lost: the least, and the most under noise
_MOST_EXCUSED = 0.1  # the most that noise excuses in an objective with no gain


class GainMeasure:
    """How much of a member's gain over the default another configuration keeps.

    Gains are measured as ratios where costs are positive: half as fast is never nearly as good.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        member: Config,
        cases: Sequence[Case],
        *,
        within_noise: bool = False,
    ) -> None:
        """With `within_noise`, no loss is excused that these runs could measure."""
        self._history, self._problem, self.cases = evaluator.history, evaluator.problem, cases
        ends = [self._run_costs(config) for config in (self._problem.space.default, member)]
        self._floor = _FLOOR_SHARE * np.minimum(*map(self._problem.summarise, ends))[:, None]
        self._start, self._goal = (self._scaled(self._problem.summarise(e))[:, 0] for e in ends)
        bootstrap = self._problem.bootstrap(cases, _RESAMPLES)
        noise = np.subtract(*(self._scaled(bootstrap.statistics(e)) for e in ends)).std(axis=1)
        self._gain = gain = self._start - self._goal
        self.gained = gain > noise if np.any(gain > noise) else gain > 0
        self._size = np.where(self._floor[:, 0] > 0, 1.0, np.abs(self._goal))
        self._slack = 1e-9 * self._size + np.where(
            self.gained,
            np.clip(noise, *(share * np.abs(gain) for share in _SLACK)),
            np.maximum(
                np.minimum(_NOISE_DEVIATIONS * noise, _MOST_EXCUSED * self._size),
                _SLACK[0] * np.abs(gain),
            ),
        )
        if within_noise:
            self._slack = np.minimum(self._slack, noise)

    def share(self, config: Config) -> float:
        """The mean over objectives, in which a surplus in one does not make up for another."""
        shares = (self._start - self._cost(config))[self.gained] / self._gain[self.gained]
        return float(np.minimum(shares, 1).mean())

    def merit(self, config: Config) -> float:
        """The share, less what it loses where the member gains nothing."""
        harm = self._cost(config) - np.maximum(self._start, self._goal) - self._slack
        harm = np.maximum(harm, 0) / np.maximum(self._size, 1e-9)
        return self.share(config) - float(np.minimum(harm, 1)[~self.gained].sum())

    def is_kept_by(self, config: Config) -> bool:
        cost = tuple(self._problem.summarise(self._run_costs(config)).tolist())
        if self._history.is_barred(config) or excess(self._problem.objectives, cost):
            return False
        return bool(np.all(self._cost(config) <= self._goal + self._slack))

    def _run_costs(self, config: Config) -> Floats:
        return self._history.run_costs(config, self.cases)

    def _cost(self, config: Config) -> Floats:
        return self._scaled(self._problem.summarise(self._run_costs(config)))[:, 0]

    def _scaled(self, costs: Floats) -> Floats:
        costs = costs.reshape(len(self._floor), -1)
        return np.where(self._floor > 0, np.log(np.maximum(costs, self._floor.clip(1e-300))), costs)


def simplest_as_good(
    evaluator: Evaluator, member: Config, others: Sequence[Config], cases: Sequence[Case]
) -> Config:
    """Of it and the others, the one with the fewest changes that keeps its gain within noise."""
    default = evaluator.problem.space.default
    simpler = [c for c in others if 0 < distance(c, default) < distance(member, default)]
    if not simpler or evaluator.history.exact_objectives([default, member]).all():
        return member
    gain = GainMeasure(evaluator, member, cases, within_noise=True)
    kept = (c for c in simpler if gain.gained.any() and gain.is_kept_by(c))
    return min(kept, key=lambda config: distance(config, default), default=member)


def with_fewest_changes(
    evaluator: Evaluator, front: Front, finalists: Sequence[Config]
) -> tuple[Front, list[Config]]:
    """Members give way to finalists that do as well with fewer changes.

    Also returns the other finalists that trade their costs against the number of changes.
    """
    history, default, (members, cases) = evaluator.history, evaluator.problem.space.default, front
    ran = [c for c in finalists if all(history.has_run(c, case) for case in cases)]
    ran = sorted((c for c in ran if not history.is_barred(c)), key=lambda c: distance(c, default))
    simplest = (simplest_as_good(evaluator, member, ran, cases) for member in members)
    members = history.front_of(dict.fromkeys([default, *simplest]), cases)
    costs = {c: (*history.cost(c, cases), distance(c, default)) for c in [default, *ran]}
    others = [c for c in non_dominated(costs, default) if c not in (default, *members)]
    return Front(members, cases), others
