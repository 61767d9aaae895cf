"""Simulated solvers with the traits that the landscapes lack, named FAMILY-SEED like them.

| Family    | Traits                                                                          |
|-----------|---------------------------------------------------------------------------------|
| `smooth`  | real parameters in tilted valleys, a forbidden clause, a region that crashes     |
| `uneven`  | six instances from milliseconds to minutes, each with its own taste; gaps near 0 |
| `tangled` | no effect belongs to one parameter alone, and the default is arbitrary           |
| `brittle` | 90 parameters of which 9 matter, long-tailed runtimes, crashes, a tiny budget    |
| `anytime` | a time limit as a parameter; a gap that stays high, then drops to 0              |
| `limited` | the same, with the limit as an objective in place of the time taken              |

A configuration is a vector of value indices, which for a real parameter may be fractional.
"""

import zlib

import numpy as np

from tests.benchmarks.simulated.landscape import Parameter

STEPS = 9  # of the grid on which the scorer searches a real parameter


class Awkward:
    objectives = ("runtime", "memory")
    deterministic = False
    forbidden = ()  # pairs of (parameter, value) that may not meet
    reals, choices, instances, cutoff, budget = 0, 0, 50, 100, 6000

    def __init__(self, name):
        self.name, self.train = name, range(self.instances)
        rng = np.random.default_rng(zlib.crc32(name.encode()))
        sizes = [*rng.integers(2, 5, self.choices), *[STEPS] * self.reals]
        self.parameters = [
            Parameter(f"p{j:02}", tuple(map(str, range(n))), int(rng.integers(n)), n == STEPS)
            for j, n in enumerate(sizes)
        ]
        self.real = {p.name for p in self.parameters if p.ordered}
        self.default = np.array([p.default for p in self.parameters], dtype=float)
        self.hardness = rng.normal(0, 0.6, self.instances)
        self._everywhere = np.resize(np.arange(self.instances), 600)
        self._luck = rng.normal(size=(2, 600))
        self.draw(rng)

    def encode(self, values):
        return np.array([float(values[p.name]) for p in self.parameters])

    def crashes(self, config, instances):
        return np.zeros(len(instances), dtype=bool)

    def run(self, config, instance, seed, cutoff):
        luck = np.random.default_rng([zlib.crc32(config.tobytes()), instance, seed])
        instances = np.array([instance])
        if self.crashes(config, instances)[0]:
            return {"status": "crashed", "runtime": 0.01}
        costs = self.outcomes(config, instances, luck.normal(size=(2, 1)))
        return {name: float(cost[0]) for name, cost in zip(self.objectives, costs, strict=True)}

    def test_cost(self, config):
        """A failed run counts as ten cutoffs, and otherwise as twice the worst."""
        costs = np.array(self.outcomes(config, self._everywhere, self._luck))
        failed = self.crashes(config, self._everywhere) | (costs[0] >= self.cutoff)
        failed |= any(all(config[j] == v for j, v in clause) for clause in self.forbidden)
        costs[1:, failed] = 2 * costs[1:].max(axis=1, keepdims=True)
        costs[0, failed] = 10 * self.cutoff
        return costs.mean(axis=1)


class Smooth(Awkward):
    reals, choices = 10, 4

    def draw(self, rng):
        self._centres = rng.uniform(0.15, 0.85, (2, self.reals))
        self._valleys = rng.normal(size=(2, 4, self.reals)) * np.geomspace(1.5, 0.15, self.reals)
        self._levels = rng.normal(0, 0.25, (2, self.choices, 4))
        other = (self.default[:2] + 1) % 2
        self.forbidden = (((0, other[0]), (1, other[1])),)
        self._origin = self._effects(self.default)

    def _effects(self, config):
        away = config[self.choices :] / (STEPS - 1) - self._centres
        valleys = (np.einsum("kdr,kr->kd", self._valleys, away) ** 2).sum(axis=1)
        levels = self._levels[:, np.arange(self.choices), config[: self.choices].astype(int)]
        return np.log(0.15 + valleys) + levels.sum(axis=1)

    def crashes(self, config, instances):
        return (abs(config[-1] - self.default[-1]) > 3) & (instances % 5 == 0)

    def outcomes(self, config, instances, luck):
        time, memory = self._effects(config) - self._origin
        hard = self.hardness[instances]
        time = 0.5 + 5 * np.exp(time + hard + 0.3 * luck[0])
        return time, 90 * np.exp(memory / 2 + 0.03 * luck[1])


