"""Configurations as feature vectors: zero at the default, and smooth along ordered values."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from paretune.daemon.arrays import Floats
from paretune.daemon.space import Space
from paretune.daemon.space.vectors import encode

_SMALL_AND_LARGE_SPACE = 6, 16  # parameters
_LEAST_DEFAULT_PULL = 0.1
_NUMERIC_OPTIONS = 12
# The prior deviations of the kinds of feature
_LINEAR_SCALE = 1.1
_ORDINAL_VALUE_SCALE = 0.4
_COSINE_SCALE = 0.7
_COSINE_DECAY = 1.2  # the power of the frequency by which that falls
_COSINES = 40  # shared among the parameters
_COSINES_PER_PARAMETER = 3, 10
# Numbers to try
_NEAR_SHARE = 0.35  # of them, which are drawn near a good value
_NEAR_LOG10_DEVIATIONS = -2.5, -0.8
_END_SHARE = 0.05  # how far the others overshoot each end of the range, so that ends are tried


def sparsity_of(space: Space) -> float:
    """From 0 for a few parameters, each listed because it matters, to 1 for a solver's dozens, of
    which most are best left at their defaults.
    """
    free = sum(len(each.values) > 1 or each.low < each.high for each in space.parameters)
    return float(np.interp(free, _SMALL_AND_LARGE_SPACE, (0, 1)))


class FeatureEncoder:
    """Each parameter's first feature is its distance from the default.

    Ordinal values each have a small effect of their own, as some stand for "off" or "no limit".
    An inactive parameter counts as being at its default, so that its parent takes the credit for
    the switch.
    """

    def __init__(self, space: Space) -> None:
        parameters = space.parameters
        self._numeric = np.array([each.is_numeric for each in parameters])
        self._sizes = np.array([len(each.values) or _NUMERIC_OPTIONS for each in parameters])
        self.sparsity = sparsity_of(space)
        self.default_pull = max(self.sparsity, _LEAST_DEFAULT_PULL)
        self.defaults = encode(space, [tuple(each.default for each in parameters)])[0]
        cosines = int(np.clip(_COSINES // len(parameters), *_COSINES_PER_PARAMETER))
        columns: list[tuple[int, str, float]] = []  # the parameter, the kind and its argument
        for at, each in enumerate(parameters):
            size = self._sizes[at]
            if size <= 2:
                columns.append((at, "flag", 1.0))
            elif each.kind == "categorical":
                columns.append((at, "flag", np.sqrt(0.5)))
                columns += [(at, "level", v) for v in range(size) if v != self.defaults[at]]
            else:
                columns += [(at, "distance", self.default_pull), (at, "slope", 0)]
                if each.is_numeric or size > _NUMERIC_OPTIONS:
                    columns += [(at, "cosine", k) for k in range(2, 2 + cosines)]
                else:
                    columns += [(at, "cosine", 2), *((at, "ordinal", v) for v in range(size))]
        self.owner, kinds, self._arguments = map(np.array, zip(*columns, strict=True))
        self._of = {kind: np.flatnonzero(kinds == kind) for kind in _KINDS}
        self._spans = np.where(self._numeric, 1, np.maximum(self._sizes - 1, 1))
        self.is_change = np.isin(kinds, ("flag", "distance")).astype(float)
        self._places = np.arange(len(columns)) - np.flatnonzero(self.is_change)[self.owner]

    def __call__(self, codes: Floats) -> Floats:
        return self._features(np.where(np.isnan(codes), self.defaults, codes)[:, self.owner])

    def _features(self, cells: Floats) -> Floats:
        features = np.empty(cells.shape)
        for kind, columns in self._of.items():
            owner = self.owner[columns]
            span = 1 if kind in ("level", "ordinal") else self._spans[owner]
            features[:, columns] = _KINDS[kind](
                cells[:, columns] / span, self.defaults[owner] / span, self._arguments[columns]
            )
        return features

    def blocks(self, features: Floats) -> Floats:
        """For each parameter, its features by configuration, padded with zeros to one size."""
        blocks = np.zeros((len(self.defaults), self._places.max() + 1, len(features)))
        blocks[self.owner, self._places] = features.T
        return blocks

    def changes(self, features: Floats) -> Floats:
        """By configuration and parameter, 1 where it differs from the default."""
        return np.asarray(features[:, self.is_change > 0] != 0, dtype=float)

    def options(self, rng: np.random.Generator, good: Floats) -> Floats:
        """Codes to try, by option and parameter. Numbers are drawn anew, some near `good` rows."""
        width = min(int(self._sizes.max()), 2 * _NUMERIC_OPTIONS)
        first = np.where(self._sizes > width, rng.integers(self._sizes), 0)
        listed = (first + np.arange(width)[:, None]) % self._sizes
        shape = listed.shape
        spread = (np.arange(width)[:, None] + rng.random(shape)) / width
        near = np.where(np.isnan(good), self.defaults, good)[rng.integers(len(good), size=width)]
        near = near + rng.normal(size=shape) * 10 ** rng.uniform(*_NEAR_LOG10_DEVIATIONS, shape)
        spread = (1 + 2 * _END_SHARE) * spread - _END_SHARE
        numbers = np.clip(np.where(rng.random(shape) < _NEAR_SHARE, near, spread), 0, 1)
        return np.vstack([self.defaults, np.where(self._numeric, numbers, listed)])


_KINDS: dict[str, Callable[[Floats, Floats, Floats], Floats]] = {
    "flag": lambda value, default, height: height * (value != default),
    "level": lambda value, _, level: np.sqrt(0.5) * (value == level),
    "ordinal": lambda value, default, level: (
        _ORDINAL_VALUE_SCALE * (value == level) - _ORDINAL_VALUE_SCALE * (default == level)
    ),
    "distance": lambda value, default, pull: pull * _LINEAR_SCALE * np.abs(value - default),
    "slope": lambda value, default, _: _LINEAR_SCALE * (value - default),
    "cosine": lambda value, default, k: (
        _COSINE_SCALE / k**_COSINE_DECAY * (np.cos(np.pi * k * value) - np.cos(np.pi * k * default))
    ),
}

encoder_of = lru_cache(maxsize=16)(FeatureEncoder)
