"""Random legal configurations, also where nearly all are forbidden."""

from random import Random

import numpy as np

from paretune.daemon.space.config_rules import ConfigRules
from paretune.daemon.space.scale import Scale, typed
from paretune.daemon.space.spec import Config, ConfigValue

FRESH_DRAWS = 20
REPAIRS = 100
WALK_SWEEPS = 5


class Sampler:
    def __init__(self, rules: ConfigRules) -> None:
        self._rules = rules
        self._numeric = [at for at, each in enumerate(rules.parameters) if each.is_numeric]
        numeric = [rules.parameters[at] for at in self._numeric]
        self._scale = scale = Scale(numeric)
        # Half a step beyond each end, or an integer's bounds would be drawn half as often.
        margin = np.array([each.spacing / 2 for each in numeric])
        least = np.array([each.low / 2 if each.log else -np.inf for each in numeric])
        self._start = scale.positions(np.maximum(scale.low - margin, least))
        self._span = scale.positions(scale.high + margin) - self._start

    def sample(self, rng: Random, default: Config, *, on_grid: bool) -> Config:
        found = self.search(rng, on_grid)
        return self._walk(rng, default, on_grid) if found is None else found

    def search(self, rng: Random, on_grid: bool) -> Config | None:
        """Draws afresh, which is unbiased; then redraws only what breaks a rule."""
        drawn = self.draw(rng, on_grid)
        for attempt in range(FRESH_DRAWS + REPAIRS):
            row: list[ConfigValue | None] = list(drawn)
            if not (blamed := self._rules.settle(row)):
                return tuple(row)
            fresh = self.draw(rng, on_grid)
            if attempt < FRESH_DRAWS:
                drawn = fresh
            for at in blamed:
                drawn[at] = fresh[at]
        return None

    def _walk(self, rng: Random, default: Config, on_grid: bool) -> Config:
        """Legal steps from the default cannot fail, however little is legal."""
        rules, config = self._rules, default
        for sweep in range(WALK_SWEEPS):
            drawn = self.draw(rng, on_grid or sweep % 2 == 1)
            for at in rng.sample(range(len(drawn)), len(drawn)):
                config = rules.exchange(config, at, drawn[at]) or config
        return config

    def draw(self, rng: Random, on_grid: bool) -> list[ConfigValue]:
        """A value for every parameter, whatever the rules say."""
        rules = self._rules
        if on_grid:
            return [rng.choice(rules.grids[at]) for at in range(len(rules.parameters))]
        row: list[ConfigValue] = [
            rng.choice(each.values) if each.values else 0 for each in rules.parameters
        ]
        if self._numeric:
            shares = np.array([rng.random() for _ in self._numeric])
            values = self._scale.values(self._start + shares * self._span).tolist()
            for at, value in zip(self._numeric, values, strict=True):
                row[at] = typed(rules.parameters[at], value)
        return row