class Uneven(Awkward):
    objectives = ("runtime", "gap")
    deterministic = True
    reals, choices, instances, cutoff, budget = 10, 20, 6, 120, 4000

    def draw(self, rng):
        self.hardness = np.log([0.003, 0.02, 0.3, 1.5, 8, 25])
        weights = 0.45 * rng.exponential(size=30) * (rng.random(30) < 0.4)
        # By objective, instance, parameter and value; half of an effect is the instance's own.
        walks = rng.normal(size=(2, 1, 30, STEPS)) + 0.7 * rng.normal(size=(2, 6, 30, STEPS))
        walks[:, :, self.choices :] = walks[:, :, self.choices :].cumsum(axis=-1) / 2.5
        self._curves = walks * weights[:, None] * 0.7
        self._origin = self._effects(self.default)

    def _effects(self, config):
        low, at = np.minimum(config.astype(int), STEPS - 2), np.arange(len(config))
        below, above = self._curves[:, :, at, low], self._curves[:, :, at, low + 1]
        return (below + (config - low) * (above - below)).sum(axis=-1)

    def outcomes(self, config, instances, luck):
        time, gap = (self._effects(config) - self._origin)[:, instances]
        time = np.logaddexp(time, -3) + self.hardness[instances] + 0.2 * luck[0]
        gap = 0.02 * (np.logaddexp(gap, -2) + 0.3 * self.hardness[instances] + 1.5 + 0.2 * luck[1])
        return np.round(np.exp(time), 2), np.maximum(gap, 0) ** 2


class Tangled(Awkward):
    choices = 20

    def draw(self, rng):
        self._groups = np.array([rng.choice(12, 3, replace=False) for _ in range(8)])
        pairs = rng.normal(size=(2, 8, 4, 4, 1)) + rng.normal(size=(2, 8, 1, 4, 4))
        self._tables = 0.16 * (pairs + rng.normal(size=(2, 8, 4, 4, 4)))
        self._origin = self._effects(self.default)

    def _effects(self, config):
        return self._tables[:, np.arange(8), *config.astype(int)[self._groups].T].sum(axis=1)

    def outcomes(self, config, instances, luck):
        time, memory = self._effects(config) - self._origin
        time = 5 * np.exp(time + self.hardness[instances] + 0.3 * luck[0])
        return 0.2 + time, 90 * np.exp(memory / 2 + 0.05 * luck[1])


class Brittle(Awkward):
    reals, choices, cutoff, budget = 30, 60, 4, 800

    def draw(self, rng):
        self._matter = rng.choice(90, 9, replace=False)
        self._curves = rng.normal(0.3, 0.7, (2, 9, STEPS)) * [[[1]], [[0.2]]]
        for row, j in enumerate(self._matter):
            if self.parameters[j].ordered:
                self._curves[:, row] = (self._curves[:, row] - [[0.3], [0.06]]).cumsum(axis=1) / 2
            self._curves[:, row] -= self._curves[:, row, self.parameters[j].default, None]
        self._fuse = rng.choice(self.choices, 2, replace=False)

    def crashes(self, config, instances):
        always, seldom = (config[j] == (self.default[j] + 1) % 2 for j in self._fuse)
        return always | (seldom & (instances % 10 == 0))

    def outcomes(self, config, instances, luck):
        pairs = zip(config[self._matter], self._curves.swapaxes(0, 1), strict=True)
        time, memory = np.sum(
            [[np.interp(x, range(STEPS), curve) for curve in both] for x, both in pairs], axis=0
        )
        search = 0.3 * np.exp(time + self.hardness[instances] / 2 + 0.9 * luck[0])
        return 0.04 + search, 30 * np.exp(memory) + 4 * np.sqrt(search)


class Anytime(Awkward):
    """Its front is hollow on a log scale, so weighted sums find only the ends."""

    objectives = ("runtime", "gap")
    choices, instances, cutoff, budget = 30, 100, 1, 1440
    limits = (0.06, 0.12, 0.18, 0.3, 0.6)

    def draw(self, rng):
        weights = 0.7 * (1 + rng.permutation(self.choices)) ** -0.9
        # On the time before the gap moves, the time to close it, and the first gap.
        self._levels = rng.normal(size=(3, self.choices, 4)) * weights[:, None]
        self._levels *= np.reshape([0.6, 1, 0.2], (3, 1, 1)) * (
            rng.random((3, self.choices, 1)) < 0.7
        )
        self._levels -= self._levels[:, np.arange(self.choices), self.default.astype(int), None]
        self._levels += 0.3 * np.abs(self._levels)  # most changes do harm
        self.parameters.append(Parameter("limit", tuple("01234"), 4, True))
        self.default = np.append(self.default, 4)

    def outcomes(self, config, instances, luck):
        *choices, limit = config.astype(int)
        effects = self._levels[:, np.arange(self.choices), choices].sum(axis=1)
        delay, closing, first = np.logaddexp(effects, -1.2)
        hard, limit = self.hardness[instances], self.limits[limit]
        start = 0.08 * np.exp(delay + 0.3 * hard + 0.15 * luck[0])
        length = 0.3 * np.exp(closing + hard + 0.5 * luck[1])
        left = 1 - np.clip((limit - start) / length, 0, 1)
        time = 0.02 + np.minimum(start + length, limit)
        return time, 40 * np.exp(first + 0.2 * hard) * left**1.5


class Limited(Anytime):
    objectives = ("limit", "gap")

    def run(self, config, instance, seed, cutoff):
        metrics = super().run(config, instance, seed, cutoff)
        return metrics | {"runtime": metrics["limit"], "limit": self.limits[int(config[-1])]}

    def test_cost(self, config):
        return np.array([self.limits[int(config[-1])], super().test_cost(config)[1]])


FAMILIES = {
    family.__name__.lower(): family
    for family in (Smooth, Uneven, Tangled, Brittle, Anytime, Limited)
}
