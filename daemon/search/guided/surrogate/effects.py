"""Main effects by name and value, which outlast a space, and the same as slopes on its features."""

from collections.abc import Callable, Sequence

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.inputs import finite
from paretune.daemon.scenario.priors import Effects
from paretune.daemon.search.guided.surrogate.encoding import encoder_of
from paretune.daemon.space import Parameter, Space
from paretune.daemon.space.scale import Scale

_RIDGE = 1e-3
_LEAST_EFFECT = 0.02  # that is worth keeping
_MOST_VALUES = 24  # of one parameter, evenly spread


class EffectTable:
    """The values on each parameter's grid, with their features."""

    def __init__(self, space: Space) -> None:
        self._parameters, self._encoder = space.parameters, encoder_of(space)
        grids = map(space.grid, range(len(space.parameters)))
        self._values = [grid[:: -(-len(grid) // _MOST_VALUES)] for grid in grids]
        # A feature depends on one parameter only, so all can go through their values together.
        codes = map(_codes, space.parameters, self._values)
        features = self._encoder(np.column_stack([np.resize(c, _MOST_VALUES) for c in codes]))
        self._blocks = [
            features[: len(values), self._encoder.owner == at]
            for at, values in enumerate(self._values)
        ]

    def effects(self, predict: Callable[[Floats], Floats]) -> Effects:
        """Of a function of the features, with all other parameters at their defaults."""
        found: Effects = {}
        for at, (parameter, block) in enumerate(zip(self._parameters, self._blocks, strict=True)):
            features = np.zeros((len(block) + 1, len(self._encoder.owner)))
            features[1:, self._encoder.owner == at] = block
            heights = predict(features)
            rows = zip(self._values[at], (heights[1:] - heights[0]).round(2).tolist(), strict=True)
            effects = {str(value): each for value, each in rows if each or parameter.is_numeric}
            if max(map(abs, effects.values()), default=0) >= _LEAST_EFFECT:
                found[parameter.name] = effects
        return found

    def slopes(self, sources: Sequence[Effects]) -> tuple[Floats, Floats]:
        """By feature and source; and the mean square of the effects, by parameter and source."""
        slopes = np.zeros((len(self._encoder.owner), len(sources)))
        squares = np.zeros((len(self._parameters), len(sources)))
        for at, (parameter, block) in enumerate(zip(self._parameters, self._blocks, strict=True)):
            known, values = [source.get(parameter.name) for source in sources], self._values[at]
            if any(known):
                wanted = np.column_stack([_at(parameter, values, each or {}) for each in known])
                normal = block.T @ block + _RIDGE * np.eye(block.shape[1])
                slopes[self._encoder.owner == at] = np.linalg.solve(normal, block.T @ wanted)
                squares[at] = (wanted**2).sum(axis=0) / max(len(values) - 1, 1)
        return slopes, squares


def _codes(parameter: Parameter, values: Sequence[object]) -> Floats:
    if parameter.is_numeric:
        return Scale([parameter]).positions(np.array(values, dtype=float)[:, None])[:, 0]
    return np.array([parameter.values.index(str(value)) for value in values], dtype=float)


def _at(parameter: Parameter, values: Sequence[object], effects: dict[str, float]) -> Floats:
    """Less the default's. Numbers are interpolated, and a listed value that is unknown has none."""
    values = [*values, parameter.default]
    if not parameter.is_numeric:
        found = np.array([effects.get(str(value), 0.0) for value in values])
    elif known := sorted(_numbers(parameter, effects)):
        numbers, heights = zip(*known, strict=True)
        found = np.interp(_codes(parameter, values), _codes(parameter, numbers), heights)
    else:
        found = np.zeros(len(values))
    return np.asarray(found[:-1] - found[-1])


def _numbers(parameter: Parameter, effects: dict[str, float]) -> list[tuple[float, float]]:
    """The parameter may have had another range then, or have been a list of words."""
    numbers = ((finite(text), effect) for text, effect in effects.items())
    return [(x, e) for x, e in numbers if x is not None and (x > 0 or not parameter.log)]
