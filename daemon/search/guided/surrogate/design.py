"""Which configuration ran on which instance, and what that alone tells about the instances."""

import numpy as np

from paretune.daemon.arrays import Floats, Indices

MAX_EXTRA_ROWS = 128
_BAND = 0.7  # of hardness


class RunDesign:
    """The runs of one configuration form a row. The GP sees only the rows' means.

    A mean hides how a configuration scales, so those that ran on instances of very unequal
    `hardness`, such as the default, have a row each for the easy, the middling and the hard ones.
    """

    def __init__(self, configs: Indices, instances: Indices, hardness: Floats) -> None:
        bands = _bands(configs, hardness[instances])
        keys, self.row = np.unique(3 * configs + bands, return_inverse=True)
        self.configs, self.instance, self.hardness = keys // 3, instances, hardness
        shape = len(self.configs), len(hardness)
        cells = np.bincount(self.row * shape[1] + instances, minlength=shape[0] * shape[1])
        counts = cells.reshape(shape).astype(float)
        self.row_runs, self.instance_runs = counts.sum(axis=1), counts.sum(axis=0)
        self.shares = counts / self.row_runs[:, None]
        self.repeats = len(instances) - len(self.configs)
        self._contrasts = np.diag(self.instance_runs) - counts.T @ self.shares

    def row_means(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.row, values) / self.row_runs)

    def instance_sums(self, values: Floats) -> Floats:
        return np.bincount(self.instance, values, len(self.instance_runs)).astype(float)

    def instance_means(self, values: Floats) -> Floats:
        """Zero for an instance without runs."""
        return np.asarray(self.instance_sums(values) / np.maximum(self.instance_runs, 1))

    def spread(self, values: Floats) -> float:
        """The standard deviation among runs on the same instance, as far as there are any."""
        residuals = values - self.instance_means(values)[self.instance]
        freedom = len(values) - np.count_nonzero(self.instance_runs)
        return float(np.sqrt((residuals @ residuals + values.var()) / (freedom + 1))) or 1.0

    def instance_covariance(self, noise: float, prior: float) -> Floats:
        """Of the instances' effects, given only the differences within rows."""
        precision = self._contrasts / noise + np.eye(len(self._contrasts)) / prior
        return np.asarray(np.linalg.inv(precision), dtype=float)

    def split(self, values: Floats, smoother: Floats) -> tuple[Floats, Floats, Floats]:
        """Row means free of instance effects, those effects, and what is left within rows."""
        means = self.row_means(values)
        effects = smoother @ self.instance_sums(values - means[self.row])
        means = means - self.shares @ effects
        return means, effects, values - means[self.row] - effects[self.instance]


def _bands(configs: Indices, hardness: Floats) -> Indices:
    """For each run, 0, 1 or 2: whether its instance is easy or hard among its configuration's."""
    means = np.bincount(configs, hardness) / np.maximum(np.bincount(configs), 1)
    offsets = hardness - means[configs]
    divided = np.argsort(-np.bincount(configs, offsets**2))[: MAX_EXTRA_ROWS // 2]
    return np.digitize(offsets * np.isin(configs, divided), [-_BAND / 2, _BAND / 2])
