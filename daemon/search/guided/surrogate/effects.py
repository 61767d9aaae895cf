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
    """A row for each value on the grid of each parameter, with all the others at their defaults."""

    def __init__(self, space: Space) -> None:
        self._parameters, self._encoder = space.parameters, encoder_of(space)
        grids = map(space.grid, range(len(space.parameters)))
        self._values = [grid[:: -(-len(grid) // _MOST_VALUES)] for grid in grids]
        self._owners = np.repeat(np.arange(len(self._values)), list(map(len, self._values)))
        codes = np.tile(self._encoder.defaults, (len(self._owners), 1))
        own = map(_codes, space.parameters, self._values)
        codes[np.arange(len(codes)), self._owners] = np.concatenate(list(own))
        self._features = self._encoder(codes)

    def effects(self, predict: Callable[[Floats], Floats]) -> Effects:
        """Of a function of the features."""
        found: Effects = {}
        changes = predict(self._features) - predict(np.zeros_like(self._features[:1]))
        for at, (parameter, values) in enumerate(zip(self._parameters, self._values, strict=True)):
            rows = zip(values, changes[self._owners == at].round(2).tolist(), strict=True)
            effects = {str(value): each for value, each in rows if each or parameter.is_numeric}
            if max(map(abs, effects.values()), default=0) >= _LEAST_EFFECT:
                found[parameter.name] = effects
        return found

    def slopes(self, sources: Sequence[Effects]) -> tuple[Floats, Floats]:
        """By feature and source; and the mean square of the effects, by parameter and source."""
        slopes = np.zeros((len(self._encoder.owner), len(sources)))
        squares = np.zeros((len(self._parameters), len(sources)))
        for at, (parameter, values) in enumerate(zip(self._parameters, self._values, strict=True)):
            known = [source.get(parameter.name) for source in sources]
            if any(known):
                wanted = np.column_stack([_at(parameter, values, each or {}) for each in known])
                columns = self._encoder.owner == at
                block = self._features[self._owners == at][:, columns]
                normal = block.T @ block + _RIDGE * np.eye(block.shape[1])
                slopes[columns] = np.linalg.solve(normal, block.T @ wanted)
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
