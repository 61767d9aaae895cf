"""A Gibbs sampler for the surrogate.

Labels and columns are centred within each instance. That integrates out the instance's level, so
only comparisons on the same instance count as evidence.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, cholesky, solve_triangular
from scipy.sparse import csr_array
from scipy.special import log_ndtr, ndtri_exp

from paretune.daemon.arrays import Floats
from paretune.daemon.per_instance.pmlp import priors
from paretune.daemon.per_instance.pmlp.data import Runs, Task
from paretune.daemon.per_instance.pmlp.draw import Draw, Pair
from paretune.daemon.per_instance.pmlp.interactions import cells, choose_pairs

_MOST_RUNS, _MOST_CELLS = 10_000, 1_500_000
_LEAST_NOISE = 0.003


class Chain:
    """It works on labels divided by `unit`, their spread within instances."""

    def __init__(
        self, task: Task, runs: Runs, rng: np.random.Generator, draw: Draw | None = None
    ) -> None:
        self.grid, self.rng = task.grid, rng
        self.draw = draw or priors.first_draw(task.grid, task.inputs, rng)
        telling = np.bincount(runs.instances, runs.solved, len(task.inputs)) > 0
        limit = min(_MOST_RUNS, _MOST_CELLS // len(task.grid.owners))
        self.runs = runs = runs.where(telling[runs.instances]).at_most(limit, rng)
        self.seen, self.rows = np.unique(runs.instances, return_inverse=True)
        self._inputs, self._all_inputs = task.inputs[self.seen], task.inputs
        entries = np.ones(runs.size), (self.rows, np.arange(runs.size))
        self._summing = csr_array(entries, shape=(len(self.seen), runs.size))
        self._counts = np.bincount(self.rows)
        self._freedom = runs.size - len(self.seen)
        spread = np.sqrt(np.sum(self._centred(runs.low) ** 2) / max(self._freedom, 1))
        self.unit = float(spread) if spread > 1e-9 else 1.0
        self.labels = runs.low / self.unit
        self.one_hot = self.grid.one_hot(runs.codes)
        self._values = self._centred(self.one_hot)
        self._value_precision = priors.value_precision(self.grid)

    def means(self, by_run: Floats) -> Floats:
        """By seen instance."""
        return np.asarray(((self._summing @ by_run).T / self._counts).T)

    def effects(self) -> Floats:
        """Of each run's configuration on its instance."""
        draw = self.draw
        tasted = np.einsum("ij,ij->i", self.one_hot @ draw.tastes, draw.traits[self.runs.instances])
        return np.asarray(draw.shared_effects(self.grid, self.runs.codes) + tasted)

    def choose_pairs(self) -> None:
        """Call before the first sweep, and now and then."""
        draw, codes = self.draw, self.runs.codes
        self._pairs: list[Pair] = []
        if draw.main.any():
            residuals = self._centred(self.labels - self.effects() + draw.pair_effects(codes))
            self._pairs = choose_pairs(self.grid, codes, residuals, draw)
        draw.pair_variances = {pair: draw.pair_variances.get(pair, 0.03) for pair in self._pairs}
        combinations = [cells(self.grid, codes, pair) for pair in self._pairs]
        self._pair_sizes = [count for _, count in combinations]
        columns = [self._centred(np.eye(count)[cell]) for cell, count in combinations]
        self._fixed = np.hstack([self._values, *columns])
        self._fixed_gram = self._fixed.T @ self._fixed

    def sweep(self) -> None:
        self._complete_labels()
        self._draw_effects()
        self._draw_traits()
        self._draw_variances()

    def sample_effects(self, heat: Floats) -> tuple[Floats, Floats, dict[Pair, Floats]]:
        """Main effects, tastes and pair effects, with a first axis for the draws.

        A draw lies `heat` times as far from the mean as the posterior would put it.
        """
        normal = self.rng.normal(size=(len(self._mean), len(heat)))
        drawn = self._mean + (solve_triangular(self._root, normal, check_finite=False) * heat).T
        width, sizes = len(self.grid.owners), self.grid.sizes
        main, *pairs, tastes = np.split(drawn, np.cumsum([width, *self._pair_sizes]), axis=1)
        tables = {
            pair: flat.reshape(len(heat), *sizes[list(pair)])
            for pair, flat in zip(self._pairs, pairs, strict=True)
        }
        return main, tastes.reshape(len(heat), -1, width).transpose(0, 2, 1), tables

    def _centred(self, by_run: Floats) -> Floats:
        return by_run - self.means(by_run)[self.rows]

    def _complete_labels(self) -> None:
        """Draw the labels of runs that were cut short."""
        runs, noise = self.runs, np.sqrt(self.draw.noise_variance)
        if not (cut := runs.low < runs.high).any():
            return
        effects = self.effects()
        doubt = self.rng.normal(size=len(self.seen)) * noise / np.sqrt(self._counts)
        expected = (effects + (self.means(self.labels - effects) + doubt)[self.rows])[cut]
        low, high = runs.low[cut] / self.unit, runs.high[cut] / self.unit
        tail = log_ndtr((expected - low) / noise) - self.rng.exponential(size=len(low))
        self.labels[cut] = np.clip(expected - noise * ndtri_exp(tail), low, high)

    def _draw_effects(self) -> None:
        draw, grid, fixed = self.draw, self.grid, self._fixed
        traits, width = draw.traits[self.runs.instances], len(grid.owners)
        rank = traits.shape[1]
        tasted = (traits[:, :, None] * self._values[:, None, :]).reshape(-1, rank * width)
        labels, noise, split = self._centred(self.labels), draw.noise_variance, fixed.shape[1]
        pull = np.concatenate([labels @ fixed, labels @ tasted]) / noise
        main_prior = self._value_precision / draw.main_variances[grid.owners]
        pull[:width] += main_prior @ self._expected_main()
        # Only its upper triangle, and in place, as it has megabytes.
        precision = np.zeros((len(pull), len(pull)), order="F")
        precision[:split, :split] = self._fixed_gram.T
        precision[:split, split:] = (tasted.T @ fixed).T
        precision[split:, split:] = (tasted.T @ tasted).T
        precision /= noise
        precision[:width, :width] += main_prior
        paired, pair_variances = np.arange(width, split), list(draw.pair_variances.values())
        precision[paired, paired] += 1 / np.repeat(pair_variances, self._pair_sizes)
        taste_prior = self._value_precision / draw.taste_variances[grid.owners]
        for start in range(split, len(pull), width):
            precision[start : start + width, start : start + width] += taste_prior
        self._root, _ = cho_factor(precision, overwrite_a=True, check_finite=False)
        self._mean: Floats = cho_solve((self._root, False), pull, check_finite=False)
        (draw.main,), (draw.tastes,), pairs = self.sample_effects(np.ones(1))
        draw.pairs = {pair: table[0] for pair, table in pairs.items()}

    def _expected_main(self) -> Floats:
        edges = -priors.DEFAULT_EDGE * np.sqrt(self.draw.main_variances)[self.grid.owners]
        return np.asarray(edges * self.grid.one_hot(self.grid.unset[None])[0])

    def _draw_traits(self) -> None:
        """First the mapping, with each instance's own part integrated out; then that part."""
        draw, inputs, rng = self.draw, self._inputs, self.rng
        rank, own = draw.traits.shape[1], draw.own_variance
        slopes = self._values @ draw.tastes
        rest = self._centred(self.labels - draw.shared_effects(self.grid, self.runs.codes))
        outer = (slopes[:, :, None] * slopes[:, None, :]).reshape(-1, rank**2)
        sharpness = (self._summing @ outer).reshape(-1, rank, rank) / draw.noise_variance
        pull = (self._summing @ (slopes * rest[:, None]))[:, :, None] / draw.noise_variance
        damping = np.linalg.inv(np.eye(rank) + own * sharpness)
        weights, targets = damping @ sharpness, (damping @ pull)[:, :, 0]
        for trait in range(rank):
            draw.mapping[:, trait] = 0
            left = targets[:, trait] - np.sum(weights[:, trait] * (inputs @ draw.mapping), axis=1)
            gram = inputs.T * weights[:, trait, trait] @ inputs
            root = cholesky(gram + np.diag(1 / draw.input_variances))
            whitened = solve_triangular(root, left @ inputs, trans="T") + rng.normal(size=len(root))
            draw.mapping[:, trait] = solve_triangular(root, whitened)
        draw.traits = self._all_inputs @ draw.mapping
        mean = damping @ (draw.traits[self.seen, :, None] + own * pull)
        drawn = mean + np.linalg.cholesky(own * damping) @ rng.normal(size=mean.shape)
        draw.traits[self.seen] = drawn[:, :, 0]

    def _draw_variances(self) -> None:
        draw, grid, rng = self.draw, self.grid, self.rng

        def of_effects(effects: Floats, last: Floats, expected: float) -> Floats:
            squares = np.sum(effects * (self._value_precision @ effects), axis=1)
            usual = priors.draw_usual(last, expected / len(last), rng)
            counts = grid.sizes * effects.shape[1]
            return priors.draw_variances(np.bincount(grid.owners, squares), counts, usual, rng)

        def of_all(values: Floats, usual: float, count: int) -> float:
            return float(priors.draw_variances(np.sum(values**2), count, usual, rng))

        main = (draw.main - self._expected_main())[:, None]
        draw.main_variances = of_effects(main, draw.main_variances, 1.0)
        draw.taste_variances = of_effects(draw.tastes, draw.taste_variances, priors.TASTE_SHARE)
        draw.pair_variances = {
            p: of_all(table, 0.02, table.size) for p, table in draw.pairs.items()
        }
        features, rank = draw.mapping.shape
        squares, counts = np.sum(draw.mapping**2, axis=1), np.full(features, rank)
        draw.input_variances = priors.draw_variances(squares, counts, 0.3 / features, rng)
        own = draw.traits[self.seen] - self._inputs @ draw.mapping
        draw.own_variance = of_all(own, 0.3, own.size)
        residuals = self._centred(self.labels - self.effects())
        draw.noise_variance = max(of_all(residuals, 0.5, self._freedom), _LEAST_NOISE)
