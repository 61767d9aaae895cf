"""Which configuration ran on which instance, and what that alone tells about the instances."""

import numpy as np

from paretune.daemon.scenario.objectives import Floats
from paretune.daemon.search.guided.briefing import Indices


class Layout:
    """The runs of one configuration form a row. The process sees only the rows' means."""

    def __init__(self, configs: Indices, instances: Indices, instance_count: int) -> None:
        self.configs, self.row = np.unique(configs, return_inverse=True)
        self.instance = instances
        shape = len(self.configs), instance_count
        cells = np.bincount(self.row * instance_count + instances, minlength=shape[0] * shape[1])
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
